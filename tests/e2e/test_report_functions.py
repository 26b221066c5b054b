"""What a report says of sampled stacks: their functions, regions and losses."""

import csv
import ctypes
import io
import os
import re
import shutil
import socket
from pathlib import Path

import pytest

from harness import PMTAP, missing, plain_build_only
from recording import DELTA, Recording
from sampled_recording import PERIOD, Module, SampledProcess, build, folded, output_of
from test_docs import first_block

SOURCE = """
static int hidden(int x) { return x * x + 1; }
int dot(int x) { return hidden(x) + 1; }
int solve(int x) { return x ? solve(x - 1) : dot(x); }
int __solve_alias(int) __attribute__((alias("solve")));
int main(void) { return solve(1); }
"""
LIBRARY = ("-shared", "-fPIC", "-Wl,--build-id")


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    if b"elf_begin" not in PMTAP.read_bytes():
        missing("libdw-dev")
    return Module(build(tmp_path_factory.mktemp("code") / "libcode.so", SOURCE, *LIBRARY))


@pytest.fixture
def copy(job, code):
    shutil.copy(code.path, job.dir / "libcode.so")
    return Module(job.dir / "libcode.so")


def sampling(job, *arguments):
    return job.report(*arguments)["runs"][0]["sampling"]


def samples(holder):
    return {f["name"]: (f["self_samples"], f["total_samples"]) for f in holder["functions"]}


def by_region(found):
    return {"/".join(region["path"]): samples(region) for region in found["regions"]}


def text(job, *arguments):
    return " ".join(job.pmtap("report", *arguments, job.out).stdout.split())


def write_ranks(job, code):
    for rank in range(2):
        process = SampledProcess(rank=rank, size=2, run_id="job")
        process.main.begin(10, "run").region(20, 30, "step").end(40).region(50, 60, "step")
        process.stacks(code.at("main", "solve", "solve", "dot"), count=12 + 6 * rank, time=20)
        process.stacks(code.at("main", "solve", offset=2), count=4, time=30)
        process.stacks(code.at("main", "solve", offset=3), time=59).write(job.out)


def test_the_stacks_of_a_vendors_backend_are_shown(job, code):
    SampledProcess(backend="acme").stacks(code.at("main", "solve"), count=3).write(job.out)
    assert samples(sampling(job)) == {"solve": (3, 3), "main": (0, 3)}
    ((stack, ns),) = folded(job).items()
    assert (stack[-2:], ns) == (("main", "solve"), 3 * PERIOD)


def test_a_vendors_metric_named_samples_promises_no_stacks(job):
    SampledProcess(backend="acme", dropped=5).write(job.out)
    assert not job.report()["runs"][0].get("sampling")


def test_self_and_total_with_recursion_counted_once(job, code):
    write_ranks(job, code)
    found = sampling(job)
    assert (found["status"], found["samples"], found["cpu_ns"]) == ("estimated", 40, 40 * PERIOD)
    assert samples(found) == {"dot": (30, 30), "solve": (10, 40), "main": (0, 40)}
    dot = found["functions"][0]
    assert (dot["module"], dot["self_ns"], dot["self_share"]) == (code.path, 30 * PERIOD, 0.75)
    report = text(job)
    assert "The hottest function is dot: ~150 ms, 75% of the sampled CPU time." in report
    assert "40 samples of ~200 ms" in report and "solve 10 ~50.0 ms 25.0 100.0 libcode.so" in report
    assert "--format folded" in report and "samples-lost" not in report
    assert "run/step 30 ~150 ms 75.0 dot 30" in report


def test_regions_and_selections(job, code):
    write_ranks(job, code)
    selves = {path: functions["solve"][0] for path, functions in by_region(sampling(job)).items()}
    assert selves == {"run/step": 0, "run": 8, "step": 2}
    assert by_region(sampling(job, "--flat"))["step"]["solve"] == (2, 32)
    assert samples(sampling(job, "--root", "run/step"))["solve"] == (0, 30)
    assert samples(sampling(job, "--rank", "1"))["dot"] == (18, 18)
    table = job.pmtap("report", "--format", "csv", "--table", "functions", job.out).stdout
    first, *rest = csv.DictReader(io.StringIO(table))
    assert (first["path"], first["name"], first["self_share"]) == ("run/step", "dot", "0.75")
    assert sum(int(row["self_samples"]) for row in rest) == 10


