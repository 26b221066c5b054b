"""The roofline of regions on a CPU, from known totals and ceilings."""

import re
from html import unescape

import pytest
from harness import BUILD, missing
from pytest import approx
from recording import COUNT, OF_PROCESS, SAMPLE, START_NS, Recording, attributes
from report_text import table, text_of, words
from roofline_report import CEILINGS, G, measured, percents, points, write

MS, SECOND = 10**6, 10**9


class Process(Recording):
    def __init__(self, rank=None, size=0, **description):
        super().__init__(rank, size, run_id="job", **description)

    def work(self, name, ms=1000, flops=None, bytes=None, flops32=None, **more):
        """The counts are in thousands of millions."""
        node = self.region(name, ms * MS, within=(0, ms * MS), **more)
        for count, amount in (("flops", flops), ("bytes", bytes), ("flops32", flops32)):
            if amount is not None:
                self.tally(COUNT, count, [amount * G], up=node)
        return node


def write_region(job, ceilings=CEILINGS, name="a", **counts):
    process = Process()
    process.work(name, **counts)
    write(job, process, ceilings=ceilings)


@pytest.mark.parametrize(
    "flops, bytes, bound, attainable, finding",
    [
        (2, 8, "memory", 2.5, "is bound by memory: 8.00 GB/s is 80% of the memory roof, at 0.25"),
        (40, 2, "compute", 50, "is bound by compute: 40.0 GFLOP/s is 80% of the FP64 roof, at 20"),
        (5, 0.5, "compute", 50, "is below its roofs: 5.00 GFLOP/s is 10% of the FP64 roof"),
        (1, 11, "memory", 10 / 11, "is bound by memory: 11.0 GB/s is 110% of the memory roof"),
    ],
)
def test_the_programs_counts_are_set_against_the_lower_roof(
    job, flops, bytes, bound, attainable, finding
):
    write_region(job, flops=flops, bytes=bytes)
    point = points(job)["a"]
    assert (point["bound"], point["cores"], point["on"]) == (bound, 1, "cpu")
    assert point["intensity"] == measured(flops / bytes)
    assert point["attainable"] == measured(attainable * G)
    assert percents(point) == approx([2 * flops, 10 * bytes])
    assert f"a {finding}" in words(job)


def test_text_and_csv_have_the_figures(job):
    write_region(job, flops=2, bytes=8)
    assert (
        "Roofline of regions total cores FLOP/B rate attainable traffic %compute %memory bound "
        "a 1.00 s 1 0.25 2.00 GFLOP/s 2.50 GFLOP/s 8.00 GB/s 4.0 80.0 memory"
    ) in words(job)
    (row,) = table(job, "roofline")
    assert None not in row and None not in row.values()
    keys = ("name", "intensity", "compute_peak", "memory_percent", "memory_roof", "bound")
    assert [row[key] for key in keys] == ["a", "0.25", "50000000000", "80", "memory", "memory"]


@pytest.mark.parametrize("bytes, roof, percent", [(24, "L3", 80), (60, "L2", 75), (100, "L1", 50)])
def test_bytes_that_come_faster_than_from_memory_are_a_caches(job, bytes, roof, percent):
    write_region(job, flops=1, bytes=bytes)
    memory = points(job)["a"]["memory"]
    assert (memory["roof"], memory["percent"]["value"]) == (roof, approx(percent))
    assert memory["percent"]["status"] == "estimated"
    assert f"is ~{percent}% of the {roof} roof" in words(job) and "a works in cache" in words(job)


def test_a_rate_above_every_roof_is_doubted_and_makes_no_finding(job):
    write_region(job, flops=80, bytes=1)
    assert "Above 100%, the counts are too high" in words(job) and "a is bound" not in words(job)


def test_single_precision_has_its_own_roof(job):
    write_region(job, flops32=80, flops=1, bytes=1)
    compute = points(job)["a"]["compute"]
    assert (compute["roof"], compute["percent"]) == ("FP32", measured(80))


@pytest.mark.parametrize(
    "counts, intensity, attainable, bound",
    [
        ({"flops": 10, "bytes": 0}, None, 50 * G, "compute"),
        ({"flops": 0, "bytes": 1}, 0, 0, "memory"),
        ({"flops": 10}, None, None, None),
        ({"flops": 40}, None, None, "compute"),
        ({"bytes": 1}, None, None, None),
        ({"flops": 10, "bytes": -1}, None, None, None),
    ],
)
def test_missing_is_not_zero(job, counts, intensity, attainable, bound):
    write_region(job, **counts)
    point = points(job)["a"]
    assert (point["intensity"]["value"], point["attainable"]["value"]) == (intensity, attainable)
    assert point["bound"] == bound
    assert not re.search(r"\b(nan|inf)\b", text_of(job) + "".join(pictures(job)))


