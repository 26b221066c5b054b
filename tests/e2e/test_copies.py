"""A process has one recorder, however many copies of pmtap it holds and however linked."""

import shutil

import pytest
from adversity import SAMPLED, asan_options, assert_accounted, assert_clean, not_under_tsan
from harness import BUILD, calls, missing, plain_build_only

HERE = BUILD / "tests/libraries"
WHOLE = pytest.param("whole", marks=plain_build_only)  # built only without a sanitizer


def built(name):
    return HERE / name if (HERE / name).exists() else missing(f"a toolchain that can link {name}")


def load(*parts, scope="local"):
    return [f"{scope}={built(f'lib{part}.so')}" for part in parts]


def run(job, *words, loader="loader", env=None, **settings):
    env = {**asan_options("detect_odr_violation=0"), **(env or {})}
    result = job.run(HERE / loader, *words, env=job.settings(env, **settings), timeout=30)
    assert result.stderr == ""
    return result.stdout


def assert_one_recording(job, expected):
    assert len(job.recordings()) == 1
    assert assert_accounted(job, assert_clean(job, expected)) == sum(expected.values())


@pytest.mark.parametrize("scope", ["local", "global"])
@pytest.mark.parametrize("other", ["hidden", "collected", "shared", WHOLE])
@pytest.mark.parametrize("plain_is_first", [True, False])
def test_two_libraries_share_one_call_tree(job, other, scope, plain_is_first):
    first, second = ("plain", other) if plain_is_first else (other, "plain")
    run(job, *load(first, second, scope=scope), "call=1", "nest", "nest")
    assert_one_recording(job, {second: 1, first: 2, f"{first}/{second}": 2})


@pytest.mark.parametrize("loader", ["loader_with_copy", "loader_exporting", "loader_collected"])
@pytest.mark.parametrize("part", ["plain", "hidden", "shared"])
def test_a_program_and_its_library_share_one_call_tree(job, loader, part):
    run(job, *load(part), "call=0", "close=0", loader=loader)
    assert_one_recording(job, {"program": 1, f"program/{part}": 1})


@plain_build_only  # a sanitizer's library must be loaded first
def test_a_preloaded_copy_owns_the_process(job):
    run(job, *load("hidden"), "call=0", "close=0", env={"LD_PRELOAD": BUILD / "lib/libpmtap.so"})
    assert_one_recording(job, {"hidden": 1})


def test_twenty_copies(job):
    copies = [shutil.copy(HERE / "libcollected.so", job.dir / f"{n}.so") for n in range(20)]
    run(job, *[f"local={copy}" for copy in copies], *[f"call={n}" for n in range(20)])
    assert_one_recording(job, {"collected": 20})


@pytest.mark.parametrize("settings", [{}, SAMPLED], ids=["none", "sampled"])
@pytest.mark.parametrize("where", [[], ["thread"]], ids=["main", "thread"])
@pytest.mark.parametrize("first_caller", [0, 1])
def test_the_recording_outlives_dlclose_of_its_owner(job, first_caller, where, settings):
    words = [*load("plain", "hidden"), f"call={first_caller}", "close=0", "call=1", "close=1"]
    run(job, *where, *words, *load("plain"), "call=2", **settings)
    assert_one_recording(job, {"plain": 2 - first_caller, "hidden": 1 + first_caller})


def test_a_copy_that_was_closed_unused_gives_way_to_the_next(job):
    run(job, *load("plain"), "close=0", *load("hidden"), "call=1")
    assert_one_recording(job, {"hidden": 1})


@not_under_tsan  # which keeps the exit handlers of a library that is gone
@pytest.mark.parametrize("where", [[], ["thread"]], ids=["main", "thread"])
def test_a_first_event_during_dlclose_leaves_nothing_behind(job, where):
    run(job, *where, *load("hidden"), "close=0", env={"RECORD_ON_UNLOAD": "hidden"})
    assert_one_recording(job, {"hidden unloads": 1})


@pytest.mark.parametrize("starter", [0, 1])
def test_init_in_one_copy_turns_on_all_that_were_off(job, starter):
    words = [*load("plain", "hidden"), "nest", f"init={starter}", "nest"]
    run(job, *words, output=None)
    job.out = job.dir / "pmtap-out"
    assert_one_recording(job, {"plain": 1, "plain/hidden": 1})


def test_constructors_of_loaded_libraries_may_record(job):
    run(job, *load("dependent"), env={"RECORD_ON_LOAD": "hidden dependent"}, **SAMPLED)
    assert_one_recording(job, {"hidden loads": 1, "dependent loads": 1})


@pytest.mark.parametrize("records", [True, False])
def test_constructors_keep_their_order(job, records):
    """The owner is the library that comes first, whose constructor has to run last."""
    env = {"RECORD_ON_LOAD": "hidden", "SAY_ON_LOAD": "hidden dependent"}
    stdout = run(job, loader="loader_linked", env=env, output=job.out if records else None)
    assert stdout == "hidden is loaded\ndependent is loaded\n"


def test_an_owner_that_started_before_its_constructor_outlives_dlclose(job):
    words = [*load("dependent"), "close=0", *load("dependent"), "call=1"]
    run(job, *words, env={"RECORD_ON_LOAD": "hidden"})
    assert_one_recording(job, {"hidden loads": 1, "dependent": 1})


@pytest.mark.parametrize("records", [True, False])
def test_a_constructor_may_wait_for_a_thread_that_records(job, records):
    """The thread must not need the loader's lock, which dlopen holds meanwhile."""
    words = [*load("plain"), "call=0", *load("hidden")]
    run(job, *words, env={"AWAIT_THREAD_ON_LOAD": "hidden"}, output=job.out if records else None)
    if records:
        assert_one_recording(job, {"plain": 1, "hidden thread": 1})


@plain_build_only  # sanitizers do not link statically
@pytest.mark.parametrize("ending", [[], ["pthread_exit"]], ids=str)
def test_a_static_program(job, ending):
    result = job.run(built("script_static"), "work=5", *ending, env=job.settings(backends="auto"))
    (warning,) = result.stderr.splitlines()
    assert "static program cannot load plugins" in warning
    assert calls(job.process()) == {"work": 5}
