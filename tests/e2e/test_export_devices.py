"""Launch calls, kernels and the counters of devices in an exported trace."""

import ctypes.util

import pytest
import timeline
from harness import missing
from recording import DELTA, LEVEL
from timeline_recording import ACTIVITY, COPY, KERNEL, VALUES, Process

OF_PROCESS, OF_DEVICE = 1, 2


def export(job, process, *arguments):
    process.write(job.out)
    return timeline.export(job, *arguments)


def arrows(trace):
    return [(start.path, start.begin, end.name) for start, end in trace.flows]


def test_a_launch_nests_in_its_regions_and_points_at_its_kernels(job):
    process = Process()
    stream = process.track("stream 7", parent=process.track("GPU 0"))
    main, vendor, bare = process.thread(), process.thread(), process.thread()
    main.begin(0, "step").region(5, 10, "before").begin(10, "solve")
    token = main.token(1)
    vendor.emit(ACTIVITY, stream, "a", (100, 110), token, 1, what=KERNEL).flush()
    main.launch(10, 20, 1, token).launch(20, 30, 2, token).end(30).end(40)
    bare.launch(15, 25, 3)
    vendor.emit(ACTIVITY, stream, "b", (110, 120), 0, 2)
    vendor.emit(ACTIVITY, stream, "c", (120, 130), 0, 3, what=COPY)
    vendor.emit(ACTIVITY, stream, "launch was lost", (130, 140), token, 4)
    trace = export(job, process)
    assert arrows(trace) == [
        ("step/solve/launch", 10, "a"),
        ("step/solve/launch", 20, "b"),
        ("launch", 15, "c"),
        ("step/solve", 10, "launch was lost"),
    ]
    assert [(s.tid, s.end) for s in trace.of("launch")] == [
        (main.tid, 20),
        (bare.tid, 25),
        (main.tid, 30),
    ]
    assert [s.args for s in trace.of("activity")[:3]] == [
        {"(kind)": "kernel", "(region)": "solve"},
        {"(region)": "solve"},
        {"(kind)": "copy"},
    ]


def test_a_launch_that_cannot_nest_goes_beside_its_thread(job):
    process = Process()
    main = process.thread("main", tid=7).begin(20, "late").launch(10, 30, 1).end(40)
    main.launch(35, 50, 2).launch(60, 80, 3).launch(55, 90, 4).launch(100, 200, 5, emitted=110)
    for correlation in range(1, 6):
        main.emit(ACTIVITY, 0, "kernel", (300 + correlation, 400), correlation=correlation)
    trace = export(job, process)
    beside = "main 7 (launches)"
    assert [(start.track, start.begin, start.end) for start, _ in trace.flows] == [
        (beside, 10, 30),
        (beside, 35, 50),
        ("main", 60, 80),
        (beside, 55, 90),
        (beside, 100, 200),
    ]


def test_clocks_that_differ_a_little_do_not_push_a_launch_out(job):
    process = Process()
    process.thread().begin(1000, "solve").launch(970, 5040, 1, emitted=5000).end(5010)
    (launch,) = export(job, process).of("launch")
    assert (launch.path, launch.begin, launch.end) == ("solve/launch", 1000, 5000)


def test_a_graph_has_an_arrow_to_each_kernel_and_each_kernel_its_own_values(job):
    process = Process()
    flops = process.metric("flops", kind=DELTA)
    main = process.thread().begin(0, "solve")
    token = main.token(1)
    main.launch(1, 5, 9, token).end(6)
    for n in range(600):
        main.emit(ACTIVITY, 0, "ab"[n % 2], (10 + n, 11 + n), token, 9)
    for n in [*range(1, 600, 2), *range(0, 600, 2)]:
        main.emit(VALUES, 0, "ab"[n % 2], None, token, 9, values=[(flops, n)])
    trace = export(job, process)
    assert [(start.name, end.args["flops"]) for start, end in trace.flows] == [
        ("launch", n) for n in range(600)
    ]


def test_a_region_has_its_own_counters_and_not_those_of_hidden_kernels(job):
    process = Process()
    flops = process.metric("flops", kind=DELTA)
    main = process.thread().begin(0, "solve")
    token = main.token(1)
    for n in range(2):
        main.emit(VALUES, process.track(f"GPU {n}"), token=token, values=[(flops, n)])
    main.emit(ACTIVITY, 0, "late", (500, 600), token, 1)
    main.emit(VALUES, 0, "late", None, token, 1, values=[(flops, 7)]).end(10)
    (region,) = export(job, process, "--to", "100ns").regions
    assert region.args == {"GPU 0: flops": 0, "GPU 1: flops": 1}


def test_where_the_launch_is_thinned_out_the_arrow_comes_from_the_region(job):
    process = Process()
    main = process.thread().begin(0, "solve")
    main.launch(1, 2, 1, main.token(1)).emit(ACTIVITY, 0, "a", (10, 900), correlation=1)
    main.region(10, 20, "short").region(20, 30, "short").end(1000)
    assert arrows(export(job, process, "--max-slices", "3")) == [("solve", 0, "a")]


def test_kernels_are_demangled_and_keep_their_symbol(job):
    if not ctypes.util.find_library("stdc++"):
        missing("libstdc++")
    process = Process()
    main = process.thread().region(0, 1, "_Z4gemmPfi")
    for begin, name in enumerate(["_Z4gemmPfi", "plain", "_Z4gemmPfi"], 2):
        main.emit(ACTIVITY, 0, name, (begin, begin + 1))
    gemm = ("gemm(float*, int)", {"(symbol)": "_Z4gemmPfi"})
    found = [(s.name, s.args) for s in export(job, process).slices]
    assert found == [("_Z4gemmPfi", {}), gemm, ("plain", {}), gemm]


def write_sampler(job, rank, times, uuid="GPU-a", host="n1", metric="power", scope=OF_DEVICE):
    """A rank whose samples are its own number."""
    process = Process(rank=rank, host=host, run_id="job")
    device = process.define(6, "mock", "device", "GPU 0", 0, 2, "model", "x", "uuid", uuid)
    power = process.define(5, "mock", metric, "W", 0, LEVEL, scope, 0, 1.0, 0, "", 0, 0, [])
    thread = process.thread()
    for time in times:
        thread.sample(time, power, rank, device)
    process.write(job.out, name=f"{rank}.pmtap")


def test_a_shared_device_has_its_counters_once_and_for_all_of_the_time(job):
    write_sampler(job, 0, [20, 30])
    write_sampler(job, 1, [10, 21, 31, 41])
    write_sampler(job, 2, [12, 22, 32, 42])
    points = timeline.export(job).counter("GPU 0: power (W)")
    assert points == [(10, 1), (20, 0), (30, 0), (31, 1), (41, 1), (42, 2)]
    assert len(timeline.export(job, "--rank", "2").counter("GPU 0: power (W)")) == 4


@pytest.mark.parametrize(
    "first, second",
    [
        ({}, {"uuid": "GPU-b"}),
        ({}, {"host": "n2"}),
        ({}, {"metric": "other"}),
        ({"uuid": ""}, {"uuid": ""}),
        ({"scope": OF_PROCESS}, {"scope": OF_PROCESS}),
    ],
)
def test_what_is_not_shared_is_shown_for_each_process(job, first, second):
    write_sampler(job, 0, [10, 30], **first)
    write_sampler(job, 1, [10, 30], **second)
    assert [len(points) for points in timeline.export(job).counters.values()] == [2, 2]
