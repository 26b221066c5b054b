"""Whatever befalls the output or the arena, the job goes on, is warned, and keeps its totals."""

import os
import shutil
import signal
import subprocess

import pytest
import timeline
from adversity import (
    E_BUSY,
    E_FAILED,
    OK,
    SCRIPT,
    assert_accounted,
    assert_clean,
    disk_fault,
    only_warning,
    without,
)
from harness import PMTAP, calls

WORDS = ["work=1500", "flush", "paths=100", "work=1500", "flush", "work=1500"]
CALLS = {"work": 4500, **{f"path {number}": 1 for number in range(100)}}
SMALL = {"buffer_size": "64K", "max_threads": 1, "when_full": "wait"}
KILLED = -signal.SIGKILL


def assert_exact(job, expected=CALLS):
    """The report recovers what the process could not write."""
    process = job.process()
    assert calls(process) == expected and not list(job.arenas.iterdir())
    assert_accounted(job, process)
    return process


def start_waiting(job, *words, env=None, **settings):
    process = job.start(SCRIPT, *words, env=job.settings(env, **settings))
    while process.stdout.readline() not in ("ready\n", ""):
        pass
    return process


def finish(process):
    stdout, stderr = process.communicate("", 60)
    assert process.returncode == 0, stderr
    return stdout, stderr


@pytest.mark.parametrize("kind, reason", [("full", "No space left"), ("once", "Input/output")])
def test_a_failure_at_each_write_in_turn(job, kind, reason):
    """Goes on until the fault has come too late three times running."""
    nth, quiet = 0, 0
    while quiet < 3 or nth < 20:
        nth += 1
        job.out = job.dir / str(nth)
        stderr = job.record("life_script", *WORDS, env=disk_fault(f"{kind}:{nth}"), **SMALL).stderr
        if stderr:
            assert str(job.out) in only_warning(stderr) and reason in stderr
        process = assert_exact(job)
        assert stderr or (process["ended"], process["dropped"]) == ("clean", 0)
        assert stderr or nth > 1
        quiet = 0 if stderr else quiet + 1


@pytest.mark.parametrize("room", [0, 10, 64, 1000, 9000, 17000, 25000])
def test_a_disk_that_fills_up(job, room):
    result = job.record("life_script", *WORDS, env=disk_fault(f"room:{room}"), **SMALL)
    assert "No space left" in only_warning(result.stderr)
    assert_exact(job)


def test_the_totals_have_their_room_on_disk_before_the_timeline_fills_it(job):
    env = disk_fault("room:40000")
    result = job.record("life_script", "work=100000", env=env, arena_dir="none", **SMALL)
    assert "the timeline ends here" in only_warning(result.stderr)
    assert assert_accounted(job, assert_clean(job, {"work": 100000})) > 0


def test_a_failure_at_close_keeps_the_arena(job):
    result = job.record("life_script", *WORDS, "finalize", env=disk_fault("close:0"))
    assert result.stdout.split() == [str(OK), str(OK), str(E_FAILED)]
    assert "quota" in only_warning(result.stderr)
    assert len(list(job.arenas.iterdir())) == 1
    assert_exact(job)


def test_short_and_interrupted_writes_are_no_failure(job):
    assert job.record("life_script", *WORDS, env=disk_fault("short:100"), **SMALL).stderr == ""
    assert assert_exact(job)["dropped"] == 0


@pytest.mark.parametrize("when_full", ["drop", "wait"])
def test_a_slow_disk(job, when_full):
    settings = {**SMALL, "when_full": when_full}
    result = job.record("life_script", "work=20000", env=disk_fault("slow:5000"), **settings)
    process = assert_exact(job, {"work": 20000})
    assert (result.stderr, process["ended"]) == ("", "clean")
    if when_full == "wait":
        assert process["dropped"] == 0 and timeline.export(job).of("stall")


