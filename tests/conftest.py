"""Fixtures for all tests. PMTAP_BUILD names the build under test."""

import ctypes.util
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent / "support"))
pytest.register_assert_rewrite("harness", "cpu_backend", "cpu_groups")

from harness import PMTAP, Job, missing  # noqa: E402

# A shell ignores these in its background jobs, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGQUIT, signal.SIG_DFL)

# LeakSanitizer guesses the size of a plugin's thread-locals from their address. It crashes if
# malloc happens to put them 16 bytes into a page.
os.environ.setdefault("LSAN_OPTIONS", "intercept_tls_get_addr=0")

# These test parsing, and the parts of the command and the core that have one thread.
SINGLE_THREADED = """amd_devices amd_oracle ceilings_file check_plugin command config cpu_groups
    diff docs doctor export headers html import list message model nvidia_captures nvidia_devices
    plugin_path recover regions replay report roofline run topology
""".split()


def pytest_itemcollected(item):
    if item.path.stem.startswith(tuple(f"test_{name}" for name in SINGLE_THREADED)):
        item.add_marker(pytest.mark.single_threaded)


@pytest.fixture
def job(tmp_path):
    """A scratch directory in which to record and report."""
    made = Job(tmp_path)
    yield made
    made.clean_up()


@pytest.fixture
def perf(job):
    """Skips where the kernel or a container gives no perf_event at all."""
    result = job.record("cpu_steps", backends="cpu", cpu_events="alignment-faults")
    shutil.rmtree(job.out)
    if result.stderr:
        pytest.skip(f"needs perf_event: {result.stderr}")


@pytest.fixture(scope="session")
def demangler():
    return ctypes.util.find_library("stdc++") or missing("libstdc++")


@pytest.fixture(scope="session")
def libcsv():
    """Skips where the command was built without it."""
    return b"libcsv.so" in PMTAP.read_bytes() or missing("libcsv-dev")
