"""The plugin ABI, through scripted plugins: thread counters, samples, activities and refusals."""

import pytest
import timeline
from harness import calls, fake, program, regions, wait_until

MOCK = fake("mock")


def metric(job, path, name="work"):
    return regions(job.process())[path]["metrics"][name]


def test_counters_are_exact_by_path_and_thread(job):
    result = job.script(
        "begin a; mock work 5; begin b; mock work 7; end b;"
        "on 1; begin a; mock work 100; end a; mock work 9; on 0; end a; read a work",
        backends=MOCK,
    )
    assert result.stdout.endswith(" 112\n")
    assert metric(job, "a") == {"value": 112, "status": "measured"}
    assert metric(job, "a/b") == {"value": 7, "status": "measured"}


def test_a_counter_that_wraps_at_64_bits_is_exact(job):
    job.script(f"mock preset {2**64 - 3}; begin a; mock work 10; end a", backends=MOCK)
    assert metric(job, "a")["value"] == 10


def test_a_multiplexed_counter_is_scaled_or_absent(job):
    result = job.script(
        "mock percent_off 75; begin a; mock work 400; end a; read a work;"
        "mock percent_off 100; begin b; mock work 400; end b; read b work",
        backends=MOCK,
    )
    a, b = (line.split() for line in result.stdout.splitlines())
    assert (a[0], a[3], b[0]) == ("1", "400", "-2")
    assert (metric(job, "a")["value"], metric(job, "a")["status"]) == (400, "estimated")
    assert (metric(job, "b")["value"], metric(job, "b")["status"]) == (None, "absent")


def test_a_failed_read_leaves_that_call_unmeasured(job):
    job.script(
        "begin a; mock work 3; end a; begin a; mock work 50; mock fail_reads 1; end a;"
        "begin b; mock fail_reads 0; mock work 9; end b",
        backends=MOCK,
    )
    assert (metric(job, "a")["value"], metric(job, "a")["status"]) == (3, "estimated")
    assert metric(job, "b")["status"] == "absent"


def test_regions_left_open_keep_their_counts(job):
    job.script("begin a; mock work 4; on 1; begin b; mock work 6; join 1", backends=MOCK)
    assert (metric(job, "a")["value"], metric(job, "b")["value"]) == (4, 6)


def test_a_reused_slot_gets_zeroed_state(job):
    lines = ["on 1"] + ["begin a", "mock work 2", "end a", "join 1"] * 5
    job.script(lines, backends=MOCK, max_threads=1)
    assert metric(job, "a") == {"value": 10, "status": "measured"}
    assert regions(job.process())["a"]["threads"] == 5


def test_a_narrow_counter_that_wraps_five_times_is_exact(job):
    samples = [f"mock energy {n * 2**30 + 17}" for n in range(21)]
    job.script(["begin a", *samples, "end a"], backends=MOCK)
    (energy,) = job.process()["samples"]
    assert (energy["name"], energy["unit"], energy["total"]) == ("energy", "J", 5 * 2**32 * 0.5)


def test_a_backend_is_polled_on_its_own_and_at_the_end(job):
    lines = "init; await_polls 5; finalize; ask polls"
    result = job.script(lines, backends=MOCK, mock_interval="1ms")
    polls = int(result.stdout.split()[-1])
    (power,) = job.process()["samples"]
    assert (power["count"], power["min"], power["last"]) == (polls, 1, polls)
    values = [value for _, value in timeline.export(job).counter("power")]
    assert polls > 5 and values == list(range(1, polls + 1))


def test_late_activities_find_the_call_that_launched_them(job):
    launch = "begin a; tag_int call {0}; mock launch {0}000; end a; spin 100"
    unseen = "pause; begin a; end a; resume"
    lines = [launch.format(1), unseen, launch.format(2), launch.format(3)]
    job.script(";".join(lines), backends=MOCK)
    (kernel,) = job.process()["activities"]
    assert (kernel["count"], kernel["time_ns"], kernel["max_ns"]) == (3, 6000, 3000)
    flows = timeline.export(job).flows
    assert [(call.args["call"], kernel.duration) for call, kernel in flows] == [
        (1, 1000), (2, 2000), (3, 3000)
    ]
    assert all(kernel.args["occupancy"] == 75 for _, kernel in flows)


