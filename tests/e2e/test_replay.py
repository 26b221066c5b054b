"""`pmtap replay` predicts what a simulation of the changed program then takes."""

import json
import random

import pytest
from message_recording import ALL_TO_ALL, EAGER, FROM_EARLIER, FROM_ROOT, TO_ROOT, WILDCARD
from message_recording import AMONG_SOME, BYTES_OUT, Clock, World, collective, receive, send
from recording import RECOVERED, START_NS
from simulated_job import US, Machine, call, enter, leave, simulate, start, step, unrecorded, work

LARGE = 1 << 20


def replay(job, *options):
    result = json.loads(job.pmtap("replay", "--format", "json", *options, job.out).stdout)
    assert sum(each["time_ns"] for each in result["critical_path"]) == result["predicted_ns"]
    before = result["measured_critical_path"]
    assert sum(each["time_ns"] for each in before) == result["measured_ns"]
    return result


def top(path):
    return path[0]["rank"], "/".join(path[0]["path"])


def check(job, make, old, new, size, *options, machine=None, error=0):
    """Records make(old), and compares the prediction with a run of make(new)."""
    measured = simulate(make(old), size, machine).write(job.out)
    changed = simulate(make(new), size, machine).length
    result = replay(job, *options)
    assert result["measured_ns"] == measured
    assert result["predicted_ns"] == pytest.approx(changed, rel=error, abs=0)
    return result


def warns(result, words):
    return any(words in warning for warning in result["warnings"])


def stepping(times):
    def program(rank):
        for _ in range(5):
            yield work("step/solve", times[rank])
            yield work("step/pack", 100)
            yield call("allreduce", collective())

    return program


def test_the_gain_stops_where_the_bottleneck_moves_to_another_rank(job):
    result = check(job, stepping, [200, 1000, 700], [200, 250, 700], 3, "--scale=solve=0.25@1")
    assert top(result["measured_critical_path"]) == (1, "step/solve")
    assert result["critical_path"][0] == {
        **{"rank": 2, "kind": "compute", "region": "solve", "path": ["step", "solve"]},
        "time_ns": 3500 * US,
    }
    (change,) = result["changes"]
    assert change == {"kind": "scale", "region": "solve", "factor": 0.25, "rank_list": "1"}
    assert (result["collectives"], result["unmatched"], result["warnings"]) == (5, 0, [])


def test_the_text_says_what_is_gained_and_where_the_bottleneck_goes(job):
    simulate(stepping([200, 1000, 700]), 3).write(job.out)
    text = " ".join(job.pmtap("replay", "--scale", "solve=0.25@1", job.out).stdout.split())
    assert "took 5.51 ms, with 3 ranks, 0 messages and 5 collectives." in text
    assert "0.25 times as long on rank 1, it would take 4.01 ms: 1.50 ms less (27.2%)." in text
    assert "from step/solve on rank 1 (91% of the critical path) to step/solve on rank 2" in text
    assert "step/solve 5.00 ms 90.7 -" in text and "step/solve - 3.50 ms 87.3" in text
    text = job.pmtap("replay", "--scale", "solve=0.5@0", job.out).stdout
    assert "no change" in text and "would still be step/solve on rank 1" in text
    assert "The bottleneck is step/solve on rank 1" in job.pmtap("replay", job.out).stdout


def taking_turns(is_balanced, ranks=4, meet=True, style="calls"):
    """Every rank does the same in total, so balancing totals would gain nothing."""

    def program(rank):
        if style == "enclosing":
            yield enter("solve")
        for turn in range(ranks):
            is_heavy = turn == rank
            if style == "enclosing":
                yield work("", 400 if is_balanced else 1000 if is_heavy else 200)
            elif style == "tasks":
                yield from [work("solve", 100)] * (2 if is_balanced else 8 * is_heavy)
            else:
                yield work("solve", 400 if is_balanced else 1000 if is_heavy else 200)
            if meet:
                yield call("allreduce", collective())
            else:
                others = [each for each in range(ranks) if each != rank]
                yield call("exchange", *map(send, others), *map(receive, others))
        if style == "enclosing":
            yield leave()

    return program


