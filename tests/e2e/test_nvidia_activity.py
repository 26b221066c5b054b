"""Kernels, copies and memsets through a fake CUPTI, whose records the real one walks."""

import json
import signal

import pytest
from fake_cuda import FAKES, Outcome, commands, environment, run, run_line, trace
from harness import BUILD, plain_build_only, wait_until

ONE_KERNEL = "begin a; kernel k 1000; end a"


def device_work(outcome, path):
    work = outcome.regions[path]["device"]
    return work["kernels"], work["copies"], work["fills"], work["time_ns"]


def test_each_activity_has_its_time_its_bytes_and_its_region(job):
    outcome = trace(
        job,
        """begin a; kernel _Z4axpyPf 1000; begin b; kernel_ex _Z4axpyPf 3000; graph node 50;
        end b; copy - 200 4096; peer - 100 512; memset - 10 64; end a; kernel alone 7""",
    )
    assert (outcome.warnings, outcome.losses, outcome.stderr) == ([], {}, "")
    assert outcome.calls == {"axpy(float*)": 2, "node": 3, "alone": 1}
    axpy = outcome.kernels["axpy(float*)"]
    assert (axpy["time_ns"], axpy["min_ns"], axpy["max_ns"]) == (4000, 1000, 3000)
    assert {name: (each["category"], each["bytes"]) for name, each in outcome.copies.items()} == {
        "copy host to device": ("copy", 4096),
        "copy between devices": ("copy", 512),
        "memset": ("fill", 64),
    }
    assert device_work(outcome, "a/b") == (4, 0, 0, 3150)
    assert device_work(outcome, "a") == (5, 2, 1, 4460)


def test_tracing_is_opt_in(job):
    env = {"FAKE_CUDA_VERSION": 0}  # any call of CUPTI would then be trapped
    outcome = trace(job, ONE_KERNEL, env, nvidia_activity="off")
    assert (outcome.kernels, outcome.warnings) == ({}, [])


def test_cuda_is_left_for_the_program_to_start(job):
    outcome = trace(job, f"begin a; end a; flush; is_up; {ONE_KERNEL}", nvidia_counters="kernel")
    assert (outcome.stdout, outcome.calls) == ("up 0\n", {"k": 1})


def test_devices_are_nvmls_by_uuid(job):
    env = {"FAKE_CUDA_CHIPS": "GH100,GH100", "CUDA_VISIBLE_DEVICES": "0"}
    outcome = trace(job, "begin a; kernel first 10; device 1; kernel second 10; end a", env)
    assert {name: each["device"] for name, each in outcome.kernels.items()} == {
        "first": "GPU 0",
        "second": "GPU 1",
    }


def test_kernels_are_traced_without_telemetry(job):
    outcome = trace(job, ONE_KERNEL, nvidia_telemetry="off")
    assert (outcome.calls, outcome.warnings) == ({"k": 1}, [])
    (device,) = outcome.devices.values()
    assert (device["model"], device["uuid"][:12]) == ("fake GH100", "GPU-11111111")


@pytest.mark.parametrize("settings", [{}, {"timeline": "off"}, {"buffer_size": "8K"}])
def test_totals_are_exact_from_many_threads_whatever_the_timeline(job, settings):
    script = "begin main; threads 8; repeat 500; begin w; kernel k 10; end w; kernel loose 1"
    outcome = trace(job, script, **settings)
    assert outcome.calls == {"k": 4000, "loose": 4000}
    assert device_work(outcome, "w") == (4000, 0, 0, 40000)


def test_a_stream_for_each_launch_does_not_use_up_the_names(job):
    outcome = trace(job, "begin a; repeat 6000; kernel k 10 0 0")
    assert (outcome.calls, outcome.losses) == ({"k": 6000}, {})


@pytest.mark.parametrize("clock", [None, "realtime"])
def test_times_are_on_the_hosts_clock(job, clock):
    script = "begin a; step; kernel k 1000000; sleep 5; step; end a"
    steps = trace(job, script, {"FAKE_CUPTI_CLOCK": clock}).devices["GPU 0"]["steps"]["each"]
    assert [step["busy_ns"] for step in steps] == [0, 1000000]


def test_times_on_a_foreign_clock_count_as_untimed(job):
    outcome = trace(job, ONE_KERNEL, {"FAKE_CUPTI_CLOCK": "ticks"})
    assert (outcome.calls, outcome.losses) == ({}, {"untimed": 1})


@pytest.mark.parametrize("fate", ["untimed", "reversed", "endless"])
def test_a_kernel_without_times_is_counted_apart(job, fate):
    outcome = trace(job, f"begin a; kernel k 10; {fate} k 10; flush; kernel k 10; end a")
    assert (outcome.calls, outcome.losses) == ({"k": 2}, {"untimed": 1})
    assert outcome.kernels["k"]["time_ns"] == 20