def test_an_activity_from_a_closed_window_is_kept_and_a_later_one_only_counted(job):
    job.script("init; mock launch 1000; pause; mock copy 1000; flush", backends=MOCK)
    assert sorted(each["name"] for each in job.process()["activities"]) == ["copy", "kernel"]
    assert [each.name for each in timeline.export(job).of("activity")] == ["kernel"]


def test_an_activity_with_hundreds_of_values_keeps_them_all(job):
    job.script("init; mock wide", backends=MOCK)
    (wide,) = timeline.export(job).of("activity")
    assert {f"m{n}": n for n in range(300)}.items() <= wide.args.items()


def test_losses_and_bad_records_are_counted(job):
    lines = "init; ask lose 7; ask lose 0; ask kind 2; ask kind 99; finalize; ask copy 1"
    assert job.script(lines, backends=MOCK).stdout.split() == ["0", "0", "0", "0", "-6", "0", "-8"]
    expected = {"vendor_records": 7, "vendor_gaps": 1, "untimed": 1, "bad_arguments": 1}
    assert job.process()["losses"] == expected


def test_a_full_buffer_costs_activities_their_slices_but_not_their_totals(job):
    job.script(["init"] + ["mock copy 10"] * 5000, backends=MOCK, buffer_size="1K")
    process = job.process()
    assert process["activities"][0]["count"] == 5000
    kept = len(timeline.export(job).of("activity"))
    assert kept + process["losses"].get("buffer_records", 0) == 5000


def test_callbacks_come_in_order_and_edges_in_pairs(job):
    result = job.script(
        "begin a; ask token; step; begin b; on 1; ask token pid; ask token; on 0; end a; begin a",
        backends=MOCK,
        mock_trace="on",
    )
    lines = result.stdout.splitlines()
    first, inner, second = (lines[n].split()[2] for n in (1, 4, 9))
    assert len({first, inner, second, "0"}) == 4
    assert lines == [
        "phase active 0", f"begin a {first}", first, "step 1", f"begin b {inner}", inner, "0",
        f"end b {inner}", f"end a {first}", f"begin a {second}", f"end a {second}",
        "thread_close", "close",
    ]


@pytest.mark.parametrize("declines, heard", [(2, ["begin", "end", "thread_close"]),
                                             (4, ["thread_close", "close"])])
def test_open_can_decline_its_thread_or_the_edges(job, declines, heard):
    script = "begin a; mock work 5; end a"
    result = job.script(script, backends=MOCK, mock_trace="on", mock_declines=declines)
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["phase", *heard]
    assert metric(job, "a")["value"] == 5


@pytest.mark.parametrize("status", [2, 3, 4])
def test_a_backend_that_cannot_open_costs_only_its_own_data(job, status):
    result = job.script("begin a; end a; say finished", backends=MOCK, mock_status=status)
    assert (result.stdout, result.stderr) == ("finished\n", "pmtap: mock: the script says no\n")
    assert metric(job, "a") == {"value": None, "status": "absent", "reason": "the script says no"}


def test_a_backend_that_fails_silently_is_still_reported(job):
    result = job.script("begin a; end a", backends=MOCK, mock_status=1, mock_silent="on")
    assert result.stderr == "pmtap: mock: it could not open, and gave no reason\n"


def test_strict_records_nothing_rather_than_less(job):
    result = job.script("init; begin a; end a", backends=MOCK, mock_status=4, strict="on")
    assert result.stdout == "-4\n" and "nothing is recorded" in result.stderr
    assert not job.out.exists()


def test_a_rejected_setting_gets_the_nearest_word(job):
    result = job.script("init; begin a; end a", backends=MOCK, mock_event="labor")
    assert result.stdout == "-6\n"
    complaint = "unknown event 'labor'; did you mean 'labour'?"
    assert result.stderr == f"pmtap: PMTAP_MOCK_EVENT: {complaint}\n"
    assert calls(job.process()) == {"a": 1}


@pytest.mark.parametrize("table", ["shorter", "longer"])
def test_a_table_of_another_size_works(job, table):
    result = job.script("begin a; end a", env={"FOREIGN_TABLE": table}, backends=fake("foreign"))
    assert result.stderr == ""
    assert [message["text"] for message in job.process()["messages"]] == ["opened"]