def test_a_stack_takes_the_region_of_its_own_thread(job, code):
    process = SampledProcess()
    worker, bare = process.thread(), process.thread()
    process.main.region(10, 40, "wait")
    worker.region(20, 30, "work")
    for thread, time in (worker, 35), (bare, 25), (worker, 25), (process.main, 25), (worker, 15):
        process.stacks(code.at("dot"), time=time, thread=thread)
    process.write(job.out)
    counts = {path: functions["dot"][0] for path, functions in by_region(sampling(job)).items()}
    assert counts == {"": 3, "wait": 1, "work": 1}


def test_lost_dropped_and_cut_stacks_are_said(job, code):
    process = SampledProcess(lost=7, dropped=3)
    process.stacks(code.at("main")).stacks(code.at("dot"), count=2, is_cut=True).write(job.out)
    found = sampling(job)
    assert [found[key] for key in ("taken", "samples", "dropped", "lost", "cut")] == [6, 3, 3, 7, 2]
    report = text(job)
    assert "were lost: 7" in report and "missing from the timeline: 3 of 6" in report
    assert "2 stacks that were cut short" in report


def test_absence_has_a_reason(job, code):
    SampledProcess().stacks(code.at("main")).write(job.out)
    assert "was not read" in sampling(job, "--no-timeline")["reason"]
    shutil.rmtree(job.out)
    process = Recording(rank=0, size=2, run_id="job")
    process.metric("samples", kind=DELTA, by="sample", status=-1, reason="denied")
    process.write(job.out)
    assert sampling(job) == {"status": "absent", "reason": "denied", "taken": None, "lost": None}
    assert "No hot functions: denied." in text(job)
    SampledProcess(rank=1, size=2, run_id="job").stacks(code.at("main")).write(job.out)
    assert job.report()["warnings"] == ["some processes took no stack samples: denied"]


def test_without_a_timeline_the_functions_are_absent(job, perf):
    job.script("pairs 1", backends="sample", timeline="off")
    found = sampling(job)
    assert found["status"] == "absent" and "timeline" in found["reason"]


@pytest.mark.parametrize("lost, taken", [(4, 20), (10, 400)])
def test_a_few_lost_samples_are_no_warning(job, code, lost, taken):
    SampledProcess(lost=lost).stacks(code.at("main"), count=taken).write(job.out)
    assert not job.report()["warnings"] and f"{lost} more were lost." in text(job)


def test_losing_every_sample_is_not_taken_for_idleness(job):
    SampledProcess(lost=50).write(job.out)
    assert sampling(job)["reason"] == "every sample was lost"


def test_stacks_leave_a_trace_as_it_was(job, code):
    traces = []
    for count in 0, 5:
        process = SampledProcess(pid=1, run_id="job")
        process.main.region(10, 20, "solve")
        process.string("solve")  # so that it has one id in both
        path = process.stacks(code.at("main"), count=count, time=15).write(job.out)
        traces.append(job.pmtap("export", "-o", "-", path).stdout)
    assert traces[0] == traces[1]


def names(job, frames, **options):
    shutil.rmtree(job.out, ignore_errors=True)
    SampledProcess().stacks(frames).write(job.out)
    result = job.pmtap("export", "--format", "folded", job.out, **options)
    return result.stdout.rsplit(" ", 1)[0].split(";"), result.stderr


@pytest.mark.parametrize("flags", [("-no-pie",), ("-pie", "-fPIE")])
def test_executables(job, code, flags):
    program = Module(build(job.dir / "program", SOURCE, *flags))
    assert names(job, program.at("main", "solve", "hidden")) == (["main", "solve", "hidden"], "")


def test_a_stripped_file_and_its_debug_file(job, copy):
    debug = job.dir / "code.debug"
    output_of("objcopy", "--only-keep-debug", copy.path, debug)
    output_of("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", copy.path)
    frames = copy.at("dot") + copy.at("hidden", offset=5)
    assert names(job, frames) == (["dot", "hidden"], "")
    build(debug, SOURCE.replace("hidden", "wrong") + "int more;", *LIBRARY)
    assert names(job, frames) == (["dot", f"libcode.so+{copy.addresses['hidden']:#x}"], "")
    assert "a function without a symbol" in text(job)


