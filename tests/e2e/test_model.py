"""Seeded random sequences of begins and ends, against a model that is a list and a dictionary."""

import random
from collections import Counter

import pytest
import timeline
from harness import fake, regions

FORMS = [("BEGIN", "END"), ("begin", "end"), ("enter", "leave")]
THREADS = 3


class Model:
    def __init__(self):
        self.stacks = [[] for _ in range(THREADS)]
        self.calls, self.unfinished, self.work, self.strays = (Counter() for _ in range(4))

    def begin(self, stack, name):
        stack.append(name)
        self.calls["/".join(stack)] += 1

    def end(self, stack, name):
        if name not in stack:
            self.strays[name] += 1
            return
        self.abandon(stack, len(stack) - stack[::-1].index(name))
        stack.pop()

    def abandon(self, stack, depth=0):
        while len(stack) > depth:
            self.unfinished["/".join(stack)] += 1
            stack.pop()

    def add_work(self, stack, amount):
        for depth in range(len(stack)):
            self.work["/".join(stack[:depth + 1])] += amount


def generate(seed, extras=()):
    """A script of 3,000 moves, and what it should give."""
    rng, model, lines, thread = random.Random(seed), Model(), [], 0
    for _ in range(3000):
        stack, move, name = model.stacks[thread], rng.random(), rng.choice("abc")
        if move < 0.42 and len(stack) < 7:
            lines.append(f"{rng.choice(FORMS)[0]} {name}")
            model.begin(stack, name)
        elif move < 0.84:
            name = stack[-1] if stack and move < 0.78 else name
            lines.append(f"{rng.choice(FORMS)[1]} {name}")
            model.end(stack, name)
        elif move < 0.86:
            thread = rng.randrange(THREADS)
            lines.append(f"on {thread}")
        elif move < 0.865 and thread:
            lines.append(f"join {thread}")
            model.abandon(stack)
        elif extras:
            lines.append(rng.choice(extras))
            model.add_work(stack, lines[-1] == "mock work 1")
    for stack in model.stacks:
        model.abandon(stack)
    return lines, model


def check_totals(process, model):
    found = regions(process)
    assert {path: region["calls"] for path, region in found.items()} == model.calls
    assert +Counter({path: r["unfinished"] for path, r in found.items()}) == model.unfinished
    assert {end["name"]: end["count"] for end in process["stray_ends"]} == model.strays
    for path, region in found.items():
        children = sum(r["time_ns"] for p, r in found.items() if p.rpartition("/")[0] == path)
        assert region["time_ns"] == pytest.approx(region["self_ns"] + children, abs=10)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("ending", ["clean", "recovered"])
def test_totals_and_timeline_match_the_model(job, seed, ending):
    lines, model = generate(seed, ["mark m"] * 20 + ["flush"])
    job.script(lines + ["kill"] * (ending != "clean"), status=0 if ending == "clean" else -9)
    process, slices = job.process(), timeline.export(job).regions
    assert process["ended"] == ending
    check_totals(process, model)
    assert Counter(each.path for each in slices) == model.calls
    assert Counter(each.path for each in slices if each.flags) == model.unfinished


@pytest.mark.parametrize("seed", range(5, 8))
@pytest.mark.parametrize("env", [{}, {"MOCK_IS_DEAF": 1}], ids=["general", "fast"])
def test_counters_match_the_model(job, seed, env):
    lines, model = generate(seed, ["mock work 1"] * 10 + ["pause", "resume"])
    job.script(["init", *lines, "on 0", "join 1", "join 2"], env=env, backends=fake("mock"))
    process = job.process()
    check_totals(process, model)
    work = {path: r["metrics"]["work"]["value"] for path, r in regions(process).items()}
    assert +Counter(work) == +model.work


@pytest.mark.parametrize("seed", range(8, 13))
def test_a_tiny_buffer_changes_no_total(job, seed):
    lines, model = generate(seed, ["mark m", "tag_str k v"])
    job.script(lines, buffer_size="1K")
    process = job.process()
    check_totals(process, model)
    assert len(timeline.export(job).regions) + process["dropped"] == sum(model.calls.values())


@pytest.mark.parametrize("seed", range(13, 19))
def test_windows_change_no_total_and_every_slice_ends(job, seed):
    lines, model = generate(seed, ["step", "step", "pause", "resume", "resume", "mark m", "flush"])
    settings = [{}, {"buffer_size": "2K"}, {"timeline_min_duration": "5us"}][seed % 3]
    job.script(lines, schedule_wait=1, schedule_active=2, **settings)
    check_totals(job.process(), model)
    paths = {each.path for each in timeline.export(job).regions}
    assert paths and ("buffer_size" in settings or paths <= set(model.calls))


@pytest.mark.parametrize("seed", range(19, 24))
def test_small_tables_lose_no_call(job, seed):
    lines, model = generate(seed)
    job.script(lines, max_paths=200, max_depth=2 + seed % 4)
    process, sent = job.process(), sum(model.calls.values())
    found = {path: region["calls"] for path, region in regions(process).items()}
    folded = process["losses"].get("paths", 0) + process["losses"]["depth"]
    assert sum(count for path, count in found.items() if "(other)" not in path) + folded == sent
    assert all(count <= model.calls[path] for path, count in found.items() if "(other)" not in path)
    assert len(timeline.export(job).regions) + process["dropped"] == sent
