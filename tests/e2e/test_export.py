"""What `pmtap export` puts on the timeline, from recordings in which every time is known."""

import random
import re

import pytest
import timeline
from recording import CHECKPOINT, CLOCK, CUMULATIVE, DELTA, LEVEL, START_NS, START_TICKS
from recording import chunk, fields
from timeline_recording import ACTIVE, ACTIVITY, DEFERRED, HIDDEN, IDLE, LINK, LOSS, VALUES, WARMUP
from timeline_recording import Process


def export(job, process, *arguments):
    process.write(job.out)
    return timeline.export(job, *arguments)


def times(slices):
    return [(each.name, each.begin, each.end) for each in slices]


def flagged(slices):
    return [(each.path, each.begin, each.end, *sorted(each.flags)) for each in slices]


def test_regions_nest_on_their_threads(job):
    process = Process(rank=3, command="/opt/bin/solver\0-n\0" "5\0")
    main, worker = process.thread("main"), process.thread("worker")
    main.begin(10, "main").begin(10, "solve").region(10, 10, "empty").flush()
    worker.region(5, 50, "solve").flush(ends_block=True).region(50, 60, "solve")
    main.end(90).region(90, 100, "write").end(100)
    trace = export(job, process)
    assert [(s.track, s.tid - process.pid, s.path, s.begin, s.end) for s in trace.regions] == [
        ("worker", 1, "solve", 5, 50),
        ("main", 0, "main", 10, 100),
        ("main", 0, "main/solve", 10, 90),
        ("main", 0, "main/solve/empty", 10, 10),
        ("worker", 1, "solve", 50, 60),
        ("main", 0, "main/write", 90, 100),
    ]
    assert {(s.process, s.pid) for s in trace.regions} == {("rank 3: solver on node1", process.pid)}
    assert trace.notes == ["start", "end"] and trace.stderr == ""
    assert trace.of("note")[0].args["command"] == "/opt/bin/solver -n 5"


def test_deepest_stack(job):
    process = Process()
    thread = process.thread()
    for depth in range(255):
        thread.begin(depth, "f")
    for depth in range(255):
        thread.end(1000 + depth)
    assert [s.duration for s in export(job, process).regions] == list(range(1254, 744, -2))


def test_tags_label_their_own_call(job):
    process = Process()
    thread = process.thread()
    thread.tag(1, "outside", 7).begin(2, "epoch").tag(3, "n", -(2**63)).tag(4, "file", "a.h5")
    thread.begin(5, "load").tag(5, "n", 1).tag(6, "empty", "").end(7).region(8, 9, "load")
    thread.tag(10, "file", "b.h5").end(11)
    trace = export(job, process)
    assert [s.args for s in trace.regions] == [
        {"n": -(2**63), "file": "b.h5"},
        {"n": 1, "empty": ""},
        {},
    ]
    assert times(trace.of("tag")) == [("outside=7", 1, 1), ("file=a.h5", 4, 4)]


def test_no_tag_is_lost_when_a_region_has_very_many(job):
    process = Process()
    thread = process.thread().begin(0, "main")
    for n in range(200):
        thread.tag(n, f"key{n}", n)
    thread.end(200)
    trace = export(job, process)
    shown = [f"{key}={value}" for key, value in trace.regions[0].args.items()]
    assert shown + [tag.name for tag in trace.of("tag")] == [f"key{n}={n}" for n in range(200)]


def test_marks_steps_stalls_and_losses(job):
    process = Process()
    thread = process.thread("main").begin(10, "main").mark(10, "checkpoint").stall(20, 30)
    thread.step(0, 40, 0).end(50).loss(45, 70, 12).step(40, 80, 1)
    trace = export(job, process)
    assert [(m.path, m.begin, m.track) for m in trace.marks] == [("main/checkpoint", 10, "main")]
    assert times(trace.of("step")) == [("step 0", 0, 40), ("step 1", 40, 80)]
    assert times(trace.of("stall")) == [("waiting for buffer space", 20, 30)]
    (loss,) = trace.of("loss")
    assert times([loss]) == [("dropped regions: 12", 45, 70)] and loss.args == {"regions": 12}
    assert loss.track == f"main {process.pid} (notes)"


def test_a_span_that_a_window_cut_has_its_own_times_and_flags(job):
    process = Process()
    thread = process.thread().span(10, 20, "io", flags=2, delay=70)
    thread.span(30, 40, "io", flags=3, delay=50).span(50, 90, "io", flags=1).span(91, 95, "io")
    assert flagged(export(job, process).of("span")) == [
        ("io", 10, 20, "clipped end"),
        ("io", 30, 40, "clipped begin", "clipped end"),
        ("io", 50, 90, "clipped begin"),
        ("io", 91, 95),
    ]


