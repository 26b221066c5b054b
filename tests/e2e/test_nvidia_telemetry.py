"""What the nvidia backend samples through a fake NVML, and what it does when sensors fail."""

import time

import pytest
from fake_nvml import NO_LIBRARY, PLUGINS, drive, machine, record
from harness import fake, plain_build_only, program

GIB, MIB = 1 << 30, 1 << 20
OF_DEVICE = 2
SENSORS = {
    "power": (300, "W"),
    "utilization": (87, "%"),
    "memory-utilization": (41, "%"),
    "memory-used": (5 * GIB, "B"),
    "temperature": (61, "C"),
    "core-clock": (1980e6, "Hz"),
    "memory-clock": (2619e6, "Hz"),
    "throttled-power": (0, "%"),
    "throttled-thermal": (0, "%"),
    "throttled-hardware": (0, "%"),
}
GPM = {
    "sm-utilization": (2, "%"),
    "sm-occupancy": (3, "%"),
    "tensor-utilization": (5, "%"),
    "dram-utilization": (10, "%"),
    "fp64-utilization": (11, "%"),
    "fp32-utilization": (12, "%"),
    "pcie-sent": (20 * MIB, "B/s"),
    "pcie-received": (21 * MIB, "B/s"),
    "nvlink-received": (60 * MIB, "B/s"),
    "nvlink-sent": (61 * MIB, "B/s"),
}
# Polls are at least 10 ms apart, and GPM needs 100 ms.
ONE_GPM_SPAN, TWO_GPM_SPANS = "await_polls 13", "await_polls 25"


def test_every_metric_has_the_drivers_value_in_its_unit(job):
    run = drive(job, machine(job), TWO_GPM_SPANS)
    assert (run.warnings, run.messages, run.absent) == ([], [], {})
    found = run.samples["GPU 0"]
    assert set(found) == {"energy", *SENSORS, *GPM}
    for name, (value, unit) in {**SENSORS, **GPM}.items():
        series = found[name]
        assert (series["min"], series["max"], series["unit"]) == (value, value, unit), name
    assert found["sm-utilization"]["count"] >= 2
    assert all(each.scope == OF_DEVICE and each.attributes["help"] for each in run.metrics)


def test_energy_is_in_joules_from_the_start_of_the_run(job):
    start = time.monotonic()
    energy = drive(job, machine(job), "await_polls 3").samples["GPU 0"]["energy"]
    assert energy["unit"] == "J"
    assert 300 * 0.02 <= energy["total"] <= 300 * (time.monotonic() - start)


@pytest.mark.parametrize("length_us", [2000, 110000])
def test_a_run_shorter_than_the_interval_is_sampled_at_its_end(job, length_us):
    script = f"begin a; flush; spin {length_us}; end a"
    found = record(job, machine(job), script, nvidia_interval="1000s").samples["GPU 0"]
    assert found["energy"]["total"] >= 300 * length_us / 1e6
    assert length_us < 100000 or set(GPM) <= set(found)


def test_a_device_that_two_ranks_share_is_counted_once(job):
    env = job.settings(machine(job), backends="nvidia", run_id="shared")
    outer = job.start(program("script"), env=env)
    print("rank 0 2", "begin a", "flush", "say sampling", sep="\n", file=outer.stdin, flush=True)
    assert [outer.stdout.readline() for _ in range(2)] == ["0\n", "sampling\n"]
    job.run(program("script"), env=env, input="rank 1 2\nbegin a\nflush\nspin 50000\nend a\n")
    outer.communicate("end a\n")

    report = job.report()
    own_joules = {
        process["rank"]: series["total"]
        for process in report["processes"]
        for series in process["samples"]
        if series["name"] == "energy"
    }
    ((device,),) = [run["devices"] for run in report["runs"]]
    assert device["ranks"] == [0, 1] and own_joules[1] >= 300 * 0.05
    assert device["energy"]["value"] == pytest.approx(own_joules[0], abs=own_joules[1] / 2)


def test_a_counter_that_moves_in_steps_gives_whole_steps(job):
    run = drive(job, machine(job, "h100 step=20"), "await_polls 6")
    steps = run.samples["GPU 0"]["energy"]["total"] / (300 * 0.02)
    assert steps >= 2 and steps == pytest.approx(round(steps))


def test_a_counter_that_never_moved_is_absent_and_not_zero(job):
    run = record(job, machine(job, "h100 step=10000000000"))
    assert "energy" not in run.samples["GPU 0"]
    assert "ended before the card's counter took a step" in run.absent["GPU 0"]["energy"]


def test_gpm_is_never_zero_in_a_short_run(job):
    run = record(job, machine(job), "begin a; flush; flush; end a")
    for name, (value, _) in GPM.items():
        if name in run.samples["GPU 0"]:
            assert run.samples["GPU 0"][name]["min"] == value
        else:
            assert "100 ms" in run.absent["GPU 0"][name]


@pytest.mark.parametrize(
    "mask, causes",
    [
        (0x113, []),
        (0x4, ["power"]),
        (0x88, ["power", "hardware"]),
        (0x20, ["thermal"]),
        (0x48, ["thermal", "hardware"]),
    ],
)
def test_each_cause_of_throttling_is_a_gauge(job, mask, causes):
    means = record(job, machine(job, f"h100 reasons={mask}")).means("GPU 0")
    for cause in ("power", "thermal", "hardware"):
        assert means[f"throttled-{cause}"] == 100 * (cause in causes)


