"""What `pmtap report` says of devices where a kill, a loss or a schedule left a gap."""

import pytest
from device_recording import MS, DeviceProcess
from harness import regions
from pytest import approx
from recording import RECOVERED
from report_text import row, table, text_of
from timeline_recording import ACTIVE, IDLE

BUFFER_REGIONS, BUFFER_RECORDS = 0, 1
ONE_KILOWATT = {0: 0, 50 * MS: 50, 100 * MS: 100}


def start(**description):
    process = DeviceProcess(ticks=100 * MS, **description)
    return process, process.device("gpu0", uuid="A")


def energies(process):
    found = {path: region["energy"]["value"] for path, region in regions(process).items()}
    return {
        **found,
        "outside": process["energy_outside_regions"]["value"],
        "unattributed": process["energy_unattributed"]["value"],
    }


def write_killed(job, kernels_in_a=1):
    """Region b launches twice, and neither kernel is ever reported."""
    process, gpu = start(ending=RECOVERED)
    process.main.begin(5 * MS, "a").launch(6 * MS, 7 * MS, 1)
    for _ in range(kernels_in_a):
        process.work(gpu, "small", 10 * MS, 20 * MS, values={"traffic": 7})
    process.main.end(30 * MS).begin(30 * MS, "b")
    process.main.launch(31 * MS, 32 * MS, 2).launch(33 * MS, 34 * MS, 3).end(90 * MS)
    process.samples(gpu, "energy", ONE_KILOWATT)
    process.write(job.out)


def test_work_that_a_kill_lost_is_no_measured_zero(job):
    write_killed(job)
    process = job.process()
    a, b = regions(process)["a"], regions(process)["b"]
    (device,) = process["devices"]
    for each in b["device"], a["metrics"]["traffic"], process["kernels"][0], device["split"]:
        assert each["status"] == "estimated" and "did not end cleanly" in each["reason"]
    assert device["work"]["status"] == table(job, "kernels")[0]["status"] == "estimated"
    for split in device["split"], job.process("--no-timeline")["devices"][0]["split"]:
        assert (split["time_ns"], split["idle_ns"]) == (20 * MS, 10 * MS)
    assert energies(process) == approx({"a": 15, "b": None, "outside": 5, "unattributed": 80})
    assert "work may be missing" in b["energy"]["reason"]
    text = text_of(job)
    assert row(text, "b")["device"] == "~0.000" and "is idle" not in text


@pytest.mark.parametrize("kernels_in_a, lost", [(0, 3), (1, 2), (5, 2)])
def test_launches_without_an_activity_are_counted(job, kernels_in_a, lost):
    write_killed(job, kernels_in_a)
    (warning,) = job.report()["warnings"]
    assert f"launch calls without an activity: at least {lost})" in warning


def lose_kernels(process, gpu):
    process.work(gpu, "gemm", 60 * MS, 90 * MS, is_shown=False)
    process.samples(gpu, "energy", ONE_KILOWATT)
    process.loss(BUFFER_RECORDS, 1)


def lose_samples(process, gpu):
    process.samples(gpu, "energy", {0: 0, 100 * MS: 100}, is_shown=False)
    for ms in 0, 50:
        process.vendor.sample(ms * MS, process.device_metric("energy"), ms, gpu)
    process.loss(BUFFER_RECORDS, 1)


def lose_regions(process, gpu):
    process.samples(gpu, "energy", ONE_KILOWATT)
    process.loss(BUFFER_REGIONS, 1)


@pytest.mark.parametrize("lose, what", [
    (lose_kernels, "activities"), (lose_samples, "samples of energy"), (lose_regions, "regions")
])
def test_energy_that_a_loss_hides_is_not_outside_regions(job, lose, what):
    process, gpu = start()
    process.main.begin(0, "solve")
    process.work(gpu, "gemm", 0, 10 * MS)
    lose(process, gpu)
    process.main.end(100 * MS)
    process.write(job.out)
    assert energies(job.process()) == {"solve": None, "outside": None, "unattributed": 100}
    assert f"No energy by region: {what} are missing" in " ".join(text_of(job).split())


def write_windows(job):
    """Active from 20 to 40 ms, and from 80 ms on."""
    process, gpu = start(**{"config.schedule.wait": "1"})
    process.main.phase(0, IDLE, 0).phase(20 * MS, ACTIVE, 1).region(20 * MS, 35 * MS, "solve")
    process.main.phase(40 * MS, IDLE, 2).phase(80 * MS, ACTIVE, 3)
    process.samples(gpu, "energy", ONE_KILOWATT)
    process.samples(gpu, "bytes", {20 * MS: 0, 40 * MS: 300, 100 * MS: 100})
    process.formula("rate", "b / seconds", {"b": "bytes"}, unit="B/s")
    process.write(job.out)


def test_energy_between_windows_is_not_outside_regions(job):
    write_windows(job)
    process = job.process()
    assert energies(process) == approx({"solve": 15, "outside": 25, "unattributed": 60})
    assert "only the active windows" in regions(process)["solve"]["energy"]["reason"]
    assert "~60 J in all could not be attributed" in " ".join(text_of(job).split())


@pytest.mark.parametrize("key", ["config.schedule.wait", "config.schedule_wait"])
def test_a_schedule_is_known_from_a_file_and_from_a_flag(job, key):
    process, gpu = start(**{key: "1"})
    process.main.phase(0, IDLE, 0).phase(20 * MS, ACTIVE, 1)
    process.samples(gpu, "utilization", {20 * MS: 50, 100 * MS: 50})
    process.write(job.out)
    assert job.process()["windowed"]


def test_rates_of_samples_leave_out_the_time_between_windows(job):
    write_windows(job)
    (device,) = job.process()["devices"]
    assert device["metrics"]["bytes"]["duration_ns"] == 40 * MS
    assert (device["formulas"]["rate"]["value"], device["mean_power"]["value"]) == (10000, 1000)
    assert row(text_of(job, "--all"), "gpu0/bytes")["per second"] == "10.0 kB"
    assert "per second" not in row(text_of(job, "--all", "--no-timeline"), "gpu0/bytes")
    assert job.process("--no-timeline")["devices"][0]["formulas"]["rate"]["status"] == "absent"
