"""The instructions that a region with two counters costs, beside PAPI's high-level calls.
`-s` shows the figures."""

import json

import pytest
from harness import plain_build_only
from machines import PATHS, Case

pytestmark = plain_build_only  # the guest's build is the same under a sanitizer

PAIRS = 1000
EVENTS = ["INST_RETIRED", "CPU_CYCLES"]


def cost_case(subject, path):
    events = ",".join(EVENTS)
    if subject == "papi":
        return Case("cost", subject, PAIRS, path=path, output="", env={"PAPI_EVENTS": events})
    return Case("cost", subject, PAIRS, path=path, cpu_events=events, buffer_size="2M")


SUBJECTS = ["pmtap", "string", "papi"]
CASES = {(subject, path): cost_case(subject, path) for subject in SUBJECTS for path in PATHS}


def cost(guest, subject, path):
    """Of a pair that has counted both events, and kept each call."""
    outcome = guest.run(CASES[subject, path])
    if subject == "papi":
        (report,) = outcome.job.dir.glob("papi_hl_output/*.json")
        *_, last = json.loads(report.read_text())["threads"]["0"]["regions"].values()
        assert all(int(last[event]) > 0 for event in EVENTS)
    else:
        assert all(outcome.measured("compute_forces", event) > PAIRS for event in EVENTS)
        assert outcome.job.process()["dropped"] == 0
        assert outcome.printed()["reads"] == (2 if path == "read" else 0)
    return outcome.printed()


def share_of_papi(guest, subject, path):
    ours, theirs = cost(guest, subject, path), cost(guest, "papi", path)
    print(f"\n{subject} by {path}: {ours}; PAPI: {theirs}; {ours['all'] / theirs['all']:.3f}")
    return ours["all"] / theirs["all"]


@pytest.mark.parametrize("subject", ["pmtap", "string"])
def test_a_pair_with_register_reads_takes_at_most_half_of_papis_instructions(guest, subject):
    assert share_of_papi(guest, subject, "registers") <= 0.5


@pytest.mark.parametrize("subject", ["pmtap", "string"])
def test_a_pair_with_read_takes_fewer_instructions_than_papis(guest, subject):
    """Half is out of reach: the kernel's part of the two calls of read() alone is more."""
    assert share_of_papi(guest, subject, "read") < 0.8
