"""The papi backend, with the real libpapi. Hardware events run against tests/fakes/perf_pmu.c."""

import json
import platform
import re
import resource
import shutil

import pytest
from adversity import only_warning, preload
from harness import BUILD, missing, plain_build_only, program, regions

PLUGIN = BUILD / "lib/pmtap/papi.so"
FAULTS = "perf::PAGE-FAULTS"
PAGES = 100
TEAM = 80
ZEN3 = "amd64_fam19h_zen3"
HARDWARE = ["perf::INSTRUCTIONS", "perf::CYCLES", "perf::BRANCHES", "perf::BRANCH-MISSES"]
# A sanitizer's shadow memory takes page faults of its own.
exact_faults = plain_build_only


def record(job, steps, events=FAULTS, link="none", env=None, backends="papi", **options):
    """Has tests/papi/work.c take `steps`. Settings are the keywords that have an underscore."""
    binary = program(f"papi_{link}")
    if not binary.exists():
        missing("libpapi-dev")
    settings = {key: options.pop(key) for key in list(options) if key.startswith(("papi", "cpu"))}
    env = job.settings(env, backends=backends, papi_events=events, **settings)
    return job.run(binary, *steps.split(), env=env, **options)


@pytest.fixture(autouse=True)
def papi(job):
    """Has PAPI take any CPU. Skips where the kernel or a container gives no perf_event at all."""
    plain = job.environment

    def environment(**variables):
        shim = preload("any_cpu")
        both = f"{variables.get('LD_PRELOAD', '')} {shim['LD_PRELOAD']}"
        return plain(**{**shim, **variables, "LD_PRELOAD": both})

    job.environment = environment
    warning = record(job, "work").stderr
    shutil.rmtree(job.out)
    if "paranoid" in warning:
        pytest.skip(f"needs perf_event: {warning}")


def pmu(counters, **settings):
    return preload("perf_pmu", FAKE_PERF_COUNTERS=counters, **settings)


def touched(process):
    """The status of each metric in the region "touch", with its value or else its reason."""
    found = regions(process)["touch"]["metrics"]
    return {name: (it["status"], it.get("reason", it["value"])) for name, it in found.items()}


def samples(job):
    return {sample["name"]: sample for sample in job.process()["samples"]}


@exact_faults
def test_cpu_and_papi_agree_on_every_thread(job):
    result = record(job, "work team", backends="cpu, papi", cpu_events="page-faults")
    assert result.stderr == ""
    expected = ("measured", (1 + TEAM) * PAGES)
    assert touched(job.process()) == {"page-faults": expected, FAULTS: expected}


def test_ended_threads_and_exec_keep_no_descriptor(job):
    assert record(job, "work team team counters").stdout == "counters 1 inheritable 0\n"
    assert touched(job.process())[FAULTS][0] == "measured"


@exact_faults
def test_a_forked_child_counts_only_itself(job):
    assert record(job, "work fork work").stdout == "counters 0 inheritable 0\n"
    counts = sorted(touched(process)[FAULTS] for process in job.report()["processes"])
    assert counts == [("measured", PAGES), ("measured", 2 * PAGES)]


@pytest.mark.parametrize(
    "event, reason",
    [
        ("PAPI_TOT_INZ", "knows no such event"),
        ("perf::INSTRUCTIONS", "no PMU"),
        ("nonsense:::EVENT", "no such component"),
        ("perf::CPU-CLOCK=instant", "whole-number total"),
        ("sde:::lib::late=thread", "no library had registered it"),
    ],
)
def test_an_event_that_cannot_count_leaves_the_rest(job, event, reason):
    result = record(job, "work", f"perf::TASK-CLOCK, {event}, {FAULTS}", env=pmu(0))
    assert reason in only_warning(result.stderr)
    found = touched(job.process())
    status, recorded = found[event.split("=")[0]]
    assert status == "absent" and reason in recorded
    assert found[FAULTS][0] == "measured" and found[FAULTS][1] >= PAGES


def test_a_missing_library_is_a_reason(job):
    result = record(job, "work", papi_library=job.dir / "libpapi.so")
    assert "libpapi cannot be loaded" in only_warning(result.stderr)
    assert touched(job.process())[FAULTS][0] == "absent"


def test_papi_itself_prints_nothing(job):
    events = f"{FAULTS}, rocm_smi:::nothing"
    assert "rocm_smi:::nothing" in only_warning(record(job, "work", events, env=pmu(0)).stderr)
    loud = record(job, "work", events, env=pmu(0, PAPI_VERBOSE=1))
    assert "PAPI Error" in loud.stderr


