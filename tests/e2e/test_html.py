"""What the HTML report draws, from recordings whose every number is known."""

import re

import pytest
from device_recording import MS, DeviceProcess
from harness import BUILD, plain_build_only
from html_page import Page
from io_recording import IoProcess
from message_recording import collective
from pytest import approx
from recording import OF_NODE, SAMPLE, Recording
from simulated_job import call, simulate, work


def write_ranks(job, times, size=None):
    """`times` has, for each rank, the ms of each region; or None if it left no recording."""
    for rank, regions in enumerate(times):
        process = Recording(rank=rank, size=size or len(times), run_id="job")
        for name, ms in (regions or {}).items():
            process.region(name, ms * MS)
        if regions is not None:
            process.write(job.out)


def frames(page):
    """Left edge and width in percent, and level, by name."""
    pattern = r'x="([\d.]+)%" width="([\d.]+)%" y="(\d+)"[^>]*><title>([^:]*)'
    found = re.findall(pattern, page["Icicle"].markup)
    return {name: (float(x), float(width), int(y) // 24) for x, width, y, name in found}


def test_only_sections_with_data_are_there_and_findings_come_first(job):
    write_ranks(job, [{"solve": 900}])
    page = Page(job)
    assert page.titles == ["Look here first", "Regions", "Icicle"]
    assert "solve has the most self time: 900 ms" in page["Look here first"].text


def test_bars_lie_below_their_callers_and_are_as_wide_as_their_time(job):
    process = Recording()
    solve = process.region("solve", 600 * MS)
    process.region("halo", 100 * MS, up=solve)
    process.region("sweep", 400 * MS, up=solve)
    process.region("write", 250 * MS)
    process.write(job.out)
    assert frames(Page(job)) == {
        "total": (0, 100, 0),
        "solve": (0, 60, 1),
        "sweep": (0, 40, 2),
        "halo": (40, 10, 2),
        "write": (60, 25, 1),
    }
    rooted = frames(Page(job, "--root", "solve"))
    assert rooted.keys() == {"solve", "sweep", "halo"} and rooted["solve"] == (0, 100, 0)
    assert rooted["sweep"] == approx((0, 400 / 6, 1))


def test_bars_of_threads_fit_their_caller_and_doubtful_ones_say_so(job):
    process = Recording()
    for slot, name in enumerate(["a", "b", "c", "c"]):
        process.region(name, 500 * MS, slot=slot)
    process.write(job.out)
    page = Page(job)
    assert [frames(page)[name][1] for name in "abc"] == approx([100 / 3] * 3, abs=0.01)
    tips = [tip.split(",")[0] for tip in page["Icicle"].tips]
    assert [tip for tip in tips if "at least" in tip] == ["c: at least 500 ms"]


def test_the_charts_mark_a_lower_bound_no_more_than_the_text_does(job):
    for rank in 0, 1:
        process = Recording(rank=rank, size=2, run_id="job")
        for slot in 0, 1:
            process.region("c", 500 * MS, slot=slot)
        process.write(job.out, name=f"{rank}.pmtap")
    assert "~" not in job.pmtap("report", job.out).stdout.partition("region")[2]
    page = Page(job)
    for chart in page["Icicle"].markup, page["Balance"].markup:
        assert "estimated" not in chart and "~" not in chart
    assert page.heat()["c"] == [f"rank {rank}: at least 500 ms" for rank in (0, 1)]
    assert page.heat()["(outside regions)"][0] == "rank 0: at most 500 ms"


def test_the_heat_map_tells_absent_from_measured(job):
    write_ranks(job, [{"solve": 200, "write": 100}, None, {"solve": 800}])
    page = Page(job)
    assert page.heat() == {
        "solve": ["rank 0: 200 ms", "no recording", "rank 2: 800 ms"],
        "write": ["rank 0: 100 ms", "no recording", "never entered"],
        "(outside regions)": ["rank 0: 700 ms", "no recording", "rank 2: 200 ms"],
    }
    looks = re.findall(r'<rect class="(\w+)"', page["Balance"].markup)
    assert looks[:3] == ["cold", "absent", "hot"]
    assert Page(job, "--rank", "0,2").heat()["solve"] == ["rank 0: 200 ms", "rank 2: 800 ms"]


def test_a_column_of_many_ranks_shows_the_odd_one(job):
    write_ranks(job, [{"solve": {77: 900, 130: 100}.get(rank, 500)} for rank in range(140)])
    page = Page(job)
    cells = page.heat()["solve"]
    assert len(cells) == 70 and "A column stands for 2 ranks" in page.text
    assert (cells[38], cells[65]) == ("rank 77: 900 ms", "rank 130: 100 ms")


def test_steps_show_the_mean_and_range_over_ranks_without_a_timeline(job):
    for rank, steps in enumerate([[500, 10, 20], [500, 30, 20]]):
        process = Recording(rank=rank, size=2, run_id="job")
        process.steps([ms * MS for ms in steps])
        process.write(job.out)
    chart = Page(job, "--no-timeline").figure("Time of each step")
    assert chart.tips[1:] == [
        "mean of 2 ranks, step 0: 500 ms",
        "mean of 2 ranks, step 1: 20.0 ms (10.0 ms to 30.0 ms)",
        "mean of 2 ranks, step 2: 20.0 ms",
    ]
    assert "step 0 is off the scale: 500 ms" in chart.text


def test_the_slowest_of_many_steps_is_kept(job):
    process = DeviceProcess(ticks=4000 * MS)
    process.end_steps(*(step * MS + (step > 1234) * 6 * MS for step in range(3001)))
    process.write(job.out)
    steps = Page(job)["Steps"]
    assert "step time, step 1234: 7.00 ms" in steps.tips and "stands for 8 steps" in steps.text
    steps = Page(job, "--no-timeline")["Steps"]
    assert "Only 0 of 3000 steps are drawn" in steps.text and not steps.tips


def test_power_comes_from_its_samples_or_else_from_energy(job):
    process = DeviceProcess(ticks=400 * MS)
    first, second = process.device("gpu0", uuid="A"), process.device("gpu1", uuid="B")
    process.device_metric("power", status=1, reason="a model")
    process.samples(first, "power", {100 * MS: 70, 200 * MS: 300})
    for device in (first, second):
        process.samples(device, "energy", {100 * MS: 5, 200 * MS: 15, 300 * MS: 55})
    process.write(job.out)
    chart = Page(job)["Devices"].figure("Power")
    assert sorted(chart.keys) == ["gpu0 (estimated)", "gpu1"]
    assert sorted(tip for tip in chart.tips if ":" in tip) == [
        "gpu0, at 100 ms: ~70 W",
        "gpu0, at 200 ms: ~300 W",
        "gpu1, at 150 ms: 100 W",
        "gpu1, at 250 ms: 400 W",
    ]
    assert len(chart.each(r'class="line c\d estimated"')) == 1


def test_a_line_is_broken_where_nothing_was_sampled(job):
    process = DeviceProcess()
    times = [*range(10, 100, 10), *range(800, 900, 10)]
    process.samples(process.device("gpu0"), "power", {ms * MS: 100 for ms in times})
    process.write(job.out)
    (path,) = Page(job).figure("Power").each(r'class="line[^>]* d="([^"]*)"')
    assert re.findall(r"M([\d.]+)", path.markup) == ["1.00", "80.00"]


def test_many_devices_give_a_mean_and_a_shared_one_counts_once(job):
    for rank in range(20):
        process = DeviceProcess(rank=rank, size=20, run_id="job")
        device = process.device("gpu0", uuid=str(rank // 2))
        process.samples(device, "power", {ms * MS: 100 + rank // 2 * 20 for ms in (100, 500)})
        process.write(job.out)
    assert "mean of 10 devices, at 500 ms: 190 W (100 W to 280 W)" in Page(job)["Devices"].tips


def test_a_nodes_power_survives_a_wrapped_counter(job):
    process = DeviceProcess()
    meter = process.metric("package-energy", "J", scope=OF_NODE, bits=8)
    track = process.track("package0")
    for ms, joules in {100: 250, 300: 14}.items():
        process.vendor.sample(ms * MS, meter, joules, track)
    process.tally(SAMPLE, meter, [0, 20], track=track)
    process.write(job.out)
    assert "package0, at 200 ms: 100 W" in Page(job).figure("Power, from package-energy").tips


def test_kernels_and_the_split_of_steps(job):
    process = DeviceProcess(ticks=200 * MS)
    gpu = process.device("gpu0")
    process.work(gpu, "gemm", 10 * MS, 70 * MS)
    process.work(gpu, "norm", 110 * MS, 130 * MS)
    process.end_steps(0, 100 * MS, 200 * MS)
    process.write(job.out)
    page = Page(job)
    assert [row["Kernels"] for row in page["Kernels"].rows()] == ["gemm", "norm"]
    assert re.findall(r"--bar:([\d.]+)", page["Kernels"].markup) == ["75.0", "25.0"]
    tips = page.figure("What a device did").tips
    assert {"busy, step 0: 60.0 ms", "busy, step 1: 20.0 ms", "idle, step 1: 80.0 ms"} <= set(tips)


def test_waiting_is_drawn_for_those_who_wait_and_for_its_cause(job):
    def program(rank):
        yield work("solve", [1000, 9000, 4000][rank])
        yield call("barrier", collective())

    simulate(program, 3).write(job.out)
    page = Page(job)
    assert page.figure("How long each rank waited").tips == ["rank 0: 8.00 ms", "rank 2: 5.00 ms"]
    assert page.figure("How much waiting").tips == ["rank 1: 13.0 ms"]
    assert "Milliseconds, where a time has no unit" in page["Waiting"].text
    assert "incomplete" in Page(job, "--rank", "0")["Waiting"].text
    assert "Waiting" not in Page(job, "--no-timeline").titles


def test_io_by_step_and_by_file(job):
    process = IoProcess()
    process.main.read(0, 30).spend("train", 30, 100).step(0, 100)
    process.main.read(100, 110).spend("train", 110, 200).step(100, 200)
    process.write(job.out)
    section = Page(job)["I/O"]
    assert {"in I/O, step 0: 30.0 ms", "in I/O, step 1: 10.0 ms"} <= set(section.tips)
    assert "/data" in section.text


def test_each_run_has_a_heading_and_a_link(job):
    for run in ("one", "two"):
        process = Recording(run_id=run)
        process.region("solve")
        process.write(job.out)
    page = Page(job, "--run", "all")
    assert [link.text.split(",")[0] for link in page.each("<a .*?</a>")] == ["run one", "run two"]
    assert page.titles.count("Regions") == 2
    ids = re.findall(r' id="(\w+)"', page.markup)
    assert len(ids) == len(set(ids)) and set(re.findall(r'href="#(\w+)"', page.markup)) <= set(ids)


@pytest.mark.parametrize(
    "options, expected", [(["--flat"], "by name"), (["--by", "thread"], "thread 0")]
)
def test_the_table_follows_the_options(job, options, expected):
    write_ranks(job, [{"solve": 900}])
    assert expected in Page(job, *options)["Regions"].text


def test_stacks_are_refused(job):
    result = job.pmtap("report", "--format", "html", "--stacks", job.out, status=2)
    assert "--stacks does not go with --format html" in result.stderr


def test_many_long_names_are_folded_and_counted(job):
    process = DeviceProcess()
    gpu = process.device("gpu0")
    for number in range(1000):
        name = f"{number}{'<' * 150}"
        process.region(name, MS - number)
        if number < 300:
            process.work(gpu, name, number * MS, number * MS + 1000, is_shown=False)
    process.write(job.out)
    page = Page(job)
    for title, label, count in [("Regions", "region", 1001), ("Kernels", "Kernels", 300)]:
        *shown, rest = [row[label] for row in page[title].rows()]
        assert len(shown) + int(rest.split(" more")[0]) == count
    assert len(frames(page)) == 800 and "to draw: 201 paths" in page.text
    assert page.path.stat().st_size < 1_500_000
    assert len(Page(job, "--all")["Regions"].rows()) == 1001


def test_rows_that_are_each_notable_somewhere_are_cut_and_counted(job):
    names = [[f"{rank}.{number}{'&' * 150}" for number in range(20)] for rank in range(30)]
    write_ranks(job, [dict.fromkeys(own, 45) for own in names])
    section = Page(job)["Regions"]
    left_out = int(re.search(r"(\d+) more rows are left out", section.text)[1])
    assert len(section.rows()) + left_out == 601 and len(section.markup) < 340_000


@plain_build_only  # for its time
def test_the_size_does_not_grow_with_the_ranks(job):
    job.run(BUILD / "tests/bench/generate_job", job.out, 1000, 64, 2)
    page = Page(job)
    assert page.path.stat().st_size < 400_000
    assert page.heat()["pairs"][50].startswith("rank 500: ")
