"""What the ascend backend samples through a fake DCMI, and what it does when that fails."""

import sys

import pytest
from fake_ascend import PLUGINS, Outcome, machine, machine_without, record, run, run_line
from harness import plain_build_only

MIB, GIB = 1 << 20, 1 << 30
COMMON = {
    "utilization": 60,
    "vector-utilization": 30,
    "aicpu-utilization": 5,
    "memory-utilization": 20,
    "memory-used": 3400 * MIB,
    "memory-clock": 1600e6,
    "temperature": 40,
    "core-clock": 1800e6,
}
HCCS = {"hccs-sent", "hccs-received"}


def sample(job, env, rounds=2, **settings):
    script = f"begin a; rounds {rounds}; end a; stop; calls"
    return record(job, script, env, ascend_interval="10ms", **settings)


def extremes(series):
    return series["min"], series["max"]


def doctor(job, env):
    result = job.pmtap("doctor", "ascend", env=env, status=None)
    return " ".join(result.stdout.split())


def test_every_metric_has_the_drivers_value_in_its_unit(job):
    outcome = sample(job, machine(), rounds=6)
    assert outcome.stderr == ""
    found = outcome.samples["NPU 0"]
    assert set(found) == {"power", *COMMON, *HCCS}
    for name, value in {"power": 100, **COMMON}.items():
        assert extremes(found[name]) == (value, value), name
    units = [found[name]["unit"] for name in ("power", "memory-used", "core-clock", "hccs-sent")]
    assert units == ["W", "B", "Hz", "B/s"]
    sent, received = found["hccs-sent"], found["hccs-received"]
    # A delay before a reading raises one rate, and lowers the next.
    assert 0.9 * sent["min"] <= 2e9 <= 1.1 * sent["max"]
    assert sent["mean"] == pytest.approx(4 * received["mean"], rel=1e-3)
    assert outcome.absent == {
        "NPU 0": {"cube-utilization": "the device or its driver does not support it"}
    }
    assert outcome.described.devices["NPU 0"] == {
        "logic_id": "0",
        "uuid": "NPU-0000:c1:00.0-0",
        "model": "Ascend 910B3",
        "pci": "0000:c1:00.0",
    }
    assert outcome.regions["a"]["energy"]["value"] > 0


@pytest.mark.parametrize(
    "card, model, values, lacks",
    [
        ("310p", "Ascend 310P3", {"memory-used": 1500 * MIB, "memory-clock": 2133e6}, set()),
        ("910", "Ascend 910A", {"power": 100}, {"vector-utilization"}),
        ("950", "Ascend950PR 9579", {"power": 100, "cube-utilization": 20}, set()),
    ],
)
def test_each_chip_gives_what_it_has(job, card, model, values, lacks):
    outcome = sample(job, machine(card))
    expected = {name: value for name, value in {**COMMON, **values}.items() if name not in lacks}
    assert outcome.means("NPU 0") == pytest.approx(expected)
    assert set(outcome.absent["NPU 0"]) == {"cube-utilization", *lacks, *HCCS} - set(values)
    assert outcome.devices["NPU 0"]["model"] == model


@pytest.mark.parametrize("card, visible", [("a3", None), ("a3", "3"), ("310p", None)])
def test_a_card_with_two_chips_has_its_power_once(job, card, visible):
    outcome = sample(job, machine(f"{card},{card}", visible=visible))
    power = {name: has["power"]["mean"] for name, has in outcome.samples.items() if "power" in has}
    both = {"NPU card 224": 100, "NPU card 1792": 102}
    assert power == pytest.approx({"NPU card 1792": 102} if visible else both)
    assert outcome.devices["NPU 3"]["parent_uuid"] == outcome.devices["NPU card 1792"]["uuid"]
    assert len({each["uuid"] for each in outcome.devices.values()}) == len(outcome.devices)


@pytest.mark.parametrize(
    "visible, expected",
    [("1,3", [1, 3]), ("0,1x,2", [0, 1]), ("1,7,8", [1]), ("2, 3", [2]), ("", [0, 1, 2, 3])],
)
def test_only_visible_devices_are_sampled(job, visible, expected):
    outcome = record(job, "begin a; end a", machine("910b,910b,910b,910b", visible=visible))
    found = {name: each["temperature"]["mean"] for name, each in outcome.samples.items()}
    assert found == {f"NPU {n}": 40 + n for n in expected}


