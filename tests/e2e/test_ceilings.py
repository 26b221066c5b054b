"""pmtap ceilings. No speed is asserted: tests/bench compares that with a peer."""

import json
import os
import platform
import re
import signal
from pathlib import Path

import pytest
from adversity import preload
from harness import PMTAP, missing, plain_build_only, require, wait_until

NAMES = ["double", "single", "L1", "L2", "L3", "memory"]
CPUS = sorted(os.sched_getaffinity(0))
REAL = dict.fromkeys(["HWLOC_SYNTHETIC", "HWLOC_XMLFILE", "HWLOC_FSROOT"])
KB = 1024


def machine(l3="l3:1(size=1048576)"):
    """Small caches, and so little data, on the first two CPUs that are allowed."""
    cores = f"l2:{len(CPUS[:2])}(size=65536) l1d:1(size=16384) core:1"
    indexes = ",".join(map(str, CPUS[:2]))
    return {**REAL, "HWLOC_SYNTHETIC": f"pack:1 {l3} {cores} pu:1(indexes={indexes})"}


def measure(job, *options, env=None, before=(), **more):
    command = (*before, PMTAP, "ceilings", "--time=5ms", *options)
    return job.run(*command, env=env or machine(), **more)


def as_json(job, *options, **more):
    result = json.loads(measure(job, "--format=json", *options, **more).stdout)
    if "HWLOC_SYNTHETIC" not in str(result["warnings"]):
        missing("hwloc")
    return result


def needs_two_cores(result):
    if len(result["sets"]) < 2:
        pytest.skip("needs two CPUs")


def test_one_core_and_all_are_measured(job):
    result = as_json(job)
    needs_two_cores(result)
    assert [(each["cores"], each["cpus"]) for each in result["sets"]] == [
        (1, CPUS[:1]),
        (2, CPUS[:2]),
    ]
    assert result["host"] == platform.node()
    assert "--time was too short for steady values" in result["warnings"]
    sizes = [[8, 32, 512, 16 * 1104], [16, 64, 512, 16 * 1184]]
    for each, expected in zip(result["sets"], sizes):
        ceilings = each["ceilings"]
        assert list(ceilings) == NAMES
        assert [ceilings[name]["data_bytes"] / KB for name in NAMES[2:]] == expected
        for name in NAMES[2:]:
            assert ceilings[name]["value"] == max(ceilings[name]["patterns"].values())


