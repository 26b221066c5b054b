"""The text of `pmtap report`, as a user reads it."""

import os
import pty
import re
import sys
import termios
import unicodedata

import pytest
from harness import ROOT
from recording import ACTIVITY, COUNT, GAUGE, LEVEL, SAMPLE, Recording
from report_text import row, text_of

MS = 10**6


def width_of(line):
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in line)


def write_two_ranks(job):
    """Rank 1 computes for longer, and rank 0 waits for it."""
    for rank, (force_ms, wait_ms) in enumerate([(1000, 900), (1800, 100)]):
        recording = Recording(rank, 2, ticks=2000 * MS, run_id="job7", command="md\0-n\0a b\0")
        recording.counter("task-clock", unit="ns")
        recording.counter("instructions")
        recording.counter("cycles")
        recording.metric("energy", status=-2, reason="no device found")
        recording.message("cannot count energy: no device found")
        recording.message("the arena is small")
        loop = recording.region("loop", 1950 * MS, values=[1900 * MS, 8000, 5000])
        counters = [force_ms * MS // 2, 6000, 3000]
        force = recording.region("force", force_ms * MS, 40, up=loop, values=counters)
        recording.region("wait", wait_ms * MS, 40, up=loop, values=[MS, 10, 20], read=30)
        if rank == 1:
            recording.region("io", 10, up=loop)
        recording.tally(COUNT, "flops", [7e9], up=force)
        recording.tally(SAMPLE, recording.metric("resident-memory", "B", LEVEL), [6e7 + 1e6 * rank])
        recording.steps([81 * MS, 62 * MS, (90 + 7 * rank) * MS, 62 * MS, 61 * MS])
        recording.cost(pair_ticks=20, startup_ticks=4 * MS)
        recording.write(job.out)


def test_the_heading_sums_up_the_run(job):
    write_two_ranks(job)
    title, overview, steps, *_ = text_of(job).splitlines()
    assert re.fullmatch(r"md -n 'a b' +run job7", title)
    assert overview == (
        "2 of 2 ranks, 1 host, 2.00 s, ended clean. 0 regions dropped. "
        "pmtap cost ~0.2% (estimated)."
    )
    assert steps == "5 steps: median 62.0 ms, first 81.0 ms, slowest 97.0 ms (step 2, rank 1)."
    assert "rank 1 of 2" in text_of(job, "--rank", "1")
    assert "Peak memory 61.0 MB (rank 1)." in text_of(job)


@pytest.mark.parametrize("width", [100, 140])
def test_a_row_has_times_spread_counters_and_rates(job, width):
    write_two_ranks(job)
    assert row(text_of(job, width=width), "force") == {
        "calls": "40",
        "total": "1.400",
        "%run": "70.0",
        "self": "1.400",
        "min@rank": "1.000@0",
        "max@rank": "1.800@1",
        "stdev": "0.400",
        "per call": "35.0 ms",
        "CPUs": "0.50",
        "IPC": "2.00",
        "flops/s": "5.00 G",
        "instructions": "6000",
        "cycles": "3000",
    }


def test_what_is_not_measured_is_marked_and_explained(job):
    write_two_ranks(job)
    text = text_of(job, width=300)
    assert row(text, "wait")["cycles"] == "~20"
    assert (row(text, "io")["cycles"], row(text, "io")["IPC"]) == ("-", "-")
    assert "~ estimated: read in only some calls" in text and "- absent: not read" in text
    assert "Not measured: energy (no device found)." in text
    assert re.findall("Note: (.*)", text) == ["the arena is small (2 of 2 processes)"]


def test_a_short_region_of_one_rank_is_shown_and_is_not_zero(job):
    write_two_ranks(job)
    cells = row(text_of(job), "io")
    assert (cells["ranks"], cells["total"], cells["per call"]) == ("1 of 2", "<0.001", "10 ns")


def test_imbalance_between_ranks_comes_first(job):
    write_two_ranks(job)
    finding = re.search(r"Look here first\n(.*)", text_of(job))[1].lower()
    assert "rank 1 spends 800 ms longer than rank 0 in force" in finding
    assert "rank 0 spends 800 ms longer than rank 1 in wait" in finding


def test_imbalance_between_threads_and_a_high_cost_are_pointed_out(job):
    recording = Recording()
    recording.thread(1, 77, "helper")
    solve = recording.region("solve", 950 * MS)
    recording.region("rows", 900 * MS, 10**6, up=solve)
    recording.region("rows", 100 * MS, context=solve, slot=1)
    recording.cost(pair_ticks=100)
    recording.write(job.out)
    text = text_of(job)
    assert "In rows (self), the longest of 2 threads takes 400 ms more than their mean." in text
    assert "Measuring adds ~100 ms to these times; rows is called most" in text
    assert (row(text, "rows")["total"], row(text, "rows")["threads"]) == ("0.900", "2")
    master, worker = text_of(job, "--by", "thread").split("thread 1 (tid 77, helper)")
    assert (row(master, "rows")["total"], row(worker, "rows")["total"]) == ("0.900", "0.100")


def test_threads_in_turn_give_the_rate_of_one_thread(job):
    recording = Recording(ticks=250 * MS)
    recording.counter("task-clock", unit="ns")
    in_turn = {"threads": 20, "longest": 10 * MS}
    kernel = recording.region("kernel", 200 * MS, 20, values=[100 * MS], **in_turn)
    recording.tally(COUNT, "flops", [2e7], up=kernel)
    recording.write(job.out)
    text = text_of(job)
    cells = [row(text, "kernel")[key] for key in ("total", "%run", "self", "CPUs", "flops/s")]
    assert cells == ["200.000", "80.0", "200.000", "0.50", "100 M"]
    assert row(text, "total")["self"] == "50.000" and "than their mean" not in text


def test_cpus_never_exceed_the_threads_and_show_the_cost_of_reading(job):
    recording = Recording()
    recording.counter("task-clock", unit="ns")
    recording.cost(pair_ticks=0, read_ticks=400)
    for name, ticks, clock in [("empty", 20, 420), ("short", 1000, 1400), ("idle", 4000, 2000)]:
        recording.region(name, 1000 * ticks, 1000, values=[1000 * clock])
    recording.region("long", 100 * MS, values=[101 * MS])
    master = recording.region("master", 100 * MS, values=[100 * MS])
    recording.region("worker", 90 * MS, slot=1, context=master, values=[90 * MS])
    recording.write(job.out)
    text = text_of(job, width=300)
    expected = dict(empty="-", short="~1.00", idle="~0.50", long="1.00", master="1.90")
    assert {name: row(text, name)["CPUs"] for name in expected} == expected
    assert "shorter than a counter read" in text and "spent reading counters" in text


def test_a_rank_that_lost_all_of_a_count_makes_the_rate_an_estimate(job):
    whole, lossy = Recording(0, 2), Recording(1, 2)
    whole.tally(COUNT, "flops", [5], up=whole.region("main", 10**9))
    lossy.region("main", 10**9)
    lossy.loss(10, 1)
    for recording in (whole, lossy):
        recording.write(job.out)
    assert row(text_of(job, width=300), "main")["flops/s"] == "~5"


def test_a_long_tail_is_folded_and_still_adds_up(job):
    recording = Recording(ticks=1000 * MS)
    main = recording.region("main", 1000 * MS)
    recording.region("big", 500 * MS, up=main)
    for index in range(100):
        recording.region(f"small{index}", 2 * MS, up=main)
    recording.write(job.out)
    text = text_of(job)
    folded = 100 - text.count("small")
    assert folded > 75 and row(text, "big")["%run"] == "50.0"
    assert row(text, f"{folded} more under 1%")["total"] == f"{folded * 0.002:.3f}"
    assert text_of(job, "--all").count("small") == 100


def test_regions_of_some_ranks_never_add_up_to_more_than_the_run(job):
    for rank, wall_ms in enumerate([1000, 3000]):
        recording = Recording(rank, 2, ticks=wall_ms * MS)
        recording.region(f"only{rank}", wall_ms * MS * 9 // 10)
        for index in range(50):
            recording.region(f"small{rank}.{index}", MS)
        recording.write(job.out)
    text = text_of(job)
    assert row(text, "only0")["%run"] == row(text, "only1")["%run"] == "90.0"
    folded = 100 - text.count("small")
    assert row(text, f"{folded} more under 1%")["total"] == f"{folded * 0.001 / 2:.3f}"


def test_names_on_several_paths_are_summed_and_recursion_is_marked(job):
    recording = Recording(ticks=10 * MS)
    recording.region("sum", 2 * MS, 3, up=recording.region("sum", 5 * MS))
    recording.region("sum", MS, up=recording.region("other", 2 * MS))
    recording.write(job.out)
    assert "Milliseconds." in text_of(job)
    for text in (text_of(job).split("\n\n", 3)[3], text_of(job, "--flat")):
        cells = row(text, "sum")
        assert (cells["calls"], cells["total"], cells["paths"]) == ("5", "6.000", "3*")
        assert "counted once" in text
    assert row(text_of(job, "--root", "other/sum"), "other/sum")["%run"] == "10.0"


def test_gauges_activities_and_samples_have_tables(job):
    recording = Recording()
    device = recording.track("gpu0")
    recording.tally(GAUGE, "residual", [1, 0.5, 3e-9])
    recording.tally(ACTIVITY, "gemm", [MS, 3 * MS], track=device)
    energy = recording.metric("energy", "J")
    recording.tally(SAMPLE, energy, [0, 3000], track=device, times=(0, 2000 * MS))
    recording.tally(SAMPLE, recording.metric("once", "J"), [0])
    recording.write(job.out)
    text = text_of(job)
    assert row(text, "residual")["last"] == "3e-09"
    assert row(text, "gpu0/gemm")["mean"] == "2.00 ms"
    assert row(text, "gpu0/energy") == {"count": "2", "total": "3.00 kJ", "per second": "1.50 kJ"}
    assert row(text, "once")["total"] == "-"
    assert "This run has no regions" in text


def write_wide_and_deep(job):
    for rank in range(2):
        recording = Recording(rank, 2, command="x" * 500)
        for index in range(12):
            recording.counter(f"event{index}")
        node = 0
        for name in ["long" * 1024, "\u8ba1\u7b97" * 50] + ["deep"] * 250:
            node = recording.region(name, 10**9, up=node, values=range(12), opened_at=0)
        recording.loss(0, 5)
        recording.write(job.out)


@pytest.mark.parametrize("width", [40, 80, 120])
@pytest.mark.parametrize("form", [[], ["--all"], ["--flat"], ["--by", "thread"], ["--stacks"]])
def test_it_fits_the_width_without_losing_a_counter(job, width, form):
    write_wide_and_deep(job)
    text = text_of(job, *form, width=width)
    lines = [line for line in text.splitlines() if "pmtap export" not in line]
    assert max(map(width_of, lines)) <= width
    assert len(set(re.findall(r"event\d+", text))) == (0 if form == ["--stacks"] else 12)
    assert ("long" * 1024 in re.sub(r"\s", "", text)) == (form == ["--all"])


def test_the_width_is_the_terminals(job):
    Recording(run_id="job7").write(job.out)
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 63))
    job.pmtap("report", job.out, stdout=theirs, env={"COLUMNS": None})
    os.close(theirs)
    with open(ours) as screen:
        assert len(screen.readline().rstrip()) == 63


