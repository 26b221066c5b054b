"""pmtap export --format folded, from regions and from sampled stacks."""

import pytest

from recording import Recording
from sampled_recording import PERIOD, SampledProcess, folded
from timeline_recording import Process


def write_ranks(job):
    for rank in range(2):
        process = Recording(rank=rank, size=2, run_id="job")
        main = process.region("main", ticks=1000)
        solve = process.region("solve", ticks=600 + 100 * rank, up=main)
        process.region("dot", ticks=200, up=solve)
        process.write(job.out)


def test_regions_give_their_self_time_from_the_totals(job):
    write_ranks(job)
    solve, dot = ("main", "solve"), ("main", "solve", "dot")
    assert folded(job) == {("main",): 700, solve: 900, dot: 400}
    assert folded(job, "--rank", "1") == {("main",): 300, solve: 500, dot: 200}
    assert folded(job, "--root", "solve") == {solve: 900, dot: 400}


def test_any_name_stays_one_frame(job):
    names = {
        "a;b": r"a\x3bb",
        r"a\x3bb": r"a\x5cx3bb",
        "f(int, long)": "f(int, long)",
        "two\nlines": r"two\x0alines",
        "epoch 3": r"epoch\x203",
        " edges ": r"\x20edges\x20",
        "#1": r"\x231",
        "f_[k]": r"f\x5f[k]",
        b"\xff": r"\xff",
        "": "(no name)",
    }
    process = Recording()
    for name in names:
        process.region(name, ticks=5)
    process.write(job.out)
    assert folded(job) == {(frame,): 5 for frame in names.values()}


def test_steps_and_times_clip_regions(job):
    process = Process()
    main = process.thread().begin(0, "main")
    main.region(10, 60, "solve").step(0, 100, 0).region(110, 190, "solve").step(100, 200, 1)
    main.end(200)
    process.write(job.out)
    assert folded(job, "--steps", "1") == {("main",): 20, ("main", "solve"): 80}
    assert folded(job, "--from", "50ns", "--to", "120ns") == {("main",): 50, ("main", "solve"): 20}


def test_stacks_lie_under_their_regions(job):
    process = SampledProcess()
    process.main.begin(10, "main").region(20, 30, "solve").end(40)
    process.stacks([(None, 1), (None, 2)], count=3, time=25).stacks([(None, 1)], time=50)
    process.stacks([(None, 1)], time=35, is_cut=True).write(job.out)
    in_solve = {("main", "solve", "(unknown)", "(unknown)"): 3 * PERIOD}
    others = {("main", "(cut short)", "(unknown)"): PERIOD, ("(unknown)",): PERIOD}
    assert folded(job) == {**in_solve, **others}
    assert folded(job, "--root", "solve") == folded(job, "--to", "30ns") == in_solve
    assert folded(job, "--from", "30ns") == others


def test_a_selection_without_stacks_does_not_turn_into_regions(job):
    process = SampledProcess()
    process.main.region(10, 20, "setup").region(20, 30, "solve")
    process.stacks([(None, 1)], time=25).write(job.out)
    result = job.pmtap("export", "--format", "folded", "--root", "setup", job.out, status=1)
    assert "no sampled stack lies in the selection" in result.stderr and not result.stdout


@pytest.mark.parametrize(
    "options, status, message",
    [
        ("--root nothing", 1, "there is no region 'nothing'"),
        ("--steps 4", 1, "none of those steps is on the timeline"),
        ("--from 5s", 1, "no time in regions"),
        ("--max-slices 5", 2, "--max-slices goes with --format perfetto"),
        ("--format perfetto --root main", 2, "--root goes with --format folded"),
    ],
)
def test_a_failure_leaves_the_earlier_file(job, options, status, message):
    write_ranks(job)
    earlier = job.dir / "run.folded"
    earlier.write_text("earlier")
    command = ("export", "--format", "folded", "-o", earlier, *options.split(), job.out)
    assert message in job.pmtap(*command, status=status).stderr
    assert earlier.read_text() == "earlier" and set(job.dir.iterdir()) == {earlier, job.out}


def test_a_full_disk_is_an_error(job):
    write_ranks(job)
    result = job.pmtap("export", "--format", "folded", "-o", "/dev/full", job.out, status=1)
    assert "No space left" in result.stderr
