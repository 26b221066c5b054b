"""What gates the timeline: the schedule, pauses, ranks and the least duration."""

import pytest
import timeline
from harness import calls, fake, plain_build_only

BOTH = {"clipped begin", "clipped end"}


def loop(steps):
    return [line for n in range(steps) for line in ("BEGIN a", f"tag_int n {n}", "END a", "step")]


def plan(skip_first, wait, warmup, active, repeat):
    keys = dict(skip_first=skip_first, wait=wait, warmup=warmup, active=active, repeat=repeat)
    return {f"schedule_{key}": value for key, value in keys.items()}


# As torch.profiler.schedule gives them: . is NONE, w is WARMUP, A is RECORD or RECORD_AND_SAVE.
@pytest.mark.parametrize(
    "numbers, states",
    [
        ((0, 0, 0, 1, 0), "AAAAAAAAAAAA"),
        ((0, 1, 1, 2, 0), ".wAA.wAA.wAA"),
        ((0, 1, 1, 2, 2), ".wAA.wAA...."),
        ((3, 1, 2, 2, 1), "....wwAA...."),
        ((2, 0, 0, 3, 2), "..AAAAAA...."),
        ((0, 0, 1, 1, 0), "wAwAwAwAwAwA"),
        ((1, 2, 0, 1, 0), "...A..A..A.."),
        ((20, 0, 0, 1, 0), "............"),
    ],
)
def test_the_schedule_goes_step_for_step_like_pytorchs(job, numbers, states):
    result = job.script(loop(12)[:-1], backends=fake("mock"), mock_trace="on", **plan(*numbers))
    names = {".": "idle", "w": "warmup", "A": "active"}
    changes = [f"phase {names[s]} {n}" for n, s in enumerate(states) if states[n - 1:n] != s]
    assert [line for line in result.stdout.splitlines() if line.startswith("phase")] == changes
    shown = [each.args["n"] for each in timeline.export(job).regions]
    assert shown == [n for n, state in enumerate(states) if state == "A"]
    assert (calls(job.process()), job.process()["dropped"]) == ({"a": 12}, 0)


def test_a_region_around_windows_appears_in_each_clipped(job):
    job.script(["begin main", *loop(7), "end main"], **plan(0, 1, 0, 2, 2))
    trace = timeline.export(job)
    assert [each.flags for each in trace.named("main")] == [BOTH, BOTH]
    assert [each.path for each in trace.named("a")] == ["main/a"] * 4


def test_a_loop_that_ends_in_mid_window_keeps_what_it_has(job):
    job.script(["begin main", *loop(4), "end main"], **plan(2, 0, 0, 100, 1))
    trace = timeline.export(job)
    assert [each.args["n"] for each in trace.named("a")] == [2, 3]
    assert [each.flags for each in trace.named("main")] == [{"clipped begin"}]


@pytest.mark.parametrize("wakes", [True, False])
def test_a_thread_that_sleeps_through_windows_is_clipped_at_their_edges(job, wakes):
    last = ["on 1", "end sleep"] if wakes else []
    lines = ["begin main", "on 1", "begin sleep", "on 0", *loop(6), *last]
    job.script(lines, **plan(0, 1, 0, 1, 2))
    trace = timeline.export(job)
    edges = [[(s.begin, s.end, s.flags) for s in trace.named(name)] for name in ("sleep", "main")]
    assert len(edges[0]) == 2 and edges[0] == edges[1]


def test_a_thread_that_sleeps_through_very_many_windows_shows_the_last_ones(job):
    lines = ["on 1", "begin sleep", "on 0", *loop(200), "on 1", "end sleep"]
    job.script(lines, **plan(0, 1, 0, 1, 0))
    assert [each.flags for each in timeline.export(job).named("sleep")] == [BOTH] * 32


def test_a_step_region_drives_the_schedule(job):
    lines = [line for line in loop(6) if line != "step"]
    job.script(lines, schedule_step_region="a", **plan(2, 0, 0, 2, 1))
    shown = [(each.args["n"], each.flags) for each in timeline.export(job).regions]
    assert shown == [(2, set()), (3, set())]
    assert job.process()["steps"]["count"] == 6


