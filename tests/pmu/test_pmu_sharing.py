"""More events than counters, and counters that others take away."""

import pytest
from harness import plain_build_only
from machines import LAP, Case, instruction_events, on_both_paths

pytestmark = plain_build_only  # a sanitizer's instructions would be counted

SHORT, LONG = [100, 101, 102], 4_000_000
SIX, TWELVE = instruction_events(6), instruction_events(12)
PAPI_NAMES = [
    f"{event}{modes}"
    for event in ("INST_RETIRED", "arm_n1::INST_RETIRED", "perf::INSTRUCTIONS")
    for modes in ("", ":u=1", ":k=0:u=1", ":u=1:k=0")
]


def assert_estimate(machine, metric, instructions):
    assert metric["status"] == "estimated", metric
    assert metric["value"] == pytest.approx(instructions, rel=machine.estimate_error)
    assert 0 < metric["coverage"] < 1


def assert_never_counted(metric):
    assert (metric["status"], metric["value"]) == ("absent", None)
    assert "never had a hardware counter" in metric["reason"]


def metrics(machine, case, path, events):
    found = machine.run(case).regions()[str(path)]["metrics"]
    return [found[machine.spell(event)] for event in events]


MULTIPLEXED = on_both_paths("work", "loops", 1, *SHORT, LONG, cpu_events=",".join(TWELVE))


@pytest.mark.parametrize("case", MULTIPLEXED)
def test_twelve_events_are_estimated(machine, case):
    for metric in metrics(machine, case, LONG, TWELVE):
        assert_estimate(machine, metric, LONG * LAP)


@pytest.mark.parametrize("case", MULTIPLEXED)
def test_twelve_events_on_six_counters_each_cover_half(guest, case):
    for metric in metrics(guest, case, LONG, TWELVE):
        assert metric["coverage"] == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("case", MULTIPLEXED)
def test_a_short_region_lacks_the_events_that_waited(machine, case):
    """Of several regions, since the kernel may rotate the events in one."""
    found = [metric for laps in SHORT for metric in metrics(machine, case, laps, TWELVE)]
    waited = [metric for metric in found if metric["value"] is None]
    assert 0 < len(waited) < len(found)
    for metric in waited:
        assert_never_counted(metric)
    # An event whose turn comes within the read at the edge runs, but sees no user instruction.
    measured = [metric["value"] for metric in found if metric["status"] == "measured"]
    assert measured and min(measured) > 0


STEPS, STEP_LAPS = 8, 10_000
BY_STEP = on_both_paths(
    "work", "steps", STEPS, STEP_LAPS, cpu_events=",".join(TWELVE), cpu_multiplex="step"
)


@pytest.mark.parametrize("case", BY_STEP)
def test_turns_by_step_estimate_a_region_of_every_step(guest, case):
    for metric in metrics(guest, case, "every", TWELVE):
        assert_estimate(guest, metric, STEPS * STEP_LAPS * LAP)
        assert metric["coverage"] == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("case", BY_STEP)
def test_turns_by_step_measure_a_region_in_its_own_steps_only(guest, case):
    first, second = TWELVE[:6], TWELVE[6:]
    for path, counted, waiting in (("even", first, second), ("odd", second, first)):
        for metric in metrics(guest, case, path, counted):
            assert metric["status"] == "measured", metric
            assert metric["value"] == pytest.approx(STEPS // 2 * STEP_LAPS * LAP, rel=0.001)
        for metric in metrics(guest, case, path, waiting):
            assert (metric["status"], metric["value"]) == ("absent", None)


PAPI_TWELVE = Case("work", "loops", 1, LONG, backends="papi", papi_events=",".join(PAPI_NAMES))


def test_papi_estimates_twelve_events(guest):
    for metric in metrics(guest, PAPI_TWELVE, LONG, PAPI_NAMES):
        assert_estimate(guest, metric, LONG * LAP)


WATCHED = on_both_paths("work", "watched", 1, LONG, cpu_events=",".join(SIX))


@pytest.mark.parametrize("case", WATCHED)
def test_events_that_no_longer_fit_beside_a_pinned_one_take_turns(guest, case):
    for metric in metrics(guest, case, LONG, SIX):
        assert_estimate(guest, metric, LONG * LAP)


# Such a region begins with a register read and ends with read(), so that the two must agree on
# the count itself. Between two register reads, an error such as a lost sign cancels out.
@pytest.mark.parametrize(
    "case",
    on_both_paths("work", "robbed", LONG // 4, LONG // 2)
    + on_both_paths("work", "robbed", LONG * 3, LONG, label="past-32-bits-"),
)
def test_pinned_events_take_the_counters_in_mid_region(machine, case):
    before, after = map(int, case.arguments[1:])
    outcome = machine.run(case)
    robbed = outcome.metric("robbed")
    assert_estimate(machine, robbed, (before + after) * LAP)
    share = before / (before + after)
    assert robbed["coverage"] == pytest.approx(share, rel=machine.estimate_error)
    assert_never_counted(outcome.metric("without"))
    assert outcome.measured("restored") == pytest.approx(after * LAP, rel=1e-4)
