"""Runs the analysis of messages alone, through tests/unit/list_matches.c."""

import json
import types

from harness import BUILD


def listing(job, budget=2**25, env=None):
    """`counts` has only what is not zero. A match is a list of (rank, start, end, axis times)."""
    found = {"counts": [], "clock": [], "wait": [], "blame": [], "match": []}
    output = job.run(BUILD / "tests/unit/list_matches", budget, job.out, env=env).stdout
    for line in output.splitlines():
        ((kind, row),) = json.loads(line).items()
        found[kind].append(row)
    (counts,) = found["counts"]
    return types.SimpleNamespace(
        windows=counts.pop("windows"),
        bytes=counts.pop("bytes"),
        counts={name: count for name, count in counts.items() if count},
        clocks=found["clock"],
        waits=found["wait"],
        blames=found["blame"],
        matches=sorted(found["match"]),
    )


def analyse(job, world, without=()):
    world.write(job.out, without)
    return listing(job)
