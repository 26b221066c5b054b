"""The cost of a begin and end pair. Each case's docstring is its published method."""

import os
import shutil
from typing import Any, List, Optional

from figures import Figure, Skipped, expect
from rounds import Rounds, time_pairs
from workspace import Environment, Workspace, bytes_below

# Fills 70% of the default buffer: the drain wakes in each round, and nothing can be dropped.
BURST = 60_000
COUNTED_PAIRS = 5000
AIM = 1.2  # times two clock reads


def record(
    space: Workspace,
    subject: str,
    pairs: int = BURST,
    paths: int = 1,
    env: Optional[Environment] = None,
    **options: Any,
) -> Rounds:
    program, env = space.program("pair_pmtap"), env or space.settings()
    shutil.rmtree(space.out, ignore_errors=True)
    rounds = time_pairs(space, program, subject, pairs, multiple=paths, env=env, **options)
    regions = space.whole_recording(rounds.sent)["regions"]
    if not space.is_quick or not subject.startswith("shuffled"):
        expect("call paths", len(regions), paths)
    return rounds


def pair(space: Workspace) -> List[Figure]:
    """`PMTAP_BEGIN` and `PMTAP_END` around nothing, with default settings and no backend. A round
    is 60,000 pairs, which wakes the drain but cannot fill the buffer; a flush follows it. The size
    is that of the whole file. Empty regions are the smallest: a longer time takes more bytes."""
    rounds = record(space, "literal")
    size = bytes_below(space.out) / rounds.sent
    return [
        rounds.wall("A pair with timeline and totals", AIM),
        Figure("A pair on disk", size, "bytes", at_most=8),
    ]


def sustained(space: Workspace) -> List[Figure]:
    """The same in rounds of a million pairs, 11 times the buffer, with `when_full = wait`. Wall
    time includes any wait for the drain. CPU time is that of all threads, in user and kernel mode,
    up to the end of a flush after the round, over the CPU time of the floor."""
    rounds = record(space, "literal", 1_000_000, env=space.settings(when_full="wait"))
    return [
        rounds.wall("A pair in an unbroken stream"),
        rounds.cpu("The same, whole-process CPU with the drain", at_most=2.5),
    ]


def off(space: Workspace) -> List[Figure]:
    """The loop of `pair` with no setting given, in rounds of a million. The loop's own time is not
    subtracted."""
    rounds = time_pairs(space, space.program("pair_pmtap"), "literal", 1_000_000)
    expect("files written", list(space.directory.iterdir()), [])
    return [rounds.wall("A pair, linked but off", at_most=0.1)]


def totals(space: Workspace) -> List[Figure]:
    """As `pair`, with `timeline = off`."""
    rounds = record(space, "literal", env=space.settings(timeline="off"))
    return [rounds.wall("A pair with totals only")]


def string(space: Workspace) -> List[Figure]:
    """As `pair`, with `pmtap_begin` and `pmtap_end` on a name of 14 bytes."""
    return [record(space, "string").wall("A pair by string", AIM)]


def handle(space: Workspace) -> List[Figure]:
    """As `pair`, with `pmtap_enter` and `pmtap_leave`."""
    return [record(space, "handle").wall("A pair by handle")]


def nested(space: Workspace) -> List[Figure]:
    """As `pair`, with eight `PMTAP_SCOPE`s inside one another."""
    return [record(space, "nested", paths=8).wall("A pair among 8 nested")]


def depth(space: Workspace) -> List[Figure]:
    """As `pair`, with 32 `PMTAP_SCOPE`s inside one another."""
    return [record(space, "deep", paths=32).wall("A pair among 32 nested", AIM)]


def siblings(space: Workspace) -> List[Figure]:
    """As `pair`, with 64 literal names under one parent. In turn, the pairs stand one after the
    other. At random, each is a function that is called through a table, so the figure includes the
    program's own mispredicted jump; the same loop with recording off shows what that costs."""
    in_turn = record(space, "siblings", paths=64)
    shuffled = record(space, "shuffled-siblings", paths=64)
    jumps = time_pairs(space, space.program("pair_pmtap"), "shuffled-siblings", BURST)
    return [
        in_turn.wall("A pair among 64 siblings in turn", AIM),
        shuffled.wall("A pair among 64 siblings at random", AIM),
        jumps.wall("The same loop, linked but off"),
    ]


def names(space: Workspace) -> List[Figure]:
    """As `string`, with 64 names under one parent. They are formatted before the rounds, and differ
    only in their last two bytes."""
    figures = []
    for length, order in ((8, "in turn"), (32, "in turn"), (128, "in turn"), (32, "at random")):
        env = {**space.settings(), "NAME_LENGTH": str(length)}
        subject = "named" if order == "in turn" else "shuffled-named"
        what = f"A pair by run-time names of {length} bytes, {order}"
        figures.append(record(space, subject, paths=64, env=env).wall(what, AIM))
    return figures


def distinct(space: Workspace) -> List[Figure]:
    """As `handle`, with 1,000 regions under one parent, always in the same order."""
    return [record(space, "distinct", paths=1000).wall("A pair among 1,000 in turn")]


def shuffled(space: Workspace) -> List[Figure]:
    """As `distinct`, in a pseudo-random order, so that the next region cannot be guessed."""
    return [record(space, "shuffled", paths=1000).wall("A pair among 1,000 at random")]


def threads(space: Workspace) -> List[Figure]:
    """As `pair`, on two threads that have a CPU each, start together and take half of the round
    each. The threads' own CPU time shows what they cost one another, since it counts every wait for
    a cache line. Wall time also has the drain's work, if there is no third CPU for it. The last
    figure is the threads' CPU time when both record at once, over that when they take turns, in the
    same rounds of one process. No rise means at most 1.05 times."""
    if len(os.sched_getaffinity(0)) < 2:
        raise Skipped("needs two CPUs")
    both = record(space, "literal", BURST // 2, threads=2)
    rise = record(space, "literal", BURST // 2, threads=2, floor="alone")
    return [
        both.own_cpu("A pair on each of 2 threads, their CPU time", AIM),
        both.wall("The same, wall time"),
        rise.own_cpu("A pair on each of 2 threads", at_most=1.05),
    ]


def counters(space: Workspace) -> List[Figure]:
    """As `pair`, in rounds of 5,000, with `page-faults` and `minor-faults` from the `cpu` backend.
    Software events can only be read with `read()`. The floor reads a group of the same two events
    twice, without their times. Both must be reported as measured."""
    events = ["page-faults", "minor-faults"]
    program = space.program("pair_pmtap")
    env = space.settings(backends="cpu", cpu_events=",".join(events))
    rounds = time_pairs(space, program, "literal", COUNTED_PAIRS, "reads", env=env)
    (region,) = space.whole_recording(rounds.sent)["regions"]
    statuses = {name: metric["status"] for name, metric in region["metrics"].items()}
    expect("counters", statuses, dict.fromkeys(events, "measured"))
    return [rounds.wall("A pair with 2 counters", at_most=1.1)]
