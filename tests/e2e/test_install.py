"""Installs from the tarball and from a git URL, with scons and with pip, deletes the sources, and
profiles. To save time the four share one build directory: scons compares contents, so a file that
one source lacked would still be missed."""

import os
import re
import shlex
import shutil
import sysconfig
from types import SimpleNamespace

import pytest
from harness import ROOT, calls, plain_build_only, require
from installing import IS_ROOT, PYTHON, Site

pytestmark = plain_build_only  # it makes its own build

(VERSION,) = re.findall(r'define PMTAP_VERSION "(.*)"', (ROOT / "include/pmtap.h").read_text())
OPTIONAL_HEADERS = "papi.h hwloc.h libunwind.h csv.h elfutils/libdwfl.h otf2/otf2.h".split()
OFF = "PLUGIN_AMD PLUGIN_ASCEND PLUGIN_CPU PLUGIN_NVIDIA".split()
OFF += "HOOK_KOKKOS HOOK_MSTX HOOK_NVTX HOOK_OMPT HOOK_ROCTX".split()
CFLAGS = "-O0 -g1 -pipe"
MULTIARCH = sysconfig.get_config_var("MULTIARCH") if os.path.exists("/etc/debian_version") else ""

APP = """#include <pmtap.h>
int main(void)
{
    PMTAP_SCOPE("solve");
    for (int i = 0; i < 3; i++) {
        PMTAP_SCOPE("sweep");
    }
    return 0;
}
"""
FORTRAN_APP = """use pmtap
call pmtap_begin("solve")
do i = 1, 3
    call pmtap_begin("sweep")
    call pmtap_end("sweep")
end do
call pmtap_end("solve")
end
"""
PYTHON_APP = """import pmtap
with pmtap.region("solve"):
    for _ in pmtap.iterate("ab", "sweep"):
        pass
"""
CALLS = {"solve": 1, "solve/sweep": 3}
PROJECT = """cmake_minimum_required(VERSION 3.19)
project(app %s)
foreach(unsuitable 0.9 1.999 2 0.1...<1.0)
  find_package(pmtap ${unsuitable} QUIET)
  if(pmtap_FOUND)
    message(FATAL_ERROR "taken for ${unsuitable}")
  endif()
endforeach()
find_package(pmtap 1.0...<3 REQUIRED)
find_package(pmtap 1.0 REQUIRED)
foreach(name %s)
  add_executable(${name} %s)
  target_link_libraries(${name} pmtap::${name})
endforeach()
if(CMAKE_C_COMPILER_LOADED)
  add_library(netdev MODULE netdev.c)
  target_link_libraries(netdev pmtap::plugin)
endif()
"""
NETDEV = (ROOT / "examples/plugin/netdev.c").read_text()


@pytest.fixture(scope="module")
def site():
    require("scons")
    made = Site()
    yield made
    made.remove()


@pytest.fixture(scope="module")
def url(site):
    return site.publish_working_tree()


@pytest.fixture(scope="module")
def checkout(site, url):
    """Apart from the scratch directory, for the tests that build nothing."""
    site.run("git", "clone", "-q", url.removeprefix("file://"), "checkout")
    return site.dir / "checkout"


@pytest.fixture(scope="module")
def no_libraries(site):
    """CPPFLAGS under which no optional header can be used."""
    return f"-I{site.new_directory(dict.fromkeys(OPTIONAL_HEADERS, '#error absent'))}"


def times_of(directory):
    return {path: path.lstat().st_mtime_ns for path in directory.rglob("*")}


def install_tarball(site, tarball, build, no_libraries):
    """As a packager without optional libraries, then as sudo would: in another environment."""
    site.run("tar", "xf", tarball, cwd=site.scratch)
    source, prefix = site.scratch / f"pmtap-{VERSION}", site.dir / "opt"
    options = [f"BUILD={build}", f"CPPFLAGS={no_libraries}", *(f"{name}=off" for name in OFF)]
    log = site.run("scons", "-Q", *options, "installable", cwd=source, CFLAGS=CFLAGS, MPICC="none")
    assert re.search(r"plugin papi +skipped: install libpapi-dev", log)

    before, stage = times_of(site.scratch), site.dir / "stage"
    options = [f"BUILD={build}", f"PREFIX={prefix}", f"DESTDIR={stage}"]
    assert "compile" not in site.run("scons", "install", *options, cwd=source, as_caller=True)
    assert not IS_ROOT or times_of(site.scratch) == before
    assert not prefix.exists()
    (stage / prefix.relative_to("/")).rename(prefix)

    site.run("scons", "dist", "BUILD=again", cwd=source)
    assert (source / "again" / tarball.name).read_bytes() == tarball.read_bytes()
    return SimpleNamespace(prefix=prefix, libdir=prefix / "lib")


