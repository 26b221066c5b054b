"""Samples the programs in tests/sampling, whose work is a known amount of CPU time."""

import functools
import json
import subprocess
from collections import Counter

import pytest
from adversity import without
from harness import BUILD, PMTAP, calls, missing, plain_build_only, regions, require

PROGRAMS = BUILD / "tests/sampling"
SAMPLED, WITH_REGIONS = PROGRAMS / "sampled", PROGRAMS / "sampled_regions"

# A sanitizer's library must come ahead of a preloaded hook.
preloads = plain_build_only


@functools.lru_cache()
def can_sample():
    doctor = subprocess.run([PMTAP, "doctor", "sample"], capture_output=True)
    return b"perf_event samples" in doctor.stdout


@pytest.fixture(autouse=True)
def needs_sampling():
    if not (BUILD / "lib/pmtap/sample.so").exists():
        missing("libunwind-dev")
    if not can_sample():
        pytest.skip("perf_event cannot sample here")


def run(job, *command, under=(), status=0, **settings):
    settings = {"backends": "none", "sample_frequency": 1000, **settings}
    hooked = (PMTAP, "run", "-q", "--hook", "sample", "--", *command)
    return job.run(*under, *hooked, env=job.settings(**settings), status=status)


def stacks(job):
    """Milliseconds by stack: regions, then functions, outermost first."""
    job.pmtap("export", "--format", "folded", "-o", job.dir / "folded", job.out)
    found = Counter()
    for line in (job.dir / "folded").read_text().splitlines():
        stack, _, ns = line.rpartition(" ")
        found[stack] += int(ns) / 1e6
    return found


def time_in(found, *parts):
    return sum(ms for stack, ms in found.items() if all(part in stack for part in parts))


def sampling(job):
    return job.report()["runs"][0]["sampling"]


@preloads
def test_a_plain_program_is_one_region_with_counters_and_whole_stacks(job):
    run(job, SAMPLED, "split", 80, backends="cpu", cpu_events="page-faults")
    process = job.process()
    assert process["ended"] == "clean" and calls(process) == {"sampled": 1}
    assert regions(process)["sampled"]["unfinished"] == 0
    assert regions(process)["sampled"]["metrics"]["page-faults"]["value"] is not None
    found = stacks(job)
    heavy = time_in(found, "sampled;_start;", ";main;split;heavy")
    assert heavy > time_in(found, "sampled;_start;", ";main;split;light") > 0
    assert sampling(job)["taken"] == sampling(job)["samples"]


@preloads
def test_own_regions_nest_even_when_a_script_starts_the_program(job):
    run(job, "sh", "-c", '"$0" split 40; exit 3', WITH_REGIONS, status=3)
    found = stacks(job)
    assert time_in(found, "sampled_regions;three;_start;", "heavy") == time_in(found, "heavy") > 0
    assert time_in(found, "sampled_regions;_start;", "light") == time_in(found, "light") > 0


def test_a_later_thread_is_sampled_and_pmtaps_own_are_not(job):
    env = job.settings(backends="sample", sample_frequency=5000)
    job.run(WITH_REGIONS, "threads", 80, env=env)
    found = stacks(job)
    assert time_in(found, "worker;heavy") > 0
    assert time_in(found, "collector_poll") == time_in(found, "serve;") == 0


def test_nothing_is_sampled_during_a_pause(job):
    job.run(WITH_REGIONS, "paused", 80, env=job.settings(backends="sample", sample_frequency=1000))
    found = stacks(job)
    assert time_in(found, "heavy") == 0 and time_in(found, "light") > 0


@preloads
@pytest.mark.parametrize(
    "scenario, ms, stack",
    [
        ("fork", 240, "forked;heavy"),  # which leaves through _exit
        ("exec", 100, "replaced;heavy"),
        ("orphan", 120, "worker;heavy"),  # after main's pthread_exit
        ("signal", 40, ";handler;heavy"),
    ],
)
def test_samples_survive(job, scenario, ms, stack):
    run(job, SAMPLED, scenario, ms)
    found = stacks(job)
    # start_thread has its name only where the C library's debug symbols are installed.
    outermost = ["start_thread;", "libc.so.6+"] if scenario == "orphan" else ["_start;"]
    assert any(time_in(found, stack, frame) > 0 for frame in outermost)
    assert not list(job.arenas.iterdir())


