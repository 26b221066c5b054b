"""Calls recorded through pmtap_hook.h."""

import signal

import pytest
import timeline
from harness import calls, regions

ROUNDS = 500
TOTALS = {"exchange": ROUNDS, "exchange/poll": 4 * ROUNDS, "exchange/put": ROUNDS}


def test_vain_polls_are_in_the_totals_and_not_on_the_timeline(job):
    job.record("hook_calls", ROUNDS)
    assert calls(job.process()) == TOTALS
    assert job.process()["dropped"] == 0
    trace = timeline.export(job)
    assert [len(trace.named(name)) for name in ("poll", "put")] == [ROUNDS, ROUNDS]


@pytest.mark.parametrize(
    "settings", [{"timeline": "off"}, {"buffer_size": "4K"}, {"timeline_min_duration": "1s"}]
)
def test_totals_do_not_depend_on_the_timeline(job, settings):
    job.record("hook_calls", ROUNDS, **settings)
    assert calls(job.process()) == TOTALS


def test_what_is_kept_and_what_is_dropped_add_up(job):
    job.record("hook_calls", 20000, buffer_size="4K")
    dropped = job.process()["dropped"]
    assert dropped and len(timeline.export(job).regions) + dropped == 3 * 20000


def test_a_call_reads_no_counters(job, perf):
    job.record("hook_calls", ROUNDS, backends="cpu", cpu_events="page-faults")
    faults = {path: row["metrics"]["page-faults"] for path, row in regions(job.process()).items()}
    assert faults["exchange"]["status"] == "measured"
    assert faults["exchange/put"]["status"] == faults["exchange/poll"]["status"] == "absent"


def test_a_killed_process_shows_the_call_that_it_was_in(job):
    job.record("hook_calls", ROUNDS, "killed", status=-signal.SIGKILL)
    process = job.process()
    assert calls(process) == {**TOTALS, "stuck": 1}
    assert (regions(process)["stuck"]["unfinished"], process["dropped"]) == (1, 0)


def test_an_invalid_handle_is_counted_and_ignored(job):
    job.record("hook_calls", 1, "invalid")
    assert job.process()["losses"]["bad_arguments"] == 2


def test_nothing_is_recorded_unless_it_is_asked_for(job):
    job.record("hook_calls", ROUNDS, output=None, backends=None)
    assert not list(job.dir.iterdir())
