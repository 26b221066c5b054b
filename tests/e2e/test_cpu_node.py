"""The cpu backend's events of a whole node, from a sysfs and counters that the tests write."""

import errno
import os
import struct
from pathlib import Path

import pytest
from harness import BUILD, PMTAP, fake, plain_build_only, program, regions, wait_until
from pytest import approx

RANGE_UJ = 262_143_328_850


class Machine:
    """CPUs 0 and 8 are in packages 0 and 1. Samples are taken only at the start and at flushes."""

    def __init__(self, job):
        self.job, self.root, self.counters = job, job.dir / "sys", job.dir / "counters"
        self.counters.mkdir()
        for package, cpu in enumerate((0, 8)):
            self.put(f"devices/system/cpu/cpu{cpu}/topology/physical_package_id", package)

    def put(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / "new").write_text(f"{text}\n")
        (self.root / "new").rename(self.root / path)

    def pmu(self, name, number, configs=(), formats=(), events=(), cpumask="0,8"):
        files = {"type": number, "cpumask": cpumask}
        files.update({f"format/{key}": text for key, text in dict(formats).items()})
        files.update({f"events/{key}": text for key, text in dict(events).items()})
        for path, text in files.items():
            self.put(f"bus/event_source/devices/{name}/{path}", text)
        for config in configs:
            for cpu in cpumask.split(","):
                (self.counters / f"{number}-{config:x}-{cpu}").write_bytes(bytes(24))

    def count(self, count, pattern="*", enabled=1000, running=1000):
        for path in self.counters.glob(pattern):
            with open(path, "r+b") as file:
                file.write(struct.pack("3Q", count, enabled, running))

    def zone(self, zone, name, microjoules=0, range_uj=RANGE_UJ):
        for file, text in ("name", name), ("max_energy_range_uj", range_uj):
            self.put(f"class/powercap/{zone}/{file}", text)
        self.put(f"class/powercap/{zone}/energy_uj", microjoules)

    def settings(self, events, env=(), **settings):
        env = {"LD_PRELOAD": fake("perf_uncore"), "FAKE_UNCORE": self.counters, **dict(env)}
        settings = {"cpu_interval": "3600s", "cpu_sysfs": self.root, **settings}
        return self.job.settings(env, backends="cpu", cpu_events=events, **settings)

    def start(self, events, env=(), command=(), **settings):
        env = self.settings(events, env, **settings)
        process = self.job.start(*command, program("script"), env=env)
        tell(process, "begin main", "flush")
        return process

    def totals(self):
        (node,) = self.job.report()["runs"][0]["nodes"]
        return node["metrics"]

    def measure(self, events, change, **settings):
        process = self.start(events, **settings)
        change()
        finish(process)
        return self.totals()


def tell(process, *lines):
    process.stdin.write("\n".join([*lines, "say done", ""]))
    process.stdin.flush()
    assert "done\n" in iter(process.stdout.readline, "")


def finish(process):
    tell(process, "flush", "end main")
    assert process.communicate() == ("", "") and process.returncode == 0


def values(readings):
    return {name: reading["value"] for name, reading in readings.items()}


def held(process):
    """The counters and sockets that any of its threads has open."""
    links = map(os.readlink, Path(f"/proc/{process.pid}/task").glob("*/fd/5??"))
    return [link for link in links if "/counters/" in link or link.startswith("socket:")]


def intel(machine):
    aliases = {"cas_count_read": "config=0x304", "cas_count_write": "config=0xc04"}
    aliases.update({"cas_count_read.scale": "6.103515625e-5", "cas_count_read.unit": "MiB"})
    for number, name in enumerate(["0", "1", "free_running_0"], 20):
        machine.pmu(f"uncore_imc_{name}", number, [0x304, 0xC04], events=aliases)
    return "*-304-*", 4 * 64


def zen4(machine):
    for number, cpu in enumerate("008"):
        formats = {"event": "config:0-7", "rdwrmask": "config:8-9"}
        machine.pmu(f"amd_umc_{number}", 20 + number, [0x10A, 0x20A], formats, cpumask=cpu)
    return "*-10a-*", 3 * 64


