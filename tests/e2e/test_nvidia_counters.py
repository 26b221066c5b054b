"""Hardware counters through a fake CUPTI. The real one says which metrics a chip has, and how
many passes they need."""

import json
import re

import pytest
from fake_cuda import environment, run, run_line, trace
from harness import ROOT, plain_build_only

TIME, READ = "gpu__time_duration.sum", "dram__bytes_read.sum"
FP64, FP32 = (f"smsp__thread_inst_executed_pipe_{pipe}_pred_on.sum" for pipe in ("fp64", "fma"))
PATCHED = "smsp__sass_thread_inst_executed_op_dfma_pred_on.sum"
MANY_PASSES = "sm__throughput.avg.pct_of_peak_sustained_elapsed"
ONE_KERNEL = "begin a; kernel k 1000 2000; end a"
GROUPS = sorted((ROOT / "plugins/nvidia/groups").glob("*/*.group"))

# The real CUPTI loads a library in a way that a sanitized `pmtap run` refuses.
checked_by_run = plain_build_only


def measured(value):
    return {"value": value, "status": "measured"}


def values(row, kind="metrics"):
    return {name: each["value"] for name, each in row[kind].items()}


def refusal(job, env=None, **settings):
    line = run_line(job, "is_up", **settings)
    result = job.run(*line, env=environment(job, **(env or {})), status=1)
    assert result.stdout == ""
    return result.stderr


def test_each_kernel_gets_its_own_counters(job):
    script = "repeat 300; begin a; kernel slow 1000 2000; copy - 50 999; kernel fast 10 30; end a"
    outcome = trace(job, script, nvidia_counters="kernel")
    assert outcome.warnings == []
    assert outcome.calls == {"slow": 300, "fast": 300}
    slow, fast = outcome.kernels["slow"], outcome.kernels["fast"]
    assert (slow["metrics"][READ], fast["metrics"][READ]) == (measured(600000), measured(9000))
    assert slow["formulas"]["DRAM rate"] == measured(2e9)
    assert (slow["formulas"]["DRAM"], fast["formulas"]["DRAM"]) == (measured(50), measured(75))
    assert outcome.regions["a"]["metrics"][READ] == measured(609000)


def test_threads_and_devices_do_not_mix_their_ranges(job):
    script = "begin a; threads 4; repeat 100; device 0; kernel x 10 1; device 1; kernel y 10 1000"
    env = {"FAKE_CUDA_CHIPS": "GH100,GA100"}
    outcome = trace(job, script, env, nvidia_counters="kernel")
    assert {name: values(row)[READ] for name, row in outcome.kernels.items()} == {
        "x": 400,
        "y": 400000,
    }


def test_graphs_captures_and_failures_shift_no_kernels_counters(job):
    script = """begin a; kernel k 10 1; failing k 10 500; graph g 10 500; kernel k 10 2;
        capture; kernel k 10 500; flush; end_capture; kernel k 10 4; reset; kernel k 10 8; end a"""
    outcome = trace(job, script, nvidia_counters="kernel")
    assert (outcome.kernels["k"]["metrics"][READ], outcome.warnings) == (measured(15), [])
    assert outcome.kernels["g"]["metrics"][READ]["status"] == "absent"


def test_ranges_that_were_not_launched_spoil_only_their_batch(job):
    script = "begin a; unheard x 10 500; kernel k 10 1; unheard x 10 500; flush; kernel k 10 8"
    outcome = trace(job, script, nvidia_counters="kernel")
    read = outcome.kernels["k"]["metrics"][READ]
    assert (read["value"], read["status"], read["coverage"]) == (16, "estimated", 0.5)
    assert outcome.warns("some counters were discarded")


def test_a_region_counts_what_it_and_its_children_launch(job):
    script = """begin top; end top; repeat 200; kernel k 10 500; begin a; kernel k 10 1; begin b;
        graph g 10 10; copy - 10 100; end b; kernel k 10 2; end a; begin idle; end idle"""
    outcome = trace(job, script, nvidia_counters="region")
    assert outcome.warnings == []
    assert outcome.regions["a/b"]["metrics"][READ] == measured(200 * 130)
    assert outcome.regions["a"]["metrics"][READ] == measured(200 * 133)
    assert values(outcome.regions["idle"]).get(READ) is None