def install_clone(site, source, build):
    prefix, libdir = site.dir / "my prefix", f"lib/{MULTIARCH}" if MULTIARCH else "lib64"
    options = [f"BUILD={build}", f"PREFIX={prefix}", f"LIBDIR={libdir}"]
    assert "compile" not in site.run("scons", "install", *options, cwd=source)  # flags are kept
    return SimpleNamespace(prefix=prefix, libdir=prefix / libdir)


def install_with_pip(site, origin, build):
    venv = site.new_directory()
    site.run(PYTHON, "-m", "venv", "--system-site-packages", "--without-pip", venv)
    pip = [venv / "bin/python", "-m", "pip", "install", "--no-build-isolation", "--no-index"]
    pip += ["--disable-pip-version-check", "--no-cache-dir", "--no-compile", "--ignore-installed"]
    site.run(*pip, origin, PMTAP_BUILD=build, CFLAGS=CFLAGS, TMPDIR=site.scratch)
    return venv


@pytest.fixture(scope="module")
def installs(site, url, checkout, no_libraries):
    build, clone = site.scratch / "build", site.scratch / "clone"
    site.run("git", "clone", "-q", url, clone)
    site.run("scons", "dist", cwd=clone)
    tarball = clone / f"build/pmtap-{VERSION}.tar.gz"
    made = {
        "tarball": install_tarball(site, tarball, build, no_libraries),
        "pip tarball": install_with_pip(site, tarball, build),
        "pip git": install_with_pip(site, f"git+{url}", build),
        "git": install_clone(site, clone, build),
    }
    stage = site.dir / "system"
    options = [f"BUILD={build}", "PREFIX=/usr", "LIBDIR=lib", f"DESTDIR={stage}"]
    site.run("scons", "install", *options, cwd=clone)
    made["usr"] = stage / "usr"
    shutil.rmtree(site.scratch)
    return made


@pytest.fixture(params=["tarball", "git"])
def install(request, installs):
    return installs[request.param]


@pytest.fixture(params=["pip tarball", "pip git"])
def venv(request, installs):
    return installs[request.param]


def assert_profiles(site, pmtap, *command, **variables):
    """Unless `command` is `pmtap run`, the program has to find the backend by itself."""
    out = site.new_directory()
    assert site.run(*command, PMTAP_OUTPUT=out, PMTAP_BACKENDS="system", **variables) == ""
    process = site.process(pmtap, out)
    assert calls(process) == CALLS and process["samples"]


def assert_records_nothing(site, program):
    out = site.new_directory()
    site.run(program, PMTAP_OUTPUT=out)
    assert not os.listdir(out)


def needed(site, program):
    return re.findall(r"NEEDED.*\[(libpmtap.*)\]", site.run("readelf", "-d", program))


def pkg_config(site, libdir, *arguments):
    found = site.run(require("pkg-config"), *arguments, PKG_CONFIG_LIBDIR=libdir / "pkgconfig")
    return shlex.split(found)


def through_pkg_config(site, libdir, package, source=APP, *options):
    directory = site.new_directory({"app.c": source})
    flags = pkg_config(site, libdir, "--cflags", "--libs", package)
    site.run("cc", "app.c", *options, *flags, "-o", "app", cwd=directory)
    return directory / "app"


