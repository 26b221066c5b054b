"""pmtap doctor, on scripted backends, the core, and the cpu and system backends."""

import errno
import json
import platform
import resource
from pathlib import Path

import pytest
import quirky
from cpu_backend import fake_pmu
from harness import PMTAP, fake, plain_build_only


def doctor(job, *arguments, **options):
    """Findings by backend, or "core", and then by feature."""
    found = json.loads(job.pmtap("doctor", "--format", "json", *arguments, **options).stdout)
    parts = {"core": found["core"], **{b["name"]: b["findings"] for b in found["backends"]}}
    return {name: {each["feature"]: each for each in part} for name, part in parts.items()}


def statuses(findings):
    return {feature: finding["status"] for feature, finding in findings.items()}


def test_an_absent_device_has_a_cause_and_a_cure_and_is_no_failure(job):
    env = quirky.install(job, a="")
    assert doctor(job, env=env)["a"]["device"] == {
        "feature": "device",
        "status": "absent",
        "detail": 'no "card"\x1b[2J',
        "cure": "plug one in",
    }
    text = job.pmtap("doctor", env=env).stdout
    assert [" ".join(line.split()) for line in text.split("\n\n")[1].splitlines()] == [
        "a 7 (only if backends names it)",
        "ok library",
        r'absent device: no "card"\x1b[2J',
        "cure: plug one in",
    ]


def test_backends_are_the_installed_and_the_configured_or_else_the_named(job):
    env = quirky.install(job, a="", b="")
    configured = ["-s", f"backends=b,{fake('quirky')}", "-s", "quirky.interval=2s"]
    assert list(doctor(job, *configured, env=env)) == ["core", "a", "b", "quirky"]
    assert list(doctor(job, *configured, "B", "plugins/a.so", env=env)) == ["core", "b", "a"]


def test_backends_that_fail_are_named_and_hide_no_other(job):
    quirks = {"a": "hang diagnose", "b": "crash diagnose", "c": "babble diagnose"}
    env = quirky.install(job, **quirks, d="hang entry", e="crash entry", f="")
    (job.dir / "plugins/g.so").write_text("not a library, though long enough to pass for one" * 9)
    found = doctor(job, env=env, status=1)
    assert {name: found[name]["plugin"]["detail"].split(";")[0] for name in "abcde"} == {
        "a": "did not answer within 1 s on trying its features",
        "b": "crashed (Killed) on trying its features",
        "c": "did not answer within 1 s on trying its features",
        "d": "did not answer within 1 s on loading",
        "e": "crashed (Killed) on loading",
    }
    assert "last words" in found["b"]["plugin"]["detail"]
    assert statuses(found["b"]) == {"library": "ok", "plugin": "failed"}
    assert statuses(found["f"]) == {"library": "ok", "device": "absent"}
    assert "invalid ELF header" in found["g"]["plugin"]["detail"]
    assert "settings" not in found["core"]


def test_an_unknown_backend_fails_with_the_nearest_name(job):
    assert "'system'" in doctor(job, "sytem", status=1)["sytem"]["plugin"]["detail"]


def test_without_diagnose_check_speaks(job):
    env = {"QUIRKY_MUTE": 1, **quirky.install(job, a="", b="")}
    found = doctor(job, "-s", "b.events=absent", env=env)
    assert (statuses(found["a"]), statuses(found["b"])) == ({"check": "ok"}, {"check": "absent"})
    assert found["b"]["check"]["detail"] == "no device"


@pytest.mark.parametrize(
    "line, part, expected",
    [
        ("bufer_size = 1M", "core", "'buffer_size'"),
        ("timeline = perhaps", "core", "perhaps"),
        ("a.intervl = 1s", "core", "'a.interval'"),
        ("a.events = evnt7", "a", "'event7'"),
    ],
)
def test_a_bad_setting_is_a_finding_and_a_failure(job, line, part, expected):
    (job.dir / "my.conf").write_text(f"\n{line}\n")
    found = doctor(job, "-c", "my.conf", env=quirky.install(job, a=""), status=1)
    finding = found[part]["settings"]
    assert finding["status"] == "wrong"
    assert "my.conf:2:" in finding["detail"] and expected in finding["detail"]


def test_the_core_is_tried_and_leaves_nothing(job):
    core = doctor(job, "-s", "output=new/deeper", "system")["core"]
    source = Path("/sys/devices/system/clocksource/clocksource0/current_clocksource")
    is_counter = source.exists() and source.read_text().strip() in ("tsc", "arch_sys_counter")
    assert core["clock"]["status"] == ("ok" if is_counter else "limited")
    assert core["output"]["status"] == core["plugin_path"]["status"] == "ok"
    assert str(job.arenas) in core["arena"]["detail"]
    assert not list(job.dir.iterdir()) and not list(job.arenas.iterdir())


