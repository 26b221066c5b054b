"""The system backend, on a program that uses known amounts."""

from pathlib import Path

import pytest
from harness import plain_build_only

ROUNDS, READ_EACH, WRITTEN_EACH, CPU_NS_EACH, MEMORY = 10, 3000, 5000, 5e6, 64 << 20


def samples(job):
    return {series["name"]: series for series in job.process()["samples"]}


def test_cpu_time_and_memory_are_sampled(job):
    assert job.record("system_work", backends="system").stderr == ""
    found = samples(job)
    assert (found["cpu-time"]["unit"], found["resident-memory"]["unit"]) == ("ns", "B")
    assert found["cpu-time"]["total"] >= ROUNDS * CPU_NS_EACH
    assert found["resident-memory"]["max"] - found["resident-memory"]["min"] > 0.9 * MEMORY


@plain_build_only  # the sanitizers do I/O of their own
@pytest.mark.skipif(not Path("/proc/self/io").exists(), reason="needs a kernel that counts I/O")
@pytest.mark.parametrize("arguments", [[], ["close"]])
@pytest.mark.parametrize("backends", ["system", "system, cpu"])
def test_io_bytes_are_the_programs_alone(job, arguments, backends):
    job.record(
        "system_work", *arguments, backends=backends, system_interval="1ms", cpu_events="faults"
    )
    found = samples(job)
    assert found["read-bytes"]["total"] == ROUNDS * READ_EACH
    assert found["written-bytes"]["total"] == ROUNDS * WRITTEN_EACH


def test_the_interval_sets_the_number_of_samples(job):
    job.record("system_work", backends="system", system_interval="1000s")
    at_flushes_only = samples(job)["cpu-time"]["count"]
    assert ROUNDS <= at_flushes_only <= ROUNDS + 4
    job.out = job.dir / "often"
    job.record("system_work", backends="system", system_interval="1ms")
    assert samples(job)["cpu-time"]["count"] > at_flushes_only


def test_too_short_an_interval_is_reported_and_sampling_goes_on(job):
    result = job.record("system_work", backends="system", system_interval="0")
    (line,) = result.stderr.splitlines()
    assert line == "pmtap: PMTAP_SYSTEM_INTERVAL: system.interval must be at least 1ms, not '0'"
    assert samples(job)["cpu-time"]["total"] > 0


def test_sampling_interrupts_no_blocking_call(job):
    settings = {"system_interval": "1ms", "flush_interval": "100ms", "cpu_events": "cpu-clock"}
    result = job.record("system_work", "block", backends="system, cpu", **settings)
    assert result.stdout == "nanosleep 0, poll 0, epoll_wait 0, select 0\n"
    assert samples(job)["cpu-time"]["count"] > 20


@plain_build_only  # ThreadSanitizer allows no new thread after a fork
def test_a_forked_child_is_sampled_from_zero(job):
    job.record("system_work", "fork", backends="system")
    cpu_times = [
        series["total"]
        for process in sorted(job.report()["processes"], key=lambda found: found["start_unix_ns"])
        for series in process["samples"]
        if series["name"] == "cpu-time"
    ]
    in_parent, in_child = cpu_times
    assert in_parent >= ROUNDS * CPU_NS_EACH and CPU_NS_EACH <= in_child < in_parent
