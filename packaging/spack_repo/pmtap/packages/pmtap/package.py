"""pmtap for Spack 1.0 or later. docs/install.md says how to use it."""

import os
from typing import Any, List

from spack.package import conflicts, depends_on, license, variant, version
from spack_repo.builtin.build_systems.scons import SConsPackage

# The switches of scons that each variant sets. The parts without one need only the C library.
SWITCHES = {
    "cuda": ["WITH_CUPTI"],
    "hwloc": ["PLUGIN_TOPOLOGY", "WITH_HWLOC"],
    "libpfm4": ["WITH_LIBPFM"],
    "mpi": ["HOOK_MPI"],
    "otf2": ["WITH_OTF2"],
    "papi": ["PLUGIN_PAPI"],
    "python": ["WITH_PYTHON"],
    "sampling": ["PLUGIN_SAMPLE", "HOOK_SAMPLE", "WITH_LIBDW"],
}


class Pmtap(SConsPackage):  # type: ignore[misc]
    """Shows where the time, the counter events and the energy of an HPC or ML code go, by region,
    on CPUs, NVIDIA and AMD GPUs and Ascend NPUs."""

    # What `scons dist` has made, in the current directory.
    url = f"file://{os.getcwd()}/pmtap-1.0.0.tar.gz"
    manual_download = True

    license("BSD-3-Clause")

    # The tarball holds this file, and so cannot have its checksum here.
    version("1.0.0")

    variant("cuda", default=False, description="Kernels and counters of NVIDIA GPUs")
    variant("hwloc", default=True, description="The topology backend")
    variant("libpfm4", default=True, description="Names of native CPU events")
    variant("mpi", default=True, description="The mpi hook and pmtap-mpi")
    variant("otf2", default=False, description="Export to OTF2")
    variant("papi", default=False, description="The papi backend")
    variant("python", default=False, description="The Python package")
    variant("sampling", default=True, description="Hot functions and flame graphs")

    depends_on("c", type="build")
    depends_on("scons@4:", type="build")
    depends_on("cuda@12.6:", when="+cuda")
    depends_on("hwloc@2.5:", when="+hwloc")
    depends_on("libpfm4", when="+libpfm4")
    depends_on("mpi@3:", when="+mpi")
    depends_on("otf2@3:", when="+otf2")
    depends_on("papi", when="+papi")
    depends_on("python@3.10:", when="+python", type=("build", "run"))
    depends_on("elfutils", when="+sampling")
    depends_on("libunwind", when="+sampling")

    for other in "darwin", "freebsd", "windows":
        conflicts(f"platform={other}", msg="pmtap runs on Linux only")

    def build_args(self, spec: Any, prefix: Any) -> List[str]:
        # Nothing is left to what the machine happens to have. Spack has no libcsv.
        arguments = ["installable", f"PREFIX={prefix}", "AUTO=on", "WITH_LIBCSV=off"]
        for name, switches in SWITCHES.items():
            state = "on" if spec.satisfies(f"+{name}") else "off"
            arguments += [f"{switch}={state}" for switch in switches]
        if spec.satisfies("+cuda"):
            arguments.append(f"CUDA={spec['cuda'].prefix}")
        if spec.satisfies("+mpi"):
            arguments.append(f"MPICC={spec['mpi'].mpicc}")
        return arguments

    def install_args(self, spec: Any, prefix: Any) -> List[str]:
        return self.build_args(spec, prefix)

    def setup_run_environment(self, env: Any) -> None:
        if self.spec.satisfies("+python"):
            env.prepend_path("PYTHONPATH", self.prefix.lib.python)
