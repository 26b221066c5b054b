"""pmtap import on rocprof's counters, with the amd backend's groups."""

import pytest
from vendor_csv import (
    MI200,
    captured,
    collection,
    dispatch,
    imported,
    kernels,
    refusal,
    save,
    values,
)

pytestmark = pytest.mark.usefixtures("libcsv")

FLOP_COUNTERS = {
    f"SQ_INSTS_VALU_{operation}_{precision}": count * weight
    for precision, weight in [("F16", 1), ("F32", 100), ("F64", 10000)]
    for operation, count in [("ADD", 1), ("MUL", 2), ("TRANS", 3), ("FMA", 5), ("MFMA_MOPS", 7)]
} | {"SQ_INSTS_VALU_MFMA_MOPS_BF16": 11, "SQ_INSTS_VALU_MFMA_MOPS_F8": 13}


def workload(job, sysinfo=MI200, **passes):
    for name, content in {"sysinfo": [sysinfo], **passes}.items():
        save(job.dir / "workload" / f"{name}.csv", content)
    return job.dir / "workload"


@pytest.mark.parametrize(
    "name, xcds, ns, read, hit_rate, valu, waves_across_passes, waves",
    [
        ("vcopy/MI200", 1, 20480, 8389504, 35.7496, 5.3466, 1520.42, 1602.04),
        ("no_roof/MI300X_A1", 8, 15040, 8403456, 33.5040, 0.1007, 464.22, 2626.13),
    ],
)
def test_real_workload(job, name, xcds, ns, read, hit_rate, valu, waves_across_passes, waves):
    (kernel,) = imported(job, "--dispatch", "0", captured(f"omniperf/{name}"))["kernels"]
    got = values(kernel)
    assert (kernel["name"], kernel["calls"], kernel["time_ns"]) == (
        "vecCopy(double*, double*, double*, int, int)",
        1,
        ns,
    )
    assert (got["HBM read"], got["HBM written"], got["FP64 rate"]) == (read, 8 * 1048576, 0)
    assert (round(got["L2 hit rate"], 4), round(got["VALU"], 4)) == (hit_rate, valu)
    assert round(got["resident waves"], 2) == waves
    across_passes = got["SQ_LEVEL_WAVES_ACCUM"] / (got["GRBM_GUI_ACTIVE"] / xcds)
    assert round(across_passes, 2) == waves_across_passes


@pytest.mark.parametrize("arch, ea, fp8", [("gfx90a", "EA", 0), ("gfx942", "EA0", 13)])
def test_flops_and_intensity(job, arch, ea, fp8):
    traffic = {"RDREQ": 100, "RDREQ_32B": 10, "WRREQ": 50, "WRREQ_64B": 20}
    counters = {f"TCC_{ea}_{name}_sum": count for name, count in traffic.items()}
    rows = [dispatch(n, ns=500, TCC_BUBBLE_sum=30, **counters, **FLOP_COUNTERS) for n in (0, 1)]
    process = imported(job, workload(job, {**MI200, "gpu_arch": arch}, pmc_perf=rows))
    got = values(kernels(process)["scale"])
    each_precision = 64 * (1 + 2 + 3 + 2 * 5) + 512 * 7
    flops = each_precision * 10101 + 512 * (11 + fp8)
    read = 32 * 10 + 64 * 90 + (64 * 30 if arch == "gfx942" else 0)
    assert (got["FLOPs"], got["HBM read"], got["HBM written"]) == (2 * flops, 2 * read, 2 * 2240)
    assert got["FP64 rate"] == pytest.approx(each_precision * 10000 / 500e-9)
    assert got["FP64 of peak"] == pytest.approx(100 * got["FP64 rate"] / (1700e6 * 104 * 256))
    assert got["intensity"] == pytest.approx(flops / (read + 2240))
    assert (process["host"], process["devices"][0]["model"]) == ("node7", "MI200")
    assert "warning" not in process["stderr"]


