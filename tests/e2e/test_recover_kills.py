"""Whenever the kill comes, totals are consistent, every slice ends, and kept + dropped = sent."""

import os
import random
import shutil
from collections import Counter

import pytest
import timeline
from harness import calls, missing, plain_build_only, regions

KILLS = int(os.environ.get("KILLS", 8))
SMALL = {"max_paths": 16, "max_names": 16, "max_threads": 4, "buffer_size": "1K"}


def check(job, abandons=False):
    """Recovers the job's only process, and returns it and its slices."""
    process = job.process()
    assert process["ended"] == "recovered" and not list(job.arenas.iterdir())
    found = regions(process)
    for path, region in found.items():
        inside = [each for each in found.values() if each["path"][:-1] == region["path"]]
        assert sum(each["time_ns"] for each in inside) <= region["time_ns"] + len(inside), path
        assert region["unfinished"] <= region["calls"], path

    slices = timeline.export(job).regions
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
    """Yields the recovered process and slices for each state that the scene goes through."""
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
        yield check(job, abandons=scene == "nest")


def sent(states):
    """The distinct numbers of calls, in order of time."""
    numbers = [sum(calls(process).values()) for process, _ in states]
    assert numbers == sorted(numbers)
    return sorted(set(numbers))


@plain_build_only  # a sanitizer's instructions are too many to step through
@pytest.mark.parametrize("pairs", [0, 26, 100], ids=["first calls", "filling up", "full"])
def test_a_kill_at_each_instruction_of_begins_and_ends(job, pairs):
    states = list(each_instruction(job, "pairs", pairs))
    assert sent(states) == list(range(1 + pairs, 1 + pairs + 13))
    assert (states[0][0]["dropped"] > 0, states[-1][0]["dropped"] > 0) == (pairs > 26, pairs > 0)


@plain_build_only
@pytest.mark.parametrize(
    "settings",
    [{}, {"max_depth": 2}, {"timeline_min_duration": "1ns"}, {"backends": "cpu"}],
    ids=["plain", "folded", "deferred", "counters"],
)
def test_a_kill_at_each_instruction_of_nested_regions(job, settings):
    states = list(each_instruction(job, "nest", 0, **settings))
    assert (sent(states)[0], sent(states)[-1]) == (1, 11)


@plain_build_only
def test_a_kill_at_each_instruction_of_a_flush(job):
    states = list(each_instruction(job, "flush", 25))
    assert len(states) > 10
    assert all(len(slices) == 26 for _, slices in states)
