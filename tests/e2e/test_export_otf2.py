"""`pmtap export --format otf2`, as otf2-print reads it."""

import collections
import random
import resource

import mpi_jobs
import otf2_archive
import pytest
import timeline
from harness import plain_build_only
from message_recording import AMONG_SOME, FROM_ROOT, Clock, World, collective, receive, send
from test_export_faults import garble
from timeline_recording import ACTIVITY, COPY, KERNEL, Process, training

REGIONS = ("region", "span", "activity", "launch")


def assert_agrees_with_perfetto(job, archive, *selection):
    trace = timeline.export(job, *selection)
    assert sorted(s[:4] for s in archive.slices) == sorted(
        (s.name, s.begin, s.end, s.path) for kind in REGIONS for s in trace.of(kind)
    )
    assert sorted((*marker[:2], marker[3].split(", ")[0]) for marker in archive.markers) == sorted(
        (s.begin, s.duration, s.name.split(", ")[0])
        for s in trace.slices + trace.instants
        if s.kind not in (*REGIONS, "message")
    )
    assert sorted((name, points) for (_, name), points in archive.metrics.items()) == sorted(
        (name, [(time, pytest.approx(value, rel=1e-5)) for time, value in points])
        for (_, name), points in trace.counters.items()
    )


def assert_agrees_with_the_report(job, archive):
    """Each edge is rounded to a nanosecond, and a total only once."""
    found = collections.defaultdict(list)
    for each in archive.slices:
        found[each.location.group, each.path].append(each.end - each.begin)
    for number, process in enumerate(job.report()["processes"]):
        for region in process["regions"]:
            durations = found.pop((number, "/".join(region["path"])), [])
            if not region["path"][-1].startswith(("MPI_Test", "MPI_Improbe", "MPI_Iprobe")):
                assert len(durations) == region["calls"]
                assert sum(durations) == pytest.approx(region["time_ns"], 1e-3, len(durations))
    assert not found


@pytest.mark.parametrize("selection", [(), ("--from", "27us", "--to", "70us")])
def test_killed_ranks_with_every_kind_of_event(job, selection):
    for rank in range(2):
        training(rank).write(job.out, name=f"{rank}.pmtap")
    archive = otf2_archive.export(job, *selection)
    assert_agrees_with_perfetto(job, archive, *selection)
    assert {s.attributes["file"] for s in archive.slices if s.name == "forward"} == {'a "b"'}
    flags = {"(clipped begin)", "(clipped end)" if selection else "(unfinished)"}
    assert [set(s.attributes) for s in archive.slices if s.name == "train"] == [flags] * 2
    groups = archive.definitions["LOCATION_GROUP"]
    assert '"rank 1: app on n1"' in groups[1] and 'PROCESS, Parent: "node::n1"' in groups[1]
    assert 'ACCELERATOR, Parent: "node::n1" <2>, Creator: "rank 1' in groups[3]
    assert [archive.locations[rank].name for rank in range(2)] == ["main"] * 2
    assert {(s.location.type, s.location.group) for s in archive.slices if s.name == "gemm"} == {
        ("ACCELERATOR_STREAM", 2),
        ("ACCELERATOR_STREAM", 3),
    }


def test_overlaps_deep_stacks_and_values_out_of_order(job):
    dice = random.Random(1)
    process = Process(ticks=10_000)
    stream = process.track("stream 7", parent=process.track("GPU 0"))
    main, other = process.thread("main"), process.thread("other")
    for time in range(255):
        main.begin(time, "deep").gauge(time, "level", time)
        other.gauge(time + 1000, "level", -time).span(time + dice.randrange(990), time + 1000, "io")
    main.mark(300, "at the bottom").tag(300, "key", 1).tag(301, "key", -2).launch(302, 310, 1)
    for _ in range(50):
        begin = dice.randrange(400, 500)
        main.emit(ACTIVITY, stream, "_Z4gemmPfi", (begin, begin + 30), correlation=1, what=KERNEL)
    main.emit(ACTIVITY, stream, "untimed copy", what=COPY)
    process.write(job.out)
    archive = otf2_archive.export(job)
    assert_agrees_with_perfetto(job, archive)
    assert archive.kind("gemm(float*, int)")[0] == "FUNCTION"
    assert archive.kind("untimed copy")[0] == "DATA_TRANSFER"
    assert archive.kind("deep") == ("CODE", "USER")


