"""Kernels, copies and collectives through a fake msPTI."""

import fake_ascend
import pytest
import timeline
from fake_ascend import FAKES, PLUGINS, machine, machine_without, record, run_line
from harness import plain_build_only

KERNEL_NS = 2000
NO_KERNEL = "no kernel was recorded"


def trace(job, script, env=None, **settings):
    return fake_ascend.run(job, script, env, ascend_activity="on", **settings)


def test_work_is_timed_and_tied_to_the_region_that_launched_it(job):
    outcome = trace(
        job,
        """init; device 0; begin step; kernel Cast; begin forward; upload 4096; kernel MatMul 3;
        end forward; kernel hasty; memset 64; begin reduce; collective hcom_allReduce__1_0_1 100;
        collective hcom_allReduce__1_1_1 28; end reduce; end step; begin wait; sync; download 512;
        end wait; kernel Cast; finalize""",
        ascend_interval="1000s",  # else a call that is descheduled gets a note
    )
    assert (outcome.stderr, outcome.warnings, outcome.messages) == ("", [], [])
    assert outcome.calls == {"Cast": 2, "MatMul": 3, "hasty": 1, "hcom_allReduce": 2}
    assert outcome.kernels["MatMul"]["time_ns"] == 3 * KERNEL_NS
    collective = outcome.kernels["hcom_allReduce"]
    assert (collective["category"], collective["metrics"]["bytes"]["value"]) == ("collective", 256)
    by_region = outcome.kernels_by_region()
    assert by_region == {"step": 7, "step/forward": 3, "step/reduce": 2, "wait": 0}
    moved = {name: each["bytes"] for name, each in outcome.copies.items()}
    assert moved == {"copy host to device": 4096, "copy device to host": 512, "memset": 64}
    work = {path: each["device"] for path, each in outcome.regions.items()}
    assert [work[path]["copies"] for path in ("step/forward", "step/reduce", "wait")] == [1, 0, 1]
    assert (work["step"]["fills"], work["step/forward"]["fills"]) == (1, 0)
    assert outcome.devices["NPU 0"]["split"]["busy_ns"] == 8 * KERNEL_NS + 1000


def test_perfetto_draws_an_arrow_from_the_region_to_each_kernel_and_copy(job):
    trace(job, "init; device 0; begin a; kernel x; end a; begin b; kernel y; upload 8; end b; sync")
    arrows = {(start.name, end.name) for start, end in timeline.export(job).flows}
    assert arrows == {("a", "x"), ("b", "y"), ("b", "copy host to device")}


def test_kernels_that_are_still_running_at_exit_are_counted_as_lost(job):
    script = "init; device 0; kernel warm 4; step; kernel k 2; kernel hasty; sync; kernel late 3"
    outcome = trace(job, script, schedule_warmup=1, schedule_active=1)
    assert (outcome.calls, outcome.losses["vendor_records"]) == ({"k": 2, "hasty": 1}, 3)
    assert outcome.warns("3 launches have no kernel")


def test_mspti_is_not_loaded_where_that_would_abort_the_job(job):
    outcome = trace(job, "begin a; device 0; end a", machine_without(job, "libprofapi.so"))
    assert outcome.warns("msPTI cannot load libprofapi.so") and "power" in outcome.samples["NPU 0"]


def test_an_asynchronous_copy_gives_no_bandwidth_for_its_times_are_the_calls(job):
    outcome = trace(job, "init; device 0; enqueue 1000000; kernel k; sync")
    assert not outcome.copies
    assert "enqueue copy host to device" in job.pmtap("report", job.out).stdout


def test_kernels_and_copies_number_devices_differently_and_meet_on_one(job):
    env = machine("910b,910b,910b", visible="1,2")
    outcome = trace(job, "init; device 1; upload 8; kernel k; finalize", env)
    work = [*outcome.kernels.values(), *outcome.copies.values()]
    assert [each["device"] for each in work] == ["NPU 2", "NPU 2"]


def test_each_thread_has_its_own_regions(job):
    workers = "; ".join(["worker w 2"] * 40)
    script = f"init; device 0; begin a; worker v 3; helper h 5; kernel k; flush; {workers}; end a"
    outcome = trace(job, f"{script}; finalize")
    assert outcome.calls == {"v": 3, "h": 5, "k": 1, "w": 80}
    by_region = outcome.kernels_by_region()
    assert (by_region["a"], by_region["v"]) == (1, 3) and 62 <= by_region["w"] <= 80
    assert outcome.notes("TASK_QUEUE_ENABLE")


