"""Kernels and copies through a fake rocprofiler-sdk."""

import os
import shutil

import pytest
from fake_amdgpu import Machine
from fake_rocm import FAKES, HOOK, environment, run, run_line, trace
from harness import BUILD, plain_build_only

ONE_KERNEL = "begin a; kernel k 1000 1; end a"
EARLY = {"FAKE_ROCM_EARLY": 1}


def test_work_belongs_to_the_region_that_launched_it(job):
    script = """repeat 400; begin a; kernel _Z4axpyPf 1000 1; begin b; copy 2 500 4096;
        kernel other 30 1; end b; end a; copy 3 100 64"""
    outcome = trace(job, script)
    assert (outcome.warnings, outcome.stderr) == ([], "")
    assert outcome.calls == {"axpy(float*)": 400, "other": 400}
    assert outcome.kernels["other"]["time_ns"] == 12000
    assert {name: copy["bytes"] for name, copy in outcome.copies.items()} == {
        "copy host to device": 400 * 4096,
        "copy device to host": 400 * 64,
    }
    outer, inner = outcome.regions["a"]["device"], outcome.regions["a/b"]["device"]
    assert (outer["kernels"], outer["time_ns"]) == (800, 400 * 1530)
    assert (inner["kernels"], inner["copies"]) == (400, 400)


def test_threads_and_devices_are_kept_apart(job):
    script = """begin a; threads 4; begin w; kernel x 10 1; device 1; queue 7; kernel y 20 1;
        copy 4 5 8 0; copy 4 5 16 1; end w; done; end a"""
    outcome = trace(job, script, {"FAKE_ROCM_CHIPS": "gfx942,gfx90a"})
    first, second = outcome.kernels["x"]["device"], outcome.kernels["y"]["device"]
    assert outcome.devices[first]["model"] == "AMD Instinct MI300X"
    assert outcome.devices[second]["model"] == "gfx90a"
    assert {name: (copy["device"], copy["bytes"]) for name, copy in outcome.copies.items()} == {
        "copy between devices": (second, 32),
        "copy within device": (second, 64),
    }
    (workers,) = (region for path, region in outcome.regions.items() if path.endswith("w"))
    assert workers["device"]["kernel_ns"] == 120


def test_kernels_and_telemetry_meet_on_one_device(job):
    machine = Machine(job.dir)
    _, used = machine.add_gpu("mi210"), machine.add_gpu("mi210")
    (machine.dev / "kfd").touch()
    env = {**machine.env(), "PMTAP_AMD_TELEMETRY": "on", "FAKE_ROCM_CHIPS": "gfx90a,gfx90a"}
    outcome = trace(job, f"device 1; {ONE_KERNEL}", env)
    assert (outcome.kernels["k"]["device"], len(outcome.devices)) == (used.name, 2)
    assert outcome.devices[used.name]["metrics"]["power"]["value"] > 0


def test_times_are_moved_from_the_boot_clock_to_the_hosts(job):
    outcome = trace(job, "begin a; step; nap; kernel k 1000 1; nap; step; end a")
    (device,) = outcome.devices.values()
    assert [step["busy_ns"] for step in device["steps"]["each"]] == [0, 1000]


def test_only_a_schedules_active_steps_are_traced(job):
    script = "begin a; end a; " + "; ".join(f"kernel k{i} 10 1; step" for i in range(8))
    outcome = trace(job, script, schedule_wait=1, schedule_warmup=1, schedule_active=2)
    assert (sorted(outcome.calls), outcome.losses) == (["k2", "k3", "k6", "k7"], {})


@pytest.mark.parametrize("env", [{}, EARLY])
def test_an_unmodified_program_is_traced_under_run(job, env):
    outcome = run(job, "kernel k 1000 1", env, program="unmodified", amd_activity="on")
    assert (outcome.calls, outcome.warnings) == ({"k": 1}, [])


def test_hip_may_start_and_load_kernels_before_pmtap(job):
    outcome = run(job, f"kernel k 5 1; {ONE_KERNEL}", EARLY, amd_activity="on")
    assert (outcome.calls, outcome.warnings) == ({"k": 1}, [])
    assert outcome.regions["a"]["device"]["kernel_ns"] == 1000


def test_under_run_pmtap_may_start_first_and_leaves_the_sdk_to_hip(job):
    script = f"{ONE_KERNEL}; print ROCPROFILER_REGISTER_FORCE_LOAD"
    outcome = run(job, script, amd_activity="on")
    assert (outcome.calls, outcome.stdout) == ({"k": 1}, "unset\n")


@pytest.mark.parametrize("ending", ["", ":"])
def test_a_users_own_tool_stays(job, ending):
    other = FAKES / "other_tool.so"
    env = {"ROCP_TOOL_LIBRARIES": f"{other}{ending}"}
    script = "kernel k 1000 1; print ROCP_TOOL_LIBRARIES"
    outcome = run(job, script, env, program="unmodified", amd_activity="on")
    assert outcome.stdout == f"the other tool\n{other}:{HOOK}:\n"
    assert outcome.calls == {"k": 1}


def test_a_list_that_loses_the_hook_falls_back_on_forcing(job):
    outcome = trace(job, ONE_KERNEL, {"ROCP_TOOL_LIBRARIES": f"{FAKES}/other_tool.so:{HOOK}"})
    assert outcome.calls == {"k": 1}


def test_auto_does_not_bring_the_sdk_into_a_program(job):
    line = run_line(job, "print ROCP_TOOL_LIBRARIES", backends="auto")
    assert job.run(*line, env=environment(job)).stdout == "unset\n"


