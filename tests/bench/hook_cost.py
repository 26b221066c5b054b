"""What `--hook mpi` costs. Each case's docstring is its published method."""

import os
import re
import shutil
from pathlib import Path
from statistics import median
from typing import List, Sequence, Tuple

from figures import Figure, Invalid, Skipped, expect, number
from replays import OPEN_MPI
from rounds import ratio_figure
from workspace import Process, Word, Workspace, calls, clean_environment, words

# A round's records must fit the default buffer.
CALLS = 24_000
LAMMPS_INPUT = Path(__file__).resolve().parents[1] / "mpi/inputs/in.lj"


def _launch(space: Workspace, ranks: int, is_hooked: bool, *command: Word) -> str:
    hook = words([space.pmtap, "run", "-q", "--hook=mpi", "-o", space.out, "-s", "backends=none"])
    launcher = words([shutil.which("mpirun.openmpi") or "mpirun", "-n", ranks, "--bind-to", "none"])
    env = clean_environment(PMTAP_ARENA_DIR=space.arenas, OMP_NUM_THREADS=1, **OPEN_MPI)
    return space.run(*launcher, *(hook if is_hooked else []), *command, env=env)


def _take_recordings(space: Workspace, ranks: int) -> List[Process]:
    processes = space.processes()
    expect("regions dropped", [process["dropped"] for process in processes], [0] * ranks)
    shutil.rmtree(space.out)
    return processes


def _added(space: Workspace, subject: str) -> Tuple[List[float], List[float]]:
    """For each pair of rounds, the nanoseconds added to a call, and those of two clock reads."""
    rounds, count = space.size(41, 3), space.size(CALLS, 300)
    program = space.peer("mpi_calls", "libopenmpi-dev")
    output = _launch(space, 1, True, program, subject, "ticks", 2 * rounds, count, 1)
    (process,) = _take_recordings(space, 1)
    expect("calls", calls(process), (rounds + 1) * count + 2 + (subject == "test"))
    rows = [[float(time) for time in line.split()] for line in output.splitlines()]
    bare, hooked = rows[0::2], rows[1::2]
    return [new[1] - old[1] for old, new in zip(bare, hooked)], [row[0] for row in hooked]


def mpi_call(space: Workspace) -> List[Figure]:
    """One Open MPI rank, with the hook preloaded, makes rounds of 24,000 calls, in turn through
    `MPI_` and `PMPI_`; the figure is their difference. An exchange is `MPI_Irecv`, `MPI_Send` and
    `MPI_Wait` to itself. The target is 100 ns, or else five times two clock reads."""
    figures = []
    for subject, what in (
        ("exchange", "a call of an exchange"),
        ("allreduce", "`MPI_Allreduce`"),
        ("test", "an `MPI_Test` that finds nothing"),
    ):
        added, floors = _added(space, subject)
        label = f"Added to {what}, over two clock reads"
        figures.append(ratio_figure(label, added, floors, "ns", at_most=5))
    return figures


def _loop_seconds(space: Workspace, is_hooked: bool, command: Sequence[Word]) -> float:
    found = re.search(r"Loop time of (\S+)", _launch(space, 2, is_hooked, *command))
    if not found:
        raise Invalid("LAMMPS printed no loop time")
    return float(found[1])


def lammps(space: Workspace) -> List[Figure]:
    """Two ranks of LAMMPS run 1,000 steps of 4,000 Lennard-Jones atoms, 21 times without the hook
    and 21 times with it, in turn. The first figure compares the shortest loop times, since noise
    only adds. The second is a rank's calls, at the cost in `mpi-call`, over the loop time."""
    if not shutil.which("lmp"):
        raise Skipped("install lammps")
    if len(os.sched_getaffinity(0)) < 2:
        raise Skipped("needs two CPUs")
    call_ns = median(_added(space, "exchange")[0])
    script = space.directory / "in.lj"
    set_up = LAMMPS_INPUT.read_text().partition("\ndump ")[0]
    script.write_text(f"{set_up}\nthermo 50\nrun {space.size(1000, 2)}\n")
    command = ("lmp", "-in", script, "-log", "none")
    bare, hooked = [], []
    for _ in range(space.size(21, 1)):
        bare.append(_loop_seconds(space, False, command))
        hooked.append(_loop_seconds(space, True, command))
        made = max(map(calls, _take_recordings(space, 2)))
    detail = (
        f"{number(min(hooked))} s against {number(min(bare))}; "
        f"medians {number(median(hooked))} and {number(median(bare))}"
    )
    return [
        Figure("LAMMPS, hooked over bare", min(hooked) / min(bare), "x", detail, at_most=1.01),
        Figure(
            "The hook's share of LAMMPS, from its calls",
            100 * made * call_ns / 1e9 / min(bare),
            "%",
            f"{made:,} calls at {number(call_ns)} ns",
            at_most=1,
        ),
    ]
