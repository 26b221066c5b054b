"""Whenever the kill comes, totals are consistent, every slice ends, and kept + dropped = sent."""

import os
import random
import re
import shutil
from collections import Counter
from itertools import groupby

import pytest
import timeline
from harness import calls, missing, plain_build_only, regions

KILLS = int(os.environ.get("KILLS", 8))
POOL_BYTES = 1024
SMALL = {"max_paths": 16, "max_names": 16, "max_threads": 4, "buffer_size": POOL_BYTES}


def recover(job):
    """The job's only process, with consistent totals, and its slices."""
    report = job.report()
    (process,) = report["processes"]
    assert process["ended"] == "recovered" and not list(job.arenas.iterdir())
    found = regions(process)
    for path, region in found.items():
        inside = [each for each in found.values() if each["path"][:-1] == region["path"]]
        assert sum(each["time_ns"] for each in inside) <= region["time_ns"] + len(inside), path
        assert region["unfinished"] <= region["calls"], path

    trace = timeline.export(job)
    assert not re.search("damaged|truncated", f"{report['warnings']}{trace.stderr}")
    return process, trace.regions


def check(job, abandons=False):
    process, slices = recover(job)
    found = regions(process)
    assert len(slices) + process["dropped"] == sum(calls(process).values())
    if not process["dropped"]:
        assert Counter(each.path for each in slices) == +Counter(calls(process))
        unfinished = Counter({path: region["unfinished"] for path, region in found.items()})
        marked = Counter(each.path for each in slices if "unfinished" in each.flags)
        # A region that was closed by its parent's end is counted as unfinished last of all.
        assert not unfinished - marked and sum((marked - unfinished).values()) <= abandons
    return process, slices


@pytest.mark.parametrize(
    "settings",
    [
        {"when_full": "wait", "flush_interval": "1ms"},
        {"when_full": "drop"},
        {"when_full": "wait", "max_file_size": "24K"},
    ],
    ids=["wait", "drop", "file limit"],
)
def test_kills_at_random_moments(job, settings):
    moments, threads = random.Random(1), 2
    settings = {"buffer_size": "16K", "max_threads": threads, **settings}
    for _ in range(KILLS):
        job.record("recover_victim", "spin", moments.randint(1, 1500), status=-9, **settings)
        found = Counter(calls(check(job)[0]))
        assert found["spin"] == threads
        assert 0 <= 3 * found["spin/outer"] - found["spin/outer/inner"] <= 3 * threads
        shutil.rmtree(job.out)


def each_instruction(job, scene, pairs, **settings):
    """Puts in place, in turn, each state of the files that the scene goes through."""
    states = job.dir / "states"
    states.mkdir()
    settings = {**SMALL, "flush_interval": "1h", "io_timeout": "1h", **settings}
    result = job.record("recover_stepper", scene, pairs, states, status=None, **settings)
    if result.returncode == 77:
        missing("permission to trace a child")
    assert result.returncode == 0, result.stderr
    (arena,), (own_file,) = job.arenas.iterdir(), job.recordings()
    for state in sorted(states.glob("*.arena")):
        for earlier in job.recordings():
            earlier.unlink()
        shutil.move(state, arena)
        shutil.move(state.with_suffix(".pmtap"), own_file)
        print("state", state.stem)
        yield arena


def sent(states):
    """The distinct numbers of calls. A later kill must never keep or drop fewer."""
    dropped = [process["dropped"] for process, _ in states]
    kept = [len(slices) for _, slices in states]
    assert (dropped, kept) == (sorted(dropped), sorted(kept))
    return sorted(set(map(sum, zip(dropped, kept))))


@plain_build_only  # a sanitizer's instructions are too many to step through
@pytest.mark.parametrize(
    "pairs, settings",
    [(0, {}), (24, {}), (100, {"schedule_skip_first": 1})],
    ids=["first calls", "filling up", "full, in a window"],
)
def test_a_kill_at_each_instruction_of_begins_and_ends(job, pairs, settings):
    states = [check(job) for _ in each_instruction(job, "pairs", pairs, **settings)]
    assert sent(states) == list(range(1 + pairs, 1 + pairs + 13))
    assert (states[0][0]["dropped"] > 0, states[-1][0]["dropped"] > 0) == (pairs > 24, pairs > 0)


@plain_build_only
@pytest.mark.parametrize(
    "settings",
    [{}, {"max_depth": 2}, {"timeline_min_duration": "1ns"}, {"backends": "cpu"}],
    ids=["plain", "folded", "deferred", "counters"],
)
def test_a_kill_at_each_instruction_of_nested_regions(job, settings):
    states = [check(job, abandons=True) for _ in each_instruction(job, "nest", 0, **settings)]
    assert (sent(states)[0], sent(states)[-1]) == (1, 11)


@plain_build_only
def test_a_kill_at_each_instruction_of_a_pause(job):
    """The timeline grows from one slice to its final shape, and never has one too many."""
    shapes = []
    for _ in each_instruction(job, "pause", 0):
        shapes.append([each.name for each in recover(job)[1]])
    final = ["main", "outer", "main", "outer", "work"]
    assert [shape for shape, _ in groupby(shapes)] == [final[:count] for count in (1, 2, 4, 5)]


@plain_build_only
def test_a_kill_at_each_instruction_of_a_flush(job):
    kept = [len(check(job)[1]) for _ in each_instruction(job, "flush", 25)]
    assert len(kept) > 10 and set(kept) == {26}


@plain_build_only
def test_a_kill_at_each_instruction_of_a_flush_with_totals_only(job):
    dropped = []
    for arena in each_instruction(job, "flush", 25):
        os.truncate(arena, arena.stat().st_size - POOL_BYTES)
        dropped.append(check(job)[0]["dropped"])
    assert (dropped[0], dropped[-1]) == (25, 0)


@plain_build_only
def test_a_kill_at_each_instruction_of_discarding(job):
    states = [check(job) for _ in each_instruction(job, "flush", 25, max_file_size=1)]
    assert (states[0][0]["dropped"], states[-1][0]["dropped"]) == (0, 26)
