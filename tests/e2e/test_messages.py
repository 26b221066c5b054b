"""Matching sends to receives, and the members of collectives, in generated recordings."""

import random

import pytest
from match_listing import analyse, listing
from message_recording import FROM_ROOT, LOST_COUNT, MESSAGE, WILDCARD
from message_recording import Clock, World, collective, receive, send
from recording import RECOVERED
from timeline_recording import ACTIVE, IDLE


def starts(found):
    return [tuple(end[1] for end in match) for match in found.matches]


def stream(world, times, sequence=None, lost_at=()):
    """Rank 0 sends at each time, and rank 1 receives 5 ns later. `lost_at` has (rank, time)."""
    for time in times:
        for rank, end in enumerate([send(1, sequence=sequence), receive(0, sequence=sequence)]):
            begin = time + 5 * rank
            if (rank, time) in lost_at:
                world[rank].lose(begin, begin + 10, end)
            else:
                world[rank].call(begin, begin + 10, "p2p", end)
    return world


def test_channel_sender_and_tag_keep_messages_apart(job):
    world = World(3)
    world[0].call(10, 11, "send", send(2, tag=1)).call(20, 21, "send", send(2, tag=2, bytes=100))
    world[0].call(30, 31, "send", send(2, tag=1, channel=2**64 - 1))
    world[1].call(40, 41, "send", send(2, tag=1))
    world[2].call(50, 51, "recv", receive(1, tag=1, flags=WILDCARD))
    world[2].call(60, 61, "recv", receive(0, tag=1, channel=2**64 - 1))
    world[2].call(70, 71, "recv", receive(0, tag=2)).call(80, 81, "recv", receive(0, tag=1))
    found = analyse(job, world)
    assert starts(found) == [(10, 80), (20, 70), (30, 60), (40, 50)]
    assert (found.counts, found.bytes) == ({"messages": 4, "wildcards": 1}, 124)


@pytest.mark.parametrize("sequence", [None, 0])
def test_receives_take_messages_in_order_of_their_starts(job, sequence):
    world = World(2)
    sent = [send(1, sequence=sequence) for _ in range(3)]
    posted = [receive(0, sequence=sequence) for _ in range(3)]
    for i in range(3):
        world[0].start(100 + 10 * i, 105 + 10 * i, "isend", sent[i])
        world[1].start(10 * i + 10, 10 * i + 15, "irecv", posted[i])
    for time, i in [(200, 2), (300, 0), (400, 1)]:
        world[0].call(time, time + 1, "wait", sent[i])
        world[1].call(time, time + 2, "wait", posted[i])
    found = analyse(job, world)
    times = [(*one[1:3], *other[1:3]) for one, other in found.matches]
    assert times == [(100, 301, 10, 302), (110, 401, 20, 402), (120, 201, 30, 202)]
    assert found.counts == {"messages": 3}


def test_another_thread_completes_a_request_and_nobody_a_send(job):
    world = World(2)
    posted, other = receive(0), world[1].thread()
    world[0].start(30, 35, "isend", send(1))
    world[1].start(10, 15, "irecv", posted)
    other.call(20, 50, "wait", posted)
    assert [[end[:3] for end in match] for match in analyse(job, world).matches] == [
        [[0, 30, 0], [1, 10, 50]]
    ]


@pytest.mark.parametrize("loser", [0, 1])
def test_a_lost_record_shifts_no_other_match(job, loser):
    found = analyse(job, stream(World(2), [100, 200, 300, 400], lost_at=[(loser, 200)]))
    assert starts(found) == [(100, 105), (300, 305), (400, 405)]
    assert found.counts == {"messages": 3, "lost_records": 1}


def test_order_is_not_trusted_after_a_loss(job):
    found = analyse(job, stream(World(2), [100, 200, 300], sequence=0, lost_at=[(0, 200)]))
    assert found.counts == {"unnumbered": 2, "lost_records": 3}


def test_order_is_not_trusted_where_the_hook_lost_count(job):
    world = World(2)
    world[0].call(100, 110, "send", send(1))
    world[1].call(100, 120, "recv", receive(0, sequence=0, flags=LOST_COUNT))
    assert analyse(job, world).counts == {"unnumbered": 2}


def test_a_receive_posted_after_an_uncounted_one_is_not_matched(job):
    world = World(2)
    posted = [receive(0), receive(0, sequence=0, flags=LOST_COUNT), receive(0)]
    for i, each in enumerate(posted):
        world[0].call(100 + 10 * i, 105 + 10 * i, "send", send(1))
        world[1].start(10 + 10 * i, 15 + 10 * i, "irecv", each)
    world[1].call(200, 210, "waitall", posted[2], posted[0], posted[1])
    found = analyse(job, world)
    assert (starts(found), found.counts) == ([(100, 10)], {"messages": 1, "unnumbered": 4})


