"""What a report says of a library's calls, of waiting, and of clocks."""

import re

import pytest
from harness import regions
from message_recording import Clock, World, collective, receive, send
from report_text import row, table, text_of

MS = 10**6
STEPS = 10


def imbalanced(force="force", **description):
    """In each 100 ms, rank 1 computes 60 ms longer than rank 0, which waits for its message."""
    world = World(2, **description)
    for step in range(STEPS):
        start = 100 * MS * step
        for rank, work in enumerate((20 * MS, 80 * MS)):
            ends = send(1 - rank, bytes=4000), receive(1 - rank, bytes=4000)
            if force:
                world[rank].region(start, start + work, force).begin(start + work, "halo")
            world[rank].call(start + work, start + 81 * MS, "swap", *ends)
            if force:
                world[rank].end(start + 81 * MS)
            world[rank].call(start + 99 * MS, start + 100 * MS, "sum", collective())
    return world


def communication(job, *arguments):
    return job.report(*arguments)["runs"][0]["communication"]


def findings(text):
    return " ".join(text.split("Look here first")[1].split("\n\n")[0].split())


def test_calls_and_bytes_need_no_timeline(job):
    job.record("hook_calls", 500, timeline="off")
    found = communication(job)
    figures = {c["name"]: (c["calls"], c["bytes_out"], c["bytes_in"]) for c in found["calls"]}
    assert figures == {"put": (500, 3500, 0), "poll": (2000, 0, 3500)}
    assert {(c["library"], c["mostly_in"], c["waiting_ns"]) for c in found["calls"]} == {
        ("store", "exchange", None)
    }
    assert found["waiting_ns"]["status"] == "absent" and found["messages"] is None
    by_path = regions(job.process())
    in_calls = by_path["exchange/put"]["time_ns"] + by_path["exchange/poll"]["time_ns"]
    assert by_path["exchange"]["library_ns"] == in_calls
    text = text_of(job)
    assert "store calls" in text and "none was recorded" in text and "pmtap replay" not in text
    assert (row(text, "put")["sent"], row(text, "put")["waiting"]) == ("3.50 kB", "-")


def test_calls_that_carry_no_message_leave_waiting_unknown(job):
    world = World(2)
    for rank in range(2):
        world[rank].call(rank * MS, 2 * MS, "sum")
    world.write(job.out)
    assert communication(job)["waiting_ns"]["status"] == "absent"


def test_a_call_without_counters_is_no_cause_for_a_footnote(job, perf):
    job.record("hook_calls", 5, backends="cpu", cpu_events="page-faults", timeline="off")
    faults = regions(job.process())["exchange/put"]["metrics"]["page-faults"]
    assert faults["reason"].startswith("a library's call reads no counters")
    assert "not read" not in text_of(job, "--all") and not job.report()["warnings"]


def test_calls_that_were_folded_make_the_sums_estimates(job):
    job.record("hook_calls", 5, max_paths=3, timeline="off")
    assert {call["status"] for call in communication(job)["calls"]} == {"estimated"}


def test_the_text_names_the_late_rank_and_what_to_try(job):
    imbalanced().write(job.out)
    text = text_of(job)
    assert findings(text).startswith(
        "Rank 1 spends 600 ms longer than rank 0 in force (self); "
        "rank 0 waits 600 ms for it, most in halo/swap."
    )
    assert row(text, "swap") == {
        "calls": "10",
        "total": "0.310",
        "%run": "31.0",
        "max@rank": "0.610@0",
        "waiting": "0.300",
        "sent": "40.0 kB",
        "received": "40.0 kB",
        "mostly in": "halo",
    }
    assert row(text, "all calls")["total"] == row(text, "total")["mpi"] == "0.320"
    assert (row(text, "halo")["mpi"], row(text, "halo")["self"]) == ("0.310", "0.000")
    assert (row(text, "force")["late rank"], row(text, "force")["caused"]) == ("1", "0.600")
    assert "Matched 20 messages and 10 collectives; 0 unmatched." in text
    assert f"pmtap replay --balance force {job.out}\n" in text
    assert "Warning" not in text and "Clocks" not in text


