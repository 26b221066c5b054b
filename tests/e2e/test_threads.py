"""Threads by the ten thousand, and processes that end under them."""

import signal

import pytest
import timeline
from adversity import COUNTED, SAMPLED, SCRIPT, assert_accounted, assert_clean, not_under_tsan
from harness import calls, plain_build_only, program, regions

LIVES = program("threads_lives")
EVERYTHING = ["everything", "everything/inner"]
BACKENDS = {"none": {}, "counted": COUNTED, "sampled": SAMPLED}
WAITING = {"when_full": "wait"}
each_backend = pytest.mark.parametrize("settings", BACKENDS.values(), ids=BACKENDS)

# ThreadSanitizer has a thread of its own, which keeps such a process alive.
ends_with_last_thread = not_under_tsan


def test_slots_are_reused_and_the_excess_is_counted(job):
    result = job.record("threads_lives", "many", 10000, max_threads=8)
    assert result.stderr == ""
    process = assert_clean(job, {"work": 20002, "together": 8})
    assert regions(process)["work"]["threads"] == 10001
    assert (process["losses"]["threads"], process["losses"]["thread_calls"]) == (56, 112)
    assert any("max_threads" in warning for warning in job.report()["warnings"])
    assert_accounted(job, process)


def test_short_threads_lose_nothing_if_they_may_wait(job):
    job.record("threads_lives", "many", 1500, when_full="wait", max_paths=200, **SAMPLED)
    process = job.process()
    assert sum(calls(process).values()) == 3002 + 64
    assert assert_accounted(job, process) == 3002 + 64


@each_backend
def test_threads_that_race_to_the_first_event_lose_no_call(job, settings):
    job.record("threads_lives", "race-to-start", **settings)
    assert assert_accounted(job, assert_clean(job, {"together": 64})) == 64


@each_backend
def test_threads_that_race_to_finalize(job, settings):
    assert job.record("threads_lives", "race-to-finalize", **settings).stderr == ""
    assert assert_accounted(job, assert_clean(job, {"work": 16})) == 16


@pytest.mark.parametrize("settings", [*BACKENDS.values(), WAITING], ids=[*BACKENDS, "waiting"])
def test_exit_under_recording_threads(job, settings):
    env = job.settings({"TSAN_OPTIONS": "atexit_sleep_ms=20"}, buffer_size="32K", **settings)
    for _ in range(5):
        result = job.run(LIVES, "exit", env=env, status=7)
        assert result.stderr == ""
    assert not list(job.arenas.iterdir())
    processes = job.report("--run", "all")["processes"]
    assert [each["ended"] for each in processes] == ["clean"] * 5
    for process in processes:
        spin = regions(process)["spin"]
        assert (spin["calls"], spin["unfinished"]) == (3, 3)
        counts = calls(process)
        outer, inner = counts.get("spin/outer", 0), counts.get("spin/outer/inner", 0)
        assert abs(3 * outer - inner) <= 3 * 3


def test_a_region_left_open_by_a_thread_ends_with_it(job):
    job.record("threads_lives", "leave-open", max_threads=1)
    assert regions(assert_clean(job, {"open": 1, "work": 2}))["open"]["unfinished"] == 1
    left, later, _ = timeline.export(job).regions
    assert left.flags == {"unfinished"} and left.end <= later.begin


@plain_build_only  # the sanitizers lose track of a cancelled thread's stack
@each_backend
def test_no_call_is_a_cancellation_point(job, settings):
    job.record("threads_lives", "cancel", **settings)
    assert_clean(job, dict.fromkeys(EVERYTHING, 2))


@plain_build_only  # instrumented frames are much larger
@pytest.mark.parametrize("backends", ["none", "auto"])
@pytest.mark.parametrize("scenario", [("start-on-stack", 48 << 10), ("call-on-stack", 16 << 10)])
def test_a_small_stack_is_enough(job, scenario, backends):
    (job.dir / "bad.ini").write_text("bufer_size = 1M\n")
    result = job.record("threads_lives", *scenario, config="bad.ini", backends=backends)
    assert "buffer_size" in result.stderr
    assert_clean(job, dict.fromkeys(EVERYTHING, 1))


@ends_with_last_thread
@pytest.mark.parametrize("order", ["key-first", "key-last"])
def test_a_thread_that_records_only_in_destructors_gives_its_slot_back(job, order):
    job.record("threads_lives", "destructors", order, max_threads=1)
    process = job.process()
    assert regions(process)["destructor"]["threads"] == 20 and not process["losses"]


@ends_with_last_thread
@each_backend
@pytest.mark.parametrize("starter", ["main", "thread-first", "thread-only"])
def test_the_process_ends_with_its_last_thread(job, starter, settings):
    result = job.run(LIVES, "main-exits", starter, env=job.settings(**settings), timeout=30)
    assert (result.stdout, result.stderr) == ("goodbye\n", "")
    assert_clean(job, {"after main": 1, **({} if starter == "thread-only" else {"work": 2})})


@ends_with_last_thread
@pytest.mark.parametrize("before", [[], ["finalize"]], ids=str)
def test_the_process_ends_if_main_is_its_only_thread(job, before):
    job.run(SCRIPT, "work=2", *before, "pthread_exit", env=job.settings(), timeout=30)
    assert_clean(job, {"work": 2})


@ends_with_last_thread
def test_sigterm_still_ends_a_process_whose_main_has_exited(job):
    process = job.start(LIVES, "main-exits", "wait", env=job.settings())
    assert process.stdout.readline() == "ready\n"
    process.terminate()
    assert process.wait(30) == -signal.SIGTERM
    assert calls(job.process()) == {"work": 2}


@ends_with_last_thread
def test_sigterm_ends_a_process_in_which_only_a_stuck_backend_is_left(job):
    env = job.settings(backends="moments", io_timeout="100ms")
    process = job.start(program("life_backend"), "hung-main-exits", env=env)
    assert "did not answer" in process.stderr.readline()
    while list(job.arenas.iterdir()):
        assert process.poll() is None
    assert_clean(job, {"work": 100})
    process.terminate()
    assert process.wait(30) == -signal.SIGTERM
