"""The examples do what their comments say."""

import re

import pytest
import timeline
from harness import BUILD, ROOT, SANITIZE, calls, missing, plain_build_only, regions, require

SIDE = 12
FRAMES, FLUSHES = 200, 4
EMBEDDED = BUILD / "examples/embedded"
# ThreadSanitizer cannot see the OpenMP runtime's synchronisation.
THREADS = 1 if "thread" in SANITIZE else 3
OPENMP = {"OMP_NUM_THREADS": THREADS, "OMP_WAIT_POLICY": "passive", "OMP_TOOL": "disabled"}


@pytest.fixture
def cg():
    path = BUILD / "examples/cg"
    return path if path.exists() else missing("OpenMP")


def iterations(result):
    return int(re.search(r"converged after (\d+) iterations", result.stdout)[1])


def test_cg_reports_its_regions_work_and_steps(job, cg):
    count = iterations(job.run(cg, SIDE, env=job.settings(OPENMP)))
    process = job.process()
    multiply = regions(process)["solve/iterate/multiply"]
    assert (multiply["calls"], multiply["threads"]) == (count * THREADS, THREADS)
    assert calls(process)["solve/iterate/update"] == 3 * count * THREADS
    entries = (3 * SIDE - 2) ** 3
    assert multiply["metrics"]["flops"]["value"] == 2 * entries * count
    assert process["steps"]["count"] == count
    (residual,) = process["gauges"]
    assert residual["count"] == count and residual["last"] <= 1e-10


def test_cg_solves_with_more_threads_than_rows(job, cg):
    assert iterations(job.run(cg, 1, env=OPENMP)) == 1


@pytest.mark.parametrize("side", ["0", "-3", "12x", "99999999999"])
def test_cg_refuses_a_bad_size(job, cg, side):
    assert "usage" in job.run(cg, side, status=2).stderr


def test_cg_builds_without_the_library(job, cg):
    flags = ["-DPMTAP_DISABLE", "-fopenmp", "-Wall", "-Wextra", "-Werror", f"-I{ROOT}/include"]
    job.run(require("cc"), *flags, ROOT / "examples/cg.c", "-lm", "-o", "cg")
    assert iterations(job.run("./cg", SIDE, env=job.settings(OPENMP))) > 0
    assert job.recordings() == []


@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("examples/*.conf")))
def test_config_is_accepted(job, cg, name):
    job.out = job.dir / "runs" / name
    result = job.run(cg, SIDE, env={**OPENMP, "PMTAP_CONFIG": ROOT / f"examples/{name}.conf"})
    # What a machine can count is no fault of the file.
    assert [line for line in result.stderr.splitlines() if "cannot count" not in line] == []
    assert calls(job.process())["solve/iterate/multiply"] == iterations(result) * THREADS


def test_the_schedule_keeps_six_steps_of_cg(job, cg):
    job.out = job.dir / "runs/schedule"
    job.run(cg, SIDE, env={"OMP_NUM_THREADS": 1, "PMTAP_CONFIG": ROOT / "examples/schedule.conf"})
    assert len(timeline.export(job).named("multiply")) == 6


def run_embedded(job, *command, **options):
    """Runs a command with its standard output as the only recording."""
    job.out.mkdir()
    with open(job.out / "frames.pmtap", "wb") as sink:
        return job.run(*command, stdout=sink, **options)


def link_embedded(job, *more):
    """Links the example statically, as its comment says."""
    (job.dir / "empty.c").write_text("int main(void) { return 0; }")
    if job.run(require("cc"), "-static", "empty.c", status=None).returncode:
        missing("a static C library")
    flags = ["-O2", "-static", "-D_GNU_SOURCE", "-DPMTAP_PLUGIN_ENTRY=pmtap_plugin_system"]
    sources = [ROOT / "examples/embedded.c", ROOT / "plugins/system/system.c"]
    libraries = [BUILD / "lib/libpmtap.a", "-pthread", "-ldl"]
    return job.run("cc", *flags, f"-I{ROOT}/include", *sources, *more, *libraries, "-o", "embedded")


def test_embedded_records_into_its_sink_alone(job):
    ignored = {"PMTAP_OUTPUT": job.dir / "elsewhere", "PMTAP_BACKENDS": "cpu"}
    assert run_embedded(job, EMBEDDED, env=ignored).stderr == ""
    assert [path.name for path in job.dir.iterdir()] == ["out"]
    assert list(job.arenas.iterdir()) == []
    report = job.report()
    (process,) = report["processes"]
    assert (process["ended"], process["dropped"], report["warnings"]) == ("clean", 0, [])
    assert calls(process) == {"frame": FRAMES, "frame/acquire": FRAMES, "frame/filter": FRAMES}
    assert regions(process)["frame"]["metrics"]["samples"]["value"] == FRAMES * 4096
    assert process["steps"]["count"] == FRAMES
    cpu_time = next(series for series in process["samples"] if series["name"] == "cpu-time")
    assert cpu_time["total"] > 0 and cpu_time["count"] > FLUSHES
    assert len(timeline.export(job).named("filter")) == FRAMES


def test_embedded_hears_of_a_sink_that_fails(job):
    with open("/dev/full", "wb") as sink:
        (line,) = job.run(EMBEDDED, stdout=sink, status=1).stderr.splitlines()
    assert "No space left" in line


@plain_build_only  # sanitizers cannot link statically
def test_embedded_links_statically_without_a_warning(job):
    assert link_embedded(job).stderr == ""
    assert "INTERP" not in job.run(require("readelf"), "-lW", "embedded").stdout
    run_embedded(job, "./embedded")
    assert calls(job.process())["frame"] == FRAMES


@plain_build_only  # sanitizers cannot link statically
@pytest.mark.parametrize("setup", ["whole", "no-memory", "no-sink"])
def test_embedded_takes_no_heap_mapping_or_thread(job, setup):
    """Leaving out a part of the setup shows that the watch sees what pmtap then takes."""
    watch = ROOT / "tests/programs/system_watch.h"
    wrapped = re.findall(r"^WATCH\((\w+)", watch.read_text(), re.MULTILINE) + ["pmtap_init_ex"]
    link_embedded(job, "-xc", watch, "-xnone", *(f"-Wl,--wrap={name}" for name in wrapped))
    taken = set(run_embedded(job, "./embedded", env={"WATCH_SETUP": setup}).stderr.split())
    if setup == "whole":
        assert taken == set()
        assert calls(job.process())["frame"] == FRAMES
    elif setup == "no-memory":
        assert "mmap" in taken
    else:
        assert {"pthread_create", "calloc"} <= taken
