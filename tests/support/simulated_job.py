"""Runs programs on a simulated machine, and writes their recordings.

    def program(rank):
        yield work("solve", 900 if rank else 100)
        yield call("barrier", collective())

    length = simulate(program, 2).write(job.out)

The machine works from its own rules and never from a recording, so simulating a changed program
checks a prediction. Times are microseconds, except for the length, which is in nanoseconds.
"""

import collections
from dataclasses import dataclass, field

from message_recording import FROM_EARLIER, FROM_ROOT, RECEIVE, SEND, TO_ROOT, World
from timeline_recording import ACTIVE, IDLE

US = 1000


@dataclass
class Machine:
    overhead: int = 2  # of every call
    latency: int = 0
    bytes_per_us: float = float("inf")
    eager_limit: int = 4096
    needs_progress: bool = False  # large messages move only while both ends wait for them


def work(path, time):
    """Compute in the regions of a path such as "step/solve", or outside regions for ""."""
    return ("work", path, time)


def enter(name):
    return ("enter", name)


def leave():
    return ("leave",)


def step():
    return ("step",)


def unrecorded(time):
    """Time between two windows of a schedule."""
    return ("unrecorded", time)


def start(name, *ends):
    return ("start", name, ends)


def call(name, *ends, how="block", cost=0):
    """Starts those ends that are not started, and completes all. `how` may be "poll" or "lose"."""
    return ("call", name, ends, how, cost)


@dataclass
class _Part:
    rank: int
    end: object
    started: int
    fellows: list = field(default_factory=list)  # the parts of one message or collective
    awaited: int = None


class _Simulation:
    def __init__(self, size, machine, **description):
        self.world, self.machine = World(size, **description), machine
        self.now, self.parts = [0] * size, {}
        self.counts, self.meetings = collections.Counter(), collections.defaultdict(list)

    def write(self, directory, without=()):
        self.world.write(directory, without)
        return self.length

    @property
    def length(self):
        return max(self.now) * US

    def _post(self, rank, end):
        key = end.channel
        if end.kind <= RECEIVE:
            key = (key, end.tag, *((rank, end.peer) if end.kind == SEND else (end.peer, rank)))
        self.counts[rank, end.kind == SEND, key] += 1
        fellows = self.meetings[key, self.counts[rank, end.kind == SEND, key]]
        fellows.append(_Part(rank, end, self.now[rank], fellows))
        self.parts[id(end)] = fellows[-1]

    def _needed_ranks(self, part):
        end, everyone = part.end, range(len(self.world))
        if end.kind == SEND:
            return [end.peer] if end.bytes > self.machine.eager_limit else []
        if end.kind in (RECEIVE, FROM_ROOT):
            return [end.peer]
        if end.kind == TO_ROOT:
            return everyone if part.rank == end.peer else []
        return range(part.rank) if end.kind == FROM_EARLIER else everyone

    def _done(self, part):
        """When it is complete, or None while that is not known."""
        machine, needed = self.machine, self._needed_ranks(part)
        if part.end.kind == SEND and not needed:
            return part.started
        stalls = machine.needs_progress and part.end.bytes > machine.eager_limit
        known = {each.rank: each.awaited if stalls else each.started for each in part.fellows}
        times = [part.started, *(known.get(rank) for rank in needed)]
        if None in times:
            return None
        if part.end.bytes <= machine.eager_limit and needed:
            times.pop(0)
        return max(times) + round(machine.latency + part.end.bytes / machine.bytes_per_us)

    def _call(self, rank, name, ends, how, cost):
        recorder, begin, overhead = self.world[rank], self.now[rank], self.machine.overhead
        for end in ends:
            if id(end) not in self.parts:
                self._post(rank, end)
            self.parts[id(end)].awaited = begin
        while None in (times := [self._done(self.parts[id(end)]) for end in ends]):
            yield
        ready = max([begin, *times])
        self.now[rank] = finish = ready + overhead + cost
        if how == "lose":
            recorder.lose(begin * US, finish * US, *ends)
        elif how == "poll":
            recorder.call(ready * US, finish * US, name, *ends, polled=(ready - begin) * US)
        else:
            recorder.call(begin * US, finish * US, name, *ends)

    def _work(self, rank, path, time):
        names = path.split("/") if path else []
        for name in names:
            self.world[rank].begin(self.now[rank] * US, name)
        self.now[rank] += time
        for _ in names:
            self.world[rank].end(self.now[rank] * US)

    def run(self, rank, program):
        """Yields whenever the rank must wait for another."""
        recorder, last_step, steps = self.world[rank], 0, 0
        for kind, *details in program:
            now = self.now[rank] * US
            if kind == "work":
                self._work(rank, *details)
            elif kind == "enter":
                recorder.begin(now, *details)
            elif kind == "leave":
                recorder.end(now)
            elif kind == "step":
                recorder.timeline.step(last_step, now, steps)
                last_step, steps = now, steps + 1
            elif kind == "unrecorded":
                self.now[rank] += details[0]
                recorder.timeline.phase(now, IDLE, steps).phase(self.now[rank] * US, ACTIVE, steps)
            elif kind == "start":
                for end in details[1]:
                    self._post(rank, end)
                self.now[rank] += self.machine.overhead
                recorder.start(now, self.now[rank] * US, details[0], *details[1])
            else:
                yield from self._call(rank, *details)
        recorder.process.ticks = self.now[rank] * US


def simulate(program, size, machine=None, **description):
    """`program(rank)` yields that rank's actions. Keywords describe the World."""
    simulation = _Simulation(size, machine or Machine(), **description)
    ranks = [simulation.run(rank, program(rank)) for rank in range(size)]
    idle_turns = 0
    while ranks:
        before = (len(simulation.parts), list(simulation.now))
        ranks = [rank for rank in ranks if next(rank, "ended") != "ended"]
        idle_turns = idle_turns + 1 if before == (len(simulation.parts), simulation.now) else 0
        assert idle_turns < 3, "the program deadlocks"
    return simulation
