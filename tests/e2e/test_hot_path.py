"""After start-up no thread allocates, and a recording one makes no system call or page fault."""

import signal

import pytest
from harness import calls, fake, plain_build_only

# Sanitizers replace the allocator, and make system calls and page faults of their own.
pytestmark = plain_build_only


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"backends": "cpu, system", "cpu_events": "page-faults", "system_interval": "1ms"},
        {"backends": fake("mock"), "mock_interval": "1ms"},
        {"buffer_size": "4K", "max_paths": 20, "max_names": 20, "max_threads": 2},
        {"buffer_size": "4K", "when_full": "wait", "max_threads": 5, "max_file_size": "1M"},
    ],
)
def test_no_thread_allocates(job, settings):
    assert job.record("hot_path", flush_interval="1ms", **settings).stdout == "0\n"
    assert sum(calls(job.process()).values()) >= 2 * 20000


def test_an_allocation_in_the_c_library_would_be_seen(job):
    assert int(job.record("hot_path", "control", timeline="off").stdout) > 0


@pytest.mark.parametrize("settings", [{}, {"buffer_size": "4K"}, {"timeline_min_duration": "1us"}])
def test_recording_makes_no_system_call_and_touches_no_new_memory(job, settings):
    faults = job.record("hot_path", "sealed", status=None, **settings).returncode
    if faults == 77:
        pytest.skip("this kernel has no seccomp filters")
    assert 0 <= faults <= 4, "only the first use of code or stack may fault"
    assert calls(job.process())["first/round"] == 100000


def test_a_system_call_would_be_seen(job):
    status = job.record("hot_path", "sealed", "control", status=None).returncode
    if status == 77:
        pytest.skip("this kernel has no seccomp filters")
    assert status == -signal.SIGSYS