def kunpeng(machine):
    for number, name in enumerate(["1_ddrc0", "3_ddrc2", "1_hha2"], 20):
        aliases = {"flux_wr": "config=0x0", "flux_rd": "config=0x1"}
        machine.pmu(f"hisi_sccl{name}", number, [0, 1], events=aliases, cpumask="0")
    return "*-1-*", 2 * 32


def fabric(machine, model):
    configs = [high << 32 | 0x3807 + 0x40 * channel for high in (0, 1) for channel in range(4)]
    machine.pmu("amd_df", 20, configs, {"event": "config:0-7,32-35,59-60", "umask": "config:8-15"})
    machine.put("devices/system/cpu/modalias", f"cpu:type:x86,ven0002fam{model}:feature:,0000")


def rapl(machine):
    aliases = {"energy-pkg": "config=2", "energy-pkg.unit": "Joules"}
    aliases["energy-pkg.scale"] = "2.3283064365386962890625e-10"
    machine.pmu("power", 40, [2], events=aliases)


@pytest.fixture
def machine(job):
    return Machine(job)


@pytest.mark.parametrize("vendor", [intel, zen4, kunpeng])
def test_memory_traffic_has_the_same_names_everywhere(machine, vendor):
    reads, bytes_per_count = vendor(machine)
    machine.count(5, enabled=1, running=1)
    totals = machine.measure(
        "dram-bytes-read, dram-bytes-written, dram-bytes",
        lambda: (machine.count(15), machine.count(105, reads)),
    )
    assert list(values(totals).values()) == approx([n * bytes_per_count for n in (100, 10, 110)])
    assert {(each["status"], each["unit"]) for each in totals.values()} == {("measured", "B")}


def test_the_data_fabric_is_scaled_and_an_estimate(machine):
    fabric(machine, "0019mod0001")
    totals = machine.measure("dram-bytes", lambda: machine.count(10, running=500))
    assert totals["dram-bytes"]["value"] == approx(2 * 8 * 20 * 64)
    assert "take turns" in totals["dram-bytes"]["reason"]


def test_an_event_that_comes_to_share_its_counter_becomes_an_estimate(machine):
    intel(machine)
    name = "uncore_imc_1/cas_count_read/"
    process = machine.start(name)
    for count, enabled, running in (10, 1000, 1000), (10, 2000, 1000), (15, 3000, 1500):
        machine.count(count, enabled=enabled, running=running)
        tell(process, "flush")
    finish(process)
    total = machine.totals()[name]
    assert (total["value"], total["unit"]) == (approx(2 * (10 + 4 * 5) * 64), "B")
    assert "multiplexed" in total["reason"]


def test_energy_comes_from_perf_for_each_package(machine):
    rapl(machine)
    machine.zone("intel-rapl:0", "package-0")
    totals = machine.measure(
        "package-energy", lambda: (machine.count(3 << 32), machine.count(4 << 32, "*-8"))
    )
    assert values(totals["package-energy"]["tracks"]) == approx({"package0": 3, "package1": 4})
    assert "package1" in machine.job.pmtap("report", machine.job.out).stdout
    machine.job.pmtap("export", "--format", "perfetto", "-o", "trace", machine.job.out)


def test_powercap_stands_in_wraps_and_counts_each_zone_once(machine):
    zones = {"0": "package-0", "0:0": "core", "0:1": "dram", "1": "package-1-die-0", "2": "psys"}
    zones = {f"intel-rapl:{zone}": name for zone, name in zones.items()}
    zones.update({"intel-rapl:3": "package-1-die-1", "intel-rapl-mmio:0": "package-0"})

    def set_all(microjoules):
        for zone, name in zones.items():
            machine.zone(zone, name, microjoules)

    rapl(machine)
    set_all(RANGE_UJ - 10**6)
    totals = machine.measure(
        "package-energy, dram-energy",
        lambda: set_all(2 * 10**6),
        env={"FAKE_UNCORE_ERRNO": errno.EACCES},
    )
    assert values(totals["package-energy"]["tracks"]) == approx({"package0": 3, "package1": 6})
    assert totals["dram-energy"]["value"] == approx(3)


