"""Which AMD GPUs are sampled, how they are described, and what is said when there are none."""

import shutil

import pytest
from fake_amdgpu import JOULE, PLUGINS, Machine, drive, record, record_changes, write
from harness import plain_build_only, program, require

ROCR, HIP, CUDA = (f"{name}_VISIBLE_DEVICES" for name in ("ROCR", "HIP", "CUDA"))


@pytest.fixture
def machine(job):
    return Machine(job.dir)


def listed(job, machine, **variables):
    return job.pmtap("list", "amd.devices", env=machine.env(**variables)).stdout.splitlines()


def test_a_card_is_described(job, machine):
    write(machine.add_gpu(bus=0x63).dir, {"product_name": "AMD Instinct MI210"})
    machine.add_gpu("mi300", bus=1, domain=2, unique_id=0)
    assert record(job, machine).devices == {
        "GPU 63:00.0": {
            "uuid": "GPU-1111111111111111",
            "pci": "0000:63:00.0",
            "model": "AMD Instinct MI210",
        },
        "GPU 0002:01:00.0": {"uuid": "PCI-0002:01:00.0", "pci": "0002:01:00.0", "model": "gfx942"},
    }


@pytest.mark.parametrize(
    "variables, expected",
    [
        ({}, [0, 1, 2]),
        ({ROCR: "2, 0"}, [0, 2]),
        ({ROCR: "1,7,2"}, [1]),
        ({ROCR: "1,1,2"}, [1]),
        ({ROCR: "1,2x,0"}, [1]),
        ({ROCR: "GPU-ab00000000000002,gpu-CD"}, [1, 2]),
        ({ROCR: "2,GPU-ab,1"}, [2]),
        ({ROCR: ""}, []),
        ({ROCR: "-1"}, []),
        ({ROCR: "2,0", HIP: "0"}, [2]),
        ({ROCR: "2", HIP: "2"}, []),
        ({HIP: "1,1,2"}, [1, 2]),
        ({HIP: "GPU-ab"}, [0]),
        ({HIP: "1", CUDA: "2"}, [1]),
        ({HIP: "", CUDA: "2"}, []),
        ({CUDA: "2"}, [2]),
        ({"ROCR_VISIBLE_DEVICES": "1", "GPU_DEVICE_ORDINAL": "1"}, [1]),
    ],
)
def test_the_visibility_variables_choose_in_the_nodes_order(job, machine, variables, expected):
    for bus, unique_id in (0x63, 0xAB << 56 | 1), (0x43, 0xAB << 56 | 2), (0x03, 0xCD << 56):
        machine.add_gpu(bus=bus, unique_id=unique_id)
    run = record(job, machine, env=variables)
    assert set(run.samples) == set(run.devices) == {machine.gpus[i].name for i in expected}


def withhold(machine, node):
    """As a control group does, though with another error."""
    path = machine.nodes / f"{node}/properties"
    path.unlink()
    path.mkdir()


def test_indices_skip_what_the_process_may_not_use(job, machine):
    gpus = [machine.add_gpu() for _ in range(4)]
    write(machine.dev, {"dri/renderD128": None})
    withhold(machine, gpus[1].node)
    assert list(record(job, machine, env={ROCR: "1"}).samples) == [gpus[3].name]
    lines = listed(job, machine, **{ROCR: "1"})
    assert [line.split(", ")[2:] for line in lines if "gfx90a" in line] == [
        ["no access to its render device"],
        ["hidden by a visibility variable"],
        [],
    ]


def test_a_captured_node_of_mi210_is_numbered_as_rocm_does(job, machine):
    machine.add_captured_topology("kfd-mi210", "mi210")
    run = record(job, machine, env={ROCR: f"2,GPU-{14073402507705256557:x}"})
    assert set(run.samples) == {"GPU 03:00.0", "GPU a3:00.0"}


def test_a_captured_node_in_cpx_mode_counts_each_package_once(job, machine):
    machine.add_captured_topology("kfd-mi300x-cpx", "mi300")
    for gpu in machine.gpus:
        gpu.set_table(loads=[[10 * partition] for partition in range(8)])
    run = record_changes(
        job, machine, lambda: [gpu.set_table(energy=5010 * JOULE) for gpu in machine.gpus]
    )
    assert len(run.devices) == 8 + 63 and run.warnings == []
    assert sum("power" in found for found in run.samples.values()) == 8
    assert run.means("GPU e5:00.0 partition 6") == {"utilization": 60}
    assert job.report()["runs"][0]["energy"]["value"] == 8 * 10


