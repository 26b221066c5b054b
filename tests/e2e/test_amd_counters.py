"""Hardware counters through a fake rocprofiler-sdk, which refuses a pass that a block cannot take.
Each counter gains a multiple of a kernel's amount: see tests/fakes/rocprofiler/counters.c."""

import re

import pytest
import timeline
from fake_rocm import HOOK, environment, run, run_line, trace

ONE_KERNEL = "begin a; kernel k 1000 1; end a"
MI210 = {"FAKE_ROCM_CHIPS": "gfx90a"}
FP64 = 64 * (1 + 2 + 3 + 2 * 5) + 512 * 7
FP32 = 10 * FP64
FP16 = {"gfx90a": 100 * FP64 + 512 * 11, "gfx942": 100 * FP64 + 512 * (11 + 13)}
READ = {"gfx90a": 32 * 2 + 64 * 8, "gfx942": 128 * 3 + 32 * 2 + 64 * 5}
WRITTEN = 64 * 4 + 32 * 1
OPERATIONS = "ADD", "MUL", "TRANS", "FMA"
SQ = [f"SQ_INSTS_VALU_{operation}_F{bits}" for operation in OPERATIONS for bits in (64, 32, 16)]
SQ += [f"SQ_INSTS_VALU_MFMA_MOPS_{kind}" for kind in ("F64", "F32", "F16", "BF16")]


def measured(value):
    return {"value": value, "status": "measured"}


def values(row, kind="formulas"):
    return {name: each["value"] for name, each in row[kind].items()}


def count(job, script, env=None, **settings):
    return trace(job, script, env, **{"amd_counters": "kernel", **settings})


def passes(job):
    """How many the recording says that there were."""
    found = re.search(rb"take turns in (\d+) passes", job.recordings()[0].read_bytes())
    return int(found[1]) if found else 1


def write_group(job, *bundles):
    """A group with a formula for each list of counters, named f0, f1 and so on."""
    names = sorted({name for bundle in bundles for name in bundle})
    text = "[events]\n" + "".join(f"{name} = {name}\n" for name in names)
    text += "".join(f"[f{i}]\nformula = {' + '.join(each)}\n" for i, each in enumerate(bundles))
    (job.dir / "own.group").write_text(text)
    return job.dir / "own.group"


def expectations(chip):
    """For each group its passes, and its formulas for a kernel of 1 us and an amount of 1."""
    is_new = chip == "gfx942"
    cus, xcds, mhz, peak = (304, 8, 2100, 5324.8e9) if is_new else (104, 1, 1700, 1638.4e9)
    flops = {"FP64": FP64, "FP32": FP32, "FP16": FP16[chip]}
    total, moved, active = sum(flops.values()), READ[chip] + WRITTEN, 8 / xcds
    sides = {"HBM read rate": READ[chip] * 1e6, "HBM write rate": WRITTEN * 1e6}
    traffic = {"HBM rate": moved * 1e6, **(sides if is_new else {})}
    rates = {f"{kind} rate": each * 1e6 for kind, each in {**flops, "FLOP": total}.items()}
    peaks = {f"{k} of peak": 100 * flops[k] / (mhz * cus * 256) for k in ("FP64", "FP32")}
    intensities = {f"{kind} intensity": each / moved for kind, each in flops.items()}
    occupancy = {"occupancy": 100 * 2432 / (active * cus * 32)}
    units = {"VALU": 100 * 152 / (active * cus), "MFMA": 100 * 304 / (4 * active * cus)}
    units["HBM"] = 100 * moved * 1e6 / peak
    sizes = {"HBM read": READ[chip], "HBM written": WRITTEN}
    return {
        "cache": (1, {"L2 hit rate": 75}),
        "occupancy": (1, {"resident waves": 2432 / active, **occupancy}),
        "memory": (1 + is_new, {**sizes, **sides, **traffic}),
        "flops": (3, {**rates, **peaks, "FLOPs": total}),
        "roofline": (3, {**traffic, **rates, **intensities, "intensity": total / moved}),
        "speed-of-light": (1 + is_new, {**traffic, **units, **occupancy}),
    }


