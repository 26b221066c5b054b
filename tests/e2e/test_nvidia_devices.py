"""Which devices the nvidia backend samples, and what it says where there is none."""

import json

import pytest
from fake_nvml import NO_LIBRARY, drive, machine, record, uuid
from harness import program

THREE = "h100, h100, h100"
H100 = "NVIDIA H100 80GB HBM3"
ADOPT_FIRST, ADOPT_SECOND = f"ask adopt {0x1111}", f"ask adopt {0x2222}"


def visible_ones(job, cards, **variables):
    run = record(job, machine(job, cards, **variables))
    assert set(run.samples) == set(run.devices)
    return sorted(name[len("GPU "):] for name in run.devices)


def test_a_card_is_described(job):
    described = {"uuid": uuid(1), "model": H100, "pci": "00000000:11:00.0"}
    assert record(job, machine(job, THREE, visible="1")).devices == {"GPU 1": described}


def test_only_the_uuid_is_essential(job):
    run = record(job, machine(job, "h100 DeviceGetName=3 DeviceGetPciInfo_v3=3", visible="0"))
    assert run.devices == {"GPU 0": {"uuid": uuid(0)}} and run.samples["GPU 0"]


@pytest.mark.parametrize(
    "visible, expected",
    [
        (None, "012"),
        ("2,0", "02"),
        (" 1, 2,", "12"),
        ("0,2,-1,1", "02"),
        ("1,3,0", "1"),
        ("1,,0", "1"),
        ("0,18446744073709551617", "0"),
        (uuid(1), "1"),
        ("GPU-33,GPU-1", "02"),
        (f"GPU-2,{uuid(0)}1,2", "1"),
        ("GPU-2,GPU-,GPU-1", "1"),
        ("GPU-2,MIG-GPU-,GPU-1", "1"),
    ],
)
def test_cuda_visible_devices_chooses(job, visible, expected):
    assert visible_ones(job, THREE, visible=visible) == list(expected)


def test_indices_follow_the_bus_and_skip_a_card_that_is_refused(job):
    cards = "h100 bus=9, h100 bus=1 DeviceGetHandleByIndex_v2=4, h100 bus=5"
    assert visible_ones(job, cards, visible="0") == ["2"]


@pytest.mark.parametrize(
    "visible, order, expected",
    [("1", "PCI_BUS_ID", "1"), ("GPU-2", None, "1"), ("1", None, "01")],
)
def test_among_mixed_cards_an_index_needs_the_bus_order(job, visible, order, expected):
    run = record(job, machine(job, "a100, h100", visible=visible, order=order))
    assert sorted(run.samples) == [f"GPU {card}" for card in expected]
    assert any("CUDA_DEVICE_ORDER" in text for text in run.warnings) == (expected == "01")


@pytest.mark.parametrize(
    "visible, expected",
    [
        (None, ["0", "0 MIG 0", "0 MIG 2", "1"]),
        ("0", ["0", "0 MIG 0", "0 MIG 2"]),
        ("1", ["1"]),
        (uuid(0, 2), ["0", "0 MIG 2"]),
        (f"MIG-{uuid(0)}/5/0", ["0", "0 MIG 2"]),
        (f"1,MIG-{uuid(0)}/4/0", ["1"]),
        ("1,MIG-1111", ["1"]),
    ],
)
def test_mig_instances_are_chosen(job, visible, expected):
    assert visible_ones(job, "h100 mig=5, h100", visible=visible) == expected


def test_under_mig_energy_is_the_cards_and_load_the_instances(job):
    run = drive(job, machine(job, "h100 mig=5"), "await_polls 13")
    assert run.devices["GPU 0 MIG 2"] == {
        "uuid": uuid(0, 2),
        "parent_uuid": uuid(0),
        "model": f"{H100} MIG 1g.10gb",
        "pci": "00000000:10:00.0",
    }
    card = set(run.samples["GPU 0"])
    assert {"energy", "power", "temperature"} <= card and "GPU 0" not in run.absent
    for place in (0, 2):
        name = f"GPU 0 MIG {place}"
        assert not card & set(run.samples[name])
        assert run.means(name)["memory-used"] == (1 + place) << 30
        assert run.means(name)["sm-utilization"] == pytest.approx(2.03 + place / 100)
        assert "MIG" in run.absent[name]["utilization"]


def test_a_device_that_cuda_brings_is_sampled_too_and_described_once(job):
    script = f"await_polls 1; {ADOPT_SECOND}; {ADOPT_FIRST}; {ADOPT_SECOND}; flush; spin 110000"
    run = drive(job, machine(job, THREE, visible="0"), script)
    second, first, again, _ = run.answers
    assert second == again != first
    assert sorted(run.devices) == sorted(run.samples) == ["GPU 0", "GPU 1"]
    assert {"energy", "sm-utilization"} <= set(run.samples["GPU 1"])


def test_an_instance_that_cuda_brings_comes_with_its_card(job):
    run = drive(job, machine(job, "h100 mig=5", visible=""), f"ask adopt {0x11A2}")
    assert sorted(run.devices) == sorted(run.samples) == ["GPU 0", "GPU 0 MIG 2"]


@pytest.mark.parametrize(
    "options, settings",
    [
        ({"library": NO_LIBRARY}, {}),
        ({"driver": "Init_v2=18"}, {}),
        ({"cards": "h100 DeviceGetUUID=3"}, {}),
        ({}, {"adopter_telemetry": "off"}),
    ],
)
def test_without_nvml_cuda_describes_a_device(job, options, settings):
    run = drive(job, machine(job, **options), ADOPT_FIRST, **settings)
    assert run.devices == {"CUDA device 7": {"uuid": uuid(0), "model": "as CUDA calls it"}}
    assert not run.samples


