"""pmtap-mpi writes what `pmtap report` does, however many processes share the reading."""

import json
import re
import shutil
import signal

import mpi_jobs
import pytest
from device_recording import MS
from harness import BUILD, missing, plain_build_only, require
from message_recording import Clock, World, collective, receive, send
from recording import CHECKPOINT, CLEAN, COPY, COUNT, HEADER_SIZE, PROFILE, RECOVERED, Recording
from recording import chunk_header, file_header
from test_report_io import trainer, worker
from sampled_recording import SampledProcess
from test_report_nodes import RAMP, NodeProcess

pytestmark = plain_build_only  # MPI's libraries leak, and race

JSON = ("--format", "json")
CSV = ("--format", "csv")


class Team:
    def __init__(self, job, family):
        self.job, self.mpi = job, mpi_jobs.Mpi(family)
        self.program = BUILD / f"bin/pmtap-mpi.{family}"
        if not self.program.exists():
            missing(f"a build with {family}")

    def run(self, size, *arguments, before=(), **options):
        quiet = {"OMPI_MCA_orte_execute_quiet": "1"}
        command = (*self.mpi.launcher(size), *before, self.program, *arguments)
        return self.mpi.run(self.job, *command, env=quiet, timeout=60, **options)

    def assert_same(self, size, *arguments, status=0, before=()):
        """Returns the output. The team goes first, so that any recovery is its own."""
        ours = self.run(size, "report", *arguments, status=status, before=before)
        alone = self.job.pmtap("report", *arguments, status=status)
        assert (ours.stdout, ours.stderr) == (alone.stdout, alone.stderr)
        return ours.stdout + ours.stderr


@pytest.fixture
def team(job):
    """MPICH starts several times faster."""
    return Team(job, "mpich")


def write_training(directory):
    """Ranks that differ, on hosts whose energy and GPUs they share."""
    for rank, host in enumerate("aabcabccd"):
        ending = RECOVERED if rank == 4 else CLEAN
        process = NodeProcess(rank, size=10, host=host, ending=ending)
        gpu = process.device("gpu0", uuid=f"{host}{rank // 6}")
        process.spend("load", 0, 10 + rank).spend("solve", 30, 90, (f"part{rank % 3}", 40, 50))
        process.main.begin(91 * MS, "solve")
        for step in range(4):
            begin = (25 * step + rank) * MS
            process.work(gpu, "gemm", begin, begin + 7 * MS, link=(step + 1) * (rank % 2))
            process.work(gpu, "up", begin + 8 * MS, begin + 9 * MS, COPY, values={"bytes": 999})
        process.main.end(92 * MS)
        process.samples(gpu, "energy", {0: 0, 33 * MS: 7, 100 * MS: 50 + rank})
        process.end_steps(0, 25 * MS, 50 * MS, 75 * MS)
        if rank < 6:
            process.sample(RAMP).sample({0: 0, 50 + rank: 3}, package=1)
        process.message(f"trouble on {host}")
        process.write(directory / host)


def write_solver(directory):
    """Counters whose names clash, helpers, a hang, and files in every state."""
    paths = []
    for rank in [0, 1, 1, 2, 3, 4, 5, None, None]:
        ending = CHECKPOINT if rank == 3 else CLEAN
        process = Recording(rank, 6, ending, run_id="solver", host=f"h{len(paths) // 5}")
        process.counter("cycles" if rank else "bytes")
        main = process.region("main", 10**6 + 7 * len(paths), values=[3**30 + len(paths)])
        process.region(f"only in {rank}", up=main, values=[5], opened_at=9 if rank == 3 else None)
        process.region("worker", slot=1, values=[1])
        process.tally(COUNT, "bytes", [0.1 * len(paths)], up=main)
        paths.append(process.write(directory))
    shutil.copy(paths[0], directory / "copy")
    paths[3].write_bytes(paths[3].read_bytes()[:-30])
    paths[5].write_bytes(paths[5].read_bytes().replace(b"main", b"pain", 1))
    paths[6].write_bytes(paths[6].read_bytes()[:HEADER_SIZE])
    (directory / "empty.pmtap").touch()
    (directory / "log").write_text("no recording\n")
    (directory / "gone.pmtap").symlink_to("nowhere")


def write_ring(directory):
    """Rank 2 is late, rank 5 left nothing, and the clocks differ."""
    clocks = {"b": Clock(40_000, 30), "c": Clock(-9000, -12)}
    world = World(6, hosts="aabbcc", clocks=clocks, run_id="ring")
    for number, rank in enumerate(world):
        for start in range(0, 10**7, 10**6):
            sent, late = start + 10**5 + 4 * 10**5 * (number == 2) + number, start + 6 * 10**5
            rank.region(start, sent, f"work{number % 2}")
            rank.call(sent, sent + 99, "send", send((number + 1) % 6))
            rank.call(sent + 99, late + 50 * number, "recv", receive((number - 1) % 6))
            rank.call(late + 999, late + 9000, "sum", collective())
    world.write(directory, without=[5])


def write_loader(directory):
    """Workers without a rank, which other members may read than their parent's."""
    trainer(process="trainer", run_id="loader").write(directory)
    for start in (10, 120, 150):
        worker((start, start + 25), run_id="loader").write(directory)


@pytest.fixture
def runs(job):
    for write in (write_training, write_solver, write_ring, write_loader):
        write(job.out / write.__name__)
    return ("--run", "all", job.out)


