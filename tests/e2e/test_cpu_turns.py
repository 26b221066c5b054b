"""More events than counters. On the fake PMU, each counts the page faults of cpu_steps."""

import os
import platform

import pytest
from adversity import only_warning
from cpu_backend import exact_faults, fake_pmu, hybrid_pmu, measured, metrics, reason_absent
from cpu_backend import STRIDE, two_cpus
from harness import plain_build_only, program, regions


def record(job, steps, pmu, options=None, **settings):
    settings = {f"cpu_{key}": value for key, value in {"multiplex": "step", **settings}.items()}
    env = job.settings(fake_pmu(**pmu), backends="cpu", **settings)
    return job.run(program("cpu_steps"), steps, env=env, **(options or {}))


def counted_by_step(job, steps, part="metrics"):
    found = regions(job.process())
    by_step = [found[f"all/{step}"][part] for step in range(steps)]
    return [{name for name in step if step[name]["status"] == "measured"} for step in by_step]


@exact_faults
def test_each_step_counts_one_set_exactly(job, perf):
    assert record(job, 6, {"counters": 2}, events="r1 r2 r3 r4 r5 faults task-clock").stderr == ""
    always = {"faults", "task-clock"}
    turns = [{"r1", "r2"} | always, {"r3", "r4"} | always, {"r5"} | always]
    assert counted_by_step(job, 6) == 2 * turns
    found = metrics(job, "all/4")
    assert measured(found["r3"]) == measured(found["r4"]) == measured(found["faults"]) == 100
    assert "never had a hardware counter" in reason_absent(found["r1"])
    assert measured(found["task-clock"]) > 0


@exact_faults
def test_a_region_of_every_step_is_scaled_by_its_coverage(job, perf):
    record(job, 6, {"counters": 1}, events="r1 r2 r3")
    for region, faults_in_turn in (("all/every", 2 * 10), ("all", 2 * 110)):
        found = metrics(job, region).values()
        assert {metric["status"] for metric in found} == {"estimated"}
        assert sum(metric["coverage"] for metric in found) == pytest.approx(1, rel=1e-3)
        for metric in found:
            assert metric["value"] * metric["coverage"] == pytest.approx(faults_in_turn, rel=0.1)


@plain_build_only  # the sanitizers handle SIGSEGV themselves
@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86 CPU")
def test_the_set_whose_turn_it_is_keeps_its_register_reads(job, perf):
    record(job, 2, {"counters": 2, "rdpmc": 1}, events="r1 r2 r3 r4")
    found = metrics(job, "all/1")
    assert (measured(found["r3"]), measured(found["r4"])) == (STRIDE, 2 * STRIDE)


def test_without_steps_only_the_first_set_counts_and_a_warning_says_so(job, perf):
    assert "too few steps" in only_warning(record(job, 0, {"counters": 1}, events="r1 r2").stderr)
    assert measured(metrics(job, "all")["r1"]) >= 110
    assert reason_absent(metrics(job, "all")["r2"])


def script_in_turns(job, lines, **settings):
    settings.update(backends="cpu", cpu_multiplex="step", cpu_events="r1 r2")
    env = job.settings(fake_pmu(counters=1), **settings)
    return job.run(program("script"), input=lines.replace(", ", "\n") + "\n", env=env).stderr


@pytest.mark.parametrize("scope", ["thread", "process"])
def test_the_thread_that_steps_needs_no_edge_to_change_sets(job, perf, scope):
    assert script_in_turns(job, "begin loop, step, step, end loop", cpu_scope=scope) == ""
    found = metrics(job, "loop").values()
    assert [metric["status"] for metric in found] == ["estimated", "estimated"]
    assert sum(metric["coverage"] for metric in found) == pytest.approx(1, rel=1e-3)


