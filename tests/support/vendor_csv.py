"""Small exports in the vendors' formats, and what `pmtap import` makes of them."""

import csv
import ctypes
import io
import os
import shutil
from pathlib import Path

from harness import missing

BOOT = 1411551767635712
EPOCH_US = 1736408883704643

MI200 = {
    "hostname": "node7",
    "command": "./solver -n 3",
    "gpu_model": "MI200",
    "gpu_arch": "gfx90a",
    "cu_per_gpu": 104,
    "max_waves_per_cu": 32,
    "max_sclk": 1700,
    "max_mclk": 1600,
    "num_xcd": 1,
    "num_hbm_channels": 32,
}


def captured(name):
    """A real export from outside the tree."""
    path = Path(os.environ.get("PMTAP_TEST_DATA", "/nonexistent")) / name
    return path if path.exists() else missing(f"{name} in PMTAP_TEST_DATA")


def text_of(rows, **dialect):
    """Dictionaries as CSV."""
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), **{"lineterminator": "\n", **dialect})
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def save(path, content):
    if isinstance(content, list):
        content = text_of(content)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def dispatch(number, name="scale", ns=1000, gpu=2, **counters):
    """A row of rocprof's wide form."""
    begin = BOOT + 100_000 * number
    row = {"Dispatch_ID": number, "Kernel_Name": name, "GPU_ID": gpu, "Grid_Size": 4096}
    return {**row, **counters, "Start_Timestamp": begin, "End_Timestamp": begin + ns}


def collection(number, name="scale", ns=1000, agent="Agent 2", **counters):
    """rocprofv3's rows for one dispatch."""
    begin = BOOT + 100_000 * number
    return [
        {
            "Correlation_Id": number,
            "Dispatch_Id": number,
            "Agent_Id": agent,
            "Queue_Id": 1,
            "Process_Id": 4242,
            "Thread_Id": 4243,
            "Grid_Size": 4096,
            "Kernel_Id": 10,
            "Kernel_Name": name,
            "Workgroup_Size": 64,
            "LDS_Block_Size": 0,
            "Scratch_Size": 0,
            "VGPR_Count": 8,
            "Accum_VGPR_Count": 0,
            "SGPR_Count": 16,
            "Counter_Name": counter,
            "Counter_Value": f"{value:.6f}" if value >= 1 else f"{value:.8e}",
            "Start_Timestamp": begin,
            "End_Timestamp": begin + ns,
        }
        for counter, value in counters.items()
    ]


def task(number, kind="MatMul", core="AI_CORE", us="10.125", device=0, **cells):
    """A row of op_summary."""
    return {
        "Device_id": device,
        "Task ID": number,
        "Stream ID": 2,
        "Op Name": f"{kind}_{number}",
        "OP Type": kind,
        "Task Type": core,
        "Task Start Time(us)": f"{EPOCH_US + 100 * number}.212\t",
        "Task Duration(us)": us,
        "Task Wait Time(us)": "1.5",
        "Input Shapes": '"32,3;64"',
        "aic_total_cycles": 1800,
        "aic_mac_time(us)": "4.25",
        "aic_mac_ratio": "0.5",
        **cells,
    }


def obey_modes_even_as_root():
    """A preexec_fn."""
    capbset_drop, dac_override, dac_read_search = 24, 1, 2
    for capability in (dac_override, dac_read_search):
        ctypes.CDLL(None).prctl(capbset_drop, ctypes.c_ulong(capability))


def imported(job, *arguments):
    """The only process that an import gives, with what the command said under "stderr"."""
    shutil.rmtree(job.out, ignore_errors=True)
    result = job.pmtap("import", "-o", job.out, *arguments)
    return {**job.process(), "stderr": result.stderr}


def refusal(job, *arguments):
    """The message of an import that fails, and writes nothing."""
    result = job.pmtap("import", "-o", job.out, *arguments, status=1)
    assert not job.recordings()
    return result.stderr


def kernels(process):
    return {kernel["name"]: kernel for kernel in process["kernels"]}


def values(kernel):
    """Its counters and formulas that are not absent."""
    readings = {**kernel["metrics"], **kernel["formulas"]}
    return {name: each["value"] for name, each in readings.items() if each["status"] != "absent"}