@pytest.mark.parametrize("chip", ["gfx90a", "gfx942"])
@pytest.mark.parametrize("group", expectations("gfx942"))
def test_a_shipped_group_takes_the_fewest_passes_and_gives_the_right_figures(job, chip, group):
    pass_count, expected = expectations(chip)[group]
    calls = 6
    amounts = expected.keys() & {"FLOPs", "HBM read", "HBM written"}
    sums = {name: expected[name] * calls for name in amounts}
    script = f"repeat {calls}; {ONE_KERNEL}"
    outcome = count(job, script, {"FAKE_ROCM_CHIPS": chip}, amd_groups=group)
    assert (outcome.warnings, passes(job)) == ([], pass_count)
    for row in outcome.kernels["k"], outcome.regions["a"]:
        assert values(row) == pytest.approx({**expected, **sums})
        statuses = {each["status"] for each in row["formulas"].values()}
        assert statuses == {"measured" if pass_count == 1 else "estimated"}


def test_perfetto_draws_an_arrow_from_the_region_to_each_kernel_and_copy(job):
    script = "begin a; kernel x 10 1; end a; begin b; kernel y 10 2; copy 2 10 64; end b"
    count(job, script, amd_metrics="SQ_WAVES")
    flows = timeline.export(job).flows
    arrows = {(start.name, end.name, end.args.get("SQ_WAVES")) for start, end in flows}
    assert arrows == {("a", "x", 1), ("b", "y", 2), ("b", "copy host to device", None)}


def test_each_kernel_takes_its_own_turns(job):
    script = "begin a; repeat 4; kernel x 1000 1; kernel y 1000 100; done; kernel once 10 1"
    outcome = count(job, script, amd_groups="memory")
    for name, amount in ("x", 1), ("y", 100):
        read = outcome.kernels[name]["formulas"]["HBM read"]
        assert (read["value"], read["coverage"]) == (4 * amount * READ["gfx942"], 0.5)
    once = outcome.kernels["once"]["formulas"]
    assert (once["HBM read"]["status"], once["HBM written"]["status"]) == ("measured", "absent")
    assert once["HBM rate"]["value"] is None


def test_a_kernel_that_alternates_between_regions_has_every_pass_in_each(job):
    script = "repeat 40; begin a; kernel k 1000 1; end a; begin b; kernel k 1000 50; end b"
    outcome = count(job, script, amd_groups="memory")
    for name, amount in ("a", 1), ("b", 50):
        rate = outcome.regions[name]["formulas"]["HBM rate"]["value"]
        assert rate == pytest.approx(amount * (READ["gfx942"] + WRITTEN) * 1e6)


def test_a_ratio_is_taken_within_one_pass(job):
    """The launches differ so much that inputs of different passes would show."""
    script = "begin a; " + "; ".join(f"kernel k {10 ** i} {10 ** i}" for i in range(6))
    formulas = values(count(job, script, MI210, amd_groups="roofline").kernels["k"])
    moved = READ["gfx90a"] + WRITTEN
    for kind, flops in ("FP64", FP64), ("FP32", FP32), ("FP16", FP16["gfx90a"]):
        assert formulas[f"{kind} intensity"] == pytest.approx(flops / moved)
        assert formulas[f"{kind} rate"] == pytest.approx(flops * 1e9)


def test_packing_finds_two_passes_where_first_fit_takes_three(job):
    group = write_group(job, SQ[:4], SQ[4:7], SQ[7:10], SQ[10:12], SQ[12:14], SQ[14:])
    outcome = count(job, f"repeat 2; {ONE_KERNEL}", amd_groups=group)
    assert (outcome.warnings, passes(job)) == ([], 2)
    assert None not in values(outcome.kernels["k"]).values()


def test_a_users_formula_that_fits_no_pass_is_split_with_a_warning(job):
    outcome = count(job, f"repeat 2; {ONE_KERNEL}", amd_groups=write_group(job, SQ[:9]))
    assert values(outcome.kernels["k"]) == {"f0": 2 * 111 * (1 + 2 + 3)}
    assert outcome.warns("the events of 'f0' cannot all count at once")