@pytest.mark.parametrize("name", ["a b", "it's $(x)", "two\nlines", "-dash"])
def test_the_suggested_command_can_be_pasted(job, name):
    Recording().write(job.dir / name)
    command = job.pmtap("report", "--", name).stdout.splitlines()[-1]
    path = job.run("bash", "-c", 'pmtap() { printf %s "${@: -1}"; }; ' + command).stdout
    assert not path.startswith("-") and (job.dir / path).samefile(job.dir / name)


WRITER = """
import os, pathlib, sys
from recording import Recording
recording = Recording(tree=os.environ["PMTAP_TREE"], run_id="this run")
for index in range(40):
    recording.region(f"ours{index}", (index + 1) * 10**6)
recording.loss(0, 5)
recording.write(pathlib.Path(sys.argv[1]))
"""


def test_the_summary_of_a_run_is_short_and_only_its_own(job):
    earlier = Recording(tree="another")
    earlier.id = bytes(16)
    earlier.region("theirs")
    earlier.write(job.out, "earlier")
    program = [sys.executable, "-B", "-c", WRITER, job.out]
    env = {"PYTHONPATH": ROOT / "tests/support"}
    summary = job.pmtap("run", "-o", job.out, "--", *program, env=env)
    lines = summary.stderr.splitlines()
    assert "ours39" in summary.stderr and "theirs" not in summary.stderr
    assert "buffer_size" in summary.stderr and len(lines) < 20
    assert lines[-1] == f"Full report: pmtap report --run 'this run' {job.out}"
