"""The topology backend, on machines that hwloc is told of, and with the real kernel's bindings."""

import json
import os
import signal
import socket

import fake_cuda
import fake_nvml
import pytest
from adversity import preload
from harness import BUILD, missing, plain_build_only, program, require
from xml_topology import xml_machine

PLUGIN = BUILD / "lib/pmtap/topology.so"
CPUS = sorted(os.sched_getaffinity(0))[:2]
HOST = socket.gethostname()
LARGE = "pack:2 numa:4(memory=16GiB) l3:3(size=32MiB) core:8 pu:2"
REAL = {"HWLOC_SYNTHETIC": None, "HWLOC_XMLFILE": None, "HWLOC_FSROOT": None}


@pytest.fixture(autouse=True)
def built():
    if not PLUGIN.exists():
        missing("libhwloc-dev")


@pytest.fixture
def two_cpus():
    if len(CPUS) < 2:
        pytest.skip("needs two CPUs")
    return f"{CPUS[0]},{CPUS[1]}"


def settings(job, env=None, **more):
    return job.settings({**REAL, **(env or {})}, **{"backends": "topology", **more})


def on(cpus, *command):
    return require("taskset"), "-c", cpus, *command


def outcome(job):
    report = job.report()
    return report["runs"][0]["placement"], report["warnings"]


def run_threads(job, cpus, scenario, count, env=None, status=0):
    command = on(cpus, program("topology_threads"), scenario, count)
    return job.run(*command, env=settings(job, env), status=status)


def machine_of(job, env, script="begin a\nend a\n", **more):
    job.run(program("script"), input=script, env=settings(job, env, **more))
    placement, warnings = outcome(job)
    assert warnings == []
    (machine,) = placement["machines"]
    return machine


def cpus_of(parts):
    return [part["cpus"] for part in parts]


@plain_build_only  # the sanitizers wrap dlopen themselves
def test_hwloc_has_finished_before_the_program_can_call_setenv(job):
    script = "begin a\nsetenv LATE_GETENV 1\nflush\nend a\n"
    assert machine_of(job, preload("late_getenv"), script)["hosts"] == [HOST]


def test_the_real_machine_and_binding(job):
    job.run(*on(CPUS[-1], program("script")), input="pairs 1\n", env=settings(job))
    placement, warnings = outcome(job)
    ((machine,), (process,)) = placement["machines"], placement["processes"]
    assert (machine["source"], machine["hosts"], warnings) == (None, [HOST], [])
    with open("/sys/devices/system/cpu/online") as online:
        assert machine["cpus"] == online.read().strip()
    assert process["threads"] == [{"tid": process["pid"], "cpus": str(CPUS[-1]), "earlier": []}]


def test_a_large_synthetic_machine_is_stored_in_few_bytes(job):
    machine = machine_of(job, {"HWLOC_SYNTHETIC": LARGE})
    assert (machine["source"], machine["memory_bytes"]) == ("HWLOC_SYNTHETIC", 128 << 30)
    assert cpus_of(machine["packages"]) == ["0-191", "192-383"]
    assert cpus_of(machine["numa_nodes"]) == [f"{48 * i}-{48 * i + 47}" for i in range(8)]
    assert cpus_of(machine["cores"]) == [f"{2 * i}-{2 * i + 1}" for i in range(192)]
    assert machine["caches"] == [{"level": 3, "count": 24, "total_bytes": 24 * 32 << 20}]
    assert b"0-1*192+2" in job.recordings()[0].read_bytes()


def test_interleaved_numbers_and_a_cgroup_hide_nothing(job):
    packages = [[[cpu, cpu + 192] for cpu in range(first, 192, 2)] for first in (0, 1)]
    machine = machine_of(job, xml_machine(job, packages, allowed=[7, 199]))
    assert (machine["source"], machine["model"]) == ("HWLOC_XMLFILE", "Acme 9")
    assert cpus_of(machine["packages"]) == ["0-382:2", "1-383:2"]
    assert cpus_of(machine["cores"]) == [f"{a},{b}" for a, b in sum(packages, [])]


DEVICES = [
    (0, "0000:03:00.0", "0300", "1a03"),  # a management controller's VGA
    (0, "0000:10:00.0", "0302", "10de"),
    (1, "0000:11:00.0", "0300", "10de"),
    (1, "0000:12:00.0", "0207", "15b3"),  # a network card
    (None, "0001:c1:00.0", "1200", "19e5"),
]