def test_a_short_range_is_read_sooner_than_the_interval(machine):
    machine.zone("intel-rapl:0", "package-0", range_uj=2 * 10**6)
    machine.start("package-energy", flush_interval="10ms")
    wait_until(lambda: machine.job.process()["samples"][0]["count"] > 10)


@pytest.mark.parametrize(
    "prepare, event, error, words",
    [
        (intel, "dram-bytes", errno.EACCES, "sysctl kernel.perf_event_paranoid=0"),
        (rapl, "package-energy", errno.EPERM, "--cap-add PERFMON"),
        (rapl, "dram-energy", None, "no RAPL meter for its memory; "),
        (lambda machine: fabric(machine, "0019mod0011"), "dram-bytes", None, "needs Linux 6.7"),
        (lambda machine: fabric(machine, "0017mod0031"), "dram-bytes-read", None, "reads from"),
    ],
)
def test_what_cannot_count_is_absent_with_cause_and_cure(machine, prepare, event, error, words):
    prepare(machine)
    job, env = machine.job, machine.settings(event, {"FAKE_UNCORE_ERRNO": error})
    assert words in job.run(program("script"), input="begin a\nend a\n", env=env).stderr
    reading = regions(job.process())["a"]["metrics"][event]
    assert reading["status"] == "absent" and words in reading["reason"]
    if event != "dram-bytes-read":
        said = job.pmtap("doctor", "cpu", env=env, status=None).stdout
        assert words.strip("; ") in " ".join(said.split())


@pytest.mark.parametrize(
    "events, interval, words",
    [
        ("uncore_imc/cas_count_read/u", "1s", "takes no modifier"),
        ("uncore_imc/cas_count/", "1s", "has no event or term 'cas_count'"),
        ("dram-bytes", "10us", "cpu.interval must be at least 1ms"),
    ],
)
def test_a_mistake_stops_the_run(machine, events, interval, words):
    intel(machine)
    env = machine.settings(events, cpu_interval=interval)
    done = machine.job.pmtap("run", "--", "true", env=env, status=None)
    assert done.returncode and words in done.stderr


@plain_build_only  # the sanitizers wrap dlopen themselves
def test_sampling_and_its_failure_leave_the_environment_to_the_program(machine):
    intel(machine)
    rapl(machine)
    env = {"LD_PRELOAD": f"{fake('late_getenv')} {fake('perf_uncore')}", "PMTAP_RUN_ID": "one"}
    first, second = (machine.start("dram-bytes, package-energy", env) for _ in range(2))
    tell(second, "setenv LATE_GETENV 1")
    finish(first)
    (machine.counters / "40-2-8").unlink()
    tell(second, "flush", "flush")
    assert held(second)
    assert "the kernel refuses it" in second.communicate()[1] and second.returncode == 0


def test_an_event_that_lacks_a_package_is_not_sampled(machine):
    rapl(machine)
    (machine.counters / "40-2-8").unlink()
    process = machine.start("package-energy")
    assert held(process) == []
    assert "cannot count package-energy" in process.communicate()[1]
    assert machine.totals()["package-energy"]["status"] == "absent"


def test_the_groups_give_regions_their_rates(machine):
    intel(machine)
    rapl(machine)
    script = machine.start("task-clock", cpu_groups="memory, energy")
    machine.count(1 << 32)
    script.communicate("flush\nend main\n")
    process = machine.job.process()
    units = {
        process["formulas"][name]["unit"]
        for name, reading in regions(process)["main"]["formulas"].items()
        if reading["status"] == "estimated" and reading["value"] > 0
    }
    assert {"B/s", "W"} <= units