@preloads
@pytest.mark.parametrize("scenario, stack", [("orphan", "worker"), ("daemon", "detached")])
def test_a_scripts_command_is_sampled_after_its_first_thread_has_gone(job, scenario, stack):
    run(job, "sh", "-c", '"$0" "$1" 240 | cat', SAMPLED, scenario)
    assert time_in(stacks(job), stack + ";heavy") > 0


@preloads
def test_libraries_that_come_and_go_keep_their_names_and_cost_no_heap(job):
    result = run(job, SAMPLED, "loaded", 30, PROGRAMS / "first.so", PROGRAMS / "second.so")
    assert result.stdout == "allocations by other threads: 0\nlibunwind is global: 0\n"
    found = stacks(job)
    assert time_in(found, "main;loaded;enter;first_work") > 0
    assert time_in(found, "main;loaded;enter;second_work") > 0


@preloads
@pytest.mark.parametrize("size, stack", [("16K", "(cut short);bulky;"), ("32K", "main;bulky;")])
def test_a_stack_beyond_the_copy_is_marked(job, size, stack):
    run(job, SAMPLED, "bulky", 40, sample_stack_size=size)
    found = stacks(job)
    assert time_in(found, stack + "heavy") == time_in(found, "heavy") > 0
    assert sampling(job)["cut"] == time_in(found, "(cut short)")


@preloads
def test_threads_too_brief_to_sample_are_mentioned(job):
    result = run(job, SAMPLED, "brief", 0, sample_frequency=200)
    assert "many threads ended before they could be sampled" in result.stderr


@preloads
def test_a_script_leaves_only_the_recording_of_its_real_program(job):
    script = 'for i in 1 2 3 4 5 6 7 8; do /bin/true; done; "$0" split 200; true'
    run(job, "bash", "-c", script, SAMPLED)
    assert calls(job.process()) == {"sampled": 1}
    assert time_in(stacks(job), "main;split;light") > 0
    assert not list(job.arenas.iterdir())


@preloads
def test_the_time_before_a_late_start_counts_as_lost(job):
    run(job, "sh", "-c", '"$0" split 200; true', SAMPLED)
    found = sampling(job)
    # The start waits for 10 ms of CPU time, and a sample stands for one.
    assert found["lost"] >= 5 and found["taken"] > 0
    assert "short_commands = on" in job.pmtap("report", "--format", "json", job.out).stdout


@preloads
@pytest.mark.parametrize("script", ["exec unshare -U true", "unshare -U true; exit $?"])
def test_a_program_can_still_enter_a_user_namespace(job, script):
    if job.run(require("unshare"), "-U", "true", status=None).returncode:
        pytest.skip("user namespaces are not allowed here")
    run(job, "sh", "-c", script)


@preloads
@pytest.mark.parametrize(
    "feature, cure", [("perf_event", "CONFIG_PERF_EVENTS"), ("perf_permission", "paranoid")]
)
def test_without_perf_event_the_job_runs_and_is_told_the_cure(job, feature, cure):
    assert cure in run(job, SAMPLED, "split", 4, under=without(feature)).stderr
    assert calls(job.process()) == {"sampled": 1}
    assert sampling(job)["taken"] is None and cure in sampling(job)["reason"]
    doctor = job.run(*without(feature), PMTAP, "doctor", "--format", "json", "sample", status=None)
    assert cure in json.dumps(json.loads(doctor.stdout))


@pytest.mark.parametrize("key, value", [("frequency", 0), ("stack_size", "64K")])
def test_a_bad_setting_is_refused(job, key, value):
    result = run(job, "true", status=1, **{f"sample_{key}": value})
    assert f"sample.{key} must be from" in result.stderr


def test_a_build_without_the_backend_names_the_package(job):
    command = ("run", "--hook", "sample", "-s", f"plugin_path={BUILD}/bin", "true")
    assert "install libunwind-dev" in job.pmtap(*command, status=1).stderr


def test_the_backend_keeps_the_plugin_rules(job):
    job.pmtap("check-plugin", BUILD / "lib/pmtap/sample.so")