def test_a_launch_whose_region_is_forgotten_is_given_to_none(job):
    script = "init; device 0; begin a; kernel k; end a; churn b 3000; begin c; kernel k; end c"
    outcome = trace(job, f"{script}; finalize", machine(quirks="hoards"), ascend_buffer_size="4M")
    assert outcome.kernels_by_region() == {"a": 0, "b": 0, "c": 1} and outcome.calls == {"k": 2}
    assert outcome.notes("1 activities are listed outside regions")


def test_only_the_active_steps_are_traced(job):
    steps = "; ".join(f"begin s; kernel k{n}; upload {1 << n}; end s; step" for n in range(8))
    schedule = {"schedule_wait": 1, "schedule_warmup": 1, "schedule_active": 2}
    outcome = trace(job, f"init; device 0; {steps}; finalize", **schedule)
    assert outcome.calls == {"k2": 1, "k3": 1, "k6": 1, "k7": 1}
    assert outcome.copies["copy host to device"]["bytes"] == 0b11001100
    assert outcome.kernels_by_region() == {"s": 4}


@pytest.mark.parametrize("ending", ["sync", "finalize", "reset 0; finalize", "fork; sync"])
def test_a_program_that_does_not_link_pmtap_is_traced_to_its_end(job, ending):
    outcome = trace(job, f"device 0; upload 8; kernel k 4; {ending}", program="unmodified")
    assert (outcome.calls, len(outcome.copies), outcome.warnings) == ({"k": 4}, 1, [])


@pytest.mark.parametrize("program", ["linked", "unmodified"])
def test_a_forked_child_runs_the_programs_exit_handlers_and_not_msptis(job, program):
    start = "init; device 0" if program == "linked" else "device 0"
    outcome = trace(job, f"atexit; {start}; kernel k; fork; kernel k; sync", program=program)
    assert (outcome.stdout, outcome.calls) == ("goodbye\n" * 2, {"k": 2})


def test_tracing_goes_on_after_a_reset(job):
    outcome = trace(job, "init; device 0; kernel k; reset 0; device 0; kernel k; finalize")
    assert outcome.calls == {"k": 2}


def test_a_flush_keeps_kernels_through_a_kill(job):
    script = "init; device 0; kernel k 2; sync; flush; kill"
    outcome = trace(job, script, machine(quirks="prompt"), status=None)
    assert (outcome.process["ended"], outcome.calls) == ("recovered", {"k": 2})


def test_buffers_that_come_back_together_are_read_in_order(job):
    script = "init; device 0; begin a; kernel k 34500; end a; finalize"
    outcome = trace(job, script, machine(quirks="hoards"))
    assert (outcome.kernels_by_region(), outcome.warnings) == ({"a": 34500}, [])


