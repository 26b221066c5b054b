"""A node's totals in `pmtap report`, and their parts in processes and regions, from known files."""

import itertools
import re

import pytest
from device_recording import MS, DeviceProcess
from harness import regions
from pytest import approx
from recording import OF_NODE, SAMPLE, START_NS
from report_text import row, table, text_of

ENERGY = "package-energy"
RAMP = {0: 0, 20: 2, 40: 10, 100: 40}  # 100 W, 400 W, then 500 W


class NodeProcess(DeviceProcess):
    """Times are in ms. Regions are on the timeline and in the totals."""

    def __init__(self, rank=0, lasts=100, name=ENERGY, metric=None, **description):
        super().__init__(rank=rank, ticks=lasts * MS, run_id="job", **description)
        metric = {"unit": "J", "scope": OF_NODE, "by_region": "time", **(metric or {})}
        self.meter = self.metric(name, **metric)
        self.formula("power", "joules / seconds", {"joules": name}, by="cpu", unit="W")
        self._regions = []

    def spend(self, name, begin, end, *children, thread=None, up=0):
        thread = thread or self.main
        thread.begin(begin * MS, name)
        self._regions.append((name, (end - begin) * MS, up, thread.slot))
        node = len(self._regions)
        for child in children:
            self.spend(*child, thread=thread, up=node)
        thread.end(end * MS)
        return self

    def sample(self, readings, package=0, shown=None, meter=None):
        track, words = self.track(f"package{package}"), list(readings.values())
        for ms in readings if shown is None else shown:
            self.vendor.sample(ms * MS, meter or self.meter, readings[ms], track)
            if ms % 1000 == 999:
                self.vendor.flush()
        gains = [0] + [(after - before) % 2**32 for before, after in zip(words, words[1:])]
        times = (START_NS + min(readings) * MS, START_NS + max(readings) * MS)
        self.tally(SAMPLE, meter or self.meter, gains, track=track, times=times)
        return self

    def finish(self):
        self.paths, self._nodes = {}, itertools.count(1)
        for name, ticks, up, slot in self._regions:
            self.region(name, ticks, up=up, slot=slot)
        return super().finish()


def parts(process, name=ENERGY):
    found = {path: region["metrics"][name]["value"] for path, region in regions(process).items()}
    return {**found, "outside": process["node_part_outside_regions"][name]["value"]}


def node_total(report, name=ENERGY):
    (node,) = report["runs"][0]["nodes"]
    return node["metrics"][name]


def write_two_ranks(job):
    """Rank 1 only lives for the first 40 ms, and does not sample."""
    NodeProcess(0).spend("solve", 10, 90, ("halo", 30, 50)).sample(RAMP).write(job.out)
    NodeProcess(1, lasts=40).spend("solve", 0, 30).write(job.out)


def test_every_process_gets_a_part_and_the_parts_add_up(job):
    write_two_ranks(job)
    report = job.report()
    first, second = report["processes"]
    assert parts(first) == approx({"solve": 29.5, "solve/halo": 7, "outside": 5.5})
    assert parts(second) == approx({"solve": 3, "outside": 2})
    assert [each["node_part"][ENERGY]["value"] for each in (first, second)] == approx([35, 5])
    total = node_total(report)
    assert (total["value"], total["status"], total["unit"]) == (approx(40), "measured", "J")
    assert report["runs"][0]["nodes"][0]["formulas"]["power"]["value"] == approx(400)
    halo = regions(first)["solve/halo"]
    assert (halo["metrics"][ENERGY]["status"], halo["metrics"][ENERGY]["coverage"]) == (
        "estimated",
        1,
    )
    assert halo["formulas"]["power"]["value"] == approx(350)
    assert halo["formulas"]["power"]["status"] == "estimated"
    assert parts(job.process("--rank", "1")) == approx(parts(second))


