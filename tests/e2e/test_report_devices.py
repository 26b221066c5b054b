"""Devices, their energy and the split of steps in `pmtap report`, from known timelines."""

import re

import pytest
from device_recording import MS, DeviceProcess
from harness import regions
from pytest import approx
from recording import COPY, FILL, LEVEL, RECOVERED
from report_text import row, table, text_of
from timeline_recording import ACTIVE, IDLE

BUFFER_RECORDS, VENDOR_RECORDS = 1, 17


def start(uuid="A", **description):
    process = DeviceProcess(**{"ticks": 100 * MS, "run_id": "job", **description})
    return process, process.device("gpu0", uuid=uuid, model="Card")


def work(process, gpu, begin_ms, end_ms, *category, **more):
    process.work(gpu, "work", begin_ms * MS, end_ms * MS, *category, **more)


def samples(process, gpu, name, by_ms, **more):
    process.samples(gpu, name, {ms * MS: word for ms, word in by_ms.items()}, **more)


def in_ms(split):
    return [split[key] / MS for key in ("time_ns", "busy_ns", "copying_ns", "idle_ns")]


def joules(process):
    found = {path: region["energy"]["value"] for path, region in regions(process).items()}
    return {**found, "outside": process["energy_outside_regions"]["value"]}


def write_steps(job, change=None, **description):
    """Activities come newest first, overlap, and cross the end of a step."""
    process, gpu = start(**description)
    work(process, gpu, 60, 70, FILL)
    work(process, gpu, 35, 50)
    work(process, gpu, 15, 30, COPY, stream=2)
    work(process, gpu, 10, 20, stream=1)
    work(process, gpu, 5, 15)
    process.end_steps(0, 40 * MS, 90 * MS, 100 * MS)
    if change:
        change(process, gpu)
    process.write(job.out)


def test_a_step_is_split_into_busy_copying_and_idle(job):
    write_steps(job)
    (device,) = job.process()["devices"]
    steps = device["steps"]
    assert [in_ms(step) for step in steps["each"]] == [
        [40, 20, 10, 10], [50, 20, 0, 30], [10, 0, 0, 10]
    ]
    assert (steps["status"], steps["count"], steps["slowest"]["step"]) == ("measured", 3, 1)
    assert in_ms(steps) == in_ms(device["split"]) == [100, 40, 10, 50]
    text = text_of(job)
    assert row(text, "step 0") == {
        "time": "40.0 ms", "busy": "20.0 ms", "copying": "10.0 ms", "idle": "10.0 ms",
        "%busy": "50.0", "%copy": "25.0", "%idle": "25.0",
    }
    assert "gpu0 is idle for 67% of the mean step after the first." in text
    assert [each["idle_ns"] for each in table(job, "steps")] == ["10000000", "30000000", "10000000"]


def test_many_steps_are_summed_up(job):
    process, gpu = start(ticks=2000 * MS)
    work(process, gpu, 0, 1200)
    process.end_steps(*range(0, 1100 * MS, MS), 1500 * MS)
    process.write(job.out)
    steps = job.process()["devices"][0]["steps"]
    assert (steps["count"], len(steps["each"])) == (1100, 1024)
    assert in_ms(steps["slowest"]) == [401, 101, 0, 300]
    text = text_of(job)
    assert row(text, "mean of 1099 after the first")["%busy"] == "80.0" and "step 2" not in text
    assert row(text, "first: step 0")["%busy"] == "100.0"
    assert row(text, "slowest: step 1099")["idle"] == "300 ms"


def test_a_first_step_that_holds_the_start_up_is_kept_apart(job):
    process, gpu = start(ticks=1100 * MS)
    for begin in range(1000, 1100, 10):
        work(process, gpu, begin, begin + 9)
    process.end_steps(0, *range(1010 * MS, 1101 * MS, 10 * MS))
    process.write(job.out)
    text = text_of(job)
    assert row(text, "mean of 9 after the first")["%idle"] == "10.0" and "is idle" not in text
    assert row(text, "first and slowest: step 0")["time"] == "1.01 s"
    assert not row(text, "slowest: step 0")