def test_a_device_that_becomes_visible_later_is_sampled_once_it_is_used(job):
    env = machine("910b,910b,910b", visible="0")
    outcome = run(job, "init; visible 2; device 0; rounds 1", env, ascend_interval="10ms")
    assert set(outcome.samples) == {"NPU 0", "NPU 2"}


def test_a_program_that_does_not_link_pmtap_is_sampled_by_default(job):
    (job.dir / "davinci_manager").touch()
    env = machine(PMTAP_ASCEND_DEV=job.dir)
    outcome = run(job, "device 0; finalize", env, program="unmodified", backends="auto")
    assert outcome.means("NPU 0")["power"] == pytest.approx(100)


@plain_build_only  # Python cannot load libraries that need a sanitizer's runtime
def test_the_hook_finds_a_runtime_that_python_has_loaded_locally(job):
    code = """import ctypes
runtime, index = ctypes.CDLL("libascendcl.so"), ctypes.c_int()
print(ctypes.CDLL(None).aclrtSetDevice(1), runtime.aclrtGetDevice(ctypes.byref(index)), index.value)
"""
    line = [*run_line(job, "")[:-2], sys.executable, "-c", code]
    outcome = Outcome(job, job.run(*line, env=machine("a3")))
    assert outcome.stdout == "0 0 1\n" and "NPU 1" in outcome.samples


@pytest.mark.parametrize("delay", ["", "stalls"])
def test_sentinels_and_failed_calls_leave_no_value(job, delay):
    outcome = sample(job, machine(quirks=f"sentinels flaky {delay}"), rounds=6)
    found = outcome.samples["NPU 0"]
    assert (extremes(found["temperature"]), extremes(found["power"])) == ((40, 40), (100, 100))
    assert [outcome.left_out(name) for name in ("temperature", "power", "core-clock")] == [2, 1, 0]
    assert outcome.warns("NPU 0 misses samples of power: the device did not answer in time")
    assert outcome.warns("NPU 0 misses samples of temperature: the sensor gave no valid value")


def test_a_sensor_that_keeps_failing_is_asked_ever_less(job):
    outcome = sample(job, machine(quirks="timeouts"), rounds=9)
    asked = outcome.asked()
    assert asked["power"] <= (max(asked.values()) + 1).bit_length()
    assert outcome.absent["NPU 0"]["power"] == "the device did not answer in time"


def test_a_call_that_blocks_rests_while_the_others_go_on(job):
    outcome = sample(job, machine(quirks="slow"), rounds=9)
    assert 1 <= outcome.asked()["power"] < outcome.asked()["core-clock"] - 1
    assert outcome.notes("power of NPU 0 is sampled less often")


@plain_build_only  # the sanitizers wait for, or report, the thread that is left behind
def test_a_call_that_never_returns_does_not_keep_the_program(job):
    script, env = "begin a; second-power; end a", machine(quirks="hangs")
    outcome = record(job, script, env, ascend_interval="10ms", io_timeout="200ms")
    assert outcome.regions["a"]["calls"] == 1 and outcome.means("NPU 0")["temperature"] == 40


def test_a_lost_device_gives_one_warning_and_the_others_go_on(job):
    outcome = sample(job, machine("910b,910b", quirks="lost"), rounds=4)
    (warning,) = outcome.stderr.splitlines()
    assert "telemetry ends early: DCMI cannot use NPU 0: the device is not there" in warning
    counts = [outcome.samples[name]["temperature"]["count"] for name in ("NPU 0", "NPU 1")]
    assert counts[0] < 4 <= counts[1]


def test_an_old_driver_gives_hccs_rates_in_gib_and_adds_to_what_it_is_given(job):
    found = sample(job, machine(quirks="old")).samples["NPU 0"]
    assert extremes(found["hccs-sent"]) == (2 * GIB, 2 * GIB)
    assert extremes(found["hccs-received"]) == (GIB / 2, GIB / 2)


def test_hccs_counters_that_are_cleared_give_no_rate(job):
    outcome = sample(job, machine(quirks="cleared"), rounds=5)
    found = outcome.samples["NPU 0"]
    assert 0 < found["hccs-sent"]["min"] and found["hccs-sent"]["max"] < 1e11
    assert outcome.left_out("hccs-sent") == 2