@pytest.mark.parametrize(
    "meet, style",
    [(True, "calls"), (False, "calls"), (True, "enclosing"), (False, "enclosing"), (True, "tasks")],
)
def test_balance_goes_step_by_step_when_the_heavy_rank_changes(job, meet, style):
    result = check(
        job, lambda even: taking_turns(even, 4, meet, style), False, True, 4, "--balance=solve"
    )
    assert result["predicted_ns"] < result["measured_ns"] / 2 and result["warnings"] == []


@pytest.mark.parametrize("marks_steps", [True, False])
def test_balance_needs_marked_steps_where_the_ranks_calls_differ(job, marks_steps):
    def make(is_balanced):
        def program(rank):
            yield enter("solve")
            for turn in range(2):
                yield work("", 600 if is_balanced else 1000 if turn == rank else 200)
                yield from [call("log", send(1, tag=9), receive(1, tag=9))] * rank
                yield call("exchange", send(1 - rank), receive(1 - rank))
                if marks_steps:
                    yield step()
            yield leave()

        return program

    result = check(job, make, False, marks_steps, 2, "--balance=solve")
    assert warns(result, "only its total was balanced") != marks_steps


def test_a_call_without_messages_does_not_cut_a_step(job):
    def make(is_balanced):
        def program(rank):
            yield enter("solve")
            for turn in range(2):
                half = work("", 300 if is_balanced else 500 if turn == rank else 100)
                yield from [half, *[call("write")] * rank, half]
                yield call("exchange", send(1 - rank), receive(1 - rank))
            yield leave()

        return program

    assert check(job, make, False, True, 2, "--balance=solve")["warnings"] == []


def test_balance_leaves_out_a_rank_that_never_runs_the_region(job):
    def make(times):
        def program(rank):
            yield work("solve", times[rank]) if rank else work("serve", 10)
            yield call("barrier", collective())

        return program

    check(job, make, [0, 900, 300], [0, 600, 600], 3, "--balance=solve")


def hand_over(size, flags=0):
    """A slower `prepare` holds up the sender's `finish` only if the send waits for its receiver."""

    def make(prepare):
        def program(rank):
            if rank == 0:
                yield work("produce", 500)
                yield call("send", send(1, bytes=size, flags=flags))
                yield work("finish", 2000)
            else:
                yield work("prepare", prepare)
                yield call("recv", receive(0, bytes=size))

        return program

    return make


@pytest.mark.parametrize(
    "size, flags, limit, old, new",
    [
        (8, 0, 4096, 400, 1200),  # the receiver was early, and the size decides
        (LARGE, 0, 4096, 400, 1200),
        (LARGE, EAGER, LARGE, 400, 1200),
        (LARGE, 0, LARGE, 1200, 1800),  # it was late, and the send was seen to end before
        (8, 0, 0, 1200, 600),  # or to wait for it
    ],
)
def test_only_a_rendezvous_send_waits_for_its_receiver(job, size, flags, limit, old, new):
    option, machine = f"--scale=prepare={new / old}", Machine(eager_limit=limit)
    check(job, hand_over(size, flags), old, new, 2, option, machine=machine)


def test_a_send_that_was_seen_to_wait_stands_for_its_like(job):
    def make(prepare):
        def program(rank):
            for name, time in (("warm", 1000), ("prepare", prepare)):
                yield from [work("", 500), call("send", send(1, bytes=5000))] * (rank == 0)
                yield from [work(name, time), call("recv", receive(0, bytes=5000))] * rank
            yield work("finish", 0 if rank else 2000)

        return program

    check(job, make, 400, 1200, 2, "--scale=prepare=3")


