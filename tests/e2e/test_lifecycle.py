"""The start and end of a process, and the application's state in between."""

import fcntl
import os
import signal
import subprocess
import termios

import pytest
from adversity import (
    COUNTED,
    E_BUSY,
    OK,
    SAMPLED,
    SCRIPT,
    assert_accounted,
    assert_clean,
    disk_fault,
    only_warning,
    without,
)
from harness import calls, fake, plain_build_only, program, require

HOST = program("life_host")
EVERYTHING = {"everything": 1, "everything/inner": 1}

# The drain takes an empty table of descriptors, or empties a copy, or shares the application's.
TABLES = {"own": (), "copied": ("close_range",), "shared": ("close_range", "unshare")}
each_table = pytest.mark.parametrize("denied", TABLES.values(), ids=TABLES)


def test_a_linked_program_does_nothing_unless_asked(job):
    result = job.run(program("life_edges"))
    assert (result.stdout, result.stderr) == ("", "")
    assert not list(job.dir.iterdir()) and not list(job.arenas.iterdir())


def test_nothing_is_created_before_the_first_event(job):
    job.record("life_host", "no-event")
    assert not job.out.exists() and not list(job.arenas.iterdir())


def test_constructors_destructors_and_exit_handlers_are_recorded(job):
    assert job.record("life_edges").stderr == ""
    names = ["constructor", "main", "thread", "TLS destructor"]
    names += ["late exit handler", "early exit handler", "destructor"]
    process = assert_clean(job, {**dict.fromkeys(names, 1), **EVERYTHING})
    assert assert_accounted(job, process) == 9


@pytest.mark.parametrize("backends", ["none", fake("mock")], ids=["none", "mock"])
def test_calls_after_finalize_do_nothing(job, backends):
    assert job.record("life_edges", "finalize", backends=backends).stderr == ""
    assert_clean(job, {"constructor": 1, "main": 1})


@pytest.mark.parametrize("ending", ["_exit", "exec", "kill"])
def test_without_an_arena_all_up_to_the_last_flush_survives(job, ending):
    status = -signal.SIGKILL if ending == "kill" else 0
    job.record("life_script", "work=100", "flush", ending, status=status, arena_dir="none")
    process = job.process()
    assert process["ended"] != "clean" and calls(process) == {"work": 100}
    assert assert_accounted(job, process) == 100


def test_a_relative_output_stays_put_after_chdir(job):
    job.record("life_script", "work=1", "chdir=/", "work=1", output="out")
    assert_clean(job, {"work": 2})


@pytest.mark.parametrize("strict, status", [("off", OK), ("on", E_BUSY)])
def test_a_backend_that_is_busy_does_not_end_the_program(job, strict, status):
    settings = {"backends": fake("mock"), "mock_status": -E_BUSY, "strict": strict}
    result = job.record("life_script", "init", "work=1", "finalize", **settings)
    assert result.stdout.split() == [str(status), str(OK)] and "mock" in result.stderr
    assert len(job.recordings()) == (strict == "off")


def test_a_hung_backend_does_not_hold_up_every_flush(job):
    """They would take 250 s."""
    env = job.settings(backends="moments", io_timeout="500ms")
    result = job.run(program("life_backend"), "hung", env=env, timeout=30)
    assert "did not answer" in result.stderr and calls(job.process()) == {"work": 100}


CONDITIONS = {
    "plain": {},
    "waiting": {"when_full": "wait", "buffer_size": "4K", "max_threads": 1},
    "backends": {"backends": f"system,{fake('mock')}", "mock_interval": "1ms"},
    "no output": {"output": "/dev/null/out"},
    "no arena": {"arena_dir": "/dev/null/arenas"},
    "bad config": {"config": "absent.ini"},
    "full disk": {"env": disk_fault("full:3")},
    "off": {"output": None},
}


@pytest.mark.parametrize("condition", CONDITIONS)
def test_errno_signals_descriptors_and_stdout_are_untouched(job, condition):
    result = job.record("life_host", "state", **CONDITIONS[condition])
    assert result.stdout == ""
    assert bool(result.stderr) == (condition not in ("plain", "waiting", "backends", "off"))


@pytest.mark.parametrize("settings", [{}, SAMPLED], ids=["none", "sampled"])
def test_floating_point_traps_are_not_set_off(job, settings):
    job.record("life_host", "traps", **settings)
    assert_clean(job, {"odd": 1, **EVERYTHING})


@pytest.mark.parametrize("own_signal", ["none", "pending"])
@pytest.mark.parametrize("failing", ["arena_dir", "output"])
def test_a_warning_to_a_closed_pipe_raises_no_signal(job, failing, own_signal):
    reading, writing = os.pipe()
    os.close(reading)
    env = job.settings(**{failing: "/dev/null/absent"})
    job.run(HOST, "state", own_signal, env=env, stderr=writing)
    os.close(writing)