@pytest.mark.parametrize("selection", [("--steps", "0"), ("--to", "50ns")])
def test_a_loss_that_a_selection_cuts_says_that_its_count_covers_more(job, selection):
    process = Process(ticks=100)
    process.loss(5, 9)
    thread = process.thread().loss(10, 20, 3).step(0, 50, 0).loss(40, 70, 12)
    thread.emit(LOSS, times=(45, 60), count=7)
    trace = export(job, process, *selection)
    wider = " (in more than the selection)"
    assert [(s.name, "(count exceeds selection)" in s.args) for s in trace.of("loss")] == [
        ("dropped regions: 3", False),
        ("dropped regions: 12" + wider, True),
        ("lost records: 7" + wider, True),
    ]
    assert "regions below timeline_min_duration: 9" + wider in trace.notes


def test_phases_from_several_threads(job):
    process = Process(ticks=100)
    process.thread().phase(30, ACTIVE, 2)
    process.thread().phase(0, IDLE, 0).phase(20, WARMUP, 1).phase(60, IDLE, 5)
    phases = export(job, process).of("phase")
    assert [(*each, s.args["step"]) for each, s in zip(times(phases), phases)] == [
        ("idle", 0, 20, 0),
        ("warm-up", 20, 30, 1),
        ("active", 30, 60, 2),
        ("idle", 60, 100, 5),
    ]


def test_overlapping_spans_and_kernels_keep_their_times_in_any_order(job):
    dice = random.Random(1)
    process = Process()
    stream = process.track("stream 7", parent=process.track("GPU 0"))
    begins = [dice.randrange(1, 100_000) for _ in range(3000)]
    intervals = [(begin, begin + dice.choice((0, 1, 50, 900))) for begin in begins]
    threads = [process.thread() for _ in range(3)]
    for interval in intervals:
        dice.choice(threads).emit(ACTIVITY, stream, "gemm", interval)
    for interval in sorted(intervals, key=lambda interval: interval[1]):
        dice.choice(threads).span(*interval, "request")
    trace = export(job, process)
    for kind, track in (("span", "spans"), ("activity", "GPU 0: stream 7")):
        assert sorted((s.begin, s.end) for s in trace.of(kind)) == sorted(intervals)
        assert {(s.track, s.depth) for s in trace.of(kind)} == {(track, 0)}


def test_activities_lead_back_to_the_call_that_launched_them(job):
    process = Process()
    track, flops = process.track("queue"), process.metric("flops", kind=DELTA)
    main, vendor = process.thread(), process.thread()
    vendor.emit(ACTIVITY, track, "by link", (150, 160), correlation=9)
    vendor.emit(VALUES, correlation=9, values=[(flops, 64)])
    vendor.emit(ACTIVITY, track, "unclaimed", (170, 180), correlation=10, values=[(flops, None)])
    vendor.flush()
    main.region(10, 20, "launch").begin(30, "launch")
    second = main.token(2)
    main.emit(LINK, token=second, correlation=9).end(40)
    main.begin(50, "launch").event(50, 14, 8)
    vendor.emit(ACTIVITY, track, "by token", (55, 58), token=main.token(8))
    vendor.emit(ACTIVITY, track, "also by token", (190, 195), token=second)
    vendor.emit(VALUES, token=main.token(8), values=[(flops, 5)])
    main.end(60)
    trace = export(job, process)
    assert [(call.begin, activity.name) for call, activity in trace.flows] == [
        (50, "by token"),
        (30, "by link"),
        (30, "also by token"),
    ]
    assert trace.named("by link")[0].args == {"flops": 64, "(region)": "launch"}
    assert trace.named("unclaimed")[0].args == {"flops": "not measured"}
    assert [s.args for s in trace.regions] == [{}, {}, {"flops": 5}]


def test_what_a_vendor_lost_or_could_not_time_is_visible(job):
    process = Process()
    thread = process.thread().mark(40, "now")
    thread.emit(LOSS, count=3, times=(10, 30)).emit(LOSS).emit(ACTIVITY, name="copy")
    trace = export(job, process)
    assert times(trace.of("loss")) == [
        ("lost records: 3", 10, 30),
        ("lost records: an unknown number", 40, 40),
    ]
    assert [(s.track, s.begin, s.args) for s in trace.of("activity")] == [
        ("mock", 40, {"(untimed)": True})
    ]


