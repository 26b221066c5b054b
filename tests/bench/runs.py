"""Whole runs and the command. Each case's docstring is its published method."""

import re
import shutil
from pathlib import Path
from statistics import median
from typing import Dict, List

from figures import Figure, Skipped, expect, number
from rounds import ratio_figure
from workspace import Word, Workspace, bytes_below, calls

KB, MB = 1 << 10, 1 << 20
FLUSHES_IN_A_DAY = 86400 // 5


def record_regions(space: Workspace, count: int, output: Path) -> Path:
    env = space.settings(output=output, when_full="wait")
    space.run(space.program("workload"), "regions", count, env=env)
    space.whole_recording(count, output)
    return output


def code(space: Workspace) -> List[Figure]:
    """The `.text` section of `libpmtap.so`, which holds all of the core. Constants and unwind
    tables are not counted as code."""
    if not shutil.which("size"):
        raise Skipped("install binutils")
    lines = space.run("size", "-A", space.build / "lib/libpmtap.so").splitlines()
    sizes = {cells[0]: int(cells[1]) / KB for cells in map(str.split, lines[2:]) if cells}
    constants, tables = number(sizes[".rodata"]), number(sizes[".eh_frame"])
    detail = f"and {constants} KB of constants, {tables} KB of unwind tables"
    return [Figure("Core code", sizes[".text"], "KB", detail, at_most=64)]


def startup(space: Workspace) -> List[Figure]:
    """The wall time from spawning a program with one region to the end of its exit, over that of
    `int main(void) { return 0; }`. In each of 31 rounds, each runs 10 times. Every recording must
    be whole."""
    rounds, times = space.size(31, 2), space.size(10, 1)
    ways = [
        ("default settings", space.settings(backends="auto"), 10),
        ("no backend", space.settings(), 10),
        ("linked but off", None, None),
    ]
    figures = []
    for way, env, target in ways:
        empty_ms, linked_ms = [], []
        for _ in range(rounds):
            empty_ms.append(space.timed(space.program("empty"), times=times, env=env)[0] / 1e6)
            command = (space.program("workload"), "regions", "1")
            linked_ms.append(space.timed(*command, times=times, env=env)[0] / 1e6)
        what = f"Start-up and exit, {way}, over an empty program"
        figures.append(ratio_figure(what, linked_ms, empty_ms, "ms", target))
    whole = [each for each in space.processes() if each["ended"] == "clean" and calls(each) == 1]
    expect("whole recordings", len(whole), 2 * rounds * times)
    return figures


def memory(space: Workspace) -> List[Figure]:
    """The growth of the resident set from the first million regions to the last of 100 million,
    with `when_full = wait` and no backend. Flat means at most 64 KB."""
    count = space.size(100_000_000, 100_000)
    env = space.settings(when_full="wait")
    readings = space.run(space.program("workload"), "memory", count, env=env)
    *_, early, late = map(int, readings.split())
    space.whole_recording(count)
    what, detail = f"Memory growth over {count:,} regions", f"{number(late / MB)} MB resident"
    return [Figure(what, (late - early) / KB, "KB", detail, at_most=64)]


def paced(space: Workspace) -> List[Figure]:
    """The share of 10 million regions that `when_full = drop` loses, at 2 million a second, with
    the default buffer and with program and drain on one CPU."""
    count = space.size(10_000_000, 10_000)
    space.run(space.program("workload"), "paced", count, env=space.settings())
    (process,) = space.processes()
    expect("calls in the totals", calls(process), count)
    return [Figure("Regions dropped on a shared CPU", 100 * process["dropped"] / count, "%")]


def day(space: Workspace) -> List[Figure]:
    """The file of a run with `timeline = off`, 1,000 paths and the default backends. A day has
    17,280 flushes; the program asks for that many, with new calls before each, and
    `flush_interval` and `system.interval` are cut to 1 ms."""
    flushes = space.size(FLUSHES_IN_A_DAY, 20)
    intervals = {"flush_interval": "1ms", "system_interval": "1ms"}
    env = space.settings(backends="auto", timeline="off", **intervals)
    space.run(space.program("workload"), "day", flushes, env=env)
    expect("paths", len(space.whole_recording(1000 + 10 * flushes)["regions"]), 1000)
    what = f"File after {flushes:,} flushes of 1,000 paths, totals only"
    return [Figure(what, bytes_below(space.out) / MB, "MB", at_most=10)]


