"""Reads the metrics and devices that a recording describes, from docs/format.md alone."""

import struct
from types import SimpleNamespace

from recording import CHUNK_HEADER_SIZE, PROFILE

METRIC, OBJECT = 5, 6


class _Fields:
    def __init__(self, data):
        self.data = data

    def take(self, length):
        taken, self.data = self.data[:length], self.data[length:]
        return taken

    def number(self):
        (byte,) = self.take(1)
        return byte if byte < 0x80 else byte & 0x7F | self.number() << 7

    def text(self):
        return self.take(self.number()).decode()

    def attributes(self):
        return dict((self.text(), self.text()) for _ in range(self.number()))


def _latest_profile(data):
    profiles = []
    for offset in struct.unpack_from("<2Q", data, 48):
        kind, _, length, _, sequence = struct.unpack_from("<HHIIQ", data, offset + 4)
        if kind == PROFILE:
            profiles.append((sequence, data[offset + CHUNK_HEADER_SIZE:][:length]))
    return max(profiles)[1]


def _metric(fields):
    name, unit = fields.text(), fields.text()
    _, kind, scope, _ = (fields.number() for _ in range(4))
    fields.take(8)
    is_absent, reason = fields.number() % 2 == 1, fields.text()
    fields.number(), fields.number()
    facts = dict(unit=unit, kind=kind, scope=scope, is_absent=is_absent, reason=reason)
    return SimpleNamespace(name=name, **facts, attributes=fields.attributes())


def read(path):
    """Returns `metrics`, a list, and `devices`, each one's attributes by its name."""
    found = SimpleNamespace(metrics=[], devices={})
    profile = _Fields(_latest_profile(path.read_bytes()))
    while profile.data:
        kind, fields = profile.number(), _Fields(profile.take(profile.number()))
        if kind in (METRIC, OBJECT):
            fields.number(), fields.text()
        if kind == METRIC:
            found.metrics.append(_metric(fields))
        elif kind == OBJECT and fields.text() == "device":
            name, _ = fields.text(), fields.number()
            assert name not in found.devices, "a device is described twice"
            found.devices[name] = fields.attributes()
    return found
