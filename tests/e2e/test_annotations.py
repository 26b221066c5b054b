"""The hooks nvtx, roctx, mstx, kokkos and ompt, and how `pmtap run` brings hooks in."""

import os
import re
import shutil
from pathlib import Path

import fake_cuda
import fake_rocm
import pytest
import timeline
from harness import BUILD, PMTAP, ROOT, calls, missing, plain_build_only, regions, require

CLIENTS = BUILD / "tests/annotations"
WIDE = "w\u00e9\u4e2d\U0001f600"
ALL = ("nvtx", "roctx", "mstx", "kokkos", "ompt")
# A preloaded library cannot come before the sanitizer's.
ROCTX = pytest.param("roctx", marks=plain_build_only)


def hooked(job, hooks, *command, **options):
    arguments = ("run", "--hook", hooks, "-o", job.out, "-s", "backends=none", "--")
    return job.pmtap(*arguments, *command, **options)


def play(job, hook, script, hooks=None):
    """Has tests/annotations/script.c make the calls; returns the levels, and stderr."""
    if not (CLIENTS / hook).exists():
        missing("the NVTX headers")
    lines = [line.strip() for line in script.split(";") if line.strip()]
    result = hooked(job, hooks or hook, CLIENTS / hook, input="\n".join(lines) + "\n")
    assert f"hook {hook} saw nothing" not in result.stderr
    return [int(level) for level in result.stdout.split()], result.stderr


def spans(job):
    return {span["name"]: span["count"] for span in job.process()["spans"]}


def marks(job):
    return [mark.name for mark in timeline.export(job).marks]


@pytest.mark.parametrize("hook", ["nvtx", ROCTX])
def test_pushed_ranges_nest_with_the_programs_regions_and_take_no_heap(job, hook):
    script = "push 0 a; watch; begin 0 own; push 0 b; push 0; pop; pop; end 0 own; pop; pop"
    levels, stderr = play(job, hook, script)
    assert levels == [0, 1, 2, 2, 1, 0, -1]
    assert calls(job.process()) == {"a": 1, "a/own": 1, "a/own/b": 1, "a/own/b/(unnamed)": 1}
    assert f"hook {hook}: a pop with no push" in stderr


@pytest.mark.parametrize("hook", ["nvtx", ROCTX, "mstx"])
def test_started_ranges_overlap_and_cross_threads(job, hook):
    script = "start 1 a; &start 2 b; &stop 1; watch; start 3 c; stop 1; stop 2; mark 0 m; stop 3"
    assert "stop of a range that is not open" in play(job, hook, script)[1]
    assert (spans(job), marks(job)) == ({"a": 1, "b": 1, "c": 1}, ["m"])


def test_each_thread_has_its_own_stack(job):
    assert play(job, "nvtx", "push 0 a; &pop; &push 0 b; pop")[0] == [0, -1, 0, 0]
    unfinished = {path: row["unfinished"] for path, row in regions(job.process()).items()}
    assert unfinished == {"a": 0, "b": 1}


def test_each_domain_has_its_own_stack(job):
    script = """domain 1 x; domain 2 y; domain 3 x; push_in 1 a; push_in 2 b; push_in 3 c;
        pop; pop_in 1; pop_in 1; pop_in 2"""
    levels, stderr = play(job, "nvtx", script)
    assert levels == [0, 0, 1, -1, 1, 0, 0] and "ranges overlap" in stderr
    assert calls(job.process()) == {"x:a": 1, "x:a/y:b": 1, "x:a/y:b/x:c": 1, "y:b": 1}
    assert not any(row["unfinished"] for row in job.process()["regions"])


@pytest.mark.parametrize("hook", ["nvtx", "mstx"])
def test_spans_and_marks_are_named_with_their_domain(job, hook):
    play(job, hook, "domain 1 x; span_in 1 a; mark_in 1 m; span_in 2 b")
    assert (spans(job), marks(job)) == ({"x:a": 1, "b": 1}, ["x:m"])


