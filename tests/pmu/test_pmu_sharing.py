"""More events than counters, and counters that others take away."""

import pytest
from harness import plain_build_only
from machines import LAP, instruction_events, on_both_paths

pytestmark = plain_build_only  # a sanitizer's instructions would be counted

SHORT, LONG = 100, 4_000_000
SIX, TWELVE = instruction_events(6), instruction_events(12)


def assert_estimate(metric, instructions):
    assert metric["status"] == "estimated", metric
    assert metric["value"] == pytest.approx(instructions, rel=0.01)
    assert 0 < metric["coverage"] < 1


def assert_never_counted(metric):
    assert (metric["status"], metric["value"]) == ("absent", None)
    assert "never had a hardware counter" in metric["reason"]


def metrics(machine, case, path, events):
    found = machine.run(case).regions()[str(path)]["metrics"]
    return [found[machine.spell(event)] for event in events]


MULTIPLEXED = on_both_paths("work", "loops", 1, SHORT, LONG, cpu_events=",".join(TWELVE))


@pytest.mark.parametrize("case", MULTIPLEXED)
def test_twelve_events_are_estimated_within_one_percent(machine, case):
    for metric in metrics(machine, case, LONG, TWELVE):
        assert_estimate(metric, LONG * LAP)


@pytest.mark.parametrize("case", MULTIPLEXED)
def test_twelve_events_on_six_counters_each_cover_half(guest, case):
    for metric in metrics(guest, case, LONG, TWELVE):
        assert metric["coverage"] == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("case", MULTIPLEXED)
def test_a_short_region_lacks_the_events_that_waited(machine, case):
    found = metrics(machine, case, SHORT, TWELVE)
    waited = [metric for metric in found if metric["value"] is None]
    if not waited and not machine.is_exact:
        pytest.skip("the kernel gave every event a turn within the short region")
    assert 0 < len(waited) < len(found)
    for metric in waited:
        assert_never_counted(metric)
    assert all(metric["value"] > 0 for metric in found if metric not in waited)


@pytest.mark.parametrize("case", on_both_paths("work", "watched", 1, LONG, cpu_events=",".join(SIX)))
def test_events_that_no_longer_fit_beside_a_pinned_one_take_turns(guest, case):
    for metric in metrics(guest, case, LONG, SIX):
        assert_estimate(metric, LONG * LAP)


# Such a region begins with a register read and ends with read(), so that the two must agree on
# the count itself. Between two register reads, an error such as a lost sign cancels out.
@pytest.mark.parametrize(
    "case",
    on_both_paths("work", "robbed", LONG // 4, LONG // 2)
    + on_both_paths("work", "robbed", LONG * 3, LONG),
    ids=["registers", "read", "registers-past-32-bits", "read-past-32-bits"],
)
def test_pinned_events_take_the_counters_in_mid_region(machine, case):
    before, after = map(int, case.arguments[1:])
    outcome = machine.run(case)
    robbed = outcome.metric("robbed")
    assert_estimate(robbed, (before + after) * LAP)
    assert robbed["coverage"] == pytest.approx(before / (before + after), rel=0.01)
    assert_never_counted(outcome.metric("without"))
    assert outcome.measured("restored") == pytest.approx(after * LAP, rel=1e-4)
