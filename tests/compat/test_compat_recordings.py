"""A recording that a release stored opens, whole, in every later one, and by docs/format.md."""

from collections import Counter, defaultdict

import frozen
import pytest
import second_reader
from harness import fake, plain_build_only, regions

pytestmark = plain_build_only  # the same files, and the sanitizers' lanes are the longest
GOLDEN = sorted(path for version in frozen.VERSIONS for path in version.glob("recordings/*"))
each_golden = pytest.mark.parametrize("golden", GOLDEN, ids=lambda p: f"{p.parts[-3]}-{p.name}")


@each_golden
def test_it_gives_the_values_that_it_gave(job, golden, demangler):
    expected = frozen.stored(golden.parent.parent / f"expected/{golden.name}.json")
    assert list(frozen.shortfalls(expected, frozen.contents(job, golden))) == []


@pytest.mark.parametrize("actual, is_enough", [
    ({"new": 1, "rows": [{"n": 3}, {"n": 1, "new": 1}, {"n": 1}], "t_ns": 101, "why": "x"}, True),
    ({"rows": [{"n": 1}], "t_ns": 100, "why": None}, False),
    ({"rows": [{"n": 1}, {"n": 2}], "t_ns": 100, "why": None}, False),
    ({"rows": [{"n": 1}, {"n": True}], "t_ns": 100, "why": None}, False),
    ({"rows": [{"n": 1}, {"n": 1}], "t_ns": 110, "why": None}, False),
    ({"rows": [{"n": 1}, {"n": 1}], "t_ns": None, "why": None}, False),
    ({"rows": [{"n": 1}, {"n": 1}], "t_ns": 100}, False),
])
def test_values_may_grow_and_do_nothing_else(actual, is_enough):
    expected = {"rows": [{"n": 1}, {"n": 1}], "t_ns": 100, "why": None}
    assert (not list(frozen.shortfalls(expected, actual))) == is_enough


def test_together_they_hold_every_kind():
    processes = [each for golden in GOLDEN for each in second_reader.processes(golden)]
    files = [file for process in processes for file in process.files]
    events = [event for process in processes for event in process.events()]

    def names(layouts):
        return {layout.split()[0] for layout in layouts.values()}

    def field(what, name):
        return {getattr(record, name) for file in files for record in file.records[what]}

    assert {chunk.kind for file in files for chunk in file.chunks} == {1, 2, 3, 4}
    assert {what for file in files for what in file.records} == names(second_reader.RECORDS)
    assert {event.what for event in events} == names(second_reader.EVENTS)
    assert {event.kind for event in events if event.what == "backend"} == set(range(1, 7))
    assert field("tally", "kind") == set(range(3, 13))
    assert field("process", "ending") == field("region", "showing") == {0, 1, 2}
    assert any(thread.edges for file in files for thread in file.records["thread"])
    assert {file.properties.get("origin") for file in files} == {None, "imported", "joined"}


def assert_same_totals(process, reported):
    head, by_path = process.head, defaultdict(list)
    for node, region in process.nodes.items():
        by_path["/".join(process.path(node))].append(region)
    assert reported["rank"] == (head.rank - 1 if head.rank else None)
    assert reported["ended"] in [("running", "truncated"), ("clean",), ("recovered",)][head.ending]
    assert reported["time_ns"] == pytest.approx(process.duration_ns(head.end - head.start), abs=2)
    assert reported["dropped"] == sum(process.losses.get(kind, 0) for kind in (0, 2, 4))
    masters = {"/".join(process.path(region.context)) for region in process.nodes.values()}
    assert regions(reported).keys() == by_path.keys()
    for path, row in regions(reported).items():
        nodes = by_path[path]
        assert row["calls"] == sum(region.calls for region in nodes)
        assert row["unfinished"] == sum(region.unfinished for region in nodes)
        time = sum(process.duration_ns(region.ticks) for region in nodes)
        assert row["time_ns"] == pytest.approx(time, abs=2 * len(nodes))
        if not any(master.startswith(path) for master in masters):
            assert_same_counters(process, nodes, row["metrics"])


def assert_same_counters(process, nodes, reported):
    def total(metric_id):
        return sum(process.counters(region)[metric_id][0] for region in nodes)

    for metric in map(process.metrics.get, process.counters(nodes[0])):
        value = reported.get(metric.name, {}).get("value")
        if value:
            share = total(metric.running) / total(metric.enabled) if metric.enabled else 1
            assert value == pytest.approx(total(metric.id) * (metric.scale or 1) / share)