def test_every_form_of_an_nvtx_name(job):
    script = """event 0 plain; register 0 kept; event; wide; register; event; wide_event; event;
        domain 1; span_in 1"""
    play(job, "nvtx", script)
    assert calls(job.process()) == {"plain": 1, "kept": 1, WIDE: 3}
    assert spans(job) == {"plain": 1, "kept": 1, WIDE: 3, f"{WIDE}:{WIDE}": 1}
    assert marks(job) == ["plain", "kept", WIDE, WIDE, WIDE]


def test_a_null_wide_name_is_unnamed_in_a_domain_too(job):
    play(job, "nvtx", "domain 1 x; null_wide_event; span_in 1")
    assert spans(job) == {"x:(unnamed)": 1}


def test_full_tables_are_reported_and_recover(job):
    deep = "push 0 a;" * 300 + "pop;" * 300 + "push 0 after; pop;"
    many = "".join(f"start {i} s;" for i in range(16400))
    many += "".join(f"stop {i};" for i in range(16400)) + "start 0 later; stop 0;"
    names = "".join(f"register 0 {i};" for i in range(32769)) + "event; register 0 7; event"
    levels, stderr = play(job, "nvtx", deep + many + names)
    assert levels == [*range(300), *reversed(range(300)), 0, 0]
    assert spans(job) == {"s": 16384, "later": 1, "(other)": 1, "7": 1}
    assert calls(job.process())["after"] == 1
    for limit in ("over 255 ranges", "over 16384 started", "names passed 32768"):
        assert stderr.count(limit) == 1
    assert "not open" not in stderr


def test_kokkos_fences_events_and_sections(job):
    script = "fence 0 mine; fence 0 invoke: Kokkos Profile Tool Fence; mark 0 m;"
    script += "section 1 reused; destroy 1;" * 5000 + "section 1 kept;" * 4097
    assert "over 4096 sections" in play(job, "kokkos", script)[1]
    assert (calls(job.process()), marks(job)) == ({"fence mine": 1}, ["m"])
    assert spans(job) == {"reused": 5000, "kept": 4096}


ROCTX_PROGRAM = """
int roctxRangePushA(const char *name), roctxRangePop(void);
int main(void) { roctxRangePushA("solve"); roctxRangePop(); }
"""

KOKKOS_PROGRAM = """
#include <Kokkos_Core.hpp>
#include <Kokkos_Profiling_ProfileSection.hpp>
int main(int argc, char **argv) {
    Kokkos::ScopeGuard guard(argc, argv);
    Kokkos::View<double *> x("x", 1000), y("y", 1000);
    Kokkos::Profiling::ProfilingSection section("setup");
    double sum;
    Kokkos::Profiling::pushRegion("solve");
    section.start();
    Kokkos::parallel_for("fill", 1000, KOKKOS_LAMBDA(int i) { x(i) = i; });
    Kokkos::deep_copy(y, x);
    section.stop();
    Kokkos::parallel_reduce("sum", 1000, KOKKOS_LAMBDA(int i, double &s) { s += y(i); }, sum);
    Kokkos::parallel_scan("scan", 1000, KOKKOS_LAMBDA(int i, double &s, bool) { s += y(i); });
    Kokkos::Profiling::popRegion();
}
"""


@plain_build_only  # the program is built without a sanitizer
def test_a_program_that_links_roctx(job):
    (job.dir / "app.c").write_text(ROCTX_PROGRAM)
    job.run(require("cc"), "app.c", f"-L{CLIENTS}", f"-Wl,-rpath,{CLIENTS}", "-lroctx64", "-oapp")
    hooked(job, "roctx", "./app")
    assert calls(job.process()) == {"solve": 1}


