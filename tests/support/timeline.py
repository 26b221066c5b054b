"""Exports a job's timeline for Perfetto and decodes it, checking that every slice ends.

    trace = timeline.export(job)                # further arguments go to `pmtap export`
    trace.named("solve")                        # slices of that name, by begin time
    [s.path for s in trace.regions]             # "main", "main/solve", ...
    trace.of("loss"), trace.marks, trace.counters, trace.flows, trace.stderr

docs/output.md lists the kinds and names. Times are nanoseconds since the first process started.
"""

import struct
from collections import defaultdict
from dataclasses import dataclass, field

BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4
FLAGS = ("unfinished", "clipped begin", "clipped end")


@dataclass
class Slice:
    """A slice, or an instant (then `end` equals `begin`)."""

    kind: str  # region, span, step, phase, stall, loss, launch, activity, message, note, mark, tag
    name: str
    process: str  # such as "rank 0: solver on n1"; None for the trace's own notes
    pid: int
    track: str  # the name of the thread or track
    tid: int  # None off a thread's track
    begin: int
    end: int
    depth: int
    path: str  # the names from the outermost slice down, joined by "/"
    args: dict = field(default_factory=dict)
    flags: set = field(default_factory=set)  # of FLAGS

    @property
    def duration(self):
        return self.end - self.begin


@dataclass
class Trace:
    slices: list = field(default_factory=list)
    instants: list = field(default_factory=list)
    counters: dict = field(default_factory=dict)  # (process, track): [(time, value)]
    flows: list = field(default_factory=list)  # (from slice, to slice)
    stderr: str = ""

    def of(self, kind):
        return [each for each in self.slices + self.instants if each.kind == kind]

    def named(self, name):
        return [each for each in self.slices if each.name == name]

    def counter(self, name):
        """The (time, value) pairs of the only counter track of that name."""
        (points,) = [points for (_, track), points in self.counters.items() if track == name]
        return points

    @property
    def regions(self):
        return self.of("region")

    @property
    def marks(self):
        return self.of("mark")

    @property
    def notes(self):
        """The texts of pmtap's own notes, such as "unfinished: solve"."""
        return [note.name for note in self.of("note")]


def export(job, *arguments, source=None):
    """Exports `source`, by default the job's recordings, to trace.pftrace in its directory."""
    target = job.dir / "trace.pftrace"
    command = ("export", "--format", "perfetto", "-o", target, *arguments, source or job.out)
    stderr = job.pmtap(*command).stderr
    trace = decode(target.read_bytes())
    trace.stderr = stderr
    return trace


def decode(data):
    decoder = _Decoder()
    for packet in _fields(data)[1]:
        decoder.read(_fields(packet))
    return decoder.finish()


def _varint(data, at):
    value = shift = 0
    while data[at] & 128:
        value |= (data[at] & 127) << shift
        shift += 7
        at += 1
    return value | data[at] << shift, at + 1


def _fields(data):
    """A protobuf message as lists of values by field number."""
    fields, at = defaultdict(list), 0
    while at < len(data):
        tag, at = _varint(data, at)
        if tag & 7 == 0:
            value, at = _varint(data, at)
        else:
            assert tag & 7 in (1, 2), "unexpected wire type"
            length, at = _varint(data, at) if tag & 7 == 2 else (8, at)
            value, at = data[at:at + length], at + length
            assert at <= len(data), "the trace is cut"
        fields[tag >> 3].append(value)
    return fields


def _double(data):
    return struct.unpack("<d", data)[0]


def _annotation(data, interned):
    fields = _fields(data)
    (name,) = fields.pop(10)
    ((number, (value,)),) = fields.items()
    if number == 17:
        return name.decode(), interned[29, value]
    convert = {2: bool, 3: int, 4: lambda n: n - (n >> 63 << 64), 5: _double, 6: bytes.decode}
    return name.decode(), convert[number](value)


@dataclass
class _Track:
    name: str = None
    process: str = None
    pid: int = None
    tid: int = None
    is_counter: bool = False
    events: list = field(default_factory=list)


class _Decoder:
    def __init__(self):
        self.tracks, self.pids = {}, set()
        self.interned = {}
        self.flow_starts, self.flow_ends = {}, {}
        self.trace = Trace()

    def read(self, packet):
        (sequence,) = packet[10]
        if sum(packet[13]) & 1:
            self.interned[sequence] = {}
        interned = self.interned[sequence]
        for tables in map(_fields, packet[12]):
            for table, entries in tables.items():
                for entry in map(_fields, entries):
                    interned[table, entry[1][0]] = entry[2][0].decode()
        for descriptor in map(_fields, packet[60]):
            self.describe(descriptor)
        for event in map(_fields, packet[11]):
            names = [interned[2, iid] for iid in event[10]] + [n.decode() for n in event[23]]
            kinds = [interned[1, iid] for iid in event[3]]
            event[4] = [_annotation(each, interned) for each in event[4]]
            self.tracks[event[11][0]].events.append((packet[8][0], event, kinds, names))

    def describe(self, descriptor):
        (uuid,) = descriptor[1]
        assert uuid not in self.tracks, "a track is described twice"
        track = _Track(is_counter=bool(descriptor[8]))
        for parent in descriptor[5]:
            track.process, track.pid = self.tracks[parent].process, self.tracks[parent].pid
        for name in descriptor[2]:
            track.name = name.decode()
        for process in map(_fields, descriptor[3]):
            assert process[1][0] not in self.pids, "two processes share a pid"
            self.pids.add(process[1][0])
            track.pid, track.process = process[1][0], process[6][0].decode()
        for thread in map(_fields, descriptor[4]):
            assert thread[1] == [track.pid]
            track.tid, track.name = thread[2][0], thread[5][0].decode()
        self.tracks[uuid] = track

    def finish(self):
        for track in self.tracks.values():
            track.events.sort(key=lambda event: event[0])  # stable, as in Perfetto
            if track.is_counter:
                points = self.trace.counters.setdefault((track.process, track.name), [])
                points += [(time, _double(event[44][0])) for time, event, _, _ in track.events]
            else:
                self.nest(track)
        for slices in (self.trace.slices, self.trace.instants):
            slices.sort(key=lambda each: (each.begin, each.depth))
        ends = sorted(self.flow_ends.items(), key=lambda item: item[1].begin)
        self.trace.flows = [(self.flow_starts[n], end) for n, end in ends if n in self.flow_starts]
        return self.trace

    def nest(self, track):
        stack = []
        for time, event, kinds, names in track.events:
            if event[9] == [END]:
                assert stack, f"an end without a begin on {track.name}"
                each = stack.pop()
                each.end = time
            else:
                (kind,), (name,) = kinds, names
                path = f"{stack[-1].path}/{name}" if stack else name
                where = (track.process, track.pid, track.name, track.tid)
                each = Slice(kind, name, *where, time, time, len(stack), path)
                if event[9] == [BEGIN]:
                    stack.append(each)
                    self.trace.slices.append(each)
                else:
                    assert event[9] == [INSTANT]
                    self.trace.instants.append(each)
            each.args.update(event[4])
            each.flags |= {flag for flag in FLAGS if each.args.pop(f"({flag})", False)}
            self.flow_starts.update(dict.fromkeys(event[47], each))
            self.flow_ends.update(dict.fromkeys(event[48], each))
        assert not stack, f"{stack[-1].name} never ends on {track.name}"
