"""Totals by call path: the forms of begin and end, misuse, full tables, and annotations."""

import os
from urllib.parse import quote

import pytest
import timeline
from harness import calls, program, regions


def warnings(job):
    return "\n".join(job.report()["warnings"])


def test_all_forms_name_the_same_region(job):
    job.script("BEGIN a; end a; begin a; leave a; enter a; end_n a; begin_n a; END a")
    process = job.process()
    assert (calls(process), process["ended"], process["losses"]) == ({"a": 4}, "clean", {})
    assert os.listdir(job.arenas) == []


def test_time_is_inclusive_and_self_time_is_not(job):
    job.script("begin a; spin 3000; begin b; spin 5000; end b; end a")
    a, b = (regions(job.process())[path] for path in ("a", "a/b"))
    assert b["time_ns"] >= 5_000_000 and a["self_ns"] >= 3_000_000
    assert a["time_ns"] == pytest.approx(a["self_ns"] + b["time_ns"], abs=2)
    assert a["time_ns"] <= job.process()["time_ns"]
    durations = {each.path: each.duration for each in timeline.export(job).regions}
    assert durations == pytest.approx({"a": a["time_ns"], "a/b": b["time_ns"]}, rel=1e-3)


def test_nothing_is_recorded_unless_asked(job):
    (job.dir / "pmtap.conf").write_text("output = here\n")
    env = {"PMTAP_SITE_CONFIG": job.dir / "pmtap.conf"}
    result = job.script("begin a; end a; read a; flush", env=env, output=None)
    assert (result.stdout, result.stderr) == ("-8 0 0 0\n0\n", "")
    assert os.listdir(job.dir) == ["pmtap.conf"] and os.listdir(job.arenas) == []


def test_init_starts_late_and_keeps_earlier_handles(job):
    (job.dir / "my.conf").write_text(f"output = {job.out}\n")
    lines = "region early; BEGIN a; END a; init my.conf; init; BEGIN a; enter; leave; END a"
    assert job.script(lines, output=None).stdout == "0\n-4\n"
    assert calls(job.process()) == {"a": 1, "a/early": 1}


def test_a_handle_does_not_start_recording_ahead_of_init(job):
    assert job.script("region early; init; enter; leave").stdout == "0\n"
    assert calls(job.process()) == {"early": 1}


def test_more_early_handles_than_the_early_table_holds(job):
    lines = [f"region r{n}" for n in range(5000)] + ["enter", "leave", "enter r7", "leave r7"]
    job.script(lines, max_names=6000)
    assert calls(job.process()) == {"r4999": 1, "r7": 1}


def test_calls_after_finalize_do_nothing(job):
    result = job.script("BEGIN a; END a; finalize; BEGIN a; END a; step; finalize; init; read a")
    assert result.stdout == "0\n0\n-8\n-8 0 0 0\n"
    assert calls(job.process()) == {"a": 1}


def test_misuse_is_counted_and_named_and_harms_nothing_else(job):
    job.script("end stray; begin A; begin B; end A; end B" + "; begin C; end C" * 10 + "; begin D")
    process = job.process()
    unfinished = {path: region["unfinished"] for path, region in regions(process).items()}
    assert calls(process) == {"A": 1, "A/B": 1, "C": 10, "D": 1}
    assert unfinished == {"A": 0, "A/B": 1, "C": 0, "D": 1}
    assert {end["name"]: end["count"] for end in process["stray_ends"]} == {"stray": 1, "B": 1}
    flagged = [each.name for each in timeline.export(job).regions if "unfinished" in each.flags]
    assert flagged == ["B", "D"]


def test_bad_arguments_are_counted(job):
    job.script("begin a; nulls; count x nan; gauge x inf; count x 2; rank 4 4; end a")
    process = job.process()
    assert (calls(process), process["losses"]) == ({"a": 1}, {"bad_arguments": 15})
    assert (process["counts"]["x"]["value"], process["rank"]) == (2, None)


def test_names_are_any_bytes_up_to_the_limit(job):
    names = [b"", b"a\0b", b"a\0c", '"\\\n漢'.encode(), b"x" * 4096, b"x" * 4095 + b"y"]
    job.script([f"{edge} {quote(name)}" for name in names for edge in ("begin_n", "end_n")])
    process = job.process()
    assert calls(process) == {name.decode(): 1 for name in names}
    assert process["losses"] == {}


def test_a_longer_name_is_cut_and_counted(job):
    job.script([f"begin {'x' * 5000}", f"mark {'m' * 5000}", f"end {'x' * 5000}"])
    process = job.process()
    assert (calls(process), process["losses"]) == ({"x" * 4096: 1}, {"long_names": 3})
    assert [mark.name for mark in timeline.export(job).marks] == ["m" * 4096]


def test_a_million_names_fold_into_other(job):
    job.script("names 1000000; begin step_0; end step_0", timeline="off")
    process = job.process()
    assert sum(calls(process).values()) == 1_000_001
    assert calls(process)["step_0"] == 2
    folded = process["losses"]["names"] + process["losses"].get("paths", 0)
    assert calls(process)["(other)"] == folded > 990_000
    assert "max_names" in warnings(job)


def test_paths_past_the_limit_fold_into_other(job):
    nest = "; begin x; begin y; count n 1; end y; end x"
    job.script("begin a; begin b; end b" + nest * 3 + "; begin b; end b; end a", max_paths=2)
    process = job.process()
    assert calls(process) == {"a": 1, "a/b": 2, "a/(other)": 6}
    assert process["losses"] == {"paths": 6, "folded_regions": 3, "misplaced_counts": 3}
    assert process["counts"]["n"] == {"value": 3, "status": "measured"}
    assert len(timeline.export(job).regions) + process["dropped"] == 9
    assert "max_paths" in warnings(job)