def test_without_steps_idle_time_is_also_given_between_the_kernels(job):
    process, gpu = start()
    work(process, gpu, 0, 5, COPY)
    work(process, gpu, 50, 60)
    work(process, gpu, 80, 90)
    process.write(job.out)
    assert (
        "gpu0 is idle for 50% of the time from the first kernel to the last, and 75% of the run."
    ) in text_of(job)


def test_a_device_that_worked_is_not_said_to_be_always_idle(job):
    process, gpu = start()
    process.work(gpu, "work", 0, 1000)
    process.write(job.out)
    assert "gpu0 is idle for over 99.9% of the run." in text_of(job)


def test_only_the_windows_of_a_schedule_count(job):
    process, gpu = start(**{"config.schedule.wait": "1"})
    process.main.phase(0, IDLE, 0).phase(20 * MS, ACTIVE, 1).step(20 * MS, 40 * MS, 1)
    process.main.phase(45 * MS, IDLE, 2).phase(55 * MS, ACTIVE, 2).step(40 * MS, 70 * MS, 2)
    process.main.phase(70 * MS, IDLE, 3)
    process.steps([20 * MS, 20 * MS, 30 * MS])
    work(process, gpu, 30, 40)
    process.write(job.out)
    reported = job.process()
    assert (reported["traced_ns"], reported["kernels"][0]["share"]) == (40 * MS, 0.25)
    assert [in_ms(step) for step in reported["devices"][0]["steps"]["each"]] == [[20, 10, 0, 10]]
    assert reported["windowed"]
    text = text_of(job)
    assert row(text, "work")["%traced"] == "25.0"
    assert "only the active windows" in " ".join(text.split())
    unread = job.process("--no-timeline")
    assert unread["kernels"][0]["share"] is unread["devices"][0]["split"]["idle_ns"] is None


def lose_from_the_buffer(process, gpu):
    work(process, gpu, 90, 100, is_shown=False)
    process.loss(BUFFER_RECORDS, 1)


def turn_off(process, gpu):
    process.has_timeline = False


@pytest.mark.parametrize("change, option, reason", [
    (lose_from_the_buffer, "--flat", "missing from the timeline"),
    (lambda process, gpu: process.loss(VENDOR_RECORDS, 4), "--flat", "vendor's library lost"),
    (turn_off, "--flat", "timeline, which was off"),
    (None, "--no-timeline", "timeline, which was not read"),
])
def test_steps_without_their_activities_are_not_idle(job, change, option, reason):
    write_steps(job, change)
    (device,) = job.process(option)["devices"]
    steps = device["steps"]
    assert (steps["status"], steps["idle_ns"], steps["each"]) == ("absent", None, [])
    assert reason in steps["reason"] and reason in " ".join(text_of(job, option).split())
    assert device["split"]["status"] == "estimated"


def test_a_rare_loss_only_marks_the_split(job):
    process, gpu = start()
    for index in range(199):
        process.work(gpu, "work", index * 1000, index * 1000 + 500)
    process.end_steps(0, 100 * MS)
    process.loss(VENDOR_RECORDS, 1)
    process.write(job.out)
    steps = job.process()["devices"][0]["steps"]
    assert (steps["status"], steps["coverage"], steps["busy_ns"]) == ("estimated", 0.995, 99500)


def test_the_last_steps_of_a_killed_process_are_left_out(job):
    write_steps(job, ending=RECOVERED)
    assert [step["step"] for step in job.process()["devices"][0]["steps"]["each"]] == [0]


def write_energy(job, is_traced=True, change=None):
    """1 J in each of the first 50 ms, and 2 J in each of the rest."""
    process, gpu = start()
    process.main.begin(10 * MS, "main").begin(10 * MS, "launch")
    if is_traced:
        work(process, gpu, 20, 60)
    process.main.end(12 * MS).begin(12 * MS, "copy")
    if is_traced:
        work(process, gpu, 40, 50, COPY)
    process.main.end(15 * MS).region(15 * MS, 70 * MS, "wait").end(80 * MS)
    process.thread("loader").region(0, 100 * MS, "load")
    samples(process, gpu, "energy", {0: 1000, 50: 1050, 100: 1150})
    if change:
        change(process, gpu)
    process.write(job.out)


