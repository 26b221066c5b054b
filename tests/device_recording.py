"""A synthetic process with devices, whose totals and timeline agree as the core's do.

    process = DeviceProcess(ticks=100 * MS)
    gpu = process.device("gpu0", uuid="A")
    process.main.begin(0, "solve")
    process.work(gpu, "gemm", 10 * MS, 30 * MS)  # launched by the main thread's innermost region
    process.main.end(20 * MS)
    process.samples(gpu, "energy", {0: 0, 100 * MS: 50})
"""

from collections import defaultdict

import recording
from recording import CUMULATIVE, DELTA, KERNEL, LEVEL, OF_DEVICE, START_NS, VALUE
from timeline_recording import ACTIVITY, Process

MS = 10**6
SENSORS = {
    "energy": ("J", CUMULATIVE),
    "power": ("W", LEVEL),
    "utilization": ("%", LEVEL),
    "memory-used": ("B", LEVEL),
    "temperature": ("C", LEVEL),
    "bytes": ("B", DELTA),
}


class DeviceProcess(Process):
    def __init__(self, **description):
        super().__init__(**description)
        self.main, self.vendor = self.thread("main"), self.thread("vendor")
        self._metrics, self._streams = {}, {}
        self._durations, self._values = defaultdict(list), defaultdict(lambda: defaultdict(list))
        self._nodes = iter(range(100_000, 2**21))  # clear of the regions' nodes

    def device_metric(self, name, **description):
        if name not in self._metrics:
            unit, kind = SENSORS.get(name, ("", DELTA))
            description = {"unit": unit, "kind": kind, **description}
            metric = self.metric(name, by="mock", scope=OF_DEVICE, **description)
            self._metrics[name] = metric, description["kind"]
        return self._metrics[name][0]

    def _launcher(self, thread):
        stack = (thread or self.main).stack
        return stack[-1][0] if stack else 0

    def _keep(self, key, values):
        for metric, value in values.items():
            self._values[key][self.device_metric(metric)].append(value)

    def work(self, device, name, begin, end, category=KERNEL, stream=0, by=None, **more):
        """`more`: `values` by name, and `is_shown`, which is false for one that is only counted."""
        if (device, stream) not in self._streams:
            self._streams[device, stream] = self.track(f"stream {stream}", device)
        track, region = self._streams[device, stream], self._launcher(by)
        self._durations[region, name, track, category].append(end - begin)
        self._keep((region, name, track, category), more.get("values", {}))
        if more.get("is_shown", True):
            self.vendor.emit(ACTIVITY, track, name, (begin, end), region << 43, what=category)

    def counters(self, device, name, ns=0, **values):
        """Of one kernel of that name, or with a name of 0, of the region over `ns`."""
        key = (self._launcher(None), name, device, 0)
        self._durations[key] += [] if name else [ns]
        self._keep(key, values)

    def samples(self, device, name, readings, is_shown=True):
        """`readings` are words by time."""
        metric, words = self.device_metric(name), list(readings.values())
        for time, word in readings.items() if is_shown else ():
            self.vendor.sample(time, metric, word, device)
        if self._metrics[name][1] == CUMULATIVE:
            words = [0] + [after - before for before, after in zip(words, words[1:])]
        times = (START_NS + min(readings), START_NS + max(readings))
        self.tally(recording.SAMPLE, metric, words, track=device, times=times)

    def finish(self):
        for key, durations in self._durations.items():
            region, name, track, category = key
            where = {"slot": self.vendor.slot, "track": track}
            node = self.tally(
                recording.ACTIVITY, name, durations, up=region, category=category, **where
            )
            for metric, values in self._values[key].items():
                self.tally(VALUE, metric, values, up=node, **where)
        self._durations.clear()
        return super().finish()