def test_accelerators_have_their_nearest_nodes(job):
    env = xml_machine(job, [[[0]], [[1]]], DEVICES)
    assert machine_of(job, env)["accelerators"] == [
        {"pci": "0000:10:00.0", "id": "10de:2330", "package": 0, "numa_nodes": "0"},
        {"pci": "0000:11:00.0", "id": "10de:2330", "package": 1, "numa_nodes": "1"},
        {"pci": "0001:c1:00.0", "id": "19e5:2330", "package": None, "numa_nodes": "0-1"},
    ]
    listed = job.pmtap("list", "topology", env={**REAL, **env}).stdout
    assert "0000:11:00.0" in listed and "near NUMA 1 of package 1" in listed
    doctor = job.pmtap("doctor", "--format", "json", "topology", env={**REAL, **env})
    findings = json.loads(doctor.stdout)["backends"][0]["findings"]
    assert [(each["status"], each["detail"]) for each in findings[:2]] == [
        ("ok", "packages 2, NUMA nodes 2, cores 2, CPUs 2, from HWLOC_XMLFILE"),
        ("limited", "3 on the PCI bus, 2 with a nearest package"),
    ]


def test_the_search_for_accelerators_can_be_turned_off(job):
    env = xml_machine(job, [[[0]], [[1]]], DEVICES)
    assert machine_of(job, env, topology_accelerators="off")["accelerators"] == []


def test_accelerators_are_found_in_sysfs(job):
    files = {"proc/cpuinfo": "", "sys/devices/system/cpu/online": "0-1"}
    for cpu in (0, 1):
        for name in ("core_cpus", "thread_siblings", "package_cpus", "core_siblings"):
            files[f"sys/devices/system/cpu/cpu{cpu}/topology/{name}"] = 1 << cpu
        files[f"sys/devices/system/cpu/cpu{cpu}/topology/physical_package_id"] = cpu
        files[f"sys/devices/system/node/node{cpu}/cpumap"] = 1 << cpu
    card = {"class": "0x038000", "vendor": "0x1002", "device": "0x740f", "local_cpus": 2}
    files.update({f"sys/bus/pci/devices/0000:83:00.0/{key}": text for key, text in card.items()})
    for name, text in files.items():
        (job.dir / "root" / name).parent.mkdir(parents=True, exist_ok=True)
        (job.dir / "root" / name).write_text(f"{text}\n")
    assert machine_of(job, {"HWLOC_FSROOT": job.dir / "root"})["accelerators"] == [
        {"pci": "0000:83:00.0", "id": "1002:740f", "package": 1, "numa_nodes": "1"}
    ]


@pytest.mark.parametrize(
    "name, value",
    [("HWLOC_SYNTHETIC", "pack:two"), ("HWLOC_XMLFILE", "none.xml"), ("HWLOC_XMLFILE", "bad.xml")],
)
def test_a_bad_description_never_becomes_the_real_machine(job, name, value):
    (job.dir / "bad.xml").write_text('<?xml version="1.0"?>\n<topology version="2.0"></topology>')
    result = job.run(program("script"), input="pairs 1\n", env=settings(job, {name: value}))
    placement, warnings = outcome(job)
    complaint = f"hwloc cannot load {name}='{value}'"
    assert complaint in result.stderr and complaint in warnings[0]
    assert placement["machines"] == [] and placement["processes"][0]["cpus"]
    assert complaint in job.pmtap("doctor", "topology", env={**REAL, name: value}).stdout


@plain_build_only  # ThreadSanitizer allows no new thread after a fork
def test_a_forked_child_records_its_own_binding(job):
    job.run(program("script"), input="pairs 1\nflush\nfork_pairs 1\n", env=settings(job))
    for path in job.recordings():
        report = json.loads(job.pmtap("report", "--format", "json", path).stdout)
        placement = report["runs"][0]["placement"]
        (process,) = placement["processes"]
        assert len(placement["machines"]) == 1 and process["threads"][0]["tid"] == process["pid"]
    assert len(job.recordings()) == 2


@pytest.mark.parametrize("scenario, count", [("late", 500), ("killed", 2)])
def test_threads_that_pin_themselves_late(job, two_cpus, scenario, count):
    status = -signal.SIGKILL if scenario == "killed" else 0
    assert run_threads(job, two_cpus, scenario, count, status=status).stderr == ""
    placement, _ = outcome(job)
    threads = placement["processes"][0]["threads"]
    pinned = [str(CPUS[0])] + [str(CPUS[i % 2]) for i in range(count)]
    assert sorted(thread["cpus"] for thread in threads) == sorted(pinned)
    assert all(len(thread["earlier"]) == 1 for thread in threads) and placement["machines"]


def test_measured_threads_are_found_however_brief(job, two_cpus):
    tids = map(int, run_threads(job, two_cpus, "brief", 4).stdout.split())
    found = {each["tid"]: each["cpus"] for each in outcome(job)[0]["processes"][0]["threads"]}
    assert [found[tid] for tid in tids] == [str(cpu) for cpu in CPUS * 2]


@pytest.mark.parametrize("scenario, count", [("brief", 2000), ("restless", 150)])
def test_endless_change_leaves_room_for_names(job, two_cpus, scenario, count):
    assert run_threads(job, two_cpus, scenario, count).stderr == ""
    assert 0 < job.recordings()[0].read_bytes().count(b"bindings") < 2 * 150  # in two profiles
    assert len(outcome(job)[0]["processes"][0]["threads"]) < 500


