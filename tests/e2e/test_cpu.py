"""The cpu backend, loaded as a plugin. Hardware events run against tests/fakes/perf_pmu.c."""

import errno
import os
import platform
import re
import resource
import shutil
import tempfile
from pathlib import Path

import pytest
from adversity import only_warning
from cpu_backend import exact_faults, fake_pmu, hybrid_pmu, measured, metrics, reason_absent
from cpu_backend import STRIDE, two_cpus
from harness import BUILD, PMTAP, missing, plain_build_only, program, regions

NOBODY = 65534
PARANOID = Path("/proc/sys/kernel/perf_event_paranoid")


def record(job, mode, events, pmu=None, env=None, binary=None, plugin="cpu", **options):
    """Runs a mode of cpu_counters. `pmu` holds the fake PMU's settings."""
    env = dict(env or {})
    if pmu is not None:
        env.update(fake_pmu(**pmu))
    settings = job.settings(env, backends=plugin, cpu_events=events)
    return job.run(binary or program("cpu_counters"), mode, env=settings, **options)


@pytest.fixture
def libpfm(job):
    result = record(job, "single", "nonsense")
    shutil.rmtree(job.out)
    if "libpfm4" in result.stderr:
        missing("libpfm4")


@pytest.fixture
def unprivileged(job):
    """Options for `record` that drop root, with copies of what that user may not reach."""
    if os.geteuid() != 0:
        yield {}
        return
    with tempfile.TemporaryDirectory() as directory:
        for owned in (directory, job.arenas):
            os.chown(owned, NOBODY, NOBODY)
        job.out = Path(directory, "out")
        yield {
            "binary": shutil.copy(program("cpu_counters"), directory),
            "plugin": shutil.copy(BUILD / "lib/pmtap/cpu.so", directory),
            "cwd": directory,
            "user": NOBODY,
            "group": NOBODY,
            "extra_groups": [],
        }


def assert_exact_across_threads(job, name):
    found = regions(job.process())
    assert (found["touch"]["calls"], found["touch"]["threads"]) == (20, 4)
    assert measured(found["touch"]["metrics"][name]) == 5 * (10 + 20 + 30 + 40)
    assert measured(found["idle"]["metrics"][name]) == 0


@exact_faults
@pytest.mark.parametrize("events", ["page-faults", "task-clock, minor-faults, page-faults"])
def test_calls_and_faults_are_exact_across_threads(job, events):
    assert record(job, "threads", events).stderr == ""
    assert_exact_across_threads(job, "page-faults")


@exact_faults
def test_they_are_exact_without_privilege(job, unprivileged):
    assert record(job, "threads", "page-faults", **unprivileged).stderr == ""
    assert_exact_across_threads(job, "page-faults")


@exact_faults
@pytest.mark.parametrize("events, pmu", [("page-faults", None), (None, {"counters": 0})])
def test_a_new_threads_first_regions_are_exact_too(job, events, pmu):
    record(job, "cold-threads", events, pmu)
    assert regions(job.process())["outer/inner"]["calls"] == 8 * 3
    assert measured(metrics(job, "outer/inner")["page-faults"]) == 8 * 30
    assert measured(metrics(job, "outer")["page-faults"]) == 8 * 30


@exact_faults
def test_a_first_run_needs_no_privilege_setting_or_pmu(job, unprivileged):
    """On this machine's own kernel, through the command."""
    options = dict(unprivileged)
    binary, command = options.pop("binary", program("cpu_counters")), PMTAP
    env = {}
    if options.pop("plugin", None):
        command = shutil.copy(PMTAP, options["cwd"])
        env["PMTAP_PLUGIN_PATH"] = options["cwd"]
    result = job.run(command, "run", "-o", job.out, "--", binary, "threads", env=env, **options)
    found = metrics(job, "touch")
    assert measured(found["task-clock"]) > 0
    if found["cycles"]["status"] == "absent":
        assert result.stderr.count(found["cycles"]["reason"]) == 1
        assert_exact_across_threads(job, "page-faults")
    else:
        assert found["cycles"]["value"] > 0 and "cannot count" not in result.stderr