@pytest.mark.parametrize(
    "lines, cause",
    [
        ("begin main, on 1, begin a, on 0, step, step, on 1, end a, on 0, end main", "one region"),
        ("begin a, end a, step, step, begin a, end a, step", "no region was recorded"),
    ],
)
def test_a_set_without_a_turn_is_explained_despite_enough_steps(job, perf, lines, cause):
    warning = only_warning(script_in_turns(job, lines))
    assert cause in warning and "cpu.multiplex = kernel" in warning
    assert reason_absent(metrics(job, "a")["r2"])


def test_a_thread_that_rests_outside_regions_misses_no_turn(job, perf):
    rest = "on 1, begin a, end a, on 0, step, step, step, on 1, begin a, end a, on 0"
    assert script_in_turns(job, f"begin main, {rest}, end main") == ""


@pytest.mark.parametrize("scope", ["thread", "process"])
def test_events_that_fit_need_no_steps(job, perf, scope):
    assert record(job, 0, {"counters": 2}, events="r1 r2", scope=scope).stderr == ""
    assert counted_by_step(job, 1) == [{"r1", "r2"}]


def write_group(job, *formulas):
    events = "".join(f"{name} = r{name}\n" for name in "abcdef")
    sections = "".join(f"[{formula}]\nformula = {formula}\n" for formula in formulas)
    (job.dir / "my.group").write_text(f"[events]\n{events}{sections}")


@exact_faults
def test_an_event_is_in_two_sets_if_two_formulas_need_it(job, perf):
    write_group(job, "a / b", "c / d", "a / c", "b / a", "e / f")
    assert record(job, 4, {"counters": 2}, groups="my.group").stderr == ""
    turns = [{"a / b", "b / a"}, {"c / d"}, {"a / c"}, {"e / f"}]
    assert counted_by_step(job, 4, "formulas") == turns
    assert counted_by_step(job, 4)[2] == {"ra@3", "rc@3"}
    assert measured(metrics(job, "all/2")["rc@3"]) == 100


def test_a_formula_that_cannot_fit_is_an_estimate_with_a_warning(job, perf):
    write_group(job, "a + b + c")
    assert "'a + b + c'" in only_warning(record(job, 3, {"counters": 2}, groups="my.group").stderr)
    assert regions(job.process())["all"]["formulas"]["a + b + c"]["status"] == "estimated"


@pytest.mark.parametrize("pmu, sets", [({}, 1), ({"wide": 0xF03}, 2), ({"free": 5}, 2)])
def test_a_wide_event_and_the_watchdog_each_take_a_counter(job, perf, pmu, sets):
    settings = {"model": "zen3", "groups": "flops, ipc, branch", "events": "r1"}
    assert record(job, 2, {"counters": 6, **pmu}, **settings).stderr == ""
    first, second = counted_by_step(job, 2)
    assert len(first | second) == 7 and (first == second) == (sets == 1)


@exact_faults
@pytest.mark.parametrize("model", ["skylake-x", "zen2", "neoverse-v2"])
def test_every_shipped_formula_is_exact_in_some_step(job, perf, model):
    record(job, 8, {"counters": 4}, model=model, groups="ipc, flops, cache, branch")
    titles = set(regions(job.process())["all"]["formulas"])
    assert len(titles) >= 7 and set().union(*counted_by_step(job, 8, "formulas")) == titles


@exact_faults
@two_cpus
@pytest.mark.parametrize("cpu", [0, 1])
def test_a_hybrid_cpu_takes_turns_on_every_kind_of_core(job, perf, cpu):
    pinned = {"preexec_fn": lambda: os.sched_setaffinity(0, {cpu})}
    record(job, 2, hybrid_pmu(job, counters=2), pinned, model="generic", groups="ipc, branch")
    even, odd = metrics(job, "all/0"), metrics(job, "all/1")
    assert reason_absent(even["branches"]) and reason_absent(odd["cycles"])
    # The kinds are read in turn, so their times add up only nearly, and scale the count.
    assert even["cycles"]["value"] >= 100 and odd["branches"]["value"] >= 100