def test_what_a_container_or_a_virtual_machine_withholds_is_absent(job):
    outcome = sample(job, machine(quirks="container vm split"))
    absent = outcome.absent["NPU 0"]
    assert absent["power"] == "the driver bars it in a container"
    assert "virtual machine" in absent["memory-utilization"] and HCCS < set(absent)
    assert not set(absent) & set(outcome.samples["NPU 0"])
    assert outcome.devices["NPU 0"]["energy"]["status"] == "absent"


def test_zeros_count_once_the_sensor_has_shown_that_it_works(job):
    outcome = sample(job, machine(quirks="wakes"), rounds=5)
    assert extremes(outcome.samples["NPU 0"]["memory-utilization"]) == (0, 20)
    assert outcome.left_out("memory-utilization") == 0


def test_a_card_that_is_barred_does_not_hide_the_next(job):
    outcome = sample(job, machine("910b,910b", quirks="first-card-barred", visible="0,1"))
    assert set(outcome.samples) == {"NPU 1"}
    assert outcome.warns("DCMI cannot use card 224: permission is denied")


@pytest.mark.parametrize(
    "variables, cause",
    [
        (None, "no Ascend driver was found"),
        ({"cards": ""}, "the driver shows no NPU"),
        ({"quirks": "occupied"}, "another container may hold the device"),
        ({"quirks": "future"}, "does not support it (-8255)"),
        ({"visible": "5"}, "ASCEND_RT_VISIBLE_DEVICES hides every NPU"),
        ({"visible": "0,0"}, "ASCEND_RT_VISIBLE_DEVICES repeats an id or is out of order"),
    ],
)
def test_with_nothing_to_sample_the_job_runs_and_the_cause_is_named(job, variables, cause):
    env = machine_without(job, "libdcmi.so") if variables is None else machine(**variables)
    outcome = record(job, "begin a; end a", env)
    assert outcome.regions["a"]["calls"] == 1 and not outcome.samples
    assert cause in outcome.stderr and outcome.warns(cause)
    assert cause in doctor(job, env)


@pytest.mark.parametrize("lack", ["library", "device file"])
def test_auto_is_silent_and_preloads_nothing_without_a_driver(job, lack):
    env = machine_without(job, "libdcmi.so") if lack == "library" else machine()
    env["PMTAP_ASCEND_DEV"] = job.dir
    if lack == "library":
        (job.dir / "davinci_manager").touch()
    outcome = record(job, "begin a; end a", env, backends="auto")
    assert "ascend" not in outcome.stderr and "NPU 0" not in outcome.samples
    result = job.pmtap("run", "-q", "-o", job.out, "sh", "-c", "echo $LD_PRELOAD", env=env)
    assert "ascend" not in result.stdout


def test_without_permission_every_metric_is_absent(job):
    env = machine(quirks="denied")
    outcome = record(job, "begin a; end a", env)
    assert not outcome.samples and set(outcome.absent["NPU 0"].values()) == {"permission is denied"}
    assert "/dev/davinci_manager" in doctor(job, env)


def test_list_and_doctor_describe_the_machine(job):
    env = machine("910b,a3", visible="0,2")
    lines = job.pmtap("list", "ascend.devices", env=env).stdout.splitlines()
    assert ["hidden by" in line for line in lines if "NPU-" in line] == [False, True, False]
    verdicts = doctor(job, env)
    assert "2 of 3 NPUs visible, driver 25.0.fake" in verdicts
    assert "with ascend.activity = on" in verdicts and "with ascend.counters = kernel" in verdicts
    assert "msPTI does not support the Ascend 310P3" in doctor(job, machine("310p"))


@pytest.mark.parametrize("mode", ["activity=off", "activity=on", "counters=kernel"])
def test_the_backend_conforms_with_a_device(job, mode):
    settings = ["-s", f"ascend.{mode}", "-s", "ascend.interval=10ms"]
    output = job.pmtap("check-plugin", *settings, PLUGINS / "ascend.so", env=machine("a3")).stdout
    assert "It conforms" in output
    assert "not checked: all" not in output and "not checked: samples" not in output
