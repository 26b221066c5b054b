"""Roofline and speed of light of kernels: from known totals, fakes and real captures."""

import csv
import re

import fake_cuda
import fake_rocm
import pytest
from device_recording import MS, DeviceProcess
from pytest import approx
from recording import COUNT, LEVEL
from report_text import words
from roofline_report import G, percents, points, write
from vendor_csv import MI200, captured, dispatch, save

KERNELS = "begin a; repeat 6; kernel k 1000 2000"


def device_process(has_groups=True):
    process = DeviceProcess(ticks=100 * MS)
    gpu = process.device("gpu0", uuid="A")
    if has_groups:
        process.device_metric("load", unit="%", kind=LEVEL)
        process.device_metric("warps", unit="%", kind=LEVEL)
        rate = {"formula": "n / seconds", "unit": "inst/s", "role": "work", "roof": "FP64"}
        process.formula("rate", inputs={"n": "n"}, peak="1e12", **rate)
        traffic = {"formula": "b / seconds", "role": "traffic", "roof": "HBM"}
        process.formula("traffic", inputs={"b": "b"}, peak="1e11", **traffic)
        process.formula("tensor", "load", {"load": "load"}, role="compute-load")
        process.formula("occupancy", "warps", {"warps": "warps"}, role="load")
    return process, gpu


@pytest.mark.parametrize(
    "bytes, load, busiest, finding",
    [
        (9, 5, "FP64", "is bound by memory: 90.0 GB/s is 90% of the HBM roof, at 1.11 inst/B."),
        (1, 75, "tensor", "is bound by compute: tensor is at 75% of its peak."),
        (2, 5, "FP64", "20% of the HBM roof, at 5 inst/B; occupancy is only 12%."),
    ],
)
def test_a_kernel_is_bound_by_its_busiest_unit(job, bytes, load, busiest, finding):
    process, gpu = device_process()
    process.main.begin(0, "solve")
    process.work(gpu, "gemm", 0, 10 * MS)
    process.counters(gpu, "gemm", n=G, b=bytes * 10**8, load=load, warps=12)
    process.main.end(1)
    write(job, process)
    found = points(job)
    assert [point["kind"] for point in found.values()] == ["region", "kernel"]
    for point in found.values():
        assert (point["on"], point["unit"], point["time_ns"]) == ("device", "inst", 10 * MS)
        assert percents(point) == approx([max(10, load), 10 * bytes])
        assert point["compute"]["busiest"] == busiest
    assert finding in words(job)


def test_counts_of_a_region_that_launches_kernels_are_not_the_cpus(job):
    process, gpu = device_process(has_groups=False)
    process.main.begin(0, "solve")
    for name in ("flops", "bytes"):
        process.tally(COUNT, name, [G], up=process.main.stack[-1][0])
    process.work(gpu, "gemm", 0, 10 * MS)
    process.main.end(1)
    write(job, process)
    (point,) = job.report()["runs"][0]["roofline"]["points"]
    rate = point["compute"]["rate"]
    assert (point["on"], rate["value"], rate["status"]) == ("device", approx(100 * G), "estimated")
    assert percents(point) == [None, None]


def imported_kernel(job, *arguments):
    job.pmtap("import", "-o", job.out, *arguments)
    (point,) = points(job).values()
    return point


@pytest.mark.parametrize(
    "name, ns, read", [("vcopy/MI200", 20480, 8389504), ("no_roof/MI300X_A1", 15040, 8403456)]
)
def test_a_real_copy_is_under_the_bandwidth_that_omniperf_states(job, libcsv, name, ns, read):
    workload = captured(f"omniperf/{name}")
    (system,) = csv.DictReader((workload / "sysinfo.csv").read_text().splitlines())
    point = imported_kernel(job, "--dispatch", "0", workload)
    assert point["memory"]["peak"]["value"] == approx(float(system["hbm_bw"]) * G)
    assert point["memory"]["rate"]["value"] == approx((read + 2**23) / ns * G)
    assert (point["intensity"]["value"], point["bound"]) == (0, "memory")


