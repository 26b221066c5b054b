"""`pmtap diff --fail-above` passes only what it has seen to be no worse."""

import json

import pytest
from comparing import GATE, MS, cells, compare, process, rows, text, write_ranks, write_sides
from harness import program
from recording import CHECKPOINT, COUNT, RECOVERED, START_NS, attributes

TIMES = {"solve": 100}


@pytest.mark.parametrize("ms, status", [(50, 0), (105, 0), (105.001, 3)])
def test_the_limit_is_exact(job, ms, status):
    write_sides(job, TIMES, {"solve": ms})
    assert compare(job, *GATE, status=status)["gate"]["verdict"] == (
        "regressed" if status else "passed"
    )


def test_min_time_passes_over_only_what_is_short_on_both_sides(job):
    write_sides(job, {"tiny": 1, "grown": 1}, {"tiny": 9, "grown": 10, "new": 9})
    found = rows(compare(job, *GATE, "--min-time", "10ms", status=3))
    assert {path: row["gate"] for path, row in found.items()} == {
        "": "passed",
        "grown": "regressed",
        "tiny": "skipped",
        "new": "skipped",
    }
    assert "Gate passed" in text(job, *GATE, "--min-time", "11ms")
    assert "no row has a value" in text(job, *GATE, "--min-time", "10s", status=1)


def test_time_outside_regions_counts_and_the_log_says_why(job):
    write_sides(job, TIMES, process(TIMES, total=1100))
    result = job.pmtap("diff", *GATE, "-o", "diff.txt", "a", "b", status=3)
    assert "regressed: total went from 1.00 s to 1.10 s (+10.0%, worse)" in result.stderr
    assert "Gate failed" in (job.dir / "diff.txt").read_text()
    compare(job, *GATE, "--root", "solve")


def test_a_renamed_region_does_not_slip_through(job):
    write_sides(job, TIMES, {"solver": 150})
    assert "add --allow removed" in text(job, *GATE, status=1)
    compare(job, *GATE, "--allow", "removed")
    assert "add --allow added,removed" in text(job, *GATE, "--metric", "self", status=1)
    compare(job, *GATE, "--metric", "self", "--allow", "added", "--allow", "removed")
    compare(job, *GATE, "--allow", "added,removed", "--root", "solve", status=1)


@pytest.mark.parametrize("solve_ms, status", [(100, 0), (180, 3)])
def test_an_added_region_is_judged_by_its_caller(job, solve_ms, status):
    write_sides(job, TIMES, {"solve": solve_ms, "solve/new": 80, "solve/new/inner": 70})
    found = rows(compare(job, *GATE, status=status))
    assert found["solve/new"]["gate"] == found["solve/new/inner"]["gate"] == "skipped"


@pytest.mark.parametrize("ms, status", [(9.9, 0), (10, 1)])
def test_a_hundredth_of_the_run_may_come_and_go(job, ms, status):
    write_sides(job, {**TIMES, "old": ms}, {**TIMES, "new": ms})
    found = rows(compare(job, *GATE, "--metric", "self", status=status))
    assert found["old"]["gate"] == found["new"]["gate"] == ("undecided" if status else "skipped")


def with_cycles(cycles, read=2, **description):
    made = process({}, **description)
    made.counter("cycles")
    made.region("solve", 100 * MS, calls=2, values=[cycles], read=read)
    return made


@pytest.mark.parametrize("lacking", [process(TIMES), with_cycles(0, read=0)])
def test_an_absent_value_is_no_improvement(job, lacking):
    write_sides(job, with_cycles(100), lacking)
    options = ("--metric", "cycles", *GATE)
    solve = rows(compare(job, *options, status=1))["solve"]
    assert (solve["b"]["value"], solve["percent"], solve["obstacle"]) == (None, None, "absent")
    shown = cells(text(job, *options, status=1), "solve")
    assert shown[:2] + shown[-2:] == ["100", "-", "absent", "undecided"]
    compare(job, *options, "--allow", "absent", status=1)


def test_an_estimate_stays_marked_and_needs_leave(job):
    write_sides(job, with_cycles(100), with_cycles(60, read=1))
    shown = text(job, "--metric", "cycles", *GATE, status=1)
    assert cells(shown, "solve")[:4] == ["100", "~60", "~-40", "~-40.0%"]
    assert "~ estimated: read in only some calls" in shown
    compare(job, "--metric", "cycles", *GATE, "--allow", "estimated")


def test_a_counter_that_a_rank_lacks_is_an_estimate(job):
    for side in "ab":
        job_of = {"size": 2, "run_id": side}
        with_cycles(100, rank=0, **job_of).write(job.dir / side)
        with_cycles(100, read=2 * (side == "a"), rank=1, **job_of).write(job.dir / side)
    solve = rows(compare(job, "--metric", "cycles", *GATE, status=1))["solve"]
    assert solve["obstacle"] == "estimated"


