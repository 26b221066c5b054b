"""pmtap import on Ascend's op_summary and kernel_details."""

import csv

import pytest
from vendor_csv import captured, imported, kernels, refusal, save, task, values

pytestmark = pytest.mark.usefixtures("libcsv")


def test_the_vendors_own_totals(job):
    got = kernels(imported(job, captured("ascend/kernel_details_pipe.csv")))
    with open(captured("ascend/op_statistic_pipe.csv"), newline="") as file:
        totals = list(csv.DictReader(file))
    assert len(totals) == 33
    all_ns = sum(kernel["time_ns"] for kernel in got.values() if kernel["category"] == "kernel")
    for row in totals:
        kernel = got.pop(f"{row['OP Type']} [{row['Core Type']}]")
        assert kernel["calls"] == int(row["Count"])
        assert kernel["time_ns"] == pytest.approx(1000 * float(row["Total Time(us)"]), abs=10)
        assert kernel["min_ns"] == round(1000 * float(row["Min Time(us)"]))
        assert kernel["max_ns"] == round(1000 * float(row["Max Time(us)"]))
        assert 100 * kernel["time_ns"] / all_ns == pytest.approx(float(row["Ratio(%)"]), abs=0.001)
    assert [(kernel["category"], kernel["calls"]) for kernel in got.values()] == [("collective", 4)]


@pytest.mark.parametrize(
    "name, calls, ns, cube_cycles, vector_cycles",
    [
        ("pipe", 191, 114865613, 99510293, 440496394),
        ("arithmetic", 591, 396807040, 624768004, 2816735101),
    ],
)
def test_real_sums(job, name, calls, ns, cube_cycles, vector_cycles):
    got = imported(job, captured(f"ascend/kernel_details_{name}.csv"))["kernels"]
    assert sum(kernel["calls"] for kernel in got) == calls
    assert sum(kernel["time_ns"] for kernel in got) == ns
    assert sum(values(kernel).get("aic_total_cycles", 0) for kernel in got) == cube_cycles
    assert sum(values(kernel).get("aiv_total_cycles", 0) for kernel in got) == vector_cycles


def test_the_text_gives_the_pipelines_shares_and_leaves_their_counters_to_all(job):
    got = kernels(imported(job, captured("ascend/kernel_details_pipe.csv")))
    with open(captured("ascend/kernel_details_pipe.csv"), newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["Type"] == "Conv2D"]
    busy = sum(float(row["aic_mac_ratio"]) * float(row["aicore_time(us)"]) for row in rows)
    share = 100 * busy / sum(float(row["aicore_time(us)"]) for row in rows)
    formulas = got["Conv2D [AI_CORE]"]["formulas"]
    assert formulas["cube"]["value"] == pytest.approx(share, rel=0.01)
    assert formulas["vector"]["status"] == "absent"
    text = job.pmtap("report", job.out).stdout
    assert "cube load" in text and "aic_mac_ratio" not in text
    assert "aic_mac_ratio" in job.pmtap("report", "--all", job.out).stdout


def test_sums_levels_and_absences(job):
    nothing = dict.fromkeys(["Stream ID", "aic_total_cycles", "aic_mac_time(us)"], "N/A")
    rows = [
        task(0, **{"aic_l2_read_bw(GB/s)": "2.5"}),
        task(1, aic_mac_ratio="0.25", **{"aic_l2_read_bw(GB/s)": "3.5"}),
        task(2, "Add", "AI_VECTOR_CORE", aic_total_cycles=0, aic_mac_ratio="0.0"),
        task(3, "hcom_allReduce_", "HCCL", aic_mac_ratio="N/A", **nothing),
        task(4, "hcom_send_", "COMMUNICATION", aic_mac_ratio="N/A", **nothing),
    ]
    got = kernels(imported(job, save(job.dir / "op_summary.csv", rows)))
    assert values(got["MatMul [AI_CORE]"]) == {
        "aic_total_cycles": 3600,
        "aic_mac_time": 8500,
        "aic_mac_ratio": 0.375,
        "aic_l2_read_bw": 3e9,
    }
    assert values(got["Add [AI_VECTOR_CORE]"]) == {"aic_total_cycles": 0, "aic_mac_time": 4250}
    for name in ["hcom_allReduce_ [HCCL]", "hcom_send_ [COMMUNICATION]"]:
        assert (got[name]["category"], values(got[name])) == ("collective", {})