@pytest.mark.parametrize(
    "table, reason",
    [
        ("declining", "declines"),
        ("unsized", "impossible size"),
        ("next-major", "built for version 2 of the plugin ABI, and pmtap has version 1"),
        ("misnamed", "its name is not"),
    ],
)
def test_an_unusable_table_is_refused_with_the_reason(job, table, reason):
    backends, env = f"{fake('foreign')}, {MOCK}", {"FOREIGN_TABLE": table}
    result = job.script("begin a; mock work 1; end a", env=env, backends=backends)
    (line,) = result.stderr.splitlines()
    assert "foreign.so" in line and reason in line
    assert metric(job, "a")["value"] == 1


def start_beside_stuck_backend(job, lines, **settings):
    env = job.settings({"MOCK": MOCK}, backends=f"{fake('stuck')}, {MOCK}", **settings)
    process = job.start(program("script"), env=env)
    process.stdin.write(lines.replace("; ", "\n") + "\n")
    process.stdin.flush()
    return process


def test_a_backend_that_hangs_holds_up_neither_another_nor_the_exit(job):
    lines = "init; await_polls 5; begin a; mock launch 1000; end a; finalize"
    started = [
        start_beside_stuck_backend(job, lines, stuck_in=each, mock_interval="1ms", io_timeout="2s")
        for each in ["start", "poll", "flush", "close"]
    ]
    for process in started:
        (line,) = process.communicate(timeout=60)[1].splitlines()
        assert process.returncode == 0 and line.startswith("pmtap: stuck: it did not answer")
    processes = job.report("--run", "all")["processes"]
    assert [(each["ended"], calls(each)) for each in processes] == [("clean", {"a": 1})] * 4
    for process in processes:
        assert [each["name"] for each in process["activities"]] == ["kernel"]
        assert any(each["name"] == "power" and each["count"] > 5 for each in process["samples"])


def test_a_backend_is_flushed_while_another_still_hangs(job):
    settings = {"stuck_in": "flush", "flush_interval": "10ms", "io_timeout": "1h"}
    process = start_beside_stuck_backend(job, "init; mock launch 1000; flush", **settings)
    wait_until(lambda: "kernel" in job.pmtap("report", job.out, status=None).stdout)
    assert process.poll() is None


def test_settings_of_a_backend_that_auto_does_not_take_are_pointed_out(job):
    result = job.script("begin a; end a", backends="auto", plugin_path=MOCK.parent, mock_trace="on")
    assert "the [mock] settings have no effect: add it to backends" in result.stderr


def test_start_comes_first_on_the_backends_thread_which_can_ask_for_the_step(job):
    job.script("init; flush; step; step; flush; step", backends=fake("stuck"))
    (step,) = job.process()["samples"]
    assert (step["name"], step["min"], step["last"]) == ("step", 0, 3)


def test_a_file_that_is_no_plugin_is_refused(job):
    (job.dir / "text.so").write_text("not a library")
    result = job.script("begin a; end a", backends="./text.so, ./absent.so")
    assert [line.count("cannot load backend") for line in result.stderr.splitlines()] == [1, 1]
    assert calls(job.process()) == {"a": 1}


def test_a_task_counts_under_its_context_and_not_where_it_ran(job):
    result = job.script(
        "begin solve; context; end solve; begin wait; mock work 1; begin_in task; mock work 100;"
        "end task; end wait; read wait work; read solve work",
        backends=MOCK,
    )
    assert [line.split()[3] for line in result.stdout.splitlines()] == ["1", "100"]
    assert (metric(job, "wait")["value"], metric(job, "solve")["value"]) == (1, 100)


@pytest.mark.parametrize("env", [{}, {"MOCK_IS_DEAF": 1}], ids=["general", "fast"])
def test_counted_regions_leave_errno_alone_and_reach_the_timeline(job, env):
    job.script("pairs 5000", env=env, backends=MOCK, buffer_size="32K")
    process = job.process()
    assert calls(process) == {"pair": 5000} and metric(job, "pair")["status"] == "measured"
    assert len(timeline.export(job).regions) + process["dropped"] == 5000
