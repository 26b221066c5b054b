"""Generates the recordings of a job whose ranks exchange messages, from docs/format.md alone.

    world = World(2, hosts=["a", "b"], clocks={"b": Clock(offset=5000, drift_ppm=20)})
    world[0].region(0, 900, "solve").call(900, 950, "send", send(1))
    world[1].call(100, 1000, "recv", receive(0))
    world.write(job.out)

Times are true nanoseconds since the job started; each host's clock distorts them. Ends are numbered
as a hook would number them, unless they are given a `sequence`.
"""

import collections
import dataclasses
from typing import Callable, Optional

from recording import START_REALTIME_NS
from timeline_recording import Process

SEND, RECEIVE, ALL_TO_ALL, FROM_ROOT, TO_ROOT, FROM_EARLIER, AMONG_SOME = range(1, 8)
PENDING, WILDCARD, EAGER, LOST_COUNT = 1, 2, 4, 8
BYTES_OUT, BYTES_IN, MESSAGE = 11, 12, 15


@dataclasses.dataclass
class Clock:
    """When the job starts, its wall clock is `offset` ns ahead. `wander` adds to a true time."""

    offset: int = 0
    drift_ppm: float = 0
    wander: Callable[[int], float] = lambda time: 0

    def read(self, time):
        return time + round(time * self.drift_ppm / 1e6 + self.wander(time))


@dataclasses.dataclass
class End:
    """A collective's `tag` and `members` default to the rank and the size of the world."""

    kind: int
    peer: int = 0
    tag: Optional[int] = None
    bytes: int = 8
    channel: int = 1
    flags: int = 0
    sequence: Optional[int] = None
    members: Optional[int] = None
    started: Optional[int] = None


def send(to, tag=0, **more):
    return End(SEND, to, tag, **more)


def receive(source, tag=0, **more):
    return End(RECEIVE, source, tag, **more)


def collective(kind=ALL_TO_ALL, root=0, **more):
    return End(kind, root, **more)


class Rank:
    """One thread of a rank. `process` and `timeline` are as in timeline_recording."""

    def __init__(self, process, clock, counters=None, totals=None):
        self.process, self.clock, self.timeline = process, clock, process.thread()
        self._counters = collections.Counter() if counters is None else counters
        self.totals = {} if totals is None else totals

    def thread(self):
        """Another thread of the same rank."""
        return Rank(self.process, self.clock, self._counters, self.totals)

    def begin(self, time, name):
        self.timeline.begin(self.clock.read(time), name)
        return self

    def end(self, time):
        node, start, _ = self.timeline.stack[-1]
        now = self.clock.read(time)
        self.timeline.end(now)
        self.totals.setdefault(node, collections.Counter()).update(calls=1, ticks=now - start)
        self.process.ticks = max(self.process.ticks, now)
        if self.timeline.index % 1024 < 4:
            self.timeline.flush()
        return self

    def region(self, begin, end, name):
        return self.begin(begin, name).end(end)

    def call(self, begin, end, name, *ends, polled=0):
        """A call that carries out `ends`, or completes those that `start` was given."""
        return self._call(begin, end, name, ends, 0, polled)

    def start(self, begin, end, name, *ends):
        """A call that starts `ends`. Give the same objects to the call that completes them."""
        self._call(begin, end, name, [each for each in ends if each.kind != RECEIVE], PENDING, 0)
        for each in ends:
            each.started = self.clock.read(begin)
        return self

    def lose(self, begin, end, *ends):
        """A call that did not fit on the timeline."""
        for each in ends:
            self._number(each)
        self.timeline.loss(self.clock.read(begin), self.clock.read(end), 1)
        return self

    def _number(self, end):
        if end.sequence is None:
            key = (end.kind, end.channel, end.peer, end.tag) if end.kind <= RECEIVE else end.channel
            self._counters[key] += 1
            end.sequence = self._counters[key]

    def _call(self, begin, end, name, ends, flags, polled):
        self.begin(begin, name)
        now = self.clock.read(end)
        totals = self.totals.setdefault(self.timeline.stack[-1][0], collections.Counter())
        totals["is_call"] = 1
        for each in ends:
            self._number(each)
            tag = self.process.rank if each.tag is None else each.tag
            members = each.members or (self.process.size if each.kind > RECEIVE else 0)
            age = 0 if each.started is None else now - each.started + 1
            key = (each.channel, each.peer, tag, each.sequence)
            rest = (each.bytes, members, age, polled)
            self.timeline.event(now, MESSAGE, each.kind, each.flags | flags, *key, *rest)
            if each.kind == RECEIVE or each.started is None:
                totals["in" if each.kind == RECEIVE else "out"] += each.bytes
        return self.end(end)


class _Process(Process):
    """Its totals agree with its timeline."""

    def __init__(self, **description):
        super().__init__(**description)
        self.totals = {}

    def add(self, kind, *values):
        if kind == 9 and values[0] in self.totals:
            totals = self.totals[values[0]]
            times = (totals["calls"], 0, totals["ticks"], 1, totals["ticks"])
            values = (*values[:5], *times, *values[10:])
        super().add(kind, *values)

    def finish(self):
        self._nodes = iter(range(len(self.paths) + 1, 2**20))
        for (slot, _, _), node in self.paths.items():
            totals = self.totals.get(node, {})
            if totals.get("is_call"):
                self.tally(BYTES_OUT, "mpi", [totals["out"]], node, slot)
                if totals["in"]:
                    self.tally(BYTES_IN, "mpi", [totals["in"]], node, slot)
        return super().finish()


class World(list):
    """The ranks' first threads. `hosts` names each rank's host; `clocks` is by host or by rank."""

    def __init__(self, size, hosts=None, clocks=None, **description):
        super().__init__()
        clocks, description = clocks or {}, {"run_id": "job", "ticks": 1, **description}
        for rank, host in enumerate(hosts or ["node1"] * size):
            clock = clocks.get(rank) or clocks.get(host) or Clock()
            process = _Process(rank=rank, size=size, host=host, **description)
            process.realtime_ns = START_REALTIME_NS + clock.offset
            self.append(Rank(process, clock, totals=process.totals))

    def write(self, directory, without=()):
        """Returns the paths of the files. The ranks in `without` leave none."""
        return [rank.process.write(directory) for rank in self if rank.process.rank not in without]