def test_energy_goes_to_the_launching_region_or_else_the_open_one(job):
    write_energy(job)
    process = job.process()
    assert joules(process) == approx({
        "main": 100, "main/launch": 2 + 45, "main/copy": 3 + 5, "main/wait": 5 + 20, "load": None,
        "outside": 10 + 40,
    })
    assert process["energy"] == {"value": 150, "status": "measured"}
    assert regions(process)["main"]["energy"]["status"] == "estimated"
    text = text_of(job)
    assert (row(text, "launch")["energy"], row(text, "load")["energy"]) == ("~47 J", "-")
    assert (row(text, "gpu0")["energy"], row(text, "gpu0")["power"]) == ("150 J", "1.50 kW")
    assert {each["name"]: each["joules"] for each in table(job, "regions")}["wait"] == "25"


def test_a_link_brings_its_region_the_time_bytes_and_energy(job):
    process, gpu = start()
    work(process, gpu, 0, 10, COPY, link=1, values={"bytes": 1})
    process.main.begin(0, "solve")
    work(process, gpu, 20, 40, COPY, link=2, values={"bytes": 20})
    work(process, gpu, 40, 70, COPY, link=2, values={"bytes": 300})
    process.main.end(1)
    samples(process, gpu, "energy", {0: 0, 100: 100})
    process.write(job.out)
    whole, part = job.process(), job.process("--root", "solve")
    assert joules(whole) == approx({"solve": 50, "outside": 50})
    figures = [(each["calls"], each["bytes"]) for each in whole["copies"] + part["copies"]]
    assert figures == [(3, 321), (2, 320)]


def test_without_tracing_energy_goes_by_time_and_nothing_is_idle(job):
    write_energy(job, is_traced=False)
    process = job.process()
    assert joules(process)["main/wait"] == approx(35 + 40)
    assert process["kernels"] == [] and regions(process)["main"]["device"] is None
    assert process["devices"][0]["split"]["idle_ns"] is None
    assert not any(word in text_of(job) for word in ("idle", "Kernels", "%busy"))


def test_without_a_timeline_regions_have_no_energy_and_the_device_has(job):
    write_energy(job, change=turn_off)
    process = job.process()
    assert set(joules(process).values()) == {None}
    assert "timeline, which was off" in regions(process)["main"]["energy"]["reason"]
    assert process["devices"][0]["energy"]["value"] == 150
    assert "No energy by region: it needs the timeline" in " ".join(text_of(job).split())


def test_power_stands_in_for_energy(job):
    process, gpu = start()
    process.main.region(0, 50 * MS, "first")
    samples(process, gpu, "power", {0: 100, 50: 200, 100: 300})
    process.device_metric("energy", status=-5, reason="no meter", device="gpu0")
    process.write(job.out)
    reported = job.process()
    energy = reported["devices"][0]["energy"]
    assert (energy["value"], energy["status"]) == (20, "estimated")
    assert joules(reported) == approx({"first": 7.5, "outside": 12.5})
    assert "Not measured: energy (no meter)" in text_of(job)


def test_a_meter_that_wraps_or_stands_still(job):
    process, gpu = start()
    still = process.device("gpu1", uuid="B")
    process.device_metric("energy", bits=8)
    process.main.region(0, 50 * MS, "first")
    samples(process, gpu, "energy", {0: 250, 50: 260, 100: 290})
    samples(process, still, "energy", {0: 7, 100: 7})
    process.write(job.out)
    reported = job.process()
    assert joules(reported) == approx({"first": 10, "outside": 30})
    devices = {each["name"]: each for each in reported["devices"]}
    assert devices["gpu1"]["energy"]["status"] == "absent"
    assert reported["energy"]["status"] == "estimated"


def write_rank(job, rank, energy, busy_ms=0, size=2, **description):
    process, gpu = start(rank=rank, size=size, **description)
    process.main.begin(0, "solve")
    if busy_ms:
        work(process, gpu, 0, busy_ms)
    process.main.end(100 * MS)
    samples(process, gpu, "energy", energy)
    samples(process, gpu, "temperature", {min(energy): 40 + rank, max(energy): 50 + rank})
    process.write(job.out)