def test_a_regions_range_ends_with_it(job):
    script = "begin a; kernel k 10 1; end a; unheard k 10 500"
    assert values(trace(job, script, nvidia_counters="region").regions["a"])[READ] == 1


@checked_by_run
def test_counters_by_region_need_a_region(job):
    outcome = run(job, "kernel k 10 1", program="unmodified", nvidia_counters="region")
    assert outcome.warns("nothing was launched inside a region")


@pytest.mark.parametrize("mode", ["kernel", "region"])
def test_sets_take_turns_by_step(job, mode):
    script = f"begin s; end s; step; repeat 6; {ONE_KERNEL}; {ONE_KERNEL}; step"
    outcome = trace(job, script, nvidia_counters=mode, nvidia_groups="roofline")
    row = outcome.kernels["k"] if mode == "kernel" else outcome.regions["a"]
    for name, total in (FP64, 48000), (FP32, 72000):
        metric = row["metrics"][name]
        assert (metric["value"], metric["status"], metric["coverage"]) == (total, "estimated", 0.5)
    assert values(row, "formulas") == {
        "DRAM rate": 2e9,
        "FP64 rate": 4e9,
        "FP64 intensity": 2,
        "FP32 rate": 6e9,
        "FP32 intensity": 3,
    }
    assert row["formulas"]["FP64 rate"]["status"] == "estimated"
    assert row["metrics"][READ] == measured(24000)


@checked_by_run
def test_sets_take_turns_without_steps_too(job):
    script = "repeat 4; kernel x 10 10; kernel y 10 20"
    settings = {"nvidia_counters": "kernel", "nvidia_groups": "roofline"}
    outcome = run(job, script, program="unmodified", **settings)
    assert [(values(row)[FP64], values(row)[FP32]) for row in outcome.kernels.values()] in (
        [(80, 120), (160, 240)],
        [(160, 240), (80, 120)],
    )


@pytest.mark.parametrize("mode", ["kernel", "region", "sampling"])
def test_only_active_steps_are_counted(job, mode):
    script = "; ".join(f"begin a; kernel k 10 {1 << step}; end a; step" for step in range(6))
    schedule = {"schedule_wait": 1, "schedule_warmup": 1, "schedule_active": 1}
    outcome = trace(job, script, nvidia_counters=mode, **schedule)
    row = outcome.devices["GPU 0"] if mode == "sampling" else outcome.regions["a"]
    assert values(row)[READ] == 4 + 32


@pytest.mark.parametrize("chip, clock", [("GH100", None), ("GA100", None), ("GH100", "realtime")])
def test_samples_add_up_to_what_the_device_did(job, chip, clock):
    script = "repeat 3; begin a; kernel k 10 1000; sleep 10; end a"
    env = {"FAKE_CUDA_CHIPS": chip, "FAKE_CUPTI_CLOCK": clock}
    outcome = trace(job, script, env, nvidia_counters="sampling", nvidia_counter_interval="2ms")
    device = outcome.devices["GPU 0"]
    assert (values(device)[READ], outcome.calls, outcome.warnings) == (3000, {"k": 3}, [])
    assert 30e6 <= values(device)[TIME] <= outcome.process["time_ns"]
    assert device["metrics"][TIME]["duration_ns"] == pytest.approx(values(device)[TIME], rel=1e-3)
    assert device["formulas"]["SM"] == measured(50)


def test_a_value_that_is_not_a_number_is_absent(job):
    metrics = f"lts__t_sectors.sum, {READ}"
    outcome = trace(job, ONE_KERNEL, nvidia_counters="kernel", nvidia_metrics=metrics)
    assert values(outcome.kernels["k"]) == {READ: 2000}
    assert "MIG" in outcome.devices["GPU 0"]["metrics"]["lts__t_sectors.sum"]["reason"]