@pytest.mark.parametrize(
    "setting, feature, cause",
    [
        ("output=file/below", "output", "Not a directory"),
        ("arena_dir=nowhere", "arena", "No such file"),
        ("arena_dir=none", "arena", "a kill would lose"),
        ("plugin_path=nowhere", "plugin_path", "no backend"),
    ],
)
def test_what_the_core_lacks_has_a_cure(job, setting, feature, cause):
    (job.dir / "file").touch()
    finding = doctor(job, "-s", setting, "none")["core"][feature]
    assert finding["status"] != "ok" and cause in finding["detail"]
    assert setting.split("=")[0] in finding["cure"]


def test_few_descriptors(job):
    found = doctor(
        job, "cpu", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (20, 20))
    )
    assert found["core"]["descriptors"]["cure"] == "raise ulimit -n"
    assert found["cpu"]["descriptors"]["detail"].startswith("10, enough for 2 events on 4 threads")


def cpu_with(job, **pmu):
    found = doctor(job, "cpu", env=fake_pmu(**pmu))["cpu"]
    if "errno" not in pmu and found["perf_event"]["status"] != "ok":
        pytest.skip("needs perf_event")
    return found


@pytest.mark.parametrize(
    "pmu, status, detail",
    [
        ({"counters": 0}, "absent", "no PMU"),
        ({"counters": 6}, "ok", "6 of any kind"),
        ({"counters": 6, "free": 5}, "ok", "5 of any kind"),
        ({"counters": 6, "free": 0}, "busy", "get no counter"),
    ],
)
def test_hardware_counters(job, pmu, status, detail):
    finding = cpu_with(job, **pmu)["hardware counters"]
    assert finding["status"] == status and detail in finding["detail"]


def test_reads_that_need_a_system_call(job):
    assert cpu_with(job, counters=4)["user-space reads"]["status"] == "limited"


@plain_build_only  # the fake handles SIGSEGV
@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86 CPU")
def test_reads_that_need_none(job):
    assert cpu_with(job, counters=4, rdpmc=1)["user-space reads"]["status"] == "ok"


@pytest.mark.parametrize(
    "error, status, words",
    [
        (errno.EACCES, "denied", "perf_event_paranoid"),
        (errno.EPERM, "denied", "--cap-add PERFMON"),
        (errno.EMFILE, "full", "ulimit -n"),
    ],
)
def test_a_refusal_of_perf_event(job, error, status, words):
    found = cpu_with(job, errno=error)
    finding = found["perf_event"]
    assert finding["status"] == status and words in finding["detail"] + finding["cure"]
    assert "hardware counters" not in found


def test_process_scope_on_an_old_kernel(job):
    assert cpu_with(job)["scope = process"]["status"] == "ok"
    assert "child processes count" in cpu_with(job, old=1)["scope = process"]["detail"]


@pytest.mark.parametrize("model, words", [("zen3", "AMD Zen 3"), ("generic", "no flops")])
def test_whose_groups_a_cpu_gets(job, model, words):
    assert words in doctor(job, "cpu", env={"PMTAP_CPU_MODEL": model})["cpu"]["groups"]["detail"]


def test_libpfm_that_cannot_be_loaded(job):
    (job.dir / "libpfm.so.4").symlink_to(fake("quirky"))
    finding = doctor(job, "cpu", env={"LD_LIBRARY_PATH": job.dir})["cpu"]["libpfm4"]
    assert finding["status"] == "absent" and "install libpfm4" in finding["cure"]


def test_system(job):
    found = statuses(doctor(job, "system")["system"])
    assert found["cpu-time"] == found["resident-memory"] == "ok"
    assert found["read-bytes"] == ("ok" if Path("/proc/self/io").exists() else "absent")


@plain_build_only  # a sanitizer opens files of its own
def test_closed_standard_descriptors_do_not_become_pipes(job):
    env = quirky.install(job, a="")
    assert "plug one in" in job.run("sh", "-c", '"$0" doctor <&- 2>&-', PMTAP, env=env).stdout


@pytest.mark.parametrize("command", ["doctor", "list"])
@pytest.mark.parametrize("arguments", [["-x"], ["--format", "csv"], ["-c", ""]])
def test_misuse(job, command, arguments):
    assert f"see pmtap {command} --help" in job.pmtap(command, *arguments, status=2).stderr