def charges(job, *arguments):
    return [joules(process)["solve"] for process in job.report(*arguments)["processes"]]


WHOLE = {0: 0, 100: 120}


@pytest.mark.parametrize("busy_ms, expected", [
    ((30, 10), [90, 30]), ((0, 0), [60, 60]), ((0, 10), [None, 120])
])
def test_a_shared_device_is_counted_and_charged_once(job, busy_ms, expected):
    for rank in range(2):
        write_rank(job, rank, WHOLE, busy_ms[rank])
    run = job.report()["runs"][0]
    (device,) = run["devices"]
    assert (device["ranks"], run["energy"]) == ([0, 1], {"value": 120, "status": "measured"})
    assert (device["metrics"]["temperature"]["min"], device["metrics"]["temperature"]["max"]) == (
        40, 51
    )
    assert device["split"]["busy_ns"] == (sum(busy_ms) * MS or None)
    assert charges(job) == approx(expected)
    assert charges(job, "--rank", "1") == approx(expected[1:])
    assert [each["joules"] for each in table(job, "devices")] == ["120"]


@pytest.mark.parametrize("second, total, status, expected", [
    ({10: 10, 30: 50}, 60, "measured", [48, 12]),
    ({60: 0, 100: 30}, 90, "measured", [60, 30]),
    ({40: 0, 80: 40}, 90, "estimated", [54, 36]),
])
def test_processes_that_cover_different_stretches(job, second, total, status, expected):
    write_rank(job, 0, {0: 0, 50: 60})
    write_rank(job, 1, second)
    energy = job.report()["runs"][0]["energy"]
    assert (energy["value"], energy["status"]) == (approx(total), status)
    found = [process["energy"]["value"] for process in job.report()["processes"]]
    assert found == approx(expected)
    for process in job.report()["processes"]:
        assert sum(joules(process).values()) == approx(process["energy"]["value"])


@pytest.mark.parametrize("apart", [{"host": "node2"}, {"uuid": "B"}, {"uuid": None}])
def test_other_devices_are_not_shared(job, apart):
    write_rank(job, 0, WHOLE, uuid=apart.get("uuid", "A") and "A")
    write_rank(job, 1, WHOLE, **apart)
    assert job.report()["runs"][0]["energy"]["value"] == 240
    assert charges(job) == approx([120, 120])
    assert row(text_of(job), "total")["energy"] == "240 J"


def test_a_device_that_a_traced_process_only_sees_is_not_charged(job):
    process, gpu = start()
    other = process.device("gpu1", uuid="B")
    process.main.begin(0, "solve")
    work(process, gpu, 0, 10)
    process.main.end(100 * MS)
    samples(process, gpu, "energy", WHOLE)
    samples(process, other, "energy", {0: 0, 100: 7})
    process.write(job.out)
    assert charges(job) == approx([120])
    assert job.process()["energy"] == {"value": 120, "status": "measured"}
    cells = row(text_of(job), "gpu1")
    assert (cells["%idle"], cells["energy"]) == ("-", "7 J")


def test_partitions_draw_on_the_meter_of_the_whole(job):
    for rank, busy_ms in enumerate([30, 10]):
        process, card = start(rank=rank, size=2)
        part = process.device(f"part{rank}", uuid=f"P{rank}", parent_uuid="A")
        process.main.begin(0, "solve")
        work(process, part, 0, busy_ms)
        process.main.end(1)
        samples(process, card, "energy", WHOLE)
        process.write(job.out)
    assert job.report()["runs"][0]["energy"] == {"value": 120, "status": "measured"}
    assert charges(job) == approx([0.3 * 90, 0.1 * 30])