@pytest.mark.parametrize("when_full", ["drop", "wait"])
@pytest.mark.parametrize("nth", [1, 2, 9])
def test_a_hung_disk(job, nth, when_full):
    os.mkfifo(job.dir / "hang")
    settings = {**SMALL, "when_full": when_full, "io_timeout": "50ms"}
    result = job.record("life_script", *WORDS, env=disk_fault(f"hang:{nth}"), **settings)
    assert result.stdout.split()[-1] == str(E_BUSY)
    assert sum("gave up" in line for line in result.stderr.splitlines()) == 1
    assert assert_exact(job)["ended"] == "recovered"


def test_a_hung_disk_does_not_hold_up_every_flush(job):
    """They would take 500 s."""
    os.mkfifo(job.dir / "hang")
    env = job.settings(disk_fault("hang:1"), io_timeout="100ms")
    result = job.run(SCRIPT, "work=1", *["flush"] * 5000, env=env, timeout=30)
    assert set(result.stdout.split()) == {str(E_BUSY)}
    assert "gave up" in only_warning(result.stderr)


def test_a_disk_that_comes_back(job):
    os.mkfifo(job.dir / "hang")
    words = ["work=20000", "flush", "wait", "work=100"]
    process = start_waiting(job, *words, env=disk_fault("hang:1"), io_timeout="300ms")
    (job.dir / "hang").write_text("")
    assert "gave up" in only_warning(finish(process)[1])
    assert assert_exact(job, {"work": 20100})["dropped"] == 0


@pytest.mark.parametrize("obstacle", ["file", "loop"])
def test_an_output_that_cannot_be_made(job, obstacle):
    if obstacle == "file":
        job.out.write_text("kept")
    else:
        job.out.symlink_to(job.out)
    result = job.record("life_script", *WORDS, **SMALL)
    assert str(job.out) in only_warning(result.stderr)
    assert result.stdout.split() == [str(E_FAILED)] * 2
    job.out.unlink()
    job.pmtap("recover")
    assert_exact(job)


@pytest.mark.parametrize("denied", [(), ("close_range", "unshare")], ids=["own", "shared"])
def test_an_output_that_is_removed_under_the_job(job, denied):
    words = ["work=100", "flush", "wait", "work=100"]
    process = job.start(*without(*denied), SCRIPT, *words, env=job.settings())
    assert [process.stdout.readline() for _ in range(2)] == ["0\n", "ready\n"]
    shutil.rmtree(job.out)
    assert "pmtap recover" in only_warning(finish(process)[1])
    job.pmtap("recover")
    assert calls(job.process()) == {"work": 200}


def test_an_output_that_is_moved_under_the_job(job):
    process = start_waiting(job, "work=100", "flush", "wait", "work=100")
    job.out = job.out.rename(job.dir / "moved")
    assert finish(process)[1] == ""
    assert assert_accounted(job, assert_clean(job, {"work": 200})) == 200


def test_an_arena_that_is_removed_under_the_job(job):
    process = start_waiting(job, "work=100", "wait", "work=100")
    (arena,) = job.arenas.iterdir()
    arena.unlink()
    assert finish(process)[1] == ""
    assert_clean(job, {"work": 200})


@pytest.mark.parametrize("limit", [1, 20000, 100000])
def test_max_file_size_ends_the_timeline_and_not_the_totals(job, limit):
    result = job.record("life_script", "work=60000", "paths=100", max_file_size=limit, **SMALL)
    assert "max_file_size" in only_warning(result.stderr)
    process = assert_clean(job, {**CALLS, "work": 60000})
    kept = assert_accounted(job, process)
    assert any("max_file_size" in warning for warning in job.report()["warnings"])
    if limit == 100000:
        assert kept > 0 and job.recordings()[0].stat().st_size <= limit


