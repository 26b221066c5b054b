"""Runs a recording program under bad conditions, and checks what is left of it."""

import functools
import os
import subprocess

import timeline
from harness import SANITIZE, calls, fake, missing, plain_build_only, program

SCRIPT = program("life_script")
OK, E_FAILED, E_BUSY = 0, -1, -4

# Settings with which a backend has descriptors on each thread, or a thread of its own.
COUNTED = {"backends": "cpu", "cpu_events": "page-faults"}
SAMPLED = {"backends": fake("mock"), "mock_interval": "1ms"}


def not_under_tsan(test):
    return plain_build_only(test) if "thread" in SANITIZE else test


@functools.lru_cache()
def _can_filter():
    return subprocess.run([program("life_without"), "locks", "true"]).returncode == 0


def without(*features):
    """The start of a command under which these fail; tests/programs/life_without.c lists them."""
    if features and not _can_filter():
        missing("seccomp filters")
    return (program("life_without"), ",".join(features)) if features else ()


def asan_options(more):
    return {"ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":" + more}


def preload(shim, **variables):
    """Variables that put a shim ahead of everything, even a sanitizer's library."""
    return {"LD_PRELOAD": fake(shim), **asan_options("verify_asan_link_order=0"), **variables}


def disk_fault(fault):
    """Variables that spoil the recording's writes; tests/fakes/disk_faults.c lists the faults."""
    return preload("disk_faults", DISK_FAULT=fault)


def only_warning(stderr):
    (line,) = stderr.splitlines()
    assert line.startswith("pmtap: ")
    return line


def assert_clean(job, expected):
    """One process has finished its recording with these calls, and left no arena. Returns it."""
    assert not list(job.arenas.iterdir())
    process = job.process()
    assert (process["ended"], calls(process)) == ("clean", expected)
    return process


def assert_accounted(job, process):
    """Every call is either on the timeline or counted as dropped. Returns how many were kept."""
    kept = len(timeline.export(job).regions)
    assert kept + process["dropped"] == sum(calls(process).values())
    return kept
