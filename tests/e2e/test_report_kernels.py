"""Kernels, copies, their counters and formulas in `pmtap report`, from known totals."""

import pytest
from device_recording import MS, DeviceProcess
from harness import regions
from recording import COLLECTIVE, COPY, FILL, LEVEL, OTHER_WORK, Recording
from report_text import row, table, text_of

pytestmark = pytest.mark.usefixtures("demangler")

MEASURED = {"status": "measured"}
FOLDED_ACTIVITIES = 22


def start(**description):
    process = DeviceProcess(ticks=100 * MS, run_id="job", **description)
    return process, process.device("gpu0", uuid=f"U{description.get('rank')}")


def write_solver(job, **description):
    process, gpu = start(**description)
    process.work(gpu, "init", 0, 1 * MS)
    process.main.begin(0, "main").begin(0, "solve")
    process.work(gpu, "_Z4gemmPf", 10 * MS, 12 * MS)
    process.work(gpu, "_Z4gemmPf", 20 * MS, 26 * MS, stream=1)
    process.main.begin(0, "solve")
    process.work(gpu, "allreduce", 30 * MS, 35 * MS, COLLECTIVE)
    process.main.end(1).end(1).begin(1, "load")
    process.work(gpu, "_Z4gemmPf", 40 * MS, 44 * MS)
    process.work(gpu, "upload", 50 * MS, 60 * MS, COPY, values={"bytes": 2 * 10**8})
    process.work(gpu, "clear", 60 * MS, 61 * MS, FILL, values={"bytes": 1000})
    process.work(gpu, "wait", 70 * MS, 90 * MS, OTHER_WORK)
    process.main.end(2).region(2, 3, "think").end(3)
    process.write(job.out)


def test_kernels_are_merged_over_streams_and_regions(job):
    write_solver(job)
    process = job.process()
    assert [each["name"] for each in process["kernels"]] == ["gemm(float*)", "allreduce", "init"]
    assert process["kernels"][0] == {
        "name": "gemm(float*)", "symbol": "_Z4gemmPf", "category": "kernel", "device": "gpu0",
        "calls": 3, "time_ns": 12 * MS, "min_ns": 2 * MS, "max_ns": 6 * MS, "share": 0.12,
        "status": "measured", "metrics": {}, "formulas": {},
    }
    upload, clear = process["copies"]
    assert (upload["bytes"], upload["bytes_per_second"]) == (2 * 10**8, 2 * 10**10)
    assert (clear["category"], clear["bytes"]) == ("fill", 1000)
    text = text_of(job)
    assert row(text, "gemm") == {
        "calls": "3", "total": "12.0 ms", "%kernels": "66.7", "%run": "12.0",
        "per call": "4.00 ms", "max": "6.00 ms",
    }
    assert row(text, "upload")["bandwidth"] == "20.0 GB/s"
    assert row(text, "gpu0/stream 0/wait")["total"] == "20.0 ms" and "/upload" not in text
    assert "gemm has 67% of the kernel time" in text and "most is upload" in text


