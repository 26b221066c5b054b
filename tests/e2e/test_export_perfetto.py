"""The real Perfetto reads an exported trace exactly as tests/support/timeline.py does."""

import csv
import io
import random

import timeline
from harness import ROOT, missing, require
from message_recording import Clock, World, receive, send
from timeline_recording import ACTIVITY, KERNEL, Process, training

NOT_INSTALLED = 3
COMPLAINTS = """select name, value from stats where value > 0 and (severity in ('error','data_loss')
    or name glob '*_errors' or name = 'tokenizer_skipped_packets')"""
SLICES = """select category, ifnull(s.name, ''), ts, dur, depth, ifnull(p.name, ''), ifnull(tid, 0)
    from slice s left join thread_track tt on tt.id = s.track_id left join thread t using (utid)
    left join process_track pt on pt.id = s.track_id
    left join process p on p.upid = ifnull(t.upid, pt.upid)"""
ARGUMENTS = """select ts, substr(key, 7), ifnull(int_value, string_value)
    from slice join args using (arg_set_id) where category in ('region', 'activity', 'message')
    and key glob 'debug.*'"""
COUNTERS = """select p.name, t.name, ts, value from counter c
    join process_counter_track t on t.id = c.track_id join process p using (upid)"""
FLOWS = """select a.ts, a.name, b.ts, b.name
    from flow join slice a on a.id = slice_out join slice b on b.id = slice_in"""


def query(job, *statements, trace="trace.pftrace"):
    require("node")
    tool = ROOT / "tests/tools/perfetto-query"
    result = job.run(tool, job.dir / trace, *statements, status=None)
    if result.returncode == NOT_INSTALLED:
        missing("Perfetto (run tests/tools/perfetto-install)")
    assert result.returncode == 0, result.stderr
    tables = [csv.reader(io.StringIO(table)) for table in result.stdout.split("\n\n")]
    return [sorted(list(table)[1:]) for table in tables]


def as_text(rows):
    return sorted([str(cell) for cell in row] for row in rows)


def assert_perfetto_agrees(job, trace):
    complaints, slices, arguments, counters, flows = query(
        job, COMPLAINTS, SLICES, ARGUMENTS, COUNTERS, FLOWS
    )
    assert complaints == []
    assert slices == as_text(
        (s.kind, s.name, s.begin, s.duration, s.depth, s.process or "", s.tid or 0)
        for s in trace.slices + trace.instants
    )
    assert arguments == as_text(
        (s.begin, key, value)
        for s in trace.regions + trace.of("activity") + trace.of("message")
        for key, value in [*s.args.items(), *((f"({flag})", 1) for flag in s.flags)]
    )
    assert sorted((*row[:2], int(row[2]), float(row[3])) for row in counters) == sorted(
        (*track, *point) for track, points in trace.counters.items() for point in points
    )
    assert flows == as_text((a.begin, a.name, b.begin, b.name) for a, b in trace.flows)


def write_training(directory):
    """Three ranks whose pids and tids collide, as they do in containers."""
    for rank, pid in enumerate((1, 1, 2)):
        training(rank, pid).write(directory, name=f"{rank}.pmtap")


def write_launches(directory):
    """A rank that launches graphs in a region, across its end, and after it."""
    process = Process(rank=3, run_id="job")
    stream = process.track("stream 7", parent=process.track("GPU 0"))
    main = process.thread("main").begin(10, "solve").launch(10, 20, 1).end(20)
    main.launch(15, 30, 2).launch(30, 40, 3)
    for n in range(900):
        main.emit(ACTIVITY, stream, "_Z4gemmPfi", (50 + n, 51 + n), 0, 1 + n // 300, what=KERNEL)
    process.write(directory, name="3.pmtap")


def test_every_kind_of_event(job):
    write_training(job.out)
    write_launches(job.out)
    trace = timeline.export(job)
    assert (len(trace.regions), len(trace.flows), len(trace.counters)) == (43, 924, 9)
    assert_perfetto_agrees(job, trace)


def test_a_clipped_and_thinned_trace(job):
    write_training(job.out)
    trace = timeline.export(job, "--from", "27us", "--to", "70us", "--max-slices", "50")
    assert "left out" in trace.stderr and trace.flows
    assert_perfetto_agrees(job, trace)


def test_messages_to_a_receiver_that_waits_and_ones_that_take_no_time(job):
    world = World(2, hosts=["a", "b"], clocks={"b": Clock(offset=-(10**6))})
    for at in range(0, 2000, 100):
        world[1].call(at + 40, at + 41, "put", send(0, tag=at))
        world[0].call(at, at + 40 + at % 200 // 10, "get", receive(1, tag=at))
    world.write(job.out)
    trace = timeline.export(job)
    assert len(trace.flows) == 20 and all(a.begin < b.begin for a, b in trace.flows)
    assert_perfetto_agrees(job, trace)


def test_equal_times_deep_stacks_and_reused_ids(job):
    dice = random.Random(3)
    process = Process()
    thread = process.thread()
    for _ in range(255):
        thread.begin(0, "deep")
    thread.mark(0, "at the bottom")
    for time in range(255):
        thread.end(time // 2, unfinished=time < 3)
    for _ in range(3000):
        time = thread.time + dice.choice((0, 0, 1))
        if thread.stack and dice.random() < 0.52:
            thread.end(time)
        else:
            thread.begin(time, dice.choice(("a", "b", "")))
        thread.span(time - dice.randrange(4), time, "span")
    for n in range(1100):
        process.thread(tid=5 + n % 7, slot=1).region(n, n + 1, "task")
    process.write(job.out)
    assert_perfetto_agrees(job, timeline.export(job))