def test_times_keep_every_nanosecond(job):
    """A double has steps of 250 ns here."""
    rows = [task(0, us="0.001"), task(0, us="0.003")]
    rows[1]["Task Start Time(us)"] = rows[0]["Task Start Time(us)"].replace(".212", ".219")
    (device,) = imported(job, save(job.dir / "op_summary.csv", rows))["devices"]
    assert (device["split"]["busy_ns"], device["split"]["idle_ns"]) == (4, 6)


def test_names_and_a_users_group(job):
    path = save(job.dir / "op_summary.csv", [task(0), task(1, device=5), task(2, "N/A")])
    got = imported(job, path)["kernels"]
    assert sorted((kernel["name"], kernel["device"]) for kernel in got) == [
        ("MatMul [AI_CORE]", "npu0"),
        ("MatMul [AI_CORE]", "npu5"),
        ("N/A_2", "npu0"),
    ]
    group = save(
        job.dir / "cube.group",
        "[events]\nmac = aic_mac_time\nns = duration_ns\n[cube]\nformula = mac / ns\n",
    )
    got = kernels(imported(job, "--by=operator", "--groups", group, path))
    assert sorted(got) == ["MatMul_0", "MatMul_1", "N/A_2"]
    assert values(got["MatMul_0"])["cube"] == pytest.approx(4.25 / 10.125)


def test_slices_of_the_latest_export(job):
    output = job.dir / "PROF_000001_20250109_abc" / "mindstudio_profiler_output"
    for number in range(11):
        save(output / f"op_summary_slice_{number}_20250109120000.csv", [task(number, "Old")])
        save(output / f"op_summary_slice_{number}_202501091300{number:02}.csv", [task(number)])
    process = imported(job, output.parent)
    assert [(k["name"], k["calls"]) for k in process["kernels"]] == [("MatMul [AI_CORE]", 11)]
    for path in output.glob("op_summary_slice_4_*"):
        path.unlink()
    assert "slice 4 of op_summary is missing" in imported(job, output)["stderr"]


def test_a_lone_later_slice(job):
    path = save(job.dir / "export/op_summary_slice_1_20250109120000.csv", [task(0)])
    assert "slice 0 of op_summary is missing" in imported(job, path.parent)["stderr"]
    assert imported(job, path)["stderr"] == ""


@pytest.mark.parametrize("stem", ["op_summary_20250109120000", "op_summary_slice_0_20250109120000"])
def test_a_copy_beside_a_summary_is_not_a_slice(job, stem):
    for name in (f"{stem}.csv", f"{stem}_edited.csv"):
        save(job.dir / "export" / name, [task(0)])
    assert "are not slices of one export" in refusal(job, "export")


def test_an_earlier_export_that_differs_is_named(job):
    earlier = save(job.dir / "export/op_summary_20250109120000.csv", [task(0)])
    save(job.dir / "export/op_summary_20250109130000.csv", [task(0)])
    assert imported(job, "export")["stderr"] == ""
    save(earlier, [task(0), task(1)])
    assert f"{earlier.name}: it is left out" in imported(job, "export")["stderr"]


def test_torchs_copy_is_not_counted_twice(job):
    rank = job.dir / "rank0_ascend_pt"
    save(rank / "ASCEND_PROFILER_OUTPUT/kernel_details.csv", [task(0)])
    save(rank / "PROF_000001_1/mindstudio_profiler_output/op_summary_20250109120000.csv", [task(0)])
    assert imported(job, rank)["kernels"][0]["calls"] == 1


def test_what_is_not_an_export_yet(job):
    (job.dir / "raw/PROF_000001_1/device_0/data").mkdir(parents=True)
    assert "msprof --export=on" in refusal(job, job.dir / "raw")
    path = save(job.dir / "op_statistic.csv", "OP Type,Core Type,Count,Total Time(us)\nA,B,1,2\n")
    assert "these are totals" in refusal(job, path)
