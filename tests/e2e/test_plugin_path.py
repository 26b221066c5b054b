"""Backends are found after a move, and counters never go missing without a word."""

import shutil

import pytest
from harness import BUILD, fake, missing, plain_build_only, program, regions

USER = program("config_user")
LIBRARIES = BUILD / "tests/libraries"
NONE_LOADED = "counters are missing: no backend could be loaded from plugin_path "
CPU_LOST = "the [cpu] settings have no effect: that backend could not be loaded from "
ASKED = {
    "variable": {"PMTAP_CPU_EVENTS": "page-faults"},
    "file": {"PMTAP_CONFIG": "cpu.conf"},
}


@pytest.fixture
def plugins(job):
    (job.dir / "cpu.conf").write_text("[cpu]\nevents = page-faults\n")
    return shutil.copytree(BUILD / "lib/pmtap", job.dir / "plugins")


def record(job, path, env=None, **settings):
    settings = {"backends": "auto", "plugin_path": path, **settings}
    return job.record("config_user", env=env, **settings).stderr


def assert_one_warning(job, stderr, text):
    (line,) = stderr.splitlines()
    assert line.startswith(f"pmtap: {text}")
    assert len([warning for warning in job.report()["warnings"] if text in str(warning)]) == 1


@pytest.mark.parametrize("asked", [None, *ASKED])
def test_a_missing_directory_is_one_warning(job, plugins, asked):
    stderr = record(job, job.dir / "nope", ASKED.get(asked))
    assert_one_warning(job, stderr, f"{NONE_LOADED}{job.dir}/nope: No such file or directory")


def test_run_starts_the_program_and_warns_once(job, plugins):
    result = job.pmtap("run", "-q", "-o", "out", "-c", "cpu.conf", "-s", "plugin_path=nope", USER)
    assert_one_warning(job, result.stderr, f"{NONE_LOADED}{job.dir}/nope: No such file")


def test_an_empty_directory_is_one_warning_whatever_the_sections(job):
    (job.dir / "a.conf").write_text("[vendor]\nevents = a\n")
    stderr = record(job, job.dir, config="a.conf")
    assert_one_warning(job, stderr, f"{NONE_LOADED}{job.dir}: it holds none that auto takes")


def test_a_misspelt_section_is_still_named(job):
    (job.dir / "a.conf").write_text("[shedule]\nactive = 1\n")
    assert "did you mean 'schedule'?" in record(job, "nope", config="a.conf")


def test_a_named_backend_does_not_hide_that_auto_found_none(job):
    stderr = record(job, "nope", backends=f"{fake('mock')}, auto")
    assert_one_warning(job, stderr, f"{NONE_LOADED}nope")


@pytest.mark.parametrize("asked", ASKED)
def test_settings_of_a_missing_backend_are_one_warning(job, plugins, asked):
    (plugins / "cpu.so").unlink()
    stderr = record(job, plugins, ASKED[asked])
    assert_one_warning(job, stderr, f"{CPU_LOST}{plugins}: it is not there")


@pytest.mark.parametrize("asked", ASKED)
def test_settings_of_a_broken_backend_are_one_warning(job, plugins, asked):
    (plugins / "cpu.so").write_text("cut")
    stderr = record(job, plugins, ASKED[asked])
    assert_one_warning(job, stderr, f"{CPU_LOST}{plugins}: {plugins}/cpu.so: file too short")


def test_a_broken_backend_that_nobody_asked_for_is_only_noted(job, plugins):
    (plugins / "cpu.so").write_text("cut")
    assert record(job, plugins) == ""
    assert any("cpu was not loaded" in message["text"] for message in job.process()["messages"])


def test_a_named_backend_that_is_missing_is_one_complaint(job, plugins):
    stderr = record(job, "nope", ASKED["file"], backends="cpu")
    assert_one_warning(job, stderr, "PMTAP_BACKENDS: nope has no backend 'cpu'")


def test_none_needs_no_backend_whatever_the_settings(job, plugins):
    assert record(job, "nope", ASKED["file"], backends="none") == ""


def test_strict_records_nothing_without_the_counters_asked_for(job, plugins):
    stderr = record(job, "nope", ASKED["variable"], strict="on")
    assert NONE_LOADED in stderr and "PMTAP_CPU_EVENTS: its backend is missing" in stderr
    assert job.recordings() == []


def test_other_ranks_do_not_repeat_the_warning(job):
    assert record(job, "nope", {"RANK": 3, "WORLD_SIZE": 4}) == ""
    assert any(NONE_LOADED in message["text"] for message in job.process()["messages"])


@plain_build_only  # sanitizers do not link statically
def test_a_static_program_says_why_it_has_no_counters(job, plugins):
    static = LIBRARIES / "script_static"
    if not static.exists():
        missing("a static C library")
    result = job.pmtap("run", "-q", "-o", "out", "-c", "cpu.conf", static, "work=5")
    assert_one_warning(job, result.stderr, f"{NONE_LOADED}{BUILD}/lib/pmtap: a static program")


def run_with_moved_library(job, search_path):
    env = job.settings({"LD_LIBRARY_PATH": search_path}, backends="auto", cpu_events="faults")
    words = [f"local={LIBRARIES}/libshared.so", "call=0"]
    assert job.run(LIBRARIES / "loader", *words, env=env).stderr == ""
    process = job.process()
    assert "faults" in regions(process)["shared"]["metrics"]
    return process["properties"]


@pytest.mark.parametrize("way", ["absolute", "relative", "link"])
def test_backends_beside_a_moved_library_are_taken(job, way):
    moved = job.dir / "moved lib"
    (moved / "pmtap").mkdir(parents=True)
    shutil.copy(BUILD / "lib/libpmtap.so.1", moved)
    shutil.copy(BUILD / "lib/pmtap/cpu.so", moved / "pmtap")
    (job.dir / "libpmtap.so.1").symlink_to(moved / "libpmtap.so.1")
    search_path = {"absolute": moved, "relative": moved.name, "link": job.dir}[way]
    assert "backend.system" not in run_with_moved_library(job, search_path)


def test_a_library_that_moved_alone_takes_the_backends_of_its_build(job):
    shutil.copy(BUILD / "lib/libpmtap.so.1", job.dir)
    assert "backend.system" in run_with_moved_library(job, job.dir)