@pytest.mark.parametrize("size", [1, 2, 3, 7])
def test_any_team_writes_the_same(team, runs, size):
    report = json.loads(team.assert_same(size, *JSON, *runs))
    by_id = {run["id"]: run for run in report["runs"]}
    assert by_id["job"]["nodes"] and by_id["job"]["devices"] and by_id["solver"]["stacks"]
    assert by_id["ring"]["communication"]["messages"]["matched"] == 40
    assert by_id["loader"]["io"]["steps"]["unhidden_ns"] == 30 * MS
    assert "is damaged" in " ".join(report["warnings"])
    assert "gemm" in team.assert_same(size, *runs)


@pytest.mark.parametrize(
    "options",
    [
        ("--all", "--flat"),
        ("--by", "thread"),
        ("--stacks",),
        ("--root", "solve"),
        ("--rank", "1,3-4", *JSON),
        ("--no-timeline", *JSON),
        CSV,
        ("--format", "html"),
        *((*CSV, "--table", table) for table in ("kernels", "steps", "nodes", "calls")),
    ],
    ids=" ".join,
)
def test_every_option_holds(team, runs, options):
    assert team.assert_same(3, *options, *runs).count("\n") > 3


def test_sampled_stacks_reach_the_leader(job, team):
    for rank in range(3):
        process = SampledProcess(rank=rank, size=3, run_id="job", dropped=1)
        process.main.region(10, 20, f"work{rank}")
        process.stacks([(None, 1), (None, rank)], count=rank + 1, time=15).write(job.out)
    sampling = json.loads(team.assert_same(3, *JSON, job.out))["runs"][0]["sampling"]
    assert [region["samples"] for region in sampling["regions"]] == [3, 2, 1]


def test_open_mpi_writes_the_same(job, runs):
    Team(job, "openmpi").assert_same(3, *JSON, *runs)


def test_more_members_than_recordings_and_a_file_for_output(job, team):
    process = Recording()
    process.region("alone")
    team.run(4, "report", "-o", "ours", process.write(job.out))
    job.pmtap("report", "-o", "theirs", *job.recordings())
    assert (job.dir / "ours").read_text() == (job.dir / "theirs").read_text() != ""


def test_each_member_opens_only_its_share(job, team):
    job.run(BUILD / "tests/bench/generate_job", job.out, 24, 4, 2)
    strace = (require("strace"), "-ff", "-o", job.dir / "calls", "-e", "trace=openat")
    team.assert_same(3, job.out, before=strace)
    logs = [log.read_text() for log in job.dir.glob("calls.*")]
    opened = [set(re.findall(r"node\d+-rank\d+\.pmtap", log)) for log in logs]
    names = [path.name for path in job.recordings()]
    identified = [set(names[member::3]) for member in range(3)]
    analysed = [{name for name in names if int(name[4:8]) % 3 == member} for member in range(3)]
    shares = map(set.union, identified, analysed)
    assert sorted(map(sorted, filter(None, opened))) == sorted(map(sorted, shares))


@pytest.mark.parametrize(
    "arguments, status",
    [(["absent"], 1), (["--root", "absent", "out"], 1), (["-o", "/dev/full", *JSON, "out"], 1),
     (["--flit", "out"], 2)],
)
def test_a_failure_is_said_once(job, team, arguments, status):
    write_training(job.out)
    assert team.assert_same(3, *arguments, status=status).count("\n") == 1


@mpi_jobs.each_family
def test_a_member_out_of_memory_ends_all(job, family):
    """The second file falls to the second member."""
    Recording().write(job.out, "a")
    with (job.out / "b").open("wb") as file:
        file.write(file_header(bytes(16), (HEADER_SIZE, 0)) + chunk_header(PROFILE, 2**31 - 1))
        file.truncate(2**31 + 4096)
    limited = ("sh", "-c", 'ulimit -d 1000000 && exec "$@"', "sh")
    result = Team(job, family).run(3, "report", job.out, before=limited, status=None)
    (job.out / "b").unlink()
    assert result.returncode and result.stderr.count("pmtap: out of memory") == 1


def test_the_leader_reads_what_the_others_cannot_see(job, team):
    write_training(job.out)
    Recording().write(job.dir / "elsewhere/out/a", next((job.out / "a").iterdir()).name)
    moved = ("sh", "-c", '[ "$PMI_RANK" != 1 ] || cd elsewhere; exec "$@"', "sh")
    assert "9 of 10 ranks" in team.assert_same(2, "out", before=moved)


@pytest.mark.parametrize("is_writable", [True, False])
def test_dead_arenas_are_recovered_once(job, team, is_writable):
    job.out = job.dir / "parent/out"
    for _ in range(3):
        job.record("recover_victim", "kill", status=-signal.SIGKILL, run_id="job")
    if not is_writable:
        shutil.rmtree(job.out.parent, ignore_errors=True)
        job.out.parent.touch()
    report = json.loads(team.assert_same(3, *JSON, job.out))
    assert [process["ended"] for process in report["processes"]] == ["recovered"] * 3
    assert len(list(job.dir.rglob("*-recovered.pmtap"))) == 3 * is_writable


def test_another_familys_launcher_is_refused(job, team):
    team.program = Team(job, "openmpi").program
    team.mpi.variables = {**team.mpi.variables, **mpi_jobs.VARIABLES["openmpi"],
                          "OMPI_MCA_ess_singleton_isolated": "1"}
    result = team.run(2, "report", job.out, status=1)
    assert (result.stdout, result.stderr.count("MPI did not join these processes")) == ("", 1)


def test_a_full_disk_gives_few_warnings(job):
    for rank in range(30):
        path = Recording(rank, 30, run_id="job").write(job.out)
        path.write_bytes(path.read_bytes()[:-30])
    warnings = job.report()["warnings"]
    assert sum("is truncated" in warning for warning in warnings) == 10
    assert warnings[10].startswith("20 more warnings about single files")