@pytest.mark.parametrize("failing", ["arena_dir", "max_file_size"])
def test_a_warning_to_a_full_pipe_stops_nothing(job, failing):
    reading, writing = os.pipe2(os.O_NONBLOCK)
    os.write(writing, bytes(1 << 22))
    os.set_blocking(writing, True)
    env = job.settings(**{failing: {"arena_dir": "absent", "max_file_size": "30K"}[failing]})
    job.run(SCRIPT, "work=50000", "flush", env=env, stderr=writing, timeout=30)
    os.close(reading)
    os.close(writing)
    process = assert_clean(job, {"work": 50000})
    assert [message["warning"] for message in process["messages"]] == [True]


def test_a_warning_does_not_stop_a_background_job(job):
    outside, terminal = os.openpty()
    job.run(
        *(require("bash"), "-c", 'stty tostop; set -m; "$0" work=1 & wait $!', SCRIPT),
        env=job.settings(arena_dir="absent"),
        stdin=terminal,
        stderr=terminal,
        stdout=terminal,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    )
    assert b"pmtap: " in os.read(outside, 4096)
    os.close(outside)
    os.close(terminal)


def test_a_warning_to_a_file_at_its_size_limit_raises_no_signal(job):
    with open(job.dir / "log", "wb") as log:
        log.write(bytes(100000))
        log.flush()
        job.run(SCRIPT, "limit=100000", "work=1", env=job.settings(), stderr=log)
    assert_clean(job, {"work": 1})


@pytest.mark.parametrize("denied", [(), ("pidfd",), TABLES["shared"]], ids=str)
def test_the_drains_warning_reaches_stderr(job, denied):
    env = job.settings(output="/dev/null/out")
    result = job.run(*without(*denied), SCRIPT, "work=1", env=env)
    assert "/dev/null/out" in only_warning(result.stderr)


@each_table
@pytest.mark.parametrize("settings", [{}, COUNTED], ids=["none", "counted"])
def test_an_application_may_close_and_reuse_every_descriptor(job, denied, settings):
    job.run(*without(*denied), HOST, "reuse", env=job.settings(**settings))
    assert (job.dir / "own").read_bytes() == b"x" * 200
    assert assert_accounted(job, assert_clean(job, {"work": 3000})) == 3000


@each_table
def test_no_warning_lands_in_a_file_that_took_the_place_of_stderr(job, denied):
    job.run(*without(*denied), HOST, "reuse", env=job.settings(disk_fault("close:0")))
    assert (job.dir / "own").read_bytes() == b"x" * 200


@each_table
def test_closed_standard_descriptors_stay_free(job, denied):
    job.run(*without(*denied), HOST, "no-descriptors", env=job.settings(max_file_size="20K"))
    assert (job.dir / "own").read_bytes() == b""
    assert_clean(job, {"work": 2000})


@each_table
@pytest.mark.parametrize("scenario", ["pipe", "record-lock"])
def test_the_applications_pipes_and_locks_work_as_before(job, scenario, denied):
    job.run(*without(*denied), HOST, scenario, env=job.settings())
    assert_clean(job, {"work": 1})


@each_table
def test_no_descriptor_passes_through_exec(job, denied):
    tools = job.dir / "bin"
    tools.mkdir()
    (tools / "true").symlink_to("/bin/sh")
    env = job.settings({"PATH": tools})
    listing = "/bin/ls -l /proc/self/fd"
    result = job.run(*without(*denied), SCRIPT, "work=1", "flush", "exec", env=env, input=listing)
    assert "pipe:" in result.stdout
    assert ".pmtap" not in result.stdout and ".arena" not in result.stdout


@plain_build_only  # the leak checker needs a thread
def test_a_process_that_may_start_no_thread_is_recorded(job):
    env = job.settings(buffer_size="64K", when_full="wait", max_threads=1)
    result = job.run(*without("threads"), SCRIPT, "work=20000", env=env)
    assert "cannot start a thread" in only_warning(result.stderr)
    assert assert_accounted(job, assert_clean(job, {"work": 20000})) == 20000


def limited(*options):
    return ("sh", "-c", f'ulimit {" && ulimit ".join(options)} && exec "$@"', "sh")


@plain_build_only  # a sanitizer reserves terabytes of addresses
def test_too_little_memory_is_one_warning(job):
    result = job.run(*limited("-v 100000"), SCRIPT, "work=9", env=job.settings(buffer_size="200M"))
    assert "nothing is recorded" in only_warning(result.stderr)
    assert not list(job.arenas.iterdir())


@plain_build_only  # as above
def test_a_stack_limit_larger_than_memory_does_not_cost_the_drain(job):
    if subprocess.run([*limited("-s 4000000"), "true"]).returncode:
        pytest.skip("needs a stack limit that can be raised")
    result = job.run(*limited("-s 4000000", "-v 500000"), SCRIPT, "work=9", env=job.settings())
    assert result.stderr == ""
    assert_clean(job, {"work": 9})


def test_a_tight_descriptor_limit_is_enough(job):
    assert job.run(*limited("-n 6"), SCRIPT, "work=9", env=job.settings()).stderr == ""
    assert_clean(job, {"work": 9})