def test_growth_from_zero_is_past_any_limit(job):
    write_sides(job, with_cycles(0), with_cycles(1))
    assert "from 0" in text(job, "--metric", "cycles", "--fail-above", "1000%", status=3)


def test_the_direction_is_known_or_asked_for(job):
    sides = [process({}), process({})]
    for made, samples in zip(sides, (100, 80)):
        made.tally(COUNT, "samples", [samples], up=made.region("train", MS))
    write_sides(job, *sides)
    compare(job, *GATE, "--metric", "samples/s", status=3)
    compare(job, *GATE, "--metric", "samples/s", paths=("b", "a"))
    assert "--better" in job.pmtap("diff", *GATE, "--metric", "samples", "a", "b", status=2).stderr
    compare(job, *GATE, "--metric", "samples", "--better", "higher", status=3)
    compare(job, *GATE, "--metric", "samples", "--better", "lower")


def test_noise_that_could_hide_a_regression_is_no_pass(job):
    write_sides(job, [{"f": ms} for ms in (90, 100, 130)], [{"f": ms} for ms in (110, 120, 125)])
    assert rows(compare(job, *GATE, "--run", "all", status=1))["f"]["obstacle"] == "spread"
    compare(job, *GATE, "--run", "all", "--allow", "spread")
    compare(job, "--fail-above", "25%", "--run", "all")


def test_noise_with_a_good_run_of_b_is_no_regression(job):
    write_sides(job, [{"f": ms} for ms in (90, 100, 130)], [{"f": ms} for ms in (105, 120, 125)])
    assert rows(compare(job, *GATE, "--run", "all"))["f"]["change"] == "within spread"


def altered(method, *arguments, **keywords):
    made = process(TIMES)
    getattr(made, method)(*arguments, **keywords)
    return made


@pytest.mark.parametrize(
    "b, kind, words",
    [
        (process(TIMES, ending=CHECKPOINT), "incomplete", "B has not ended cleanly (truncated"),
        (process(TIMES, ending=RECOVERED), "incomplete", "B has not ended cleanly (recovered"),
        (altered("region", "solve", MS, unfinished=1), "incomplete", "none in A, solve in B"),
        (altered("loss", 6, 3), "losses", "folded or lost (paths)"),
        (altered("region", "solve", MS, slot=1), "threads", "threads: 1 in A, 2 in B"),
        (altered("steps", [5, 5]), "steps", "steps: none in A, 2 in B"),
        (altered("device", "gpu0", model="X1"), "hardware", "device model: none in A, X1 in B"),
        (process(TIMES, command="new\0-n\0009\0"), "arguments", "none in A, -n 9 in B"),
        (process(TIMES, **{"config.cpu.events": "cycles"}), "settings", "cpu.events: none in A"),
        (process(TIMES, **{"config.cpu_events": "cycles"}), "settings", "cpu.events: none in A"),
        (process(TIMES, **{"config.when_full": "wait"}), "settings", "when_full: none in A"),
        (process(TIMES, **{"backend.cpu": "1"}), "settings", "backend.cpu: none in A, on in B"),
    ],
)
def test_runs_that_are_not_comparable(job, b, kind, words):
    write_sides(job, TIMES, b)
    diff = compare(job, *GATE, status=1)
    (mismatch,) = diff["mismatches"]
    assert not diff["comparable"] and mismatch["kind"] == kind and words in mismatch["text"]
    assert f"Not comparable:\n  {mismatch['text']}\n" in text(job)
    compare(job, *GATE, "--allow", kind)


def test_a_setting_is_the_same_from_a_file_and_from_a_flag(job):
    (job.dir / "a.conf").write_text("max_file_size = 9M\n[schedule]\nskip_first = 1\n")
    (job.dir / "b.conf").write_text("[schedule]\nskip_first = 2\n")
    flags = "-s", "max_file_size=9M", "-s", "schedule.skip_first=1"
    for side, settings in ("a", ()), ("b", flags):
        options = "-o", side, "-c", f"{side}.conf", "-s", "backends=none", *settings
        job.pmtap("run", *options, program("script"), input="pairs 1\n")
    assert json.loads(job.pmtap("diff", "--format=json", "a", "b").stdout)["mismatches"] == []


def test_what_changes_no_total_is_comparable(job):
    b = process(TIMES, host="node2", command="other\0", **{"config.output": "b"})
    b.loss(0, 7)
    write_sides(job, TIMES, b)
    diff = compare(job, *GATE)
    assert diff["comparable"] and "B ran on node2, and A did not" in diff["warnings"][-1]


