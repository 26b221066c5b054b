"""The cost of a begin and end pair. Each case's docstring is its published method."""

import os
from typing import List

from figures import Figure, Skipped, expect
from rounds import Rounds, time_pairs
from workspace import Word, Workspace, bytes_below

# Fills 70% of the default buffer: the drain wakes in each round, and nothing can be dropped.
BURST = 60_000
COUNTED_PAIRS = 5000


def record(space: Workspace, subject: str, pairs: int, threads: int = 1, **more: Word) -> Rounds:
    program, env = space.program("pair_pmtap"), space.settings(**more)
    rounds = time_pairs(space, program, subject, pairs, threads=threads, env=env)
    space.whole_recording(rounds.sent)
    return rounds


def pair(space: Workspace) -> List[Figure]:
    """`PMTAP_BEGIN` and `PMTAP_END` around nothing, with default settings and no backend. A round
    is 60,000 pairs, which wakes the drain but cannot fill the buffer; a flush follows it. The size
    is that of the whole file. Empty regions are the smallest: a longer time takes more bytes."""
    rounds = record(space, "literal", BURST)
    size = bytes_below(space.out) / rounds.sent
    return [
        rounds.wall("A pair with timeline and totals", at_most=1.5),
        Figure("A pair on disk", size, "bytes", at_most=8),
    ]


def sustained(space: Workspace) -> List[Figure]:
    """The same in rounds of a million pairs, 11 times the buffer, with `when_full = wait`. Wall
    time includes any wait for the drain. CPU time is that of all threads, in user and kernel mode,
    up to the end of a flush after the round, over the CPU time of the floor."""
    rounds = record(space, "literal", 1_000_000, when_full="wait")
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
    return [record(space, "literal", BURST, timeline="off").wall("A pair with totals only")]


def string(space: Workspace) -> List[Figure]:
    """As `pair`, with `pmtap_begin` and `pmtap_end` on a name of 14 bytes."""
    return [record(space, "string", BURST).wall("A pair by string")]


def handle(space: Workspace) -> List[Figure]:
    """As `pair`, with `pmtap_enter` and `pmtap_leave`."""
    return [record(space, "handle", BURST).wall("A pair by handle")]


def nested(space: Workspace) -> List[Figure]:
    """As `pair`, with eight `PMTAP_SCOPE`s inside one another."""
    return [record(space, "nested", BURST).wall("A pair among 8 nested")]


def distinct(space: Workspace) -> List[Figure]:
    """As `handle`, with 1,000 regions under one parent, always in the same order."""
    return [record(space, "distinct", BURST).wall("A pair among 1,000 in turn")]


def shuffled(space: Workspace) -> List[Figure]:
    """As `distinct`, in a pseudo-random order, so that the next region cannot be guessed."""
    return [record(space, "shuffled", BURST).wall("A pair among 1,000 at random")]


def threads(space: Workspace) -> List[Figure]:
    """As `pair`, on two threads that start the floor and the pairs together and take half of the
    round each. The time is the mean of the two. With two CPUs, the drain takes some of it."""
    if len(os.sched_getaffinity(0)) < 2:
        raise Skipped("needs two CPUs")
    return [record(space, "literal", BURST // 2, threads=2).wall("A pair on each of 2 threads")]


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
