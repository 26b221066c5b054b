"""The note on CPU time that no thread's counters saw."""

import pytest
from recording import OF_PROCESS, OF_THREAD, SAMPLE, Recording
from report_text import text_of

MS = 10**6
NOTE = "counters miss threads without regions, which used at least {}% of the CPU time{} ({})"
JOIN = "give them regions with pmtap_begin_in"
CURES = f"set cpu.scope = process, or {JOIN}"


def write(job, cpu=800, lasts=200, threads=1, own=0, busy=None, rank=None, **counter):
    """Times are in ms. Each of `threads` is in a region throughout, with a task-clock of `busy`."""
    process = Recording(rank, 0 if rank is None else 2, ticks=lasts * MS, run_id="job")
    process.counter("faults" if busy is None else "task-clock", **{"scope": OF_THREAD, **counter})
    for slot in range(threads):
        process.region("solve", lasts * MS, slot=slot, values=[(busy or 1) * MS])
    cpu_time = process.metric("cpu-time", "ns", by="system", scope=OF_PROCESS)
    process.tally(SAMPLE, cpu_time, [0, cpu * MS])
    process.cost(1, cpu_ns=own * MS)
    process.write(job.out)


@pytest.mark.parametrize(
    "process, share, cure",
    [
        ({}, 75, CURES),
        ({"threads": 2}, 50, CURES),
        ({"lasts": 800, "busy": 200}, 75, CURES),
        ({"by": "papi"}, 75, JOIN),
    ],
    ids=["master alone", "half the team", "on one core", "another backend"],
)
def test_a_team_without_regions_gets_one_note(job, process, share, cure):
    write(job, **process)
    note = NOTE.format(share, "", cure)
    assert job.report()["warnings"] == [note]
    assert " ".join(text_of(job).split()).count(f"Note: {note}") == 1


def test_ranks_share_the_note(job):
    write(job, rank=0)
    write(job, rank=1, cpu=200)
    assert job.report()["warnings"] == [NOTE.format(75, " in 1 of 2 processes", CURES)]


@pytest.mark.parametrize(
    "process",
    [
        {"threads": 4},
        {"threads": 0},
        {"cpu": 290},
        {"own": 600},
        {"cpu": 40, "lasts": 10},
        {"scope": OF_PROCESS},
        {"status": -1, "reason": "no PMU"},
    ],
    ids=["whole team", "no regions", "a little", "pmtap's", "short", "process scope", "absent"],
)
def test_no_note_without_much_that_the_counters_miss(job, process):
    write(job, **process)
    assert job.report()["warnings"] == []