def test_pause_gates_the_timeline_and_never_the_totals(job):
    job.script(
        "pause; pairs 3; begin a; resume; pairs 2; on 1; pause; pause; on 0; mark unseen;"
        "count n 1; pairs 5; end a; resume; pairs 1"
    )
    trace = timeline.export(job)
    assert [(s.path, s.flags) for s in trace.regions] == [
        ("a", BOTH), ("a/pair", set()), ("a/pair", set()), ("pair", set())
    ]
    process = job.process()
    assert calls(process) == {"pair": 4, "a": 1, "a/pair": 7}
    assert (process["counts"]["n"]["value"], trace.marks) == (1, [])


def test_step_times(job):
    job.script("init; spin 2000; step; step; spin 100000; step; step; step")
    steps = job.process()["steps"]
    assert (steps["count"], steps["median_status"]) == (5, "measured")
    assert steps["first_ns"] >= 2_000_000 and steps["slowest_ns"] >= 100_000_000
    durations = [each.duration for each in timeline.export(job).of("step")]
    assert steps["slowest_step"] == durations.index(max(durations))
    assert steps["median_ns"] == pytest.approx(sorted(durations)[2], rel=1e-3, abs=2)


def test_the_median_of_many_steps_is_an_estimate_over_all_of_them(job):
    job.script(["step"] * 1100 + ["spin 20", "step"] * 4000, timeline="off")
    steps = job.process()["steps"]
    assert (steps["count"], steps["median_status"]) == (5100, "estimated")
    assert steps["median_ns"] >= 20_000


@pytest.mark.parametrize("rank, kept", [(0, 3), (1, 0), (4, 3), (5, 3), (6, 0)])
@pytest.mark.parametrize("source", ["launcher", "program"])
def test_only_the_listed_ranks_keep_a_timeline(job, rank, kept, source):
    env = {"RANK": rank, "WORLD_SIZE": 8} if source == "launcher" else {}
    first = f"init; rank {rank} 8; " if source == "program" else ""
    job.script(first + "pairs 3", env=env, timeline_ranks="0, 4-5")
    process = job.process()
    assert (process["rank"], calls(process), process["dropped"]) == (rank, {"pair": 3}, 0)
    trace = timeline.export(job)
    assert len(trace.regions) == kept
    assert ("timeline_ranks" in trace.stderr) == (kept == 0)


def test_short_calls_stay_off_the_timeline_and_long_ones_keep_their_place(job):
    job.script(
        "begin main; pairs 50; begin slow; pairs 50; spin 300000; end slow;"
        "begin tagged; tag_int n 1; end tagged; pairs 50; end main; on 1; begin open",
        timeline_min_duration="250ms",
    )
    process, trace = job.process(), timeline.export(job)
    assert [each.path for each in trace.regions] == ["main", "main/slow", "main/tagged", "open"]
    assert trace.named("slow")[0].duration >= 300_000_000
    assert (process["losses"], process["dropped"]) == ({"short_regions": 150}, 0)


def test_the_timeline_shows_every_phase_from_the_start(job):
    job.script(loop(4), **plan(1, 0, 1, 1, 1))
    phases = [(each.name, each.args["step"]) for each in timeline.export(job).of("phase")]
    assert phases == [("idle", 0), ("warm-up", 1), ("active", 2), ("idle", 3)]


def test_a_span_is_clipped_to_each_window_that_it_meets(job):
    job.script(
        "begin a; span_begin s; pause; resume; pause; spin 1000; span_end;"
        "span_begin unseen; span_end; span_begin late; resume; span_end"
    )
    trace = timeline.export(job)
    spans, windows = trace.of("span"), trace.named("a")
    assert [(each.name, each.flags) for each in spans] == [
        ("s", {"clipped end"}), ("s", BOTH), ("late", {"clipped begin"})
    ]
    assert [spans[0].end, spans[1].begin, spans[1].end, spans[2].begin] == pytest.approx(
        [windows[0].end, windows[1].begin, windows[1].end, windows[2].begin], abs=2
    )


@plain_build_only  # TSan does not let the child of a threaded process start threads
def test_a_forked_child_is_in_its_parents_step(job):
    job.script("step; fork_pairs 2; step; fork_pairs 3", **plan(2, 0, 0, 5, 1))
    assert len(timeline.export(job).named("pair")) == 3