def test_order_is_not_trusted_between_threads(job):
    world = stream(World(2), [100], sequence=0)
    world[0].thread().call(100, 110, "p2p", send(1, sequence=0))
    assert analyse(job, world).counts == {"unnumbered": 3}


@pytest.mark.parametrize(
    "cause", ["missing_rank", "no_timeline", "outside_window", "cut_short", "no_partner"]
)
def test_an_absent_end_has_its_cause(job, cause):
    world = stream(World(3), [100])
    for rank in world[:2]:
        rank.call(200, 300, "barrier", collective())
    world[0].call(400, 410, "send", send(2))
    world[2].call(10, 20, "init")
    world[2].process.has_timeline = cause != "no_timeline"
    if cause == "outside_window":
        world[2].timeline.phase(50, IDLE, 1)
    if cause == "cut_short":
        world[2].process.ending = RECOVERED
    found = analyse(job, world, without=[2] * (cause == "missing_rank"))
    assert found.counts == {"messages": 1, "partial": 1, cause: 2}
    assert starts(found) == [(100, 105), (200, 200)]


def test_a_send_that_began_before_its_window_is_not_used(job):
    world = World(2)
    world[0].call(1, 2, "send")
    world[0].timeline.phase(5, IDLE, 0).phase(500, ACTIVE, 1).begin(500, "send", clipped=True)
    world[0].timeline.event(600, MESSAGE, 1, 0, 1, 1, 0, 1, 8).end(600)
    world[1].call(100, 200, "recv", receive(0))
    assert analyse(job, world).counts == {"outside_window": 1}


def test_collectives_match_by_channel_and_number(job):
    world = World(4)
    for rank, member in enumerate(world):
        half = collective(channel=2 + rank % 2, tag=1 - rank // 2, members=2)
        member.call(10 + rank, 20, "barrier", half)
        started = collective(FROM_ROOT, root=1)
        member.start(30 + rank, 40, "ibcast", started).call(50 + rank, 60, "barrier", collective())
        member.call(70, 80, "wait", started)
    found = analyse(job, world)
    assert starts(found) == [(30, 31, 32, 33), (50, 51, 52, 53), (12, 10), (13, 11)]
    assert found.counts == {"collectives": 4}


def test_impossible_records_are_counted_and_harm_nothing(job):
    world = stream(World(2), [100])
    world[0].call(200, 210, "bad", send(2**40), collective(99), collective(tag=2), send(7))
    world[0].call(300, 310, "twice", send(1, 5, sequence=9), send(1, 5, sequence=9))
    world[0].call(400, 410, "differs", collective(channel=5))
    world[1].call(400, 410, "differs", collective(FROM_ROOT, channel=5))
    world[1].timeline.event(500, MESSAGE, 1)
    found = analyse(job, world)
    assert found.counts == {"messages": 1, "malformed": 7, "missing_rank": 1}
    assert starts(found) == [(100, 105)]


def test_random_fields_end_cleanly_and_every_wait_is_blamed(job):
    dice = random.Random(7)
    world = World(4, hosts="aabc", clocks={"c": Clock(offset=2**62)})
    for rank in world:
        for time in range(1000, 400_000, 1000):
            rank.begin(time, dice.choice("xyz"))
            small = [dice.randrange(9), dice.randrange(8), 1, *(dice.randrange(4) for _ in "pt")]
            rest = [dice.choice([0, 1, 3, 4, time // 9000, 2**64 - 1]) for _ in range(5)]
            rank.timeline.event(time + 1, MESSAGE, *small, *rest)
            rank.call(time + 2, time + 900, "call", collective(dice.randrange(3, 5)))
            rank.end(time + 950)
    found = analyse(job, world)
    waited = sum(wait["ns"] for wait in found.waits)
    assert 0.999 * waited < sum(blame["ns"] for blame in found.blames) <= waited


@pytest.mark.parametrize("temporary", ["", "missing"])
def test_a_small_budget_changes_nothing(job, temporary):
    dice = random.Random(1)
    world = World(5, hosts="aabbc", clocks={"b": Clock(4000, 30)})
    for step in range(0, 10**7, 10**5):
        for rank, member in enumerate(world):
            member.region(step, step + dice.randrange(50_000), dice.choice(["f", "g"]))
            ends = send((rank + 1) % 5), receive((rank - 1) % 5)
            member.call(step + dice.randrange(50_100, 60_000), step + 61_000, "sendrecv", *ends)
            member.call(step + dice.randrange(62_000, 70_000), step + 71_000, "sum", collective())
    found = analyse(job, world)
    assert found.counts == {"messages": 500, "collectives": 100}
    assert listing(job, budget=4096, env={"TMPDIR": str(job.dir / temporary)}) == found
    assert not list(job.dir.glob(".pmtap-*"))
