"""The report over a generated job of many ranks. The case's docstring is its published method."""

import json
from typing import List

from figures import Figure, expect, number
from workspace import Workspace, bytes_below

RANKS_PER_HOST, STEPS, NEIGHBOURS, MB = 64, 25, 4, 1 << 20


def ranks(space: Workspace) -> List[Figure]:
    """The mean wall time of 3 text reports, and their peak memory, over 10,000 generated ranks in
    the page cache. They are on 157 hosts with a clock each, and have 22 call paths and a timeline
    of 25 steps, each with 4 messages and an allreduce. Every message must be matched. The HTML
    report of the same job must show its slow rank."""
    count = space.size(10_000, 130)
    space.run(space.program("generate_job"), space.out, count, RANKS_PER_HOST, STEPS)
    (run,) = json.loads(space.run(space.pmtap, "report", "--format", "json", space.out))["runs"]
    expect("processes", run["processes"], count)
    messages = run["communication"]["messages"]
    expect("messages matched", messages["matched"], count * STEPS * NEIGHBOURS)
    expect("collectives matched", messages["collectives"], STEPS)
    wall_ns, peak = space.timed(space.pmtap, "report", space.out, times=space.size(3, 1))
    page = space.run(space.pmtap, "report", "--format", "html", space.out)
    expect("the slow rank in the heat map", f"<title>rank {count // 2}: " in page, True)
    size = f"{messages['matched']:,} messages in {number(bytes_below(space.out) / MB)} MB"
    return [
        Figure(f"Report of {count:,} ranks", wall_ns / 1e9, "s", size, at_most=10),
        Figure(f"Report of {count:,} ranks: memory", peak / MB, "MB", at_most=512),
        Figure(f"Report of {count:,} ranks: HTML", len(page.encode()) / MB, "MB", at_most=5),
    ]
