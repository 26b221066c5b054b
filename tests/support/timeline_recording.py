"""Adds a timeline to a synthetic recording, from docs/format.md alone.

    process = Process(rank=0)
    main = process.thread("main")
    main.begin(0, "solve").tag(5, "epoch", 3).end(100)
    process.write(job.out)

Times are ticks since the process started; a tick is a nanosecond unless the process says otherwise.
"""

import random
import struct

from recording import CUMULATIVE, LEVEL, RECOVERED, START_NS, START_TICKS, TIMELINE
from recording import Recording, chunk, fields, number, zigzag

SAMPLE, ACTIVITY, LINK, VALUES, LOSS = range(1, 6)
IDLE, WARMUP, ACTIVE = range(1, 4)
HIDDEN, SHOWN, DEFERRED = range(3)
KERNEL, COPY = 1, 2
ENDS_BLOCK, UNKNOWN_EVENT = 2, 99


class Process(Recording):
    def __init__(self, **description):
        super().__init__(**description)
        self.chunks, self.threads, self.paths = [], [], {}

    def thread(self, name="", tid=None, slot=None):
        """A thread in a slot of its own, or one that follows the latest thread in `slot`."""
        slot = len(self.threads) if slot is None else slot
        new = Thread(self, slot, self.pid + len(self.threads) if tid is None else tid, name)
        for earlier in [each for each in self.threads[-50:] if each.slot == slot][-1:]:
            earlier.flush(ends_block=True)
            earlier.is_latest, new.sequence, new.users = False, earlier.sequence, earlier.users + 1
        self.threads.append(new)
        return new

    def node(self, slot, up, name):
        return self.paths.setdefault((slot, up, name), len(self.paths) + 1)

    def finish(self):
        """Flushes the threads, and puts them and their open regions into the profile."""
        still_open = {}
        for thread in self.threads:
            thread.flush()
            still_open.update(thread.unshown)
            still_open.update({node: (start, SHOWN) for node, start, _ in thread.stack})
            if thread.is_latest:
                window = 0 if thread.window_start is None else START_TICKS + thread.window_start
                edges = [START_TICKS + edge for edge in thread.unseen_edges]
                drops = (thread.dropped, START_TICKS + thread.first_dropped)
                identity = (thread.slot, thread.tid, thread.name, thread.users)
                self.add(8, *identity, window, edges, *drops)
        for (slot, up, name), node in self.paths.items():
            start, showing = still_open.get(node, (-START_TICKS, HIDDEN))
            totals = (1, 0, 1, 1, 1)
            self.add(9, node, slot, up, self.string(name), 0, *totals, START_TICKS + start, showing)
        self.threads, self.paths = [], {}
        return self

    def write(self, directory, name=None, **layout):
        self.finish()
        return super().write(directory, name, **{"timeline": b"".join(self.chunks), **layout})


