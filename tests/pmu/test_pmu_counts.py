"""Exact instruction counts through the kernel's PMU driver, by register reads and by read()."""

import signal

import pytest
from harness import plain_build_only, regions
from machines import LAP, NOBODY, Case, on_both_paths

pytestmark = plain_build_only  # a sanitizer's instructions would be counted

# A region also holds some of pmtap's own instructions, so each is compared with a base. After a
# pause of 0.1 ms or so, read() comes with a check of the descriptor: long regions have a long base.
SHORT, LONG = [1, 2, 10], [10_000, 10_001, 400_000]
PAST_32_BITS = 2**32 // LAP * 5 // 4
MOST_OVERHEAD = 800
CALLS = 3


def assert_counts(machine, count_of, sizes, per_lap=LAP, edges=1):
    base, *others = sizes
    overhead = count_of(base) - base * per_lap
    assert 0 < overhead < edges * MOST_OVERHEAD
    for laps in others:
        assert count_of(laps) == machine.exactly(laps * per_lap + overhead)


def assert_loops(machine, case, sizes, path=None):
    outcome = machine.run(case)
    assert_counts(machine, outcome.measured, sizes, CALLS * LAP, edges=CALLS)
    assert outcome.printed() == (2 * CALLS * len(sizes) if (path or case.path) == "read" else 0)
    assert {outcome.regions()[str(laps)]["calls"] for laps in sizes} == {CALLS}


@pytest.mark.parametrize("case", on_both_paths("work", "loops", CALLS, *SHORT))
def test_short_regions(machine, case):
    assert_loops(machine, case, SHORT)


@pytest.mark.parametrize("case", on_both_paths("work", "loops", CALLS, *LONG))
def test_long_regions(machine, case):
    assert_loops(machine, case, LONG)


@pytest.mark.parametrize("case", on_both_paths("work", "loops", CALLS, *LONG, uid=NOBODY))
def test_an_unprivileged_user(guest, case):
    assert_loops(guest, case, LONG)


# These two are how a machine with a PMU of its own finds out its paths, and gets to read().
PAGES_REFUSED = Case("work", "loops", CALLS, *LONG, env={"REFUSE_COUNTER_PAGES": 1})


def test_read_stands_in_when_the_counters_pages_are_refused(guest):
    assert_loops(guest, PAGES_REFUSED, LONG, path="read")


@pytest.mark.parametrize("case", on_both_paths("work", "probe"))
def test_the_probe_tells_whether_registers_may_be_read(guest, case):
    assert guest.run(case).stdout == f"{case.path}\n"


@pytest.mark.parametrize("case", on_both_paths("work", "nested", *LONG))
def test_nested_regions(machine, case):
    measured = machine.run(case).measured
    assert_counts(machine, lambda laps: measured(f"{laps}/inner"), LONG, 2 * LAP)
    assert_counts(machine, measured, LONG, 7 * LAP, edges=5)


TEAM = [10_000, 200_000, 300_000, 400_000]


@pytest.mark.parametrize("case", on_both_paths("work", "threads", *TEAM))
def test_each_thread_counts_only_its_own_work(machine, case):
    outcome = machine.run(case)
    assert_counts(machine, outcome.measured, TEAM, edges=2)
    threads = outcome.job.process("--by", "thread")["threads"]
    names = sorted(sorted(regions(thread)) for thread in threads if thread["regions"])
    assert names == [[str(laps), "first"] for laps in TEAM]


@pytest.mark.parametrize("case", on_both_paths("work", "loops", 1, LONG[0], PAST_32_BITS))
def test_a_region_of_more_than_32_bits(machine, case):
    assert_counts(machine, machine.run(case).measured, [LONG[0], PAST_32_BITS])


SEALED = {path: Case("work", "sealed", 1000, path=path) for path in ("registers", "read")}


def test_register_reads_make_no_system_call(machine):
    outcome = machine.run(SEALED["registers"])
    assert outcome.regions()["sealed"]["calls"] == 1000
    assert 1000 * LAP < outcome.measured("sealed") < 1000 * (LAP + MOST_OVERHEAD)


def test_the_filter_that_proves_it_stops_a_read(machine):
    machine.run(SEALED["read"], status=-signal.SIGSYS)
