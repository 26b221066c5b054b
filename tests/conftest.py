"""Fixtures for all tests. PMTAP_BUILD names the build under test."""

import ctypes.util
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent))
pytest.register_assert_rewrite("harness")

from harness import Job, missing  # noqa: E402

# These test the parts of the command that have one thread, and parsing.
SINGLE_THREADED = ("report", "export", "config", "docs", "doctor", "list", "headers", "plugin_path")


def pytest_itemcollected(item):
    if item.path.stem.startswith(tuple(f"test_{name}" for name in SINGLE_THREADED)):
        item.add_marker(pytest.mark.single_threaded)


@pytest.fixture
def job(tmp_path):
    """A scratch directory in which to record and report."""
    made = Job(tmp_path)
    yield made
    made.clean_up()


@pytest.fixture(scope="session")
def demangler():
    return ctypes.util.find_library("stdc++") or missing("libstdc++")
