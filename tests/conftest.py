"""Fixtures for all tests. PMTAP_BUILD names the build under test."""

import ctypes.util
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent))
pytest.register_assert_rewrite("harness")

from harness import Job, missing  # noqa: E402


@pytest.fixture
def job(tmp_path):
    """A scratch directory in which to record and report."""
    made = Job(tmp_path)
    yield made
    made.clean_up()


@pytest.fixture(scope="session")
def demangler():
    return ctypes.util.find_library("stdc++") or missing("libstdc++")
