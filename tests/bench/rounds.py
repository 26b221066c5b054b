"""Runs the pair_* programs, whose side of this is in rounds.h."""

from dataclasses import dataclass
from pathlib import Path
from statistics import median, quantiles
from typing import Any, List, Optional, Sequence

from figures import Figure, expect, number
from workspace import Workspace

FLOORS = {"ticks": "two clock reads", "reads": "two grouped reads", "alone": "one thread"}


def ratio_figure(
    what: str, times: Sequence[float], floors: Sequence[float], unit: str, at_most: Optional[float]
) -> Figure:
    """The median of each round's time over the floor of the same round."""
    ratios = [time / floor for time, floor in zip(times, floors)]
    low, middle, high = quantiles(ratios, n=4, method="inclusive")
    detail = (
        f"{number(median(times))} {unit} against {number(median(floors))}; "
        f"quartiles {number(low)} to {number(high)}"
    )
    return Figure(what, middle, "x", detail, at_most)


@dataclass(frozen=True)
class Rounds:
    floor: str
    sent: int  # pairs in all, with those that warmed up
    floor_ns: List[float]
    wall_ns: List[float]
    floor_cpu_ns: List[float]
    cpu_ns: List[float]
    floor_own_ns: List[float]
    own_ns: List[float]

    def wall(self, what: str, at_most: Optional[float] = None) -> Figure:
        return ratio_figure(self._label(what), self.wall_ns, self.floor_ns, "ns", at_most)

    def cpu(self, what: str, at_most: Optional[float] = None) -> Figure:
        return ratio_figure(self._label(what), self.cpu_ns, self.floor_cpu_ns, "ns", at_most)

    def own_cpu(self, what: str, at_most: Optional[float] = None) -> Figure:
        return ratio_figure(self._label(what), self.own_ns, self.floor_own_ns, "ns", at_most)

    def _label(self, what: str) -> str:
        return f"{what}, over {FLOORS[self.floor]}"


def time_pairs(
    space: Workspace,
    program: Path,
    subject: str,
    pairs: int,
    floor: str = "ticks",
    threads: int = 1,
    multiple: int = 1,
    launcher: Sequence[str] = (),
    **options: Any,
) -> Rounds:
    rounds, pairs = space.size(41, 3), space.size(pairs, 1000) // multiple * multiple
    output = space.run(*launcher, program, subject, floor, rounds, pairs, threads, **options)
    rows = [[float(time) for time in line.split()] for line in output.splitlines()]
    expect("rounds", len(rows), rounds)
    columns = [list(column) for column in zip(*rows)]
    sent = (rounds + 1) * pairs * threads * (2 if floor == "alone" else 1)
    return Rounds(floor, sent, *columns)