def test_counter_tracks(job):
    process = Process()
    gpu = process.track("GPU 1")
    memory = process.metric("memory", "B", LEVEL, scale=1024)
    faults = process.metric("faults", kind=DELTA, status=1)
    written = process.metric("written", "B", CUMULATIVE)
    thread = process.thread().gauge(5, "residual", 0.5).gauge(9, "residual", 0.25)
    thread.sample(10, memory, 2, gpu).sample(20, memory, None, gpu).sample(30, memory, 3, gpu)
    thread.sample(10, faults, 4)
    for time, word in ((0, 500), (1000, 600), (3000, 1200), (4000, 7), (5000, 8)):
        thread.sample(time, written, word)
    assert {name: points for (_, name), points in export(job, process).counters.items()} == {
        "residual": [(5, 0.5), (9, 0.25)],
        "GPU 1: memory (B)": [(10, 2048), (30, 3072)],
        "faults (per sample), estimated": [(10, 4)],
        "written (B/s)": [(0, 1e8), (1000, 3e8), (4000, 1e6)],
    }


@pytest.mark.parametrize("hole", ["loss", "pause"])
def test_a_narrow_counter_wraps_but_is_not_trusted_across_a_hole(job, hole):
    process = Process(ticks=10**10)
    energy = process.define(5, "mock", "energy", "J", 0, CUMULATIVE, 2, 8, 0.5, 0, "", 0, 0, [])
    thread = process.thread().sample(0, energy, 250).sample(10**9, energy, 4)
    if hole == "loss":
        thread.loss(1, 2, 1)
    else:
        process.thread().phase(2 * 10**9, IDLE, 0).phase(4 * 10**9, ACTIVE, 0)
    thread.sample(5 * 10**9, energy, 6).sample(6 * 10**9, energy, 8)
    assert export(job, process).counter("energy (W)") == [(0, 5), (5 * 10**9, 1)]


def test_clipped_and_unfinished_regions_are_flagged_and_marked(job):
    process = Process(ticks=500)
    thread = process.thread().begin(10, "main", clipped=True).begin(10, "loop", clipped=True)
    thread.begin(20, "crossed").end(30, unfinished=True).end(40, clipped=True).end(40, clipped=True)
    thread.begin(100, "hung")
    trace = export(job, process)
    assert flagged(trace.regions) == [
        ("main", 10, 40, "clipped begin", "clipped end"),
        ("main/loop", 10, 40, "clipped begin", "clipped end"),
        ("main/loop/crossed", 20, 30, "unfinished"),
        ("hung", 100, 500, "unfinished"),
    ]
    assert times(trace.of("note")) == [
        ("unfinished: crossed", 20, 30),
        ("unfinished: hung", 100, 500),
        ("start", 0, 0),
        ("clipped begin", 10, 10),
        ("clipped end", 40, 40),
        ("end", 500, 500),
    ]


def test_the_profile_completes_a_thread_that_was_not_called_again(job):
    process = Process(ticks=900)
    thread = process.thread().begin_unshown(50, "outer", DEFERRED)
    thread.begin_unshown(150, "inner", DEFERRED).begin_unshown(160, "dropped", HIDDEN)
    thread.window_start, thread.unseen_edges = 100, [300, 700]
    thread.dropped, thread.first_dropped = 1, 160
    trace = export(job, process)
    assert flagged(trace.regions) == [
        ("outer", 100, 300, "clipped begin", "clipped end"),
        ("outer/inner", 150, 300, "clipped end"),
        ("outer", 700, 900, "clipped begin", "unfinished"),
        ("outer/inner", 700, 900, "clipped begin", "unfinished"),
        ("outer/inner/dropped", 700, 900, "clipped begin", "unfinished"),
    ]
    assert times(trace.of("loss")) == [("dropped regions: 1", 160, 900)]


def test_a_timeline_newer_than_its_profile_ends_at_its_last_record(job):
    process = Process(ticks=100, ending=CHECKPOINT)
    process.thread().begin(50, "main").region(200, 300, "late")
    trace = export(job, process)
    assert flagged(trace.regions) == [("main", 50, 300, "unfinished"), ("main/late", 200, 300)]
    assert "end: the recording is incomplete" in trace.notes


def test_what_could_not_be_written_is_shown(job):
    process = Process(ticks=1000)
    process.thread().begin(0, "main").region(10, 20, "kept")
    process.loss(2, 77)
    trace = export(job, process)
    assert flagged(trace.regions) == [("main", 0, 20, "unfinished"), ("main/kept", 10, 20)]
    assert times(trace.of("loss")) == [("not written", 20, 1000)]
    assert "regions that could not be written: 77" in trace.notes
    assert "max_file_size" in trace.stderr


