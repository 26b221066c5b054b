"""AMD's own library, ROCm SMI, and the amd backend read the same tree, and must agree."""

import ctypes.util
import json
import sys

import pytest
from fake_amdgpu import JOULE, Machine, record, record_changes, write
from harness import ROOT, missing, require

# The library has no setting for another root, and keeps a mutex in /dev/shm.
IN_PLACE = 'mount --bind "$0" /sys && mount -t tmpfs none /dev/shm && exec "$@"'


@pytest.fixture
def machine(job):
    if not ctypes.util.find_library("rocm_smi64"):
        missing("librocm-smi64-1")
    made = Machine(job.dir)
    trial = job.run(require("unshare"), "-Urm", "sh", "-c", IN_PLACE, made.sys, "true", status=None)
    if trial.returncode:
        pytest.skip(f"needs a mount namespace: {trial.stderr}")
    return made


def ask_oracle(job, machine):
    command = (sys.executable, "-S", ROOT / "tests/support/rocm_smi.py")
    result = job.run("unshare", "-Urm", "sh", "-c", IN_PLACE, machine.sys, *command)
    return json.loads(result.stdout)


def assert_agree(run, gpu, expected):
    means = run.means(gpu.name)
    assert {name: means[name] for name in expected} == expected


@pytest.mark.parametrize("source", ["table", "files"])
def test_a_captured_radeon_reads_the_same(job, machine, source):
    gpu = machine.add_captured_radeon()
    expected = ask_oracle(job, machine)[gpu.pci][source]
    assert expected["power"] == 36
    if source == "files":
        write(gpu.dir, {"gpu_metrics": None})
    assert_agree(record(job, machine), gpu, expected)


def test_each_card_of_a_captured_topology_has_its_own_values(job, machine):
    machine.add_captured_topology("kfd-mi210", "mi210")
    for i, gpu in enumerate(machine.gpus):
        gpu.set_table(watts=100 + i, busy=10 + i, hotspot=60 + i, shader_mhz=800 + i)
    oracle, run = ask_oracle(job, machine), record(job, machine)
    assert len(oracle) == 8 and {device["pci"] for device in run.devices.values()} == set(oracle)
    for gpu in machine.gpus:
        assert_agree(run, gpu, oracle[gpu.pci]["table"])


def test_energy_has_the_same_unit(job, machine):
    gpu = machine.add_gpu("mi210")
    before = ask_oracle(job, machine)[gpu.pci]["joules"]
    run = record_changes(job, machine, lambda: gpu.set_table(energy=7000 * JOULE))
    gained = ask_oracle(job, machine)[gpu.pci]["joules"] - before
    # The library rounds 15.259 microjoules to 15.3.
    assert run.samples[gpu.name]["energy"]["total"] == pytest.approx(gained, rel=0.003)