def test_names_of_any_bytes_stay_text(job):
    process = Process(host=b"h\xff")
    thread = process.thread(b"t\n")
    for time, name in enumerate([b"a\0b", b"\xff\n", 'q"\\', "区域", "%s%n", "", "x" * 4096]):
        thread.begin(2 * time, name).tag(2 * time, name, name).mark(2 * time, name)
        thread.gauge(2 * time, name, 1).end(2 * time + 1)
    process.write(job.out)
    archive = otf2_archive.export(job)
    assert_agrees_with_perfetto(job, archive)
    assert [s.attributes for s in archive.slices] == [{s.name: s.name} for s in archive.slices]


def test_more_definitions_markers_and_events_than_fit_a_chunk(job):
    process = Process(ticks=10_000)
    thread = process.thread()
    for n in range(200):
        thread.begin(n, "step").tag(n, "text", f"{n:2000}").mark(n, f"{n:2000}").end(n + 1).flush()
    process.write(job.out)
    archive = otf2_archive.export(job)
    assert [int(s.attributes["text"]) for s in archive.slices] == list(range(200))
    assert_agrees_with_perfetto(job, archive)


def test_every_one_of_many_threads_keeps_its_tags_and_messages(job):
    world = World(2)
    threads = [world[0].thread() for _ in range(30)]
    for n in range(60):
        at, thread = 100 * n, threads[n % 30]
        thread.begin(at, "work").timeline.tag(thread.clock.read(at), "n", n)
        thread.call(at + 1, at + 9, "MPI_Send", send(1, bytes=n)).end(at + 10).timeline.flush()
        world[1].call(at, at + 20, "MPI_Recv", receive(0, bytes=n))
    world.write(job.out)
    archive = otf2_archive.export(job)
    assert_agrees_with_perfetto(job, archive)
    work = sorted((s for s in archive.slices if s.name == "work"), key=lambda s: s.begin)
    assert [int(s.attributes["n"]) for s in work] == list(range(60))
    assert {s.location.events for s in work} == {10}
    assert sorted((m.bytes, m.send.call) for m in archive.messages) == [
        (n, "MPI_Send") for n in range(60)
    ]


@plain_build_only
def test_memory_does_not_follow_the_threads(job):
    """An open location takes 256 kB at once, and 4 MB more when it has filled those."""
    process = Process()
    for _ in range(500):
        process.thread().region(0, 10, "work")
    process.write(job.out)

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (96 << 20, 96 << 20))

    job.pmtap("export", "--format", "otf2", "-o", "archive", job.out, preexec_fn=limit)
    assert len(list((job.dir / "archive/traces").glob("*.evt"))) >= 500


def test_a_killed_program_agrees_with_its_report(job):
    calls = "begin work; begin inner; end inner; end work; " * 50
    job.script(f"begin main; {calls}begin stuck; kill", status=-9)
    archive = otf2_archive.export(job)
    assert_agrees_with_the_report(job, archive)
    assert [s.name for s in archive.slices if "(unfinished)" in s.attributes] == ["main", "stuck"]


def test_damaged_recordings_give_whole_archives(job):
    dice, world = random.Random(1), World(2)
    for at in range(0, 1000, 100):
        request = receive(0)
        world[0].call(at, at + 9, "MPI_Send", send(1)).call(at + 30, at + 60, "sum", collective())
        world[1].start(at, at + 5, "MPI_Irecv", request).call(at + 5, at + 20, "MPI_Wait", request)
        world[1].call(at + 40, at + 60, "sum", collective()).timeline.flush()
    world.write(job.out)
    for process in (world[1].process, training(rank=2).finish()):
        intact = process.chunks
        for _ in range(6):
            garble(process, intact, dice)
            process.write(job.out)
            assert otf2_archive.export(job).slices


