"""The same pairs with other tools. Each case's docstring is its published method."""

import contextlib
import os
import pwd
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Dict, Iterator, List
from xml.etree import ElementTree

from figures import Figure, Invalid, Skipped, expect
from pairs import BURST, COUNTED_PAIRS
from rounds import time_pairs
from workspace import Word, Workspace, bytes_below, clean_environment

SYSTEM_LTTNG = Path("/var/run/lttng")
PATIENCE_SECONDS = 30


def papi_read(space: Workspace) -> List[Figure]:
    """As `counters`, with two calls of `PAPI_read`. It keeps no regions and writes nothing."""
    program = space.peer("pair_papi", "libpapi-dev")
    rounds = time_pairs(space, program, "read", COUNTED_PAIRS, "reads")
    return [rounds.wall("Two `PAPI_read` with 2 counters")]


def papi_hl(space: Workspace) -> List[Figure]:
    """As `counters`, with `PAPI_hl_region_begin` and `PAPI_hl_region_end`. The report that PAPI
    writes at exit is not timed, and must name both events."""
    program = space.peer("pair_papi", "libpapi-dev")
    rounds = time_pairs(space, program, "region", COUNTED_PAIRS, "reads")
    report = b"".join(path.read_bytes() for path in space.directory.rglob("*.json"))
    for event in (b"PAGE-FAULTS", b"MINOR-FAULTS"):
        expect(f"{event.decode()} is in PAPI's report", event in report, True)
    return [rounds.wall("A `PAPI_hl` pair with 2 counters")]


@contextlib.contextmanager
def _lttng_home() -> Iterator[Dict[str, Any]]:
    """Options that run a command unprivileged: root's daemon would be the whole system's."""
    waiting_rooms = set(Path("/dev/shm").glob("lttng-ust-wait-*"))
    with tempfile.TemporaryDirectory(prefix="pmtap-lttng-", dir="/tmp") as home:
        env = clean_environment(HOME=home, LTTNG_HOME=home, LTTNG_UST_REGISTER_TIMEOUT=30_000)
        options: Dict[str, Any] = {"cwd": Path(home), "env": env}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(home, nobody.pw_uid, nobody.pw_gid)
            options.update(user=nobody.pw_uid, group=nobody.pw_gid, extra_groups=[])
        try:
            yield options
        finally:
            for left in set(Path("/dev/shm").glob("lttng-ust-wait-*")) - waiting_rooms:
                if left.stat().st_uid == options.get("user", os.geteuid()):
                    left.unlink()


@contextlib.contextmanager
def _session_daemon(space: Workspace, options: Dict[str, Any]) -> Iterator[None]:
    no_sessions = options["cwd"] / "no-sessions"
    no_sessions.mkdir()
    command = ["lttng-sessiond", "--no-kernel", "--quiet", f"--load={no_sessions}"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, **options) as daemon:
        try:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while True:
                with contextlib.suppress(Invalid):
                    space.run("lttng", "--no-sessiond", "list", **options)
                    break
                if daemon.poll() is not None or time.monotonic() > deadline:
                    raise Skipped("lttng-sessiond does not start")
                time.sleep(0.05)
            yield
        finally:
            daemon.terminate()


def lttng(space: Workspace) -> List[Figure]:
    """As `pair`, with two LTTng-UST tracepoints of one integer each and no context. A private,
    unprivileged session daemon has a channel of 8 buffers of 4 MB, and must report no discarded
    event. The consumer daemon's CPU time is not counted."""
    program = space.peer("pair_lttng", "liblttng-ust-dev")
    if not shutil.which("lttng-sessiond"):
        raise Skipped("install lttng-tools")
    if SYSTEM_LTTNG.exists() and any(path.is_socket() for path in SYSTEM_LTTNG.iterdir()):
        raise Skipped("stop the system's lttng-sessiond, with which the program would register")

    with _lttng_home() as options, _session_daemon(space, options):

        def control(command: str) -> str:
            return space.run("lttng", "--no-sessiond", *command.split(), **options)

        trace = options["cwd"] / "trace"
        control(f"create bench --output={trace}")
        control("enable-channel --userspace --subbuf-size=4M --num-subbuf=8 pairs")
        control("enable-event --userspace --channel=pairs bench:*")
        control("start")
        copy = Path(shutil.copy(program, options["cwd"]))  # the build may be out of its reach
        copy.chmod(0o755)
        rounds = time_pairs(space, copy, "tracepoints", BURST, **options)
        control("stop")
        session = ElementTree.fromstring(control("--mi xml list bench"))
        expect("events discarded", session.findtext(".//{*}discarded_events"), "0")
        control("destroy")
        size = bytes_below(trace) / rounds.sent
    expect("the trace has room for every event's integer", size >= 8, True)
    return [rounds.wall("An LTTng-UST pair"), Figure("An LTTng-UST pair on disk", size, "bytes")]


def _without_network(space: Workspace) -> List[str]:
    """A launcher into an empty network namespace."""
    launcher = ["unshare", "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    try:
        space.run(*launcher, "true")
    except (Invalid, FileNotFoundError) as reason:
        raise Skipped(f"Tracy broadcasts on the network, and `unshare --net` fails: {reason}")
    return launcher


def _build_with_tracy(space: Workspace) -> Path:
    """Not part of the build, so that no program that broadcasts is left lying about."""
    prefix = Path(os.environ.get("TRACY_PREFIX", "/usr")).resolve()
    headers = [path.parents[1] for path in prefix.glob("include/*/tracy/Tracy.hpp")]
    if not headers or not shutil.which("c++"):
        raise Skipped("install g++ and conda-forge's tracy-profiler-client, and set TRACY_PREFIX")
    sources, program = Path(__file__).resolve().parent, space.directory / "pair_tracy"
    space.run("cc", "-O2", "-D_GNU_SOURCE", "-c", sources / "rounds.c")
    flags = ["-O2", "-DTRACY_ENABLE", f"-I{headers[0]}", "-pthread"]
    library = [f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lTracyClient"]
    space.run("c++", *flags, "-o", program, sources / "pair_tracy.cpp", "rounds.o", *library)
    return program


def tracy(space: Workspace) -> List[Figure]:
    """As `pair`, with Tracy's `ZoneScopedN` and its shared client library from `TRACY_PREFIX`. Its
    system tracing is off. No viewer is connected, so every event stays in memory and none is
    compressed or sent; the growth is the peak memory of one long round less that of a short one.
    The client announces itself on the network, so it runs only under `unshare --net`."""
    launcher, program = _without_network(space), _build_with_tracy(space)
    env = clean_environment(TRACY_NO_SYS_TRACE=1)
    rounds = time_pairs(space, program, "zone", BURST, launcher=launcher, env=env)
    count = space.size(2_000_000, 200_000)
    timed: List[Word] = [*launcher, space.program("timed"), 1, program, "zone", "ticks", 0]
    short, long = (int(space.run(*timed, pairs, 1, env=env).split()[1]) for pairs in (1, count))
    growth = (long - short) / count
    expect("Tracy's memory has room for every pair's times", growth >= 16, True)
    return [rounds.wall("A Tracy zone"), Figure("A Tracy zone in memory", growth, "bytes")]
