"""Finds NVIDIA's headers and libraries. They are never part of this tree."""

import glob
import os
import re
from typing import Any, List, Optional


def _prefixes(env: Any) -> List[str]:
    """CUDA=DIR alone if it is given; otherwise the usual places, the most specific first."""
    if env["CUDA"]:
        return [] if env["CUDA"] == "none" else [os.path.abspath(env["CUDA"])]
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    named = [os.environ.get(name) for name in ("CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX")]
    return [*filter(None, named), "/usr/local/cuda", os.path.join(cache, "pmtap/cuda"), "/usr"]


def _directories(prefix: str, leaves: List[str]) -> List[str]:
    parts = ["", "extras/CUPTI", "targets/*"]
    patterns = [os.path.join(glob.escape(prefix), part, leaf) for part in parts for leaf in leaves]
    return [found for pattern in patterns for found in sorted(glob.glob(pattern))]


def _holder(directories: List[str], name: str) -> Optional[str]:
    return next((d for d in directories if os.path.exists(os.path.join(d, name))), None)


def header_flags(env: Any, *headers: str) -> Optional[List[str]]:
    """Compiler flags for the first prefix that has all of `headers`, or None."""
    for prefix in _prefixes(env):
        holders = [_holder(_directories(prefix, ["include"]), header) for header in headers]
        if all(holders):
            needed = [d for d in dict.fromkeys(holders) if d != "/usr/include"]
            return [f"-isystem{directory}" for directory in needed]
    return None


def library_directory(env: Any, library: str) -> Optional[str]:
    """The first directory that has `library`, or None."""
    places = [d for prefix in _prefixes(env) for d in _directories(prefix, ["lib64", "lib"])]
    return _holder(places, library)


def use_cupti(env: Any) -> bool:
    """Lets `env` compile against CUPTI 12.6 or later, if its headers are found."""
    import pmtap_build  # it needs SCons, which scripts/install-cuda-headers may not have

    flags = header_flags(env, "cupti_range_profiler.h", "cuda.h", "crt/host_defines.h")
    if flags is None:
        return False
    env.Append(CCFLAGS=flags, CPPPATH=["#plugins/nvidia/cupti/shim"])
    directory = library_directory(env, "libcupti.so") or ""
    env.Append(CPPDEFINES={"PMTAP_CUPTI_DIRECTORY": pmtap_build.c_string(directory)})
    return True


def driverless_prefix(env: Any) -> Optional[str]:
    """The first prefix whose libcupti works without a driver: CUDA 12.6 to 13.0."""
    for prefix in _prefixes(env):
        headers = _holder(_directories(prefix, ["include"]), "cupti_range_profiler.h")
        if headers and library_directory({"CUDA": prefix}, "libcupti.so"):
            with open(os.path.join(headers, "cupti_version.h"), encoding="latin-1") as header:
                version = re.search(r"#define CUPTI_API_VERSION (\d+)", header.read())
            if version and int(version[1]) < 130100:
                return prefix
    return None
