"""Clock alignment recovers the offsets and drifts that generated hosts were given."""

import math
import random
import shutil

import pytest
from match_listing import analyse
from message_recording import Clock, World, collective, receive, send

SECOND, LATENCY = 10**9, 2000


def talk(world, pairs, steps=100, duration=10 * SECOND):
    """Each (sender, receiver) in turn, evenly over the time, with a latency of 2 to 3 us."""
    dice = random.Random(1)
    gap = duration // (steps * len(pairs))
    for turn, (sender, receiver) in enumerate(pairs * steps):
        time = (turn + 1) * gap
        world[sender].call(time, time + 300, "send", send(receiver))
        arrival = time + LATENCY + dice.randrange(1000)
        world[receiver].call(time - 500, arrival, "recv", receive(sender))
    return world


def both_ways(*pairs):
    return [pair for a, b in pairs for pair in [(a, b), (b, a)]]


def assert_causal(found):
    assert "backwards" not in found.counts
    for match in found.matches:
        receivers = match[1:] if len(match) == 2 else match
        senders = match[:1] if len(match) == 2 else match
        assert max(end[3] for end in senders) <= min(end[4] for end in receivers)


def assert_recovered(estimate, clock, hops=1, duration=10 * SECOND):
    midway = clock.offset + clock.drift_ppm * duration / 2e6
    # A host's calls do not span quite the whole run.
    leeway = abs(clock.drift_ppm) * duration / 1e6 / 100
    assert abs(estimate["offset"] - midway) <= estimate["uncertainty"] + leeway
    assert 0 < estimate["uncertainty"] <= 1.6 * LATENCY * hops
    assert abs(estimate["drift"] - clock.drift_ppm) <= estimate["drift_uncertainty"] < 2 * hops


@pytest.mark.parametrize(
    "clock", [Clock(), Clock(3_000_000), Clock(-7200 * SECOND, 40), Clock(50_000, -250)]
)
def test_offset_and_drift_are_recovered(job, clock):
    found = analyse(job, talk(World(2, "ab", {"b": clock}), both_ways((0, 1))))
    assert [(each["host"], each["tie"]) for each in found.clocks] == [
        ("a", "reference"),
        ("b", "direct"),
    ]
    assert_recovered(found.clocks[1], clock)
    assert found.clocks[1]["drift"] == pytest.approx(clock.drift_ppm, abs=0.05)
    assert found.windows == 1
    assert all(1800 < to[4] - sent[3] < 3200 for sent, to in found.matches)


def test_one_host_has_one_clock(job):
    found = analyse(job, talk(World(2), both_ways((0, 1)), steps=3))
    assert len(found.clocks) == 1
    assert all(end[1:3] == end[3:] for match in found.matches for end in match)


def test_a_time_namespace_is_a_clock_of_its_own(job):
    world = World(2, clocks={1: Clock(offset=-SECOND, wander=lambda time: SECOND)})
    world[1].process.realtime_ns += 300
    found = analyse(job, talk(world, both_ways((0, 1))))
    assert [each["host"] for each in found.clocks] == ["node1", "node1"]
    assert found.clocks[1]["monotonic"] == pytest.approx(SECOND, abs=100)
    assert found.clocks[1]["offset"] == pytest.approx(300, abs=100)


@pytest.mark.parametrize("shape", ["chain", "ring"])
def test_hosts_that_talk_through_others(job, shape):
    clocks = {rank: Clock(rank * (-1) ** rank * 10**6, 17 * rank - 40) for rank in range(1, 6)}
    ring = [(rank, (rank + 1) % 6) for rank in range(6)]
    pairs = ring if shape == "ring" else both_ways(*ring[:-1])
    found = analyse(job, talk(World(6, "abcdef", clocks), pairs))
    assert_causal(found)
    assert found.windows == 1
    assert [each["tie"] for each in found.clocks[2:]] == ["indirect"] * 4
    for rank, clock in clocks.items():
        assert_recovered(found.clocks[rank], clock, hops=rank if shape == "chain" else 3)