def test_threads_that_reuse_a_slot_share_a_track_past_a_thousand(job):
    process = Process()
    for n in range(1500):
        process.thread(tid=100 + n, slot=0).region(10 * n, 10 * n + 5, "task")
    regions = export(job, process).regions
    assert [s.tid or s.args["(tid)"] for s in regions] == list(range(100, 1600))
    assert [s.track for s in regions[1000:]] == ["other threads of slot 0"] * 500


@pytest.mark.parametrize(
    "name, shown",
    [
        ('a "b" \\ c', 'a "b" \\ c'),
        ("求解 é", "求解 é"),
        (b"nul\0 line\n \xff\x1b[2J", r"nul\x00 line\x0a \xff\x1b[2J"),
        (r"\xff", r"\x5cxff"),
        ("", ""),
        (b"\xfe" * 4096, r"\xfe" * 4096),
    ],
    ids=["quotes", "unicode", "bytes", "lookalike", "empty", "longest"],
)
def test_names_of_any_bytes_stay_text(job, name, shown):
    process = Process(host=name)
    thread = process.thread().begin(1, name).tag(2, name, name).mark(3, name).gauge(4, name, 1)
    thread.end(5).span(0, 6, name).emit(ACTIVITY, process.track(name), name, (1, 2))
    trace = export(job, process)
    assert [s.name for s in trace.slices + trace.marks] == [shown] * 4
    assert trace.regions[0].args == {shown: shown}
    assert trace.of("activity")[0].track == shown
    assert list(trace.counters) == [(f"app on {shown}", shown)]


def test_ticks_follow_each_clock_pair(job):
    process = Process(ticks=4000, ticks_per_ns=2)
    process.thread().region(0, 1000, "slow clock").region(1000, 4000, "fast clock")
    process.chunks.append(chunk(CLOCK, fields(START_NS + 1000), time_base=START_TICKS + 1000))
    regions = export(job, process).regions
    assert times(regions) == [("slow clock", 0, 1000), ("fast clock", 1000, 2000)]


def test_hosts_are_aligned_by_wall_clock_and_times_are_relative(job):
    for rank, (host, delay) in enumerate([("a", 700), ("b", 0), ("a", 900)]):
        process = Process(rank=rank, host=host, run_id="job")
        process.pid, process.realtime_ns = 1, 1_800_000_000 * 10**9 + delay
        process.thread(tid=1).region(0, 100, "first").region(100, 200, "second")
        process.write(job.out, name=f"{rank}.pmtap")
    # Rank 2 started with rank 0 by their shared monotonic clock, whatever the wall clock said.
    assert [(s.process[:6], s.begin) for s in timeline.export(job).named("second")] == [
        ("rank 1", 100),
        ("rank 0", 800),
        ("rank 2", 800),
    ]
    assert [s.begin for s in timeline.export(job, "--rank", "2").regions] == [700, 800]


def stepping(**description):
    """Steps 0 to 3 take 100 each, and step 4 is under way at the end."""
    process = Process(ticks=450, **description)
    thread = process.thread().begin(0, "main")
    for step in range(4):
        start = 100 * step
        thread.gauge(start + 5, "level", step).region(start + 10, start + 90, "work")
        thread.mark(start + 95, "done").step(start, start + 100, step)
    thread.region(410, 420, "last").end(430)
    return process


def test_from_and_to_clip(job):
    trace = export(job, stepping(), "--from", "150ns", "--to", "0.31us")
    assert flagged(trace.regions) == [
        ("main", 150, 310, "clipped begin", "clipped end"),
        ("main/work", 150, 190, "clipped begin"),
        ("main/work", 210, 290),
    ]
    assert flagged(trace.of("step")) == [
        ("step 1", 150, 200, "clipped begin"),
        ("step 2", 200, 300),
        ("step 3", 300, 310, "clipped end"),
    ]
    assert [mark.begin for mark in trace.marks] == [195, 295]
    assert trace.counter("level") == [(150, 1), (205, 2), (305, 3)]


@pytest.mark.parametrize(
    "steps, begins",
    [("0", [0, 10]), ("1-2", [100, 110, 210]), ("3-", [300, 310, 410]), ("4-99", [400, 410])],
)
def test_steps(job, steps, begins):
    assert [s.begin for s in export(job, stepping(), "--steps", steps).regions] == begins