def test_a_ratio_is_taken_within_one_pass(job):
    level = {"SQ_ACCUM_PREV_HIRES": 6000, "GRBM_GUI_ACTIVE": 20, "SQ_LEVEL_WAVES": 0}
    reads = {"TCC_EA_RDREQ_sum": 100, "TCC_EA_RDREQ_32B_sum": 0}
    path = workload(
        job,
        pmc_perf=[dispatch(0, ns=1000, GRBM_GUI_ACTIVE=100, **reads)],
        pmc_perf_0=[dispatch(0, ns=4000, **reads)],
        SQ_LEVEL_WAVES=[dispatch(0, **level)],
        SQ_INST_LEVEL_LDS=[dispatch(0, SQ_INST_LEVEL_LDS=0, SQ_ACCUM_PREV_HIRES=77)],
    )
    got = values(kernels(imported(job, path))["scale"])
    assert (got["resident waves"], got["SQ_INST_LEVEL_LDS_ACCUM"]) == (300, 77)
    assert (got["GRBM_GUI_ACTIVE"], got["GRBM_GUI_ACTIVE (SQ_LEVEL_WAVES)"]) == (100, 20)
    assert got["HBM read rate"] == pytest.approx(6400 / 4000e-9)


def test_a_ratio_across_passes_is_named(job):
    hits, misses = [dispatch(0, TCC_HIT_sum=1)], [dispatch(0, TCC_MISS_sum=3)]
    process = imported(job, workload(job, pmc_perf_0=hits, pmc_perf_1=misses))
    assert values(kernels(process)["scale"])["L2 hit rate"] == 25
    assert "different runs of the program: L2 hit rate" in process["stderr"]


@pytest.mark.parametrize("empty", ["", "Dispatch_ID,Kernel_Name,Start_Timestamp,End_Timestamp\n"])
@pytest.mark.parametrize("name", ["pmc_perf", "pmc_perf_1"])
def test_an_empty_pass_leaves_the_others_alone(job, name, empty):
    path = workload(
        job,
        pmc_perf_0=[dispatch(0, "a", SQ_WAVES=1), dispatch(1, "b", SQ_WAVES=2)],
        pmc_perf_2=[dispatch(0, "a", SQ_INSTS=10), dispatch(1, "b", SQ_INSTS=20)],
        **{name: empty},
    )
    process = imported(job, path)
    assert {name: values(kernel) for name, kernel in kernels(process).items()} == {
        "a": {"SQ_WAVES": 1, "SQ_INSTS": 10},
        "b": {"SQ_WAVES": 2, "SQ_INSTS": 20},
    }
    assert f"{name}.csv: the pass is empty" in process["stderr"]


def test_passes_are_paired_by_kernel_and_not_by_row(job):
    order = [(0, "a"), (1, "a"), (2, "b"), (3, "a")]
    path = workload(
        job,
        pmc_perf_0=[dispatch(n, name, SQ_INSTS=10 + n) for n, name in order if n != 1],
        pmc_perf_1=[dispatch(n, name, SQ_WAVES=1) for n, name in order],
        pmc_perf_2=[dispatch(n, name, SQ_ITEMS=20 + n) for n, name in enumerate("baaa")],
    )
    for number, expected in [
        (1, {"SQ_WAVES": 1, "SQ_ITEMS": 22}),
        (2, {"SQ_WAVES": 1, "SQ_ITEMS": 20, "SQ_INSTS": 12}),
        (3, {"SQ_WAVES": 1, "SQ_ITEMS": 23, "SQ_INSTS": 13}),
    ]:
        assert values(imported(job, "--dispatch", number, path)["kernels"][0]) == expected
    process = imported(job, path)
    reading = kernels(process)["a"]["metrics"]["SQ_INSTS"]
    assert (reading["value"], reading["status"]) == (pytest.approx(23 * 3 / 2), "estimated")
    assert "pmc_perf_0.csv: 3 of its 3 dispatches match the 4" in process["stderr"]


def test_instances_are_summed_unless_the_file_has_their_sum(job):
    counters = {"TCC_HIT[0]": 1, "TCC_MISS[0]": 9, "TCC_HIT[1]": 2, "TCC_MISS_sum": 5}
    partial = {"TCC_REQ[0]": "", "TCC_REQ[1]": 4}
    path = workload(job, pmc_perf=[dispatch(0, Wave_Size_1=64, **counters, **partial)])
    got = values(kernels(imported(job, path))["scale"])
    assert got == {"TCC_HIT_sum": 3, "TCC_MISS_sum": 5, "L2 hit rate": 37.5}


