"""Generates what the io hook records, from docs/format.md alone. Times are in milliseconds."""

import collections

from message_recording import BYTES_IN, Clock, Rank, _Process

MS = 10**6
FILE = 14
MMAP, AIO, URING = 1, 2, 4


def _transfers(sizes, ms):
    classes = collections.Counter(min((size.bit_length() + 1) // 2, 15) for size in sizes)
    return (sum(sizes), ms * MS, *(classes[each] for each in range(16)))


def add_file(process, path, reads=(), writes=(), read_ms=0, write_ms=0, other=(0, 0), unseen=0):
    """`reads` and `writes` have the size of each request; `other` is calls and milliseconds."""
    both = (*_transfers(reads, read_ms), *_transfers(writes, write_ms))
    process.add(FILE, *both, other[0], other[1] * MS, unseen, path)
    return process


class IoThread(Rank):
    def thread(self):
        return IoThread(self.process, self.clock, totals=self.totals)

    def spend(self, name, begin, end):
        return self.region(begin * MS, end * MS, name)

    def read(self, begin, end, size=1000):
        self.begin(begin * MS, "read")
        self.process.bytes_read[self.timeline.slot, self.timeline.stack[-1][0]] += size
        add_file(self.process, "/data", [size], read_ms=end - begin)
        return self.end(end * MS)

    def step(self, begin, end):
        self.timeline.step(begin * MS, end * MS, len(self.process.step_ticks))
        self.process.step_ticks.append((end - begin) * MS)
        self.process.ticks = max(self.process.ticks, end * MS)
        return self


class IoProcess(_Process):
    def __init__(self, **description):
        super().__init__(**{"run_id": "job", "ticks": 1, **description})
        self.bytes_read, self.step_ticks = collections.Counter(), []
        self.main = IoThread(self, Clock(), totals=self.totals)
        self.define(3, "hook.io", "on")

    def finish(self):
        super().finish()
        for (slot, node), size in self.bytes_read.items():
            self.tally(BYTES_IN, "io", [size], node, slot)
        if self.step_ticks:
            self.steps(self.step_ticks)
        return self
