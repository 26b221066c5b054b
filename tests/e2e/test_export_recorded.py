"""`pmtap export` on what the library really records."""

import shutil
from collections import Counter

import pytest
import timeline
from harness import program, regions
from test_export_perfetto import assert_perfetto_agrees


def test_the_timeline_agrees_with_the_program_and_the_report(job):
    job.record("export_work", 3, 100)
    trace, reported = timeline.export(job), regions(job.process())
    assert trace.stderr == "" and not any(s.flags for s in trace.slices)
    assert Counter(s.path for s in trace.regions) == {p: r["calls"] for p, r in reported.items()}
    for path, region in reported.items():
        total = sum(s.duration for s in trace.regions if s.path == path)
        assert total == pytest.approx(region["time_ns"], rel=0.01, abs=region["calls"])
    iterations = trace.named("iteration")
    assert [s.args for s in iterations] == [{"step": n, "file": r"a\x0a\xff"} for n in range(3)]
    assert len({s.tid for s in trace.named("worker")}) == 3
    for step, iteration, span in zip(trace.of("step"), iterations, trace.of("span"), strict=True):
        assert step.begin <= iteration.begin <= span.begin <= span.end <= iteration.end <= step.end
    assert [mark.path for mark in trace.marks] == ["main/iteration/done"] * 3
    assert [value for _, value in trace.counter("residual")] == [1, 1 / 2, 1 / 3]


def test_perfetto_reads_a_real_recording(job):
    job.record("export_work", 6, 100, backends="system", schedule_skip_first=2, schedule_active=9)
    trace = timeline.export(job)
    assert len(trace.named("call")) == 800 and len(trace.counters) > 1
    assert_perfetto_agrees(job, trace)


def test_steps_of_a_schedule(job):
    job.record("export_work", 9, 1, schedule_wait=1, schedule_warmup=1, schedule_active=2)
    trace = timeline.export(job)
    assert [s.args["step"] for s in trace.named("iteration")] == [2, 3, 6, 7]
    assert [s.flags for s in trace.named("main")] == [{"clipped begin", "clipped end"}] * 2
    assert [s.args["step"] for s in trace.of("phase") if s.name == "active"] == [2, 6]
    chosen = timeline.export(job, "--steps", "3-6")
    assert [s.args["step"] for s in chosen.named("iteration")] == [3, 6]


def test_ranks_without_a_timeline(job):
    for rank in range(2):
        launcher = {"RANK": rank, "WORLD_SIZE": 2}
        job.record("export_work", 1, 1, env=launcher, run_id="job", timeline_ranks=1)
    trace = timeline.export(job)
    assert {s.process[:6] for s in trace.regions} == {"rank 1"}
    assert "without a timeline: 1 of 2" in trace.stderr


def overflow(job, loss, **settings):
    """Records until the program has outrun the drain, which is up to the scheduler."""
    for _ in range(50):
        job.record("export_work", 2, 10_000, buffer_size="32K", max_threads=4, **settings)
        process = job.process()
        if process["losses"].get(loss):
            return timeline.export(job), process
        shutil.rmtree(job.out)
    pytest.fail("the buffer never filled")


def test_every_dropped_region_is_shown_as_lost(job):
    trace, process = overflow(job, "buffer_regions")
    sent = sum(region["calls"] for region in process["regions"])
    assert len(trace.regions) + process["dropped"] == sent and "buffer_size" in trace.stderr
    assert sum(loss.args["regions"] for loss in trace.of("loss")) == process["dropped"]


def test_waiting_loses_nothing_and_shows_its_stalls(job):
    trace, process = overflow(job, "stalls", when_full="wait")
    assert len(trace.named("call")) == 40_000 and trace.of("loss") == []
    waited = sum(stall.duration for stall in trace.of("stall"))
    assert waited == pytest.approx(process["losses"]["stall_ns"], rel=0.01)


@pytest.mark.parametrize("is_killed", [False, True], ids=["running", "killed"])
def test_a_job_that_has_not_ended(job, is_killed):
    held = job.start(program("export_work"), 2, 10, "hold", env=job.settings())
    assert held.stdout.readline() == "holding\n"
    if is_killed:
        held.kill()
        held.wait()
    trace = timeline.export(job)
    assert len(trace.named("call")) == 40 and trace.of("loss") == []
    assert [s.path for s in trace.regions if s.flags == {"unfinished"}] == ["main", "main/hold"]
    assert ("still running" in trace.notes) != is_killed
    assert [s.name for s in timeline.export(job, "--steps", "2").regions] == ["main", "hold"]