@plain_build_only  # the sanitizers object to a fork beside threads
def test_a_forked_child_does_not_repeat_the_warning(job):
    assert "no PMU" in only_warning(record(job, "fork", None, pmu={"counters": 0}).stderr)
    assert len(job.report()["processes"]) == 2


@exact_faults
def test_without_a_pmu_the_default_says_so_once_and_counts_software_events(job):
    result = record(job, "threads", None, pmu={"counters": 0})
    assert "software events instead" in only_warning(result.stderr)
    assert_exact_across_threads(job, "page-faults")
    assert measured(metrics(job, "touch")["task-clock"]) > 0
    assert reason_absent(metrics(job, "touch")["cycles"]) in result.stderr


def test_that_default_opens_no_descriptor(job):
    assert record(job, "single", None, pmu={"counters": 0}).stdout.split() == []


@exact_faults
@pytest.mark.parametrize(
    "error, advice",
    [
        (errno.EACCES, "perf_event_paranoid=2"),
        (errno.EPERM, "container"),
        (errno.ENOSYS, "no perf_event_open"),
        (errno.EBUSY, "another program"),
    ],
)
def test_a_refusal_is_explained_and_faults_still_count(job, error, advice):
    result = record(job, "single", "cycles, faults, branches, faults:u", pmu={"errno": error})
    assert "cycles, branches, faults:u" in only_warning(result.stderr)
    found = metrics(job, "touch")
    assert advice in reason_absent(found["cycles"])
    assert advice in reason_absent(found["faults:u"])
    assert measured(found["faults"]) == 100


@pytest.mark.parametrize("events", ["task-clock", "task-clock, page-faults"])
def test_task_clock_counts_only_time_on_a_cpu(job, events):
    record(job, "spin-and-sleep", events)
    found = regions(job.process())
    assert 15e6 < measured(found["spin"]["metrics"]["task-clock"])
    assert measured(found["sleep"]["metrics"]["task-clock"]) < found["sleep"]["time_ns"] - 25e6


def test_context_switches_count_or_are_absent(job, perf):
    record(job, "spin-and-sleep", "cs, cs:u")
    found = metrics(job, "sleep")
    assert "only in the kernel" in reason_absent(found["cs:u"])
    if found["cs"]["status"] == "absent":
        assert "perf_event_paranoid=1" in found["cs"]["reason"]
    else:
        assert measured(found["cs"]) >= 5


def test_context_switches_need_privilege(job, perf, unprivileged):
    if int(PARANOID.read_text()) < 2:
        pytest.skip("this kernel lets anyone count in it")
    record(job, "spin-and-sleep", "context-switches, task-clock", **unprivileged)
    assert "paranoid=1" in reason_absent(metrics(job, "sleep")["context-switches"])
    assert measured(metrics(job, "spin")["task-clock"]) > 0


@exact_faults
def test_metrics_are_named_as_typed(job):
    assert record(job, "single", " Page-Faults ,,page-faults  FAULTS,").stderr == ""
    found = metrics(job, "touch")
    assert {name: measured(found[name]) for name in found} == {"Page-Faults": 100, "FAULTS": 100}


def test_an_unknown_event_gets_a_suggestion_and_the_others_count(job):
    line = only_warning(record(job, "single", "cycels, page-faults").stderr)
    assert "unknown event 'cycels'" in line and "'cycles'" in line
    assert "unknown event" in reason_absent(metrics(job, "touch")["cycels"])
    assert measured(metrics(job, "touch")["page-faults"]) >= 100


def test_an_unknown_event_in_a_file_gives_its_line_and_stops_the_run(job):
    (job.dir / "my.conf").write_text("backends = cpu\n\n[cpu]\nevents = task-clock, page-fualts\n")
    command = [program("cpu_counters"), "single"]
    refused = job.pmtap("run", "-c", "my.conf", "-o", job.out, "--", *command, status=None)
    assert refused.returncode != 0 and refused.stdout == "" and job.recordings() == []
    linked = job.run(*command, env={"PMTAP_CONFIG": "my.conf", "PMTAP_OUTPUT": job.out})
    for line in (refused.stderr.splitlines()[0], only_warning(linked.stderr)):
        assert re.search(r"my\.conf:4: .*unknown event 'page-fualts'.*'page-faults'", line)
    assert measured(metrics(job, "touch")["task-clock"]) > 0