@plain_build_only  # as above
def test_a_program_with_the_real_kokkos(job):
    if not Path("/usr/include/trilinos/Kokkos_Core.hpp").exists():
        missing("libtrilinos-kokkos-dev")
    (job.dir / "app.cpp").write_text(KOKKOS_PROGRAM)
    job.run(require("c++"), "app.cpp", "-I/usr/include/trilinos", "-ltrilinos_kokkoscore", "-oapp")
    hooked(job, "kokkos", "./app")
    inner = {path: row for path, row in regions(job.process()).items() if "solve/" in path}
    kinds = ["parallel_for fill", "deep_copy x to y", "parallel_reduce sum", "parallel_scan scan"]
    assert {path: row["calls"] for path, row in inner.items()} == {f"solve/{k}": 1 for k in kinds}
    assert inner["solve/deep_copy x to y"]["metrics"]["copied bytes"]["value"] == 8000
    assert spans(job) == {"setup": 1}


def build_openmp(job, compiler):
    source, library = ROOT / "tests/programs/omp_waits.c", BUILD / "lib/libpmtap.a"
    flags = ("-g", "-fopenmp", f"-I{ROOT}/include", "-pthread", "-ldl", "-oapp")
    job.run(require(compiler), source, library, *flags)


@plain_build_only  # libomp is not built with a sanitizer
def test_openmp_threads_are_under_the_masters_path(job):
    build_openmp(job, "clang")
    hooked(job, "ompt", "./app")
    found = regions(job.process())
    rows = {re.sub(r"omp parallel app\+0x\w+", "P", path): row for path, row in found.items()}
    assert {path: row["calls"] for path, row in rows.items()} == {
        "meet": 1,
        "meet/P": 6,
        "meet/P/work": 6,
        "meet/P/work/omp barrier": 12,
        "meet/P/omp barrier": 3,
        "queue": 1,
        "queue/P": 2,
        "queue/P/omp barrier": 3,
        "hand_over": 1,
        "hand_over/P": 2,
        "hand_over/P/omp barrier": 1,
        "hand_over/P/omp task": 1,
        "hand_over/P/omp task/chore": 1,
    }
    assert not any(row["unfinished"] for row in rows.values())
    address = rows["queue/P"]["path"][-1].split("+")[1]
    assert job.run(require("addr2line"), "-fe", "app", address).stdout.startswith("queue\n")
    # The workers' time must not run on into the serial nap that follows.
    assert rows["meet/P"]["max_thread_ns"] <= rows["meet"]["time_ns"]
    metrics = rows["queue/P"]["metrics"]
    waits = [metrics[f"omp {kind} seconds"]["value"] for kind in ("idle", "lock wait")]
    assert min(waits) > 0 and sum(waits) < rows["queue"]["time_ns"] * 1e-9


TEAMS = """#include <unistd.h>
int main(void) {
#pragma omp teams num_teams(2) thread_limit(1)
    usleep(1);
}"""


@plain_build_only  # as above
def test_every_team_of_a_league_is_under_the_masters_path(job):
    job.run(require("clang"), "-fopenmp", "-xc", "-", input=TEAMS)
    hooked(job, "ompt", "./a.out", env={"KMP_TEAMS_THREAD_LIMIT": 2})
    (league,) = [row for row in job.process()["regions"] if len(row["path"]) == 1]
    assert (league["calls"], league["unfinished"]) == (2, 0)


@plain_build_only  # as above
def test_a_program_on_libgomp_is_told_the_cure_which_works(job):
    build_openmp(job, "gcc")
    assert "hook ompt saw nothing: ./app uses GCC's libgomp" in hooked(job, "ompt", "./app").stderr
    shutil.rmtree(job.out)
    result = hooked(job, "ompt", "./app", env={"LD_PRELOAD": "libomp.so.5"})
    assert "saw nothing" not in result.stderr
    work = [row for row in job.process()["regions"] if row["path"][-1] == "work"]
    assert [(row["path"][0], row["calls"]) for row in work] == [("meet", 6)]