def test_collectives_alone_align_many_hosts(job):
    dice = random.Random(2)
    clocks = {r: Clock(dice.randint(-(10**7), 10**7), dice.uniform(-50, 50)) for r in range(1, 40)}
    world = World(40, [f"n{rank}" for rank in range(40)], clocks)
    for time in range(SECOND // 10, 10 * SECOND, SECOND // 10):
        for rank in world:
            leaves = time + LATENCY + dice.randrange(500)
            rank.call(time - dice.randrange(1000), leaves, "barrier", collective())
    found = analyse(job, world)
    assert_causal(found)
    assert found.windows == 1
    for rank, clock in clocks.items():
        assert_recovered(found.clocks[rank], clock)


def test_one_way_traffic_moves_a_clock_only_as_far_as_it_must(job):
    clocks = {"b": Clock(-50_000), "c": Clock(50_000), "d": Clock(80_000), "e": Clock(-90_000)}
    world = talk(World(5, "abcde", clocks), [(0, 1), (0, 2), (3, 0)], steps=20)
    world[4].call(10, 20, "init")
    found = analyse(job, world)
    assert_causal(found)
    assert [each["tie"] for each in found.clocks[1:]] == ["one way"] * 3 + ["none"]
    offsets = [each["offset"] for each in found.clocks]
    assert offsets == pytest.approx([0, -48_000, 0, 78_000, 0], abs=200)


def test_a_wandering_clock_is_fitted_in_windows(job):
    clock = Clock(10**6, 20, lambda time: 100_000 * math.sin(time / SECOND))
    found = analyse(job, talk(World(3, "abc", {"b": clock}), both_ways((0, 1), (1, 2)), steps=300))
    assert found.windows > 1
    assert_causal(found)
    assert all(to[4] - sent[3] < 3 * LATENCY for sent, to in found.matches)


def test_a_contradiction_is_counted_and_not_explained_away(job):
    world = talk(World(2, "ab"), both_ways((0, 1)), steps=20)
    end = 11 * SECOND
    world[1].call(end, end + 100, "recv", receive(0, 9)).call(end + 200, end + 300, "s", send(0, 9))
    world[0].call(end, end + 1000, "recv", receive(1, 9))
    world[0].call(end + 90_000, end + 90_100, "s", send(1, 9))
    found = analyse(job, world)
    assert found.counts["backwards"] > 0
    assert found.windows == 1 and found.clocks[1]["uncertainty"] > 40_000


def test_the_uncertainty_covers_a_drift_that_the_messages_leave_open(job):
    """They go both ways in the first millisecond. Then b, which runs fast, only listens."""
    world = World(2, "ab", {"b": Clock(0, 50)})
    talk(world, both_ways((0, 1)), steps=5, duration=SECOND // 1000)
    for time in range(SECOND, 11 * SECOND, SECOND):
        world[0].call(time - 10**7, time - 10**7 + 300, "send", send(1))
        world[1].call(time, time + 300, "recv", receive(0))
    found = analyse(job, world)
    estimate = found.clocks[1]
    assert abs(estimate["offset"] - 250_000) <= estimate["uncertainty"]
    errors = [abs(to[4] - sent[3] - 10**7 - 300) for sent, to in found.matches if sent[1] > 10**8]
    assert len(errors) == 10 and max(errors) <= estimate["uncertainty"] <= 20_000_000


def sparse_job(seed):
    """3 to 8 hosts in a ring, a tree or any graph. Each pair talks in one short burst."""
    dice = random.Random(seed)
    size, most_ppm = dice.randint(3, 8), dice.choice([5, 50, 900])
    clocks = [Clock()]
    clocks += [
        Clock(dice.randint(-(10**7), 10**7), dice.uniform(-most_ppm, most_ppm))
        for _ in range(size - 1)
    ]
    tree = [both_ways((dice.randrange(rank), rank)) for rank in range(1, size)]
    ring = [[(rank, (rank + 1) % size)] for rank in range(size)]
    extra = [[dice.sample(range(size), 2)] for _ in range(dice.choice([0, size]))]
    calls = [[] for _ in clocks]
    for pairs in dice.choice([tree, tree, ring]) + extra:
        time, gap = dice.randrange(SECOND), 10 ** dice.randint(4, 8)
        for sender, receiver in pairs * dice.randint(1, 4):
            time += dice.randrange(gap, 2 * gap)
            arrival = time + LATENCY + dice.randrange(10 ** dice.randint(2, 5))
            calls[sender].append((time, "send", send(receiver, time)))
            calls[receiver].append((arrival, "recv", receive(sender, time)))
    world = World(size, [f"n{rank}" for rank in range(size)], dict(enumerate(clocks)))
    for rank, own in zip(world, calls):
        for time, name, end in sorted(own, key=lambda call: call[0]):
            rank.call(time, time, name, end)
    return world, clocks


def errors_of(found, clocks):
    """For each rank but the first: its estimate, and how far off its worst call or offset is."""
    ends = [end for match in found.matches for end in match]
    origin = next(end[1] - end[3] for end in ends if end[0] == 0)
    for rank, clock in list(enumerate(clocks))[1:]:
        estimate, rate = found.clocks[rank], 1 + clock.drift_ppm / 1e6
        true = {end[3]: end[1] / rate for end in ends if end[0] == rank}
        errors = [aligned + origin - time for aligned, time in true.items()]
        midway = (min(true.values()) + max(true.values())) / 2
        errors.append(estimate["offset"] - clock.offset - midway * (rate - 1))
        yield estimate, clock, max(map(abs, errors))


def test_the_uncertainty_is_a_bound_for_hosts_that_seldom_talk(job):
    for seed in range(40):
        world, clocks = sparse_job(seed)
        found = analyse(job, world)
        shutil.rmtree(job.out)
        for estimate, clock, error in errors_of(found, clocks):
            assert error <= estimate["uncertainty"] < 20_000_000, seed
            assert abs(estimate["drift"] - clock.drift_ppm) <= estimate["drift_uncertainty"], seed


@pytest.mark.parametrize("shape", ["chain", "ring"])
def test_the_uncertainty_of_busy_hosts_grows_only_with_their_distance(job, shape):
    size = 24
    clocks = [Clock(rank * 10**5, rank * (-1) ** rank) for rank in range(size)]
    ring = [(rank, (rank + 1) % size) for rank in range(size)]
    world = World(size, [f"n{rank}" for rank in range(size)], dict(enumerate(clocks)))
    found = analyse(job, talk(world, ring if shape == "ring" else both_ways(*ring[:-1]), steps=25))
    for rank, (estimate, _, error) in enumerate(errors_of(found, clocks), 1):
        hops = rank if shape == "chain" else size
        assert error <= estimate["uncertainty"] <= 2 * LATENCY * hops