def test_text_and_csv(job):
    write_two_ranks(job)
    text = text_of(job)
    assert re.search(r"Nodes +total +per second\nnode1/package-energy +40\S* J +400 W\n", text)
    assert row(text, "halo")["power"] == "~350 W"
    assert row(text_of(job, "--all"), "total")[ENERGY].startswith("~20")
    assert "Samples" not in text and "Devices" not in text
    (node,) = table(job, "nodes")
    assert (node["host"], node["duration_ns"]) == ("node1", str(100 * MS))
    assert (float(node[f"value:{ENERGY}"]), float(node["formula:power"])) == approx((40, 400))
    (halo,) = (each for each in table(job, "regions") if each["name"] == "halo")
    assert (float(halo[f"value:{ENERGY}"]), halo[f"status:{ENERGY}"]) == (approx(7), "estimated")


def test_hosts_do_not_share_and_many_are_summed(job):
    for rank in range(10):
        process = NodeProcess(rank, host=f"n{rank % 5}").spend("solve", 0, 50)
        if rank < 5:
            process.sample({0: 0, 100: 4 * (rank + 1)})
        process.write(job.out)
    assert [parts(each)["solve"] for each in job.report()["processes"]] == approx(
        [1, 2, 3, 4, 5] * 2
    )
    assert re.search(r"5 nodes/package-energy +60\S* J", text_of(job))
    assert "n4/" not in text_of(job) and "n4/" in text_of(job, "--all")


def test_any_vendors_bytes_are_scaled_unwrapped_and_summed_over_tracks(job):
    metric = {"unit": "B", "scale": 64, "bits": 32, "by": "vendor"}
    process = NodeProcess(name="link", metric=metric).spend("send", 0, 50)
    process.sample({0: 2**32 - 10, 50: 90, 100: 100}).sample({0: 0, 100: 20}, 1).write(job.out)
    assert parts(job.process(), "link") == approx({"send": 110 * 64, "outside": 20 * 64})
    tracks = node_total(job.report(), "link")["tracks"]
    assert {name: each["value"] for name, each in tracks.items()} == approx(
        {"package0": 110 * 64, "package1": 20 * 64}
    )


def test_a_metric_that_does_not_ask_stays_a_sample(job):
    NodeProcess(metric={"by_region": ""}).spend("solve", 0, 50).sample(RAMP).write(job.out)
    assert job.report()["runs"][0]["nodes"] == []
    assert regions(job.process())["solve"]["metrics"] == {}
    assert "Samples" in text_of(job)


def test_cpu_and_gpu_joules_stay_apart(job):
    process = NodeProcess().spend("solve", 0, 100).sample(RAMP)
    process.samples(process.device("gpu0", uuid="A"), "energy", {0: 0, 100 * MS: 7})
    process.write(job.out)
    solve = regions(job.process())["solve"]
    assert (solve["energy"]["value"], solve["metrics"][ENERGY]["value"]) == approx((7, 40))
    (run,) = job.report()["runs"]
    assert ([each["name"] for each in run["devices"]], run["energy"]["value"]) == (["gpu0"], 7)


def test_a_takeover_leaves_a_gap_that_rates_allow_for(job):
    NodeProcess(0, lasts=40).sample({0: 0, 40: 8}).write(job.out)
    process = NodeProcess(1).spend("lost", 41, 49).spend("late", 50, 70)
    process.sample({60: 0, 100: 20}).write(job.out)
    report = job.report()
    total, found = node_total(report), regions(report["processes"][1])
    assert (total["value"], total["coverage"]) == approx((28, 0.8))
    assert "took over" in total["reason"]
    assert found["lost"]["metrics"][ENERGY]["status"] == "absent"
    late = found["late"]["metrics"][ENERGY]
    assert (late["value"], late["coverage"]) == approx((5, 0.5))
    assert found["late"]["formulas"]["power"]["value"] == approx(500)


def test_samplers_that_overlap_count_once(job):
    NodeProcess(0).spend("solve", 0, 20).sample(RAMP).write(job.out)
    NodeProcess(1).spend("solve", 0, 20).sample({10: 0, 90: 999}).write(job.out)
    report = job.report()
    assert node_total(report)["value"] == approx(40)
    assert [parts(each)["solve"] for each in report["processes"]] == approx([1, 1])