def test_a_set_that_had_no_turn_is_absent(job):
    outcome = trace(job, ONE_KERNEL, nvidia_counters="kernel", nvidia_groups="roofline")
    assert "never had a turn" in outcome.devices["GPU 0"]["metrics"][FP32]["reason"]
    assert values(outcome.kernels["k"], "formulas").get("FP32 rate") is None


@checked_by_run
def test_a_users_group_is_found_after_a_change_of_directory(job):
    (job.dir / "my.group").write_text(f"[events]\nr = none.sum | {READ}\n[kB]\nformula = r / 1000")
    line = run_line(job, ONE_KERNEL, nvidia_counters="kernel", nvidia_groups="my.group")
    place = line.index("nvidia.groups=my.group") + 1
    job.run(*line[:place], "env", "-C", "/", *line[place:], env=environment(job))
    assert job.process()["kernels"][0]["formulas"] == {"kB": measured(2)}


@checked_by_run
@pytest.mark.parametrize(
    "settings, message",
    [
        ({"metrics": MANY_PASSES}, "passes on GH100, and pmtap replays nothing"),
        ({"groups": "roofline", "rotate": "off"}, "does not fit beside the other counters"),
        ({"metrics": "dram__bytes_raed.sum"}, f"did you mean '{READ}'"),
        ({"metrics": "dram__bytes_read"}, f"did you mean '{READ}'"),
        ({"groups": "rooflin"}, "did you mean 'roofline'"),
        ({"counters": "kernels"}, "did you mean 'kernel'"),
        ({"counters": "off", "groups": "roofline"}, "needs nvidia.counters"),
        ({"metrics": PATCHED}, "is counted by patching kernels"),
        ({"counters": "sampling", "metrics": PATCHED}, "GH100 has no metric"),
        ({"counters": "sampling", "counter_interval": "1s"}, "from 100us to 100ms, not '1s'"),
        ({"buffer_size": "100K"}, "must be from 512K to 1G, not '100K'"),
    ],
)
def test_bad_settings_are_refused_before_the_program_starts(job, settings, message):
    settings = {f"nvidia_{key}": value for key, value in {"counters": "kernel", **settings}.items()}
    assert message in refusal(job, **settings)


def test_without_run_a_bad_metric_is_absent_and_the_rest_count(job):
    metrics = f"{MANY_PASSES} {READ}"
    outcome = trace(job, ONE_KERNEL, nvidia_counters="kernel", nvidia_metrics=metrics)
    assert values(outcome.kernels["k"])[READ] == 2000
    assert "passes on GH100" in outcome.stderr and outcome.warns("passes on GH100")


@pytest.mark.parametrize("mode", ["kernel", "region", "sampling"])
@pytest.mark.parametrize(
    "failure, cause",
    [
        ("availability=35", "ERR_NVGPUCTRPERM"),
        ("cuptiProfilerInitialize=35", "ERR_NVGPUCTRPERM"),
        ("ENABLE=26", "another process is using"),
    ],
)
def test_counters_that_fail_have_a_reason_and_tracing_goes_on(job, mode, failure, cause):
    call = "cuptiPmSamplingEnable" if mode == "sampling" else "cuptiRangeProfilerEnable"
    env = {"FAKE_CUPTI_FAIL": failure.replace("ENABLE", call)}
    outcome = trace(job, ONE_KERNEL, env, nvidia_counters=mode)
    (warning,) = outcome.warnings
    assert cause in warning and outcome.calls == {"k": 1}
    rows = [outcome.kernels["k"], outcome.regions["a"], outcome.devices["GPU 0"]]
    assert [values(row).get(READ) for row in rows] == [None] * 3
    assert cause in json.dumps(rows)


def test_a_cupti_older_than_our_headers_gets_the_sizes_it_knows(job):
    outcome = trace(job, ONE_KERNEL, {"FAKE_CUPTI_VERSION": 24}, nvidia_counters="sampling")
    assert (values(outcome.devices["GPU 0"])[READ], outcome.warnings) == (2000, [])