@exact_faults
def test_events_beyond_the_counters_go_to_further_sets(job):
    assert record(job, "work team", ",".join(HARDWARE), env=pmu(3)).stderr == ""
    assert touched(job.process()) == {name: ("measured", (1 + TEAM) * PAGES) for name in HARDWARE}


def test_a_set_that_never_had_the_counters_is_absent(job):
    record(job, "work", HARDWARE[0], env=pmu(4, FAKE_PERF_FREE=0))
    assert touched(job.process())[HARDWARE[0]][0] == "absent"


def test_descriptors_that_the_program_took_are_left_alone(job):
    assert "closes them" in only_warning(record(job, "work replace").stderr)
    assert regions(job.process())["lost"]["metrics"][FAULTS]["status"] == "absent"


def test_the_program_keeps_half_of_its_descriptors(job):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    assert "ulimit -n" in only_warning(record(job, "team", preexec_fn=limit).stderr)
    assert touched(job.process())[FAULTS][0] == "estimated"


@exact_faults
@pytest.mark.parametrize("link", ["shared", "static"])
@pytest.mark.parametrize(
    "steps",
    [
        "init start work count shutdown team work",
        "work init start count team shutdown init start work shutdown",
    ],
)
def test_beside_the_programs_own_event_set(job, link, steps):
    result = record(job, steps, link=link)
    assert result.stdout == f"own {PAGES}\n" and "pmtap" not in result.stderr
    assert touched(job.process()) == {FAULTS: ("measured", (2 + TEAM) * PAGES)}


@exact_faults
def test_beside_the_high_level_api(job):
    record(job, "work high-level", link="shared", env={"PAPI_EVENTS": FAULTS})
    assert touched(job.process()) == {FAULTS: ("measured", 2 * PAGES)}
    (output,) = job.dir.glob("papi_hl_output/*.json")
    own = json.loads(output.read_text())["threads"]["0"]["regions"]["0"]
    assert PAGES <= int(own[FAULTS]) < PAGES + 20


def test_a_software_defined_event_of_each_thread(job):
    record(job, "define work team", "sde:::lib::own=thread")
    assert touched(job.process()) == {"sde:::lib::own": ("measured", (1 + TEAM) * PAGES)}


def test_events_of_no_thread_are_sampled_once(job):
    names = ["items", "level=instant", "residual=instant=double", "never"]
    result = record(job, "define work add team", ",".join(f"sde:::lib::{name}" for name in names))
    assert "sde:::lib::never: no library has registered it" in only_warning(result.stderr)
    found = samples(job)
    assert found["sde:::lib::items"]["total"] == 42
    assert (found["sde:::lib::level"]["last"], found["sde:::lib::residual"]["last"]) == (-7, 0.25)
    assert touched(job.process()) == {}


@plain_build_only  # the sanitizers wrap dlopen themselves
def test_samples_and_errors_leave_the_environment_to_the_program(job):
    events = f"{FAULTS}, sde:::lib::items, sde:::lib::never"
    result = record(job, "define work setenv add replace", events, env=preload("late_getenv"))
    assert "PAPI_read failed" in result.stderr
    assert samples(job)["sde:::lib::items"]["total"] == 42


def test_the_program_keeps_a_component_that_cannot_be_shared(job):
    result = record(job, "define work", f"sde:::lib::own=thread, {FAULTS}", link="shared")
    assert "the program uses PAPI itself" in only_warning(result.stderr)
    found = touched(job.process())
    assert (found["sde:::lib::own"][0], found[FAULTS][0]) == ("absent", "measured")


def test_a_users_group_takes_the_first_event_that_counts(job):
    group = job.dir / "mine.group"
    group.write_text("[events]\nn = NO_SUCH | sde:::lib::own=thread\n[Twice]\nformula = 2 * n\n")
    assert record(job, "define work", "", papi_groups=group).stderr == ""
    assert regions(job.process())["touch"]["formulas"]["Twice"]["value"] == 2 * PAGES


def on_cpu(job, model, counters, groups):
    """Returns the warnings, and the region "touch", with the presets of that model of libpfm4's."""
    if platform.machine() != "x86_64":
        pytest.skip("needs an x86 CPU")
    env = pmu(counters, LIBPFM_FORCE_PMU=model)
    stderr = record(job, "work", "", env=env, papi_groups=groups).stderr
    return stderr, regions(job.process())["touch"]


def values(readings):
    return {name: reading["value"] for name, reading in readings.items()}


@exact_faults
def test_the_shipped_ratios(job):
    stderr, touch = on_cpu(job, ZEN3, 8, "ipc, branch, cache")
    expected = {"IPC": 1, "Mispredicted": 100, "L1 MPKI": 1000, "L2 MPKI": 1000}
    assert (stderr, values(touch["formulas"])) == ("", expected)