def test_no_server_is_asked_for_debug_files(job, copy):
    output_of("strip", copy.path)
    with socket.create_server(("127.0.0.1", 0)) as server:
        env = {
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}",
            "DEBUGINFOD_TIMEOUT": 1,
            "DEBUGINFOD_CACHE_PATH": job.dir / "cache",
        }
        assert names(job, copy.at("dot", "hidden"), env=env)[0][0] == "dot"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert not (job.dir / "cache").exists()


def test_a_file_that_changed_or_went_gives_offsets(job, copy):
    def expect(trouble):
        found, warning = names(job, copy.at("dot"))
        assert found == [f"libcode.so+{copy.addresses['dot'] + 1:#x}"]
        assert f"{copy.path} {trouble}" in warning and trouble in job.report()["warnings"][0]

    build(copy.path, SOURCE.replace("dot", "wrong"), *LIBRARY)
    expect("has changed since the run")
    os.remove(copy.path)
    expect("is gone")
    os.mkfifo(copy.path)
    expect("is gone")


def test_without_a_build_id_the_time_of_the_file_counts(job, code):
    plain = Module(build(job.dir / "plain", SOURCE, "-Wl,--build-id=none"))
    assert names(job, plain.at("dot")) == (["dot"], "")
    os.utime(plain.path, ns=(1, 1))
    assert "has changed since the run" in names(job, plain.at("dot"))[1]


def test_the_vdso(job, code):
    found = re.search(r"(\w+)-(\w+) .*\[vdso\]", Path("/proc/self/maps").read_text())
    if not found:
        pytest.skip("needs a vdso")
    begin, end = (int(edge, 16) for edge in found.groups())
    (job.dir / "vdso").write_bytes(ctypes.string_at(begin, end - begin))
    vdso = Module(job.dir / "vdso")
    vdso.path = "[vdso]"
    frames = vdso.at(next(name for name in vdso.addresses if "clock_getres" in name))
    assert names(job, frames)[0][0].endswith("clock_getres")
    vdso.attributes["build_id"] = "00"
    assert "[vdso] is another kernel's" in names(job, frames)[1]


SPIN = """
#include <time.h>
#define SPIN(ms) \\
    for (clock_t end = clock() + (ms) * (CLOCKS_PER_SEC / 1000); clock() < end;) \\
        for (volatile int i = 0; i < 200000; i = i + 1) {}
"""
PROGRAM = """
#include <dlfcn.h>
namespace physics {
template <class T> __attribute__((noipa)) T forces(T ms) { SPIN(ms) return ms; }
}
int main(int, char **argv)
{
    int total = physics::forces(300);
    void *library = dlopen(argv[1], RTLD_NOW);
    total += ((int (*)(int))dlsym(library, "late"))(100);
    return total != 400;
}
"""


@plain_build_only  # The hook is preloaded into a program without the sanitizer's runtime.
def test_optimised_code_with_a_library_that_is_loaded_late(job, code, perf, demangler):
    flags = ("-O2", "-fomit-frame-pointer")
    late = build(job.dir / "late.so", SPIN + "int late(int ms) { SPIN(ms) return ms; }", *flags,
                 *LIBRARY)
    program = build(job.dir / "app", SPIN + PROGRAM, *flags, "-ldl", compiler="g++", language="c++")
    summary = job.pmtap("run", "--hook", "sample", "-o", job.out, "--", program, late).stderr
    forces = "int physics::forces<int>(int)"
    assert forces in summary
    hottest, second = sampling(job)["functions"][:2]
    assert (hottest["name"], second["name"], second["module"]) == (forces, "late", str(late))
    assert {stack[-2] for stack in folded(job) if stack[-1] in (forces, "late")} == {"main"}


@plain_build_only  # The hook is preloaded into a program without the sanitizer's runtime.
def test_the_example_of_the_manual(job, code, perf):
    path = f"{PMTAP.parent}:{os.environ['PATH']}"
    (job.dir / "sort.c").write_text(first_block("docs/hooks.md", "c"))
    result = job.run("sh", "-ec", first_block("docs/hooks.md", "sh"), env={"PATH": path})
    assert re.search(r"^compare .* sort$", result.stdout, re.MULTILINE)
    assert re.search(r";main;.*;compare \d+$", (job.dir / "sort.folded").read_text(), re.MULTILINE)
