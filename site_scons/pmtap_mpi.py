"""Finds the MPI libraries to build for: at most one of each family, since a family has one ABI."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from typing import Any, Dict, List, NamedTuple, Optional

import pmtap_build

FAMILIES = {"openmpi": "libopenmpi-dev", "mpich": "libmpich-dev"}

PROBE = """#include <mpi.h>
#ifdef OPEN_MPI
const volatile char family[] = "pmtap-family-openmpi";
#elif defined MPICH_VERSION
const volatile char family[] = "pmtap-family-mpich";
#endif
int main(void) { return MPI_Init(0, 0) + MPI_Comm_idup(0, 0, 0) + family[0]; }
"""


class Mpi(NamedTuple):
    name: str  # of its family
    compile_flags: List[str]
    link_flags: List[str]  # they go after the objects
    abi: str  # how its library's name ends, such as ".so.40"


_found: List[Dict[str, Mpi]] = []


def _output(command: List[str], text: str = "") -> Optional[str]:
    try:
        result = subprocess.run(command, input=text, text=True, capture_output=True, check=False)
    except OSError:
        return None
    return None if result.returncode else result.stdout


def _probe(wrapper: str) -> Optional[Mpi]:
    """Takes the wrapper's flags, so that the compiler stays the one that builds the rest."""
    words = shlex.split(_output([wrapper, "-show"]) or "")[1:]
    compile_flags = ["-isystem" + word[2:] for word in words if word.startswith("-I")]
    link_flags = [word for word in words if word.startswith(("-L", "-l", "-Wl,"))]
    with tempfile.TemporaryDirectory() as directory:
        program = os.path.join(directory, "probe")
        command = pmtap_build.trial_command(program) + compile_flags + link_flags
        if not words or _output(command, PROBE) is None:
            return None
        with open(program, encoding="latin-1") as file:
            content = file.read()
    family = re.search(r"pmtap-family-([a-z]+)", content)
    abi = re.search(r"\0libmpi(?!fort|cxx|_mpifh|_use)\w*(\.so\.\d+)", content)
    return Mpi(family[1], compile_flags, link_flags, abi[1] if abi else ".so") if family else None


def _wrappers(env: Any) -> List[str]:
    if env["MPICC"]:
        return [] if env["MPICC"] == "none" else str(env["MPICC"]).split(",")
    paths = [shutil.which(name) for name in ("mpicc", *(f"mpicc.{name}" for name in FAMILIES))]
    return list({os.path.realpath(path): path for path in paths if path}.values())


def find(env: Any) -> Dict[str, Mpi]:
    """By family: those that MPICC names, or else those on the PATH."""
    if _found:
        return _found[0]
    found: Dict[str, Mpi] = {}
    _found.append(found)
    if not pmtap_build.wants("hook mpi"):
        return found
    for wrapper in _wrappers(env):
        mpi = _probe(wrapper)
        if mpi:
            found.setdefault(mpi.name, mpi)
        elif env["MPICC"]:
            raise ValueError(f"MPICC: `{wrapper} -show` gives no usable Open MPI or MPICH")
    if not found:
        packages = " or ".join(FAMILIES.values())
        pmtap_build.skip("hook mpi", f"install {packages}, or name an mpicc in MPICC")
        return found
    for name, package in FAMILIES.items():
        if name in found:
            pmtap_build.enable(f"hook mpi: {name}")
        else:
            pmtap_build.skip(f"hook mpi: {name}", f"install {package}, or name its mpicc in MPICC")
    return found
