"""Compiles and launches MPI jobs on this machine, under Open MPI or MPICH.

    mpi = mpi_jobs.find("openmpi")
    mpi.record(job, 2, mpi.program("traffic"), "ring")
    assert mpi_jobs.messages(job.report())["unmatched"] == 0
"""

import os
import shutil
import subprocess

import pytest
from harness import BUILD, PMTAP, ROOT, missing, require

FAMILIES = ("openmpi", "mpich")
HOOK = BUILD / "lib/pmtap/hooks/mpi.so"

# Shared memory only, and ranks that wait give up their core.
VARIABLES = {
    "openmpi": {
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "OMPI_MCA_hwloc_base_binding_policy": "none",
        "OMPI_MCA_plm": "isolated",
        "OMPI_MCA_pml": "ob1",
        "OMPI_MCA_btl": "self,vader",
        "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
        "OMPI_MCA_osc": "sm,pt2pt",
        "OMPI_MCA_mpi_yield_when_idle": "1",
        "OMPI_MCA_odls_base_sigkill_timeout": "0",
    },
    "mpich": {"UCX_TLS": "self,posix", "HYDRA_LAUNCHER": "fork", "HYDRA_IFACE": "lo"},
}

each_family = pytest.mark.parametrize("family", FAMILIES)


class Mpi:
    def __init__(self, family):
        self.family = family
        self.variables = VARIABLES[family]
        self.archive = BUILD / f"lib/libpmtap-{family}.a"

    def tool(self, name):
        """Debian's name for this family's mpirun, mpicc or mpif90, or else the only one."""
        return shutil.which(f"{name}.{self.family}") or require(name)

    def launcher(self, ranks):
        return [self.tool("mpirun"), "-n", str(ranks)]

    def program(self, name):
        """One of tests/mpi/*.c, which `scons tests` builds."""
        return BUILD / "tests/mpi" / self.family / name

    def compile(self, target, source, *flags):
        """A C or Fortran program; one in C may use pmtap.h."""
        if str(source).endswith(".c"):
            command = [self.tool("mpicc"), "-O2", f"-I{ROOT}/include"]
            flags = (*flags, BUILD / "lib/libpmtap.a", "-pthread", "-ldl", "-lm")
        else:
            require("gfortran")
            command = [self.tool("mpif90")]
        subprocess.run([*command, "-o", target, source, *flags], check=True, cwd=target.parent)
        return target

    def run(self, job, *command, env=None, **options):
        return job.run(*command, env={**self.variables, **(env or {})}, **options)

    def record(self, job, ranks, *command, settings=(), **options):
        """`pmtap run --hook mpi -- mpirun -n RANKS COMMAND`, into job.out."""
        run = hooked(job, *settings)
        return self.run(job, *run, *self.launcher(ranks), *command, **options)


def hooked(job, *settings):
    """The words that go before a command. Settings are KEY=VALUE."""
    flags = [word for setting in ("backends=none", *settings) for word in ("-s", setting)]
    return [PMTAP, "run", "--hook", "mpi", "-o", job.out, *flags, "--"]


def find(family):
    if not os.path.exists(HOOK.parent / f"mpi/{family}.so"):
        missing(f"a build with {family}")
    return Mpi(family)


def messages(report):
    """What the report's only run says of its messages."""
    (run,) = report["runs"]
    return run["communication"]["messages"]
