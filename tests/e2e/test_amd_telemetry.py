"""What the amd backend samples from a written sysfs, and what it does when sensors fail."""

import errno
import os
import shutil
import struct

import pytest
from fake_amdgpu import (
    JOULE,
    PLUGINS,
    Machine,
    entry,
    record,
    record_changes,
    table,
    tagged_table,
    write,
)
from harness import fake, plain_build_only, program

OF_DEVICE = 2
FROM_TABLE = {
    "power": 300,
    "utilization": 87,
    "memory-utilization": 41,
    "memory-used": 5 << 30,
    "temperature": 61,
    "memory-temperature": 55,
    "core-clock": 1700e6,
    "memory-clock": 1600e6,
}
FROM_FILES = {
    "power": 299.5,
    "utilization": 86,
    "memory-utilization": 40,
    "memory-used": 5 << 30,
    "temperature": 60.5,
    "memory-temperature": 54,
    "core-clock": 1650e6,
    "memory-clock": 1200e6,
}
THROTTLING = ("throttled-power", "throttled-thermal", "throttled-hardware")
XGMI = ("xgmi-read", "xgmi-written")
TABLE_ONLY = ("energy", *THROTTLING, *XGMI)
NOT_OFFERED = "the driver does not give it for this device"


@pytest.fixture
def machine(job):
    return Machine(job.dir)


def levels(run, gpu):
    return {name: mean for name, mean in run.means(gpu.name).items() if name in FROM_TABLE}


def totals(run, gpu):
    return {name: each["total"] for name, each in run.samples[gpu.name].items() if "total" in each}


def set_traps(*paths):
    """Whoever opens one of these waits for ever."""
    for path in paths:
        path.unlink(missing_ok=True)
        os.mkfifo(path)