def test_an_unreadable_record_is_a_counted_loss(job):
    script = "begin a; kernel k 10; corrupt k 10; kernel k 10; end a"
    outcome = trace(job, script, {"FAKE_CUPTI_HOARDS": 1})
    assert (outcome.calls, outcome.losses) == ({"k": 1}, {"vendor_gaps": 1, "vendor_records": 2})


def test_failed_and_captured_launches_are_not_missed(job):
    script = "begin a; failing k 10; capture; kernel k 10; end_capture; graph k 10; end a"
    outcome = trace(job, script)
    assert (outcome.calls, outcome.warnings) == ({"k": 3}, [])


def test_a_launch_that_was_not_heard_is_outside_regions(job):
    outcome = trace(job, "begin a; kernel k 10; unheard k 10; end a")
    assert (outcome.calls, device_work(outcome, "a")[0]) == ({"k": 2}, 1)
    assert "1 activities are listed outside" in json.dumps(outcome.process["messages"])


@pytest.mark.parametrize("version, drops", [(27, True), (26, False)])
def test_an_empty_pool_drops_and_counts_unless_that_would_crash(job, version, drops):
    env = {"FAKE_CUPTI_HOARDS": 1, "FAKE_CUPTI_VERSION": version}
    outcome = trace(job, "begin a; repeat 5000; kernel k 10", env, nvidia_buffer_size="512K")
    lost = outcome.losses.get("vendor_records", 0)
    assert (outcome.calls["k"] + lost, lost > 0) == (5000, drops)
    assert outcome.warns("raise nvidia.buffer_size") == drops


def test_buffers_are_used_again(job):
    script = "begin a; repeat 10; flush; repeat 1000; kernel k 10"
    outcome = trace(job, script, nvidia_buffer_size="512K")
    assert (outcome.calls, outcome.losses) == ({"k": 10000}, {})


def test_only_active_steps_are_traced(job):
    script = "; ".join(f"begin s; kernel k{step} 10; end s; step" for step in range(8))
    outcome = trace(job, script, schedule_wait=1, schedule_warmup=1, schedule_active=2)
    assert set(outcome.calls) == {"k2", "k3", "k6", "k7"}
    assert (outcome.warnings, outcome.losses) == ([], {})


def test_launches_after_the_end_are_ignored(job):
    assert trace(job, f"{ONE_KERNEL}; finalize; repeat 100; kernel k 1").calls == {"k": 1}


@pytest.mark.parametrize("counters", ["off", "kernel", "sampling"])
def test_a_forked_child_leaves_cupti_alone(job, counters):
    env = {"ASAN_OPTIONS": "detect_leaks=0"}  # the child rightly frees nothing
    outcome = trace(job, f"{ONE_KERNEL}; fork; {ONE_KERNEL}", env, nvidia_counters=counters)
    assert (outcome.calls, outcome.warnings) == ({"k": 2}, [])


def test_a_cupti_that_hangs_holds_up_neither_a_step_nor_the_exit(job):
    env = {"FAKE_CUPTI_FAIL": "cuptiActivityFlushAll=-1"}
    script = f"{ONE_KERNEL}; flush; step; step; {ONE_KERNEL}"
    outcome = trace(job, script, env, io_timeout="400ms", schedule_active=1, schedule_repeat=1)
    assert outcome.regions["a"]["calls"] == 2 and outcome.warns("did not answer at exit")


def test_a_killed_program_keeps_its_kernels(job):
    settings = {"backends": "nvidia", "nvidia_activity": "on", "flush_interval": "20ms"}
    env = job.settings(environment(job), **settings)
    victim = job.start(FAKES / "linked", *commands(f"{ONE_KERNEL}; wait"), env=env)
    wait_until(lambda: job.recordings() and '"symbol"' in job.pmtap(
        "report", "--format", "json", job.out, status=None).stdout)
    victim.send_signal(signal.SIGKILL)
    victim.wait()
    outcome = Outcome(job, victim)
    assert (outcome.process["ended"], device_work(outcome, "a")) == ("recovered", (1, 0, 0, 1000))


@pytest.mark.parametrize(
    "script, cause",
    [
        ("begin a; end a", "may have launched none"),
        ("begin a; copy - 10 8; end a", "may have launched none"),
        ("begin a; take_over; kernel k 10; end a", "another profiler"),
    ],
)
def test_no_kernels_is_a_warning_with_the_likely_causes(job, script, cause):
    (warning,) = [each for each in trace(job, script).warnings if "no kernel was" in each]
    assert cause in warning


