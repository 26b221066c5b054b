"""The numbers of `pmtap report`, from recordings in which each is known."""

import csv
import io

import pytest
from harness import calls, regions
from recording import (
    ACTIVITY,
    COUNT,
    GAUGE,
    LEVEL,
    SAMPLE,
    SPAN,
    SPAN_BEGUN,
    STRAY_END,
    Recording,
)


def reported(job, recording, *arguments):
    recording.write(job.out)
    return job.process(*arguments)


def times(region):
    return region["time_ns"], region["self_ns"], region["max_thread_ns"]


def metric(process, path, name):
    return regions(process)[path]["metrics"][name]


def measured(value):
    return {"value": value, "status": "measured"}


def sheet(job, *arguments):
    text = job.pmtap("report", "--format", "csv", *arguments, job.out).stdout
    return list(csv.DictReader(io.StringIO(text)))


def master_and_worker():
    """main/solve/rows, with rows on the master and, through a context, on a worker."""
    recording = Recording()
    recording.counter("faults")
    recording.thread(0, 100, "master")
    recording.thread(1, 101, "worker")
    main = recording.region("main", 1000, values=[50])
    solve = recording.region("solve", 600, 2, up=main, values=[30])
    recording.region("rows", 400, 2, up=solve, context=solve, values=[20])
    pool = recording.region("pool", 900, slot=1, values=[9])
    recording.region("rows", 550, 2, up=pool, context=solve, values=[7])
    return recording


def test_a_process_has_the_promised_fields(job):
    recording = Recording(rank=0, size=1, ticks_per_ns=4, host="n1", command="app\0-x\0")
    main = recording.region("main", 4000)
    recording.region("solve", 1000, 10, up=main, unfinished=1)
    recording.write(job.out)
    report = job.report()
    (process,) = report["processes"]
    assert report["version"] == 1
    expected = {"host": "n1", "pid": recording.pid, "rank": 0, "ended": "clean", "dropped": 0}
    assert {key: process[key] for key in expected} == expected
    assert process["command"] == ["app", "-x"]
    assert times(regions(process)["main"]) == (1000, 750, 1000)
    assert regions(process)["main/solve"] == {
        "path": ["main", "solve"],
        "calls": 10,
        "unfinished": 1,
        "threads": 1,
        "time_ns": 250,
        "self_ns": 250,
        "max_thread_ns": 250,
        "elapsed_ns": 250,
        "max_elapsed_ns": 250,
        "metrics": {},
    }


def test_a_workers_region_goes_under_the_masters_path(job):
    process = reported(job, master_and_worker())
    assert calls(process) == {"main": 1, "main/solve": 2, "main/solve/rows": 4, "pool": 1}
    assert regions(process)["main/solve/rows"]["threads"] == 2
    assert times(regions(process)["main/solve/rows"]) == (950, 950, 550)
    assert metric(process, "main/solve", "faults") == measured(37)
    assert metric(process, "main", "faults") == measured(57)


def test_self_time_follows_each_threads_own_stack(job):
    found = regions(reported(job, master_and_worker()))
    assert found["main/solve"]["self_ns"] == 600 - 400
    assert found["pool"]["self_ns"] == 900 - 550


def test_self_time_is_never_negative(job):
    recording = Recording()
    recording.region("inner", 120, up=recording.region("outer", 100))
    assert regions(reported(job, recording))["outer"]["self_ns"] == 0


@pytest.mark.parametrize(
    "stays, elapsed",
    [
        ([(10, (0, 10)), (20, (10, 40)), (5, (50, 60))], 35),
        ([(10, (0, 20)), (20, (10, 40))], 20),
        ([(25, (0, 90)), (10, (0, 20)), (20, (30, 50)), (1, (40, 60))], 30),
        ([(10, (0, 10)), (20, ())], 20),
    ],
    ids=["in turn", "together", "heaviest set", "unknown bounds"],
)
def test_threads_add_up_only_where_they_cannot_have_overlapped(job, stays, elapsed):
    recording = Recording()
    for slot, (ticks, within) in enumerate(stays):
        recording.region("work", ticks, slot=slot, within=within)
    for process in (reported(job, recording), job.process("--flat")):
        (work,) = process["regions"]
        assert (work["elapsed_ns"], work["max_thread_ns"]) == (elapsed, max(stays)[0])
    assert sheet(job)[0]["elapsed_ns"] == str(elapsed)


def test_real_threads_add_up_in_turn_and_not_together(job):
    turn = "on {0}; begin turn; spin 500; end turn; join {0}; "
    together = "on 1; begin both; on 2; begin both; spin 500; end both; on 1; end both; "
    job.script(turn.format(3) * 5 + together + turn.format(4) + "join 1; join 2")
    turns, both = (regions(job.process())[name] for name in ("turn", "both"))
    assert turns["threads"] == 6
    assert turns["elapsed_ns"] == turns["time_ns"] > turns["max_thread_ns"]
    assert both["elapsed_ns"] == both["max_thread_ns"] < both["time_ns"]