def test_steps_find_a_crash_in_the_first_step_of_a_window(job):
    process = Process(ticks=900)
    process.steps([100] * 7)
    thread = process.thread().region(0, 50, "early").step(0, 100, 0).phase(100, IDLE, 1)
    thread.phase(700, ACTIVE, 7).begin(710, "crash")
    assert times(export(job, process, "--steps", "7").regions) == [("crash", 710, 900)]


def test_steps_leave_out_processes_that_lack_them(job):
    other = Process(rank=1, run_id="job")
    other.thread().region(0, 400, "io")
    other.write(job.out)
    trace = export(job, stepping(rank=0, run_id="job"), "--steps", "1")
    assert {s.name for s in trace.regions} == {"main", "work"}
    assert "having none of those steps: 1 of 2" in trace.stderr


def test_runs_are_not_mixed_unless_asked(job):
    for run in ("old", "new"):
        process = Process(run_id=run)
        process.thread().region(0, 10, run)
        process.write(job.out)
    newest = timeline.export(job)
    assert [s.name for s in newest.regions] == ["new"] and "--run all" in newest.stderr
    assert [s.name for s in timeline.export(job, "--run", "old").regions] == ["old"]
    assert {s.process for s in timeline.export(job, "--run", "all").regions} == {
        "app on node1, run old",
        "app on node1, run new",
    }


def test_the_shortest_slices_are_left_out_over_all_ranks_and_kinds(job):
    durations = list(range(1, 301))
    random.Random(2).shuffle(durations)
    for rank in range(2):
        process = Process(rank=rank, run_id="job")
        thread = process.thread().begin(0, "main")
        for n, duration in enumerate(durations[rank::2]):
            add = thread.span if n % 3 == 0 else thread.region
            add(1000 * n, 1000 * n + duration, "work")
        thread.end(10**6)
        process.write(job.out)
    trace = timeline.export(job, "--max-slices", "52")
    assert sorted(s.duration for s in trace.named("work")) == list(range(251, 301))
    assert {s.path for s in trace.regions} == {"main", "main/work"}
    warning = "left out the 250 shortest of 302 slices, none longer than 250 ns"
    assert warning in trace.stderr and "--max-slices 0" in trace.stderr
    assert any(note.startswith(warning) for note in trace.notes)
    for limit in ("302", "0"):
        whole = timeline.export(job, "--max-slices", limit)
        assert len(whole.slices) == 302 and whole.stderr == ""


def test_equal_slices_are_kept_evenly_and_with_their_parents(job):
    process = Process()
    thread = process.thread()
    for start in range(0, 10_000, 10):
        thread.begin(start, "outer").region(start, start + 5, "inner").end(start + 5)
    regions = export(job, process, "--max-slices", "200").regions
    assert 195 <= len(regions) <= 200
    assert {s.path for s in regions} <= {"outer", "outer/inner"}
    assert 95 <= sum(s.begin < 5000 for s in regions) <= 105


def test_a_limit_keeps_what_is_rare_or_says_that_something_went_wrong(job):
    process = Process(ticks=100_001)
    thread = process.thread()
    for n in range(1000):
        thread.region(100 * n, 100 * n + 50, "work").mark(100 * n + 60, f"iteration {n}")
        thread.gauge(100 * n + 70, "busy", n)
    thread.mark(99_990, "checkpoint").gauge(99_991, "rare", 1).loss(99_992, 99_993, 5)
    thread.begin(100_000, "crash")
    trace = export(job, process, "--max-slices", "500")
    assert len(trace.regions) == 500 and trace.regions[-1].name == "crash"
    assert trace.marks[-1].name == "checkpoint" and len(trace.counter("rare")) == 1
    assert len(trace.of("loss")) == 1
    kept = len(trace.marks) + len(trace.counter("busy")) + 3
    left_out, offered = map(int, re.search(r"left out (\d+) of (\d+) marks", trace.stderr).groups())
    assert 90 <= kept <= 100 and (left_out, offered) == (2004 - kept, 2004)
    assert trace.counter("busy")[-1][1] > 950


def test_a_row_too_deep_to_draw_is_cut_unless_all_is_asked_for(job):
    process = Process()
    thread = process.thread()
    for n in range(5000):
        thread.span(n, 10_000 + n, "request")
    trace = export(job, process)
    assert len(trace.slices) == 4096 and "left out 904 slices that overlap" in trace.stderr
    assert [s.duration for s in timeline.export(job, "--max-slices", "0").slices] == [10_000] * 5000