@exact_faults
@pytest.mark.parametrize(
    "model, weights",
    [(ZEN3, {"FP rate": 1}), ("skx", {"DP rate": 1 + 2 + 4 + 8, "SP rate": 1 + 4 + 8 + 16})],
)
def test_flops_take_the_presets_that_the_cpu_has(job, model, weights):
    stderr, touch = on_cpu(job, model, 8, "flops")
    per_page = touch["time_ns"] / 1e9 / PAGES
    found = {title: rate * per_page for title, rate in values(touch["formulas"]).items()}
    assert (stderr, found) == ("", pytest.approx(weights))


@exact_faults
def test_the_defaults_need_no_presets(job):
    (job.dir / "none.csv").write_text("# no presets\n")
    env = pmu(4, PAPI_CSV_EVENT_FILE=job.dir / "none.csv")
    assert record(job, "work", "", env=env).stderr == ""
    assert touched(job.process()) == {name: ("measured", PAGES) for name in HARDWARE[:2]}


def record_formulas(job, *formulas):
    """On two counters. Events a to d count page faults."""
    events = "".join(f"{alias} = {name}\n" for alias, name in zip("abcd", HARDWARE))
    sections = "".join(f"[{formula}]\nformula = {formula}\n" for formula in formulas)
    (job.dir / "my.group").write_text(f"[events]\n{events}{sections}")
    return record(job, "work", "", env=pmu(2), papi_groups="my.group").stderr


@exact_faults
def test_a_formulas_events_share_a_set_even_if_one_must_count_twice(job):
    assert record_formulas(job, "a / c", "b / d", "a / d") == ""
    touch = regions(job.process())["touch"]
    copies = [f"{HARDWARE[0]}@3", f"{HARDWARE[3]}@3"]
    in_order_of_sets = [HARDWARE[index] for index in (0, 2, 1, 3)] + copies
    assert list(values(touch["metrics"]).items()) == [(name, PAGES) for name in in_order_of_sets]
    assert values(touch["formulas"]) == {"a / c": 1, "b / d": 1, "a / d": 1}
    (recording,) = job.recordings()
    # A formula's input is an attribute: its key, a byte of length, and the metric's name.
    for alias, name in zip("ad", copies):
        assert re.search(f"input:{alias}.{name}".encode(), recording.read_bytes(), re.DOTALL)


def test_a_formula_that_cannot_fit_gets_a_warning(job):
    warning = only_warning(record_formulas(job, "a + b + c", "c / d"))
    assert "'a + b + c' cannot all count" in warning


@pytest.mark.parametrize(
    "setting, complaint",
    [
        ("events=A=instant=thread", "contradict"),
        ("events=" + "x" * 256, "at most 255 bytes"),
        ("events=" + ",".join(f"E{n}" for n in range(33)), "more than 32 events, from 'E32'"),
        ("groups=flop", "flops"),
        ("interval=0ms", "at least 1ms"),
    ],
    ids=lambda text: text[:12],
)
def test_a_bad_setting_is_refused(job, setting, complaint):
    arguments = ["-s", "backends=papi", "-s", f"papi.{setting}", "--", "true"]
    result = job.pmtap("run", *arguments, status=None)
    assert result.returncode != 0 and complaint in result.stderr


def test_list_offers_native_events_and_groups(job):
    (backend,) = json.loads(job.pmtap("list", "--format", "json", "papi").stdout)["backends"]
    names = {name["name"] for option in backend["options"] for name in option.get("names") or []}
    # PAPI leaves out the name of the PMU that it takes for the core's.
    assert "ipc" in names and names & {FAULTS, FAULTS.partition("::")[2]}


@pytest.mark.parametrize(
    "env, feature, status, detail",
    [
        (pmu(0), "user mode", "ok", "counts"),
        (pmu(0), "hardware counters", "absent", "no PMU"),
        (pmu(0, FAKE_PERF_ERRNO=13), "user mode", "denied", "perf_event_paranoid is "),
        ({"PMTAP_PAPI_LIBRARY": "/no/libpapi.so"}, "library", "absent", "/no/libpapi.so"),
        ({"PMTAP_PAPI_LIBRARY": "libpfm.so.4"}, "library", "unsupported", "PAPI_library_init"),
    ],
)
def test_doctor_names_the_cause(job, env, feature, status, detail):
    output = job.pmtap("doctor", "--format", "json", "papi", env=env).stdout
    (backend,) = json.loads(output)["backends"]
    (finding,) = [it for it in backend["findings"] if it["feature"] == feature]
    assert finding["status"] == status and detail in finding["detail"]


def test_it_conforms_to_the_abi(job):
    output = job.pmtap("check-plugin", "-s", f"papi.events={FAULTS}", PLUGIN).stdout
    assert "It conforms" in output and "it read none" not in output