def test_without_ceilings_there_are_intensities_and_advice(job):
    write_region(job, ceilings=None, flops=2, bytes=8)
    point = points(job)["a"]
    assert (point["intensity"], percents(point)) == (measured(0.25), [None, None])
    assert "run 'pmtap ceilings -o FILE'" in words(job) and "%memory" not in words(job)


def test_a_run_without_counts_has_no_roofline(job):
    write_region(job)
    assert "roofline" not in job.report()["runs"][0] and "ceilings" not in words(job)
    (warning,) = job.report("--ceilings", job.out / "any name")["warnings"]
    assert "--ceilings has no use" in warning


def test_named_ceilings_stand_above_those_beside_the_recordings(job):
    write_region(job, flops=2, bytes=8)
    (job.dir / "mine").write_text(CEILINGS.replace("10 GB/s", "20 GB/s"))
    assert percents(points(job, "--ceilings", "mine")["a"]) == approx([4, 40])
    (job.dir / "mine").write_text(CEILINGS.replace("10 GB/s", "fast"))
    for name, complaint in (("mine", "mine:8: memory takes"), ("none", "cannot read none")):
        result = job.pmtap("report", "--ceilings", name, job.out, status=1)
        assert complaint in result.stderr and not result.stdout


@pytest.mark.parametrize(
    "threads, expected, status", [(4, [2, 50], "measured"), (2, [2, 25], "estimated")]
)
def test_threads_are_under_the_ceiling_for_so_many_cores(job, threads, expected, status):
    process = Process()
    for slot in range(threads):
        process.work("a", flops=1, bytes=2, slot=slot)
    write(job, process)
    point = points(job)["a"]
    assert (point["cores"], percents(point)) == (threads, approx(expected))
    assert point["memory"]["percent"]["status"] == status


@pytest.mark.parametrize("cpus, cores", [("0-7", 4), ("0,4", 1)])
def test_hyperthreads_and_crowded_threads_add_no_core(job, cpus, cores):
    process = Process()
    machine = {"model": "Acme 9", "packages": "0-7", "numa": "0=0-7", "cores": "0,4*4+1"}
    process.define(6, "topology", "machine", "machine", 0, *attributes(machine))
    bindings = {"since": str(START_NS), "threads": f"{process.pid}=100@{cpus}"}
    process.define(6, "topology", "bindings", "", 0, *attributes(bindings))
    for slot in range(8):
        process.work("a", flops=1, bytes=1, slot=slot)
    write(job, process)
    assert points(job)["a"]["compute"]["peak"] == measured(cores * 50 * G)


def test_a_doubt_about_the_time_is_none_about_the_intensity(job):
    process = Process()
    for slot in range(2):
        node = process.region("a", 400 * MS, 2, slot=slot, within=(0, SECOND))
        process.tally(COUNT, "flops", [G], up=node)
        process.tally(COUNT, "bytes", [2 * G], up=node)
    write(job, process)
    point = points(job)["a"]
    assert (point["intensity"], point["compute"]["rate"]["status"]) == (measured(0.5), "estimated")
    assert "is bound by memory: ~10.0 GB/s is ~" in words(job)


def test_a_region_that_was_off_its_core_is_not_blamed_on_its_code(job):
    process = Process()
    process.counter("task-clock", unit="ns")
    process.work("a", flops=1, bytes=2, values=[250 * MS])
    write(job, process)
    assert "at 0.5 FLOP/B; the use of its cores is only 25%." in words(job)


def test_ranks_share_the_ceilings_of_their_host(job):
    ranks = [Process(rank, 8, host=f"node{rank // 4}") for rank in range(8)]
    for rank in ranks:
        rank.work("all", 500, flops=1, bytes=1)
    ranks[0].work("one", 500, flops=1, bytes=1)
    write(job, *ranks)
    found = points(job)
    assert (found["all"]["cores"], found["all"]["sharers"]) == (4, 4)
    assert percents(found["all"]) == approx([4, 50])
    assert (found["one"]["cores"], percents(found["one"])) == (1, approx([4, 20]))
    assert points(job, "--rank", "5")["all"] == found["all"]


def test_processes_that_ran_in_turn_share_nothing(job):
    for _ in range(2):
        job.script("begin a; count flops 1; count bytes 1; end a", run_id="job")
    write(job)
    assert job.report()["runs"][0]["processes"] == 2 and points(job)["a"]["sharers"] == 1