def test_by_thread_keeps_threads_apart(job):
    master, worker = reported(job, master_and_worker(), "--by", "thread")["threads"]
    assert (worker["tid"], worker["name"]) == (101, "worker")
    assert calls(worker) == {"main/solve/rows": 2, "pool": 1}
    assert metric(master, "main/solve", "faults") == measured(30)
    rows = [row for row in sheet(job, "--by", "thread") if row["name"] == "rows"]
    assert [(row["tid"], row["time_ns"]) for row in rows] == [("100", "400"), ("101", "550")]


def test_flat_counts_recursion_once(job):
    recording = Recording()
    recording.counter("faults")
    outer = recording.region("f", 100, values=[10])
    between = recording.region("g", 80, 2, up=outer, values=[8])
    inner = recording.region("f", 50, 4, up=between, values=[5])
    recording.region("f", 7, up=recording.region("h", 9, values=[1]), values=[1])
    recording.tally(COUNT, "flops", [3], up=inner)
    process = reported(job, recording, "--flat")
    assert calls(process) == {"f": 6, "g": 2, "h": 1}
    assert times(regions(process)["f"]) == (107, 20 + 50 + 7, 107)
    assert regions(process)["f"]["metrics"] == {"faults": measured(11), "flops": measured(3)}


@pytest.mark.parametrize("root", ["solve", "main/solve"])
def test_root_keeps_a_subtree(job, root):
    process = reported(job, master_and_worker(), "--root", root)
    assert calls(process) == {"main/solve": 2, "main/solve/rows": 4}
    assert calls(job.process("--root", root, "--flat")) == {"solve": 2, "rows": 4}


def test_root_matches_whole_names_only(job):
    master_and_worker().write(job.out)
    assert "no region 'olve'" in job.pmtap("report", "--root", "olve", job.out, status=1).stderr


def test_counts_include_children_and_stay_where_they_were_made(job):
    recording = Recording()
    main = recording.region("main")
    recording.tally(COUNT, "flops", [1.5, 2], up=recording.region("solve", up=main))
    recording.region("io", up=main)
    recording.tally(COUNT, "flops", [10], up=main)
    recording.tally(COUNT, "flops", [100])
    process = reported(job, recording)
    assert metric(process, "main/solve", "flops") == measured(3.5)
    assert metric(process, "main", "flops") == measured(13.5)
    assert regions(process)["main/io"]["metrics"] == {}
    assert process["counts"] == {"flops": measured(113.5)}


@pytest.mark.parametrize(
    "kind, key, whole",
    [
        (10, "max_paths", "estimated"),
        (12, "max_threads", "estimated"),
        (20, "max_paths", "measured"),
    ],
)
def test_counts_are_estimates_once_amounts_are_lost(job, kind, key, whole):
    recording = Recording()
    recording.counter("faults")
    recording.tally(COUNT, "flops", [3], up=recording.region("main", values=[1]))
    recording.loss(kind, 1)
    for process in (reported(job, recording), job.process("--flat")):
        flops = metric(process, "main", "flops")
        assert (flops["value"], flops["status"], flops["coverage"]) == (3, "estimated", None)
        assert key in flops["reason"] and process["counts"]["flops"]["status"] == whole
        assert metric(process, "main", "faults") == measured(1)
    assert sheet(job, "--by", "thread")[0]["status:flops"] == "estimated"


def test_a_large_count_is_exact(job):
    recording = Recording()
    recording.counter("cycles")
    recording.region("main", values=[2**64 - 1])
    assert metric(reported(job, recording), "main", "cycles") == measured(2**64 - 1)


def test_multiplexed_counters_are_scaled_or_absent(job):
    recording = Recording()
    recording.counter("cycles", times=(recording.counter("enabled"), recording.counter("running")))
    recording.region("always", values=[400, 400, 7])
    recording.region("quarter", values=[400, 100, 7])
    recording.region("never", values=[400, 0, 0])
    process = reported(job, recording)
    assert regions(process)["always"]["metrics"] == {"cycles": measured(7)}
    quarter, never = (metric(process, path, "cycles") for path in ("quarter", "never"))
    assert (quarter["value"], quarter["status"], quarter["coverage"]) == (28, "estimated", 0.25)
    assert (never["value"], never["status"]) == (None, "absent")
    assert "not counted" in never["reason"]


def test_missing_is_never_zero(job):
    recording = Recording()
    recording.counter("faults")
    recording.metric("cycles", status=-3, reason="access denied")
    recording.region("zero", values=[0])
    recording.region("unread", values=[0], read=0)
    recording.region("some", calls=4, values=[6], read=3)
    process = reported(job, recording)
    denied = {"value": None, "status": "absent", "reason": "access denied"}
    assert regions(process)["zero"]["metrics"] == {"faults": measured(0), "cycles": denied}
    assert metric(process, "unread", "faults")["value"] is None
    cells = {row["path"]: (row["value:faults"], row["status:faults"]) for row in sheet(job)}
    assert cells == dict(zero=("0", "measured"), unread=("", "absent"), some=("6", "estimated"))


