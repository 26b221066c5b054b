"""Process scope, metric groups and the papi backend on a PMU driver."""

import cpu_groups
import pytest
from harness import BUILD, missing, plain_build_only
from machines import LAP, NOBODY, Case, Native, on_both_paths

pytestmark = plain_build_only  # a sanitizer's instructions would be counted

SHARES = [100_000, 200_000, 400_000]
TEAMS = {
    scope: Case("work", "team", *SHARES, cpu_scope=scope, uid=NOBODY, path="read")
    for scope in ("thread", "process")
}
BASE, LAPS = 10_000, 400_000


@pytest.mark.parametrize("scope, laps", [("thread", SHARES[0]), ("process", sum(SHARES))])
def test_the_scope_decides_whose_work_a_region_counts(machine, scope, laps):
    """Starting and joining the threads adds to the count."""
    assert 0 < machine.run(TEAMS[scope]).measured("team") - laps * LAP < 50_000


@pytest.mark.parametrize("case", on_both_paths("work", "loops", 1, LAPS, cpu_groups="ipc"))
def test_the_ipc_group(guest, case):
    """The emulated CPU retires one instruction in each cycle, and a cycle takes 1 ns."""
    outcome = guest.run(case)
    formulas = outcome.regions()[str(LAPS)]["formulas"]
    assert outcome.measured(LAPS) == pytest.approx(LAPS * LAP, abs=1000)
    assert formulas["IPC"] == {"value": pytest.approx(1, rel=1e-5), "status": "measured"}
    assert formulas["clock"]["value"] == pytest.approx(1e9, rel=0.02)


FLOPS = Case("work", "loops", 1, BASE, cpu_groups="ipc,flops")


def test_the_cpu_is_known_as_a_neoverse_n1_which_cannot_count_flops(guest):
    outcome = guest.run(FLOPS, warns=True)
    assert "Neoverse N1 counts floating-point instructions" in outcome.stderr
    assert outcome.regions()[str(BASE)]["formulas"]["IPC"]["status"] == "measured"


ENCODINGS = {
    model: Case("pfm_encode", *cpu_groups.encoder_arguments(model), directory="programs")
    for model in cpu_groups.ARM_MODELS
}


@pytest.mark.parametrize("model", ENCODINGS)
def test_the_arm_groups_have_the_codes_that_libpfm4_gives(guest, model):
    """An event may have a second name, which only other models know."""
    cpu_groups.assert_codes_agree(model, guest.run(ENCODINGS[model], warns=True).stdout)


PAPI_EVENT = "perf::INSTRUCTIONS"
BOTH = {"backends": "cpu,papi", "cpu_events": "instructions", "papi_events": PAPI_EVENT}
SIZES = [BASE, 200_000, LAPS]


@pytest.mark.parametrize(
    "case",
    on_both_paths("work", "loops", 1, *SIZES, **BOTH)
    + on_both_paths("work", "threads", *SIZES, uid=NOBODY, label="threads-", **BOTH),
)
def test_cpu_and_papi_agree(machine, case):
    """Each also counts some of the instructions that read the other, the same in every region."""
    if isinstance(machine, Native) and not (BUILD / "lib/pmtap/papi.so").exists():
        missing("libpapi-dev")
    measured = machine.run(case).measured
    for event in ("instructions", PAPI_EVENT):
        overhead = measured(BASE, event) - BASE * LAP
        assert 0 < overhead < 3000
        for laps in SIZES:
            assert measured(laps, event) == machine.exactly(laps * LAP + overhead)
