"""The cpu backend's metric groups, and events in perf's syntax."""

import json
import os
import platform
import re
from pathlib import Path

import cpu_groups
import pytest
from adversity import only_warning
from cpu_backend import exact_faults, fake_pmu, measured, metrics, reason_absent
from harness import BUILD, fake, missing, program, regions

PER_THREAD = "ipc, flops, cache, branch, memory"
WITHOUT_FLOPS = ("generic", "neoverse-n1", "kunpeng920")


def record(job, counters=6, env=None, **settings):
    """On a machine without uncore PMUs, whatever this one has."""
    settings = {f"cpu_{key}": value for key, value in {"sysfs": job.dir, **settings}.items()}
    env = {**fake_pmu(counters=counters), **(env or {})}
    return job.record("cpu_steps", env=env, backends="cpu", **settings)


def refusal(job, *settings):
    flags = [word for setting in settings for word in ("-s", setting)]
    return job.pmtap("run", *flags, "--", program("cpu_steps"), status=1).stderr


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86 CPU")
@pytest.mark.parametrize("model", cpu_groups.X86_MODELS)
def test_raw_codes_are_those_of_the_names_under_the_forced_pmu(job, model):
    result = job.run(program("pfm_encode"), *cpu_groups.encoder_arguments(model))
    if "libpfm4" in result.stderr and not result.stdout:
        missing("libpfm4")
    cpu_groups.assert_codes_agree(model, result.stdout)


def test_those_are_all_the_models_and_groups(job):
    offered = job.pmtap("list", "--format", "json").stdout
    (cpu,) = [backend for backend in json.loads(offered)["backends"] if backend["name"] == "cpu"]
    names = {each["key"]: [item["name"] for item in each["names"]] for each in cpu["options"]}
    assert set(names["model"]) == {"auto", "generic", *cpu_groups.MODELS}
    assert sorted(names["groups"]) == cpu_groups.GROUPS
    places = {*cpu_groups.MODELS, *(family for _, family in cpu_groups.MODELS.values()), "groups"}
    for path in cpu_groups.SHELF.rglob("*.group"):
        assert path.parent.name in places and path.stem in cpu_groups.GROUPS


@pytest.mark.parametrize("model", ["generic", *cpu_groups.MODELS])
def test_every_models_groups_count_without_libpfm(job, perf, model):
    (job.dir / "libpfm.so.4").symlink_to(fake("quirky"))
    stderr = record(job, 4, {"LD_LIBRARY_PATH": job.dir}, model=model, groups=PER_THREAD).stderr
    region = regions(job.process())["all/0"]
    absent = {name for name, found in region["metrics"].items() if found["status"] == "absent"}
    lacking = {"L1-dcache-load-misses", "LLC-load-misses"} if model == "generic" else set()
    assert absent == {"dram-bytes"} | lacking | ({"flops"} if model in WITHOUT_FLOPS else set())
    assert "at once" not in stderr
    assert measured(region["formulas"]["IPC"]) == 1
    unmeasured = {title for title, found in region["formulas"].items() if found["value"] is None}
    assert unmeasured == ({"L1 MPKI"} if model == "generic" else set())
    assert any("FLOP" in title for title in region["formulas"]) == (model not in WITHOUT_FLOPS)


@exact_faults
@pytest.mark.parametrize(
    "model, title, weights",
    [
        ("icelake-x", "DP FLOP/s", 1 + 2 + 4 + 8),
        ("icelake-x", "SP FLOP/s", 1 + 4 + 8 + 16),
        ("zen4", "FLOP/s", 1),
        ("neoverse-v1", "FLOP/s", 1 + 2),
        ("neoverse-v2", "FLOP/s", 1 + 1),
    ],
)
def test_flops_are_weighted_by_width(job, perf, model, title, weights):
    assert record(job, model=model, groups="flops").stderr == ""
    region = regions(job.process())["all/0"]
    operations = measured(region["formulas"][title]) * region["time_ns"] / 1e9
    assert operations == pytest.approx(100 * weights)


@exact_faults
def test_a_rate_is_of_all_threads_over_the_wall_time(job, perf):
    settings = {"backends": "cpu", "cpu_model": "zen3", "cpu_groups": "flops"}
    job.record("cpu_counters", "threads", env=fake_pmu(counters=6), **settings)
    touch = regions(job.process())["touch"]
    seconds = 500 / touch["formulas"]["FLOP/s"]["value"]  # an estimate if they took turns
    assert touch["max_thread_ns"] - 1 <= seconds * 1e9 <= touch["time_ns"] + 1


def test_a_cpu_without_the_event_says_so_and_the_other_groups_count(job, perf):
    warning = only_warning(record(job, model="neoverse-n1", groups="flops, ipc").stderr)
    assert "Neoverse N1 counts floating-point instructions" in warning
    assert reason_absent(metrics(job, "all")["flops"]) in warning
    assert "Not measured: flops (Neoverse N1" in job.pmtap("report", job.out).stdout
    listed = job.pmtap("list", "flops", env={"PMTAP_CPU_MODEL": "kunpeng920"}).stdout
    assert "absent: Kunpeng 920" in listed


def test_without_a_pmu_one_line_says_why(job):
    warning = only_warning(record(job, 0, model="skylake-x", groups="ipc flops cache").stderr)
    assert "for the groups ipc, flops, cache: " in warning and "no PMU" in warning
    assert "no PMU" in reason_absent(metrics(job, "all")["cycles"])


