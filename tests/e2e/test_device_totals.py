"""A backend's kernels, copies and counters, from the core through to the report."""

import pytest
from harness import fake, program, regions
from pytest import approx

pytestmark = pytest.mark.usefixtures("demangler")

MOCK = fake("mock")
WORK = ["begin a", "mock kernel 100", "mock traffic 7", "begin b", "mock transfer 30", "end a"]


def assert_totals(process, rounds):
    (gemm,), (upload,) = process["kernels"], process["copies"]
    assert (gemm["name"], gemm["device"]) == ("gemm(float*)", "card")
    assert (gemm["calls"], gemm["time_ns"]) == (rounds, 100 * rounds)
    assert gemm["metrics"]["traffic"] == {"value": 7 * rounds, "status": "measured"}
    assert gemm["formulas"]["rate"]["value"] == approx(7e7)
    assert (upload["bytes"], upload["bytes_per_second"]) == (300 * rounds, 10**10)
    times = {path: region["device"]["time_ns"] for path, region in regions(process).items()}
    assert times == {"a": 130 * rounds, "a/b": 30 * rounds}


@pytest.mark.parametrize("settings", [{}, {"buffer_size": "1K"}, {"timeline": "off"}])
def test_totals_do_not_depend_on_the_timeline(job, settings):
    job.script(WORK * 2000, backends=MOCK, **settings)
    assert_totals(job.process(), 2000)


def test_totals_outlive_a_kill(job):
    job.script(WORK * 3 + ["kill"], status=-9, backends=MOCK)
    process = job.process()
    assert process["ended"] == "recovered"
    assert_totals(process, 3)


@pytest.mark.parametrize("ending, status", [("say done", 0), ("kill", -9)])
def test_another_thread_reports_for_the_region_that_launched(job, ending, status):
    lines = "begin a; mock keep_token; mock kernel 5; end a; on 1; mock kernel 20; mock traffic 3;"
    job.script(lines + ending, status=status, backends=MOCK)
    process = job.process("--by", "thread")
    a = regions(process)["a"]
    assert (a["device"]["kernels"], a["device"]["time_ns"], a["threads"]) == (2, 25, 1)
    assert (a["metrics"]["traffic"]["value"], a["metrics"]["traffic"]["coverage"]) == (6, 0.5)
    assert regions(process["threads"][0])["a"]["device"] == a["device"]


def test_links_tie_activities_to_regions_and_late_values_to_activities(job):
    lines = "init; mock linked_kernel 1; begin a; mock linked_kernel 20; begin b;"
    job.script(lines + "mock linked_kernel 300; end a; spin 10", backends=MOCK)
    process = job.process()
    assert [each["device"]["time_ns"] for each in process["regions"]] == [320, 300]
    (kernel,) = process["kernels"]
    assert (kernel["calls"], kernel["time_ns"], kernel["min_ns"]) == (3, 321, 1)
    assert kernel["metrics"]["occupancy"] == {"value": 3 * 75, "status": "measured"}
    assert job.process("--root", "b")["kernels"][0]["metrics"]["occupancy"]["value"] == 75
    assert "only the timeline" in job.process("--no-timeline")["regions"][0]["device"]["reason"]


def test_a_region_is_measured_without_its_children(job):
    lines = "begin a; mock region_traffic 5; begin b; mock region_traffic 7; end b; end a"
    job.script(lines, backends=MOCK)
    process = job.process()
    assert [each["metrics"]["traffic"]["value"] for each in process["regions"]] == [12, 7]
    assert process["kernels"] == process["activities"] == []


def test_kernels_past_max_paths_are_folded_and_leave_room_for_regions(job):
    job.script("begin a; mock kernels 200; end a; begin b; end b", backends=MOCK, max_paths=32)
    process = job.process()
    calls = {each["name"]: each["calls"] for each in process["kernels"]}
    assert sum(calls.values()) == 200 and len(calls) > 10
    assert process["losses"] == {"folded_activities": calls["(other)"]}
    found = regions(process)
    assert found.keys() == {"a", "b"}
    assert found["a"]["device"]["kernels"] == 200 - calls["(other)"]
    assert found["a"]["device"]["status"] == "estimated"


def test_steps_and_energy_add_up(job):
    step = "begin a; mock kernel 2000; spin 50; mock transfer 500; spin 50; end a; step;"
    lines = f"init; mock device_energy 10; {step * 3} mock device_energy 110"
    job.script(lines, backends=MOCK)
    process = job.process()
    steps = process["devices"][0]["steps"]["each"]
    assert [(each["step"], each["busy_ns"], each["copying_ns"]) for each in steps] == [
        (step, 2000, 500) for step in range(3)
    ]
    inside = regions(process)["a"]["energy"]["value"]
    assert inside > 0 and inside + process["energy_outside_regions"]["value"] == approx(100)


def test_only_active_steps_are_split(job):
    lines = "init;" + "spin 50; mock kernel 2000; spin 50; step;" * 7 + "say done"
    job.script(lines, backends=MOCK, schedule_wait=1, schedule_active=2, schedule_repeat=2)
    process = job.process()
    steps = process["devices"][0]["steps"]
    assert [(each["step"], each["busy_ns"]) for each in steps["each"]] == [
        (step, 2000) for step in (1, 2, 4, 5)
    ]
    assert process["traced_ns"] == steps["time_ns"]


def test_run_ends_with_the_kernels_of_a_program_without_regions(job):
    settings = ["-o", job.out, "-s", f"backends={MOCK}"]
    lines = "init\nmock kernel 1000\n"
    result = job.pmtap("run", *settings, "--", program("script"), input=lines, env={"MOCK": MOCK})
    assert "\ngemm " in result.stderr and "no regions" not in result.stderr