def test_all_shipped_groups_fit_together(job):
    outcome = count(job, f"repeat 8; {ONE_KERNEL}", amd_groups=",".join(expectations("gfx942")))
    assert (outcome.warnings, passes(job)) == ([], 3)
    assert None not in values(outcome.kernels["k"]).values()


def test_derived_counters_share_slots_and_ratios_do_not_add_up(job):
    metrics = "TCC_HIT_sum, TCC_HIT, L2CacheHit, HIT_KB, TCC_MISS_sum, TCC_BUBBLE_sum"
    outcome = count(job, "begin a; kernel k 10 20; kernel k 10 40", amd_metrics=metrics)
    found = outcome.kernels["k"]["metrics"]
    assert (found["TCC_HIT"], found["HIT_KB"]) == (measured(180), measured(60))
    assert found["L2CacheHit"] == measured(30)


def test_each_device_counts_with_its_own_chips_group(job):
    script = "begin a; threads 3; kernel x 10 1; device 1; kernel y 10 1; device 2; kernel z 10 1"
    env = {"FAKE_ROCM_CHIPS": "gfx942,gfx90a,gfx942"}
    outcome = count(job, script, env, amd_groups="occupancy")
    waves = {name: values(row)["resident waves"] for name, row in outcome.kernels.items()}
    assert waves == {"x": 2432, "y": 304, "z": 2432}


def test_a_warm_up_is_not_counted(job):
    script = "begin a; kernel k 10 100; step; kernel k 10 1; step"
    outcome = count(job, script, amd_metrics="SQ_WAVES", schedule_warmup=1, schedule_active=1)
    assert outcome.kernels["k"]["metrics"]["SQ_WAVES"] == measured(1)


@pytest.mark.parametrize("program", ["linked", "unmodified"])
def test_counters_work_when_hip_starts_before_main(job, program):
    settings = {"program": program, "amd_counters": "kernel", "amd_groups": "cache"}
    script = ONE_KERNEL if program == "linked" else "kernel k 1000 1"
    outcome = run(job, script, {"FAKE_ROCM_EARLY": 1}, **settings)
    assert outcome.kernels["k"]["formulas"]["L2 hit rate"] == measured(75)


def test_counters_that_only_a_late_config_file_names_are_explained(job):
    (job.dir / "late.conf").write_text("[amd]\ncounters = kernel\n")
    env = {"FAKE_ROCM_EARLY": 1, "ROCP_TOOL_LIBRARIES": HOOK}
    outcome = trace(job, ONE_KERNEL, env, config="late.conf")
    assert outcome.calls == {"k": 1}
    assert outcome.warns("HIP started before pmtap had read its settings")


def test_a_counter_that_the_chip_lacks_is_absent_with_the_reason(job):
    group = write_group(job, ["SQ_WAVES", "TCC_BUBBLE_sum"])
    formula = count(job, ONE_KERNEL, MI210, amd_groups=group).kernels["k"]["formulas"]["f0"]
    assert (formula["value"], formula["reason"]) == (None, "gfx90a has no counter TCC_BUBBLE_sum")


@pytest.mark.parametrize(
    "mode, env, cause",
    [
        ("kernel", {"FAKE_ROCM_CHIPS": "gfx1100"}, "no group 'speed-of-light' for gfx1100"),
        ("kernel", {"FAKE_ROCM_FAIL": "create_counter_config=38"}, "more counters than this chip"),
        ("kernel", {"FAKE_ROCM_FAIL": "create_counter=1"}, "rocprofiler_create_counter failed"),
        ("kernel", {"PMTAP_AMD_ROTATE": "off"}, "need 2 passes on gfx942"),
        ("sampling", {"FAKE_ROCM_NO_PERFMON": 1}, "needs CAP_PERFMON"),
        ("sampling", {"FAKE_ROCM_FAIL": "sample_device_counting_service=40"}, "denied access"),
        ("sampling", {"PMTAP_AMD_COUNTER_INTERVAL": "1s"}, "before every pass had had a turn"),
    ],
)
def test_counters_that_cannot_work_give_a_reason_and_no_figures(job, mode, env, cause):
    wait = "; samples 1" if "sample_" in env.get("FAKE_ROCM_FAIL", "") else ""
    outcome = count(job, ONE_KERNEL + wait, env, amd_counters=mode)
    assert outcome.warns(cause), outcome.warnings
    assert outcome.calls == {"k": 1}
    for row in outcome.kernels["k"], *outcome.devices.values():
        assert set(values(row).values()) | set(values(row, "metrics").values()) <= {None}