@pytest.mark.parametrize("limit", [0, 64, 5000, 100000])
def test_a_file_size_limit_that_comes_after_the_start(job, limit):
    result = job.record("life_script", "work=1", f"limit={limit}", "work=60000", **SMALL)
    assert "File too large" in only_warning(result.stderr)
    assert_exact(job, {"work": 60001})


def test_a_file_size_limit_too_low_for_the_arena(job):
    result = job.record("life_script", "limit=100000", "work=60000", **SMALL)
    arena, output = result.stderr.splitlines()
    assert "arena" in arena and "the timeline ends here" in output
    assert assert_accounted(job, assert_clean(job, {"work": 60000})) > 0


@pytest.mark.parametrize("lacking", ["locks", "tmpfile", "getrandom"])
def test_a_kill_loses_nothing_on_a_system_without(job, lacking):
    result = job.run(*without(lacking), SCRIPT, *WORDS, "kill", env=job.settings(), status=KILLED)
    assert result.stderr == ""
    report = job.run(*without(lacking), PMTAP, "report", job.out)
    assert "work" in report.stdout
    assert assert_exact(job)["ended"] == "recovered"


def test_without_locks_a_running_job_is_left_alone(job):
    process = job.start(*without("locks"), SCRIPT, "work=1", "flush", "wait", env=job.settings())
    process.stdout.readline()
    assert job.process()["ended"] == "running" and len(list(job.arenas.iterdir())) == 1
    finish(process)
    assert_clean(job, {"work": 1})


@pytest.mark.parametrize("shortage", ["absent", "past half", "shm_space", "links"])
def test_without_shared_memory_the_arena_is_private(job, shortage):
    prefix = without(shortage) if shortage in ("shm_space", "links") else ()
    env = job.settings(
        disk_fault("shm:500") if shortage == "past half" else None,
        arena_dir=job.dir / "absent" if shortage == "absent" else job.arenas,
    )
    warning = only_warning(job.run(*prefix, SCRIPT, *WORDS, env=env).stderr)
    assert "a kill would lose all since the last flush" in warning
    process = assert_clean(job, CALLS)
    assert process["dropped"] == 0 and process["messages"][0]["text"] in warning


def test_with_little_shared_memory_the_totals_survive_a_kill(job):
    env = disk_fault("shm:510")
    result = job.record("life_script", *WORDS, "kill", env=env, buffer_size="16M", status=KILLED)
    assert "totals only" in only_warning(result.stderr)
    process = job.process()
    assert (process["ended"], calls(process)) == ("recovered", CALLS)
    assert len(timeline.export(job).regions) >= 3100


def on_tmpfs(directory, size, script):
    """A command that runs a shell script where only it sees a small file system on `directory`."""
    mount = ("unshare", "-Urm", "sh", "-c", f'mount -t tmpfs -o size={size} none "$0" && eval "$1"')
    if not shutil.which("unshare") or subprocess.run([*mount, directory, "true"]).returncode:
        pytest.skip("needs user namespaces")
    return (*mount, directory, script)


def test_a_real_shared_memory_that_fills_up_after_the_start(job):
    """A page of the arena that was not reserved would raise SIGBUS."""
    fill = 'exec 3>go; read -r line; cat /dev/zero >"$0/filler" 2>/dev/null; true'
    script = f'mkfifo go; "$2" work=1 wait work=200000 paths=100 <go | ({fill})'
    result = job.run(*on_tmpfs(job.arenas, "16M", script), SCRIPT, env=job.settings())
    assert "totals only" in only_warning(result.stderr)
    assert_clean(job, {**CALLS, "work": 200001})


def test_a_real_disk_that_fills_up(job):
    disk = job.dir / "disk"
    disk.mkdir()
    env = job.settings(output=disk, **SMALL)
    script = '"$2" work=60000 && cp -r "$0" out'
    result = job.run(*on_tmpfs(disk, "64K", script), SCRIPT, env=env)
    assert "No space left" in only_warning(result.stderr)
    assert assert_accounted(job, assert_clean(job, {"work": 60000})) > 0