def test_libpfm_is_loaded_only_for_names_that_need_it(job, libpfm):
    trace = {"LD_DEBUG": "files"}
    assert "libpfm.so" not in record(job, "single", "cycles, faults", env=trace).stderr
    assert "libpfm.so" in record(job, "single", "perf::FAULTS", env=trace).stderr


@exact_faults
def test_libpfm_names_count(job, perf, libpfm):
    record(job, "single", "perf::PAGE-FAULTS, PERF_COUNT_SW_CONTEXT_SWITCHES:u")
    found = metrics(job, "touch")
    assert measured(found["perf::PAGE-FAULTS"]) == 100
    assert "only in the kernel" in reason_absent(found["PERF_COUNT_SW_CONTEXT_SWITCHES:u"])


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86 CPU")
def test_a_cpus_own_names_are_encoded_and_suggested(job, perf, libpfm):
    good, misspelt = "RETIRED_SSE_AVX_FLOPS:ANY", "RETIRED_INSTRUCTONS"
    zen3 = {"LIBPFM_FORCE_PMU": "amd64_fam19h_zen3"}
    result = record(job, "single", f"{good}, {misspelt}", pmu={"counters": 4}, env=zen3)
    assert "'RETIRED_INSTRUCTIONS'" in only_warning(result.stderr)
    assert measured(metrics(job, "touch")[good]) >= 100


@exact_faults
@pytest.mark.parametrize(
    "events, pmu, groups",
    [
        ("faults, cycles, task-clock, instructions", {"counters": 4}, ["HHS"]),
        ("faults, r1, r2, r3, minor-faults, r4, r5", {"counters": 2}, ["HH", "HH", "H", "SS"]),
        ("r1, r2, r3, r4", {"counters": 4, "free": 3}, ["HHH", "H"]),
        (None, {"counters": 4}, ["HH"]),
    ],
)
def test_events_are_packed_into_groups_that_run(job, perf, events, pmu, groups):
    log = job.dir / "groups"
    result = record(job, "single", events, pmu={**pmu, "log": log})
    assert result.stderr == ""
    assert log.read_text().split()[-len(groups):] == groups
    assert len(result.stdout.split()) == len("".join(groups))
    found = metrics(job, "touch")
    assert set(found) == set((events or "instructions, cycles, task-clock").split(", "))
    assert all(measured(found[name]) == 100 for name in set(found) - {"task-clock"})


def test_an_event_that_the_pmu_lacks_is_absent(job, perf):
    record(job, "single", "LLC-loads, cycles", pmu={"counters": 4})
    assert "no such event" in reason_absent(metrics(job, "touch")["LLC-loads"])
    assert measured(metrics(job, "touch")["cycles"]) >= 100


@exact_faults
@two_cpus
def test_a_multiplexed_event_is_estimated_or_absent(job, perf):
    record(job, "two-cpus", "cycles, branches, faults", pmu={"counters": 1, "cpu": 0})
    found = {path: region["metrics"] for path, region in regions(job.process()).items()}
    assert measured(found["both/first"]["cycles"]) == 100
    assert reason_absent(found["both/second"]["cycles"])
    assert found["both"]["cycles"]["status"] == "estimated"
    assert found["both"]["cycles"]["value"] > 100
    assert measured(found["both/second"]["faults"]) == 100


@exact_faults
@two_cpus
def test_a_hybrid_cpu_counts_generic_events_on_every_kind_of_core(job, perf):
    events = "cycles, instructions, r1, faults"
    assert record(job, "two-cpus", events, pmu=hybrid_pmu(job, counters=2)).stderr == ""
    for region in ("both/first", "both/second"):
        found = metrics(job, region)
        assert measured(found["faults"]) == 100
        # The kinds are read in turn, so their times add up only nearly, and scale the count.
        assert found["cycles"]["value"] == found["instructions"]["value"] >= 100
    assert measured(metrics(job, "both/first")["r1"]) == 100
    assert reason_absent(metrics(job, "both/second")["r1"])