def test_the_first_rocprofs_columns(job):
    path = save(
        job.dir / "results.csv",
        "Index,KernelName,gpu-id,queue-id,pid,grd,wgr,sig,FETCH_SIZE,VALUBusy,BeginNs,EndNs\n"
        "0,scale.kd,1,0,77,64,64,0x0,8,30,1000,1500\n"
        "1,scale.kd,1,0,77,64,64,0x0,8,50,2000,2500\n",
    )
    process = imported(job, path)
    assert values(kernels(process)["scale"]) == {"FETCH_SIZE": 16, "VALUBusy": 40}
    assert process["pid"] == 77
    assert "name it with --arch" in process["stderr"]


def test_named_groups_say_what_they_lack(job):
    counters = {"TCC_EA_RDREQ_sum": 2, "TCC_EA_RDREQ_32B_sum": 1, "SQ_WAVES": 1}
    path = save(job.dir / "alone.csv", [dispatch(0, **counters)])
    assert "unknown group 'memory'; the files do not name the GPU" in refusal(
        job, "--groups", "memory", path
    )
    assert "there is no dispatch 9" in refusal(job, "--dispatch", "9", path)
    kernel = kernels(imported(job, "--groups", "memory", "--arch", "gfx90a", path))["scale"]
    assert values(kernel)["HBM read"] == 96
    assert "SQ_WAVES" not in kernel["metrics"]
    assert "HBM written" not in values(kernel)


def test_rocprofv3_passes_with_their_agents(job):
    agents = [
        {"Node_Id": node, "Logical_Node_Id": node, "Agent_Type": kind, "Num_Xcc": xcds}
        | {"Cu_Count": cus, "Name": name, "Product_Name": product}
        for node, kind, xcds, cus, name, product in [
            (0, "CPU", 1, 96, "EPYC", "EPYC"),
            (2, "GPU", 8, 304, "gfx942", "MI300X"),
            (3, "GPU", 1, 38, "gfx942", "MI300X"),
        ]
    ]
    busy = {"GRBM_GUI_ACTIVE": 8000, "SQ_ACTIVE_INST_VALU": 152000}
    cache = {"TCC_HIT_sum": 0, "TCC_MISS_sum": 4, "OccupancyPercent": 0.25}
    for number, counters in [(1, busy), (2, cache)]:
        rows = collection(1, "f<a, b>", **counters) + collection(2, "f<a, b>", **counters)
        rows += collection(3, "g", agent=3, **counters)
        save(job.dir / f"v3/pmc_{number}/node7/{number}_counter_collection.csv", rows)
        save(job.dir / f"v3/pmc_{number}/node7/{number}_agent_info.csv", agents)
    process = imported(job, job.dir / "v3")
    f, g = kernels(process)["f<a, b>"], kernels(process)["g"]
    assert (f["calls"], f["time_ns"], f["device"], g["device"]) == (2, 2000, "gpu2", "gpu3")
    assert (values(f)["VALU"], values(g)["VALU"]) == (50, 50)
    expected = {"L2 hit rate": 0, "TCC_MISS_sum": 8, "OccupancyPercent": 0.25}
    assert expected.items() <= values(f).items()


def test_rocprofv3_rows_that_were_sorted_or_doubled(job):
    rows = collection(1, SQ_WAVES=1, SQ_INSTS=2) + collection(2, SQ_WAVES=1, SQ_INSTS=2)
    path = job.dir / "1_counter_collection.csv"
    by_counter = sorted(rows, key=lambda row: row["Counter_Name"])
    assert ":4: the rows of dispatch 1 are apart" in refusal(job, save(path, by_counter))
    assert ":3: 'SQ_WAVES' in the column Counter_Name comes twice" in refusal(
        job, save(path, rows[:1] + rows)
    )


def test_an_arch_that_the_files_contradict(job):
    save(job.dir / "work/sysinfo.csv", [MI200])
    path = save(job.dir / "work/pmc_perf.csv", [dispatch(0, SQ_WAVES=1)])
    assert imported(job, "--arch", "gfx90a", path)["stderr"] == ""
    assert "the files are from a gfx90a" in imported(job, "--arch", "gfx942", path)["stderr"]