@pytest.mark.parametrize(
    "counter, column",
    [
        ("FMA_F64", "FP64Flops"), ("FMA_F32", "FP32Flops"), ("MFMA_MOPS_F64", "MFMAF64Flops"),
        ("MFMA_MOPS_F32", "MFMAF32Flops"), ("MFMA_MOPS_BF16", "MFMABF16Flops"),
    ],
)
def test_amds_peaks_are_a_little_above_what_omniperf_benchmarked(job, libcsv, counter, column):
    workload = captured("omniperf/vcopy/MI200")
    benchmark = next(csv.DictReader((workload / "roofline.csv").read_text().splitlines()))
    names = re.findall(r"SQ_INSTS_VALU_\w+", (workload / "pmc_perf.csv").read_text())
    counters = {**dict.fromkeys(names, 0), f"SQ_INSTS_VALU_{counter}": 10}
    save(job.dir / "workload/sysinfo.csv", [MI200])
    save(job.dir / "workload/pmc_perf.csv", [dispatch(0, ns=500, **counters)])
    peak = imported_kernel(job, job.dir / "workload")["compute"]["peak"]["value"]
    assert 0.85 < float(benchmark[column]) * G / peak < 1


def test_the_plot_tells_the_vector_roof_from_the_matrix_roof(job, libcsv):
    header = (captured("omniperf/vcopy/MI200") / "pmc_perf.csv").read_text()
    idle = dict.fromkeys(re.findall(r"(?:SQ_INSTS_VALU|TCC_EA)_\w+", header), 0)
    rows = [
        dispatch(number, name, **{**idle, "TCC_EA_RDREQ_sum": 10, f"SQ_INSTS_VALU_{counter}": 10})
        for number, (name, counter) in enumerate([("axpy", "FMA_F64"), ("gemm", "MFMA_MOPS_F64")])
    ]
    save(job.dir / "workload/sysinfo.csv", [MI200])
    save(job.dir / "workload/pmc_perf.csv", rows)
    job.pmtap("import", "-o", job.out, job.dir / "workload")
    page = job.pmtap("report", "--format", "html", job.out).stdout
    roofs = re.findall(r'class="label tick[^>]*>((?:FP64|HBM).*?)<', page)
    assert roofs == ["HBM 1.64 TB/s", "FP64 45.3 TFLOP/s for gemm", "FP64 22.6 TFLOP/s for axpy"]


def test_ascends_cube_load_is_the_one_that_its_profiler_states(job, libcsv):
    capture = captured("ascend/kernel_details_arithmetic.csv")
    tasks = [
        (float(row["aic_total_cycles"]), float(row["aic_mac_fp16_ratio"]))
        for row in csv.DictReader(capture.read_text().splitlines())
        if row["Type"] == "MatMul"
    ]
    stated = sum(cycles * ratio for cycles, ratio in tasks) / sum(cycles for cycles, _ in tasks)
    job.pmtap("import", "-o", job.out, capture)
    point = points(job)["MatMul [AI_CORE]"]
    assert (percents(point)[0], point["bound"]) == (approx(100 * stated, abs=0.01), "compute")


def test_nvidias_roofline_has_the_peaks_of_the_device(job):
    """In a nanosecond, the fake reads 2 bytes of 4, and runs 6 FP32 instructions of 8."""
    fake_cuda.trace(job, KERNELS, nvidia_counters="kernel", nvidia_groups="roofline")
    point = points(job)["k"]
    assert (point["memory"]["peak"]["value"], point["unit"]) == (approx(4 * G), "inst")
    assert percents(point) == approx([75, 50])


def test_a_sampled_device_has_a_speed_of_light(job):
    fake_cuda.trace(job, KERNELS, nvidia_counters="sampling")
    (point,) = points(job).values()
    formulas = job.process()["devices"][0]["formulas"]
    assert (point["kind"], percents(point)[1]) == ("device", formulas["DRAM"]["value"])
    assert "Speed of light of devices" in words(job)


def test_amds_roofline_has_the_published_peaks_of_an_mi300x(job):
    chip = {"FAKE_ROCM_CHIPS": "gfx942"}
    fake_rocm.trace(job, KERNELS, chip, amd_counters="kernel", amd_groups="roofline")
    point = points(job)["k"]
    assert point["memory"]["peak"]["value"] == approx(5.3e12, rel=0.01)
    assert point["compute"]["roof"] == "FP32"
    assert point["compute"]["peak"]["value"] == approx(163.4e12, rel=0.001)
