"""pmtap check-plugin: each fault is named, and nothing else is."""

import os
import re

import fake_nvml
import pytest
from harness import BUILD, ROOT, SANITIZE, fake, plain_build_only, require

ENTRY = "pmtap_plugin_entry"
HOT = ["poll", "forked", "thread_open", "thread_step", "thread_read", "region_edge", "thread_close"]
OURS = [*sorted(BUILD.glob("lib/pmtap/*.so")), BUILD / "examples/netdev.so"]
LIBRARY = {"FAULTY_LIBRARY": fake("faulty_library")}
CLEAN = "It conforms.\n"
if "thread" in SANITIZE:
    HOT.remove("forked")
    CLEAN = (
        "  not checked: heap use in a forked child: this build of pmtap cannot watch the allocator"
        "\nIt conforms, as far as it could be checked.\n"
    )


def check(job, file, *arguments, status=0, **env):
    return job.pmtap("check-plugin", *arguments, file, status=status, env=env).stdout


def only_fault(job, file, *arguments, **env):
    output = check(job, file, *arguments, status=1, **env)
    (fault,) = re.findall(r"^  FAULT: (.*)", output, re.MULTILINE)
    assert output.endswith("It does not conform: 1 fault.\n")
    return fault


def expect(job, fault, rule, words, *arguments, **env):
    found = only_fault(job, fake("faulty"), *arguments, FAULT=fault, **env)
    assert found.startswith(f"{rule} in {fault.split()[1]}: ") and words in found, found


@pytest.mark.parametrize("file", OURS, ids=lambda path: path.stem)
def test_our_backends_conform(job, file):
    output = check(job, file)
    assert output.startswith(f"{file.stem} ") and "It conforms" in output


def test_nvidia_conforms_with_a_device(job):
    output = check(job, BUILD / "lib/pmtap/nvidia.so", **fake_nvml.machine(job))
    assert "not checked: all" not in output and "not checked: samples" not in output


@pytest.mark.parametrize(
    "fault",
    ["", "wrap poll", "wrap thread_read", "stumble thread_read", "malloc start", "pin start"],
)
def test_what_is_allowed_passes_without_remark(job, fault):
    output = check(job, fake("faulty"), FAULT=fault)
    assert output == "faulty 1, for version 1 of the plugin ABI\n" + CLEAN


def test_an_absent_device_passes_and_leaves_the_rest_unchecked(job):
    output = check(job, fake("faulty"), FAULT="absent open")
    assert "note: it says: no \\x1b[1mcard\n" in output
    assert "not checked: all that follows open" in output