def test_an_empty_pool_loses_records_and_says_how_many_bytes(job):
    script = "init; device 0; begin a; kernel k 50000; end a; finalize"
    outcome = trace(job, script, machine(quirks="hoards"), ascend_buffer_size="4M")
    (warning,) = [each for each in outcome.warnings if "raise ascend.buffer_size" in each]
    lost = int(warning.split("buffers, and ")[1].split()[0])
    kept = 2 * ((2 << 20) // 10 * 8)
    assert 0 <= 50000 * (48 + 56) - lost - kept < 2 * 56
    assert 30000 < outcome.calls["k"] < 33000


def test_a_record_without_times_or_of_an_unknown_kind_is_counted_as_such(job):
    script = "init; device 0; kernel timeless; kernel k; kernel alien; kernel unread; reset 0"
    outcome = trace(job, f"{script}; device 0; kernel later; finalize", machine(quirks="hoards"))
    assert (outcome.losses["untimed"], outcome.losses["vendor_gaps"]) == (1, 1)
    assert {"k", "later"} <= set(outcome.calls) and "unread" not in outcome.calls


def test_a_device_that_does_not_finish_is_not_waited_for(job):
    outcome = trace(job, "init; device 0; kernel k; finalize", machine(quirks="stuck"))
    assert outcome.warns("the device did not finish") and outcome.warns(NO_KERNEL)
    assert outcome.losses["vendor_records"] == 1


def test_an_old_mspti_gives_collectives_without_regions(job):
    script = "init; device 0; begin a; kernel k; collective HcclAllReduce 8; end a; finalize"
    outcome = trace(job, script, machine(quirks="old"))
    assert outcome.calls == {"k": 1, "HcclAllReduce": 1} and outcome.kernels_by_region() == {"a": 1}
    assert outcome.warnings == []


def test_without_the_preload_a_new_mspti_gives_kernels_alone(job):
    script = "init; device 0; begin a; upload 8; kernel k; end a; sync"
    outcome = record(job, script, ascend_activity="on")
    assert outcome.kernels_by_region() == {"a": 1} and not outcome.copies
    assert outcome.warns("copies and memsets are not traced: libmspti.so is not in LD_PRELOAD")


def test_without_the_preload_an_old_mspti_gives_nothing_and_that_is_a_warning(job):
    script = "init; device 0; kernel k; sync"
    outcome = record(job, script, machine(quirks="old"), ascend_activity="on")
    (warning,) = outcome.warnings
    assert NO_KERNEL in warning and "preloaded" in warning and "310P" in warning


@pytest.mark.parametrize("quirks, mean", [("", 60), ("blinded-by-mspti", None)])
def test_utilization_is_missing_if_tracing_blinds_it(job, quirks, mean):
    script = "init; device 0; kernel k; sync; rounds 3"
    outcome = trace(job, script, machine(quirks=quirks), ascend_interval="10ms")
    series = outcome.samples["NPU 0"].get("utilization")
    if mean:
        assert series["mean"] == mean
    elif series:  # from after the last kernel
        assert series["min"] == 60 and outcome.notes("reads 0 while the device is profiled")
    else:
        assert "reads 0 while the device is profiled" in outcome.absent["NPU 0"]["utilization"]


@pytest.mark.parametrize(
    "problem, cause",
    [
        ("rival", "another profiler in the process has msPTI"),
        ("missing", "no CANN toolkit was found"),
        ("unknown", "is of an unknown version: it lacks msptiSubscribe"),
    ],
)
def test_telemetry_and_the_job_go_on_without_tracing(job, problem, cause):
    env = machine_without(job, "libmspti.so") if problem == "missing" else machine(quirks=problem)
    path = FAKES / "libdcmi.so" if problem == "unknown" else ""
    outcome = trace(job, "begin a; device 0; kernel k; end a", env, ascend_mspti=path)
    assert outcome.warns(cause) and not outcome.calls and "power" in outcome.samples["NPU 0"]


def test_tracing_needs_no_telemetry(job):
    outcome = trace(job, "init; device 0; kernel k; finalize", ascend_telemetry="off")
    assert outcome.kernels["k"]["device"] == "NPU 0" and not outcome.samples


@plain_build_only  # a shell cannot load libraries that need a sanitizer's runtime
def test_the_users_preload_is_kept_and_nothing_is_added_twice(job):
    line = run_line(job, "", ascend_activity="on")[:-2]
    env = machine(LD_PRELOAD="libm.so.6")
    result = job.run(*line, *line, "sh", "-c", "echo $LD_PRELOAD", env=env)
    assert result.stdout == f"libm.so.6:{PLUGINS}/hooks/ascend.so:{FAKES}/libmspti.so\n"


@pytest.mark.parametrize(
    "settings, words",
    [
        ({"ascend_activity": "on", "ascend_buffer_size": "1M"}, "must be from 4M to 1G"),
        ({"ascend_interval": "1ms"}, "must be at least 10ms"),
        ({"ascend_groups": "Memory"}, "this needs ascend.counters = kernel"),
        ({"ascend_counters": "sampling"}, "must be off or kernel, not 'sampling'"),
        ({"ascend_counters": "kernal"}, "did you mean 'kernel'"),
        ({"ascend_counters": "kernel", "ascend_groups": "Memroy"}, "did you mean 'Memory'"),
        ({"ascend_counters": "kernel", "ascend_activity": "on"}, "cannot run with ascend.activity"),
    ],
)
def test_run_refuses_bad_settings(job, settings, words):
    result = job.run(*run_line(job, "calls", **settings), env=machine(), status=1)
    assert words in result.stderr and result.stdout == ""
