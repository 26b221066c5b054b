"""Exports a job as OTF2 and reads it with otf2-print, checking what that tool does not: that
regions nest and end, requests complete, and ends of messages pair up by order as readers pair them.

    archive = otf2_archive.export(job)          # further arguments go to `pmtap export`
    archive.slices, archive.messages, archive.collectives, archive.metrics, archive.markers
"""

import re
from collections import defaultdict, namedtuple

from harness import require

Slice = namedtuple("Slice", "name begin end path location attributes")
Location = namedtuple("Location", "name type events group")
End = namedtuple("End", "process time call")
Message = namedtuple("Message", "send receive communicator tag bytes received")
Part = namedtuple("Part", "process operation root sent received call")

TEXT = r'"(.*?)" <\d+>'
STARTS = ("MPI_ISEND", "MPI_IRECV_REQUEST", "NON_BLOCKING_COLLECTIVE_REQUEST")


def export(job, *arguments, target="archive"):
    result = job.pmtap("export", "--format", "otf2", "-o", target, *arguments, job.out)
    archive = Archive(job, job.dir / target)
    archive.stderr = result.stderr
    return archive


def _field(text, key):
    return re.search(rf"\b{key}: ([^,\s]+)", text)[1]


def _reference(text, key):
    return int(re.search(rf'\b{key}: (?:\d+ \()?".*?" <(\d+)>', text)[1])


class Archive:
    def __init__(self, job, directory):
        anchor = directory / "traces.otf2"
        listing = job.run(require("otf2-print"), "-A", "-Werror", anchor)
        assert listing.stderr == "" and "INVALID" not in listing.stdout
        definitions, events = listing.stdout.split("=== Global Def")[1].split("=== Events")
        self.definitions = defaultdict(dict)
        for kind, number, rest in re.findall(r"^(\w+) +(\d*) +(.*)", definitions, re.M):
            self.definitions[kind][int(number or 0)] = rest
        self.locations = {
            number: Location(
                re.search(TEXT, text)[1],
                _field(text, "Type"),
                int(_field(text, "Events")),
                _reference(text, "Group"),
            )
            for number, text in self.definitions["LOCATION"].items()
        }
        self.slices, self.metrics = [], defaultdict(list)
        self._stacks, self._requests = defaultdict(list), {}
        self._sends, self._receives, self._parts = (defaultdict(list) for _ in range(3))
        self._read(events)
        self._pair()
        markers = job.run(require("otf2-marker"), anchor).stdout
        pattern = r'^MARKER +Time: (\d+), Duration (\d+), Scope: (\S+), Text: "(.*)"$'
        self.markers = [
            (int(time), int(duration), scope, text)
            for time, duration, scope, text in re.findall(pattern, markers, re.M)
        ]

    def kind(self, name):
        """The role and paradigm of the only region of that name."""
        regions = self.definitions["REGION"].values()
        (text,) = [each for each in regions if each.startswith(f'Name: "{name}" <')]
        return _field(text, "Role"), _field(text, "Paradigm").strip('"')

    def members(self, communicator):
        """Its processes, by their rank in it."""
        group = _reference(self.definitions["COMM"][communicator], "Group")
        return [int(each) for each in re.findall(r"<(\d+)>\)", self.definitions["GROUP"][group])]

    def _read(self, events):
        counts = defaultdict(int)
        length = int(_field(self.definitions["CLOCK_PROPERTIES"][0], "Length"))
        pattern = r"^([A-Z_]+) +(\d+) +(\d+) *(.*)(?:\n +ADDITIONAL ATTRIBUTES: (.*))?"
        for order, match in enumerate(re.finditer(pattern, events, re.M)):
            kind, location, time, rest = match[1], int(match[2]), int(match[3]), match[4]
            counts[location] += 1
            assert time < length
            if kind in ("ENTER", "LEAVE"):
                self._edge(kind, location, time, rest, match[5] or "")
            elif kind == "METRIC":
                name, value = re.search(TEXT + r"; DOUBLE; (\S+)\)", rest).groups()
                self.metrics[self.locations[location].group, name].append((time, float(value)))
            else:
                self._exchange(kind, location, time, rest, order)
        assert not any(self._stacks.values())
        assert all(counts[number] == each.events for number, each in self.locations.items())
        self.slices.sort(key=lambda each: each[1:4])

    def _edge(self, kind, location, time, rest, attributes):
        name = re.fullmatch("Region: " + TEXT, rest)[1]
        values = re.findall(rf"\({TEXT}; \w+; (?:{TEXT}|([^)]*))\)", attributes)
        values = {key: number or text for key, text, number in values}
        stack = self._stacks[location]
        if kind == "ENTER":
            path = f"{stack[-1].path}/{name}" if stack else name
            stack.append(Slice(name, time, None, path, self.locations[location], values))
        else:
            assert stack[-1].name == name
            stack[-1].attributes.update(values)
            self.slices.append(stack.pop()._replace(end=time))

    def _exchange(self, kind, location, time, rest, order):
        process, call = self.locations[location].group, self._stacks[location][-1].name
        if "Request" in rest or "COLLECTIVE" in kind:
            request = (process, _field(rest, "Request")) if "Request" in rest else location
            if kind in STARTS or kind == "MPI_COLLECTIVE_BEGIN":
                assert request not in self._requests
                self._requests[request] = (kind, order)
            else:
                _, order = self._requests.pop(request)
        if "Communicator" not in rest:
            return
        on = _reference(rest, "Communicator")
        assert process in self.members(on)
        if "Operation" in rest:
            root = None if "Root: NONE" in rest else _reference(rest, "Root")
            sizes = (int(_field(rest, key)) for key in ("Sent", "Received"))
            part = Part(process, _field(rest, "Operation"), root, *sizes, call)
            self._parts[on, process].append((order, part))
            return
        tag, size = (int(_field(rest, key)) for key in ("Tag", "Length"))
        end = (order, End(process, time, call), size)
        if "Receiver" in rest:
            self._sends[on, process, _reference(rest, "Receiver"), tag].append(end)
        else:
            self._receives[on, _reference(rest, "Sender"), process, tag].append(end)

    def _pair(self):
        assert all(kind == "MPI_ISEND" for kind, _ in self._requests.values())
        self.messages, self.collectives = [], []
        for key in {*self._sends, *self._receives}:
            sends, receives = sorted(self._sends[key]), sorted(self._receives[key])
            assert len(sends) == len(receives)
            for (_, send, size), (_, receive, taken) in zip(sends, receives):
                self.messages.append(Message(send, receive, key[0], key[3], size, taken))
        self.messages.sort(key=lambda each: each.send.time)
        for on in sorted({on for on, _ in self._parts}):
            members = [sorted(self._parts[on, process]) for process in self.members(on)]
            assert len({len(parts) for parts in members}) == 1
            for parts in zip(*members):
                assert len({(part.operation, part.root) for _, part in parts}) == 1
                self.collectives.append([part for _, part in parts])