FAULTS = [
    *[(f"malloc {callback}", "heap", " at faulty.so+0x") for callback in [*HOT, "bytes_read"]],
    ("strdup poll", "heap", "host->reserve"),
    ("fopen poll", "heap", "host->reserve"),
    ("thread-local thread_read", "heap", "a thread-local variable"),
    ("spin poll", "slow", "never rests"),
    *[
        (f"crash {callback}", "crash", "Segmentation fault")
        for callback in [ENTRY, "diagnose", "open", "phase", "start", "close", "thread_read"]
    ],
    ("crash forked", "crash", "(in a forked child)"),
    ("crowd thread_open", "crash", "Aborted"),
    ("exit launch", "exit", "status 0"),
    ("_exit flush", "exit", "status 3"),
    ("trust-memory open", "crash", "(when reserve returns null)"),
    ("trust-ids open", "crash", "(when the tables are full"),
    ("trust-number open", "crash", "(with faulty.depth=0)"),
    ("trust-text check", "crash", "(with faulty.event=/dev/null/xxx"),
    ("trust-room poll", "crash", "(when emit returns PMTAP_E_FULL)"),
    ("trust-recording poll", "crash", "(when emit returns PMTAP_E_GONE)"),
    ("trust-start close", "crash", "(when close comes straight after open)"),
    ("open-once open", "crash", "(in a forked child)"),
    ("named open", "crash", "(when chosen by auto)"),
    (f"key {ENTRY}", "abi", "'Depth' is not a valid key"),
    (f"fallback {ENTRY}", "abi", "not 'deep'"),
    ("leak check", "descriptor", "/dev/null is left open"),
    ("raw-leak list", "descriptor", "/dev/null is left open"),
    ("keep close", "descriptor", "/dev/null is left open"),
    ("keep thread_close", "descriptor", "what thread_open opened"),
    ("keep forked", "descriptor", "(in a forked child)"),
    ("inherit open", "descriptor", "O_CLOEXEC"),
    ("inherit thread_open", "descriptor", "O_CLOEXEC"),
    ("abandon open", "descriptor", "close it before failing"),
    ("fall poll", "backwards", "'energy' fell"),
    ("fall thread_read", "backwards", "'work' fell from 999 to 998"),
    ("skip thread_read", "slot", "slot 0, 'work'"),
    ("overrun thread_read", "overrun", "writes slot 1 and has 1"),
    ("overrun thread_open", "overrun", "raise thread_bytes"),
    *[
        (f"fail {callback}", "reason", "why")
        for callback in ["check", "list", "diagnose", "open", "thread_open", "thread_read"]
    ],
    ("unexplained open", "reason", "metric 'heat'"),
    ("unnamed-setting check", "reason", "call host->reject"),
    ("accept-rejected check", "reason", "must return PMTAP_E_CONFIG"),
    ("bad-formula open", "record", "'formula' of formula 'power' is missing or malformed"),
    ("bad-peak open", "record", "needs an attribute 'input:joule' "),
    ("no-input open", "record", "needs an attribute 'input:joules' "),
    ("bad-role open", "record", "unknown role 'toil'"),
    ("reserve start", "service", "reserve works only during open"),
    ("add_slot phase", "service", "add_slot works only during open"),
    ("add_slot open", "service", "cumulative PMTAP_U64"),
    ("emit open", "service", "before the first call of phase"),
    ("emit thread_read", "service", "it calls emit"),
    ("nameless list", "service", "a name"),
    ("assignment launch", "service", "apart"),
    ("unsized poll", "record", "its size is not set"),
    ("valueless poll", "record", "no values"),
    ("track poll", "record", "not an id from define"),
    ("metric poll", "record", "not an id from add_metric"),
    ("nan poll", "record", "'load' is not finite"),
    ("disorder poll", "record", "in order"),
    ("name flush", "record", "not an id from intern"),
    ("token flush", "record", "token is not from the host"),
    ("category flush", "record", "category 99"),
    ("clock flush", "record", "not on the clock"),
    ("reversed flush", "record", "ends before it begins"),
    ("print start", "stdout", "use host->log"),
    ("write thread_read", "stdout", "use host->log"),
    ("handle start", "signal", "signal 10 is handled"),
    ("block phase", "signal", "signal 10 is blocked"),
    ("translate open", "locale", "changes the locale"),
]


def case(fault, rule, words):
    """Sanitizers make each run slow, so they get the heap's faults and one for each other rule."""
    first = next(each[0] for each in FAULTS if each[1] == rule)
    marks = () if rule == "heap" or fault == first else plain_build_only
    return pytest.param(fault, rule, words, id=fault, marks=marks)


@pytest.mark.parametrize("fault, rule, words", [case(*each) for each in FAULTS])
def test_a_fault_is_named(job, fault, rule, words):
    expect(job, fault, rule, words)


@pytest.mark.parametrize(
    "callback, limit_us, sleep_us",
    [
        ("thread_read", 100, 2000),
        ("region_edge", 100, 2000),
        ("thread_step", 10000, 30000),
        pytest.param("thread_open", 100000, 150000, marks=plain_build_only),  # for its time
    ],
)
def test_a_slow_callback_is_named(job, callback, limit_us, sleep_us):
    expect(job, f"dawdle {callback}", "slow", f"the limit is {limit_us} us", DAWDLE_US=sleep_us)


