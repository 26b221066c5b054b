"""AI Core counters: when and where a fake aclprof captures, and how that is described."""

import csv

import fake_ascend
import pytest
from fake_ascend import machine, machine_without, record, run_line

PIPE, MEMORY = "1", "2"
WINDOWS = {"schedule_wait": 1, "schedule_warmup": 1, "schedule_active": 1}


def count(job, script, env=None, **settings):
    return fake_ascend.run(job, script, env, ascend_counters="kernel", **settings)


def captures(directory):
    """For each capture, its group's code and its kernels."""
    found = []
    for table in directory.glob("aclprof-*/PROF_*/*/op_summary_*.csv"):
        rows = list(csv.DictReader(table.read_text().splitlines()))
        found.append((rows[0]["Model ID"] if rows else "", [row["Op Name"] for row in rows]))
    return sorted(found)


def steps(number):
    return "; ".join(f"begin s; kernel k{n}; end s; step" for n in range(number))


def test_each_window_is_captured_apart_and_groups_take_turns(job):
    script = f"init; device 0; {steps(9)}; finalize"
    outcome = count(job, script, ascend_groups="pipeutilization, Memory", **WINDOWS)
    assert captures(job.out) == [(PIPE, ["k2"]), (PIPE, ["k8"]), (MEMORY, ["k5"])]
    assert outcome.stderr == "" and outcome.notes("`pmtap import` adds them")


def test_import_finds_the_capture_its_device_and_its_clock(job, libcsv):
    env = machine("910b,910b", visible="1")
    script = "init; device 0; begin a; kernel k 2; end a; begin b; kernel j; end b; finalize"
    count(job, script, env)
    result = job.pmtap("import", job.out)
    outcome = fake_ascend.Outcome(job, result)
    assert outcome.calls == {"k [AI_CORE]": 2, "j [AI_CORE]": 1}
    assert {kernel["device"] for kernel in outcome.kernels.values()} == {"NPU 1"}
    assert outcome.kernels_by_region() == {"a": 2, "b": 1}


@pytest.mark.parametrize(
    "ending", ["sync", "finalize", "reset 0", "device 0; force-reset 0", "fork; sync"]
)
def test_a_program_that_does_not_link_pmtap_is_captured_while_it_has_a_device(job, ending):
    outcome = count(job, f"device 0; kernel k 2; {ending}", program="unmodified")
    assert (captures(job.out), outcome.warnings) == ([(PIPE, ["k", "k"])], [])


def test_captures_go_to_the_output_that_a_config_file_names(job):
    (job.dir / "pmtap.ini").write_text(f"output = {job.out.name}\n")
    env = machine(PMTAP_CONFIG="pmtap.ini", PMTAP_OUTPUT=None)
    record(job, "device 0; init; chdir /; kernel k; sync", env, ascend_counters="kernel")
    assert captures(job.out) == [(PIPE, ["k"])]


def test_a_further_device_begins_another_capture(job):
    count(job, "init; device 0; kernel a; sync; device 1; kernel b; finalize", machine("a3"))
    assert captures(job.out) == [(PIPE, ["a"]), (PIPE, ["b"])]


def test_ranks_that_start_together_never_share_a_directory(job):
    place = job.dir / "not" / "yet made"
    script = "init; chdir /; device 0; kernel k; finalize"
    line = run_line(job, script, ascend_counters="kernel", ascend_counter_dir="not/yet made")
    for process in [job.start(*line, env=machine()) for _ in range(4)]:
        assert (process.communicate()[1], process.returncode) == ("", 0)
    assert captures(place) == [(PIPE, ["k"])] * 4


@pytest.mark.parametrize("delay", ["", "stalls"])
def test_utilization_is_missing_and_not_zero_during_a_capture(job, delay):
    script = "init; device 0; rounds 2; step; kernel k; rounds 4; step; stop; calls"
    schedule = {"schedule_wait": 1, "schedule_active": 1}
    outcome = count(job, script, machine(quirks=delay), ascend_interval="10ms", **schedule)
    found = outcome.samples["NPU 0"]
    assert (found["utilization"]["min"], found["vector-utilization"]["min"]) == (60, 30)
    assert outcome.left_out("utilization") >= 2 and outcome.left_out("aicpu-utilization") == 0
    assert outcome.notes("utilization of NPU 0 lacks the time of profiling")


def test_without_the_hook_a_window_takes_the_threads_device(job):
    record(job, f"init; device 0; {steps(3)}; finalize", ascend_counters="kernel", **WINDOWS)
    assert captures(job.out) == [(PIPE, ["k2"])]


@pytest.mark.parametrize(
    "script, cause",
    [
        ("init; device 0; kernel k; sync", "had no device in the schedule's active steps"),
        ("device 0; init; kernel k; finalize", "the program ended aclprof, as aclFinalize does"),
    ],
)
def test_without_the_hook_a_missed_capture_is_explained(job, script, cause):
    assert record(job, script, ascend_counters="kernel").warns(cause)


def test_beside_activity_counters_are_refused_inside_the_program_too(job):
    script = "device 0; init; kernel k; sync"
    outcome = record(job, script, ascend_counters="kernel", ascend_activity="on")
    assert "cannot run with ascend.activity" in outcome.stderr
    assert outcome.calls == {"k": 1} and not list(job.out.glob("aclprof-*"))


def test_groups_that_get_no_window_are_a_warning(job):
    outcome = count(job, "init; device 0; kernel k; finalize", ascend_groups="Memory,L2Cache")
    assert captures(job.out) == [(MEMORY, ["k"])] and outcome.warns("were not captured")


@pytest.mark.parametrize(
    "variables, settings, cause",
    [
        (None, {}, "no CANN toolkit was found"),
        ({"quirks": "rival"}, {}, "such as torch_npu's, has aclprof"),
        ({"quirks": "msprof"}, {}, "msprof is profiling the program"),
        ({"cards": "910"}, {"ascend_groups": "L2Cache"}, "does not support the group"),
        ({}, {"ascend_counter_dir": "/dev/null/x"}, "cannot make a directory in /dev/null/x"),
    ],
)
def test_a_capture_that_cannot_start_leaves_only_a_reason(job, variables, settings, cause):
    env = machine_without(job, "libmsprofiler.so") if variables is None else machine(**variables)
    # A reading that overlaps the attempt is discarded, so the program waits for a later one.
    script = "begin a; device 0; kernel k; end a; rounds 3; finalize"
    outcome = count(job, script, env, ascend_interval="10ms", **settings)
    (warning,) = outcome.warnings
    assert cause in warning and not list(job.out.glob("aclprof-*"))
    assert outcome.means("NPU 0")["utilization"] == 60
