"""What the tests of the cpu backend share. Hardware events run against tests/fakes/perf_pmu.c."""

import os

import pytest
from adversity import preload
from harness import plain_build_only, regions

# What each rdpmc adds to the first of a set's counters on the fake; twice that to the second.
STRIDE = 2**32 + 1000
# A sanitizer's shadow memory takes page faults of its own.
exact_faults = plain_build_only
two_cpus = pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0), reason="needs CPUs 0 and 1")


def fake_pmu(**settings):
    """Variables that preload the fake PMU with these settings."""
    return preload("perf_pmu", **{f"FAKE_PERF_{key.upper()}": settings[key] for key in settings})


def hybrid_pmu(job, **settings):
    """CPUs 0 and 1 are of two kinds, and an event that names no kind counts on the first."""
    devices = {
        "cpu_core": {"type": 100, "cpus": 0},
        "cpu_atom": {"type": 101, "cpus": 1},
        "cpu_offline": {"type": 9000, "cpus": ""},
        "uncore_imc": {"type": 9001, "cpumask": 0},
    }
    for device, files in devices.items():
        (job.dir / "devices" / device).mkdir(parents=True)
        for name, text in files.items():
            (job.dir / "devices" / device / name).write_text(f"{text}\n")
    return {"cpu": 0, "devices": job.dir / "devices", **settings}


def metrics(job, region):
    return regions(job.process())[region]["metrics"]


def measured(metric):
    assert metric["status"] == "measured", metric
    return metric["value"]


def reason_absent(metric):
    assert (metric["status"], metric["value"]) == ("absent", None)
    return metric["reason"]