@pytest.mark.parametrize(
    "revision, layout", [(6, {}), (7, {"shift": 28}), (8, {"id_step": 1}), (9, {})]
)
def test_a_partition_has_its_load_and_brings_its_card(job, machine, revision, layout):
    card = machine.add_gpu("mi300", partitions=4, **layout)
    card.set_table(revision, loads=[[0, 0], [10, 20], [30, 50], [60, 70]])
    run = record(job, machine, env={ROCR: "2"})
    part = f"{card.name} partition 2"
    assert list(run.devices) == [card.name, part] and part not in run.absent
    assert run.devices[part]["uuid"] == f"{card.uuid}/2"
    assert run.devices[part]["parent_uuid"] == card.uuid
    assert run.means(part) == {"utilization": 40} and run.means(card.name)["power"] == 300


def test_an_older_table_has_no_load_for_a_partition(job, machine):
    card = machine.add_gpu("mi300", partitions=2)
    card.set_table(5)
    run = record(job, machine)
    assert list(run.samples) == [card.name]
    assert list(run.absent[f"{card.name} partition 1"]) == ["utilization"]


def test_a_partition_finds_its_card_when_its_siblings_are_withheld(job, machine):
    card = machine.add_gpu("mi300", partitions=2, id_step=1)
    write(card.dir, {"unique_id": "00000000000000ff"})
    withhold(machine, card.node)
    run = record(job, machine)
    assert run.devices[f"{card.name} partition 1"]["parent_uuid"] == "GPU-00000000000000ff"
    assert run.means(card.name)["power"] == 300


def test_siblings_share_one_uuid_so_that_it_chooses_none(job, machine):
    card = machine.add_gpu("mi300", partitions=2)
    assert record(job, machine, env={ROCR: card.uuid}).devices == {}


def test_the_second_die_of_a_package_draws_on_the_first(job, machine):
    machine.add_mi250()
    first, second = machine.add_mi250()
    env = {ROCR: "3"}
    run = record_changes(job, machine, lambda: first.set_table(energy=5020 * JOULE), env=env)
    assert list(run.devices) == [first.name, second.name]
    assert run.devices[second.name]["parent_uuid"] == first.uuid
    assert run.means(second.name)["utilization"] == 87
    for name in "power", "energy":
        assert name not in run.samples[second.name] and "first die" in run.absent[second.name][name]
    assert run.process["energy"]["value"] == 20


def test_a_package_with_a_rank_on_each_die_is_counted_once(job, machine):
    first, _ = machine.add_mi250()
    ranks = []
    for rank in range(2):
        env = job.settings(machine.env(**{ROCR: rank}), backends="amd", run_id="shared")
        ranks.append(job.start(program("script"), env=env))
        lines = (f"rank {rank} 2", "begin a", "flush", "say sampling")
        print(*lines, sep="\n", file=ranks[-1].stdin, flush=True)
        assert [ranks[-1].stdout.readline() for _ in range(2)] == ["0\n", "sampling\n"]
    first.set_table(energy=5020 * JOULE)
    for process in reversed(ranks):
        process.communicate("end a\n")
    (run,) = job.report()["runs"]
    assert [device["ranks"] for device in run["devices"]] == [[0, 1], [1]]
    assert run["energy"]["value"] == pytest.approx(20)


def test_a_second_die_is_not_paired_with_another_packages_first(job, machine):
    (_, withheld), (also_withheld, second) = machine.add_mi250(), machine.add_mi250()
    withhold(machine, withheld.node)
    withhold(machine, also_withheld.node)
    run = record(job, machine)
    assert "parent_uuid" not in run.devices[second.name]
    for name in "power", "energy":
        assert name not in run.samples[second.name] and "gives 0" in run.absent[second.name][name]


