"""Runs each cmocka program."""

import pytest
from harness import BUILD, ROOT, missing


@pytest.mark.parametrize("name", sorted(c.stem for c in (ROOT / "tests/unit").glob("test_*.c")))
def test_unit(job, name):
    binary = BUILD / "tests/unit" / name
    if not binary.exists():
        missing(f"{name}, which the build skipped")
    result = job.run(binary, status=None)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "[  PASSED  ]" in result.stderr
