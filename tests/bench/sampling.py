"""What `--hook sample` costs and finds. Each case's docstring is its published method."""

import json
import shutil
from typing import List

from figures import Figure, Invalid, Skipped, expect, number
from rounds import ratio_figure
from workspace import Word, Workspace, words


def _hook(space: Workspace) -> List[Word]:
    if not (space.build / "lib/pmtap/hooks/sample.so").exists():
        raise Skipped("install libunwind-dev and build again")
    return [space.pmtap, "run", "-q", "--hook=sample", "-o", space.out, "--"]


def sample_cost(space: Workspace) -> List[Figure]:
    """Two functions, built without frame pointers, take turns at the same loop, one three times as
    long as the other. The program runs 9 times bare and 9 times sampled at 200 Hz, in turn, and
    takes the CPU time of all its threads, pmtap's included. The split is of all the samples."""
    command = (space.build / "tests/sampling/sampled", "turns", space.size(800, 100))
    bare_ms, sampled_ms, samples = [], [], {"three_parts": 0, "one_part": 0}
    for _ in range(space.size(9, 2)):
        bare_ms.append(int(space.run(*command)) / 1e6)
        sampled_ms.append(int(space.run(*_hook(space), *command)) / 1e6)
        report = json.loads(space.run(space.pmtap, "report", "--format", "json", space.out))
        sampling = report["runs"][0]["sampling"]
        if "reason" in sampling:
            raise Skipped(sampling["reason"])
        for function in sampling["functions"]:
            if function["name"] in samples:
                samples[function["name"]] += function["self_samples"]
        shutil.rmtree(space.out)
    three, total = samples["three_parts"], sum(samples.values())
    if not total:
        raise Invalid("no sample is in either function")
    share = 100 * three / total
    detail = f"{number(share)}% of {total} samples"
    return [
        ratio_figure("CPU time, sampled over bare", sampled_ms, bare_ms, "ms", 1.02),
        Figure("Error of the 75% share", abs(share - 75), "points", detail, at_most=3),
    ]


def sample_commands(space: Workspace) -> List[Figure]:
    """A script runs an empty program 200 times and takes the wall time of that loop, 11 times bare
    and 11 times under the hook, in turn. `sh` may use `vfork`, and `bash` uses `fork`. Nothing may
    be left behind."""
    count = space.size(200, 5)
    script = 'date +%s%N; for i in $(seq "$1"); do "$0"; done; date +%s%N; exit'
    figures = []
    for shell in ("sh", "bash"):
        command = words([shell, "-c", script, space.program("empty"), count])
        launchers: List[List[Word]] = [[], _hook(space)]
        times_ms: List[List[float]] = [[], []]
        for _ in range(space.size(11, 2)):
            for times, launcher in zip(times_ms, launchers):
                begin_ns, end_ns = map(int, space.run(*launcher, *command).split())
                times.append((end_ns - begin_ns) / 1e6)
            expect("files left", [*space.out.glob("*"), *space.arenas.iterdir()], [])
        what = f"{count} short commands of `{shell}`, hooked over bare"
        figures.append(ratio_figure(what, times_ms[1], times_ms[0], "ms", 2))
    return figures