def test_a_device_that_tracing_brings_is_sampled_too_and_described_once(job, machine):
    shown, card = machine.add_gpu(), machine.add_gpu("mi300", partitions=2)
    card.set_table(loads=[[1], [2]])
    run = drive(job, machine, "mock adopt 1; mock adopt 3; flush", {ROCR: "0"})
    names = [shown.name, card.name, f"{card.name} partition 1"]
    assert [device["name"] for device in run.process["devices"]] == names
    assert set(run.samples) == set(names)
    assert {kernel["device"] for kernel in run.process["kernels"]} == {names[0], names[2]}


def test_tracing_gets_its_devices_without_telemetry_and_without_sysfs(job, machine):
    gpu = machine.add_gpu()
    run = drive(job, machine, "mock adopt 1; mock adopt 9", adopter_telemetry="off")
    assert run.samples == {} and run.devices[gpu.name]["uuid"] == gpu.uuid
    assert run.devices["KFD node 9"] == {"model": "as the agent has it"}


def test_relative_roots_serve(job, machine):
    gpu = machine.add_gpu()
    env = {"PMTAP_AMD_SYSFS": "sys", "PMTAP_AMD_DEV": "dev"}
    assert list(record(job, machine, env=env).samples) == [gpu.name]


def without_driver(machine):
    shutil.rmtree(machine.sys / "class")


def without_render_device(machine):
    machine.add_gpu()
    shutil.rmtree(machine.dev)


def with_withheld_gpu(machine):
    withhold(machine, machine.add_gpu().node)


@pytest.mark.parametrize(
    "prepare, cause, cure",
    [
        (without_driver, "topology/nodes: No such file", "load the amdgpu driver"),
        (lambda machine: None, "the driver shows no GPU", "lspci"),
        (without_render_device, "dri/renderD128: No such file", "give the container /dev/dri"),
        (with_withheld_gpu, "withholds its GPUs", "ask the scheduler"),
        (Machine.add_gpu, f"{HIP}='1' leaves none of 1 GPUs visible", "unset it"),
    ],
)
def test_no_device_is_a_warning_only_for_who_named_the_backend(job, machine, prepare, cause, cure):
    prepare(machine)
    (warning,) = record(job, machine, env={HIP: "1"}).warnings
    assert cause in warning and cure in warning

    shutil.rmtree(job.out)
    quiet = record(job, machine, env={HIP: "1"}, backends="auto")
    assert not any("amd" in line for line in quiet.warnings)
    assert any(cause in message for message in quiet.messages)

    doctor = job.pmtap("doctor", "amd", env=machine.env(**{HIP: "1"}), status=None)
    said = " ".join(doctor.stdout.split())
    assert cause in said and cure in said


def test_doctor_tells_telemetry_from_energy(job, machine):
    machine.add_mi250()
    radeon = machine.add_gpu("radeon")
    for visible, energy in ("0,1", "own counter"), ("0,2", f"{radeon.name}, energy: the unit"):
        said = job.pmtap("doctor", "amd", env=machine.env(**{ROCR: visible}), status=None).stdout
        assert "2 of 3 GPUs visible" in said and energy in said


@pytest.mark.parametrize("backends, is_refused", [("amd", True), ("auto", False)])
def test_a_strict_run_needs_a_device_only_for_a_named_backend(job, machine, backends, is_refused):
    settings = ("-s", "strict=on", "-s", f"backends={backends}", "-o", job.out, program("script"))
    result = job.pmtap("run", *settings, env=machine.env(), status=None, input="begin a\nend a\n")
    assert ("the driver shows no GPU" in result.stderr) == is_refused
    assert result.returncode != 0 or not is_refused


def test_telemetry_that_is_off_says_nothing(job, machine):
    machine.add_gpu()
    run = record(job, machine, amd_telemetry="off")
    assert (run.warnings, run.devices) == ([], {})


@plain_build_only  # the sanitizers bring libraries of their own
def test_the_plugin_needs_only_the_c_library(job):
    lines = job.run(require("readelf"), "-d", PLUGINS / "amd.so").stdout.splitlines()
    needed = {line.split("[")[1].split(".")[0] for line in lines if "(NEEDED)" in line}
    libraries = {name for name in needed if not name.startswith("ld-")}
    assert libraries - {"libdl", "libpthread"} == {"libc"}
