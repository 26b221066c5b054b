"""`pmtap ceilings` against likwid-bench. The docstring is the published method."""

import json
import re
import shutil
from typing import Any, Dict, List, Tuple

from figures import Figure, Skipped, number
from workspace import Workspace, clean_environment

# By pmtap's vectors: the suffix of likwid-bench's kernels, and what those with arithmetic add.
SUFFIXES = {"avx512": ("avx512", "_fma"), "avx2": ("avx", "_fma"), "sse2": ("sse", "")}
FLOPS_BYTES = 16384  # a thread; its kernels for FLOP/s also load, so they must stay in L1
FLOPS_PER_BYTE = {"double": 3.75, "single": 7.5}
TRIAL_SECONDS = 0.02
HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}  # from glibc 2.35 on

Rates = Dict[Tuple[int, str], float]  # by cores and ceiling


def _kernels(vectors: str, name: str) -> Dict[str, float]:
    """Each with the work that it does for a byte of its data, roughly, to size a trial."""
    suffix, fma = SUFFIXES[vectors]
    if name in FLOPS_PER_BYTE:
        precision = "_sp" if name == "single" else ""
        return {f"peakflops{precision}_{suffix}{fma}": FLOPS_PER_BYTE[name]}
    return {f"load_{suffix}": 1, f"update_{suffix}": 2, f"daxpy_{suffix}{fma}": 1.5}


def _peer(space: Workspace, vectors: str, cores: int, name: str, ours: Dict[str, Any]) -> float:
    size = ours.get("data_bytes", FLOPS_BYTES * cores)
    label = "MFlops/s" if name in FLOPS_PER_BYTE else "MByte/s"
    rates = []
    for kernel, work in _kernels(vectors, name).items():
        passes = max(2, round(TRIAL_SECONDS * ours["value"] / (work * size)))
        options = ("-t", kernel, "-W", f"N:{size}B:{cores}", "-i", passes)
        output = space.run("likwid-bench", *options, env=clean_environment(**HUGE_PAGES))
        rates += re.findall(rf"(?m)^{label}:\s+(\S+)", output)
    return 1e6 * max(map(float, rates))


def ceilings(space: Workspace) -> List[Figure]:
    """How far each value of `pmtap ceilings` is from that of `likwid-bench`, on one core and on
    all. The two take turns for 12 rounds, and each one's best counts. The peer gets the same
    vectors, threads, bytes and huge pages, and trials as short. It runs `peakflops`, and for a
    bandwidth the best of `load`, `update` and `daxpy`."""
    if not shutil.which("likwid-bench"):
        raise Skipped("install likwid")
    ours: Rates = {}
    peers: Rates = {}
    command = (space.pmtap, "ceilings", "--format=json", f"--time={space.size(2000, 20)}ms")
    is_busy = False
    for _ in range(space.size(12, 1)):
        result = json.loads(space.run(*command))
        if result["vectors"] not in SUFFIXES:
            raise Skipped("the kernels of likwid-bench are matched only on x86-64")
        is_busy |= any("busy" in warning for warning in result["warnings"])
        for each in result["sets"]:
            for name, ceiling in each["ceilings"].items():
                if ceiling["value"]:
                    key = each["cores"], name
                    ours[key] = max(ours.get(key, 0), ceiling["value"])
                    peer = _peer(space, result["vectors"], *key, ceiling)
                    peers[key] = max(peers.get(key, 0), peer)
    return [_figure(*key, ours[key], peers[key], is_busy) for key in ours]


def _figure(cores: int, name: str, ours: float, peer: float, is_busy: bool) -> Figure:
    what = f"Distance from likwid-bench: {name}, {cores} {'core' if cores == 1 else 'cores'}"
    unit = "GFLOP/s" if name in FLOPS_PER_BYTE else "GB/s"
    detail = f"{number(ours / 1e9)} {unit} against {number(peer / 1e9)}"
    detail += "; the host was busy" if is_busy else ""
    return Figure(what, 100 * abs(ours / peer - 1), "%", detail, at_most=10)