def test_ranks_that_take_turns_at_being_late(job):
    world = World(2)
    for start, late, work in ((0, 0, 60 * MS), (70 * MS, 1, 20 * MS)):
        world[late].region(start, start + work, "force")
        for rank in range(2):
            arrival = start + work if rank == late else start
            world[rank].call(arrival, start + work + MS, "sum", collective())
    world.write(job.out)
    assert re.match("Rank 0 spends 60.* At other times, rank 1 spends 20", findings(text_of(job)))


def test_a_rank_that_is_late_in_all_parts_of_a_region_is_told_of_the_whole(job):
    world = World(2)
    for rank, work in enumerate((10 * MS, 13 * MS)):
        world[rank].begin(0, "main").begin(0, "force")
        for part in range(3):
            world[rank].region(part * work, (part + 1) * work, f"part {part}")
        world[rank].end(3 * work).call(3 * work, 100 * MS, "sum", collective()).end(100 * MS)
    world.write(job.out)
    text = text_of(job)
    assert findings(text).count("With the rest of force, all ranks together wait 9.00 ms") == 1
    assert "pmtap replay --balance main/force " in text


def test_only_all_lists_the_calls_among_the_regions(job):
    imbalanced().write(job.out)
    assert not re.search("^ +swap", text_of(job), re.MULTILINE)
    assert re.search("^    swap", text_of(job, "--all"), re.MULTILINE)


def test_the_suggested_command_quotes_the_region(job):
    imbalanced("a $b").write(job.out)
    assert "pmtap replay --balance 'a $b' " in text_of(job)


def test_without_the_timeline_the_waiting_rank_is_not_the_one_that_is_blamed(job):
    imbalanced().write(job.out)
    text = text_of(job, "--no-timeline")
    assert findings(text).startswith("Rank 1 spends 600 ms longer than rank 0 in force (self); ")
    assert row(text, "swap")["waiting"] == "-" and "which was not read" in text
    assert "Matched" not in text
    csv = job.pmtap("report", "--format", "csv", "--table", "waits", "--no-timeline", job.out)
    assert csv.stdout.count("\n") == 1 and "which was not read" in csv.stderr


def test_a_rank_that_is_slow_inside_a_call_is_not_said_to_be_longer_in_it(job):
    """Rank 1 leaves each sum 30 ms late, but rank 0, which waits, is the longer one in it."""
    world = World(2)
    for at in range(0, 100 * MS * STEPS, 100 * MS):
        world[0].region(at, at + 50 * MS, "force")
        world[0].call(at + 50 * MS, at + 100 * MS, "sum", collective())
        world[1].region(at + 30 * MS, at + 99 * MS, "force")
        world[1].call(at + 99 * MS, at + 130 * MS, "sum", collective())
    world.write(job.out)
    assert "Rank 1 spends 270 ms longer than rank 0 in sum (apart from waiting); " in findings(
        text_of(job)
    )


def test_polls_that_only_the_totals_hold_are_not_called_self_time(job):
    world = World(2)
    world[0].begin(0, "solve").call(0, 900 * MS, "sum", collective()).end(900 * MS)
    world[1].begin(0, "solve").call(0, 0, "poll")
    (polls,) = world[1].totals.values()
    polls.update(calls=1000, ticks=800 * MS)
    world[1].call(890 * MS, 900 * MS, "sum", collective()).end(900 * MS)
    world.write(job.out)
    told = "890 ms longer than rank 0 in solve (self) and in its polls that found nothing; "
    assert told in findings(text_of(job))


@pytest.mark.parametrize("options", [(), ("--no-timeline",)])
def test_a_program_without_regions_is_told_its_late_rank(job, options):
    imbalanced(force=None).write(job.out)
    text = text_of(job, *options)
    assert re.match(r"Rank 1 spends 600 ms longer than rank 0 outside regions", findings(text))
    assert "outside every region" not in text and "This run has no regions" in text
    assert "mostly in" not in text and "--balance" not in text