def through_cmake(site, prefix, language, targets, files):
    project = PROJECT % (language, targets, next(iter(files)))
    directory = site.new_directory({**files, "CMakeLists.txt": project})
    site.run(require("cmake"), "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=directory)
    site.run("cmake", "--build", "build", cwd=directory)
    return directory / "build"


def assert_all_kinds_work(site, install, shared, static, disabled, plugin):
    pmtap = install.prefix / "bin/pmtap"
    assert [needed(site, each) for each in (shared, static)] == [["libpmtap.so.1"], []]
    assert_profiles(site, pmtap, shared)
    assert_profiles(site, pmtap, static)
    assert_profiles(site, pmtap, pmtap, "run", "-q", static)
    assert_records_nothing(site, disabled)
    assert "netdev" in site.run(pmtap, "list", "-s", f"backends={plugin}")


def test_pkg_config(site, install):
    assert pkg_config(site, install.libdir, "--modversion", "pmtap") == [VERSION]
    packages = ["pmtap", "pmtap-static", "pmtap-disabled"]
    programs = [through_pkg_config(site, install.libdir, package) for package in packages]
    plugin = through_pkg_config(site, install.libdir, "pmtap-plugin", NETDEV, "-shared", "-fPIC")
    assert_all_kinds_work(site, install, *programs, plugin)


def test_cmake(site, install):
    files = {"app.c": APP, "netdev.c": NETDEV}
    build = through_cmake(site, install.prefix, "C", "pmtap static disabled", files)
    names = ["pmtap", "static", "disabled", "libnetdev.so"]
    assert_all_kinds_work(site, install, *(build / name for name in names))


def test_fortran(site, installs):
    require("gfortran")
    install, files = installs["tarball"], {"app.f90": FORTRAN_APP}
    build = through_cmake(site, install.prefix, "Fortran", "fortran fortran_disabled", files)
    assert_profiles(site, install.prefix / "bin/pmtap", build / "fortran")
    assert_records_nothing(site, build / "fortran_disabled")

    module = pkg_config(site, install.libdir, "--variable=fortran_source", "pmtap")
    flags = pkg_config(site, install.libdir, "--libs", "pmtap")
    site.run("gfortran", *module, "app.f90", *flags, cwd=build.parent)
    assert_profiles(site, install.prefix / "bin/pmtap", build.parent / "a.out")


def test_a_prefix_that_has_moved(site, installs):
    install, moved = installs["git"], site.dir / "moved"
    libdir, pmtap = moved / install.libdir.relative_to(install.prefix), moved / "bin/pmtap"
    install.prefix.rename(moved)
    try:
        assert_profiles(site, pmtap, through_pkg_config(site, libdir, "pmtap"))
        static = through_pkg_config(site, libdir, "pmtap-static")
        assert_profiles(site, pmtap, pmtap, "run", "-q", static)
    finally:
        moved.rename(install.prefix)


def test_what_is_installed(install):
    assert os.readlink(install.libdir / "libpmtap.so") == "libpmtap.so.1"
    assert os.readlink(install.libdir / "libpmtap.so.1") == f"libpmtap.so.{VERSION}"
    assert (install.libdir / "libpmtap-system.a").is_file()
    plugins = install.prefix / "lib/pmtap"
    found = {str(path.relative_to(plugins)) for path in plugins.rglob("*.so")}
    assert found == {"system.so", "hooks/io.so"}
    assert sorted(os.listdir(install.prefix / "include")) == sorted(os.listdir(ROOT / "include"))
    for name in "man/man1/pmtap-run.1", "bash-completion/completions/pmtap", "doc/pmtap/LICENSE":
        assert (install.prefix / "share" / name).stat().st_size
    for example in filter(os.path.isfile, (ROOT / "examples").rglob("*.*")):
        if example.suffix != ".pyc":
            assert (install.prefix / "share/doc/pmtap" / example.relative_to(ROOT)).is_file()
    modes = {path.stat().st_mode & 0o777 for path in install.prefix.rglob("*")}
    assert modes == {0o644, 0o755}


def test_in_usr_pkg_config_gives_plain_directories_and_no_run_path(site, installs):
    libdir = installs["usr"] / "lib"
    assert pkg_config(site, libdir, "--variable=libdir", "pmtap") == ["/usr/lib"]
    assert pkg_config(site, libdir, "--libs-only-other", "pmtap") == []


def assert_no_trace(site, directory):
    for path in filter(os.path.isfile, directory.rglob("*")):
        if path.name != "direct_url.json":  # pip's own note
            content = path.read_bytes()
            assert bytes(site.scratch) not in content, path
            assert bytes(site.dir / "stage") not in content, path


def test_no_path_of_the_source_the_build_or_the_stage_remains(site, install):
    assert b".debug_info" in (install.prefix / "bin/pmtap").read_bytes()
    assert_no_trace(site, install.prefix)


def assert_python_works(site, python, pmtap, **variables):
    assert_profiles(site, pmtap, python, "-c", PYTHON_APP, **variables)
    code = PYTHON_APP + "pmtap.finalize(); print([row['calls'] for row in pmtap.load('out')])"
    variables.update(PMTAP_OUTPUT="out", PATH="/nowhere")
    assert site.run(python, "-c", code, cwd=site.new_directory(), **variables) == "[1, 3]\n"


def test_the_package_in_a_prefix(site, installs):
    prefix = installs["git"].prefix
    assert_python_works(site, PYTHON, prefix / "bin/pmtap", PYTHONPATH=prefix / "lib/python")


def test_the_package_from_pip(site, venv):
    python, pmtap = venv / "bin/python", venv / "bin/pmtap"
    assert_python_works(site, python, pmtap)
    assert_profiles(site, pmtap, pmtap, "run", "-q", python, "-c", PYTHON_APP)
    (package,) = venv.glob("lib/*/site-packages/pmtap")
    assert {"py.typed", "_native.pyi", "_native.abi3.so"} <= set(os.listdir(package))
    assert "cp310-abi3" in (package.parent / f"pmtap-{VERSION}.dist-info/WHEEL").read_text()
    assert_no_trace(site, venv)


def test_the_command_from_pip_has_hooks_and_passes_on_nothing_of_python(site, installs):
    run, out = [installs["pip git"] / "bin/pmtap", "run", "-q"], site.new_directory({"data": "abc"})
    site.run(*run, "-o", out, "--hook", "io", "-s", "short_commands=on", "od", out / "data")
    assert f"{out}/data" in str(site.process(run[0], out))
    show = ["sh", "-c", "grep SigIgn /proc/self/status; echo $LC_CTYPE"]
    assert site.run(*run, "-o", out, *show).startswith(site.run(*show))


def test_the_recipe_for_spack_has_this_version_and_known_options(site, checkout):
    recipe = (ROOT / "packaging/spack_repo/pmtap/packages/pmtap/package.py").read_text()
    assert set(re.findall(r"\d+\.\d+\.\d+", recipe)) == {VERSION}
    switches = set(re.findall(r"(?:PLUGIN|HOOK|WITH)_[A-Z0-9]+", recipe))
    known = set(re.findall(r"(\w+)=auto", site.run("scons", "-h", cwd=checkout)))
    assert {name for name in known if name.startswith("WITH_")} < switches < known


def rehearse(site, checkout, *options, status=0, **variables):
    command = ["scons", "-Qn", "install", "AUTO=off", *options]
    return site.run(*command, cwd=checkout, status=status, **variables)


def test_an_argument_beats_the_environment(site, checkout):
    variables = {"CC": "cc -DBY_CC", "CFLAGS": "-DLOSES", "CPPFLAGS": "-DBY_CPPFLAGS"}
    options = ["VERBOSE=1", "CFLAGS=-DBY_CFLAGS", "LDFLAGS=-Wl,-rpath,$ORIGIN"]
    lines = rehearse(site, checkout, *options, **variables).splitlines()
    compiling = [line for line in lines if " -c " in line]
    assert len(compiling) > 100 and not any("LOSES" in line for line in lines)
    for line in compiling:
        assert line.startswith("cc -DBY_CC ") and "-DBY_CPPFLAGS -DBY_CFLAGS" in line
    for product in "bin/pmtap", f"lib/libpmtap.so.{VERSION}":
        (linking,) = [line for line in lines if f" -o build/{product} " in line]
        assert "-DBY_CFLAGS -Wl,-rpath,$ORIGIN" in linking


@pytest.mark.parametrize(
    "option, complaint",
    [
        ("PLUGIN_PAPI=on", "PLUGIN_PAPI=on, but plugin papi cannot be built: install libpapi-dev"),
        ("HOOK_MPI=on", "MPICC: `absent-mpicc -show` gives no usable"),
        ("PLUGIN_PAPPI=on", "did you mean PLUGIN_PAPI?"),
        ("HOOK_IO=maybe", "HOOK_IO must be auto or on or off, not 'maybe'"),
        ("CC=absent-cc", "no program can be built with CC='absent-cc'"),
        ("LIBDIR=/elsewhere", "LIBDIR must be below PREFIX"),
    ],
)
def test_what_cannot_be_done_is_refused(site, checkout, no_libraries, option, complaint):
    variables = {"CPPFLAGS": no_libraries, "MPICC": "absent-mpicc"}
    assert complaint in rehearse(site, checkout, option, status=2, **variables)
