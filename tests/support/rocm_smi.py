"""Prints, as JSON by PCI address, what AMD's own library, ROCm SMI, reads from /sys."""

import ctypes
import json
from ctypes import byref, c_float, c_int64, c_uint16, c_uint32, c_uint64

LIBRARY = "librocm_smi64.so.1"
VRAM, JUNCTION, MEMORY, CURRENT = 0, 1, 2, 0


class Metrics(ctypes.Structure):
    """The start of rsmi_gpu_metrics_t, which all versions share, and room for the rest."""

    _fields_ = [
        ("header", c_uint32),
        *((name, c_uint16) for name in ("edge", "hotspot", "memory")),
        ("regulators", c_uint16 * 3),
        *((name, c_uint16) for name in ("gfx_activity", "umc_activity", "mm_activity", "power")),
        ("accumulators", c_uint64 * 2),
        ("average_clocks", c_uint16 * 7),
        *((name, c_uint16) for name in ("gfxclk", "socclk", "uclk")),
        ("rest", c_uint64 * 2048),
    ]


def describe(library, gpu):
    def get(function, result, *arguments, more=()):
        status = getattr(library, f"rsmi_dev_{function}_get")(gpu, *arguments, byref(result), *more)
        assert status == 0, (function, status)
        return getattr(result, "value", result)

    files = {
        "utilization": get("busy_percent", c_uint32()),
        "memory-utilization": get("memory_busy_percent", c_uint32()),
        "memory-used": get("memory_usage", c_uint64(), VRAM),
        "power": get("power_ave", c_uint64(), 0) / 1e6,
        "temperature": get("temp_metric", c_int64(), JUNCTION, CURRENT) / 1e3,
        "memory-temperature": get("temp_metric", c_int64(), MEMORY, CURRENT) / 1e3,
    }
    metrics = get("gpu_metrics_info", Metrics())
    table = {
        "utilization": metrics.gfx_activity,
        "memory-utilization": metrics.umc_activity,
        "power": metrics.power,
        "temperature": metrics.hotspot,
        "memory-temperature": metrics.memory,
        "core-clock": metrics.gfxclk * 1e6,
        "memory-clock": metrics.uclk * 1e6,
    }
    microjoules = c_float()
    steps = get("energy_count", c_uint64(), more=(byref(microjoules), byref(c_uint64())))
    bits = get("pci_id", c_uint64())
    address = f"{bits >> 32:04x}:{bits >> 8 & 0xFF:02x}:{bits >> 3 & 0x1F:02x}.{bits & 7}"
    return address, {"files": files, "table": table, "joules": steps * microjoules.value / 1e6}


def main():
    library, count = ctypes.CDLL(LIBRARY), c_uint32()
    assert library.rsmi_init(c_uint64(0)) == 0
    assert library.rsmi_num_monitor_devices(byref(count)) == 0
    print(json.dumps(dict(describe(library, gpu) for gpu in range(count.value))))


if __name__ == "__main__":
    main()
