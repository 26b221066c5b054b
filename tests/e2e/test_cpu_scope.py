"""cpu.scope = process, on a real OpenMP team whose four threads each touch 1,000 pages."""

import errno
import os
import resource

import pytest
from adversity import only_warning
from cpu_backend import exact_faults, fake_pmu, hybrid_pmu, measured, metrics, reason_absent
from cpu_backend import two_cpus
from harness import missing, program, regions

pytestmark = exact_faults
PAGES, TEAM = 1000, 4
# Starting a thread or a process takes some faults too.
ALL_AND_STARTING = range(TEAM * PAGES, TEAM * PAGES + 200)


def record(job, mode, env=None, options=None, **settings):
    if not program("omp_team").exists():
        missing("OpenMP")
    settings = {"backends": "cpu", "cpu_scope": "process", "cpu_events": "faults", **settings}
    env = job.settings({"OMP_WAIT_POLICY": "passive", **(env or {})}, **settings)
    return job.run(program("omp_team"), mode, env=env, **(options or {}))


def faults(job):
    return {path: region["metrics"]["faults"] for path, region in regions(job.process()).items()}


@pytest.mark.parametrize("mode", ["new-team", "old-team"])
def test_the_masters_regions_count_every_thread_once(job, perf, mode):
    assert record(job, mode).stderr == ""
    found = faults(job)
    assert measured(found["first"]) in ALL_AND_STARTING
    assert measured(found["ending"]) in ALL_AND_STARTING
    assert measured(found["team"]) == TEAM * PAGES
    assert measured(found["own-regions"]) == TEAM * PAGES
    assert measured(found["in-context"]) in range(TEAM * PAGES, TEAM * PAGES + 10)
    assert "main thread" in reason_absent(found["chunk"])
    assert found["in-context/chunk"]["status"] == "estimated"


def test_by_default_a_region_counts_its_thread_and_those_that_join_it(job, perf):
    record(job, "new-team", cpu_scope=None)
    found = faults(job)
    assert measured(found["team"]) == measured(found["own-regions"]) == PAGES
    assert measured(found["in-context"]) in ALL_AND_STARTING


def test_a_forked_child_stays_out(job, perf):
    record(job, "fork")
    assert measured(faults(job)["child"]) < 100


def test_pmtaps_own_threads_get_no_counters(job, perf):
    settings = {"backends": "cpu, system", "cpu_scope": "process", "cpu_events": "faults"}
    descriptors = job.record("cpu_counters", "single", **settings).stdout.split()
    assert len(descriptors) == 1


def test_a_child_that_records_counts_its_own_threads(job, perf):
    job.record("cpu_counters", "fork", backends="cpu", cpu_scope="process", cpu_events="faults")
    processes = job.report()["processes"]
    found = {path: region for each in processes for path, region in regions(each).items()}
    assert [measured(found[path]["metrics"]["faults"]) for path in ("parent", "child")] == [20, 30]


def test_busy_cpus_are_not_capped_at_the_reading_thread(job, perf):
    record(job, "new-team", cpu_events="task-clock")
    team = regions(job.process())["team"]
    text = job.pmtap("report", "--root", "team", job.out).stdout
    (row,) = [line for line in text.splitlines() if line.split()[:2] == ["team", "1"]]
    cpus = measured(team["metrics"]["task-clock"]) / team["time_ns"]
    assert float(row.split()[-1].lstrip("~")) == pytest.approx(cpus, abs=0.01)


def test_an_old_kernel_counts_children_and_the_report_says_so(job, perf):
    record(job, "fork", fake_pmu(old=1))
    child = faults(job)["child"]
    assert child["value"] >= PAGES and "child processes" in child["reason"]


def test_without_perf_event_the_process_is_still_counted(job):
    record(job, "old-team", fake_pmu(errno=errno.EPERM), cpu_events="faults, task-clock")
    found = metrics(job, "team")
    assert found["faults"]["value"] in ALL_AND_STARTING
    assert "pmtap's own threads" in found["faults"]["reason"]
    assert found["task-clock"]["status"] == "estimated"


def test_reads_survive_threads_that_come_and_go(job, perf):
    assert record(job, "churn", cpu_events="faults, minor-faults, major-faults").stderr == ""
    assert faults(job)["churn/read"]["status"] == "measured"


def test_the_whole_team_takes_turns(job, perf):
    record(job, "steps", fake_pmu(counters=1), cpu_events="r1, r2", cpu_multiplex="step")
    even, odd = metrics(job, "even"), metrics(job, "odd")
    assert measured(even["r1"]) == measured(odd["r2"]) == TEAM * PAGES
    assert reason_absent(even["r2"]) and reason_absent(odd["r1"])


@two_cpus
def test_a_team_counts_on_every_kind_of_core(job, perf):
    pinned = {"preexec_fn": lambda: os.sched_setaffinity(0, {0, 1})}
    record(job, "old-team", fake_pmu(**hybrid_pmu(job, counters=2)), pinned, cpu_events="cycles")
    cycles = metrics(job, "team")["cycles"]
    assert cycles["value"] * cycles.get("coverage", 1) == pytest.approx(TEAM * PAGES, rel=1e-3)


def test_a_team_without_enough_descriptors_is_absent_and_not_too_low(job, perf):
    limited = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16))}
    result = record(job, "old-team", None, limited, cpu_events="faults, minor-faults")
    assert "ulimit -n" in only_warning(result.stderr)
    assert reason_absent(faults(job)["team"])