@pytest.mark.parametrize("has_clock, cores, status", [(0, 3, "estimated"), (1, 4, "measured")])
def test_one_thread_may_count_for_its_team(job, has_clock, cores, status):
    process = Process()
    cpu_time = process.metric("cpu-time", unit="ns", by="system", scope=OF_PROCESS)
    process.tally(SAMPLE, cpu_time, [0, 3 * SECOND], times=(START_NS, START_NS + SECOND))
    if has_clock:
        process.counter("task-clock", unit="ns", scope=OF_PROCESS)
    process.work("a", 500, flops=60, bytes=1, values=[1950 * MS] * has_clock)
    write(job, process)
    point = points(job)["a"]
    assert (point["cores"], percents(point)[0]) == (cores, approx(240 / cores))
    assert point["compute"]["percent"]["status"] == status


@pytest.mark.parametrize("view, prefix", [((), "main/solve/"), (("--flat",), "")])
def test_a_parent_sums_its_children_and_a_mere_wrapper_is_left_out(job, view, prefix):
    process = Process()
    solve = process.work("solve", up=process.work("main"))
    process.work("multiply", 600, flops=1, bytes=4, up=solve)
    process.work("factor", 200, flops=3, up=solve)
    write(job, process)
    found = points(job, *view)
    whole = found.pop(prefix.rstrip("/") or "solve")
    assert list(found) == [f"{prefix}multiply", f"{prefix}factor"]
    assert whole["sum"] and not any(point["sum"] for point in found.values())
    assert (whole["intensity"]["value"], whole["intensity"]["status"]) == (1, "estimated")
    assert "count flops and no bytes" in whole["intensity"]["reason"]
    assert "multiply is bound by memory" in words(job, *view) and "solve/*" in words(job, *view)


def counted_process():
    process = Process()
    for name, role, roof in [
        ("reads", "partial-traffic", "DRAM"), ("dp", "work", "FP64"), ("sp", "work", "FP32")
    ]:
        process.counter(name)
        process.formula(f"{name}/s", "n / seconds", {"n": name}, by="cpu", role=role, roof=roof)
    return process


def test_counters_serve_where_the_program_counts_nothing(job):
    process = counted_process()
    process.work("counters", 500, values=[10 * G, G, 20 * G])
    process.work("both", 500, bytes=2, values=[10 * G, 5 * G, G])
    write(job, process)
    counters, both = points(job)["counters"], points(job)["both"]
    assert (counters["compute"]["roof"], percents(counters)) == ("FP32", approx([40, 200]))
    assert "only a part of the traffic" in counters["intensity"]["reason"]
    assert (both["compute"]["roof"], both["intensity"]) == ("FP64", measured(2.5))


def pictures(job):
    page = job.pmtap("report", "--format", "html", job.out).stdout
    return re.findall(r"<figcaption>(?:Roofline|Speed of light).*?</figure>", page, re.DOTALL)


def test_on_the_page_a_region_at_its_limit_lies_on_the_roof(job):
    name = '<img src="x">'
    write_region(job, name=name, flops=10, bytes=10)
    roofline, bars = pictures(job)
    x, y = map(float, re.search(r'<circle[^>]* cx="(.*?)%" cy="(.*?)"', roofline).groups())
    roof = re.search(r'd="M(\S+) (\S+)h0L(\S+) (\S+)"><title>memory 10.0 GB/s', roofline)
    x0, y0, x1, y1 = map(float, roof.groups())
    assert x0 < x < x1 and y == approx(y0 + (y1 - y0) * (x - x0) / (x1 - x0), abs=0.2)
    assert re.findall(r'<rect[^>]* width="(.*?)%"', bars) == ["20.00", "100.00"]
    assert name not in roofline + bars and f"{name}: 10.0 GFLOP/s" in unescape(roofline)


def test_the_example_has_a_roofline_without_any_counter(job):
    cg, side = BUILD / "examples/cg", 12
    env = job.settings({"OMP_NUM_THREADS": 1, "OMP_TOOL": "disabled"})
    job.run(cg if cg.exists() else missing("OpenMP"), side, env=env)
    write(job)
    found, entries = points(job), (3 * side - 2) ** 3
    assert found["solve/iterate/update"]["intensity"] == measured(3 / 24)
    multiply = found["solve/iterate/multiply"]
    assert multiply["intensity"] == measured(2 * entries / (12 * entries + 20 * side**3))
    assert multiply["compute"]["peak"] == measured(50 * G)
