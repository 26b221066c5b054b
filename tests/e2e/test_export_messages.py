"""Messages in an exported trace: arrows on the aligned clock."""

import timeline
from message_recording import Clock, World, collective, receive, send

US = 1000
ROUNDS = 200


def ping_pong(offset=-7000 * US):
    """Rank 1 waits for each ping, on a host whose clock is behind and slow."""
    world = World(2, hosts=["a", "b"], clocks={"b": Clock(offset=offset, drift_ppm=-50)})
    for round in range(ROUNDS):
        at = 100 * US * round
        world[0].call(at + 40 * US, at + 41 * US, "put", send(1, tag=round, bytes=64))
        world[1].call(at + 1 * US, at + 42 * US, "get", receive(0, tag=round, bytes=64))
        world[1].call(at + 50 * US, at + 51 * US, "put", send(0, tag=round))
        world[0].call(at + 45 * US, at + 52 * US, "get", receive(1, tag=round))
    return world


def rank_of(each):
    return int(each.process.split(":")[0].split()[1])


def test_each_message_is_an_arrow_from_its_send_to_its_receive(job):
    ping_pong().write(job.out)
    trace = timeline.export(job)
    assert len(trace.flows) == 2 * ROUNDS and trace.stderr == ""
    for number, (start, end) in enumerate(trace.flows):
        sender, size = (1, 8) if number % 2 else (0, 64)
        assert (start.path, end.path) == ("put/send", "get/receive")
        assert (rank_of(start), rank_of(end)) == (sender, 1 - sender)
        assert start.args == {"peer": 1 - sender, "tag": number // 2, "bytes": size}
        assert end.args == {**start.args, "peer": sender}
        assert 0 < end.begin - start.begin < 4 * US


def test_a_selection_keeps_the_times_and_the_ends_that_it_has(job):
    ping_pong().write(job.out)
    whole = timeline.export(job)
    part = timeline.export(job, "--rank", "1")
    assert [(m.begin, m.args) for m in part.of("message")] == [
        (m.begin, m.args) for m in whole.of("message") if rank_of(m) == 1
    ]
    assert not part.flows and part.stderr == ""
    early = timeline.export(job, "--to", "1ms")
    assert len(early.flows) == 20 and len(early.of("message")) == 40


def test_arrows_are_thinned_whole_within_the_budget(job):
    ping_pong().write(job.out)
    trace = timeline.export(job, "--max-slices", 500)
    assert len(trace.of("message")) == 2 * len(trace.flows) == 100
    assert "left out 350 of 400 messages" in trace.stderr and "marks" not in trace.stderr


def test_a_request_is_drawn_from_its_start_to_its_completion_on_any_thread(job):
    world = World(2)
    sends, receives = [send(1, tag) for tag in (1, 2)], [receive(0, tag) for tag in (1, 2)]
    world[0].start(10, 20, "post", *sends).call(90, 95, "finish", *sends)
    world[1].start(5, 8, "post", *receives)
    other = world[1].thread().call(30, 60, "finish", *receives)
    for rank in world:
        rank.call(100, 110, "sum", collective())
    world[0].call(120, 130, "put", send(1, tag=3))
    world.write(job.out)
    trace = timeline.export(job)
    assert [(a.path, b.path) for a, b in trace.flows] == [("post/send", "finish/receive")] * 2
    assert {b.tid for _, b in trace.flows} == {other.timeline.tid}
    assert len(trace.of("message")) == 4 and "unmatched: 1" in trace.stderr
