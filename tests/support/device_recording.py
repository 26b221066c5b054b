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
from timeline_recording import ACTIVITY, LINK, Process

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
        self._metrics, self._streams, self._step_ticks = {}, {}, []
        self._durations, self._values = defaultdict(list), defaultdict(lambda: defaultdict(list))
        self._edges = defaultdict(list)
        self._nodes = iter(range(100_000, 2**21))  # clear of the regions' nodes

    def device_metric(self, name, **description):
        if name not in self._metrics:
            unit, kind = SENSORS.get(name, ("", DELTA))
            description = {"unit": unit, "kind": kind, **description}
            metric = self.metric(name, by="mock", scope=OF_DEVICE, **description)
            self._metrics[name] = metric, description["kind"]
        return self._metrics[name][0]

    def _launcher(self):
        return self.main.stack[-1][0] if self.main.stack else 0

    def _keep(self, key, values):
        for metric, value in values.items():
            self._values[key][self.device_metric(metric)].append(value)

    def work(self, device, name, begin, end, category=KERNEL, stream=0, **more):
        """`more`: `values` by name; `is_shown`, which is false for one that is only counted; and
        `link`, a correlation that alone ties it to its region."""
        if (device, stream) not in self._streams:
            self._streams[device, stream] = self.track(f"stream {stream}", device)
        track, region = self._streams[device, stream], self._launcher()
        values, link = more.get("values", {}), more.get("link", 0)
        key = (0 if link else region, name, track, category)
        self._durations[key].append(end - begin)
        self._edges[key] += [START_NS + begin, START_NS + end]
        self._keep(key, values)
        if more.get("is_shown", True):
            words = [(self.device_metric(metric), word) for metric, word in values.items()]
            times, token = (begin, end), key[0] << 43
            self.vendor.emit(ACTIVITY, track, name, times, token, link, values=words, what=category)
        if link:
            self.vendor.emit(LINK, token=region << 43, correlation=link)

    def counters(self, device, name, ns=0, **values):
        """Of one kernel of that name, or with a name of 0, of the region over `ns`."""
        key = (self._launcher(), name, device, 0)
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

    def end_steps(self, *edges, first=0):
        """Steps between those times, on a thread of their own."""
        thread = self.thread("steps")
        for step, (begin, end) in enumerate(zip(edges, edges[1:]), first):
            thread.step(begin, end, step)
        self._step_ticks += [end - begin for begin, end in zip(edges, edges[1:])]
        return thread

    def finish(self):
        if self._step_ticks:
            self.steps(self._step_ticks)
        for key, durations in self._durations.items():
            region, name, track, category = key
            where = {"slot": self.vendor.slot, "track": track}
            edges = self._edges[key] or [0]
            node = self.tally(
                recording.ACTIVITY, name, durations, up=region, category=category,
                times=(min(edges), max(edges)), **where
            )
            for metric, values in self._values[key].items():
                self.tally(VALUE, metric, values, up=node, **where)
        self._durations.clear()
        return super().finish()
