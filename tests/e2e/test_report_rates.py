"""The time that `pmtap report` divides by, over threads and over ranks, from known files."""

import pytest
from harness import regions
from pytest import approx
from recording import COUNT, Recording
from report_text import row, table, text_of, words

MS = 10**6
IN_TURN = "if they took turns, times are longer and rates lower"


class Process(Recording):
    """Times are in ms. Each thread takes 1,000 faults and counts 500 items in a second."""

    def __init__(self, lasts, rank=None, has_faults=True):
        super().__init__(rank, 0 if rank is None else 2, ticks=lasts * MS, run_id="job")
        self.has_faults = has_faults
        self.counter("task-clock", unit="ns")
        if has_faults:
            self.counter("faults")
        self.formula("rate", "faults / seconds", {"faults": "faults"}, by="cpu")
        self.formula("twice", "2 * faults", {"faults": "faults"}, by="cpu")
        inputs = {"faults": "faults", "clock": "task-clock"}
        self.formula("gap", "clock / faults / 1000000", inputs, by="cpu")

    def spend(self, name, ms, begin, end, **more):
        values = [ms * MS, ms] if self.has_faults else [ms * MS]
        node = self.region(name, ms * MS, 2, values=values, within=(begin * MS, end * MS), **more)
        if self.has_faults:
            self.tally(COUNT, "items", [ms / 2], up=node)
        return node

    def take_turns(self, **more):
        """Four threads have two turns of 20 ms each."""
        for turn in range(4):
            self.spend("work", 40, 20 * turn, 20 * turn + 100, slot=turn + 1, **more)
        return self


def test_rates_are_estimates_if_threads_may_have_taken_turns(job):
    Process(170).take_turns().write(job.out)
    work = regions(job.process())["work"]
    assert (work["elapsed_ns"], work["max_elapsed_ns"]) == (40 * MS, 160 * MS)
    rate, twice = work["formulas"]["rate"], work["formulas"]["twice"]
    assert (rate["value"], rate["status"]) == (approx(4000), "estimated")
    assert IN_TURN in rate["reason"]
    assert twice == {"value": 320, "status": "measured"}
    assert table(job, "regions")[0]["formula_status:rate"] == "estimated"
    cells = row(text_of(job), "work")
    assert [cells[key] for key in ("rate", "items/s", "CPUs")] == ["~4000", "~2000", "~4.00"]
    assert IN_TURN in words(job)
    assert "~" not in text_of(job, "--by", "thread")


@pytest.mark.parametrize(
    "stays, most, status",
    [
        ([(100, 0, 100), (100, 4, 104)], 104, "measured"),
        ([(100, 0, 100), (100, 6, 106)], 106, "estimated"),
        ([(10, 0, 10), (10, 0, 10), (20, 90, 110), (20, 90, 110)], 30, "measured"),
        ([(100, 0, 200), (3, 50, 150)], 103, "measured"),
    ],
    ids=["together", "staggered", "two teams", "small helper"],
)
def test_the_upper_bound_is_the_lesser_of_the_sum_and_the_stretch(job, stays, most, status):
    process = Process(200)
    for slot, stay in enumerate(stays):
        process.spend("work", *stay, slot=slot)
    process.write(job.out)
    (work,) = job.process()["regions"]
    assert (work["max_elapsed_ns"], work["formulas"]["rate"]["status"]) == (most * MS, status)


@pytest.mark.parametrize("view", [(), ("--flat",), ("--root", "work")])
@pytest.mark.parametrize(
    "master_ends, most, status", [(160, 41, "measured"), (150, 160, "estimated")]
)
def test_a_context_bounds_the_work_that_does_not_outlast_it(job, view, master_ends, most, status):
    process = Process(170)
    solve = process.spend("solve", 41, 0, master_ends)
    process.take_turns(context=solve).write(job.out)
    (work,) = (each for each in job.process(*view)["regions"] if each["path"][-1] == "work")
    assert (work["max_elapsed_ns"], work["formulas"]["rate"]["status"]) == (most * MS, status)


@pytest.mark.parametrize(
    "lasts, finding",
    [
        (160, "work has a self time of at least 40.0 ms, 25% of the run."),
        (400, "At least 60% of the run is outside every region."),
    ],
)
def test_findings_hold_whether_or_not_threads_took_turns(job, lasts, finding):
    Process(lasts).take_turns().write(job.out)
    assert f"Look here first {finding} Milliseconds" in words(job)


@pytest.mark.parametrize(
    "other, finding", [(160, None), (200, "Rank 1 spends at least 40.0 ms longer than rank 0")]
)
def test_a_gap_between_ranks_is_taken_from_the_upper_bound(job, other, finding):
    Process(200, rank=0).take_turns().write(job.out)
    process = Process(200, rank=1)
    process.spend("work", other, 0, other)
    process.write(job.out)
    assert finding in words(job) if finding else "longer than rank" not in words(job)


def test_a_rate_takes_the_time_of_the_ranks_that_have_its_input(job):
    for rank, ms in enumerate((100, 900)):
        process = Process(1000, rank, has_faults=rank == 0)
        process.spend("work", ms, 0, ms)
        process.write(job.out)
    cells = row(text_of(job), "work")
    shown = [cells[key] for key in ("total", "rate", "items/s", "gap", "CPUs")]
    assert shown == ["0.500", "~1000", "500", "~1", "1.00"]