def test_a_metric_may_go_on_as_an_estimate(job):
    process = NodeProcess().spend("solve", 0, 100).sample({0: 0, 50: 5})
    again = process.metric(ENERGY, "J", scope=OF_NODE, status=1, reason="turns", by_region="time")
    process.sample({50: 5, 100: 15}, meter=again).write(job.out)
    total = node_total(job.report())
    assert (total["value"], total["reason"]) == (approx(15), "turns")
    assert list(regions(job.process())["solve"]["metrics"]) == [ENERGY]


def test_other_threads_get_nothing(job):
    process = NodeProcess().spend("main", 0, 100).sample(RAMP)
    process.spend("worker", 0, 100, thread=process.thread()).write(job.out)
    assert parts(job.process()) == {"main": approx(40), "worker": None, "outside": approx(0)}
    assert "main thread" in regions(job.process())["worker"]["metrics"][ENERGY]["reason"]


def test_what_precedes_the_timeline_is_outside_regions(job):
    process = NodeProcess().spend("early", 0, 10).spend("late", 40, 100)
    process.sample(RAMP, shown=[40, 100]).write(job.out)
    assert parts(job.process()) == {"early": None, "late": approx(30), "outside": approx(10)}


@pytest.mark.parametrize(
    "lacks, flags, reason",
    [
        (1, [], "it needs the timeline, which was off"),
        (None, ["--no-timeline"], "it needs the timeline, which was not read"),
        (0, [], "no timeline has the node's samples of that time"),
    ],
)
def test_without_a_timeline_only_processes_get_parts(job, lacks, flags, reason):
    for rank, process in enumerate([NodeProcess(0).sample(RAMP), NodeProcess(1)]):
        process.has_timeline = rank != lacks
        process.spend("solve", 0, 50).write(job.out)
    report = job.report(*flags)
    second = report["processes"][1]
    assert node_total(report)["value"] == approx(40)
    assert second["node_part"][ENERGY]["value"] == approx(20)
    assert regions(second)["solve"]["metrics"][ENERGY]["reason"] == reason
    assert second["node_part_outside_regions"][ENERGY]["reason"] == reason


def test_a_sampler_with_a_timeline_is_preferred_and_ranks_without_stay_out_of_the_mean(job):
    NodeProcess(0).spend("solve", 20, 40).sample({10: 1, 20: 2, 40: 10}).write(job.out)
    other = NodeProcess(1).spend("solve", 20, 40).sample(RAMP)
    other.has_timeline = False
    other.write(job.out)
    assert row(text_of(job), "solve")["power"] == "~200 W"


def test_one_sample_is_no_total(job):
    NodeProcess().spend("solve", 0, 50).sample({0: 5}).write(job.out)
    assert node_total(job.report())["reason"] == "no process sampled it twice"
    assert parts(job.process()) == {"solve": None, "outside": None}
    assert "no process sampled it twice" in text_of(job)


def test_a_total_that_lacks_a_package_is_an_estimate(job):
    NodeProcess().sample(RAMP).sample({0: 5}, package=1).write(job.out)
    total = node_total(job.report())
    assert (total["value"], total["status"]) == (approx(40), "estimated")


def test_a_long_series_is_thinned_and_keeps_its_shape(job):
    last = 70_001
    process = NodeProcess(lasts=last).spend("calm", 0, 30_000).spend("busy", 30_000, last)
    process.sample({ms: ms + 2 * max(ms - 30_000, 0) for ms in range(last + 1)}).write(job.out)
    assert parts(job.process()) == approx({"calm": 30_000, "busy": 120_003, "outside": 0})


def test_power_takes_the_time_of_the_ranks_that_have_a_part(job):
    NodeProcess(0).spend("solve", 0, 20).sample({0: 0, 100: 10}).write(job.out)
    untraced = NodeProcess(1).spend("solve", 0, 100)
    untraced.has_timeline = False
    untraced.write(job.out)
    assert row(text_of(job), "solve")["power"] == "~50 W"