def test_adopting_may_start_nvml_and_outlasts_it(job):
    script = f"{ADOPT_FIRST}; flush; ask users; finalize; {ADOPT_FIRST}; ask users"
    before, _, users, _, after, users_after = drive(job, machine(job), script).answers
    assert (before, users, users_after) == (after, 1, 0)


def test_a_hung_sensor_does_not_hold_up_adopting(job):
    env = machine(job, "h100 DeviceGetClockInfo=-1@4, h100", visible="0")
    run = drive(job, env, f"mock await_hang; {ADOPT_SECOND}; ask hanging; mock release; flush")
    assert run.answers[1] == 1 and "GPU 1" in run.samples


def test_the_program_does_not_wait_for_the_driver(job):
    script = "mock await_hang; begin b; end b; ask hanging; mock release"
    run = drive(job, machine(job, driver="Init_v2=-1"), script)
    assert run.answers == [1] and "GPU 0" in run.samples


def test_telemetry_that_is_off_loads_nothing_and_says_nothing(job):
    assert drive(job, machine(job), "ask users", adopter_telemetry="off").answers == [-1]
    job.out = job.dir / "named"
    run = record(job, machine(job), nvidia_telemetry="off")
    assert (run.warnings, run.metrics, run.devices) == ([], [], {})


TROUBLES = [
    ({"library": NO_LIBRARY}, "no NVIDIA driver was found", "install NVIDIA's driver"),
    ({"driver": "Init_v2=9"}, "kernel module is not loaded", "modprobe nvidia"),
    ({"driver": "Init_v2=18"}, "differ in version", "restart the node"),
    ({"driver": "Init_v2=4"}, "permission is denied", "/dev/nvidia*"),
    ({"driver": "DeviceGetCount_v2=999"}, "Unknown Error", "nvidia-smi"),
    ({"cards": ""}, "the driver shows no GPU", "ask the scheduler"),
    ({"cards": "h100 all=4"}, "GPU 0: permission is denied", "ask the scheduler"),
    ({"cards": "h100 all=15"}, "GPU 0: the device is lost", "Xid"),
    ({"visible": ""}, "CUDA_VISIBLE_DEVICES='' leaves no GPU", "unset it"),
    ({"visible": "-1,0"}, "CUDA_VISIBLE_DEVICES='-1,0' leaves no GPU", "unset it"),
]


def diagnosis(job, env):
    result = job.pmtap("doctor", "--format", "json", "nvidia", env=env, status=None)
    (backend,) = json.loads(result.stdout)["backends"]
    return {verdict["feature"]: verdict for verdict in backend["findings"]}


@pytest.mark.parametrize("options, cause, cure", TROUBLES)
def test_having_no_device_is_a_warning_only_for_who_named_the_backend(job, options, cause, cure):
    env = machine(job, **options)
    named = record(job, env)
    (warning,) = named.warnings
    assert cause in warning and cure in warning and not named.metrics
    job.out = job.dir / "auto"
    auto = record(job, env, backends="auto", cpu_events="faults")
    assert not auto.warnings and cause not in json.dumps(job.report()["warnings"])
    assert any(cause in text for text in auto.messages) and not auto.absent and not auto.devices


@pytest.mark.parametrize("options, cause, cure", TROUBLES)
def test_doctor_gives_cause_and_cure(job, options, cause, cure):
    found = diagnosis(job, machine(job, **options))
    for verdict in (found["telemetry"], found["gpm"]):
        assert verdict["status"] != "ok" and cause in verdict["detail"] and cure in verdict["cure"]


def test_doctor_tells_telemetry_from_gpm(job):
    found = diagnosis(job, machine(job, "h100, a100, h100", visible="GPU-1,GPU-2"))
    assert found["telemetry"]["detail"] == "2 of 3 GPUs visible, driver 580.0.fake"
    assert found["gpm"]["detail"] == "GPU 1: the device has no GPM, which came with Hopper"
    assert diagnosis(job, machine(job, "h100 mig=1"))["gpm"]["status"] == "ok"


@pytest.mark.parametrize("function", ["DeviceGetHandleByIndex_v2", "DeviceGetClockInfo"])
def test_doctor_finds_one_lost_card_among_sound_ones(job, function):
    found = diagnosis(job, machine(job, f"h100, h100 {function}=15"))
    assert "GPU 1: the device is lost" in found["telemetry"]["detail"]


def test_list_shows_hidden_devices_as_such(job):
    env = machine(job, "h100 mig=1, h100", visible="1")
    text = " ".join(job.pmtap("list", "nvidia.devices", env=env).stdout.split())
    assert f"GPU 0 MIG 0 {H100} MIG 1g.10gb, {uuid(0, 0)}, hidden by CUDA_VISIBLE_DEVICES" in text
    assert text.endswith(f"GPU 1 {H100}, {uuid(1)}")


@pytest.mark.parametrize("backends, is_refused", [("nvidia", True), ("auto", False)])
def test_a_strict_run_needs_a_device_only_if_the_backend_is_named(job, backends, is_refused):
    settings = {"backends": backends, "strict": "on", "cpu_events": "faults"}
    env = job.settings(machine(job, driver="Init_v2=9"), **settings)
    result = job.pmtap("run", program("script"), env=env, status=None, input="begin a\n")
    assert (result.returncode != 0, "not loaded" in result.stderr) == (is_refused, is_refused)