def test_recursion_past_the_depth_limit_unwinds_exactly(job):
    job.script(["BEGIN a"] * 1000 + ["END a"] * 1000 + ["BEGIN b", "END b"], max_depth=3)
    process = job.process()
    assert calls(process) == {"a": 1, "a/a": 1, "a/a/a": 1, "a/a/a/(other)": 997, "b": 1}
    assert not any(region["unfinished"] for region in process["regions"])
    assert process["stray_ends"] == [] and "max_depth" in warnings(job)


def test_the_deepest_stack_with_the_longest_text_stays_on_the_timeline(job):
    marks = [f"mark {'m' * 4096}"] * 20
    job.script(["begin a"] * 254 + marks + ["end a"] * 254, max_depth=254)
    trace = timeline.export(job)
    assert (len(trace.regions), len(trace.marks)) == (254, 20)


def test_many_children_of_one_region_stay_apart(job):
    job.script("begin a; names 3000; names 3000; names 3000; end a", timeline="off")
    assert calls(job.process()) == {"a": 1, **{f"a/step_{n}": 3 for n in range(3000)}}


def test_a_worker_region_goes_under_its_master(job):
    worker = "begin_in part; begin inner; count n 2; end inner; end part"
    job.script(f"begin main; context; {worker}; on 1; {worker}; on 2; {worker}; on 0; end main")
    found = regions(job.process())
    assert {path: (r["calls"], r["threads"]) for path, r in found.items()} == {
        "main": (1, 1),
        "main/part": (3, 3),
        "main/part/inner": (3, 3),
    }
    assert found["main"]["metrics"]["n"]["value"] == 6


def test_a_made_up_context_is_counted_and_ignored(job):
    job.script("context 4294967999; begin_in a; end a; context 7; begin_in a; end a")
    process = job.process()
    assert (calls(process), process["losses"]) == ({"a": 2}, {"bad_arguments": 2})


def test_annotations_reach_report_and_timeline(job):
    job.script(
        "begin a; tag_int epoch -3; tag_str file in%20put; mark here; gauge r 4; gauge r 1;"
        "span_begin send; spin 1000; on 1; span_end; on 0; span_begin send; end a"
    )
    process, trace = job.process(), timeline.export(job)
    (gauge,), (span,) = process["gauges"], process["spans"]
    assert gauge == {"name": "r", "count": 2, "mean": 2.5, "min": 1, "max": 4, "last": 1}
    assert (span["name"], span["unfinished"]) == ("send", 1) and span["time_ns"] >= 1_000_000
    assert trace.regions[0].args == {"epoch": -3, "file": "in put"}
    assert [mark.name for mark in trace.marks] == ["here"]
    assert [value for _, value in trace.counter("r")] == [4, 1]
    assert [each.name for each in trace.of("span")] == ["send"]


def test_read_gives_totals_inside_the_program(job):
    result = job.script(
        "begin a; count n 1; begin a; spin 2000; count n 2; end a; end a; count n 4;"
        "on 1; begin b; begin a; count n 8; end a; on 0; read a n; read b; read c; read a m"
    )
    a, b, c, unknown_count = (line.split() for line in result.stdout.splitlines())
    found = regions(job.process())
    assert (a[0], a[1], a[3]) == ("0", "3", "11")
    assert int(a[2]) == pytest.approx(found["a"]["time_ns"] + found["b/a"]["time_ns"], rel=0.01)
    assert (b, c[0], unknown_count[0]) == (["0", "0", "0", "0"], "-2", "-2")


def test_a_running_job_can_be_reported_with_its_stacks(job):
    env = job.settings()
    running = job.start(program("script"), env=env)
    running.stdin.write("rank 1 2\nbegin main\nbegin wait\nflush\nsay ready\n")
    running.stdin.flush()
    assert [running.stdout.readline() for _ in range(2)] == ["0\n", "ready\n"]
    process = job.process()
    assert (process["ended"], calls(process)) == ("running", {"main": 1, "main/wait": 1})
    assert "rank 1" in job.pmtap("report", "--stacks", job.out).stdout
    assert [stack["path"] for stack in process["stacks"]] == [["main", "wait"]]
    assert [each.flags for each in timeline.export(job).regions] == [{"unfinished"}] * 2
    running.communicate("end wait\nend main\n")
    assert job.process()["ended"] == "clean"
    assert [each.flags for each in timeline.export(job).regions] == [set()] * 2


def test_the_estimated_cost_is_a_share_of_the_run(job):
    job.script("pairs 1")
    cost = job.process()["cost"]
    assert 0 < cost["share"] <= 1 and cost["regions_ns"] > 0 and cost["startup_ns"] > 0


def test_a_count_that_lost_amounts_is_an_estimate(job):
    lines = "begin a; count n 1; begin b; count n 2; end b; end a; read a n"
    result = job.script(lines, max_paths=3)
    assert result.stdout.split()[::3] == ["1", "1"]
    process = job.process()
    assert regions(process)["a"]["metrics"]["n"]["status"] == "estimated"
    assert process["counts"]["n"] == {"value": 3, "status": "measured"}


def test_a_tag_of_a_folded_call_names_the_right_cure(job):
    job.script("begin a; begin b; begin c; tag_int n 1; end c; end b; end a", max_depth=1)
    assert job.process()["losses"] == {"depth": 2, "folded_regions": 1, "folded_tags": 1}
    assert "buffer_size" not in warnings(job)