@two_cpus
def test_a_hybrid_cpu_leaves_room_for_every_event_named(job, perf):
    modes = ["cycles" + ":u" * count for count in range(16)]
    events = ", ".join(modes + ["faults"])
    result = record(job, "single", events, pmu=hybrid_pmu(job, counters=4))
    assert (result.stderr, len(result.stdout.split())) == ("", 16 + 12 + 1)
    assert measured(metrics(job, "touch")["faults"]) >= 100


@plain_build_only  # the sanitizers handle SIGSEGV themselves
@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86 CPU")
def test_hardware_events_are_read_with_rdpmc(job, perf):
    record(job, "threads", None, pmu={"counters": 4, "rdpmc": 1})
    found = metrics(job, "touch")
    assert measured(found["instructions"]) == 20 * STRIDE
    assert measured(found["cycles"]) == 20 * 2 * STRIDE
    assert measured(found["task-clock"]) > 0


def limit_descriptors(count):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (count, count))}


def test_descriptors_are_high_and_close_on_exec(job, perf):
    result = record(job, "single", "faults, minor-faults", **limit_descriptors(256))
    assert result.stdout.split() == ["128", "129"]


def test_a_low_descriptor_limit_leaves_half_to_the_program(job, perf):
    events = "faults, minor-faults, major-faults, cpu-clock"
    result = record(job, "crowd", events, **limit_descriptors(64))
    assert "ulimit -n" in only_warning(result.stderr)
    free, left_by_threads, _ = result.stdout.splitlines()
    assert int(free) >= 28
    assert left_by_threads.split() == []
    assert regions(job.process())["work"]["calls"] == 100
    assert metrics(job, "work")["faults"]["status"] == "estimated"
    assert measured(metrics(job, "touch")["faults"]) >= 100


@pytest.mark.parametrize("mode, copies", [("replace-all", 2), ("replace-member", 1)])
def test_a_reused_descriptor_gives_no_value_and_is_left_alone(job, perf, mode, copies):
    result = record(job, mode, "faults, minor-faults")
    assert result.stdout.splitlines()[0] == f"offset 0, copies {copies}"
    assert "closed a thread's counters" in only_warning(result.stderr)
    assert measured(metrics(job, "before")["faults"]) >= 10
    assert reason_absent(metrics(job, "after")["faults"])
    assert measured(metrics(job, "touch")["faults"]) >= 100


@plain_build_only  # ThreadSanitizer does not know that the drain has its own descriptor table
@pytest.mark.parametrize("limit", [64, 1024])
def test_closing_every_descriptor_costs_only_that_threads_counters(job, perf, limit):
    result = record(job, "close-all", "faults", **limit_descriptors(limit))
    assert result.stdout == "intact\n"
    assert "closed a thread's counters" in only_warning(result.stderr)
    assert measured(metrics(job, "before")["faults"]) >= 10
    assert reason_absent(metrics(job, "across")["faults"])
    assert reason_absent(metrics(job, "after")["faults"])
    assert regions(job.process())["after"]["calls"] == 1
    assert measured(metrics(job, "touch")["faults"]) >= 50


def test_a_reused_descriptor_outlives_the_thread(job, perf):
    result = record(job, "replace-and-exit", "faults, minor-faults")
    assert result.stdout.splitlines()[0] == "offset 0, copies 2"


@exact_faults
def test_a_child_drops_its_parents_counters_and_opens_its_own(job, perf):
    in_parent, in_child = record(job, "fork", "faults").stdout.splitlines()
    assert (len(in_parent.split()), in_child.split()) == (3, [])
    counts = {
        name: measured(region["metrics"]["faults"])
        for process in job.report()["processes"]
        for name, region in regions(process).items()
        if name in ("parent", "child")
    }
    assert counts == {"parent": 20, "child": 30}
