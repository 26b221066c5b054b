"""Children of every kind: each has a recording of its own, with only its own calls."""

import os
import signal
from collections import Counter

import pytest
import timeline
from adversity import COUNTED, SAMPLED, not_under_tsan, only_warning, without
from harness import SANITIZE, calls, plain_build_only, program, regions

FORMS = program("fork_forms")
PARENT, CHILD, GRANDCHILD = {"A": 3}, {"B": 2}, {"C": 1}

# ThreadSanitizer does not notice these, and sees races with the parent's threads.
UNNOTICED = [plain_build_only] if "thread" in SANITIZE else []
each_form = pytest.mark.parametrize(
    "form", ["fork", pytest.param("_Fork", marks=UNNOTICED), pytest.param("clone", marks=UNNOTICED)]
)


@pytest.fixture(autouse=True)
def spare_the_sanitizer(monkeypatch):
    """Its exit checks look for the parent's threads, and a starting thread holds its locks."""
    if SANITIZE:
        monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")
        monkeypatch.setenv("TSAN_OPTIONS", "die_after_fork=0:atexit_sleep_ms=0")
        monkeypatch.setenv("AWAIT_THREADS", "1")


def assert_recordings(job, *expected):
    """Returns the processes in the order in which they started."""
    assert not list(job.arenas.iterdir())
    processes = sorted(job.report("--run", "all")["processes"], key=lambda p: p["start_unix_ns"])
    assert [(each["ended"], calls(each)) for each in processes] == [("clean", e) for e in expected]
    assert len(job.recordings()) == len({each["pid"] for each in processes}) == len(expected)
    return processes


@each_form
@pytest.mark.parametrize("settings", [{}, COUNTED], ids=["none", "counted"])
def test_a_child_records_only_its_own_calls(job, form, settings):
    assert job.record("fork_forms", "once", form, **settings).stderr == ""
    parent, child = assert_recordings(job, PARENT, CHILD)
    assert parent["run"] == child["run"]
    assert Counter(each.name for each in timeline.export(job).regions) == {**PARENT, **CHILD}


def test_a_kernel_that_cannot_wipe_on_fork(job):
    job.run(*without("wipe_on_fork"), FORMS, "once", env=job.settings())
    assert_recordings(job, PARENT, CHILD)


@each_form
def test_every_call_works_in_a_child(job, form):
    job.record("fork_forms", "everything", form, **SAMPLED)
    for process in assert_recordings(job, *[{"everything": 1, "everything/inner": 1}] * 2):
        assert process["steps"]["count"] == 1 and process["counts"]["items"]["value"] == 1


@each_form
def test_a_child_made_before_the_first_event(job, form):
    job.record("fork_forms", "before", form)
    assert_recordings(job, CHILD, PARENT)


@each_form
def test_a_child_made_after_finalize_records_nothing(job, form):
    job.record("fork_forms", "after", form)
    assert_recordings(job, PARENT)


@each_form
def test_a_child_ignores_the_ends_of_inherited_regions(job, form):
    job.record("fork_forms", "unwind", form)
    for process in assert_recordings(job, {"outer": 1, "outer/inner": 3}, {"handle": 1}):
        assert not process["stray_ends"] and not process["losses"]


@each_form
def test_a_child_that_only_unwinds_leaves_no_file(job, form):
    job.record("fork_forms", "only-unwind", form)
    assert_recordings(job, {"outer": 1, "outer/inner": 3})


@each_form
def test_grandchildren_belong_to_the_run(job, form):
    job.record("fork_forms", "grandchildren", form)
    processes = assert_recordings(job, PARENT, CHILD, GRANDCHILD, GRANDCHILD)
    assert len({each["run"] for each in processes}) == 1


def test_a_ranks_child_is_its_helper(job):
    job.record("fork_forms", "once", env={"RANK": 2, "WORLD_SIZE": 4})
    processes = assert_recordings(job, PARENT, CHILD)
    assert [(each["rank"], each["helper"]) for each in processes] == [(2, False), (2, True)]


