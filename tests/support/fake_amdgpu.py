"""Builds the /sys and /dev of a machine with AMD GPUs, and records on it.

    machine = Machine(job.dir)          # node 0 is the CPU
    gpu = machine.add_gpu("mi210")      # gpu.node, gpu.name, gpu.uuid
    gpu.set_table(watts=250)            # also while a program is running
    job.script(..., env=machine.env(), backends="amd")

The offsets are those of the kernel's kgd_pp_interface.h, and are not shared with the plugin.
"""

import os
import struct
from pathlib import Path
from types import SimpleNamespace

from fake_nvml import PLUGINS, Run
from harness import fake, missing, program

VARIABLES = "ROCR_VISIBLE_DEVICES HIP_VISIBLE_DEVICES CUDA_VISIBLE_DEVICES GPU_DEVICE_ORDINAL"
JOULE = 1 << 16

SIZES = {3: 120, 4: 288, 5: 360, 6: 1664, 7: 2208, 8: 3872}
PARTITIONS = {6: (312, 168), 7: (344, 232), 8: (344, 440)}
# The type, the offsets in 1.3 to 1.8, and the id and type in 1.9.
FIELDS = {
    "edge": ("H", (4, 0, 0, 0, 0, 0), None),
    "hotspot": ("H", (6, 4, 4, 4, 4, 4), (0, "H")),
    "memory_celsius": ("H", (8, 6, 6, 6, 6, 6), (1, "H")),
    "watts": ("H", (22, 10, 10, 10, 10, 10), (3, "H")),
    "busy": ("H", (16, 12, 12, 12, 12, 12), (4, "H")),
    "memory_busy": ("H", (18, 14, 14, 14, 14, 14), (5, "H")),
    "energy": ("Q", (24, 24, 88, 16, 24, 24), (7, "Q")),
    "clock": ("Q", (32, 32, 96, 24, 32, 32), (8, "Q")),
    "throttle_status": ("I", (68, 40, 104, 0, 0, 0), None),
    "indep_throttle_status": ("Q", (112, 0, 0, 0, 0, 0), None),
    "cycles": ("I", (0, 0, 0, 32, 40, 40), (9, "Q")),
    "prochot": ("I", (0, 0, 0, 36, 44, 44), (10, "Q")),
    "ppt": ("I", (0, 0, 0, 40, 48, 48), (11, "Q")),
    "socket_heat": ("I", (0, 0, 0, 44, 52, 52), (12, "Q")),
    "regulator_heat": ("I", (0, 0, 0, 48, 56, 56), (13, "Q")),
    "memory_heat": ("I", (0, 0, 0, 52, 60, 60), (14, "Q")),
    "xgmi_read": ("Q", (0, 104, 176, 128, 136, 136), (29, "Q")),
    "xgmi_written": ("Q", (0, 168, 240, 192, 200, 200), (30, "Q")),
    "shader_mhz": ("H", (54, 240, 312, 264, 296, 296), (33, "H")),
    "memory_mhz": ("H", (58, 280, 352, 304, 336, 336), (37, "H")),
}
TABLE = {
    **dict(edge=50, hotspot=61, memory_celsius=55, watts=300, busy=87, memory_busy=41),
    **dict(energy=5000 * JOULE, clock=10**12, shader_mhz=1700, memory_mhz=1600),
    **dict(throttle_status=0, indep_throttle_status=0, xgmi_read=[1, 2], xgmi_written=[3, 4]),
    **dict(cycles=1000, prochot=0, ppt=0, socket_heat=0, regulator_heat=0, memory_heat=0),
}
# These differ from the table's, so that a test can tell where a value came from.
FILES = {
    "vendor": "0x1002",
    "vbios_version": "113-D67301-063",
    "power/runtime_status": "active",
    "gpu_busy_percent": 86,
    "mem_busy_percent": 40,
    "mem_info_vram_used": 5 << 30,
    "mem_info_vram_total": 64 << 30,
}
HWMON = {
    **dict(name="amdgpu", in0_label="vddgfx", freq1_input=1650_000_000, freq2_input=1200_000_000),
    **dict(temp2_label="junction", temp2_input=60500, temp3_label="mem", temp3_input=54000),
}
MI200_HWMON = dict(temp1_label="edge", temp1_input=49000, power1_average=299_500_000)
# The target, the device id, the revision of the table, and the files that only this chip has.
CHIPS = {
    "mi210": (90010, 0x740F, 3, MI200_HWMON),
    "mi250": (90010, 0x740C, 3, MI200_HWMON),
    "mi300": (90402, 0x74A1, 7, dict(power1_input=298_500_000)),
    "radeon": (100300, 0x73BF, 3, MI200_HWMON),
}


