"""`pmtap replay`: how well it predicts, and how it scales. Each docstring is a published method."""

import json
import os
import shutil
from pathlib import Path
from statistics import median
from typing import Any, Dict, List, NamedTuple, Sequence

from figures import Figure, Skipped, expect, number
from workspace import Word, Workspace, clean_environment

MB = 1 << 20
RANKS, RANKS_PER_HOST, MESSAGES_PER_STEP = 100, 25, 4

# Shared memory on this machine, and nothing else.
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
}


class Trial(NamedTuple):
    what: str
    option: str
    before: Sequence[Word]
    after: Sequence[Word]


def _replay(space: Workspace, *options: str) -> Dict[str, Any]:
    output = space.run(space.pmtap, "replay", "--format=json", *options, space.out)
    result = dict(json.loads(output))
    expect("unmatched", result["unmatched"], 0)
    return result


def _record_and_replay(space: Workspace, command: Sequence[Word], *options: str) -> Dict[str, Any]:
    launcher = shutil.which("mpirun.openmpi") or "mpirun"
    hooked = (space.pmtap, "run", "--hook", "mpi", "-o", space.out, "-s", "backends=none", "--")
    env = clean_environment(PMTAP_ARENA_DIR=space.arenas, **OPEN_MPI)
    space.run(launcher, "-n", 2, *hooked, *command, env=env)
    result = _replay(space, *options)
    expect("ranks", result["ranks"], 2)
    shutil.rmtree(space.out)
    return result


def _error(old: Dict[str, Any], new: Dict[str, Any]) -> float:
    return float(100 * abs(old["predicted_ns"] / new["measured_ns"] - 1))


def _try(space: Workspace, trial: Trial) -> Figure:
    pairs = []
    for _ in range(space.size(7, 1)):
        old = _record_and_replay(space, trial.before, trial.option)
        pairs.append((old, _record_and_replay(space, trial.after)))
    errors = [_error(old, new) for old, new in pairs]
    old, new = (min(runs, key=lambda run: int(run["measured_ns"])) for runs in zip(*pairs))
    lengths = (old["measured_ns"], old["predicted_ns"], new["measured_ns"])
    paths = (old["measured_critical_path"], old["critical_path"], new["critical_path"])
    before, predicted, after = (
        f"{number(ns / 1e9)} s, most on rank {path[0]['rank']}" for ns, path in zip(lengths, paths)
    )
    detail = f"was {before}; predicted {predicted}; took {after}; "
    detail += f"single pairs: median {number(median(errors))} %, worst {number(max(errors))} %"
    return Figure(f"Error of prediction: {trial.what}", _error(old, new), "%", detail, at_most=5)


def prediction(space: Workspace) -> List[Figure]:
    """Two Open MPI ranks are recorded, a change is predicted, and the changed program is run. The
    error is that of the predicted length, over the changed run's, start-up included. Other guests
    of the host slow some runs, so each side is the shortest of 7. The changes are the fix of
    `examples/mpi_nbody.c`; and, between exchanges of 128 KB, balancing the compute, halving it, and
    quartering it on the slower rank alone, so that the other takes over.
    """
    nbody: Path = space.build / "examples/openmpi/mpi_nbody"
    halo = (space.peer("mpi_halo", "libopenmpi-dev"), space.size(60, 2))
    if len(os.sched_getaffinity(0)) < 2:
        raise Skipped("needs two CPUs")
    size = (space.size(2000, 100), space.size(200, 2))
    trials = [
        Trial("the example", "--balance=forces", (nbody, *size), (nbody, "--interleave", *size)),
        Trial("balance", "--balance=solve", (*halo, 140, 60), (*halo, 100, 100)),
        Trial("scale", "--scale=solve=0.5", (*halo, 120, 80), (*halo, 60, 40)),
        Trial("another bottleneck", "--scale=solve=0.25@0", (*halo, 120, 80), (*halo, 30, 80)),
    ]
    return [_try(space, trial) for trial in trials]


def replay(space: Workspace) -> List[Figure]:
    """The wall time of `pmtap replay --balance` for each message at 10 million messages, over that
    at 1 million, and its peak memory. 100 generated ranks on 4 hosts make 9 calls for every 4
    messages, with an allreduce, and every message must be matched."""
    figures, ns_each = [], []
    for count in (space.size(1_000_000, 2000), space.size(10_000_000, 20_000)):
        steps = count // (RANKS * MESSAGES_PER_STEP)
        space.run(space.program("generate_job"), space.out, RANKS, RANKS_PER_HOST, steps)
        expect("messages matched", _replay(space)["messages"], count)
        wall_ns, peak = space.timed(space.pmtap, "replay", "--balance=forces", space.out)
        shutil.rmtree(space.out)
        ns_each.append(wall_ns / count)
        memory = f"{number(peak / MB)} MB, or {number(peak / count)} bytes a message"
        figures.append(Figure(f"Replay of {count:,} messages", wall_ns / 1e9, "s", memory))
    ratio = ns_each[1] / ns_each[0]
    return [*figures, Figure("Time a message, with ten times as many", ratio, "x", at_most=1.2)]
