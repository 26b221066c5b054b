"""Cross-builds pmtap for aarch64, and runs commands in Linux under QEMU with its emulated PMU."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

from harness import BUILD, ROOT, missing

COMPILER = "aarch64-linux-gnu-gcc"
CROSS_BUILD = BUILD / "arm64"
SYSROOT = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pmtap/arm64"
LIBRARIES = SYSROOT / "usr/lib/aarch64-linux-gnu"
PREFIX = Path("/pmtap")  # where the guest has the build
PRODUCTS = ["tests/pmu", "tests/programs/pfm_encode"]
PRODUCTS += ["lib/pmtap/cpu.so", "lib/pmtap/papi.so", "lib/pmtap/groups"]

# With one CPU and -icount, time is instructions, so counts and interrupts ignore the host's load.
QEMU = """qemu-system-aarch64 -M virt -cpu neoverse-n1 -smp 1 -m 256 -icount shift=0,sleep=off
    -rtc base=2024-01-01,clock=vm -seed 1 -nic none -display none -monitor none -serial stdio
    -no-reboot""".split()


def require_tools():
    for tool in (COMPILER, QEMU[0], "cpio"):
        if not shutil.which(tool):
            missing(f"{tool} (scripts/install-packages pmu)")
    if not (SYSROOT / "kernel").exists():
        missing("an arm64 kernel (scripts/install-pmu-guest)")


def cross_build():
    flags = {
        "CPPFLAGS": shlex.join(["-isystem", str(SYSROOT / "usr/include")]),
        "CFLAGS": "-g0",
        "LDFLAGS": shlex.join([f"-L{LIBRARIES}", f"-Wl,-rpath-link,{LIBRARIES}"]),
    }
    options = [f"BUILD={CROSS_BUILD}", f"CC={COMPILER}", "CUDA=none", "WERROR=1"]
    targets = [CROSS_BUILD / product for product in PRODUCTS]
    command = ["scons", "-Q", *options, *targets]
    subprocess.run(command, cwd=ROOT, env={**os.environ, **flags}, check=True)


def c_library(name):
    return subprocess.check_output([COMPILER, f"-print-file-name={name}"], text=True).strip()


def make_initrd(directory, lines):
    root = directory / "root"
    for part in ("tests", "lib/pmtap"):
        shutil.copytree(CROSS_BUILD / part, root / PREFIX.name / part)
    shutil.copy(CROSS_BUILD / "tests/pmu/init", root)
    (root / "lib").mkdir()
    libraries = [*LIBRARIES.glob("libpfm.so.?"), *LIBRARIES.glob("libpapi.so.?.?")]
    for library in [c_library("ld-linux-aarch64.so.1"), c_library("libc.so.6"), *libraries]:
        shutil.copy(library, root / "lib")
    (root / "cases").write_text("".join("\t".join(map(str, line)) + "\n" for line in lines))
    paths = [root, *sorted(root.rglob("*"))]
    for path in paths:
        path.chmod(0o755)
    names = "".join(f"{path.relative_to(root)}\n" for path in paths)
    command = ["cpio", "--quiet", "-o", "-H", "newc", "-O", directory / "initrd"]
    subprocess.run(command, cwd=root, input=names, text=True, check=True)
    return directory / "initrd"


def receive_files(console, directory):
    """Unpacks what init.c sends."""
    log, _, rest = console.partition(b"FILES\n")
    while not rest.startswith(b"END\n"):
        header, _, rest = rest.partition(b"\n")
        assert header.startswith(b"FILE "), (log + header).decode(errors="replace")
        _, size, name = header.decode().split(" ", 2)
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(rest[: int(size)])
        rest = rest[int(size):]


def boot(directory, lines):
    """Runs `lines`, which init.c describes, and leaves the directory of each in `directory`."""
    require_tools()
    cross_build()
    command = QEMU + ["-kernel", SYSROOT / "kernel", "-initrd", make_initrd(directory, lines)]
    command += ["-append", "console=ttyAMA0 quiet panic=-1 cryptomgr.notests"]
    result = subprocess.run(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, timeout=200, check=True
    )
    receive_files(result.stdout, directory)