def _pack(code, values):
    """None is the mark of a value that is not there."""
    values = values if isinstance(values, list) else [values]
    absent = (1 << 8 * struct.calcsize(code)) - 1
    return struct.pack(f"<{len(values)}{code}", *(absent if v is None else v for v in values))


def entry(tag, code, values):
    """One entry of a 1.9 table."""
    data = _pack(code, values)
    count = len(data) // struct.calcsize(code)
    return struct.pack("<Q", 5 << 24 | "BbHhIiQq".index(code) << 20 | tag << 10 | count) + data


def tagged_table(entries):
    body = b"".join(entries)
    return struct.pack("<HBBI", 8 + len(body), 1, 9, len(entries)) + body


def table(revision, loads=(), **values):
    """gpu_metrics 1.`revision`. `loads` lists, for each partition, the load of its dies."""
    values = {**TABLE, **values}
    if revision == 9:
        entries = [entry(1000, "B", [1, 2, 3])]
        entries += [entry(*FIELDS[n][2], value) for n, value in values.items() if FIELDS[n][2]]
        return tagged_table(entries + [entry(40, "I", sum(loads, []))])
    data = bytearray(b"\xff" * SIZES[revision])
    struct.pack_into("<HBB", data, 0, len(data), 1, revision)
    placed = [(FIELDS[n][1][revision - 3], _pack(FIELDS[n][0], v)) for n, v in values.items()]
    first, stride = PARTITIONS.get(revision, (0, 0))
    placed += [(first + i * stride, _pack("I", dies)) for i, dies in enumerate(loads)]
    for offset, packed in placed:
        if offset:
            data[offset:offset + len(packed)] = packed
    return bytes(data)


def write(directory, files):
    """Replaces each file at one stroke. None removes it."""
    for name, value in files.items():
        path = directory / name
        if value is None:
            path.unlink(missing_ok=True)
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".new")
        draft.write_bytes(value if isinstance(value, bytes) else f"{value}\n".encode())
        draft.replace(path)


def _link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(os.path.relpath(target, path.parent))


def captured(name):
    directory = Path(os.environ.get("PMTAP_TEST_DATA", "/nonexistent"), "amdgpu", name)
    return directory if directory.exists() else missing(f"PMTAP_TEST_DATA/amdgpu/{name}")


class Gpu:
    """A PCI device. Its `node`, `name` and `uuid` are as pmtap gives them."""

    def __init__(self, sys, chip, node, properties):
        _, _, self.revision, own_files = CHIPS[chip]
        bus, minor = properties["location_id"] >> 8 & 0xFF, properties["drm_render_minor"]
        domain = properties["domain"]
        self.node, self.minor, self.pci = node, minor, f"{domain:04x}:{bus:02x}:00.0"
        self.name = "GPU " + (self.pci if domain else self.pci[5:])
        self.uuid = f"GPU-{properties['unique_id']:016x}"
        self.dir = sys / f"devices/pci{domain:04x}:00" / self.pci
        self.hwmon = self.dir / f"hwmon/hwmon{minor - 123}"
        self.values = {}
        write(self.dir, {**FILES, "gpu_metrics": table(self.revision)})
        write(self.hwmon, {**HWMON, **own_files})
        for name in f"card{minor - 128}", f"renderD{minor}":
            _link(self.dir / "drm" / name / "device", self.dir)
            _link(sys / "class/drm" / name, self.dir / "drm" / name)
        _link(sys / "class/hwmon" / self.hwmon.name, self.hwmon)
        _link(sys / "bus/pci/devices" / self.pci, self.dir)

    def set_table(self, revision=None, **values):
        """Earlier values stay."""
        self.revision = revision or self.revision
        self.values.update(values)
        write(self.dir, {"gpu_metrics": table(self.revision, **self.values)})