@pytest.mark.parametrize(
    "mode, env, reason",
    [
        ("sampling", {"FAKE_CUPTI_CLOCK": "ticks"}, "valid times"),
        ("kernel", {"FAKE_CUPTI_FAIL": "all_passes=1"}, "discarded"),
    ],
)
def test_counters_that_cannot_be_trusted_are_absent(job, mode, env, reason):
    outcome = trace(job, f"{ONE_KERNEL}; sleep 25", env, nvidia_counters=mode)
    assert reason in outcome.devices["GPU 0"]["metrics"][READ]["reason"]
    assert values(outcome.regions["a"]).get(READ) is None


def test_a_region_that_went_unmeasured_for_a_while_is_an_estimate(job):
    script = f"{ONE_KERNEL}; capture; threads 1; {ONE_KERNEL}; end_capture"
    read = trace(job, script, nvidia_counters="region").regions["a"]["metrics"][READ]
    assert (read["value"], read["status"], read["coverage"]) == (2000, "estimated", 0.5)


@checked_by_run
def test_strict_refuses_a_run_without_the_permission(job):
    env = {"FAKE_CUPTI_FAIL": "availability=35"}
    assert "ERR_NVGPUCTRPERM" in refusal(job, env, nvidia_counters="kernel", strict="on")


def test_the_doctor_judges_sampling_apart(job):
    env = environment(job, FAKE_CUPTI_FAIL="cuptiPmSamplingEnable=27")
    said = json.loads(job.pmtap("doctor", "--format", "json", "nvidia", env=env).stdout)
    found = {each["feature"]: each["status"] for each in said["backends"][-1]["findings"]}
    assert (found["counters"], found["sampling"]) == ("ok", "unsupported")


def test_the_doctor_names_the_missing_permission(job):
    env = environment(job, FAKE_CUPTI_FAIL="availability=35")
    said = " ".join(job.pmtap("doctor", "nvidia", env=env).stdout.split())
    assert "ERR_NVGPUCTRPERM" in said and "CAP_PERFMON" in said


@pytest.mark.parametrize("mode", ["kernel", "region", "sampling"])
def test_a_device_that_fails_later_stops_only_the_counters(job, mode):
    call = "PmSampling" if mode == "sampling" else "RangeProfiler"
    env = {"FAKE_CUPTI_FAIL": f"cupti{call}DecodeData=9"}
    outcome = trace(job, f"{ONE_KERNEL}; flush; {ONE_KERNEL}", env, nvidia_counters=mode)
    assert outcome.warns("hardware counters stopped early") and outcome.calls == {"k": 2}


NVLINK, PCIE = {"NVLink in", "NVLink out"}, {"PCIe in", "PCIe out"}
# What the chips cannot give of the shipped groups.
LACKS = {
    "ranges/roofline": {"GB100": {"FP32 rate", "FP32 intensity"}},
    "sampling/speed-of-light": {
        "TU102": {"DRAM", "FP64", "tensor"},
        "GA100": {"FP64"},
        "GA102": {"FP64"},
        "AD102": {"FP64"},
        "GB202": {"FP64", "tensor"},
    },
    "sampling/links": {"AD102": NVLINK, "GB100": PCIE, "GB202": NVLINK},
}


@checked_by_run
@pytest.mark.parametrize("chip", ["TU102", "GA100", "GA102", "AD102", "GH100", "GB100", "GB202"])
@pytest.mark.parametrize("group", GROUPS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_every_shipped_group_is_valid_for_the_real_library(job, group, chip):
    mode = "sampling" if group.parent.name == "sampling" else "kernel"
    script = "begin a; repeat 8; kernel k 10 10"
    settings = {"nvidia_counters": mode, "nvidia_groups": group.stem}
    outcome = run(job, script, {"FAKE_CUDA_CHIPS": chip}, **settings)
    row = outcome.devices["GPU 0"] if mode == "sampling" else outcome.kernels["k"]
    titles = set(re.findall(r"^\[(.*)\]\nformula", group.read_text(), re.M))
    valued = {title for title, value in values(row, "formulas").items() if value is not None}
    assert titles - valued == LACKS.get(f"{group.parent.name}/{group.stem}", {}).get(chip, set())
    if chip == "GH100" and not group.stem.startswith("roofline"):
        assert {each["status"] for each in row["formulas"].values()} == {"measured"}
