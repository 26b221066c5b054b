"""The application's floating-point traps, flags and rounding are its own."""

import sys

import pytest
from harness import regions


@pytest.mark.parametrize("traps", [[], ["traps"]], ids=["flags", "traps"])
def test_awkward_numbers_raise_nothing_and_leave_the_sums_whole(job, traps):
    result = job.record("float_traps", *traps, backends="system", timeline_min_duration="1us")
    assert (result.stdout, result.stderr) == ("", "")
    process = job.process()
    counts = regions(process)["work"]["metrics"]
    assert {name: count["value"] for name, count in counts.items()} == {
        "huge": pytest.approx(sys.float_info.max),
        "rounded": 1,  # which the program's rounding mode would have raised
    }
    assert process["losses"]["bad_arguments"] == 5
