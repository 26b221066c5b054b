"""Builds and runs programs in C++, Fortran and Python, by the commands in docs/api.md."""

import os
import sys

from harness import BUILD, ROOT, missing, require

INCLUDE = ROOT / "include"
LIBRARY = [BUILD / "lib/libpmtap.a", "-pthread", "-ldl"]
PYTHON = os.environ.get("PMTAP_TEST_PYTHON", sys.executable)  # one extension serves all versions
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]


def python():
    """The interpreter, with the package that scons built."""
    if not (BUILD / "lib/python/pmtap/_native.abi3.so").exists():
        missing("python3-dev")
    return ["env", f"PYTHONPATH={BUILD}/lib/python", PYTHON, "-B", "-S", "-Xdev", "-Werror"]


def command(job, source, *flags, is_disabled=False):
    """What runs `source`, which is compiled first if it has to be."""
    if source.suffix == ".py":
        return [*python(), source]
    if source.suffix == ".cpp":
        compiler = [require("c++"), "-std=c++11", "-Wshadow", f"-I{INCLUDE}"]
        compiler += ["-DPMTAP_DISABLE"] if is_disabled else []
    else:
        module = "pmtap_disabled.f90" if is_disabled else "pmtap.f90"
        compiler = [require("gfortran"), "-std=f2008", "-fcheck=bounds", INCLUDE / module]
    job.run(*compiler, *STRICT, *flags, source, *([] if is_disabled else LIBRARY), "-o", "app")
    return ["./app"]