def test_messages_lie_in_their_calls_on_aligned_clocks(job):
    world = World(2, hosts=["a", "b"], clocks={"b": Clock(offset=-(10**6))})
    early, late, reply = receive(0), receive(0), send(0, tag=7, bytes=64)
    world[0].begin(0, "solve").call(0, 10, "MPI_Send", send(1)).call(10, 20, "MPI_Send", send(1))
    world[0].call(20, 90, "MPI_Recv", receive(1, tag=7, bytes=64)).end(90)
    world[1].start(1, 2, "MPI_Irecv", early).start(2, 3, "MPI_Irecv", late)
    world[1].call(3, 30, "MPI_Wait", late).start(30, 40, "MPI_Isend", reply)
    world[1].thread().call(50, 95, "MPI_Waitall", early, reply)
    world.write(job.out)
    archive = otf2_archive.export(job)
    assert [(m.send.call, m.receive.call, m.tag, m.bytes) for m in archive.messages] == [
        ("MPI_Send", "MPI_Waitall", 0, 8),
        ("MPI_Send", "MPI_Wait", 0, 8),
        ("MPI_Isend", "MPI_Recv", 7, 64),
    ]
    assert all(m.send.time <= m.receive.time for m in archive.messages)
    assert archive.kind("MPI_Irecv") == ("POINT2POINT", "MPI")
    assert_agrees_with_perfetto(job, archive)


def test_an_end_without_its_partner_shifts_no_other(job):
    world = World(2)
    for n in range(4):
        at = 1000 * n
        world[0].call(at, at + 100, "MPI_Send", send(1, bytes=n))
        if n == 1:
            world[1].lose(at, at + 500, receive(0, bytes=n))
        else:
            world[1].call(at, at + 500, "MPI_Recv", receive(0, bytes=n))
    world.write(job.out)
    assert [m[-2:] for m in otf2_archive.export(job).messages] == [(0, 0), (2, 2), (3, 3)]
    part = otf2_archive.export(job, "--from", "200ns", "--to", "3200ns")
    assert [m.bytes for m in part.messages] == [2]
    assert "part of each is not in the trace: 2" in part.stderr
    assert otf2_archive.export(job, "--rank", "1").messages == []


def test_communicators_have_their_own_ranks(job):
    world = World(4)
    for rank in range(4):
        world[rank].call(0, 10, "MPI_Barrier", collective(bytes=0))
    for place, rank in enumerate((3, 1, 0)):
        on = {"channel": 99, "tag": place, "members": 3}
        world[rank].call(20, 30, "MPI_Bcast", collective(FROM_ROOT, root=1, **on))
        size = {3: 4, 1: 8, 0: 24}[rank]
        world[rank].call(40, 50, "MPI_Gatherv", collective(AMONG_SOME, bytes=size, **on))
    world[3].call(60, 70, "MPI_Send", send(0, channel=99))
    world[0].call(60, 70, "MPI_Recv", receive(3, channel=99))
    world.write(job.out)
    archive = otf2_archive.export(job)
    assert "MPI_COMM_WORLD" in archive.definitions["COMM"][0]
    assert [archive.members(on) for on in range(2)] == [[0, 1, 2, 3], [3, 1, 0]]
    assert [[part[1:5] for part in parts] for parts in archive.collectives] == [
        [("BARRIER", None, 0, 0)] * 4,
        [("BCAST", 1, 0, 8), ("BCAST", 1, 8, 0), ("BCAST", 1, 0, 8)],
        [("GATHERV", 0, 4, 0), ("GATHERV", 0, 8, 0), ("GATHERV", 0, 0, 24)],
    ]
    assert [(m.send.process, m.receive.process) for m in archive.messages] == [(3, 0)]
    assert archive.kind("MPI_Bcast") == ("COLL_ONE2ALL", "MPI")
    part = otf2_archive.export(job, "--rank", "1,3")
    assert [[each.root for each in parts] for parts in part.collectives] == [
        [root] * 2 for root in (None, 0, None)
    ]


@plain_build_only
def test_a_real_job_agrees_with_its_report(job):
    mpi = mpi_jobs.find("mpich")
    mpi.record(job, 2, mpi.program("point_to_point"))
    archive = otf2_archive.export(job)
    assert len(archive.messages) == mpi_jobs.messages(job.report())["matched"]
    assert all(m.send.time <= m.receive.time and m.received <= m.bytes for m in archive.messages)
    assert_agrees_with_the_report(job, archive)