def test_an_old_driver_is_read_through_the_functions_it_has(job):
    run = record(job, machine(job, "h100 field=2 reasons=4", library="nvidia-old"))
    means = run.means("GPU 0")
    assert (means["power"], means["temperature"], means["memory-used"]) == (250, 60, 6 * GIB)
    assert means["throttled-power"] == 100
    assert run.absent == {"GPU 0": dict.fromkeys(GPM, "the driver is too old")}


def test_a_refused_version_of_a_struct_falls_back(job):
    cards = "h100 DeviceGetTemperatureV=25 DeviceGetMemoryInfo_v2=25"
    means = record(job, machine(job, cards)).means("GPU 0")
    assert (means["temperature"], means["memory-used"]) == (60, 6 * GIB)


@pytest.mark.parametrize("entries", [98, 1000])
def test_gpm_suits_older_and_newer_drivers(job, entries):
    run = drive(job, machine(job, driver=f"entries={entries}"), ONE_GPM_SPAN)
    assert run.means("GPU 0")["sm-utilization"] == 2


def test_on_a_mixed_node_each_card_lacks_only_its_own(job):
    run = drive(job, machine(job, "k80, h100, h100 DeviceGetClockInfo=4 metric60=3"), ONE_GPM_SPAN)
    assert run.warnings == []
    assert run.absent == {
        "GPU 0": {
            "energy": "the device does not support it",
            **dict.fromkeys(GPM, "the device has no GPM, which came with Hopper"),
        },
        "GPU 2": {
            **dict.fromkeys(["core-clock", "memory-clock"], "permission is denied"),
            "nvlink-received": "the device does not support it",
        },
    }
    for device, found in run.samples.items():
        assert set(found) == {"energy", *SENSORS, *GPM} - set(run.absent.get(device, ()))
    assert [run.means(f"GPU {card}")["power"] for card in range(3)] == [250, 400, 500]


@pytest.mark.parametrize("function", ["GpmSampleGet", "GpmMetricsGet"])
def test_gpm_that_is_refused_is_absent(job, function):
    run = drive(job, machine(job, f"h100 {function}=4"), ONE_GPM_SPAN)
    assert run.absent == {"GPU 0": dict.fromkeys(GPM, "permission is denied")}
    assert set(run.samples["GPU 0"]) == {"energy", *SENSORS}


def test_a_failed_reading_is_left_out_with_one_warning(job):
    run = drive(job, machine(job, "h100 DeviceGetUtilizationRates=10@3 metric3=-1"), ONE_GPM_SPAN)
    found = run.samples["GPU 0"]
    assert (found["utilization"]["count"], found["utilization"]["min"]) == (2, 87)
    assert found["power"]["count"] >= 13 and "sm-occupancy" not in found
    assert sorted(run.warnings) == [
        "pmtap: adopter: GPU 0 misses samples of GPM: the driver gave no value",
        "pmtap: adopter: GPU 0 misses samples of utilization: Timeout",
    ]


@pytest.mark.parametrize("card", ["h100 all=15@60", "h100 mig=3 all=15@90"])
def test_a_lost_device_is_one_warning_and_the_others_go_on(job, card):
    run = drive(job, machine(job, f"{card}, h100"), ONE_GPM_SPAN)
    (warning,) = run.warnings
    assert "telemetry ends early: NVML cannot use GPU 0: the device is lost" in warning
    lost, sound = (run.samples[device]["power"] for device in ("GPU 0", "GPU 1"))
    assert lost["count"] < 13 <= sound["count"] and lost["min"] == 300


def test_gpm_can_be_switched_off(job):
    run = drive(job, machine(job), f"{ONE_GPM_SPAN}; ask samples", adopter_gpm="off")
    assert (set(run.samples["GPU 0"]), run.absent, run.answers) == ({"energy", *SENSORS}, {}, [0])


def test_closing_gives_back_all_that_was_taken_from_nvml(job):
    script = "await_polls 1; ask users; ask samples; finalize; ask users; ask samples"
    assert drive(job, machine(job, "h100, h100"), script).answers == [1, 4, 0, 0, 0]


def test_a_hung_sensor_delays_the_exit_only_until_the_timeout(job):
    env = machine(job, "h100 DeviceGetClockInfo=-1@4")
    run = drive(job, env, "mock await_hang", io_timeout="400ms")
    assert "did not answer" in run.warnings[0] and run.means("GPU 0")["power"] == 300


@plain_build_only  # the sanitizers replace the allocator
def test_polling_takes_no_heap_even_for_a_device_that_comes_late(job):
    cards = "h100 DeviceGetPowerUsage=-2@1 field=3 metric3=-1 metric5=3, h100 all=15@20"
    env = machine(job, cards, visible="1")
    late = ("-s", f"adopter.late_device={0x1111}")
    said = job.pmtap("check-plugin", *late, fake("adopter"), env=env).stdout
    assert "absent metrics: the device does not" in said and "GPU 1: the device is lost" in said


def test_the_backend_conforms(job):
    job.pmtap("check-plugin", PLUGINS / "nvidia.so", env=machine(job, "h100 mig=3, a100"))


@pytest.mark.parametrize("library", ["nvidia", NO_LIBRARY])
def test_too_short_an_interval_is_refused(job, library):
    env = machine(job, library=library)
    complaint = "nvidia.interval must be at least 10ms, not '9ms'"
    settings = ("-s", "nvidia.interval=9ms", "-o", job.out)
    refusal = job.pmtap("run", *settings, program("script"), env=env, status=None, input="")
    assert refusal.returncode != 0 and complaint in refusal.stderr
    run = record(job, env, nvidia_interval="9ms")
    assert complaint in run.warnings[0] and bool(run.samples) == (library == "nvidia")
