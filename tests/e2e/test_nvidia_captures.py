"""What an H100 gave for tests/gpu/known.cu; see tests/captures/README.md."""

import lzma

import pytest
from fake_cuda import trace
from harness import ROOT

CAPTURES = ROOT / "tests/captures"
GIB = 1 << 30


def unpack(job, name):
    (job.dir / name).write_bytes(lzma.decompress((CAPTURES / f"{name}.xz").read_bytes()))
    return job.dir / name


def test_the_speed_of_light_of_a_copy_and_of_multiply_adds(job):
    script = "begin a; kernel copy 1000; kernel copy 1000; kernel fma 1000; end a"
    env = {"FAKE_CUPTI_IMAGE": unpack(job, "h100.counters")}
    kernels = trace(job, script, env, nvidia_counters="kernel").kernels
    for metric in "dram__bytes_read.sum", "dram__bytes_write.sum":
        assert kernels["copy"]["metrics"][metric]["value"] == pytest.approx(2 * GIB, rel=0.01)
    copy, fma = (
        {title: each["value"] for title, each in kernels[name]["formulas"].items()}
        for name in ("copy", "fma")
    )
    # The card's memory peaks at 3.35 TB/s.
    assert copy["DRAM"] == pytest.approx(100 * copy["DRAM rate"] / 3.35e12, rel=0.01)
    assert (round(copy["DRAM"]), copy["FP64"], copy["tensor"]) == (90, 0, 0)
    assert (round(fma["DRAM"]), round(fma["FP64"]), fma["tensor"]) == (0, 97, 0)
