"""What `--hook io` costs. Each case's docstring is its published method."""

import shutil
from statistics import median
from typing import List, Tuple

from figures import Figure, expect, number
from rounds import ratio_figure
from workspace import Word, Workspace

Times = List[float]


def _hook(space: Workspace) -> List[Word]:
    return [space.pmtap, "run", "-q", "--hook=io", "-o", space.out, "-s", "backends=none", "--"]


def _rounds(space: Workspace, subject: str, count: int, call: str) -> Tuple[Times, Times, Times]:
    """For each pair of rounds, the nanoseconds bare, hooked, and of two clock reads."""
    rounds = space.size(41, 3)
    program = space.program("io_calls")
    output = space.run(*_hook(space), program, subject, "ticks", 2 * rounds, count, 1)
    (process,) = space.processes()
    made = sum(each["calls"] for each in process["regions"] if each["path"] == [call])
    expect("calls", made, (rounds + 1) * count + (subject == "fputc"))
    expect("regions dropped", process["dropped"], 0)
    shutil.rmtree(space.out)
    rows = [[float(time) for time in line.split()] for line in output.splitlines()]
    bare, hooked = rows[0::2], rows[1::2]
    return [row[1] for row in bare], [row[1] for row in hooked], [row[0] for row in hooked]


def io_call(space: Workspace) -> List[Figure]:
    """A program with the hook preloaded makes rounds of 20,000 calls, in turn through the hook and
    straight to the C library; the figure is their difference. `pread` takes one cached byte."""
    figures = []
    for call in ("pread", "fputc"):
        bare, hooked, floors = _rounds(space, call, space.size(20_000, 300), f"{call}()")
        added = [new - old for old, new in zip(bare, hooked)]
        label = f"Added to `{call}`, over two clock reads"
        figures.append(ratio_figure(label, added, floors, "ns", at_most=5))
    return figures


def io_loader(space: Workspace) -> List[Figure]:
    """A loader opens, reads and closes 256 cached files of 128 KB in a round, in turn with the hook
    and without. One kind also turns each byte into a float, and the other does nothing else."""
    figures = []
    for subject, what in (("load", "that converts its samples"), ("fetch", "that only reads")):
        bare, hooked, _ = _rounds(space, subject, space.size(256, 4), "read()")
        percent = median(100 * (new / old - 1) for old, new in zip(bare, hooked))
        detail = f"{number(median(bare) / 1000)} us a file"
        figures.append(Figure(f"Added to a loader {what}", percent, "%", detail, at_most=1))
    return figures


def io_script(space: Workspace) -> List[Figure]:
    """bash runs `cat` on a small file 200 times, bare and under `pmtap run --hook io`, in each
    of 11 rounds. The time includes `pmtap run` itself."""
    rounds, count = space.size(11, 1), space.size(200, 3)
    (space.directory / "script").write_text("cat input >/dev/null\n" * count)
    (space.directory / "input").write_text("text\n")
    bare, hooked = [], []
    for _ in range(rounds):
        bare.append(space.timed("/bin/bash", "script")[0] / 1e6)
        hooked.append(space.timed(*_hook(space), "/bin/bash", "script")[0] / 1e6)
    expect("arenas left", list(space.arenas.iterdir()), [])
    detail = f"{len(list(space.out.rglob('*.pmtap')))} recordings left"
    ratio = median(new / old for old, new in zip(bare, hooked))
    detail = f"{number(median(hooked))} ms against {number(median(bare))}; {detail}"
    return [Figure(f"{count} short commands, hooked over bare", ratio, "x", detail, at_most=2)]
