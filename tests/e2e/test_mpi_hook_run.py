"""`pmtap run --hook mpi`: how the hook gets into a job, and real programs through the report."""

import re
import shutil

import mpi_jobs
import pytest
from harness import BUILD, ROOT, calls, missing, plain_build_only, require
from mpi_jobs import HOOK, each_family, hooked, messages

# A sanitized library cannot be preloaded into a launcher that is not.
pytestmark = plain_build_only

INPUTS = ROOT / "tests/mpi/inputs"
SENT = 3035  # by point_to_point.c


def by_rank(report):
    return {process["rank"]: process for process in report["processes"]}


def all_matched(job, ranks=2):
    report = job.report()
    assert [p["rank"] for p in report["processes"]] == list(range(ranks))  # and no launcher
    assert [(p["ended"], p["dropped"]) for p in report["processes"]] == [("clean", 0)] * ranks
    assert messages(report)["unmatched"] == 0
    return messages(report)["matched"]


@each_family
def test_a_script_that_starts_the_launcher(job, family):
    mpi = mpi_jobs.find(family)
    command = (*mpi.launcher(2), mpi.program("point_to_point"))
    mpi.run(job, *hooked(job), "sh", "-c", 'ls > /dev/null; "$@"', "sh", *command)
    assert all_matched(job) == SENT


@each_family
def test_a_launcher_that_starts_pmtap(job, family):
    mpi = mpi_jobs.find(family)
    mpi.run(job, *mpi.launcher(2), *hooked(job), mpi.program("point_to_point"))
    assert all_matched(job) == SENT


@each_family
def test_a_rank_that_records_does_not_wait_for_those_that_do_not(job, family):
    mpi = mpi_jobs.find(family)
    program = mpi.program("collective")
    mpi.run(job, *mpi.launcher(2), program, ":", "-n", 1, *hooked(job), program)
    assert calls(by_rank(job.report())[2])["MPI_Intercomm_create"] == 1
    assert len(job.recordings()) == 1


@each_family
def test_abort_keeps_the_data_of_all_ranks(job, family):
    mpi = mpi_jobs.find(family)
    mpi.record(job, 2, mpi.program("point_to_point"), "abort", status=7)
    report = job.report()
    assert calls(by_rank(report)[1])["MPI_Abort"] == 1
    assert messages(report)["matched"] == SENT


@each_family
@pytest.mark.parametrize("binding", ["MODULE", "F08"])
def test_fortran(job, family, binding):
    mpi, source = mpi_jobs.find(family), ROOT / "tests/mpi/exchange.F90"
    program = mpi.compile(job.dir / "exchange", source, f"-D{binding}", "-w")
    assert mpi.record(job, 2, program).stdout.split() == ["9", "2", "2", "1", "1"]
    assert all_matched(job) == 18


def test_calls_of_mpi_4(job):
    mpi = mpi_jobs.find("mpich")
    mpi.record(job, 2, mpi.program("mpi4"))
    found = messages(job.report())
    assert (found["matched"], found["collectives"], found["unmatched"]) == (8, 14, 3)


def test_wrappers_that_are_linked_and_preloaded_too_record_once(job):
    mpi = mpi_jobs.find("mpich")
    flags = ("-D_GNU_SOURCE", mpi.archive)
    program = mpi.compile(job.dir / "linked", ROOT / "tests/mpi/point_to_point.c", *flags)
    mpi.record(job, 2, program)
    assert all_matched(job) == SENT


def test_mpi_that_python_loads_late(job):
    mpi, python = mpi_jobs.find("openmpi"), "/usr/bin/python3"
    if job.run(python, "-c", "import mpi4py", status=None).returncode:
        missing("python3-mpi4py")
    code = "from mpi4py.MPI import COMM_WORLD as w; assert w.sendrecv(w.rank, 1 - w.rank) != w.rank"
    mpi.record(job, 2, python, "-c", code)
    assert all_matched(job) == 2


def test_calls_take_no_heap(job):
    mpi = mpi_jobs.find("openmpi")
    assert mpi.record(job, 1, mpi.program("limits"), "heap").stdout == "0\n"


