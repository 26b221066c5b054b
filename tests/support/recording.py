"""Writes synthetic recordings from docs/format.md alone, so that tests know every number."""

import itertools
import struct

CHECKPOINT, CLEAN, RECOVERED = range(3)
PROFILE, TIMELINE, CLOCK, PADDING = range(1, 5)
COUNT, GAUGE, SPAN_BEGUN, SPAN, SAMPLE, ACTIVITY, STRAY_END, VALUE = range(3, 11)
OTHER_WORK, KERNEL, COPY, FILL, COLLECTIVE = range(5)
OF_THREAD, OF_PROCESS, OF_DEVICE, OF_NODE = range(4)
CUMULATIVE, DELTA, LEVEL = range(3)
HEADER_SIZE, CHUNK_HEADER_SIZE = 64, 40
SYNC = b"\xf7\x43\x4b\x9e"
START_TICKS, START_NS, START_REALTIME_NS = 1_000_000, 5_000_000, 1_700_000_000 * 10**9


def _crc_of_byte(crc):
    for _ in range(8):
        crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return crc


_CRC_TABLE = [_crc_of_byte(byte) for byte in range(256)]
_serial_numbers = itertools.count(1)


def checksum(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc = crc >> 8 ^ _CRC_TABLE[(crc ^ byte) & 0xFF]
    return crc ^ 0xFFFFFFFF


def number(value):
    encoded = bytearray()
    while value >= 0x80:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes(encoded + bytes([value]))


def zigzag(value):
    return value * 2 if value >= 0 else -value * 2 - 1


def _as_bytes(text):
    return text.encode() if isinstance(text, str) else text


def fields(*values):
    """Encodes by type: an int as a number, a float as a double, a string as text, or a list."""
    encoded = b""
    for value in values:
        if isinstance(value, int):
            encoded += number(value)
        elif isinstance(value, float):
            encoded += struct.pack("<d", value)
        elif isinstance(value, (str, bytes)):
            encoded += number(len(_as_bytes(value))) + _as_bytes(value)
        else:
            encoded += number(len(value)) + fields(*value)
    return encoded


def attributes(pairs):
    """The fields of a list of attributes, less those that are None."""
    texts = [text for pair in pairs.items() if pair[1] is not None for text in pair]
    return len(texts) // 2, *texts


def chunk_header(kind, length, sequence=0, stream=0, time_base=0, flags=0, payload_checksum=0):
    header = SYNC + struct.pack(
        "<HHIIQQI", kind, flags, length, stream, sequence, time_base, payload_checksum
    )
    return header + struct.pack("<I", checksum(header))


def chunk(kind, payload, sequence=0, stream=0, time_base=0, flags=0):
    payload_checksum = 0 if kind == PADDING else checksum(payload)
    place = (sequence, stream, time_base, flags)
    return chunk_header(kind, len(payload), *place, payload_checksum) + payload


def file_header(recording_id, offsets=(0, 0), version=1):
    start = b"\x89PMTAP\r\n" + struct.pack("<II", version, HEADER_SIZE) + recording_id
    return start + struct.pack("<I12x2Q", checksum(start), *offsets)


class Recording:
    """One process. Later ones start later. Keywords that are not listed become properties."""

    def __init__(self, rank=None, size=0, ending=CLEAN, ticks=10**9, ticks_per_ns=1, **properties):
        serial = next(_serial_numbers)
        self.id = struct.pack("<I", serial) * 4
        self.pid = 1000 + serial
        self.rank, self.size, self.ending = rank, size, ending
        self.ticks, self.ticks_per_ns = ticks, ticks_per_ns
        self.realtime_ns = START_REALTIME_NS + serial
        self.flush_interval_ns = 10**9
        self.has_timeline = True
        self.records = []
        self._ids, self._nodes, self._strings = itertools.count(2), itertools.count(1), {}
        self._slots, self._columns = {}, 1
        for key, value in {"host": "node1", "command": "app\0", **properties}.items():
            self.define(3, key, value)

    def add(self, kind, *values):
        self.records.append(fields(kind, fields(*values)))

    def define(self, kind, *values):
        new = next(self._ids)
        self.add(kind, new, *values)
        return new

    def string(self, text):
        if text not in self._strings:
            self._strings[text] = next(self._ids)
            self.records.append(fields(2, number(self._strings[text]) + _as_bytes(text)))
        return self._strings[text]

    def message(self, text, status=-1, source=""):
        self.define(4, zigzag(status), source, text)

    def metric(
        self, name, unit="", kind=CUMULATIVE, scale=1, status=0, reason="", times=(0, 0), by="cpu",
        scope=OF_THREAD, bits=0, **more
    ):
        """`more` are its attributes."""
        described = (0, kind, scope, bits, float(scale), zigzag(status), reason, *times)
        return self.define(5, by, name, unit, *described, *attributes(more))

    def counter(self, name, **description):
        """A metric in the next column. Column 0 counts the calls that were read."""
        metric = self.metric(name, **description)
        self.define(7, self._columns, metric, 0)
        self._columns += 1
        return metric

    def track(self, name, parent=0):
        return self.define(6, "mock", "track", name, parent, [])

    def device(self, name, **more):
        return self.define(6, "mock", "device", name, 0, *attributes(more))

    def formula(self, name, formula, inputs, by="mock", **more):
        """`inputs` gives a metric's name for each name in the formula."""
        more.update({f"input:{alias}": metric for alias, metric in inputs.items()}, formula=formula)
        return self.define(6, by, "formula", name, 0, *attributes(more))

    def thread(self, slot, tid, name="", users=1):
        self.add(8, slot, tid, name, users, 0, [], 0, 0)

    def region(self, name, ticks=1000, calls=1, up=0, slot=0, values=(), read=None, **more):
        """Returns the node. `more`: context, unfinished, threads, longest, opened_at, within."""
        node = next(self._nodes)
        self._slots[node] = slot = self._slots.get(up, slot)
        place = (node, slot, up, self.string(name), more.pop("context", 0))
        opened_at = more.pop("opened_at", None)
        counts = (calls, more.pop("unfinished", int(opened_at is not None)), ticks)
        threads = (more.pop("threads", 1), more.pop("longest", ticks))
        open_start = 0 if opened_at is None else START_TICKS + opened_at
        columns = [calls if read is None else read, *values] if values else []
        bounds = [START_TICKS + bound for bound in more.pop("within", ())]
        assert not more, more
        self.add(9, *place, *counts, *threads, open_start, 1, columns, *bounds)
        return node

    def tally(self, kind, name, values=(0,), up=0, slot=0, track=0, times=(0, 0), category=0):
        """Returns the node. `name` is a string, or a metric for samples and values."""
        name = name if isinstance(name, int) else self.string(name)
        place = (next(self._nodes), self._slots.get(up, slot), up, kind, name, track)
        summary = (sum(values), min(values), max(values), values[-1]) if values else (0,) * 4
        self.add(10, *place, len(values), *map(float, summary), *times, category)
        return place[0]

    def loss(self, kind, count):
        self.add(11, kind, count)

    def steps(self, ticks):
        slowest = ticks.index(max(ticks))
        self.add(12, len(ticks), sum(ticks), ticks[0], slowest, max(ticks), ticks[:1024])

    def cost(self, pair_ticks, read_ticks=0, startup_ticks=0, cpu_ns=0):
        self.add(13, 1000 * pair_ticks, 1000 * read_ticks, startup_ticks, cpu_ns)

    def profile(self, sequence=1, file_length=0):
        """The profile chunk as the recording stands now."""
        end = START_TICKS + self.ticks
        clocks = (START_TICKS, START_NS, end, START_NS + self.ticks // self.ticks_per_ns, end)
        rank = 0 if self.rank is None else self.rank + 1
        identity = (self.ending, self.id, self.pid, rank, self.size)
        process = fields(*identity, *clocks, self.realtime_ns, self.flush_interval_ns)
        process += fields(file_length, int(self.has_timeline))
        payload = fields(1, process) + b"".join(reversed(self.records))
        return chunk(PROFILE, payload, sequence)

    def encode(self, timeline=b"", earlier=None):
        """A file with two slots and then `timeline`. `earlier` is a profile for the first slot."""
        room = max(len(self.profile()), len(earlier or b"")) + 16
        slot_size = room + CHUNK_HEADER_SIZE
        length = HEADER_SIZE + 2 * slot_size + len(timeline)
        profiles = (earlier or self.profile(2, length), self.profile(3, length))
        slots = b"".join(one + chunk(PADDING, bytes(room - len(one))) for one in profiles)
        return file_header(self.id, (HEADER_SIZE, HEADER_SIZE + slot_size)) + slots + timeline

    def write(self, directory, name=None, **layout):
        directory.mkdir(parents=True, exist_ok=True)
        path = directory / (name or f"{self.pid}.pmtap")
        path.write_bytes(self.encode(**layout))
        return path