def test_a_region_has_the_device_time_that_it_and_its_children_launched(job):
    write_solver(job)
    found = regions(job.process())
    assert found["main"]["device"] == {
        "time_ns": 28 * MS, "kernels": 4, "kernel_ns": 17 * MS, "copies": 1, "copy_ns": 10 * MS,
        "fills": 1, "fill_ns": MS, **MEASURED,
    }
    times = {path: region["device"]["time_ns"] // MS for path, region in found.items()}
    assert times == {
        "main": 28, "main/solve": 13, "main/solve/solve": 5, "main/load": 15, "main/think": 0
    }
    assert regions(job.process("--flat"))["solve"]["device"]["time_ns"] == 13 * MS
    text = text_of(job)
    assert (row(text, "total")["device"], row(text, "load")["device"]) == ("29.000", "15.000")
    assert {each["path"]: each["device_ns"] for each in table(job, "regions")}["main"] == "28000000"


def test_root_keeps_what_that_region_launched(job):
    write_solver(job)
    process = job.process("--root", "solve")
    calls = {each["name"]: each["calls"] for each in process["kernels"] + process["copies"]}
    assert calls == {"gemm(float*)": 2, "allreduce": 1}
    assert row(text_of(job, "--root", "solve"), "gemm")["%kernels"] == "61.5"


def test_the_text_has_means_over_the_ranks_that_traced_and_json_sums(job):
    write_solver(job, rank=0, size=3)
    write_solver(job, rank=1, size=3)
    untraced = Recording(2, 3, run_id="job")
    untraced.region("main")
    untraced.write(job.out)
    gemm = job.report()["runs"][0]["kernels"][0]
    assert (gemm["calls"], gemm["time_ns"], gemm["share"]) == (6, 24 * MS, 0.12)
    text = text_of(job)
    assert (row(text, "gemm")["calls"], row(text, "main")["device"]) == ("3", "28.000")
    assert job.report("--rank", "1")["runs"][0]["kernels"][0]["calls"] == 3
    assert [each["device_status"] for each in table(job, "regions")][-1] == "absent"


def write_counted(job, **description):
    """Traffic is measured in 2 of the 4 calls of gemm, and nothing in those of scale."""
    process, gpu = start(**description)
    process.device_metric("traffic", unit="B", scale=2)
    process.device_metric("occupancy", unit="%", kind=LEVEL)
    process.device_metric("flops", status=-3, reason="needs permission")
    process.formula("rate", "t / seconds", {"t": "traffic"}, unit="B/s", help="Bytes moved")
    process.formula("intensity", "f / t", {"f": "flops", "t": "traffic"})
    process.formula("undefined", "t / (t - t)", {"t": "traffic"})
    process.formula("elsewhere", "c", {"c": "cycles"})
    process.main.begin(0, "main").begin(0, "solve")
    for call, occupancy in enumerate([10, 20, 30, 40]):
        process.work(gpu, "gemm", call * MS, (call + 1) * MS)
        process.counters(gpu, "gemm", occupancy=occupancy, **{"traffic": 500} if call % 2 else {})
    process.main.end(1)
    process.work(gpu, "scale", 10 * MS, 11 * MS)
    process.main.end(2)
    process.write(job.out)


def test_counters_that_take_turns_are_scaled_and_marked(job):
    write_counted(job)
    gemm, scale = job.process()["kernels"]
    traffic = gemm["metrics"]["traffic"]
    assert (traffic["value"], traffic["status"], traffic["coverage"]) == (4000, "estimated", 0.5)
    assert gemm["metrics"]["occupancy"] == {"value": 25, **MEASURED}
    assert scale["metrics"]["traffic"]["value"] is None
    assert "not measured in any" in scale["metrics"]["traffic"]["reason"]
    found = regions(job.process())
    assert found["main/solve"]["metrics"]["traffic"] == traffic
    assert found["main"]["metrics"]["traffic"]["coverage"] == 0.4
    assert "flops" not in found["main"]["metrics"]


def test_a_formula_is_as_sure_as_its_inputs(job):
    write_counted(job)
    process = job.process()
    formulas = process["kernels"][0]["formulas"]
    assert formulas.keys() == {"rate", "intensity", "undefined"}
    assert (formulas["rate"]["value"], formulas["rate"]["coverage"]) == (10**6, 0.5)
    assert formulas["intensity"] == dict(value=None, status="absent", reason="needs permission")
    assert "division by zero" in formulas["undefined"]["reason"]
    assert regions(process)["main/solve"]["formulas"]["rate"]["value"] == 10**6
    described = process["formulas"]["rate"]
    assert described == dict(formula="t / seconds", unit="B/s", help="Bytes moved")
    gemm = table(job, "kernels")[0]
    assert (gemm["value:traffic"], gemm["formula:rate"]) == ("4000", "1000000")
    assert (gemm["formula:intensity"], gemm["formula_status:intensity"]) == ("", "absent")


def test_the_text_leaves_inputs_to_all(job):
    write_counted(job)
    text = text_of(job)
    cells = row(text, "gemm")
    assert (cells["rate"], cells["intensity"], cells["occupancy"]) == ("~1.00 MB/s", "-", "25 %")
    assert "traffic" not in text and "rate = Bytes moved." in text
    assert "Not measured: flops (needs permission)" in text
    assert row(text_of(job, "--all"), "gemm")["traffic"] == "~4.00 kB"


def test_counters_of_one_rank_stand_for_the_others(job):
    write_counted(job, rank=0, size=2)
    process, gpu = start(rank=1, size=2)
    process.work(gpu, "gemm", 0, 4 * MS)
    process.write(job.out)
    traffic = job.report()["runs"][0]["kernels"][0]["metrics"]["traffic"]
    assert (traffic["value"], traffic["coverage"]) == (5000, 0.4)


def test_a_measured_region_adds_its_children_and_not_its_kernels(job):
    process, gpu = start()
    process.device_metric("occupancy", kind=LEVEL)
    process.main.begin(0, "main")
    process.counters(gpu, 0, ns=3000, traffic=100, occupancy=10)
    process.main.begin(0, "solve")
    process.work(gpu, "gemm", 0, MS, values={"traffic": 7})
    process.counters(gpu, 0, ns=500, traffic=20, occupancy=50)
    process.counters(gpu, 0, ns=500, occupancy=50)
    process.main.end(1).end(1)
    process.write(job.out)
    reported = job.process()
    main, solve = (region["metrics"] for region in reported["regions"])
    assert (solve["traffic"]["value"], solve["traffic"]["coverage"]) == (40, 0.5)
    assert (main["traffic"]["value"], main["occupancy"]["value"]) == (140, 20)
    assert [each["name"] for each in reported["activities"] + reported["kernels"]] == ["gemm"] * 2


def test_counters_without_tracing_have_no_time(job):
    process, gpu = start()
    process.formula("rate", "t / seconds", {"t": "traffic"})
    process.counters(gpu, "gemm", traffic=5)
    process.write(job.out)
    (gemm,) = job.process()["kernels"]
    assert (gemm["calls"], gemm["time_ns"], gemm["share"]) == (None, None, None)
    assert (gemm["metrics"]["traffic"]["value"], gemm["formulas"]["rate"]["value"]) == (5, None)
    assert row(text_of(job), "gemm")["calls"] == "-"


def test_formulas_take_thread_counters_of_their_own_backend(job):
    recording = Recording()
    recording.counter("cycles")
    recording.counter("cycles", by="other")
    recording.formula("clock", "c / seconds", {"c": "cycles"}, by="other", unit="Hz", group="a")
    recording.formula("clock", "2 * c", {"c": "cycles"}, by="cpu", group="b")
    recording.region("solve", ticks=2 * MS, values=[7, 6 * MS])
    recording.write(job.out)
    formulas = regions(job.process())["solve"]["formulas"]
    assert sorted(each["value"] for each in formulas.values()) == [14, 3 * 10**9]
    assert "3.00 GHz" in row(text_of(job), "solve").values()


def test_losses_make_device_time_an_estimate(job):
    process, gpu = start()
    process.main.begin(0, "solve")
    process.work(gpu, "gemm", 0, MS)
    process.main.end(1)
    process.loss(FOLDED_ACTIVITIES, 3)
    process.write(job.out)
    assert "max_paths" in regions(job.process())["solve"]["device"]["reason"]
    assert row(text_of(job), "gemm")["total"] == "~1.00 ms"


def write_kernels(job, names):
    process, gpu = start()
    for index, name in enumerate(names):
        process.work(gpu, name, 0, MS - index)
    process.write(job.out)


def labels_in(text):
    block = next(block for block in text.split("\n\n") if block.startswith("Kernels"))
    return [line.split("  ")[0] for line in block.splitlines()[1:]]


ELEMENTWISE = "_ZN2at6native29vectorized_elementwise_kernelILi4E{}St5arrayIPcLm2EEEEviT0_T1_"
GELU = "ZZZNS0_18GeluCUDAKernelImplERNS_18TensorIteratorBaseEENKUlvE0_clEvENKUlvE{}_clEvEUl{}E_"
LONG_NAMES = {
    "_ZN2ns5scaleIfEEvPT_": "ns::scale<float>",
    "_ZN12_GLOBAL__N_14fillEPf": "(anonymous namespace)::fill",
    "_Z4axpyPf": "axpy(float*)",
    "_Z4axpyPd": "axpy(double*)",
    "_ZN2at6native13reduce_kernelILi512ELi1ENS0_8ReduceOpIfNS0_7MeanOpsIffffEEjfLi4EEEEEvT1_":
        "reduce_kernel<512, 1, ReduceOp<..>>",
    ELEMENTWISE.format("NS0_15CUDAFunctor_addIfEE"): "CUDAFunctor_add",
    ELEMENTWISE.format(GELU.format(0, "f")): "...float",
    ELEMENTWISE.format(GELU.format(1, "d")): "...double",
    "x" * 60 + "_tile128_" + "y" * 60: "tile128",
    "x" * 60 + "_tile256_" + "y" * 60: "tile256",
    "_ZN2at4hugeI" + "N1a1bIiEE" * 200 + "EEvv": "huge<",
    "_Znot a symbol": "_Znot a symbol",
}


@pytest.mark.parametrize("width", [40, 100])
def test_long_names_are_shortened_and_stay_distinct(job, width):
    write_kernels(job, LONG_NAMES)
    text = text_of(job, width=width)
    labels = labels_in(text)
    assert len(set(labels)) == len(LONG_NAMES)
    assert all(len(line) <= width for line in text.splitlines() if "pmtap export" not in line)
    if width == 100:
        assert labels[:5] == list(LONG_NAMES.values())[:5]
        assert all(part in label for part, label in zip(LONG_NAMES.values(), labels))
    kernels = job.process()["kernels"]
    assert [each["symbol"] for each in kernels] == list(LONG_NAMES)
    assert kernels[0]["name"] == "void ns::scale<float>(float*)"


@pytest.mark.parametrize("argument, label", [
    ("at::wrap<at::CUDAFunctor_add<c10::BFloat16> >(Iterator&)::{lambda(int)#1}",
     "elementwise_kernel<..CUDAFunctor_add<BFloat16>..>"),
    ("at::BinaryFunctor<float, at::threshold<float>(Iterator&)::{lambda(float)#1}>",
     "elementwise_kernel<..threshold<float>..>"),
    ("at::a_function_with_a_long_name_of_its_own(Iterator&)::{lambda()#3}::operator()() const",
     "elementwise...<..a_function_with_a_long_name_of_its_own..>"),
])
def test_a_generic_kernel_is_known_by_its_operation(job, argument, label):
    name = f"void at::elementwise_kernel<128, {argument}, std::array<char*, 3> >(int)"
    write_kernels(job, [name])
    assert labels_in(text_of(job, width=102)) == [label]


def test_a_symbol_that_expands_without_end_does_no_harm(job):
    """Each parameter is a pair of the one before, which is 2 ** 35 times the first."""
    doubling = "".join(f"S_IS{index}_S{index}_E" for index in "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY")
    names = ["_Z1f1pIiiE" + doubling, "_Z1f" + "P" * 4000 + "i", b"_Z1f\0\x1b\xff", "_Z4gemmPf"]
    write_kernels(job, names)
    found = [each["name"] for each in job.process()["kernels"]]
    assert found == [*names[:2], "_Z1f\0\x1b\\xff", "gemm(float*)"]
    assert "\x1b" not in text_of(job)


def test_many_kernels_are_folded(job):
    write_kernels(job, [f"kernel{index}" for index in range(40)])
    assert row(text_of(job), "25 more")["calls"] == "25"
    assert len(labels_in(text_of(job, "--all"))) == 40


def test_table_needs_csv(job):
    write_kernels(job, ["gemm"])
    assert "--format csv" in job.pmtap("report", "--table", "steps", job.out, status=2).stderr
    assert "'nothing'" in job.pmtap("report", "--table", "nothing", job.out, status=2).stderr
