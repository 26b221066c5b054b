"""What a region costs in Python. The case's docstring is its published method."""

import shutil
import sys
from pathlib import Path
from typing import List

from figures import Figure, Skipped
from rounds import ratio_figure
from workspace import Workspace, clean_environment

PROGRAM = Path(__file__).with_name("python_pairs.py")


def _figure(space: Workspace, subject: str, what: str, is_on: bool = True) -> Figure:
    rounds, pairs = space.size(41, 3), space.size(50_000, 300)
    env = space.settings() if is_on else clean_environment()
    env["PYTHONPATH"] = str(space.build / "lib/python")
    output = space.run(sys.executable, "-BS", PROGRAM, subject, rounds, pairs, env=env)
    if is_on:
        space.whole_recording((rounds + 1) * pairs)
        shutil.rmtree(space.out)
    floors, times = zip(*(map(float, line.split()) for line in output.splitlines()))
    return ratio_figure(f"{what}, over an empty `with`", times, floors, "ns", at_most=2)


def python(space: Workspace) -> List[Figure]:
    """The thread's CPU time for rounds of 50,000 empty Python regions, with the timeline on and a
    flush after each round. The floor is `with` on an object that already exists, and whose
    `__enter__` and `__exit__` are empty Python methods."""
    if sys.version_info < (3, 10) or not (space.build / "lib/python").exists():
        raise Skipped("install python3-dev, 3.10 or later, and build again")
    return [
        _figure(space, "made", '`with pmtap.region("forward")`'),
        _figure(space, "tagged", "The same with `epoch=3`"),
        _figure(space, "kept", "A region made once"),
        _figure(space, "decorated", "A decorated function, with its call"),
        _figure(space, "tagged", "With `epoch=3`, and recording off", is_on=False),
    ]
