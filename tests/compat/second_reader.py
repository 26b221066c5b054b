"""A reader of recordings that follows docs/format.md, and shares nothing with the command's.

Keep it so: what it needs and the document does not say is a fault of the document.
"""

import struct
from collections import defaultdict
from types import SimpleNamespace

MAGIC, SYNC = b"\x89PMTAP\r\n", b"\xf7\x43\x4b\x9e"
PROFILE, TIMELINE, CLOCK, PADDING = 1, 2, 3, 4

# A field is a number, or ends in :s signed, :d double, :t text, :r the rest, or :[ITEM] a list.
RECORDS = {
    1: "process ending recording:t pid rank size start start_ns latest latest_ns end realtime_ns "
       "flush_ns file_length has_timeline",
    2: "string id text:r",
    3: "property id key:t value:t",
    4: "message id status:s source:t text:t",
    5: "metric id backend:t name:t unit:t type kind scope bits scale:d status:s reason:t enabled "
       "running attributes:[tt]",
    6: "object id backend:t type:t name:t parent attributes:[tt]",
    7: "column id column metric reads",
    8: "thread slot tid name:t users window edges:[n] dropped first_drop last_drop",
    9: "region node slot up name context calls unfinished ticks threads longest start showing "
       "columns:[n] first last",
    10: "tally node slot up kind name track count sum:d min:d max:d last:d first_time last_time "
        "category",
    11: "loss kind count",
    12: "steps count ticks first slowest slowest_ticks sample:[n]",
    13: "cost pairs reads startup threads_ns",
    14: "file " + " ".join(f"{way}_{field}" for way in ("read", "written")
                           for field in ("bytes", "ticks", *range(16)))
        + " other_calls other_ticks unseen path:t",
}
EVENTS = {
    1: "clipped_begin node",
    2: "clipped_end",
    3: "unfinished_end",
    4: "tag_int key value:s",
    5: "tag_text key value:t",
    6: "mark text:t",
    7: "gauge name value:d",
    8: "span name ticks flags since",
    9: "step step ticks",
    10: "phase state step",
    11: "stall ticks",
    12: "dropped regions since",
    13: "backend backend kind track name begin_ns end_ns token correlation count values:[nsn] "
        "category",
    14: "call number",
    15: "message kind flags channel peer tag sequence bytes members started polled",
}


def _crc_of_byte(value):
    for _ in range(8):
        value = value >> 1 ^ 0x82F63B78 * (value & 1)
    return value


_CRC_TABLE = [_crc_of_byte(value) for value in range(256)]


def checksum(data):
    value = 0xFFFFFFFF
    for byte in data:
        value = _CRC_TABLE[(value ^ byte) & 255] ^ value >> 8
    return value ^ 0xFFFFFFFF


class Fields:
    def __init__(self, data):
        self.data, self.at = data, 0

    def has_more(self):
        return self.at < len(self.data)

    def take(self, length):
        self.at += length
        assert self.at <= len(self.data)
        return self.data[self.at - length:self.at]

    def number(self):
        value = shift = 0
        while self.has_more():
            (byte,) = self.take(1)
            value |= (byte & 127) << shift
            shift += 7
            if byte < 128:
                break
        return value

    def field(self, form):
        if form == "s":
            value = self.number()
            return value >> 1 ^ -(value & 1)
        if form == "d":
            return struct.unpack("<d", self.take(8))[0] if self.has_more() else 0.0
        if form in ("t", "r"):
            length = self.number() if form == "t" else len(self.data) - self.at
            return self.take(length).decode(errors="backslashreplace")
        if form.startswith("["):
            items = [[self.field(part) for part in form[1:-1]] for _ in range(self.number())]
            return [item[0] if len(item) == 1 else tuple(item) for item in items]
        return self.number()

    def record(self, layouts):
        """None for an unknown kind. `surplus` is what follows the fields that the layout has."""
        kind = self.number()
        body = Fields(self.take(self.number()))
        if kind not in layouts:
            return None
        what, *fields = layouts[kind].split()
        values = {name: body.field(form) for name, _, form in (f.partition(":") for f in fields)}
        return SimpleNamespace(what=what, surplus=body.field("r"), **values)


def chunks(data, at):
    while 0 <= at <= len(data) - 40:
        sync, kind, flags, length, stream, sequence, base, payload_sum, header_sum = (
            struct.unpack_from("<4sHHIIQQII", data, at))
        payload = data[at + 40:at + 40 + length]
        if (sync != SYNC or header_sum != checksum(data[at:at + 36]) or len(payload) < length
                or kind != PADDING and payload_sum != checksum(payload)):
            at = data.find(SYNC, at + 1)
            continue
        assert PROFILE <= kind <= PADDING or not flags & 1
        yield SimpleNamespace(kind=kind, flags=flags, stream=stream, sequence=sequence, base=base,
                              payload=payload)
        at += 40 + length


class File:
    def __init__(self, path):
        data = path.read_bytes()
        magic, version, size, self.id, header_sum = struct.unpack_from("<8sII16sI", data)
        assert (magic, version, header_sum) == (MAGIC, 1, checksum(data[:32]))
        self.chunks = list(chunks(data, size))
        newest = max((chunk for chunk in self.chunks if chunk.kind == PROFILE),
                     key=lambda chunk: chunk.sequence)
        self.sequence, self.records = newest.sequence, defaultdict(list)
        fields = Fields(newest.payload)
        while fields.has_more():
            record = fields.record(RECORDS)
            self.records[record and record.what].append(record)
        (self.process,) = self.records["process"]
        self.properties = {each.key: each.value for each in self.records["property"]}
        self.is_joined = self.properties.get("origin") == "joined"