def test_the_summary_of_a_run_has_the_node_and_no_empty_column(machine):
    rapl(machine)
    process = machine.start("package-energy", command=(PMTAP, "run", "--"), cpu_groups="energy")
    summary = process.communicate("end main\n")[1]
    assert summary.count("package-energy") == 1 and "Nodes" in summary and "power" not in summary


def test_the_backend_keeps_the_rules_while_it_samples(machine):
    rapl(machine)
    machine.zone("intel-rapl:0", "package-0")
    machine.zone("intel-rapl:0:0", "dram")
    env = machine.settings("package-energy, dram-energy", cpu_interval="1ms")
    machine.job.pmtap("check-plugin", BUILD / "lib/pmtap/cpu.so", env=env)


def slurm(rank, job=7):
    return {"SLURM_JOB_ID": job, "SLURM_STEP_ID": 0, "SLURM_PROCID": rank, "SLURM_NTASKS": 3}


@pytest.mark.parametrize(
    "launcher, command",
    [(slurm, ()), (lambda rank: {"PMI_RANK": rank, "PMI_SIZE": 3}, (PMTAP, "run", "--"))],
)
def test_one_rank_samples_and_all_get_a_part(machine, launcher, command):
    rapl(machine)
    ranks = [machine.start("package-energy", launcher(rank), command) for rank in range(3)]
    tell(ranks[0], "flush")
    machine.count(6 << 32)
    tell(ranks[0], "flush")
    for rank in reversed(ranks):
        tell(rank, "flush", "end main")
        rank.communicate()
    processes = machine.job.report()["processes"]
    assert [bool(each["samples"]) for each in processes] == [True, False, False]
    parts = [regions(each)["main"]["metrics"]["package-energy"] for each in processes]
    assert [(each["value"], each["status"]) for each in parts] == [(approx(4), "estimated")] * 3


@pytest.mark.parametrize("end", [finish, lambda process: (process.kill(), process.wait())])
def test_another_rank_takes_over(machine, end):
    rapl(machine)
    first, second = (machine.start("package-energy", slurm(rank)) for rank in range(2))
    assert (len(held(first)), len(held(second))) == (3, 0)
    machine.count(1 << 32)
    tell(first, "flush")
    end(first)
    tell(second, "flush")
    machine.count(5 << 32, enabled=2000, running=2000)
    finish(second)
    total = machine.totals()["package-energy"]
    assert total["value"] == approx(10) and "took over" in total["reason"]


def test_a_rank_with_a_timeline_does_not_leave_sampling_to_one_without(machine):
    rapl(machine)
    ranks = [machine.start("package-energy", slurm(rank), timeline_ranks=2) for rank in range(3)]
    assert [len(held(rank)) for rank in ranks] == [3, 0, 3]


def test_other_runs_sample_for_themselves(machine):
    rapl(machine)
    others = [slurm(0), slurm(0, job=8), {}, {}, {**slurm(1), "SLURM_STEP_ID": 1}]
    assert [len(held(machine.start("package-energy", env))) for env in others] == [3] * 5


@plain_build_only  # TSan allows no thread in the child of a fork
def test_a_forked_child_leaves_the_sampling_to_its_parent(machine):
    rapl(machine)
    process = machine.start("package-energy")
    tell(process, "fork_pairs 1")
    finish(process)
    parent, child = machine.job.report()["processes"]
    assert parent["samples"] and not child["samples"] and "package-energy" in child["node_part"]


def test_the_kernels_own_clock_counts_for_a_whole_cpu(machine):
    cpu = min(os.sched_getaffinity(0))
    machine.pmu("clock", 1, cpumask=str(cpu))
    env = machine.settings("clock/config=0/", {"LD_PRELOAD": None}, cpu_interval="1ms")
    said = machine.job.run(program("script"), input="begin a\nspin 50000\nend a\n", env=env).stderr
    if "cannot count" in said:
        pytest.skip("needs permission to count for a whole CPU")
    total = machine.totals()["clock/config=0/"]
    assert total["value"] > 0 and total["status"] == "measured"
    process = machine.job.process()
    assert process["node_part"]["clock/config=0/"]["value"] == approx(total["value"])
