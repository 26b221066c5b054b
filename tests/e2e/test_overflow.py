"""A full buffer: exact losses with `drop`, and none with `wait`."""

import pytest
import timeline
from harness import calls


def test_kept_and_dropped_add_up_and_the_cure_is_named(job):
    job.script("begin main; pairs 100000; end main", buffer_size="4K")
    report, trace = job.report(), timeline.export(job)
    (process,) = report["processes"]
    assert calls(process) == {"main": 1, "main/pair": 100_000}
    assert process["dropped"] > 0 and len(trace.regions) + process["dropped"] == 100_001
    assert trace.named("main")[0].flags == set()
    assert sum(each.args["regions"] for each in trace.of("loss")) == process["dropped"]
    assert "buffer_size" in "\n".join(report["warnings"])


def test_the_named_cure_works(job):
    job.script("pairs 100000", buffer_size="4M")
    assert job.process()["dropped"] == 0


@pytest.mark.parametrize("threads", [1, 6])
def test_waiting_loses_nothing(job, threads):
    lines = [line for n in range(threads) for line in (f"on {n}", "begin main", "pairs 15000")]
    job.script(lines, buffer_size="4K", when_full="wait", max_threads=threads)
    process, trace = job.process(), timeline.export(job)
    assert process["dropped"] == 0 and len(trace.regions) == 15001 * threads
    stalls = trace.of("stall")
    assert len(stalls) == process["losses"].get("stalls", 0)
    stalled = process["losses"].get("stall_ns", 0)
    shown = sum(each.duration for each in stalls)
    assert shown == pytest.approx(stalled, rel=1e-3, abs=len(stalls))


def test_more_threads_than_blocks(job):
    lines = [line for n in range(12) for line in (f"on {n}", "begin main", "pairs 100")]
    job.script(lines, buffer_size="1K")
    process = job.process()
    assert calls(process) == {"main": 12, "main/pair": 1200}
    assert len(timeline.export(job).regions) + process["dropped"] == 1212


def test_a_tag_never_lands_on_another_region(job):
    call = ["begin a", "tag_int n 1", "end a"]
    job.script(["begin main", *call * 5000, "end main"], buffer_size="1K")
    assert timeline.export(job).named("main")[0].args == {}


def test_the_loss_of_a_thread_without_a_block_ends_with_its_last_drop(job):
    holders = [line for n in range(4) for line in (f"on {n}", "begin main")]
    job.script([*holders, "on 4", "pairs 10", "join 4", "on 0", "mark later"], buffer_size="1K")
    trace = timeline.export(job)
    (loss,) = trace.of("loss")
    assert loss.args["regions"] == 10 and loss.end < trace.marks[0].begin