def test_the_file_has_what_the_table_shows(job):
    table = measure(job, "--cores=1", "-o", "cpu.ceilings").stdout
    head, section = (job.dir / "cpu.ceilings").read_text().split("\n\n")
    assert head.startswith("pmtap_ceilings = 1\n")
    assert "warning = --time was too short for steady values" in head
    factors = {"": 1, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
    shown = re.findall(r"(?m)^(\w+) +([\d.]+) ([kMGT]?)(\S+/s)$", table)
    saved = re.findall(r"(?m)^(\w+) = (\S+) G(\S+)$", section)
    assert [name for name, _, _ in saved[:2]] == NAMES[:2]
    assert [(name, float(value) * 1e9, unit) for name, value, unit in saved] == [
        (name, pytest.approx(float(value) * factors[prefix], rel=0.01, abs=1), unit)
        for name, value, prefix, unit in shown
    ]


def test_the_format_is_that_of_the_file_as_in_other_commands(job):
    measure(job, "--cores=1", "--format=json", "-o", "cpu.json")
    assert json.loads((job.dir / "cpu.json").read_text())["sets"][0]["cores"] == 1
    assert "did you mean --format json?" in measure(job, "--cores=1", "-o", "cpu.json").stderr
    assert "did you mean" not in measure(job, "--cores=1", "-o", "cpu.ceilings").stderr


@plain_build_only  # a sanitizer does not start under the limit
def test_the_real_host_gets_its_widest_vectors_and_no_more_memory_than_allowed(job):
    limited = (require("prlimit"), f"--data={400 * KB * KB}")
    result = json.loads(measure(job, "--format=json", "--cores=1", env=REAL, before=limited).stdout)
    assert result["sets"][0]["ceilings"]["memory"].get("data_bytes", 0) <= 200 * KB * KB
    cpuinfo = Path("/proc/cpuinfo").read_text()
    assert "HWLOC" not in str(result["warnings"])
    assert result["sets"][0]["cpus"][0] in CPUS
    if platform.machine() == "x86_64":
        flags = set(re.search(r"(?m)^flags.*", cpuinfo)[0].split())
        widest = "avx512" if "avx512f" in flags else "avx2" if {"avx2", "fma"} <= flags else "sse2"
        assert result["vectors"] == widest and result["model"]


def test_only_allowed_cpus_are_used(job):
    last = CPUS[:2][-1]
    confined = (require("taskset"), "-c", last)
    (only,) = as_json(job, before=confined)["sets"]
    assert only["cpus"] == [last]
    refusal = measure(job, "--cores=1,2", before=confined, status=1).stderr
    assert "cannot measure 2 cores: this process's set of CPUs allows 1" in refusal


def test_a_missing_cache_is_absent_with_its_reason(job):
    reason = "the host reports no such cache"
    (only,) = as_json(job, "--cores=1", "--vectors=portable", env=machine(""))["sets"]
    absent = {"value": None, "unit": "B/s", "status": "absent", "reason": reason}
    assert only["ceilings"]["L3"] == absent
    text = measure(job, "--cores=1", "--vectors=portable", "-o", "f", env=machine("")).stdout
    assert f"\nL3 = absent: {reason}\n" in (job.dir / "f").read_text()
    assert "with portable vectors" in text and f"No L3 for 1 core: {reason}." in text
    assert re.search(r"(?m)^double +[\d.]+ \w?FLOP/s\n(.*\n){3}L3 +-\nmemory +[\d.]+ \w?B/s$", text)


def test_threads_that_are_kept_from_their_cpu_make_a_warning(job):
    result = as_json(job, "--cores=1", env={**machine(), **preload("slow_cpu_clock")})
    (warning,) = [line for line in result["warnings"] if "of the time" in line]
    assert int(re.fullmatch(r"the host was busy: .* only (\d+)% of the time.*", warning)[1]) < 50


def test_a_directory_gets_a_file_for_each_host(job):
    for path in ["new/", "new"]:
        measure(job, "--cores=1", "-o", path)
        assert os.listdir(job.dir / "new") == [f"{platform.node()}.ceilings"]
    assert measure(job, "--cores=1", "-o", "-").stdout.startswith("pmtap_ceilings = 1\n")


def test_an_interruption_leaves_the_earlier_file(job):
    (job.dir / "kept").mkdir()
    (job.dir / "kept/f").write_text("earlier")
    options = ["--cores=1", "--time=1000s", "-o", "kept/f"]
    process = job.start(PMTAP, "ceilings", *options, env=machine())
    wait_until(lambda: len(os.listdir(job.dir / "kept")) == 2)
    process.terminate()
    assert process.wait() == -signal.SIGTERM
    assert [path.read_text() for path in (job.dir / "kept").iterdir()] == ["earlier"]


def test_a_file_that_cannot_be_written_is_a_failure(job):
    early = measure(job, "--time=1000s", "-o", "no/such", status=1)
    assert "cannot write no/such: No such file" in early.stderr
    late = measure(job, "--cores=1", "-o", "/dev/full", status=1)
    assert "No space left" in late.stderr and "FLOP/s" in late.stdout


def test_what_cannot_be_measured_is_refused_and_leaves_no_file(job):
    as_json(job, "--cores=1")
    (job.dir / "empty").mkdir()
    foreign = "neon" if platform.machine() == "x86_64" else "sse2"
    error = measure(job, "-o", "empty", "--vectors", foreign, status=1).stderr
    assert re.search(f"does not run the {foreign} kernels; choose from .*portable", error)
    error = measure(job, "-o", "empty", env={"HWLOC_SYNTHETIC": "cor:x"}, status=1).stderr
    assert "hwloc cannot load HWLOC_SYNTHETIC='cor:x'" in error
    elsewhere = {"HWLOC_SYNTHETIC": f"pu:1(indexes={CPUS[-1] + 1})"}
    assert "no CPU that" in measure(job, "-o", "empty", env=elsewhere, status=1).stderr
    assert not os.listdir(job.dir / "empty")


@pytest.mark.parametrize(
    "options, complaint",
    [
        (["--cores=0"], "numbers of cores"),
        (["--cores=many"], "numbers of cores"),
        (["--time=3"], "with its unit"),
        (["--vectors=avx521"], "avx512"),
    ],
)
def test_misuse_is_explained(job, options, complaint):
    assert complaint in measure(job, *options, status=2).stderr
