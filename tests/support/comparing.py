"""Writes runs with known times for `pmtap diff`, and reads what it says of them."""

import itertools
import json

from recording import Recording

MS = 10**6
GATE = ("--fail-above", "5%")
_run_ids = itertools.count(1)


def process(times, total=1000, **description):
    """`times` are milliseconds by path, each parent first."""
    made, nodes = Recording(ticks=total * MS, **description), {"": 0}
    for path, ms in times.items():
        parent, _, name = path.rpartition("/")
        nodes[path] = made.region(name, round(ms * MS), up=nodes[parent])
    return made


def write_ranks(directory, times_by_rank, size=None):
    run_id, size = f"job{next(_run_ids)}", size or len(times_by_rank)
    for rank, times in enumerate(times_by_rank):
        process(times, rank=rank, size=size, run_id=run_id).write(directory)


def write_sides(job, a, b):
    """Each side is a process, its times, or a list of either for repeated runs."""
    for name, runs in (("a", a), ("b", b)):
        for run in runs if isinstance(runs, list) else [runs]:
            (process(run) if isinstance(run, dict) else run).write(job.dir / name)


def compare(job, *options, status=0, paths=("a", "b")):
    result = job.pmtap("diff", "--format", "json", *options, *paths, status=status)
    return json.loads(result.stdout)


def text(job, *options, status=0):
    return job.pmtap("diff", *options, "a", "b", status=status, env={"COLUMNS": 140}).stdout


def rows(diff):
    """Regions by path, where "" is the total."""
    return {"/".join(row["path"]): row for row in diff["regions"]}


def values(row):
    return tuple(row[side] and row[side]["value"] for side in "ab")


def cells(shown, label):
    """Those of the table's row that are not blank."""
    split = ([cell.strip() for cell in line.split("  ") if cell] for line in shown.splitlines())
    (found,) = [line[1:] for line in split if line[:1] == [label]]
    return found
