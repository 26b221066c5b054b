"""Exactly what each library offers to a program's linker and loader."""

import re

import pytest
from harness import BUILD, ROOT, calls, missing, plain_build_only, require

pytestmark = plain_build_only  # a sanitizer adds symbols and a library

LIB = BUILD / "lib"
HOOKS = LIB / "pmtap/hooks"
KOKKOS = """begin_deep_copy begin_fence begin_parallel_for begin_parallel_reduce begin_parallel_scan
    end_deep_copy end_fence end_parallel_for end_parallel_reduce end_parallel_scan
    create_profile_section destroy_profile_section start_profile_section stop_profile_section
    push_profile_region pop_profile_region profile_event"""
OF_HOOKS = {
    "ascend": """aclFinalize aclrtCreateContext aclrtResetDevice aclrtResetDeviceForce
        aclrtSetDevice __cxa_atexit pmtap_ascend_listen""",
    "cuda": "InitializeInjection",
    "kokkos": " ".join(f"kokkosp_{name}" for name in KOKKOS.split()),
    "mstx": "InitInjectionMstx",
    "nvtx": "InitializeInjectionNvtx2",
    "ompt": "ompt_start_tool",
    "rocm": "rocprofiler_configure",
    "roctx": "roctxMarkA roctxRangePop roctxRangePushA roctxRangeStartA roctxRangeStop",
    "sample": "__libc_start_main daemon fork setns unshare",
}


def symbols(job, *arguments):
    lines = job.run("nm", "--defined-only", *arguments).stdout.splitlines()
    return {words[2] for words in map(str.split, lines) if len(words) == 3 and words[1] != "A"}


def public_names():
    header = "".join((ROOT / "include" / name).read_text() for name in ("pmtap.h", "pmtap_hook.h"))
    return set(re.findall(r"^PMTAP_API [\w ]+ \*?(pmtap_\w+)", header, re.MULTILINE))


def test_the_shared_core_exports_its_headers_and_needs_only_the_c_library(job):
    library = LIB / "libpmtap.so"
    assert symbols(job, "-D", library) == {f"{name}@@PMTAP_1.0" for name in public_names()}
    needed = re.findall(r"NEEDED.*\[([a-z]+)", job.run("readelf", "-d", library).stdout)
    assert set(needed) <= {"libc", "libdl", "libpthread", "ld"}


def test_the_archive_has_no_other_global(job):
    assert symbols(job, "-g", LIB / "libpmtap.a") == public_names()


@pytest.mark.parametrize("library", ["libpmtap.a", "libpmtap.so"])
def test_a_program_may_use_the_cores_inner_names(job, library):
    """It also starts while off, so its own copy of the inline flag has to be turned on again."""
    (job.dir / "app.c").write_text(
        """#include <pmtap.h>
        #include <stdlib.h>
        int pmtap_settings = 7;
        void pmtap_lock(void) { abort(); }
        int main(void) {
            for (int i = 0; i < 2; i++) { PMTAP_BEGIN("a"); PMTAP_END("a"); pmtap_init(0); }
            return pmtap_settings;
        }"""
    )
    link = [LIB / library, f"-Wl,-rpath,{LIB}", "-rdynamic", "-pthread", "-ldl"]
    job.run(require("cc"), f"-I{ROOT}/include", "app.c", *link, "-o", "app")
    job.run("./app", env=job.settings(output=None), status=7)
    job.out = job.dir / "pmtap-out"
    assert calls(job.process()) == {"a": 1}


def test_a_backend_exports_its_entry(job):
    found = {path.stem: symbols(job, "-D", path) for path in LIB.glob("pmtap/*.so")}
    expected = {name: {"pmtap_plugin_entry"} for name in {"cpu", "system", *found}}
    expected["amd"].add("pmtap_amd_configure")  # for the rocm hook
    assert found == expected


def test_a_hook_exports_what_its_runtime_looks_for(job):
    paths = [path for path in HOOKS.glob("*.so") if path.stem not in ("io", "mpi")]
    found = {path.stem: symbols(job, "-D", path) for path in paths}
    assert found == {name: set(OF_HOOKS[name].split()) for name in {"nvtx", *found}}


def test_the_io_hook_exports_only_names_of_the_c_library(job):
    hook = HOOKS / "io.so"
    (libc,) = re.findall(r"=> (\S+/libc\.so\S*)", job.run("ldd", hook).stdout)
    known = {name.partition("@")[0] for name in symbols(job, "-D", libc)}
    if "close_range" not in known:
        missing("glibc 2.34, which has all that the hook wraps")
    # Some linkers list these, but as hidden, which the loader never binds to.
    found = symbols(job, "-D", hook) - {"__start_io_functions", "__stop_io_functions"}
    assert {"read", "write"} <= found and found - known == set()


def test_the_mpi_hooks_export_only_names_of_mpi(job):
    shared = list(HOOKS.glob("mpi/*.so"))
    archives = [LIB / f"libpmtap-{path.stem}.a" for path in shared]
    if not shared:
        missing("an MPI")
    for arguments in [
        *(("-D", path) for path in [HOOKS / "mpi.so", *shared]),
        *(("-g", path) for path in archives),
    ]:
        found = symbols(job, *arguments)
        assert "MPI_Send" in found
        assert {name for name in found if not name.upper().startswith("MPI_")} == set()


def test_the_python_module_exports_its_initialiser(job):
    module = LIB / "python/pmtap/_native.abi3.so"
    if not module.exists():
        missing("python3-dev")
    assert symbols(job, "-D", module) == {"PyInit__native"}