def test_too_many_tags_are_reported_and_stay_unmatched(job):
    mpi = mpi_jobs.find("openmpi")
    result = mpi.record(job, 1, mpi.program("limits"), "tags", settings=["when_full=wait"])
    assert "PMTAP_MPI_ENVELOPES" in result.stderr
    report = job.report()
    assert any("found the table full: 12 in all" in warning for warning in report["warnings"])
    assert (messages(report)["matched"], messages(report)["unmatched"]) == (262143 + 3, 12)


@pytest.mark.parametrize("name", ["in.lj", "in.pppm"])
def test_lammps(job, name):
    def results(output):
        return re.findall(r"^ +\d+(?: +-?[\d.]+){5,} *$", output, re.MULTILINE)

    mpi, command = mpi_jobs.find("openmpi"), (require("lmp"), "-in", INPUTS / name)
    usual = results(mpi.run(job, *mpi.launcher(2), *command).stdout)
    assert len(usual) >= 3 and results(mpi.record(job, 2, *command).stdout) == usual
    assert all_matched(job) > 500


def test_hpcc(job):
    shutil.copy(INPUTS / "hpccinf.txt", job.dir)
    mpi_jobs.find("openmpi").record(job, 2, require("hpcc"), settings=["when_full=wait"])
    summary = (job.dir / "hpccoutf.txt").read_text()
    assert "Success=1" in summary and "MPIRandomAccess_Errors=0" in summary
    assert all_matched(job) > 1000


@pytest.mark.parametrize(
    "symbols, library, complaint",
    [
        ("", "libseq.so", "no shared library of this program has PMPI_Init"),
        ("int PMPI_Init;", "libmpi.so.1", "libmpi.so.1 is neither Open MPI nor MPICH"),
        ("int PMPI_Init, ompi_mpi_comm_world;", "libmpi.so.20", "built for Open MPI's *.so.40"),
    ],
)
def test_another_mpi_is_named_and_left_to_work(job, symbols, library, complaint):
    mpi_jobs.find("openmpi")
    (job.dir / "mpi.c").write_text(symbols + "int MPI_Init(long a, long b) { return a + b; }")
    (job.dir / "main.c").write_text("int MPI_Init(); int main() { return MPI_Init(40L, 2L); }")
    job.run(require("gcc"), "-shared", "-fPIC", "-o", library, "mpi.c")
    job.run("gcc", "-std=c11", "main.c", f"./{library}")
    stderr = job.run(*hooked(job), "./a.out", status=42).stderr
    assert "MPI calls are not recorded" in stderr and complaint in stderr


def test_a_static_program_is_told_what_to_link(job):
    mpi_jobs.find("openmpi")
    job.run(require("gcc"), "-static", "-xc", "-", input="int main(void) { return 3; }")
    stderr = job.run(*hooked(job), "./a.out", status=3).stderr
    assert "./a.out is statically linked" in stderr and "libpmtap-openmpi.a" in stderr


def test_a_program_without_mpi_keeps_its_preload_and_leaves_nothing(job):
    mpi_jobs.find("openmpi")
    command = (*hooked(job), *hooked(job), "printenv", "LD_PRELOAD")
    result = job.run(*command, env={"LD_PRELOAD": "libm.so.6"})
    assert result.stdout == f"libm.so.6:{HOOK}\n"
    assert "hook mpi saw nothing: it records a process that calls a shared MPI" in result.stderr
    assert not job.out.exists()


@pytest.mark.parametrize("names, wrong", [("mpj", "mpj"), ("mpi,cuda", "cuda"), ("", "")])
def test_an_unknown_hook_is_refused(job, names, wrong):
    stderr = job.pmtap("run", "--hook", names, "true", status=2).stderr
    assert "--hook takes mpi, io," in stderr and f"not '{wrong}'" in stderr


def test_a_hook_that_was_not_built_is_refused(job):
    command = ("run", "--hook", "mpi", "-s", f"plugin_path={BUILD}/bin", "true")
    assert "install Open MPI or MPICH" in job.pmtap(*command, status=1).stderr
