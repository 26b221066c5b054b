"""Links the package with a build of pmtap: PMTAP_BUILD, or else build/ in this source tree. Like a
C program, it then takes its backends from there."""

import os
import re
from pathlib import Path

from setuptools import Extension, setup

ROOT = Path(__file__).resolve().parents[2]
BUILD = (ROOT / os.environ.get("PMTAP_BUILD", "build")).resolve()
ARCHIVE = BUILD / "lib/libpmtap.a"

if not ARCHIVE.exists():
    raise SystemExit(f"{ARCHIVE} is missing: run scons first, or name its build in PMTAP_BUILD")

(version,) = re.findall(r'PMTAP_VERSION "(.*)"', (ROOT / "include/pmtap.h").read_text())
prefix = "".join(f"\\{byte:03o}" for byte in os.fsencode(BUILD))
native = Extension(
    "pmtap._native",
    sorted(map(str, Path("native").glob("*.c"))),
    include_dirs=[str(ROOT / "include")],
    define_macros=[("PMTAP_PREFIX", f'"{prefix}"')],
    extra_compile_args=["-fvisibility=hidden", "-fno-plt"],
    extra_objects=[str(ARCHIVE)],
    extra_link_args=["-pthread", "-ldl", "-Wl,--exclude-libs,ALL"],
    py_limited_api=True,
)
setup(
    version=version,
    packages=["pmtap"],
    package_data={"pmtap": ["py.typed", "*.pyi"]},
    ext_modules=[native],
    # setuptools would not notice another PMTAP_BUILD.
    options={"bdist_wheel": {"py_limited_api": "cp310"}, "build_ext": {"force": True}},
)
