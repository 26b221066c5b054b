"""pmtap run: the program gets each signal once, and the caller sees the program's fate."""

import fcntl
import os
import pty
import resource
import signal
import subprocess
import sys
import termios
from pathlib import Path

import pytest
from harness import PMTAP, require, wait_until

# Prints its pid, then the number of each signal that it gets. The last real-time signal is
# delivered after all others, so it shows that no more of those are on their way.
MARKER = signal.SIGRTMAX - 1
LISTENER = """
import os, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
exec(sys.argv[1])
print(os.getpid(), flush=True)
while True:
    print(signal.sigwaitinfo(signal.valid_signals()).si_signo, flush=True)
"""


def start(job, *command, **options):
    """Starts a program that prints its pid first."""
    started = job.start(PMTAP, "run", "-q", "-s", "backends=none", *command, **options)
    return started, int(started.stdout.readline())


def listen(job, first="pass", **options):
    options.setdefault("start_new_session", True)
    started, _ = start(job, sys.executable, "-c", LISTENER, first, **options)
    assert heard_before_marker(started) == []
    return started


def heard(started):
    return int(started.stdout.readline())


def heard_before_marker(started):
    started.send_signal(MARKER)
    return list(iter(lambda: heard(started), MARKER))


def wait_until_stopped(pid):
    wait_until(lambda: "State:\tT" in Path(f"/proc/{pid}/status").read_text())


def on_terminal(job):
    keyboard, terminal = pty.openpty()
    started = listen(
        job, stdin=terminal, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    )
    os.close(terminal)
    return started, open(keyboard, "wb", buffering=0)


@pytest.mark.parametrize("name", ["HUP", "INT", "QUIT", "TERM", "USR1", "ALRM", "XCPU", "RTMIN"])
def test_a_signal_arrives_once_however_it_is_sent(job, name):
    number = getattr(signal, f"SIG{name}")
    started = listen(job)
    for send in (os.kill, os.killpg, os.kill):
        send(started.pid, number)
        assert heard(started) == number
        assert heard_before_marker(started) == []


@pytest.mark.parametrize("key, number", [(b"\x03", signal.SIGINT), (b"\x1c", signal.SIGQUIT)])
def test_a_terminals_key_arrives_once(job, key, number):
    started, keyboard = on_terminal(job)
    with keyboard:
        keyboard.write(key)
        assert heard(started) == number
        assert heard_before_marker(started) == []


def test_a_hangup_that_only_the_session_leader_gets_is_passed_on(job):
    started, keyboard = on_terminal(job)
    keyboard.close()
    assert heard(started) == signal.SIGHUP


def test_a_program_that_left_the_group_still_gets_its_signals(job):
    started = listen(job, "os.setpgid(0, 0)")
    os.killpg(started.pid, signal.SIGINT)
    assert heard(started) == signal.SIGINT


def test_a_signal_to_the_parent_does_not_come_back(job):
    assert heard_before_marker(listen(job, "os.kill(os.getppid(), signal.SIGUSR1)")) == []


def test_only_one_process_answers_to_the_name(job):
    started = listen(job)
    for flags in ([], ["-f"]):
        found = job.run(require("pgrep"), "-s", started.pid, *flags, "pmtap").stdout
        assert found.split() == [str(started.pid)]


@pytest.mark.parametrize("name", ["INT", "TERM", "KILL", "SEGV", "ABRT", "PIPE"])
def test_run_dies_of_the_programs_signal_without_a_core(job, name):
    def allow_cores():
        resource.setrlimit(resource.RLIMIT_CORE, (resource.getrlimit(resource.RLIMIT_CORE)[1],) * 2)

    script = f"ulimit -c 0; kill -{name} $$"
    started = job.start(PMTAP, "run", "sh", "-c", script, preexec_fn=allow_cores)
    ending = os.waitid(os.P_PID, started.pid, os.WEXITED | os.WNOWAIT)
    assert (ending.si_code, ending.si_status) == (os.CLD_KILLED, getattr(signal, f"SIG{name}"))


def test_the_mask_and_dispositions_are_the_callers(job):
    def unusual():
        for number in (signal.SIGHUP, signal.SIGCHLD, signal.SIGPIPE):
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1, signal.SIGTERM])

    show = ("grep", "-E", "Sig(Blk|Ign)", "/proc/self/status")
    seen = [job.pmtap("run", *show, preexec_fn=setup).stdout for setup in (None, unusual)]
    assert seen == [job.run(*show, preexec_fn=setup).stdout for setup in (None, unusual)]
    assert seen[0] != seen[1]
    job.pmtap("run", "sh", "-c", "exit 43", preexec_fn=unusual, status=43)


def test_the_program_does_not_outlive_a_killed_run(job):
    started = listen(job, stderr=subprocess.DEVNULL)
    started.kill()
    assert started.communicate(timeout=60)[0] == ""


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_the_job_stops_and_continues_as_one(job, send):
    started, pid = start(job, "sh", "-c", "echo $$; exec cat", preexec_fn=os.setpgrp)
    for _ in range(3):
        send(started.pid, signal.SIGTSTP)
        assert os.waitid(os.P_PID, started.pid, os.WSTOPPED).si_status == signal.SIGTSTP
        wait_until_stopped(pid)
        send(started.pid, signal.SIGCONT)
        print("awake", file=started.stdin, flush=True)
        assert started.stdout.readline() == "awake\n"


def test_stopping_only_the_program_leaves_run_awake(job):
    started, pid = start(job, "sh", "-c", "echo $$; kill -STOP $$; exit 9", preexec_fn=os.setpgrp)
    wait_until_stopped(pid)
    os.kill(pid, signal.SIGCONT)
    assert started.wait(60) == 9
