"""Waiting and its blame, in generated recordings."""

import pytest
from match_listing import analyse
from message_recording import ALL_TO_ALL, AMONG_SOME, EAGER, FROM_EARLIER, FROM_ROOT, TO_ROOT
from message_recording import Clock, World, collective, receive, send


def waits(found):
    return {(wait["rank"], wait["path"]): wait["ns"] for wait in found.waits}


def blames(found, inherited=0):
    assert sum(waits(found).values()) == sum(blame["ns"] for blame in found.blames)
    return {(b["rank"], b["path"]): b["ns"] for b in found.blames if b["inherited"] == inherited}


def test_late_sender(job):
    world = World(2)
    world[0].region(0, 900, "solve").call(900, 950, "send", send(1))
    world[1].region(0, 100, "solve").begin(100, "halo")
    world[1].call(100, 1000, "recv", receive(0)).end(1000)
    found = analyse(job, world)
    assert waits(found) == {(1, "halo/recv"): 800}
    assert (found.waits[0]["calls"], found.waits[0]["kinds"]) == (1, [800, 0, 0, 0])
    assert blames(found) == {(0, "solve"): 800}


@pytest.mark.parametrize("flags, end, waited", [(0, 1000, 800), (EAGER, 1000, 0), (0, 200, 0)])
def test_late_receiver_holds_up_only_a_send_that_was_still_there(job, flags, end, waited):
    world = World(2)
    world[0].call(100, end, "send", send(1, flags=flags))
    world[1].region(0, 900, "io").call(900, 1000, "recv", receive(0))
    assert [wait["kinds"] for wait in analyse(job, world).waits] == [[0, 800, 0, 0]] * bool(waited)


@pytest.mark.parametrize(
    "kind, expected",
    [
        (ALL_TO_ALL, {0: 300, 1: 100, 3: 200}),
        (FROM_ROOT, {0: 200, 3: 100}),
        (TO_ROOT, {1: 100}),
        (FROM_EARLIER, {3: 200}),
    ],
)
def test_whom_a_collective_waits_for(job, kind, expected):
    world = World(4)
    for rank, arrival in zip(world, [100, 300, 400, 200]):
        rank.call(arrival, 500, "c", collective(kind, root=1))
    assert {wait["rank"]: wait["ns"] for wait in analyse(job, world).waits} == expected


def test_a_member_that_left_did_not_wait_for_later_ones(job):
    world = World(3)
    for rank, times in zip(world, [(100, 350), (300, 950), (900, 950)]):
        rank.call(*times, "c", collective(AMONG_SOME))
    assert waits(analyse(job, world)) == {(0, "c"): 200, (1, "c"): 600}


def test_a_call_with_several_partners_waits_once_for_the_last(job):
    world = World(3)
    posted = [receive(1), receive(2)]
    world[0].start(10, 20, "startall", *posted).call(100, 1000, "waitall", *posted)
    world[1].region(0, 500, "a").call(500, 510, "send", send(0))
    world[2].region(0, 900, "b").call(900, 910, "send", send(0))
    found = analyse(job, world)
    assert (waits(found), blames(found)) == ({(0, "waitall"): 800}, {(2, "b"): 800})


@pytest.mark.parametrize("sent, waited", [(905, 705), (700, 500), (150, 0)])
def test_vain_polls_are_waiting_until_the_partner_comes(job, sent, waited):
    world = World(2)
    posted = receive(1)
    world[0].start(10, 20, "irecv", posted).call(900, 920, "test", posted, polled=700)
    world[1].call(sent, sent + 5, "send", send(0))
    found = [(wait["ns"], wait["polled"]) for wait in analyse(job, world).waits]
    assert found == [(waited, min(waited, 700))] * bool(waited)


@pytest.mark.parametrize("packs", [1, 100])
def test_the_blame_goes_to_what_took_longer_not_to_what_came_last(job, packs):
    world = World(2, "ab", {"b": Clock(offset=10**7)})
    for step in range(0, 100_000, 10_000):
        for rank, member in enumerate(world):
            posted, time = receive(1 - rank), step + 2000 + 3000 * rank
            member.start(step, step + 10, "irecv", posted).region(step + 10, time, "force")
            for time in range(time, time + 4000, 4000 // packs):
                member.region(time, time + 3000 // packs, "pack")
            time += 4000 // packs
            member.call(time, time + 10, "send", send(1 - rank))
            member.call(time + 10, step + 9100, "wait", posted)
            member.call(step + 9100, step + 9110, "barrier", collective())
    found = analyse(job, world)
    assert blames(found) == {(1, "force"): 29_900}
    first = found.blames[0]
    assert (first["waiter"], first["waiter_path"], first["excess"]) == (0, "wait", 30_000)


def test_inherited_waiting_goes_on_to_its_cause(job):
    world = World(3)
    world[0].region(0, 1000, "read").call(1000, 1000, "send", send(1))
    world[1].call(0, 1000, "recv", receive(0)).region(1000, 1200, "sort")
    world[1].call(1200, 1210, "send", send(2))
    world[2].call(0, 1300, "recv", receive(1))
    found = analyse(job, world)
    assert blames(found) == {(0, "read"): 2000, (1, "sort"): 200}
    assert [blame["passed"] for blame in found.blames] == [1000, 0]


def test_a_trail_that_is_too_long_ends_as_inherited(job):
    world = World(67)
    world[0].region(0, 1000, "read")
    for rank in range(66):
        world[rank].call(1000, 1000, "send", send(rank + 1))
        world[rank + 1].call(0, 1000, "recv", receive(rank))
    found = analyse(job, world)
    assert blames(found) == {(0, "read"): 64_000}
    assert blames(found, inherited=1) == {(1, "recv"): 1000, (2, "recv"): 1000}


def test_polls_after_the_partner_came_are_the_polling_regions(job):
    world = World(2)
    posted = receive(0)
    world[0].call(0, 0, "send", send(1)).call(0, 1000, "recv", receive(1))
    world[1].begin(0, "loop").start(0, 0, "irecv", posted)
    world[1].call(890, 900, "test", posted, polled=800).call(900, 910, "send", send(0)).end(910)
    assert blames(analyse(job, world)) == {(1, "loop"): 890, (1, "loop/test"): 10}


def test_a_probe_waits_for_the_receive_that_follows(job):
    world = World(2)
    world[0].call(10, 20, "init").call(100, 900, "probe")
    world[0].call(910, 920, "recv", receive(1), polled=800)
    world[1].call(890, 895, "send", send(0))
    assert [(wait["ns"], wait["polled"]) for wait in analyse(job, world).waits] == [(780, 780)]


def test_a_cause_sums_over_its_waiters_and_names_the_worst(job):
    world = World(3)
    for rank, done in zip(world, [400, 1000, 100]):
        rank.region(0, done, "work").call(done, 1100, "sum", collective())
    (blame,) = analyse(job, world).blames
    assert (blame["rank"], blame["path"], blame["ns"], blame["waiters"]) == (1, "work", 1500, 2)
    assert (blame["waiter"], blame["waiter_ns"], blame["excess"]) == (2, 900, 900)