def test_csv_rows_are_as_wide_as_the_header_when_processes_differ(job):
    for rank, counter in enumerate(["cycles", "faults"]):
        recording = Recording(rank, 2)
        recording.counter(counter)
        recording.region("f<a,b>", values=[5])
        recording.write(job.out)
    rows = sheet(job)
    assert all(None not in row and None not in row.values() for row in rows)
    cells = [(row["rank"], row["path"], row["value:cycles"], row["value:faults"]) for row in rows]
    assert cells == [("0", "f<a,b>", "5", ""), ("1", "f<a,b>", "", "5")]


def test_ranks_are_compared(job):
    for rank, ticks in enumerate([200, 100, 400, 100]):
        recording = Recording(rank, 4)
        recording.region("solve", ticks)
        if rank == 3:
            recording.region("io", 50)
        recording.write(job.out)
    (run,) = job.report()["runs"]
    solve, only_one = regions(run)["solve"], regions(run)["io"]
    keys = ("mean_ns", "stdev_ns", "min_ns", "min_rank", "max_ns", "max_rank")
    assert [solve[key] for key in keys] == [200, 122, 100, 1, 400, 2]
    assert (only_one["ranks"], only_one["mean_ns"]) == (1, 50)


def test_step_times(job):
    recording = Recording(ticks_per_ns=2)
    recording.steps([80, 20, 200, 40, 60])
    steps = reported(job, recording)["steps"]
    keys = ("count", "median_ns", "median_status", "first_ns", "slowest_ns", "slowest_step")
    assert [steps[key] for key in keys] == [5, 30, "measured", 40, 100, 2]


def test_the_median_of_sampled_steps_is_an_estimate(job):
    recording = Recording()
    recording.steps([10] * 2000)
    assert reported(job, recording)["steps"]["median_status"] == "estimated"


def test_own_cost_counts_pairs_reads_and_start_up(job):
    recording = Recording(ticks=10**6)
    recording.counter("faults")
    recording.region("counted", calls=100, values=[1])
    recording.region("plain", calls=50, slot=1)
    recording.cost(pair_ticks=20, read_ticks=40, startup_ticks=3000, cpu_ns=7000)
    cost = reported(job, recording)["cost"]
    assert (cost["regions_ns"], cost["share"]) == (100 * (20 + 2 * 40) + 50 * 20, 0.02)


def test_tallies_of_threads_are_merged(job):
    recording = Recording(ticks_per_ns=2)
    recording.tally(GAUGE, "residual", [4, 1], times=(10, 90))
    recording.tally(GAUGE, "residual", [7], slot=1, times=(50, 50))
    recording.tally(SPAN_BEGUN, "copy", [0] * 3)
    recording.tally(SPAN, "copy", [100, 300], slot=1)
    stream = recording.track("stream 7", recording.track("gpu0"))
    recording.tally(ACTIVITY, "gemm", [5, 6], track=stream)
    recording.tally(SAMPLE, recording.metric("energy", "J", scale=0.5), [0, 10, 20])
    recording.tally(SAMPLE, recording.metric("power", "W", LEVEL), [10, 30])
    process = reported(job, recording)
    assert process["gauges"] == [dict(name="residual", count=3, mean=4, min=1, max=7, last=1)]
    assert process["spans"] == [
        dict(name="copy", count=2, unfinished=1, time_ns=200, min_ns=50, max_ns=150)
    ]
    assert [(one["track"], one["time_ns"]) for one in process["activities"]] == [
        ("gpu0/stream 7", 11)
    ]
    samples = {series["name"]: series for series in process["samples"]}
    assert (samples["energy"]["total"], samples["power"]["mean"]) == (15, 20)


CURES = {
    "buffer_size": (0, 1, 15),
    "max_file_size": (2, 3),
    "max_paths": (4, 6, 10, 20, 21),
    "timeline_min_duration": (5,),
    "max_depth": (7, 21),
    "max_names": (8,),
    "max_threads": (11, 12),
}


@pytest.mark.parametrize("key, kind", [(key, kind) for key in CURES for kind in CURES[key]])
def test_a_loss_names_the_key_that_cures_it(job, key, kind):
    recording = Recording()
    recording.loss(kind, 4321)
    process = reported(job, recording)
    (warning,) = job.report()["warnings"]
    assert key in warning and "4321" in warning
    assert list(process["losses"].values()) == [4321]
    assert process["dropped"] == (4321 if kind in (0, 2, 4) else 0)


def test_misuse_and_messages_become_warnings(job):
    recording = Recording()
    recording.region("left-open", unfinished=1)
    recording.tally(STRAY_END, "never-begun", [0, 0])
    recording.message("no PMU", source="cpu")
    recording.message("for the record", status=0)
    assert len(reported(job, recording)["messages"]) == 2
    stray, unfinished, message = job.report()["warnings"]
    assert "'never-begun' 2" in stray and "'left-open' 1" in unfinished
    assert message == "cpu: no PMU"
    assert "no PMU" in job.pmtap("report", "--format", "csv", job.out).stderr