SPAWNS = ["posix_spawn", "system", "vfork", "fork"]


@pytest.mark.parametrize("how", SPAWNS)
def test_a_spawned_program_belongs_to_the_run(job, how):
    assert job.record("fork_forms", "spawn", how).stderr == ""
    parent, child = assert_recordings(job, PARENT, CHILD)
    assert parent["run"] == child["run"]


def test_a_failed_exec_after_vfork_leaves_the_parent_recording(job):
    job.record("fork_forms", "spawn", "failed-vfork")
    assert_recordings(job, PARENT)


@each_form
def test_children_off_silences_forked_children(job, form):
    assert job.record("fork_forms", "grandchildren", form, children="off").stderr == ""
    assert_recordings(job, PARENT)


@pytest.mark.parametrize("how", SPAWNS)
def test_children_off_silences_spawned_programs(job, how):
    assert job.record("fork_forms", "spawn", how, children="off").stderr == ""
    assert_recordings(job, PARENT)


def test_the_name_by_which_children_know_a_recording_parent_is_there_at_once(job):
    """On one CPU the drain has seldom run by the time that the first call returns."""
    cpu = min(os.sched_getaffinity(0))
    for _ in range(10):
        job.run("taskset", "-c", cpu, FORMS, "name", env=job.settings())


def test_a_daemon_stays_in_the_run_of_the_parent_that_it_left(job):
    job.record("fork_forms", "daemon", output="out")
    processes = job.report()["processes"]
    found = {each["ended"]: calls(each) for each in processes}
    assert found == {"recovered": PARENT, "clean": CHILD}


@each_form
@pytest.mark.parametrize("denied", [(), ("close_range", "unshare")], ids=["own", "shared"])
def test_a_living_child_does_not_hide_its_parents_death(job, form, denied):
    parent = job.start(*without(*denied), FORMS, "orphan", form, env=job.settings())
    assert parent.stdout.readline() == "ready\n" and parent.wait() == -signal.SIGKILL
    process = job.process()
    assert (process["ended"], calls(process)) == ("recovered", PARENT)


@plain_build_only  # a sanitizer's allocator may be locked in the child
@each_form
def test_fork_beside_busy_threads(job, form):
    assert job.record("fork_forms", "busy", form, timeline="off").stderr == ""
    parent, *children = sorted(job.report()["processes"], key=lambda each: each["start_unix_ns"])
    assert regions(parent)["busy"]["threads"] == 2
    assert [(each["ended"], calls(each)) for each in children] == [("clean", CHILD)] * 20


@not_under_tsan  # whose own thread keeps the child alive
def test_a_child_ends_when_the_thread_that_forked_returns(job):
    job.record("fork_forms", "on-thread")
    assert_recordings(job, PARENT, CHILD)


def test_a_child_forked_during_start_up_says_that_it_is_not_recorded(job):
    result = job.record("life_backend", "fork-in-start", backends="moments")
    assert "not recorded" in only_warning(result.stderr)
    assert_recordings(job, {"work": 100})


def test_fork_handlers_may_record(job):
    job.record("fork_forms", "handlers")
    assert_recordings(job, {**PARENT, "handler": 2}, CHILD)


@not_under_tsan  # which holds signals back, and objects to fork in a handler
def test_a_child_may_return_from_a_signal_handler_into_pmtap(job):
    job.record("fork_forms", "in-signal", timeline="off")
    assert not list(job.arenas.iterdir())
    processes = job.report()["processes"]
    assert Counter(calls(each).get("B") for each in processes) == {None: 1, 2: 20}


@plain_build_only  # a sanitizer's shadow memory takes page faults of its own
def test_a_shells_fork_does_not_copy_the_empty_tables(job):
    plain, as_a_shell = map(int, job.record("fork_cost").stdout.split())
    assert as_a_shell - plain < 150  # of 500 pages