def test_a_failure_names_the_group_that_needs_the_event(job, perf):
    stderr = record(job, model="generic", groups="ipc, memory").stderr
    for event in ("LLC-load-misses", "dram-bytes"):
        assert f"cannot count {event} for the group memory: " in stderr


@pytest.mark.parametrize(
    "events, more", [(None, ""), ("faults, Branches", "faults"), ("auto", "cycles task-clock")]
)
def test_groups_replace_the_default_events(job, perf, events, more):
    record(job, model="generic", groups="branch, branch", events=events)
    expected = ["branches", "branch-misses", "instructions", *more.split()]
    assert sorted(name.lower() for name in metrics(job, "all")) == sorted(expected)


def test_the_report_has_each_column_once_and_explains_it(job, perf):
    record(job, model="generic", groups="ipc, branch, cache")
    text = job.pmtap("report", job.out).stdout
    (heading,) = [line for line in text.splitlines() if " IPC " in line and " = " not in line]
    assert [heading.count(title) for title in ("IPC", "%mispred", "%miss")] == [1, 1, 1]
    assert "instructions" not in heading and "IPC = instructions per cycle; below 1" in text


@pytest.fixture
def sysfs(job):
    """A PMU whose event 2 is the kernel's page faults."""
    files = {
        "type": 1,
        "format/event": "config:0-3",
        "format/umask": "config:8-15",
        "events/touched": "event=2",
        "events/touched.scale": 4096,
        "events/touched.unit": "B",
    }
    for name, text in files.items():
        path = job.dir / "bus/event_source/devices/soft" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")


@exact_faults
def test_events_in_perfs_syntax_keep_their_commas(job, perf, sysfs):
    events = "soft/event=2,umask=0/,soft/touched/u, faults, gone/event=1,umask=2/"
    assert "gone" in only_warning(record(job, events=events).stderr)
    found = metrics(job, "all/0")
    assert measured(found["soft/event=2,umask=0/"]) == measured(found["faults"]) == 100
    assert measured(found["soft/touched/u"]) == 409600
    assert "410 kB" in job.pmtap("report", "--all", job.out).stdout
    assert "gone" in reason_absent(found["gone/event=1,umask=2/"])


def test_a_pmu_that_can_exclude_no_mode_counts_in_all(job, perf):
    if os.geteuid() != 0 or not Path("/sys/bus/event_source/devices/msr/events/tsc").exists():
        pytest.skip("needs root and an x86 CPU")
    result = job.record("cpu_steps", backends="cpu", cpu_events="msr/tsc/")
    if "CAP_PERFMON" not in result.stderr:
        assert metrics(job, "all/0")["msr/tsc/"]["value"] > 0


@exact_faults
def test_a_users_group_takes_the_first_event_that_counts(job, perf, sysfs):
    (job.dir / "my.group").write_text(
        "[events]\npages = NO_SUCH | LLC-loads | gone/x/ | dram-bytes | soft/event=2,umask=0/\n"
        "[twice]\nformula = 2 * pages\n"
    )
    flags = ["-o", job.out, "-s", "cpu.groups=my.group", "-s", f"cpu.sysfs={job.dir}"]
    elsewhere = ["sh", "-c", 'cd / && exec "$0"', program("cpu_steps")]
    result = job.pmtap("run", *flags, "--", *elsewhere, env=fake_pmu(counters=4))
    assert "cannot" not in result.stderr
    region = regions(job.process())["all/0"]
    assert list(region["metrics"]) == ["soft/event=2,umask=0/"]
    assert measured(region["formulas"]["twice"]) == 200


@pytest.mark.parametrize(
    "setting, message",
    [
        ("groups=flop", "unknown group 'flop'; did you mean 'flops'?"),
        ("events=flops", "'flops' is a group, not an event; name it in cpu.groups"),
        ("groups=bad.group", "bad.group:3: 'cycels': "),
        ("groups=big.group", "'big' makes more than 32 events"),
        ("groups=both.group", "'absent' takes a reason"),
        ("model=skylakex", "unknown model 'skylakex'; did you mean 'skylake-x'?"),
        ("scope=proces", "did you mean 'process'?"),
        ("multiplex=on", "expected kernel or step"),
        ("events=soft/evnt=2/", "evnt"),
        ("events=soft/event=2/p", "only u and k"),
    ],
)
def test_a_mistake_stops_the_run(job, sysfs, setting, message):
    (job.dir / "bad.group").write_text("[events]\na = faults\nb = cycels\n")
    (job.dir / "big.group").write_text("[events]\n" + "".join(f"e{n} = r{n}\n" for n in range(33)))
    (job.dir / "both.group").write_text("absent = no\n[events]\na = faults\n")
    assert message in refusal(job, f"cpu.sysfs={job.dir}", f"cpu.{setting}")


def test_a_bad_group_costs_a_linked_program_only_that_group(job, perf):
    (job.dir / "bad.group").write_text("[events]\na = faults\nb = cycels\n[x]\nformula = a / b\n")
    assert "bad.group:3" in only_warning(record(job, groups="bad.group, ipc").stderr)
    assert set(metrics(job, "all")) == {"instructions", "cycles", "task-clock"}


def test_every_shipped_formula_is_explained():
    for path in (BUILD / "lib/pmtap/groups/cpu").rglob("*.group"):
        text = path.read_text()
        formulas = len(re.findall("^formula =", text, re.MULTILINE))
        assert len(re.findall("^(help|absent) =", text, re.MULTILINE)) == formulas + 1, path