def report(space: Workspace) -> List[Figure]:
    """The wall time of `pmtap report` on 20 million regions, over that on 1,000 regions with the
    same paths. In each of 31 rounds, each runs 10 times. Independent means at most 1.2 times."""
    count, times = space.size(20_000_000, 100_000), space.size(10, 1)
    short = record_regions(space, 1000, space.directory / "short")
    long = record_regions(space, count, space.directory / "long")
    short_ms, long_ms = [], []
    for _ in range(space.size(31, 2)):
        short_ms.append(space.timed(space.pmtap, "report", short, times=times)[0] / 1e6)
        long_ms.append(space.timed(space.pmtap, "report", long, times=times)[0] / 1e6)
    return [ratio_figure(f"Report of {count:,} regions, over 1,000", long_ms, short_ms, "ms", 1.2)]


def export(space: Workspace) -> List[Figure]:
    """`pmtap export` of 10 million regions to a file, with `--max-slices 0` and with the default
    limit. An event is a begin or an end in the recording. The rate is the median of 5 runs and the
    memory their peak. A separate decoder counts the slices in the trace. Chrome's JSON and OTF2
    keep all slices too; their begins and ends are counted in the text and by `otf2-print`."""
    count = space.size(10_000_000, 100_000)
    record_regions(space, count, space.out)
    trace = space.directory / "trace.pftrace"
    figures = []
    ways: Dict[str, List[str]] = {"all slices": ["--max-slices", "0"], "default limit": []}
    for way, options in ways.items():
        runs = []
        for _ in range(space.size(5, 1)):
            trace.unlink(missing_ok=True)
            runs.append(space.timed(space.pmtap, "export", *options, "-o", trace, space.out))
        slices, unpaired = space.slices(trace)
        expect("open slices", unpaired, 0)
        if options:
            expect("slices", slices, count)
        rate = 2 * count / median(wall_ns for wall_ns, _ in runs) * 1e3
        peak = max(peak for _, peak in runs) / MB
        detail = f"{slices:,} slices in {number(trace.stat().st_size / MB)} MB"
        figures.append(Figure(f"Export, {way}", rate, "million events/s", detail, at_least=5))
        figures.append(Figure(f"Export, {way}: memory", peak, "MB", at_most=256))
    trace.unlink()
    return figures + export_chrome(space, count) + export_otf2(space, count)


def export_figures(space: Workspace, count: int, target: Path, *options: str) -> List[Figure]:
    command: List[Word] = [space.pmtap, "export", "--format", *options, "-o", target, space.out]
    runs = []
    for _ in range(space.size(5, 1)):
        space.run("rm", "-rf", target)
        runs.append(space.timed(*command))
    rate = 2 * count / median(wall_ns for wall_ns, _ in runs) * 1e3
    size = bytes_below(target) if target.is_dir() else target.stat().st_size
    name, detail = f"Export, {options[0]}", f"{count:,} slices in {number(size / MB)} MB"
    return [
        Figure(name, rate, "million events/s", detail, at_least=5),
        Figure(f"{name}: memory", max(peak for _, peak in runs) / MB, "MB", at_most=256),
    ]


def export_chrome(space: Workspace, count: int) -> List[Figure]:
    trace = space.directory / "trace.json"
    figures = export_figures(space, count, trace, "chrome", "--max-slices", "0")
    for phase in "BE":
        expect(f"{phase} events", int(space.run("grep", "-c", f'"ph":"{phase}"', trace)), count)
    trace.unlink()
    return figures


def export_otf2(space: Workspace, count: int) -> List[Figure]:
    if not shutil.which("otf2-print"):
        raise Skipped("install libotf2-trace-dev and otf2-tools")
    archive = space.directory / "archive"
    figures = export_figures(space, count, archive, "otf2")
    definitions = space.run("otf2-print", "-G", archive / "traces.otf2")
    expect("events", sum(map(int, re.findall(r"# Events: (\d+)", definitions))), 2 * count)
    return figures