def test_busy_threads_on_one_cpu(job):
    run_threads(job, CPUS[0], "together", 2)
    placement, (warning,) = outcome(job)
    (crowd,) = placement["shared"]
    assert warning.startswith("2 busy threads (tids {}, {}) of pid".format(*crowd["tids"]))
    assert f"shared core {crowd['cores']} (CPU {CPUS[0]}) of {HOST}" in warning


@pytest.mark.parametrize("scenario", ["turns", "helpers"])
def test_threads_that_do_not_compete(job, scenario):
    run_threads(job, CPUS[0], scenario, 2)
    placement, warnings = outcome(job)
    assert (len(placement["processes"][0]["threads"]), warnings) == (3, [])


def test_busy_threads_on_hyperthreads(job, two_cpus):
    spare = [max(CPUS) + 1, max(CPUS) + 2]
    run_threads(job, two_cpus, "together", 2, xml_machine(job, [[CPUS, spare]]))
    (warning,) = outcome(job)[1]
    assert "shared the hyperthreads of core 0" in warning and "with 1 core unused" in warning


@pytest.mark.parametrize("second, shares", [(0, True), (1, False)])
def test_ranks_under_taskset(job, two_cpus, second, shares):
    machine = xml_machine(job, [[[cpu] for cpu in CPUS]])
    ranks = []
    for rank, cpu in enumerate([CPUS[0], CPUS[second]]):
        env = settings(job, {"RANK": rank, "WORLD_SIZE": 2, **machine}, run_id="job")
        ranks.append(job.start(*on(cpu, program("script")), env=env))
    for script in ("pairs 1\nsay ready\n", "spin 100000\nsay ready\n"):
        for rank in ranks:
            rank.stdin.write(script)
            rank.stdin.flush()
        assert [rank.stdout.readline() for rank in ranks] == ["ready\n"] * 2
    for rank in ranks:
        rank.communicate()
    expected = [f"ranks 0-1 shared core 0 (CPU {CPUS[0]})"] if shares else []
    assert [warning.split(" of ")[0] for warning in outcome(job)[1]] == expected


@plain_build_only  # ThreadSanitizer cannot see the OpenMP runtime's synchronisation
@pytest.mark.parametrize("policy, shares", [("master", True), ("spread", False)])
def test_openmp(job, two_cpus, policy, shares):
    if not program("omp_busy").exists():
        missing("OpenMP")
    env = {"OMP_NUM_THREADS": 2, "OMP_PROC_BIND": policy, "OMP_PLACES": "{%d},{%d}" % tuple(CPUS)}
    env.update(xml_machine(job, [[[cpu] for cpu in CPUS]]))
    job.run(program("omp_busy"), env=settings(job, env))
    placement, warnings = outcome(job)
    found = [int(thread["cpus"]) for thread in placement["processes"][0]["threads"]]
    assert sorted(found) == ([CPUS[0]] * 2 if shares else CPUS)
    assert ["OMP_PROC_BIND=spread" in warning for warning in warnings] == [True] * shares


@pytest.mark.parametrize("activity", ["on", "off"])
@pytest.mark.parametrize("card", [0, 1])
def test_a_gpu_on_the_other_package(job, card, activity):
    env = xml_machine(job, [[[CPUS[0]]], [[CPUS[0] + 1]]], DEVICES)
    env = fake_cuda.environment(job, **env, CUDA_VISIBLE_DEVICES=fake_nvml.uuid(card))
    env = settings(job, env, backends="nvidia,topology", nvidia_activity=activity)
    script = fake_cuda.commands(f"begin a; device {card}; kernel k 9; end a")
    env["FAKE_CUDA_CHIPS"] = "GH100,GH100"
    job.run(*on(CPUS[0], fake_cuda.FAKES / "linked", *script), env=env)
    placement, warnings = outcome(job)
    (used,) = [each for each in placement["processes"][0]["devices"] if each["used"]]
    assert (used["name"], used["package"], used["far"]) == (f"GPU {card}", card, card == 1)
    near = "GPU 1, which is near NUMA node 1 of package 1"
    assert [near in warning for warning in warnings] == [True] * card


@plain_build_only  # the sanitizers do I/O of their own
def test_what_hwloc_reads_is_not_the_programs(job):
    env = settings(job, backends="system,topology", system_interval="1ms")
    job.run(program("script"), input="pairs 1\nflush\n", env=env)
    totals = {each["name"]: each.get("total") for each in job.process()["samples"]}
    assert totals["read-bytes"] < 400  # a sample may come between a read and its counting


def test_it_conforms(job):
    job.pmtap("check-plugin", PLUGIN, env=REAL)


def test_too_short_an_interval_is_refused(job):
    line = ["run", "-s", "backends=topology", "-s", "topology.interval=1ms", "true"]
    result = job.pmtap(*line, status=None)
    assert result.returncode and "topology.interval must be at least 10ms" in result.stderr