class Thread:
    """Each method that writes a record returns the thread."""

    def __init__(self, process, slot, tid, name):
        self.process, self.slot, self.tid, self.name = process, slot, tid, name
        self.is_latest, self.users = True, 1
        self.window_start, self.unseen_edges, self.unshown = 0, [], {}
        self.dropped = self.first_dropped = 0
        self.stack, self.time, self.sequence, self.index = [], 0, 0, 0
        self._start_chunk()

    def _start_chunk(self):
        opened = [fields(node, START_TICKS + start, clip) for node, start, clip in self.stack]
        self._preamble = fields(self.tid, self.index, len(opened)) + b"".join(opened)
        self._time_base, self._records = START_TICKS + self.time, []

    def flush(self, ends_block=False):
        if self._records or ends_block:
            payload = self._preamble + b"".join(self._records)
            place = (self.sequence, self.slot, self._time_base, ENDS_BLOCK * ends_block)
            self.process.chunks.append(chunk(TIMELINE, payload, *place))
        if ends_block:
            self.sequence, self.index = self.sequence + 1, 0
        self._start_chunk()
        return self

    def _record(self, time, shift, low_bits, rest=b""):
        assert time >= self.time
        self._records.append(number((time - self.time) << shift | low_bits) + rest)
        self.time, self.index = time, self.index + 1
        return self

    def event(self, time, kind, *values):
        return self._record(time, 2, 3, fields(kind, fields(*values)))

    def _child(self, name):
        up = max([0, *self.unshown, *(node for node, _, _ in self.stack[-1:])])
        return self.process.node(self.slot, up, name)

    def begin(self, time, name, clipped=False):
        node = self._child(name)
        self.stack.append((node, time, int(clipped)))
        return self.event(time, 1, node) if clipped else self._record(time, 2, 1, number(node))

    def begin_unshown(self, time, name, showing):
        """A region that stays open, and that only the profile knows of."""
        self.unshown[self._child(name)] = (time, showing)
        return self

    def end(self, time, clipped=False, unfinished=False):
        self.stack.pop()
        if clipped or unfinished:
            return self.event(time, 2 if clipped else 3)
        return self._record(time, 1, 0)

    def region(self, begin, end, name):
        return self.begin(begin, name).end(end)

    def token(self, call):
        """The token of that call of the innermost region."""
        return self.stack[-1][0] << 43 | call

    def tag(self, time, key, value):
        key = self.process.string(key)
        if isinstance(value, int):
            return self.event(time, 4, key, zigzag(value))
        return self.event(time, 5, key, value)

    def mark(self, time, text):
        return self.event(time, 6, text)

    def gauge(self, time, name, value):
        return self.event(time, 7, self.process.string(name), float(value))

    def span(self, begin, end, name, flags=0, delay=0):
        return self.event(end + delay, 8, self.process.string(name), end - begin, flags, delay)

    def step(self, begin, end, step):
        return self.event(end, 9, step, end - begin)

    def phase(self, time, state, step):
        return self.event(time, 10, state, step)

    def stall(self, begin, end):
        return self.event(end, 11, end - begin)

    def loss(self, begin, end, regions):
        return self.event(end, 12, regions, end - begin)

    def emit(
        self, kind, track=0, name="", times=None, token=0, correlation=0, count=0, values=(), what=0
    ):
        """A backend's record. A value is (metric, word); a word of None is a failed reading."""
        names = (self.process.string("mock"), kind, track, self.process.string(name))
        times = [START_NS + time for time in times] if times else (0, 0)
        words = [field for metric, word in values for field in (metric, *_reading(word))]
        links = (token, correlation, count)
        return self.event(self.time, 13, *names, *times, *links, len(values), *words, what)

    def launch(self, begin, end, correlation, token=0, emitted=None):
        """A launch call, recorded as it ends."""
        self.event(end if emitted is None else emitted, UNKNOWN_EVENT)
        return self.emit(LINK, 0, "launch", (begin, end), token, correlation)

    def sample(self, time, metric, word, track=0):
        return self.emit(SAMPLE, track, times=(time, time), values=[(metric, word)])


def _reading(word):
    if word is None:
        return zigzag(-1), 0
    if isinstance(word, float):
        return 0, struct.unpack("<Q", struct.pack("<d", word))[0]
    return 0, word % 2**64


def training(rank, pid=1):
    """A rank that is killed after four steps, with a little of everything, in 100 microseconds."""
    dice = random.Random(rank)
    process = Process(rank=rank, ticks=100_000, ending=RECOVERED, run_id="job", host=f"n{rank}")
    process.pid = pid
    main, loader = process.thread("main"), process.thread("loader")
    gpu = process.track("GPU 0")
    stream = process.track("stream 7", parent=gpu)
    memory, energy = process.metric("memory", "B", LEVEL), process.metric("energy", "J", CUMULATIVE)
    main.phase(0, IDLE, 0).phase(5000, ACTIVE, 1).begin(5000, "train", clipped=True)
    for step in range(1, 5):
        start = 20_000 * step - 15_000
        main.begin(start, "forward").tag(start, "batch", step).tag(start, "file", 'a "b"')
        for launch in range(2):
            main.emit(LINK, token=main.token(step), correlation=2 * step + launch)
            times = (start + 2000 * (launch + 1), start + dice.randrange(8000, 14_000))
            loader.emit(ACTIVITY, stream, "gemm", times, correlation=2 * step + launch)
        main.end(start + 6000).begin(start + 6000, "backward").stall(start + 7000, start + 9000)
        main.end(start + 18_000).gauge(start + 18_000, "loss", 1 / step)
        main.step(start, start + 20_000, step).flush()
        loader.region(start, start + 4000, b"read \xff\n").span(start - 4000, start + 19_000, "io")
        loader.sample(start, memory, 1000 * step, gpu).sample(start, energy, step**2, gpu).flush()
    main.mark(86_000, "checkpoint").loss(86_000, 90_000, 12).begin(91_000, "allreduce")
    return process