def test_json_and_csv_have_the_same_waits_and_blame(job):
    imbalanced().write(job.out)
    found = communication(job)
    assert found["waiting_ns"] == {"value": 600 * MS, "status": "measured"}
    assert found["messages"] == {
        "matched": 20,
        "bytes": 80000,
        "wildcards": 0,
        "collectives": 10,
        "unmatched": 0,
        "causes": {},
    }
    (wait,) = found["waits"]
    assert (wait["rank"], wait["path"], wait["calls"]) == (0, ["halo", "swap"], 10)
    (blame,) = found["blame"]
    assert (blame["rank"], blame["path"], blame["waiting_ns"]) == (1, ["force"], 600 * MS)
    assert communication(job, "--flat") == found

    (wait,) = table(job, "waits")
    assert (wait["rank"], wait["path"], wait["waiting_ns"]) == ("0", "halo/swap", str(600 * MS))
    (blame,) = table(job, "blame")
    assert (blame["path"], blame["longest_rank"], blame["status"]) == ("force", "0", "measured")
    swaps = [call for call in table(job, "calls") if call["path"] == "halo/swap"]
    assert [(c["rank"], c["time_ns"], c["bytes_in"]) for c in swaps] == [
        ("0", str(610 * MS), "40000"),
        ("1", str(10 * MS), "40000"),
    ]


@pytest.mark.parametrize(
    "selection, waiting_ms, blamed",
    [
        (("--rank", "0"), 600, [1]),
        (("--rank", "1"), 0, [1]),
        (("--root", "halo"), 600, [1]),
        (("--root", "force"), 0, [1]),
        (("--root", "sum"), 0, []),
    ],
)
def test_a_selection_keeps_the_other_end_of_its_messages(job, selection, waiting_ms, blamed):
    imbalanced().write(job.out)
    found = communication(job, *selection)
    assert found["waiting_ns"] == {"value": waiting_ms * MS, "status": "measured"}
    assert [blame["rank"] for blame in found["blame"]] == blamed
    assert "In the whole run, matched 20 messages" in text_of(job, *selection)


def test_a_selected_rank_is_told_its_cause_though_another_waited_longer(job):
    world = World(3)
    for rank, work in enumerate((10 * MS, 20 * MS, 90 * MS)):
        world[rank].region(0, work, "force").call(work, 91 * MS, "sum", collective())
    world.write(job.out)
    found = findings(text_of(job, "--rank", "1"))
    assert found.startswith("Rank 2 spends") and "All ranks together wait 150 ms" in found


def test_an_unmatched_message_is_a_warning_and_makes_waiting_an_estimate(job):
    world = imbalanced()
    world[0].call(1000 * MS, 1001 * MS, "take", receive(1, tag=9))
    world[1].lose(1000 * MS, 1001 * MS, send(0, tag=9))
    world.write(job.out)
    found = communication(job)
    assert found["messages"]["causes"] == {"lost_records": 1}
    assert found["waiting_ns"]["status"] == "estimated"
    text = text_of(job)
    assert row(text, "swap")["waiting"].startswith("~") and "waits ~600 ms" in findings(text)
    assert re.search("Warning: .* unmatched: 1 ", text)


def test_waiting_is_absent_when_nothing_matches(job):
    world = World(2)
    world[0].call(0, MS, "take", receive(1))
    world.write(job.out, without=[1])
    found = communication(job)
    assert found["waiting_ns"]["status"] == "absent" and found["messages"]["unmatched"] == 1
    assert row(text_of(job), "take")["waiting"] == "-"


def test_each_host_has_its_offset_or_says_why_not(job):
    world = World(3, hosts=["a", "b", "c"], clocks={"b": Clock(offset=5 * MS)})
    for start in range(0, 100 * MS, MS):
        world[0].call(start, start + 4000, "swap", send(1), receive(1))
        world[1].call(start, start + 4000, "swap", send(0), receive(0))
    world[2].call(0, 4000, "idle")
    world.write(job.out)
    a, b, c = communication(job)["clocks"]
    assert (a["tie"], b["tie"], c["tie"]) == ("reference", "direct", "none")
    assert abs(b["offset_ns"] - 5 * MS) <= b["uncertainty_ns"] <= 4600
    assert c["offset_ns"] is c["uncertainty_ns"] is c["drift_ppm"] is None
    assert [line["offset_ns"] for line in table(job, "clocks")] == ["0", str(b["offset_ns"]), ""]
    text = text_of(job)
    assert (row(text, "b")["offset"], row(text, "c")["offset"]) == ("+5.00 ms", "-")