@pytest.mark.parametrize(
    "settings, message",
    [
        ({"amd_counters": "kernal"}, "did you mean 'kernel'"),
        ({"amd_counters": "off", "amd_groups": "flops"}, "this needs amd.counters"),
        ({"amd_groups": "flop"}, "did you mean 'flops'"),
        ({"amd_metrics": "SQ_WAVE"}, "gfx942 has no counter 'SQ_WAVE'"),
        ({"amd_metrics": "TOO_WIDE"}, "TOO_WIDE needs several passes on gfx942"),
        ({"amd_metrics": "SQ_WAVES," * 65}, "more than 64 metrics"),
        ({"amd_groups": "flops", "amd_rotate": "off"}, "need 3 passes on gfx942"),
        ({"amd_counter_interval": "10us"}, "must be from 1ms to 1s, not '10us'"),
    ],
)
def test_run_refuses_bad_settings_before_the_program_starts(job, settings, message):
    line = run_line(job, "print HOME", **{"amd_counters": "kernel", **settings})
    result = job.run(*line, env=environment(job), status=1)
    assert result.stdout == ""
    assert message in result.stderr


def test_list_offers_groups_without_a_device_and_counters_with_one(job):
    groups = job.pmtap("list", "amd.groups").stdout
    assert all(name in groups for name in expectations("gfx942"))
    counters = job.pmtap("list", "amd.metrics", env=environment(job, **MI210)).stdout
    assert "TCC_EA_RDREQ_sum" in counters and "TCC_BUBBLE" not in counters


def sample(job, script, **settings):
    env = {"FAKE_ROCM_CHIPS": "gfx942,gfx942"}
    settings.update(amd_counters="sampling", amd_counter_interval="1ms")
    outcome = count(job, f"begin a; {script}; end a", env, **settings)
    assert outcome.warnings == []
    (device,) = outcome.devices.values()
    return device


def test_sampling_counts_the_device_that_is_used_up_to_the_exit(job):
    script = "device 1; kernel k 10 1; samples 2; kernel k 10 10; samples 2; kernel k 10 100"
    device = sample(job, script, amd_groups="cache")
    hits = device["metrics"]["TCC_HIT_sum"]
    assert hits["value"] > 333  # scaled up for the time between two intervals
    assert hits["status"] == "estimated"
    assert device["formulas"]["L2 hit rate"]["value"] == pytest.approx(75)


def test_sampling_that_a_step_begins_ends_before_the_sdk_is_torn_down(job):
    """The program exits before the next poll."""
    script = "begin a; end a; flush; step; kernel k 10 1; flush; step; step"
    settings = {"amd_counter_interval": "1s", "schedule_wait": 1, "schedule_active": 1}
    outcome = run(job, script, amd_counters="sampling", amd_groups="cache", **settings)
    assert (outcome.calls, outcome.warnings) == ({"k": 1}, [])
    (device,) = outcome.devices.values()
    assert device["formulas"]["L2 hit rate"]["value"] == pytest.approx(75)


def test_sampling_scales_each_pass_to_the_whole_round(job):
    device = sample(job, "kernel k 10 1; samples 6", amd_groups="memory")
    first, second = device["metrics"]["duration_ns"], device["metrics"]["duration_ns@2"]
    assert first["value"] == pytest.approx(second["value"])
    assert device["formulas"]["HBM read"]["value"] > READ["gfx942"]
    assert {each["status"] for each in device["formulas"].values()} == {"estimated"}