def halo(size, how="block", ranks=5):
    def make(factor):
        def program(rank):
            dice = random.Random(rank)
            sides = [(rank - 1) % ranks, (rank + 1) % ranks]
            for turn in range(20):
                yield work("edge", dice.randrange(100, 900, 20) * (factor if rank == 2 else 2) // 2)
                ends = [kind(side, bytes=size) for kind in (receive, send) for side in sides]
                yield from (start("post", end) for end in ends)
                yield work("inner", 100 + 20 * rank)
                yield call("waitall", *ends, how=how)
                if turn % 7 == 6:
                    yield call("allreduce", collective())

        return program

    return make


@pytest.mark.parametrize("how", ["block", "poll"])
@pytest.mark.parametrize("size", [8, LARGE])
@pytest.mark.parametrize("new", [1, 8])
def test_requests_overlap_with_compute_and_polling_is_waiting(job, how, size, new):
    result = check(job, halo(size, how), 4, new, 5, f"--scale=edge={new / 4}@2")
    assert result["predicted_ns"] != result["measured_ns"]


@pytest.mark.parametrize("size", [8, LARGE])
@pytest.mark.parametrize("old, new", [(6, 2), (2, 6)])
def test_a_transfer_that_compute_hides_only_before_or_after_the_change(job, size, old, new):
    machine, option = Machine(latency=60, bytes_per_us=20_000), f"--scale=edge={new / old}@2"
    check(job, halo(size), old, new, 5, option, machine=machine, error=0.01)


def test_a_slower_network_brings_out_what_compute_hid(job):
    simulate(halo(8)(2), 5, Machine(overhead=0, latency=50)).write(job.out)
    slower = simulate(halo(8)(2), 5, Machine(overhead=0, latency=400)).length
    assert replay(job, "--network=8")["predicted_ns"] == pytest.approx(slower, rel=0.01)


def test_polls_after_the_message_was_sent_are_a_cost_of_their_own(job):
    world = World(2)
    request = receive(1)
    world[0].start(0, 10, "irecv", request).call(5000, 5010, "test", request, polled=4000)
    world[1].region(0, 2000, "solve").call(2000, 2010, "send", send(0))
    world.write(job.out)
    longest = replay(job)["critical_path"][0]
    assert (longest["rank"], longest["kind"], longest["time_ns"]) == (0, "polling", 3000)
    assert "polling loop before test" in job.pmtap("replay", job.out).stdout


def test_polls_take_no_time_from_a_region_that_makes_no_calls(job):
    world = World(2)
    request = receive(1)
    world[0].start(0, 10, "irecv", request).region(3000, 5000, "solve")
    world[0].call(5000, 5010, "wait", request, polled=2500)
    world[1].call(0, 10, "send", send(0))
    world.write(job.out)
    result = replay(job, "--scale=solve=0.5")
    times = {(leg["kind"], leg["region"]): leg["time_ns"] for leg in result["critical_path"]}
    assert (times["polling", "wait"], times["compute", "solve"]) == (2500, 1000)
    assert (times["compute", None], result["predicted_ns"]) == (490, 4010)


def test_a_transfer_that_needs_the_partner_to_be_in_a_call(job):
    def make(inner):
        def program(rank):
            end = (receive if rank else send)(1 - rank, bytes=LARGE)
            yield start("post", end)
            yield work("inner", inner if rank else 100)
            yield call("wait", end)
            yield work("finish", 0 if rank else 500)

        return program

    check(job, make, 1000, 500, 2, "--scale=inner=0.5@1", machine=Machine(needs_progress=True))


@pytest.mark.parametrize("kind", [ALL_TO_ALL, FROM_ROOT, TO_ROOT, FROM_EARLIER, AMONG_SOME])
@pytest.mark.parametrize("slow", [0, 1, 3])
def test_a_member_of_a_collective_waits_for_those_that_its_kind_says(job, kind, slow):
    def make(factor):
        def program(rank):
            yield work("before", [300, 200, 400, 100][rank] * (factor if rank == slow else 1))
            yield call("collective", collective(kind, root=1))
            yield work("after", [500, 2000, 3000, 700][rank])

        return program

    check(job, make, 1, 20, 4, f"--scale=before=20@{slow}")


def test_a_collective_may_overlap_with_compute(job):
    def make(before):
        def program(rank):
            end = collective()
            yield work("before", before if rank else 100)
            yield start("iallreduce", end)
            yield work("overlap", 0 if rank else 600)
            yield call("wait", end)

        return program

    check(job, make, 1000, 200, 2, "--scale=before=0.2@1")


def test_network_scales_transfers_but_no_waiting_and_no_other_call(job):
    def program(rank):
        yield call("init", collective(AMONG_SOME, bytes=0), cost=700)
        yield call("write", cost=300)
        for _ in range(3):
            yield work("solve", 500 if rank else 100)
            yield call("exchange", send(1 - rank, bytes=LARGE), receive(1 - rank, bytes=LARGE))

    simulate(program, 2, Machine(overhead=0, bytes_per_us=LARGE / 400)).write(job.out)
    faster = simulate(program, 2, Machine(overhead=0, bytes_per_us=LARGE / 100))
    assert replay(job, "--network=0.25")["predicted_ns"] == faster.length


def nested(times):
    def program(rank):
        yield work("a=b/c@d", times.get("odd", 400))
        yield work("setup/solve", times.get("setup", 100))
        yield enter("step")
        yield work("", times.get("self", 200))
        yield work("solve/solve", times.get("solve", 800))
        yield call("write", cost=times.get("write", 62))
        yield call("barrier", collective())
        yield leave()

    return program


@pytest.mark.parametrize(
    "options, times",
    [
        (["solve=0.5"], {"setup": 50, "solve": 400}),
        (["step/solve=0.5"], {"solve": 400}),
        (["step=0.5"], {"self": 100, "solve": 400}),
        (["step=0.5", "solve=0.5@0-1"], {"self": 100, "setup": 50, "solve": 200}),
        (["write=0.5"], {"write": 30}),
        (["a=b/c@d=0"], {"odd": 0}),
    ],
)
def test_a_region_is_a_name_or_a_path_with_its_children_but_not_its_calls(job, options, times):
    check(job, nested, {}, times, 2, *(f"--scale={option}" for option in options))


def test_a_rank_that_starts_late_still_does(job, monkeypatch):
    world = World(2, clocks={1: Clock(offset=5000)})
    world[0].region(0, 8000, "load").call(8000, 8100, "barrier", collective())
    world[1].region(0, 1000, "load").call(1000, 3100, "barrier", collective())
    world.write(job.out, without=[1])
    monkeypatch.setattr("recording.START_NS", START_NS + 5000)
    world.write(job.out, without=[0])
    result = replay(job, "--scale=load=0.5")
    assert (result["measured_ns"], result["predicted_ns"]) == (8100, 5600)
    longest = result["critical_path"][0]
    assert (longest["rank"], longest["kind"], longest["time_ns"]) == (1, "late_start", 5000)


def test_hosts_with_different_clocks_give_the_same_prediction(job):
    def make(times):
        return lambda rank: [call("barrier", collective()), *stepping(times)(rank)]

    hosts = {"hosts": ["a", "b"], "clocks": {"b": Clock(offset=300 * US)}}
    simulate(make([1000, 600]), 2, **hosts).write(job.out)
    result = replay(job, "--scale=solve=0.5@0")
    assert result["predicted_ns"] == pytest.approx(simulate(make([500, 600]), 2).length, rel=0.01)
    assert warns(result, "aligned to within")


def test_each_thread_of_a_rank_has_its_own_chain(job):
    world = World(2)
    helper, request = world[0].thread(), receive(1, tag=7)
    world[0].start(0, 10, "irecv", request).region(10, 1000, "first")
    world[0].call(1000, 1010, "send", send(1))
    helper.call(0, 4020, "wait", request).region(4020, 5000, "last")
    world[1].call(0, 1010, "recv", receive(0)).region(1010, 4010, "second")
    world[1].call(4010, 4020, "send", send(0, tag=7))
    world.write(job.out)
    result = replay(job, "--scale=first=0", "--scale=last=2")
    assert result["predicted_ns"] == 10 + 10 + 3000 + 10 + 2 * 980
    assert warns(result, "several threads")


def test_a_thread_without_messages_does_not_hold_the_run_up(job):
    simulation = simulate(stepping([200, 1000]), 2)
    simulation.world[0].thread().call(100, 200, "write").call(5000 * US, 5001 * US, "write")
    simulation.write(job.out)
    result = replay(job, "--balance=solve")
    assert result["predicted_ns"] == simulate(stepping([600, 600]), 2).length
    assert result["warnings"] == []


@pytest.mark.parametrize("option, length", [("solve=0.5", 2010), ("write=0.5", 2510)])
def test_a_call_of_the_io_hook_is_no_compute(job, option, length):
    world = World(2)
    for each in world:
        each.begin(0, "solve").begin(1000, "write")
        node, slot = each.timeline.stack[-1][0], each.timeline.slot
        each.end(2000).end(3000).call(3000, 3010, "barrier", collective())
        each.process.tally(BYTES_OUT, "io", [8], node, slot)
    world.write(job.out)
    assert replay(job, f"--scale={option}")["predicted_ns"] == length


def test_a_run_whose_calls_have_no_messages_is_refused(job):
    world = World(2)
    for each in world:
        each.call(0, 100, "write")
    world.write(job.out)
    assert "has no messages" in job.pmtap("replay", job.out, status=1).stderr


def test_time_between_windows_is_not_changed(job):
    def make(times):
        def program(rank):
            for _ in range(2):
                yield unrecorded(3000)
                yield from stepping(times)(rank)

        return program

    result = check(job, make, [200, 1000], [600, 600], 2, "--balance=solve")
    hidden = [each["time_ns"] for each in result["critical_path"] if each["kind"] == "unrecorded"]
    assert sum(hidden) == 6000 * US and warns(result, "6.00 ms of the critical path is not on")
    assert warns(result, "the lengths end with its last window")


def test_time_off_the_timeline_is_no_bottleneck(job):
    simulate(lambda rank: [unrecorded(50_000), *stepping([200, 1000])(rank)], 2).write(job.out)
    text = " ".join(job.pmtap("replay", job.out).stdout.split())
    assert "The bottleneck is step/solve on rank 1 (91% of the recorded critical path)" in text


def test_a_rank_that_did_not_end_is_reported_though_all_is_matched(job):
    simulate(stepping([200, 1000]), 2, ending=RECOVERED).write(job.out)
    result = replay(job)
    assert result["unmatched"] == 0 and warns(result, "killed or is still running")


def pipeline(produce, lost=None, flags=0):
    def program(rank):
        for turn in range(6):
            if rank == 0:
                yield work("produce" if turn > 1 else "first", produce if turn > 1 else 500)
                yield call("send", send(1))
            elif rank == 1:
                yield call("recv", receive(0, flags=flags), how="lose" if turn == lost else "block")
                yield work("consume", 100)
        yield call("barrier", collective())

    return program


def test_a_lost_record_is_reported_and_shifts_no_other_match(job):
    result = check(job, lambda time: pipeline(time, lost=1), 800, 200, 2, "--scale=produce=0.25")
    assert (result["messages"], result["unmatched"]) == (5, 1) and warns(result, "unmatched")
    assert list(result["unmatched_causes"].values()) == [1]


def test_a_missing_rank_is_reported_and_the_others_are_replayed(job):
    simulate(pipeline(800), 3).write(job.out, without=[2])
    result = replay(job, "--scale=produce=0.25")
    assert result["predicted_ns"] == simulate(pipeline(200), 3).length
    assert (result["ranks"], result["unmatched"]) == (2, 1) and warns(result, "only 2 of 3 ranks")


def test_wildcard_receives_are_reported(job):
    result = check(job, lambda time: pipeline(time, flags=WILDCARD), 800, 800, 2)
    assert (result["wildcards"], result["unmatched"]) == (6, 0) and warns(result, "wildcard")


@pytest.mark.parametrize("length", [0, 10])
def test_messages_that_wait_for_each_other_end_the_replay(job, length):
    world = World(2)
    for rank, each in enumerate(world):
        each.region(0, 100, "solve").call(100, 100, "recv", receive(1 - rank))
        each.call(100 + length, 100 + length, "send", send(1 - rank)).region(200, 300, "rest")
    world.write(job.out)
    result = replay(job, "--scale=solve=2")
    assert result["predicted_ns"] - result["measured_ns"] == 100
    assert warns(result, "cannot have come first")


def test_a_long_chain_of_ranks_is_followed_and_folded(job):
    def make(time):
        def program(rank):
            yield from [call("recv", receive(rank + 1))] * (rank < 99)
            yield work("pass", time)
            yield from [call("send", send(rank - 1))] * (rank > 0)

        return program

    check(job, make, 100, 50, 100, "--scale=pass=0.5")
    text = job.pmtap("replay", job.out).stdout
    assert "smaller)" not in text.partition("96 other ranks")[0]  # it would repeat its rank's row
    assert "96 other ranks" in text and "No one rank and region holds the run up" in text


@pytest.mark.parametrize(
    "option, message",
    [
        ("--scale=slove=2", "there is no region 'slove'; did you mean 'solve'?"),
        ("--balance=step/slove", "did you mean 'step/solve'?"),
        ("--balance=\033", "no region '\\x1b'; pmtap report --flat --all lists"),
        ("--scale=solve=2@7", "no recorded process has rank 7"),
        ("--scale=solve=2@0,7", "no recorded process has rank 7"),
        ("--scale=solve=2@0-2147483647", "no recorded process has rank 2"),
        ("--balance=allreduce", "is a library's call"),
        ("--scale=worker=2", "not on the timeline of any thread that communicates"),
        ("--scale=solve=1e30", "too long"),
    ],
)
def test_a_change_that_cannot_be_made_is_explained(job, option, message):
    simulation = simulate(stepping([100, 200]), 2)
    simulation.world[0].thread().region(0, 50, "worker")
    simulation.write(job.out)
    result = job.pmtap("replay", option, job.out, status=1)
    assert message in result.stderr and result.stdout == ""


@pytest.mark.parametrize(
    "option",
    [
        *(f"--scale={value}" for value in ("a", "=2", "a=", "a=-1", "a=nan", "a=1e999", "a=2x")),
        *("--scale=a=2@", "--scale=a=2@x", "--network=fast", "--network=1@0"),
        *("--format=csv", "--run=all"),
    ],
)
def test_misuse_names_the_option(job, option):
    assert option.split("=")[0] + " takes" in job.pmtap("replay", option, ".", status=2).stderr


def test_of_several_runs_one_is_chosen_and_all_are_not_offered(job):
    for name, time in (("first", 100), ("second", 200)):
        simulate(stepping([time, time]), 2, run_id=name).write(job.out)
    (warning,) = replay(job)["warnings"]
    assert "use --run with one of" in warning
    assert replay(job, "--run=first")["measured_ns"] == 5 * 202 * US


def test_help_and_paths(job):
    assert "pmtap replay --balance" in job.pmtap("replay", "--help").stdout
    assert "name a recording" in job.pmtap("replay", status=2).stderr
    assert "nowhere" in job.pmtap("replay", "nowhere", status=1).stderr


@pytest.mark.parametrize("timeline, cure", [("on", "--hook mpi"), ("off", "timeline = on")])
def test_a_run_with_nothing_to_replay_says_how_to_record_one(job, timeline, cure):
    job.script("pairs 1", timeline=timeline)
    assert cure in job.pmtap("replay", job.out, status=1).stderr