def test_hooks_combine_and_the_silent_one_is_named(job):
    stderr = play(job, "nvtx", "push 0 a; pop", hooks="kokkos,nvtx")[1]
    assert "hook kokkos saw nothing" in stderr and calls(job.process()) == {"a": 1}
    later_run = hooked(job, "nvtx,mstx", CLIENTS / "mstx", input="mark")
    assert "hook nvtx saw nothing" in later_run.stderr


@plain_build_only  # a preloaded library cannot come before the sanitizer's
def test_file_calls_land_in_an_annotated_range(job):
    (job.dir / "calls").write_text("push 0 a\nmark 0 m\npop\n")
    with open(job.dir / "calls") as script:
        hooked(job, "roctx,io", CLIENTS / "roctx", stdin=script)
    assert calls(job.process())["a/fgets()"] == 2


@plain_build_only  # as above
@pytest.mark.parametrize(
    "hook, fake, backend", [("nvtx", fake_cuda, "nvidia"), ("roctx", fake_rocm, "amd")]
)
def test_kernels_fall_under_an_annotated_range(job, hook, fake, backend):
    library = CLIENTS / f"{hook}_around.so"
    if not library.exists():
        missing("the NVTX headers")
    settings = {f"{backend}_activity": "on"}
    line = fake.run_line(job, "kernel k 1000 1", "unmodified", **settings)
    line[2:2] = ["--hook", hook]
    start = line.index(fake.FAKES / "unmodified")
    line[start:start] = ["sh", "-c", 'LD_PRELOAD="$LD_PRELOAD:$0" exec "$@"', library]
    outcome = fake_cuda.Outcome(job, job.run(*line, env=fake.environment(job)))
    assert outcome.regions["solve"]["device"]["kernel_ns"] == 1000


@plain_build_only  # it preloads into a shell
def test_shell_commands_leave_nothing(job):
    stderr = hooked(job, ",".join(ALL), "sh", "-c", "ls; /bin/true").stderr
    assert all(f"hook {hook} saw nothing" in stderr for hook in ALL)
    assert not job.out.exists() and not list(job.arenas.iterdir())


@pytest.mark.parametrize(
    "hook, variable", [("nvtx", "NVTX_INJECTION64_PATH"), ("kokkos", "KOKKOS_PROFILE_LIBRARY")]
)
def test_another_tool_is_not_replaced(job, hook, variable):
    result = hooked(job, hook, "echo", "ran", env={variable: "/opt/tool.so"}, status=1)
    assert f"{variable} already names /opt/tool.so" in result.stderr and not result.stdout
    assert hooked(job, hook, PMTAP, "run", "--hook", hook, "echo", "ran").stdout == "ran\n"


STATIC_CLIENT = """#include <dlfcn.h>
#include <stdlib.h>
int main(void) {
    void *tool = dlopen(getenv("KOKKOS_TOOLS_LIBS"), RTLD_NOW);
    ((void (*)(const char *))dlsym(tool, "kokkosp_push_profile_region"))("solve");
    ((void (*)(const char *))dlsym(tool, "kokkosp_profile_event"))("mark");
    return 3;
}"""


@plain_build_only  # a static program cannot load a sanitized library
def test_a_static_program_gets_a_message_from_every_hook_and_is_unharmed(job):
    job.run(require("gcc"), "-static", "-xc", "-", "-ldl", input=STATIC_CLIENT)
    stderr = hooked(job, ",".join(ALL), "./a.out", status=3).stderr
    assert all(f"statically linked, so hook {hook} cannot" in stderr for hook in ALL)
    assert not job.out.exists()


@plain_build_only  # where the bit is ignored, it preloads into a system program
def test_a_setgid_program_gets_a_message_from_every_hook(job):
    program = shutil.copy(require("true"), job.dir)
    try:
        os.chown(program, -1, max({1, *os.getgroups()} - {os.getgid()}))
    except PermissionError:
        pytest.skip("needs a second group")
    os.chmod(program, 0o2755)
    stderr = hooked(job, ",".join(ALL), program).stderr
    assert all(f"set-group-id, so hook {hook} cannot" in stderr for hook in ALL)