@pytest.mark.parametrize(
    "a, b, numbers",
    [
        ("old/train.py --out run1 -n 9", "new/train.py --out run2 -n 9", None),
        ("-log 1.log --out=2026/a", "-log 2.log --out=2027/b", None),
        ("in.txt 8x8", "in.txt 9x9", "8x8 in A, 9x9 in B"),
        ("-v --size=4G -n8 --dt .1", "-v --size=4G -n9 --dt .1", "--size=4G -n8 --dt .1 in A"),
    ],
)
def test_other_numbers_are_other_work_and_other_places_only_warn(job, a, b, numbers):
    write_sides(job, *(process(TIMES, command=f"app {x} ".replace(" ", "\0")) for x in (a, b)))
    diff = compare(job, *GATE, status=1 if numbers else 0)
    assert diff["warnings"] == [f"other arguments: {a} in A, {b} in B"]
    assert not numbers or numbers in diff["mismatches"][0]["text"]


def test_a_launcher_is_no_run_of_the_job(job):
    for side, tree in ["a1", "a2", "b3"]:
        process({"open()": 5}, tree=tree, command="mpirun\0").write(job.dir / side)
        for rank in range(2):
            process(TIMES, rank=rank, size=2, run_id=f"job{tree}", tree=tree).write(job.dir / side)
    diff = compare(job, *GATE, "--run", "all")
    assert (diff["a"]["runs"], diff["b"]["runs"]) == (["job1", "job2"], ["job3"])
    assert compare(job, *GATE, paths=("a",))["a"]["runs"] == ["job1"]
    assert "open()" in rows(compare(job, "--run-a", "1", "--run-b", "3"))


def test_a_shell_around_the_program_is_no_crash(job):
    for side, shells in (("a", 1), ("b", 1), ("more", 2)):
        for ending in [RECOVERED] * shells:
            process({}, ending=ending, tree=side).write(job.dir / side)
        process(TIMES, tree=side).write(job.dir / side)
    compare(job, *GATE)
    found = compare(job, *GATE, status=1, paths=("a", "more"))["mismatches"]
    assert "recovered processes: 1 in A, 2 in B" in [mismatch["text"] for mismatch in found]


def on_hosts(directory, hosts, model):
    for rank, host in enumerate(hosts):
        made = process(TIMES, rank=rank, size=2, run_id="job", host=host)
        machine = {"model": model, "packages": "0-7", "numa": "0=0-7", "cores": "0,4*4+1"}
        made.define(6, "topology", "machine", "machine", 0, *attributes(machine))
        bindings = {"since": str(START_NS), "threads": f"{made.pid}=100@0-7"}
        made.define(6, "topology", "bindings", "", 0, *attributes(bindings))
        made.write(directory)


@pytest.mark.parametrize(
    "hosts, model, kind, words",
    [
        ("xy", "Acme 9", "hosts", "hosts: 1 in A, 2 in B"),
        ("xx", "Acme 10", "hardware", "CPU model: Acme 9 in A, Acme 10 in B"),
    ],
)
def test_other_machines_are_not_comparable(job, hosts, model, kind, words):
    on_hosts(job.dir / "a", "xx", "Acme 9")
    on_hosts(job.dir / "b", hosts, model)
    (mismatch,) = compare(job, *GATE, status=1)["mismatches"]
    assert (mismatch["kind"], mismatch["text"]) == (kind, words)
    compare(job, *GATE, "--allow", kind)


def test_ranks_must_match_and_all_be_there(job):
    write_ranks(job.dir / "a", [TIMES] * 2)
    write_ranks(job.dir / "more", [{"solve": 200}] * 3)
    write_ranks(job.dir / "short", [TIMES], size=2)
    write_ranks(job.dir / "fewer", [TIMES, {}])
    for b, expected in (
        ("more", ["ranks: 2 in A, 3 in B"]),
        ("short", ["B has only 1 of its 2 ranks"]),
        ("fewer", []),
        ("a", ["B has the recordings of A"]),
    ):
        diff = compare(job, *GATE, status=1, paths=("a", b))
        assert [mismatch["text"] for mismatch in diff["mismatches"]] == expected
    compare(job, *GATE, "--allow", "ranks", status=3, paths=("a", "more"))


def test_one_odd_run_among_many_is_found(job):
    write_sides(job, [TIMES] * 2, [TIMES, altered("steps", [5]), TIMES])
    (mismatch,) = compare(job, *GATE, "--run", "all", status=1)["mismatches"]
    assert mismatch["text"] == "steps: none in A, 1 or none in B"


def test_an_older_run_does_not_stand_in_for_an_unreadable_one(job):
    write_sides(job, TIMES, TIMES)
    (job.dir / "b/newest.pmtap").write_bytes(b"")
    assert "B has files that could not be used" in text(job, *GATE, status=1)
