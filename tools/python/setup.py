"""Makes a wheel that needs nothing outside itself: pmtap/prefix has the command, the shared core,
the backends and the hooks. The root of the tree links to this file, so pip takes either directory.
scons takes options from SCONSFLAGS, and builds afresh unless PMTAP_BUILD names a build to use."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = next(each for each in Path(__file__).resolve().parents if (each / "SConstruct").exists())
SOURCE = Path(os.path.relpath(ROOT / "tools/python"))  # setuptools refuses absolute paths

(VERSION,) = re.findall(r'define PMTAP_VERSION "(.*)"', (ROOT / "include/pmtap.h").read_text())
SONAME = f"libpmtap.so.{VERSION.split('.')[0]}"


def install_into(prefix: Path) -> None:
    if not (find_spec("SCons") or shutil.which("scons")):
        raise SystemExit("pmtap is built with SCons, which is not installed")
    scons = [sys.executable, "-m", "SCons"] if find_spec("SCons") else ["scons"]
    with tempfile.TemporaryDirectory() as scratch:
        stage, build = Path(scratch, "stage"), os.environ.get("PMTAP_BUILD")
        options = [f"BUILD={build}"] if build else [f"BUILD={scratch}/build", "WITH_PYTHON=off"]
        if subprocess.call([*scons, "-Q", "install", *options, f"DESTDIR={stage}"], cwd=ROOT):
            raise SystemExit("scons could not build pmtap")
        shutil.rmtree(prefix, ignore_errors=True)
        staged = next(stage.rglob("include/pmtap.h")).parents[1]
        shutil.copytree(staged / "bin", prefix / "bin")
        shutil.copytree(staged / "lib/pmtap", prefix / "lib/pmtap")
        shutil.copy(next(staged.rglob(SONAME)), prefix / "lib")
        shutil.copy(ROOT / "LICENSE", prefix)


class BuildWithPrefix(build_ext):  # type: ignore[misc]
    def run(self) -> None:
        if self.inplace:
            raise SystemExit("pmtap has no editable install; put build/lib/python on PYTHONPATH")
        super().run()

    def build_extension(self, extension: Extension) -> None:
        prefix = Path(self.get_ext_fullpath(extension.name)).parent / "prefix"
        install_into(prefix)
        extension.extra_objects = [str(prefix / "lib" / SONAME)]
        super().build_extension(extension)


# The shared core finds the backends beside itself, wherever the wheel is put. An RPATH, unlike a
# RUNPATH, comes before LD_LIBRARY_PATH, where a site may have an older pmtap.
native = Extension(
    "pmtap._native",
    sorted(map(str, SOURCE.glob("native/*.c"))),
    include_dirs=[str(ROOT / "include")],
    extra_compile_args=["-fvisibility=hidden", "-fno-plt", f"-fdebug-prefix-map={ROOT}=."],
    extra_link_args=["-Wl,--disable-new-dtags,-rpath,$ORIGIN/prefix/lib"],
    py_limited_api=True,
)
setup(
    version=VERSION,
    packages=["pmtap"],
    package_dir={"": str(SOURCE)},
    package_data={"pmtap": ["py.typed", "*.pyi"]},
    ext_modules=[native],
    cmdclass={"build_ext": BuildWithPrefix},
    options={
        "bdist_wheel": {"py_limited_api": "cp310"},
        "build": {"build_base": str(SOURCE / "build")},
        "build_ext": {"force": True},
    },
)