@pytest.mark.parametrize("revision", range(3, 10))
def test_every_revision_of_the_table_gives_its_values(job, machine, revision):
    gpu = machine.add_gpu("mi210" if revision == 3 else "mi300")
    gpu.set_table(revision)
    set_traps(gpu.dir / "pcie_bw", machine.dev / "dri/renderD128")
    later = dict(energy=5012 * JOULE + JOULE // 2, xgmi_read=[11, 22], xgmi_written=[103, 4])
    later.update(cycles=1200, ppt=50, socket_heat=10, memory_heat=20, prochot=2)
    run = record_changes(job, machine, lambda: gpu.set_table(**later))

    assert run.warnings == [] and levels(run, gpu) == FROM_TABLE
    links = {"xgmi-read": 30 * 1024, "xgmi-written": 100 * 1024} if revision > 3 else {}
    assert totals(run, gpu) == {"energy": 12.5, **links}
    shares = [run.means(gpu.name).get(name) for name in THROTTLING]
    assert shares == {3: [0, 0, 0], 4: [None] * 3, 5: [None] * 3}.get(revision, [25, 10, 1])
    lacking = {3: XGMI, 4: THROTTLING, 5: THROTTLING}.get(revision, ())
    assert run.absent.get(gpu.name, {}) == dict.fromkeys(lacking, NOT_OFFERED)
    units = [run.samples[gpu.name][name]["unit"] for name in ("energy", *FROM_TABLE)]
    assert units == ["J", "W", "%", "%", "B", "C", "C", "Hz", "Hz"]
    assert all(each.scope == OF_DEVICE and each.attributes["help"] for each in run.metrics)


def test_a_captured_radeon_gives_its_values_and_no_energy_of_an_unknown_unit(job, machine):
    gpu = machine.add_captured_radeon()
    run = record(job, machine, "begin a; flush; spin 10000; end a")
    assert levels(run, gpu) == dict(zip(FROM_TABLE, (36, 3, 0, 668274688, 59, 54, 500e6, 1000e6)))
    assert "unit" in run.absent[gpu.name]["energy"]
    (device,) = run.process["devices"]
    assert device["energy"]["status"] == "estimated"
    assert device["mean_power"]["value"] == pytest.approx(36)


def test_a_table_that_cannot_be_trusted_leaves_the_text_files(job, machine):
    def headed(size, form, revision, data):
        return struct.pack("<HBB", size, form, revision) + data[4:]

    watts, tagged = entry(3, "H", 999), table(9)
    cases = [
        (None, NOT_OFFERED),
        (headed(120, 1, 2, table(3)), "revision"),
        (headed(len(tagged), 1, 10, tagged), "revision"),
        (headed(120, 2, 3, table(3)), "revision"),
        (b"", "malformed"),
        (table(3)[:3], "malformed"),
        (table(8)[:3871], "malformed"),
        (headed(360, 1, 4, table(5)), "malformed"),
        (headed(288, 1, 5, table(5)), "malformed"),
        (headed(4, 1, 9, tagged), "malformed"),
        (tagged[:4] + b"\xff" * 4 + tagged[8:], "malformed"),
        (tagged_table([watts, watts[:-1]]), "malformed"),
        (tagged_table([watts, struct.pack("<Q", 7 << 20 | 1023)]), "malformed"),
        (tagged_table([watts, struct.pack("<Q16x", 8 << 20 | 1)]), "malformed"),
    ]
    for data, _ in cases:
        write(machine.add_gpu().dir, {"gpu_metrics": data})
    run = record(job, machine)
    for gpu, (_, reason) in zip(machine.gpus, cases):
        assert run.means(gpu.name) == FROM_FILES
        assert set(run.absent[gpu.name]) == set(TABLE_ONLY)
        assert all(reason in each for each in run.absent[gpu.name].values()), gpu.node


@pytest.mark.parametrize("revision", [3, 8, 9])
def test_all_ones_is_no_value(job, machine, revision):
    gpu = machine.add_gpu()
    names = "hotspot memory_celsius watts busy memory_busy energy shader_mhz memory_mhz cycles"
    blank = dict.fromkeys([*names.split(), "indep_throttle_status", "xgmi_read", "xgmi_written"])
    gpu.set_table(revision, **blank)
    run = record(job, machine)
    assert set(run.samples[gpu.name]) == set(FROM_FILES) and run.means(gpu.name) == FROM_FILES
    assert run.absent == {gpu.name: dict.fromkeys(TABLE_ONLY, NOT_OFFERED)}


def test_a_tagged_table_sets_the_widths_and_the_order(job, machine):
    gpu = machine.add_gpu("mi300")
    entries = [entry(33, "I", [1000, None, 2000]), entry(4, "B", None), entry(3, "I", 0xFFFF)]
    write(gpu.dir, {"gpu_metrics": tagged_table(entries)})
    expected = {**FROM_FILES, "core-clock": 1500e6, "power": 0xFFFF}
    assert record(job, machine).means(gpu.name) == expected


def test_the_text_files_differ_by_chip(job, machine):
    mi300, swapped, apu, bare = (machine.add_gpu(c) for c in ("mi300", "mi210", "mi210", "mi210"))
    for gpu in machine.gpus:
        write(gpu.dir, {"gpu_metrics": None})
    write(swapped.hwmon, {"temp1_label": "mem", "temp2_label": "edge", "temp3_label": "junction"})
    write(apu.hwmon, {"temp2_label": None, "temp3_label": None, "freq2_input": "N/A"})
    write(apu.dir, {"mem_busy_percent": None})
    shutil.rmtree(bare.hwmon.parent)
    run = record(job, machine)

    assert run.means(mi300.name) == {**FROM_FILES, "power": 298.5}
    assert run.means(swapped.name) == {**FROM_FILES, "temperature": 54, "memory-temperature": 49}
    assert run.means(apu.name)["temperature"] == 49
    lacking = {"memory-utilization", "memory-temperature", "memory-clock"}
    assert set(run.absent[apu.name]) == {*TABLE_ONLY, *lacking}
    assert "malformed" in run.absent[apu.name]["memory-clock"]
    assert set(run.means(bare.name)) == {"utilization", "memory-utilization", "memory-used"}


def test_each_cause_of_throttling_is_a_gauge(job, machine):
    causes = {0: "power", 16: "power", 36: "thermal", 45: "thermal", 47: "hardware", 57: None}
    for bit in causes:
        machine.add_gpu().set_table(indep_throttle_status=1 << bit)
    run = record(job, machine)
    for gpu, cause in zip(machine.gpus, causes.values()):
        for name in THROTTLING:
            assert run.means(gpu.name)[name] == 100 * (name == f"throttled-{cause}")


def test_counters_that_wrap_or_start_again_give_no_false_figure(job, machine):
    gpu = machine.add_gpu("mi300")
    gpu.set_table(cycles=2**32 - 100, ppt=2**32 - 10)
    run = record_changes(
        job,
        machine,
        lambda: gpu.set_table(cycles=100, ppt=90, energy=5010 * JOULE),
        lambda: gpu.set_table(cycles=5, ppt=0, energy=JOULE, xgmi_read=[1, 2, 10**9]),
        lambda: gpu.set_table(cycles=105, ppt=50, energy=3 * JOULE),
    )
    throttled = run.samples[gpu.name]["throttled-power"]
    assert (throttled["count"], throttled["min"], throttled["max"]) == (2, 50, 50)
    assert totals(run, gpu) == {"energy": 12, "xgmi-read": 0, "xgmi-written": 0}


def test_counters_that_never_moved_are_absent_and_not_zero(job, machine):
    gpu = machine.add_gpu("mi300")
    absent = record(job, machine).absent[gpu.name]
    assert set(absent) == {"energy", *THROTTLING}
    assert all("took a step" in reason for reason in absent.values())


@pytest.mark.parametrize("status", ["suspended", "suspending"])
def test_a_sleeping_gpu_is_not_woken(job, machine, status):
    gpu, awake = machine.add_gpu("mi250"), machine.add_gpu()
    write(gpu.dir, {"power/runtime_status": status})
    write(awake.dir, {"power/runtime_status": "unsupported"})
    set_traps(gpu.dir / "gpu_metrics", *gpu.dir.glob("*_percent"), machine.dev / "dri/renderD128")
    set_traps(*gpu.hwmon.glob("*_input"), *gpu.hwmon.glob("power*"))
    run = record(job, machine)
    assert run.warnings == [] and list(run.samples) == [awake.name]
    assert set(run.absent[gpu.name]) == {*FROM_TABLE, *TABLE_ONLY}
    assert all("asleep" in reason for reason in run.absent[gpu.name].values())
    doctor = job.pmtap("doctor", "amd", env=machine.env(), status=None)
    assert "1 asleep and not tried" in doctor.stdout


def test_a_gpu_is_sampled_only_between_its_naps(job, machine):
    gpu = machine.add_gpu()

    def sleep():
        write(gpu.dir, {"power/runtime_status": "suspended", "gpu_metrics": table(3, watts=1)})

    def wake():
        write(gpu.dir, {"gpu_metrics": table(3, watts=200), "power/runtime_status": "active"})

    sleep()
    run = record_changes(job, machine, wake, sleep)
    assert run.warnings == [] and run.means(gpu.name)["power"] == 200
    assert run.messages == [f"{gpu.name} was not sampled while it was asleep"]
    assert "power" not in run.absent[gpu.name]


def refuse(gpu, error):
    for directory in gpu.dir, gpu.hwmon:
        names = [p.name for p in directory.iterdir() if p.is_file() and "label" not in p.name]
        write(directory, dict.fromkeys(names, f"errno {error}"))


@plain_build_only  # the sanitizers object to a preloaded syscall() that reads six arguments
@pytest.mark.parametrize("error", [errno.EPERM, errno.EBUSY])
def test_a_refused_read_is_a_missing_sample(job, machine, error):
    once, always = machine.add_gpu(), machine.add_gpu()
    refuse(always, error)
    run = record_changes(
        job,
        machine,
        lambda: refuse(once, error),
        lambda: once.set_table(watts=400, energy=5007 * JOULE),
        env={"LD_PRELOAD": fake("amd_refusals")},
    )
    power = run.samples[once.name]["power"]
    assert (power["min"], power["max"], totals(run, once)) == (300, 400, {"energy": 7})
    assert f"{once.name} misses samples of all sensors: the driver refuses" in run.warnings[0]
    assert always.name not in run.samples
    assert all("being reset" in reason for reason in run.absent[always.name].values())


def test_a_lost_device_is_one_warning_and_the_others_go_on(job, machine):
    lost, sound = machine.add_gpu(), machine.add_gpu()
    run = record_changes(
        job, machine, lambda: lost.dir.rename(job.dir / "gone"), lambda: sound.set_table(watts=400)
    )
    (warning,) = run.warnings
    assert f"{lost.name} misses samples of all sensors: the device is gone" in warning
    assert levels(run, lost) == FROM_TABLE and run.samples[sound.name]["power"]["max"] == 400


def test_a_hung_sensor_delays_the_program_only_until_the_timeout(job, machine):
    set_traps(machine.add_gpu().dir / "mem_info_vram_used")
    run = record(job, machine, "begin a; end a", io_timeout="200ms")
    assert "did not answer" in run.warnings[0]


def test_sysfs_is_no_part_of_the_programs_reads(job, machine):
    for _ in range(4):
        machine.add_gpu("mi300").set_table(8)
    run = record(job, machine, "begin a; flush; flush; flush; end a", backends="amd,system")
    (read,) = [each for each in run.process["samples"] if each["name"] == "read-bytes"]
    # One read may be under way when the other backend looks.
    assert read["total"] < 2 * len(table(8))


def check_plugin(job, machine, plugin, name, *more, **variables):
    """It takes no settings from the environment."""
    roots = ("-s", f"{name}.sysfs={machine.sys}", "-s", f"{name}.dev={machine.dev}")
    said = job.pmtap("check-plugin", *roots, *more, plugin, env=machine.env(**variables)).stdout
    assert "It conforms" in said and "not checked: samples" not in said
    return said


@plain_build_only  # the sanitizers replace the allocator
def test_polling_takes_no_heap_even_for_a_device_that_comes_late(job, machine):
    machine.add_gpu()
    late = machine.add_gpu("mi300", partitions=2)
    write(late.dir, {"mem_info_vram_used": "unknown"})
    adopter, setting = fake("amd_adopter"), ("-s", "adopter.late_node=3")
    said = check_plugin(job, machine, adopter, "adopter", *setting, ROCR_VISIBLE_DEVICES="0")
    assert "file is malformed" in said


def test_the_backend_conforms(job, machine):
    machine.add_mi250()
    machine.add_gpu("mi300", partitions=2)
    check_plugin(job, machine, PLUGINS / "amd.so", "amd")


def test_too_short_an_interval_is_refused(job, machine):
    gpu = machine.add_gpu()
    complaint = "amd.interval must be at least 10ms, not '9ms'"
    settings = ("-s", "amd.interval=9ms", "-o", job.out, program("script"))
    refusal = job.pmtap("run", *settings, env=machine.env(), status=None, input="")
    assert refusal.returncode != 0 and complaint in refusal.stderr
    run = record(job, machine, amd_interval="9ms")
    assert complaint in run.warnings[0] and gpu.name in run.samples