class Process:
    def __init__(self, files):
        newest = max(files, key=lambda file: ((0, 2, 1)[file.process.ending], file.process.end,
                                              file.sequence))
        self.files = sorted((file for file in files if file is newest or not file.is_joined),
                            key=lambda file: (file.is_joined, file.process.ending == 2))
        self.records, self.head, self.properties = newest.records, newest.process, newest.properties
        self.names = {1: "(other)", **{each.id: each.text for each in self.records["string"]}}
        self.metrics = {each.id: each for each in self.records["metric"]}
        self.nodes = {each.node: each for each in self.records["region"]}
        self.losses = {each.kind: each.count for each in self.records["loss"]}
        self.pairs = [(self.head.start, self.head.start_ns)]
        clocks = [(chunk.base, Fields(chunk.payload).number())
                  for file in self.files for chunk in file.chunks if chunk.kind == CLOCK]
        for ticks, ns in *clocks, (self.head.latest, self.head.latest_ns):
            if ticks > self.pairs[-1][0] and ns > self.pairs[-1][1]:
                self.pairs.append((ticks, ns))

    def duration_ns(self, ticks):
        head = self.head
        if head.latest == head.start:
            return ticks
        return ticks * (head.latest_ns - head.start_ns) // (head.latest - head.start)

    def time_ns(self, ticks):
        for (ticks0, ns0), (ticks1, ns1) in zip(self.pairs, self.pairs[1:]):
            if ticks0 <= ticks < ticks1:
                return ns0 + (ticks - ticks0) * (ns1 - ns0) // (ticks1 - ticks0)
        ticks0, ns0 = self.pairs[0 if ticks < self.head.start else -1]
        return ns0 + self.duration_ns(ticks - ticks0)

    def path(self, node):
        if not node:
            return ()
        region = self.nodes[node]
        above = region.context if region.context in self.nodes else region.up
        return (*self.path(above), self.names[region.name])

    def counters(self, region):
        """By metric, the raw sum and the number of calls that it covers."""
        def column(index):
            return region.columns[index] if index < len(region.columns) else 0
        return {each.metric: (column(each.column), column(each.reads))
                for each in self.records["column"]}

    def timeline(self):
        streams = defaultdict(Stream)
        for file in self.files:
            for chunk in file.chunks:
                if chunk.kind == TIMELINE:
                    streams[chunk.stream].read(chunk)
        for thread in self.records["thread"]:
            streams[thread.slot].close(self, thread)
        return streams

    def events(self):
        return [event for stream in self.timeline().values() for event in stream.events]


class Stream:
    """`slices` are (node, begin ticks, end ticks, how it ended); `events` are all but edges."""

    def __init__(self):
        self.slices, self.events, self.open = [], [], []
        self.next, self.now, self.tid = (0, 0), 0, None

    def end(self, ticks, how):
        self.slices.append((*self.open.pop(), ticks, how))

    def end_all(self, ticks, how, kept=0):
        while len(self.open) > kept:
            self.end(ticks, how)

    def read(self, chunk):
        fields = Fields(chunk.payload)
        tid, index, stack = fields.number(), fields.number(), fields.field("[nnn]")
        if chunk.sequence < self.next[0]:
            return
        if tid != self.tid:
            self.end_all(self.now, "unfinished")
            self.tid = tid
        if (chunk.sequence, index) > self.next:
            listed = [(node, start) for node, start, _ in stack]
            self.end_all(self.now, "unfinished", kept=len(set(listed) & set(self.open)))
            self.open = listed
        ticks = chunk.base
        while fields.has_more():
            first = fields.number()
            ticks += first >> (2 if first & 1 else 1)
            if first & 3 == 3:
                event = fields.record(EVENTS) or SimpleNamespace(what=None)
            elif first & 1:
                event = SimpleNamespace(what="begin", node=fields.number())
            else:
                event = SimpleNamespace(what="end")
            if (chunk.sequence, index) >= self.next:
                self.next = (chunk.sequence, index + 1)
                self.apply(event, ticks, tid)
            index += 1
        if chunk.flags & 2:
            self.next = (chunk.sequence + 1, 0)

    def apply(self, event, ticks, tid):
        self.now = ticks
        if event.what in ("begin", "clipped_begin"):
            self.open.append((event.node, ticks))
        elif event.what in ("end", "clipped_end", "unfinished_end"):
            self.end(ticks, event.what.removesuffix("_end"))
        if event.what not in ("begin", "end"):
            event.time, event.tid, event.inside = ticks, tid, self.open[-1][0] if self.open else 0
            self.events.append(event)

    def close(self, process, thread):
        if process.head.end < self.now or process.losses.keys() & {2, 3}:
            return self.end_all(self.now, "unfinished")
        begun = [each for each in process.nodes.values() if each.slot == thread.slot and each.start]
        stack = sorted(begun, key=lambda region: (region.start, region.node))[-1:]
        while stack and stack[0].up:
            stack.insert(0, process.nodes[stack[0].up])
        is_in_window = thread.window != 0
        if is_in_window:
            self.open += [(r.node, max(r.start, thread.window)) for r in stack if r.showing == 2]
        for edge in thread.edges:
            if is_in_window:
                self.end_all(edge, "clipped")
            else:
                self.open = [(region.node, edge) for region in stack]
            is_in_window = not is_in_window
        self.end_all(process.head.end, "unfinished")


def processes(directory):
    files = defaultdict(list)
    for path in sorted(directory.rglob("*.pmtap")):
        file = File(path)
        files[file.id].append(file)
    return [Process(group) for group in files.values()]
