"""A synthetic process with sampled stacks, and real files for them to lie in.

    code = Module(build(job.dir / "app", "void solve(void) {} int main(void) {}"))
    process = SampledProcess()
    process.stacks(code.at("main", "solve"), count=3)
"""

import re
import subprocess

from harness import require
from recording import DELTA, SAMPLE, START_NS, attributes
from timeline_recording import Process

STACK, PERIOD = 6, 5 * 10**6


def output_of(tool, *arguments, **options):
    command = [require(tool), *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def build(path, source, *flags, compiler="gcc", language="c"):
    output_of(compiler, "-o", path, "-x", language, "-", *flags, input=source)
    return path


class Module:
    """What a recording says of a file, as that is now."""

    def __init__(self, path):
        self.path = str(path)
        found = re.search(r"Build ID: (\w+)", output_of("readelf", "-n", path))
        self.attributes = {
            "build_id": found and found[1],
            "size": str(path.stat().st_size),
            "mtime_ns": str(path.stat().st_mtime_ns),
        }
        listing = ("nm", "--defined-only", path)
        lines = output_of(*listing) or output_of(*listing, "--dynamic")
        symbols = map(str.split, lines.splitlines())
        self.addresses = {name.split("@")[0]: int(address, 16) for address, _, name in symbols}

    def at(self, *names, offset=1):
        """Frames within those functions."""
        return [(self, self.addresses[name] + offset) for name in names]


class SampledProcess(Process):
    def __init__(self, lost=0, dropped=0, pid=None, backend="sample", **description):
        super().__init__(**description)
        self.pid, self._backend = pid or self.pid, backend
        self.main, self.sampler = self.thread("main"), self.thread("sampler")
        self._totals = {"samples": dropped, "samples-lost": lost}
        self._modules = {None: 0}

    def _module(self, module):
        if module not in self._modules:
            described = (self._backend, "module", module.path, 0, *attributes(module.attributes))
            self._modules[module] = self.define(6, *described)
        return self._modules[module]

    def stacks(self, frames, count=1, time=1, thread=None, is_cut=False):
        """`frames` are pairs of a module, or None, and an address; the outermost is first."""
        values = [(self._module(module), address) for module, address in reversed(frames)]
        for _ in range(count):
            self.sampler.emit(
                STACK, times=(time, time), correlation=(thread or self.main).tid, count=PERIOD,
                values=values, what=int(is_cut)
            )
        self._totals["samples"] += count
        return self

    def finish(self):
        for name, total in self._totals.items():
            metric = self.metric(name, kind=DELTA, by=self._backend)
            self.tally(SAMPLE, metric, [total], times=(START_NS, START_NS + self.ticks))
        self._totals = {}
        return super().finish()


def folded(job, *arguments):
    """The export's counts by stack, for lines that flamegraph.pl would read as they are meant."""
    stacks = {}
    for line in job.pmtap("export", "--format", "folded", *arguments, job.out).stdout.splitlines():
        stack, count = line.rsplit(" ", 1)
        frames = tuple(stack.split(";"))
        assert not re.search(r"\s\d+(\.\d*)?$", stack), "would be read as a second count"
        assert all(frames) and not any(re.search(r"_\[[kwij]\]$", frame) for frame in frames)
        assert frames not in stacks
        stacks[frames] = int(count)
    return stacks