def assert_same_tallies(process, reported):
    def total(kind, field):
        sums = Counter()
        for tally in process.records["tally"]:
            if tally.kind == kind and tally.name:
                sums[process.names[tally.name]] += getattr(tally, field)
        return +sums

    def listed(key, field):
        return sum((Counter({row["name"]: row[field]}) for row in reported[key]), Counter())

    assert total(3, "sum") == {name: each["value"] for name, each in reported["counts"].items()}
    assert total(4, "count") == listed("gauges", "count")
    assert total(6, "count") == listed("spans", "count")
    assert sorted(total(8, "sum").values()) == sorted(listed("activities", "time_ns").values())
    assert total(9, "count") == listed("stray_ends", "count")
    assert ({(file.path, file.read_bytes, file.written_bytes) for file in process.records["file"]
             if file.read_bytes or file.written_bytes}
            <= {(row["path"], row["bytes_read"], row["bytes_written"])
                for row in reported["files"] or ()})


def assert_same_timeline(process, trace, origin):
    def time(ticks):
        return process.time_ns(ticks) - origin

    def assert_same(category, own, name_of=lambda event: event["name"]):
        exported = sorted((name_of(event), event["begin"], event["end"]) for event in trace
                          if (event["pid"], event.get("cat")) == (process.head.pid, category))
        assert len(own) == len(exported)
        for mine, theirs in zip(sorted(own), exported):
            assert mine[0] == theirs[0] and max(abs(mine[i] - theirs[i]) for i in (1, 2)) < 3

    def with_ending(event):
        flags = [flag for flag in ("clipped end", "unfinished") if f"({flag})" in event["args"]]
        return event["name"], flags[0].split()[0] if flags else "end"

    slices = [each for stream in process.timeline().values() for each in stream.slices]
    assert_same("region", [((process.path(node)[-1], how), time(begin), time(end))
                           for node, begin, end, how in slices], with_ending)
    events = process.events()
    assert_same("mark", [(e.text, time(e.time), time(e.time)) for e in events if e.what == "mark"])
    assert_same("span", [(process.names[e.name], time(e.time - e.since - e.ticks),
                          time(e.time - e.since)) for e in events if e.what == "span"])
    assert_same("activity", [("", e.begin_ns - origin, e.end_ns - origin) for e in events
                             if e.what == "backend" and e.kind == 2], lambda event: "")


def assert_readers_agree(job, directory):
    processes = second_reader.processes(directory)
    reported = {each["pid"]: each for each in frozen.report_of(job, directory)["processes"]}
    assert sorted(reported) == sorted(process.head.pid for process in processes)
    trace = frozen.trace_of(job, directory)
    origin = min(process.head.start_ns for process in processes)
    for process in processes:
        assert_same_totals(process, reported[process.head.pid])
        assert_same_tallies(process, reported[process.head.pid])
        assert_same_timeline(process, trace, origin)
    return processes


@each_golden
def test_a_reader_made_from_the_document_agrees(job, golden):
    assert_readers_agree(job, frozen.unpack(job, golden))


def test_the_readers_agree_on_a_checkpoint_and_across_a_gap(job):
    recordings = frozen.VERSIONS[0] / "recordings"
    killed, many = (frozen.unpack(job, recordings / name) for name in ("killed", "many"))
    next(killed.glob("*-recovered.pmtap")).unlink()
    assert_readers_agree(job, killed)

    (path,) = many.iterdir()
    chunks = [each for each in second_reader.File(path).chunks if each.kind == 2]
    lost = max(chunks[1:-1], key=lambda chunk: len(chunk.payload)).payload
    path.write_bytes(path.read_bytes().replace(lost, bytes(len(lost))))
    (process,) = assert_readers_agree(job, many)
    assert 0 < sum(len(stream.slices) for stream in process.timeline().values()) < 1200


def test_the_document_has_all_that_this_build_writes(job):
    job.script("begin a; tag_int n 1; mark m; gauge g 1; mock work 5; end a; step; flush",
               backends=fake("mock"))
    (process,) = assert_readers_agree(job, job.out)
    assert None not in process.records
    records = [record for kind in process.records.values() for record in kind]
    assert {record.surplus for record in records + process.events()} == {""}