class Machine:
    def __init__(self, directory):
        self.sys, self.dev = directory / "sys", directory / "dev"
        self.nodes = self.sys / "class/kfd/kfd/topology/nodes"
        self.gpus, self._node_count, self._minor = [], 0, 128
        self.add_node("mi210", {"cpu_cores_count": 8, "simd_count": 0})

    def add_node(self, chip, properties):
        """A node of KFD's topology, and what the driver shows for it elsewhere."""
        node, is_gpu = self._node_count, properties["simd_count"] > 0
        self._node_count += 1
        text = "\n".join(f"{name} {value}" for name, value in properties.items())
        files = {"properties": text, "gpu_id": is_gpu * (1000 + node), "name": chip * is_gpu}
        write(self.nodes / str(node), files)
        (self.nodes / str(node) / "io_links").mkdir()
        if not is_gpu:
            return
        minor = properties["drm_render_minor"]
        self._minor = minor + 1
        write(self.dev, {f"dri/renderD{minor}": ""})
        if properties["location_id"] & 0xF0000007:
            (self.sys / f"class/drm/renderD{minor}/device").mkdir(parents=True)
        else:
            self.gpus.append(Gpu(self.sys, chip, node, properties))

    def add_gpu(self, chip="mi210", bus=None, partitions=1, shift=0, id_step=0, **more):
        """A partition's number lies at bit `shift` of location_id. `more` are properties."""
        number = len(self.gpus) + 1
        for partition in range(partitions):
            properties = {
                "simd_count": 416,
                **dict(array_count=8, simd_arrays_per_engine=1, cu_per_simd_array=14),
                "gfx_target_version": CHIPS[chip][0],
                "vendor_id": 0x1002,
                "device_id": CHIPS[chip][1],
                "location_id": (bus or 0x10 * number) << 8 | partition << shift,
                "domain": 0,
                "hive_id": 0,
                "drm_render_minor": self._minor,
                "unique_id": 0x1111111111111111 * number + partition * id_step,
                "num_xcc": 8 // partitions if chip == "mi300" else 1,
            }
            self.add_node(chip, {**properties, **more})
        return self.gpus[-1]

    def add_mi250(self):
        first, second = self.add_gpu("mi250"), self.add_gpu("mi250")
        second.set_table(watts=0, energy=0)
        write(second.hwmon, {"power1_average": 0})
        return first, second

    def add_captured_topology(self, name, chip):
        """Node 0 of each capture is a CPU, as ours is."""
        for node in sorted((captured(name) / "nodes").iterdir(), key=lambda p: int(p.name))[1:]:
            lines = (node / "properties").read_text().splitlines()
            self.add_node(chip, {key: int(value) for key, value in map(str.split, lines)})

    def add_captured_radeon(self):
        """The capture has every file padded with NULs, which the kernel's are not."""
        gpu, source = self.add_gpu("radeon"), captured("rx6900xt") / "card0/device"
        for path in source.rglob("*"):
            if path.is_file():
                data = path.read_bytes()
                data = data[:120] if path.name == "gpu_metrics" else data.rstrip(b"\0")
                if path.parent.parent.name == "hwmon":
                    write(gpu.hwmon, {path.name: data})
                else:
                    write(gpu.dir, {path.relative_to(source): data})
        return gpu

    def env(self, backend="amd", **variables):
        return {
            f"PMTAP_{backend.upper()}_SYSFS": self.sys,
            f"PMTAP_{backend.upper()}_DEV": self.dev,
            "PMTAP_PLUGIN_PATH": PLUGINS,
            **dict.fromkeys(VARIABLES.split()),
            **variables,
        }


def record(job, machine, script="begin a; flush; end a", env=None, backends="amd", **settings):
    return Run(job, script, machine.env(**(env or {})), backends=backends, **settings)


def drive(job, machine, script, env=None, **settings):
    """With tests/fakes/amdgpu/adopter.c, which adopts nodes as tracing does."""
    env = machine.env("adopter", MOCK=fake("amd_adopter"), **(env or {}))
    return Run(job, f"begin a; {script}; end a", env, backends=fake("amd_adopter"), **settings)


class _Stages:
    """Stands in for a job whose script pauses for each change."""

    def __init__(self, job, changes):
        self._job, self._changes = job, changes

    def __getattr__(self, name):
        return getattr(self._job, name)

    def script(self, lines, env, **settings):
        process = self._job.start(program("script"), env=self._job.settings(env, **settings))
        process.stdin.write("begin a\n")
        for change in (lambda: None, *self._changes):
            change()
            print(*lines, sep="\n", file=process.stdin, flush=True)
            assert [process.stdout.readline() for _ in range(2)] == ["0\n", "sampled\n"]
        stdout, stderr = process.communicate("end a\n")
        assert process.returncode == 0, stderr
        return SimpleNamespace(stdout=stdout, stderr=stderr)


def record_changes(job, machine, *changes, env=None):
    """Samples the machine as it is, and again after each of the functions has changed it."""
    # A flush reads the levels only if they are 10 ms old.
    stage = ["spin 10000", "flush", "say sampled"]
    return record(_Stages(job, changes), machine, stage, env, amd_interval="1000s")
