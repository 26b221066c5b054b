"""`pmtap export --format chrome` is strict JSON, and holds what the Perfetto trace holds."""

import collections
import json

import pytest
import timeline
from harness import plain_build_only
from message_recording import World, receive, send
from recording import LEVEL
from test_export_perfetto import COMPLAINTS, FLOWS, as_text, query, write_launches, write_training
from timeline_recording import ACTIVITY, VALUES, Process


def refuse(constant):
    raise ValueError(constant)


def unique(pairs):
    assert len(dict(pairs)) == len(pairs)
    return dict(pairs)


def export(job, *arguments):
    job.pmtap("export", "--format", "chrome", "-o", "trace.json", *arguments, job.out)
    text = (job.dir / "trace.json").read_bytes().decode()
    return json.loads(text, parse_constant=refuse, object_pairs_hook=unique)["traceEvents"]


def slices_in(events):
    stacks, slices = collections.defaultdict(list), []
    for event in sorted(events, key=lambda each: each["ts"]):
        stack = stacks[event["pid"], event["tid"]]
        if event["ph"] in "Bi":
            stack.append(event)
        if event["ph"] in "Ei":
            first = stack.pop()
            times = (round(each["ts"] * 1000) for each in (first, event))
            arguments = {**first.get("args", {}), **event.get("args", {})}
            slices.append((first["cat"], first["name"], *times, len(stack), arguments))
    assert not any(stacks.values())
    return sorted(slices, key=lambda each: each[:5])


def assert_agrees(events, trace):
    expected = [
        (s.kind, s.name, s.begin, s.end, s.depth, {**s.args, **{f"({f})": True for f in s.flags}})
        for s in trace.slices + trace.instants
    ]
    assert slices_in(events) == sorted(expected, key=lambda each: each[:5])
    assert sorted(
        (e["name"], round(e["ts"] * 1000), e["args"]["value"]) for e in events if e["ph"] == "C"
    ) == sorted((name, *point) for (_, name), points in trace.counters.items() for point in points)


@pytest.mark.parametrize("selection", [(), ("--from", "27us", "--max-slices", "50")])
def test_every_kind_of_event(job, selection):
    write_training(job.out)
    assert_agrees(export(job, *selection), timeline.export(job, *selection))


def test_names_and_numbers_of_any_kind(job):
    process = Process(host=b"h\xff\"")
    thread = process.thread(b"t\n")
    for time, name in enumerate([b"a\0b", b"\xff\n", 'q"\\', "区域\u2028", "", '"' * 4096]):
        thread.begin(2 * time, name).tag(2 * time, name, name).tag(2 * time, "n", -(2**63))
        thread.mark(2 * time, name).gauge(2 * time, name, 1 / 3).end(2 * time + 1)
    thread.gauge(20, "bad", float("nan")).gauge(21, "bad", float("inf")).gauge(22, "big", 1e300)
    process.write(job.out)
    assert_agrees(export(job), timeline.export(job))


def test_a_key_that_comes_twice_keeps_both_values(job):
    process = Process()
    metric = process.metric("warps", "", LEVEL)
    thread = process.thread().emit(ACTIVITY, 0, "k", (1, 2), correlation=1, values=[(metric, 5)])
    thread.emit(VALUES, correlation=1, values=[(metric, 6)])
    process.write(job.out)
    (kernel,) = [each for each in export(job) if each.get("cat") == "activity"]
    assert kernel["args"] == {"warps": 5, "warps (2)": 6}


@pytest.mark.parametrize("selection, whole", [((), 2), (("--from", "50ns"), 1)])
def test_an_arrow_has_both_ends_or_neither(job, selection, whole):
    process = Process()
    main = process.thread().begin(0, "early")
    main.emit(ACTIVITY, 0, "a", (100, 110), main.token(1))
    main.emit(ACTIVITY, 0, "of a dropped call", (110, 120), main.token(8)).end(10)
    main.begin(200, "late").launch(210, 220, 5, main.token(1)).end(230)
    main.emit(ACTIVITY, 0, "b", (300, 310), correlation=5)
    process.write(job.out)
    events = export(job, *selection)
    starts, ends = (sorted(e["id"] for e in events if e["ph"] == phase) for phase in "sf")
    assert starts == ends and len(ends) == whole


def test_an_arrow_whose_end_is_written_first_is_kept(job):
    """A launch beside its thread's regions is sorted with the kernels, and clocks may disagree."""
    process = Process()
    main = process.thread().region(0, 100, "solve").launch(50, 150, 1)
    main.emit(ACTIVITY, 0, "k", (40, 200), correlation=1)
    process.write(job.out)
    flows = [(e["ph"], round(e["ts"] * 1000)) for e in export(job) if e["ph"] in "sf"]
    assert flows == [("s", 50), ("f", 40)]


def test_a_full_disk_fails(job):
    write_training(job.out)
    stderr = job.pmtap("export", "--format", "chrome", "-o", "/dev/full", job.out, status=1).stderr
    assert "cannot write /dev/full: No space left on device" in stderr


@plain_build_only
def test_perfetto_reads_it_to_the_nanosecond(job):
    write_training(job.out)
    write_launches(job.out)
    world = World(2, run_id="messages")
    for at in range(1001, 1400, 20):
        world[1].call(at + 5, at + 9, "put", send(0))
        world[0].begin(at, "outer").call(at, at + 10, "get", receive(1)).end(at + 10)
    world.write(job.out)
    trace = timeline.export(job, "--run", "all")
    export(job, "--run", "all")
    slices = "select category, name, ts, dur, depth from slice"
    complaints, found, values, flows = query(
        job, COMPLAINTS, slices, "select ts, value from counter", FLOWS, trace="trace.json"
    )
    assert complaints == []
    assert found == as_text(
        (s.kind, s.name, s.begin, s.duration, s.depth) for s in trace.slices + trace.instants
    )
    assert sorted((int(time), float(value)) for time, value in values) == sorted(
        point for points in trace.counters.values() for point in points
    )
    assert flows == as_text((a.begin, a.name, b.begin, b.name) for a, b in trace.flows)
