"""SIGKILL at random moments. The case's docstring is its published method."""

import random
import shutil
import struct
import subprocess
import time
from typing import Dict, List, Optional

from figures import Figure, expect
from workspace import Environment, Process, Workspace, calls, words

THREADS, INNER_CALLS = 2, 3
SETTINGS: List[Dict[str, str]] = [
    {},
    {"buffer_size": "64K", "when_full": "drop", "flush_interval": "1ms"},
    {"buffer_size": "64K", "when_full": "wait", "flush_interval": "1ms"},
    {"backends": "auto"},
]


def _kill_after(space: Workspace, seconds: float, env: Environment) -> int:
    """Returns the loops that the program finished, by its own count."""
    counters = space.directory / "counters"
    command = words([space.program("workload"), "spin", counters])
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, stderr=nowhere) as victim:
        try:
            expect("the program said", victim.stdout and victim.stdout.readline(), b"spinning\n")
            time.sleep(seconds)
        finally:
            victim.kill()
    return sum(struct.unpack(f"{THREADS}Q", counters.read_bytes()))


def _inconsistency(process: Process, loops: int, slices: int) -> Optional[str]:
    regions = {region["path"][-1]: region for region in process["regions"]}
    absent = {"calls": 0, "unfinished": 0, "time_ns": 0}
    spin, outer, inner = (regions.get(name, absent) for name in ("spin", "outer", "inner"))
    rules = {
        "it is recovered": process["ended"] == "recovered",
        "each thread is in its outermost region": spin["calls"] == spin["unfinished"] == THREADS,
        "outer calls match the loops": 0 <= outer["calls"] - loops <= THREADS,
        "inner calls match the loops": INNER_CALLS * loops <= inner["calls"]
        and inner["calls"] <= INNER_CALLS * outer["calls"],
        "one call a thread is open": max(outer["unfinished"], inner["unfinished"]) <= THREADS,
        "times nest": inner["time_ns"] - THREADS <= outer["time_ns"] <= spin["time_ns"] + THREADS,
        "times fit the run": spin["time_ns"] <= THREADS * (process["time_ns"] + 1),
        "kept + dropped = sent": slices + process["dropped"] == calls(process),
    }
    return next((rule for rule, holds in rules.items() if not holds), None)


def kills(space: Workspace) -> List[Figure]:
    """Two threads record nested regions without a pause, and are killed 0 to 10 ms after they
    start. Settings take turns: no backend, the default backends, and a 64 KB buffer that drops or
    waits with a flush every millisecond. The program counts its loops in a mapped file. Recovered
    calls must match that count, children must fit in their parents, and exported slices plus
    dropped regions must equal the calls."""
    count, moments = space.size(500, len(SETTINGS)), random.Random(1)
    trace = space.directory / "trace.pftrace"
    broken_rules: List[str] = []
    open_slices = regions = 0
    for kill in range(count):
        env = space.settings(**SETTINGS[kill % len(SETTINGS)])
        loops = _kill_after(space, moments.uniform(0, 0.01), env)
        (process,) = space.processes()
        space.run(space.pmtap, "export", "--max-slices", 0, "-o", trace, space.out)
        slices, unpaired = space.slices(trace)
        broken_rules += filter(None, [_inconsistency(process, loops, slices)])
        open_slices += unpaired
        regions += slices
        shutil.rmtree(space.out)
    expect("arenas left", len(list(space.arenas.iterdir())), 0)
    broken = "; ".join(f"untrue: {rule}" for rule in sorted(set(broken_rules)))
    return [
        Figure(f"Inconsistent totals in {count} kills", len(broken_rules), "", broken, at_most=0),
        Figure(f"Open slices in {count} kills", open_slices, "", f"of {regions:,}", at_most=0),
    ]