def test_formulas_and_absences_of_samples(job):
    process, gpu = start()
    other = process.device("gpu1", uuid="B")
    process.formula("rate", "t / seconds", {"t": "traffic"}, unit="B/s")
    process.device_metric("fan", status=-2, reason="it has none", device="gpu1")
    samples(process, gpu, "traffic", {0: 100, 50: 400})
    samples(process, other, "utilization", {0: 10, 50: 30})
    process.write(job.out)
    devices = {each["name"]: each for each in job.process()["devices"]}
    assert devices["gpu0"]["formulas"] == {"rate": {"value": 10000, "status": "measured"}}
    assert (devices["gpu0"]["metrics"].keys(), devices["gpu1"]["formulas"]) == ({"traffic"}, {})
    assert devices["gpu1"]["metrics"]["fan"]["reason"] == "it has none"
    text = text_of(job)
    assert row(text, "gpu0/rate") == {"mean": "10.0 kB/s"} and "traffic" not in text
    assert row(text, "gpu1/utilization") == {"mean": "20 %", "min": "10 %", "max": "30 %"}


def test_samples_that_say_little_are_folded_first(job):
    process, gpu = start()
    for name in ["power", "still", *(f"sensor{index}" for index in range(17))]:
        samples(process, gpu, name, {0: 0, 50: int(name != "still")})
    process.write(job.out)
    text = text_of(job)
    assert re.findall(r"(?m)^gpu0/(\w+)", text) == [f"sensor{index}" for index in range(16)]
    assert "\n3 more\n" in text and "gpu0/still" in text_of(job, "--all")


@pytest.mark.parametrize("used, label", [(1, "gpu0/load"), (2, "load")])
def test_means_leave_out_the_devices_that_ran_no_work(job, used, label):
    process, first = start()
    gpus = [first] + [process.device(f"gpu{index}", uuid=f"U{index}") for index in range(1, 10)]
    process.device_metric("load", kind=LEVEL, unit="%")
    for index, gpu in enumerate(gpus):
        if index < used:
            work(process, gpu, 0, 50)
        for name in "utilization", "load":
            samples(process, gpu, name, {0: 80 * (index < used), 50: 80 * (index < used)})
    process.write(job.out)
    text = text_of(job)
    assert row(text, label)["mean"] == "80 %" and "devices that ran no work" in text
    assert row(text, f"mean of {used} in use")["utilization"] == "80 %"
    assert row(text_of(job, "--all"), "gpu9/load")["mean"] == "0 %"


def test_a_tiny_percentage_has_no_digits(job):
    process, gpu = start()
    samples(process, gpu, "utilization", {0: 0, 1: 0, 2: 1})
    process.device_metric("load", kind=LEVEL, unit="%", scale=1e-5)
    samples(process, gpu, "load", {0: 0, 50: 8})
    process.write(job.out)
    text = text_of(job)
    assert row(text, "gpu0/load") == {"mean": "<0.1 %", "min": "0 %", "max": "<0.1 %"}
    assert row(text, "gpu0/utilization")["mean"] == "0.3 %"


def test_absent_counters_go_by_their_group(job):
    process, gpu = start()
    for name in "abcde":
        process.device_metric(f"counter_{name}", status=-2, reason="denied")
    inputs = {name: f"counter_{name}" for name in "abcd"}
    process.formula("sum", "a + b + c + d", inputs, group="roofline")
    process.write(job.out)
    assert "4 counters of roofline" in text_of(job) and "counter_a" not in text_of(job)
    assert "counter_e" in text_of(job)
    assert "counter_a" in text_of(job, "--all")


def test_a_long_legend_has_a_line_for_each_formula(job):
    process, gpu = start()
    samples(process, gpu, "traffic", {0: 1, 50: 4})
    for index in range(8):
        process.formula(f"f{index}", "t", {"t": "traffic"}, help="A sentence of some length" * 2)
    process.write(job.out)
    assert sorted(re.findall(r"(?m)^f(\d) = ", text_of(job))) == list("01234567")


def test_hundreds_of_devices_take_a_few_lines(job):
    for rank in range(512):
        write_rank(job, rank, WHOLE, 90 if rank != 77 else 20, 512, host=f"n{rank}")
    text = text_of(job)
    assert len(text.splitlines()) < 40
    assert row(text, "least: n77 gpu0")["%busy"] == "20.0"
    assert row(text, "mean of 512")["energy"] == "120 J"
    assert "61.4 kJ" in text