def test_kernels_that_another_profiler_takes_are_counted(job):
    outcome = trace(job, f"{ONE_KERNEL}; flush; take_over; kernel k 10; kernel k 10")
    assert (outcome.calls, outcome.losses) == ({"k": 1}, {"vendor_records": 2})
    assert outcome.warns("another profiler")


FAILURES = [
    ({"FAKE_CUDA_VERSION": 0}, "is a stub"),
    ({"FAKE_CUDA_VERSION": 11040}, "no libcupti of CUDA 12 or 13 for this driver"),
    ({"FAKE_CUPTI_VERSION": 140000}, "CUPTI version 140000"),
    ({"FAKE_CUPTI_VERSION": 29}, "CUPTI version 29"),
    ({"FAKE_CUPTI_VERSION": 14}, "CUPTI version 14"),
    ({"FAKE_CUPTI_FAIL": "cuptiSubscribe=39"}, "another profiler"),
    ({"FAKE_CUPTI_FAIL": "cuptiSubscribe=15"}, "cannot work with this driver"),
    ({"FAKE_CUPTI_FAIL": "cuptiSubscribe=999"}, "cuptiSubscribe failed with CUPTI_ERROR_UNKNOWN"),
]


@pytest.mark.parametrize("env, cause", FAILURES)
def test_a_failure_has_its_reason_in_the_report_and_the_doctor(job, env, cause):
    outcome = trace(job, ONE_KERNEL, env)
    (warning,) = outcome.warnings
    assert cause in warning and cause in outcome.stderr
    assert outcome.kernels == {} and not outcome.regions["a"].get("device")
    assert outcome.devices["GPU 0"]["metrics"]["power"]["value"] == 300

    doctor = job.pmtap("doctor", "--format", "json", "nvidia", env=environment(job, **env))
    findings = json.loads(doctor.stdout)["backends"][-1]["findings"]
    (activity,) = [each for each in findings if each["feature"] == "activity"]
    assert activity["status"] != "ok" and cause in activity["detail"] and activity["cure"]


def test_without_a_driver_cupti_is_not_touched(job):
    (job.dir / "libcuda.so.1").write_text("a file that ends the loader's search")
    env = environment(job, LD_LIBRARY_PATH=f"{job.dir}:{FAKES}")
    result = job.script("begin a; end a", env=env, backends="nvidia", nvidia_activity="on")
    assert "kernels are not traced: there is no driver" in result.stderr


def test_a_named_cupti_that_is_missing_is_no_reason_to_take_another(job):
    outcome = trace(job, ONE_KERNEL, nvidia_cupti=job.dir / "libnone.so")
    assert outcome.warns("cannot load nvidia.cupti") and outcome.kernels == {}


def test_an_unmodified_program_is_traced_under_run(job):
    outcome = run(job, "kernel k 1000; copy - 10 8", program="unmodified", nvidia_activity="on")
    assert (outcome.calls, outcome.regions, outcome.warnings) == ({"k": 1}, {}, [])


def test_an_unmodified_program_has_telemetry_by_default(job):
    outcome = run(job, "kernel k 1000", program="unmodified")
    assert outcome.devices["GPU 0"]["metrics"]["power"]["value"] == 300


def test_a_linked_program_still_starts_pmtap_itself(job):
    (job.dir / "own.conf").write_text("[nvidia]\nactivity = on\n")
    outcome = run(job, f"cuinit; init own.conf; {ONE_KERNEL}")
    assert (outcome.stdout, outcome.calls) == ("init 0\n", {"k": 1})


def test_another_tools_injection_is_kept(job):
    env = environment(job, CUDA_INJECTION64_PATH="/other/tool.so")
    line = run_line(job, "", nvidia_activity="on")[:-2]
    result = job.run(*line, "printenv", "CUDA_INJECTION64_PATH", env=env)
    assert result.stdout == "/other/tool.so\n"
    assert "CUDA_INJECTION64_PATH" in result.stderr


def test_the_injection_alone_records_nothing(job):
    env = environment(job, CUDA_INJECTION64_PATH=BUILD / "lib/pmtap/hooks/cuda.so")
    job.run(FAKES / "unmodified", "kernel k 10", env=env)
    assert list(job.dir.iterdir()) == []


@plain_build_only  # the sanitizers have allocators of their own
def test_launches_and_records_take_no_heap(job):
    script = f"{ONE_KERNEL}; flush; watch_heap; repeat 3; flush; repeat 2000; {ONE_KERNEL}"
    outcome = trace(job, script, nvidia_telemetry="off")
    assert (outcome.calls, outcome.stdout) == ({"k": 6001}, "allocations 0\n")