def test_a_callback_that_is_slow_every_second_time_is_named(job):
    expect(job, "stutter region_edge", "slow", "the limit is 100 us", DAWDLE_US=2000)


def test_moving_the_applications_thread_is_a_fault(job):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two CPUs")
    expect(job, "pin thread_open", "affinity", "changes the CPUs")


@pytest.mark.parametrize("callback", ["poll", "forked"])
def test_a_hang_is_named_and_ended(job, callback):
    expect(job, f"hang {callback}", "hang", "within 1 s", "--timeout", "1s")


def test_what_a_vendors_library_does_is_only_noted(job):
    output = check(job, fake("faulty"), **LIBRARY)
    assert "note: heap in poll: faulty_library.so uses the heap" in output
    assert "note: descriptor in close: /dev/zero is left open" in output


@pytest.mark.parametrize("fault, rule", [("malloc poll", "heap"), ("keep close", "descriptor")])
def test_a_vendors_library_does_not_excuse_the_plugin(job, fault, rule):
    expect(job, fault, rule, "", **LIBRARY)


@pytest.mark.parametrize("table", ["shorter", "longer"])
def test_a_table_of_another_size_conforms(job, table):
    assert check(job, fake("foreign"), FOREIGN_TABLE=table).endswith(CLEAN)


@pytest.mark.parametrize(
    "table, words",
    [
        ("next-major", "built for version 2 of the plugin ABI, and pmtap has version 1"),
        ("next-major-only", "built for version 2 of the plugin ABI, and pmtap has version 1"),
        ("declining", "null for version 1"),
        ("any-major", "claims whatever version"),
        ("unsized", "impossible size 0"),
        ("misnamed", "its name 'my_plugin'"),
    ],
)
def test_an_unusable_table_is_named(job, table, words):
    fault = only_fault(job, fake("foreign"), FOREIGN_TABLE=table)
    assert fault.startswith(f"abi in {ENTRY}: ") and words in fault


CALLS_CORE = f"void {ENTRY}(void) {{ pmtap_init(0); }}"


@pytest.mark.parametrize(
    "source, libraries, words",
    [
        ("int other;", [], f"exports no {ENTRY}"),
        (f"int lost(void); int {ENTRY}(void) {{ return lost(); }}", [], "symbol: lost; link"),
        (CALLS_CORE, [], "pmtap_init; a plugin never links to libpmtap"),
        (CALLS_CORE, [BUILD / "lib/libpmtap.so"], "a plugin never links to libpmtap"),
    ],
    ids=["no entry", "unresolved", "calls the core", "links the core"],
)
def test_a_file_that_cannot_be_loaded_is_explained(job, source, libraries, words):
    (job.dir / "bad.c").write_text(f"#include <pmtap.h>\n{source}\n")
    flags = ["-shared", "-fPIC", f"-I{ROOT}/include"]
    job.run(require("cc"), *flags, "bad.c", *libraries, "-o", "bad.so")
    fault = only_fault(job, "bad.so")
    assert fault.startswith("abi in loading: ") and words in fault


def test_settings_reach_the_plugin(job):
    found = only_fault(job, fake("faulty"), "-s", "faulty.depth=0", FAULT="trust-number open")
    assert found == "crash in open: it killed the process: Aborted"


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["-s", "faulty.dept=1"], "did you mean 'faulty.depth'?"),
        (["-s", "faulty.depth=deep"], "faulty.depth must be"),
        (["-s", "faulty.event=wark"], "unknown event 'wark'; did you mean 'work'?"),
        (["--timeout", "soon"], "--timeout takes a time"),
        (["another.so"], "name one plugin's file"),
    ],
)
def test_misuse_gives_no_verdict(job, arguments, words):
    result = job.pmtap("check-plugin", *arguments, fake("faulty"), status=2)
    assert result.stdout == "" and result.stderr.count(words) == 1


def test_a_missing_file_is_an_error(job):
    result = job.pmtap("check-plugin", "absent.so", status=1)
    assert result.stderr == "pmtap: cannot read absent.so: No such file or directory\n"