def test_a_hook_that_the_sdk_could_not_load_is_not_listed(job):
    plugin = job.dir / "amd.so"
    shutil.copy(BUILD / "lib/pmtap/amd.so", plugin)
    line = run_line(job, "hip; print ROCP_TOOL_LIBRARIES", backends=plugin, amd_activity="on")
    result = job.run(*line, env=environment(job))
    assert result.stdout == "unset\n"
    assert "hooks/rocm.so is missing" in result.stderr


def test_run_keeps_an_unknown_sdk_out_of_an_unmodified_program_and_says_so(job):
    line = run_line(job, "hip; print ROCP_TOOL_LIBRARIES", "unmodified", amd_activity="on")
    result = job.run(*line, env=environment(job, FAKE_ROCM_VERSION=600))
    assert result.stdout == "unset\n"
    assert "version 0.6" in result.stderr and "use ROCm 7" in result.stderr


def test_results_that_lag_are_awaited_at_exit(job):
    env = {"FAKE_ROCM_LAG": 5}
    outcome = trace(job, ONE_KERNEL, env, amd_counters="kernel", amd_groups="cache")
    assert (outcome.kernels["k"]["formulas"]["L2 hit rate"]["value"], outcome.losses) == (75, {})


def test_what_is_dropped_untimed_or_unfinished_is_counted_once(job):
    script = """begin a; dropped k 1 1; kernel k 1 1; flush; dropped k 1 1; kernel k 1 1; flush;
        untimed k 1 1; flush; running k 1 1"""
    outcome = trace(job, script)
    assert outcome.calls == {"k": 2}
    assert outcome.losses == {"untimed": 1, "vendor_records": 3}
    assert outcome.warns("launched but not recorded")


def test_a_kernel_without_a_name_is_still_counted(job):
    outcome = trace(job, "begin a; unannounced k 10 1; end a")
    assert outcome.calls == {"(unnamed kernel)": 1}
    assert outcome.warns("loaded before pmtap was attached")


@pytest.mark.parametrize(
    "script, env, cause",
    [
        (ONE_KERNEL, EARLY, "or HIP started before pmtap, which `pmtap run` prevents"),
        ("begin a", {"ROCP_TOOL_LIBRARIES": HOOK}, "rocprofiler-sdk never loaded pmtap"),
        ("kernel k 1 1; begin a", {"ROCP_TOOL_LIBRARIES": HOOK}, "only before its first region"),
        (ONE_KERNEL, {**EARLY, "ROCP_TOOL_LIBRARIES": FAKES / "other_tool.so"}, "already started"),
        (ONE_KERNEL, {"FAKE_ROCM_VERSION": 20100}, "version 2.1, and pmtap knows only version 1"),
        (ONE_KERNEL, {"FAKE_ROCM_VERSION": 600, "ROCP_TOOL_LIBRARIES": HOOK}, "version 0.6"),
        (ONE_KERNEL, {"FAKE_ROCM_CHIPS": ""}, "sees no GPU"),
        (ONE_KERNEL, {"PMTAP_AMD_DEV": "nowhere"}, "there is no nowhere/kfd"),
        (ONE_KERNEL, {"PMTAP_AMD_ROCPROFILER": "./none.so"}, "./none.so: cannot open"),
        (ONE_KERNEL, {"PMTAP_AMD_ROCPROFILER": "libm.so.6"}, "lacks rocprofiler_get_version"),
        (ONE_KERNEL, {"FAKE_ROCM_FAIL": "create_buffer=1"}, "create_buffer failed with 1: General"),
    ],
)
def test_without_kernels_there_is_a_reason_and_the_job_runs(job, script, env, cause):
    outcome = trace(job, script, env)
    assert outcome.kernels == {}
    assert outcome.warns(cause), outcome.warnings
    assert outcome.regions["a"].get("device") is None


def test_a_user_without_access_to_the_driver_is_told_which_group_to_join(job):
    env = environment(job)
    (env["PMTAP_AMD_DEV"] / "kfd").chmod(0)
    drop = ["setpriv", "--inh-caps=-all", "--bounding-set=-all"] if os.geteuid() == 0 else []
    result = job.run(*drop, *run_line(job, ONE_KERNEL, amd_activity="on"), env=env)
    assert "may not open" in result.stderr and "render or video" in result.stderr


def test_rocm_path_finds_the_sdk(job):
    assert trace(job, ONE_KERNEL, {"LD_LIBRARY_PATH": FAKES, "ROCM_PATH": FAKES}).calls == {"k": 1}


@plain_build_only  # ThreadSanitizer refuses new threads after a fork
def test_a_forked_child_repeats_nothing(job):
    env = job.settings(environment(job), backends="amd", amd_activity="on")
    job.run(FAKES / "linked", "begin a", "kernel k 10 1", "fork", "end a", env=env)
    kernels = [each for process in job.report()["processes"] for each in process.get("kernels", [])]
    assert [kernel["calls"] for kernel in kernels] == [1]


def test_a_kill_keeps_what_was_flushed(job):
    assert trace(job, f"{ONE_KERNEL}; flush; kill", status=-9).calls == {"k": 1}


@plain_build_only  # a sanitizer reports the thread that hangs
def test_the_program_exits_though_the_sdk_hangs(job):
    outcome = trace(job, ONE_KERNEL, {"FAKE_ROCM_HANG": "flush_buffer"}, io_timeout="200ms")
    assert "did not answer at exit" in outcome.stderr


def test_the_doctor_tells_each_feature(job):
    def examine(**variables):
        return job.pmtap("doctor", "amd", env=environment(job, **variables), status=None).stdout

    healthy = examine()
    assert "rocprofiler-sdk 1.0" in healthy and "on gfx942" in healthy
    assert "version 0.6" in examine(FAKE_ROCM_VERSION=600)
