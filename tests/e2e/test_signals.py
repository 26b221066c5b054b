"""The application's signals stay its own, and its handlers may record or end the process."""

import signal

import pytest
import timeline
from adversity import SAMPLED, assert_accounted, assert_clean, not_under_tsan
from harness import calls, program, regions

HANDLERS = program("signals_handlers")

# ThreadSanitizer holds a signal back until its next hook, and objects to exit() in a handler.
interrupts_pmtap = not_under_tsan


@interrupts_pmtap
@pytest.mark.parametrize("settings", [{}, {"when_full": "wait"}, SAMPLED], ids=["", "wait", "mock"])
def test_each_call_from_a_handler_is_recorded_or_counted(job, settings):
    small = {"buffer_size": "64K", "max_threads": 1, "max_file_size": "100K"}
    sent = int(job.record("signals_handlers", "storm", 500, **small, **settings).stdout)
    process = job.process()
    counts = calls(process)
    assert counts["work"] == sent and not process["stray_ends"]
    handled = counts["handler"] + counts.get("work/handler", 0)
    assert 2 * handled + process["losses"]["reentered"] == 2 * 500
    assert_accounted(job, process)


@interrupts_pmtap
def test_the_first_event_may_come_from_a_handler(job):
    job.record("signals_handlers", "start")
    assert_clean(job, {"everything": 1, "everything/inner": 1})


@interrupts_pmtap
@pytest.mark.parametrize("settings", [{}, SAMPLED], ids=["fast", "general"])
@pytest.mark.parametrize("how", ["exit", "finalize", "longjmp", "pthread_exit"])
def test_a_handler_that_never_returns_to_the_call_it_interrupted(job, how, settings):
    env = job.settings(buffer_size="32K", **settings)
    status = 0 if how == "pthread_exit" else 7
    for _ in range(4):
        assert job.run(HANDLERS, "leave", how, env=env, status=status, timeout=30).stderr == ""
    assert not list(job.arenas.iterdir())
    for process in job.report("--run", "all")["processes"]:
        assert process["ended"] == "clean" and regions(process)["main"]["unfinished"] == 1
    slices = timeline.export(job, "--run", "all").named("main")
    assert len({each.pid for each in slices}) == 4


@interrupts_pmtap
@pytest.mark.parametrize("moment", ["start", "finalize"])
def test_exit_from_a_handler_does_not_wait_for_the_call_it_interrupted(job, moment):
    """Waiting for its own lock, the thread would give up after 20 s."""
    env = job.settings(backends="moments", io_timeout="1h")
    job.run(program("life_backend"), f"exit-in-{moment}", env=env, status=7, timeout=15)
    if moment == "finalize":
        assert calls(job.process()) == {"work": 100}
    assert not list(job.arenas.iterdir())


@pytest.mark.parametrize("handler", ["default", "chained"])
def test_the_process_dies_of_its_signal(job, handler):
    process = job.start(HANDLERS, "die", handler, env=job.settings(timeline="off", **SAMPLED))
    assert process.stdout.readline() == "ready\n"
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == -signal.SIGINT
    process = job.process()
    assert process["ended"] == "recovered" and calls(process)["work"] >= 100


def test_pmtaps_threads_take_no_signal(job):
    job.record("signals_handlers", "sigwait", **SAMPLED)
    assert_clean(job, {"work": 1})


def test_sampling_interrupts_no_blocking_call(job):
    job.record("signals_handlers", "block", flush_interval="1ms", **SAMPLED)
    assert all(sample["count"] > 1 for sample in assert_clean(job, {"blocked": 1})["samples"])
