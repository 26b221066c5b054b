"""Recovery by run, report, export and recover: whose arenas, when, and where the data goes."""

import fcntl
import json
import lzma
import os
import random
import shutil
import signal
import struct

import pytest
import timeline
from adversity import assert_accounted, without
from harness import PMTAP, ROOT, calls, program, regions, wait_until

VICTIM = program("recover_victim")
ALL_CALLS = {"main": 1, "main/work": 100, "main/stuck": 1}
ENDINGS = {"kill": -9, "term": -15, "crash": -11, "_exit": 0, "exec": 0}

# Offsets in the part of an arena's header that no version may change.
VERSION, IS_LOCKED, PROCESS_START, MACHINE, FILE_NAME, FROZEN_SIZE = 8, 12, 40, 48, 4152, 4360


def arenas(job):
    return sorted(job.arenas.iterdir())


def recovered_files(directory):
    return sorted(directory.glob("*-recovered.pmtap"))


def kill(job, how="kill", **settings):
    """Leaves one more dead arena, and returns it."""
    before = arenas(job)
    job.record("recover_victim", how, status=-signal.SIGKILL, **settings)
    (arena,) = set(arenas(job)) - set(before)
    return arena


def start_waiting(job, **settings):
    victim = job.start(VICTIM, "wait", env=job.settings(**settings))
    victim.stdout.readline()
    return victim


def patch(arena, offset, data):
    with open(arena, "r+b") as file:
        file.seek(offset)
        file.write(data)


def assert_recovered(process, expected=ALL_CALLS):
    assert (process["ended"], process["dropped"], calls(process)) == ("recovered", 0, expected)
    unfinished = {path for path, region in regions(process).items() if region["unfinished"]}
    assert unfinished == {"main", "main/stuck"}


@pytest.mark.parametrize("how", ENDINGS)
@pytest.mark.parametrize("command", ["run", "report", "export", "recover"])
def test_each_command_recovers_each_ending(job, command, how):
    if command == "run":
        assert "main" in job.pmtap("run", "-o", job.out, VICTIM, how, status=ENDINGS[how]).stderr
    else:
        job.record("recover_victim", how, status=ENDINGS[how])
        assert len(arenas(job)) == 1
        options = ["--format", "perfetto", "-o", "trace"] if command == "export" else []
        job.pmtap(command, *options, job.out)
    assert not arenas(job) and len(recovered_files(job.out)) == 1
    assert_recovered(job.process())
    slices = timeline.export(job).regions
    assert [each.name for each in slices] == ["main"] + ["work"] * 100 + ["stuck"]
    assert [each.name for each in slices if each.flags] == ["main", "stuck"]


def test_the_timeline_goes_on_where_the_last_flush_ended(job):
    kill(job, "flush-kill")
    assert_recovered(job.process(), {**ALL_CALLS, "main/stuck/work": 7})
    trace = timeline.export(job)
    assert len(trace.regions) == 109 and not trace.of("loss")


def test_an_open_region_lasts_until_the_last_heartbeat(job):
    victim = start_waiting(job, flush_interval="1ms")
    wait_until(lambda: regions(job.process())["main/stuck"]["time_ns"] > 5e7)
    victim.kill()
    victim.wait()
    assert regions(job.process())["main/stuck"]["time_ns"] > 5e7


def test_recovery_is_idempotent(job):
    arena = kill(job, "flush-kill")
    saved = arena.read_bytes()
    (written,) = job.pmtap("recover").stdout.splitlines()
    assert [written] == [str(path) for path in recovered_files(job.out)]
    files, report = {path: path.read_bytes() for path in job.out.iterdir()}, job.report()
    assert "nothing to recover" in job.pmtap("recover").stderr
    arena.write_bytes(saved)  # as if the command had been killed before it removed the arena
    job.pmtap("recover")
    assert {path: path.read_bytes() for path in job.out.iterdir()} == files
    assert job.report() == report and not arenas(job)


def test_a_recovered_file_that_stands_alone_is_not_recovered_again(job):
    arena = kill(job)
    saved = arena.read_bytes()
    shutil.rmtree(job.out, ignore_errors=True)
    job.pmtap("recover")
    arena.write_bytes(saved)
    assert_recovered(job.process())
    assert len(job.recordings()) == 1 and not arenas(job)


def test_racing_commands_all_see_everything(job):
    for _ in range(4):
        for how in ["kill", "flush-kill"] * 5:
            kill(job, how, run_id="one")
        reports = [job.start(PMTAP, "report", "--format", "json", job.out) for _ in range(5)]
        job.pmtap("recover")
        for each in reports:
            report = json.loads(each.communicate()[0])
            assert [process["ended"] for process in report["processes"]] == ["recovered"] * 10
        assert not arenas(job) and len(recovered_files(job.out)) == 10
        assert sorted(job.out.iterdir()) == job.recordings()
        shutil.rmtree(job.out)


def test_a_command_that_only_looks_is_not_taken_for_the_process(job):
    with open(kill(job)) as arena:
        fcntl.flock(arena, fcntl.LOCK_SH)
        assert_recovered(job.process())


@pytest.mark.parametrize("has_lock", [True, False])
def test_a_live_process_is_left_alone_until_it_dies(job, has_lock):
    victim = start_waiting(job)
    (arena,) = arenas(job)
    patch(arena, IS_LOCKED, struct.pack("<I", has_lock))
    assert "left alone 1 running process" in job.pmtap("recover").stderr
    assert job.process()["ended"] == "running"
    assert arenas(job) == [arena] and not recovered_files(job.out)
    victim.kill()
    os.waitid(os.P_PID, victim.pid, os.WEXITED | os.WNOWAIT)  # a zombie is dead too
    assert_recovered(job.process())


def test_without_a_lock_a_reused_pid_is_told_apart(job):
    start_waiting(job)
    (arena,) = arenas(job)
    patch(arena, IS_LOCKED, bytes(4))
    patch(arena, PROCESS_START, struct.pack("<Q", 1))
    assert_recovered(job.process())


def test_only_a_lock_vouches_for_another_container(job):
    arena = kill(job)
    patch(arena, MACHINE, b"stranger")
    patch(arena, IS_LOCKED, bytes(4))
    assert "another machine or container" in job.pmtap("recover").stderr
    assert arenas(job) == [arena]
    patch(arena, IS_LOCKED, b"\1")
    assert_recovered(job.process())


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root to give a file away")
def test_another_users_arena_is_never_touched(job):
    arena = kill(job, "flush-kill")
    os.chown(arena, 65534, -1)
    job.pmtap("recover")
    assert job.process()["ended"] == "truncated"
    assert arenas(job) == [arena] and not recovered_files(job.out)


def test_what_is_no_arena_is_left_alone(job):
    target = shutil.move(kill(job), job.dir)
    (job.arenas / "pmtap-link.arena").symlink_to(target)
    (job.arenas / "pmtap-directory.arena").mkdir()
    (job.arenas / "pmtap-text.arena").write_text("text" * 2000)
    (job.arenas / "pmtap-starting.arena").touch()
    os.mkfifo(job.arenas / "pmtap-fifo.arena")
    before = arenas(job)
    assert "nothing to recover" in job.pmtap("recover").stderr
    assert arenas(job) == before


def test_a_file_that_never_got_its_header_is_removed_in_time(job):
    stillborn = job.arenas / "pmtap-0-0.arena"
    stillborn.write_bytes(bytes(8192))
    os.utime(stillborn, (0, 0))
    job.pmtap("recover")
    assert not arenas(job)


def test_only_the_named_directory_is_recovered(job):
    kill(job)
    neighbour = kill(job, output=f"{job.out}-2")
    assert_recovered(job.process())
    assert arenas(job) == [neighbour]
    (job.dir / "link").symlink_to(job.dir)
    job.pmtap("recover", "link")
    assert not arenas(job)


def test_a_recording_names_its_arena(job):
    elsewhere = job.dir / "arenas"
    elsewhere.mkdir()
    job.record("recover_victim", "flush-kill", status=-9, arena_dir=elsewhere)
    job.out = job.out.rename(job.dir / "moved")
    assert job.process()["ended"] == "recovered"
    assert not list(elsewhere.iterdir()) and not (job.dir / "out").exists()


def test_recovering_a_copy_completes_the_original_too(job):
    kill(job, "flush-kill")
    copy = shutil.copytree(job.out, job.dir / "copy")
    job.pmtap("report", copy)
    assert len(recovered_files(copy)) == len(recovered_files(job.out)) == 1


def test_naming_the_first_file_is_enough_each_time(job):
    kill(job, "flush-kill")
    (job.out,) = job.recordings()
    for _ in range(2):
        assert calls(job.process())["main/stuck/work"] == 7


def test_nothing_is_overwritten(job):
    kill(job, "flush-kill")
    (own_file,) = job.recordings()
    squatter = own_file.with_name(f"{own_file.stem}-recovered.pmtap")
    squatter.write_text("mine")
    assert job.process()["ended"] == "recovered"
    assert squatter.read_text() == "mine" and not arenas(job)


def test_an_unwritable_output_is_reported_from_memory(job):
    job.out = job.dir / "parent/out"
    arena = kill(job)
    shutil.rmtree(job.out.parent, ignore_errors=True)
    job.out.parent.touch()
    report = job.report()
    assert_recovered(report["processes"][0])
    assert any(str(arena) in warning for warning in report["warnings"])
    assert len(timeline.export(job).regions) == 102
    assert "Not a directory" in job.pmtap("recover", status=1).stderr
    assert arenas(job) == [arena]
    job.pmtap("recover", "-o", "saved")
    job.out = job.dir / "saved"
    assert not arenas(job)
    assert_recovered(job.process())


@pytest.mark.parametrize("lacking", ["disk_space", "disk_space,tmpfile"])
def test_a_failed_write_keeps_the_arena_and_leaves_no_file(job, lacking):
    arena = kill(job, "flush-kill")
    before = sorted(job.out.iterdir())
    assert "No space left" in job.run(*without(lacking), PMTAP, "recover", status=1).stderr
    result = job.run("sh", "-c", 'ulimit -f 1; exec "$0" recover', PMTAP, status=1)
    assert "File too large" in result.stderr
    assert arenas(job) == [arena] and sorted(job.out.iterdir()) == before


@pytest.mark.parametrize("lacking", ["locks", "tmpfile", "locks,tmpfile,links"])
def test_file_systems_that_lack_features(job, lacking):
    job.run(*without(lacking), PMTAP, "run", "-o", job.out, VICTIM, "kill", status=-signal.SIGKILL)
    assert not arenas(job) and sorted(job.out.iterdir()) == job.recordings()
    assert_recovered(job.process())


def test_what_a_full_disk_refused_is_recovered_later(job):
    result = job.run(*without("disk_space"), PMTAP, "run", "-o", job.out, VICTIM)
    assert "pmtap recover -o" in result.stderr and "nothing was recorded" not in result.stderr
    assert calls(job.process()) == ALL_CALLS and len(timeline.export(job).regions) == 102


def test_run_gives_up_on_a_hung_output_and_returns_the_status(job):
    command = (PMTAP, "run", "-o", job.out, "-s", "io_timeout=1ms", VICTIM, "term")
    assert "gave up on" in job.run(*without("disk_answers"), *command, status=143).stderr
    assert_recovered(job.process())


def test_a_process_that_finished_its_file_needs_no_second(job):
    victim = start_waiting(job)
    (arena,) = arenas(job)
    saved = arena.read_bytes()
    victim.communicate()
    arena.write_bytes(saved)  # as if it had been killed just before it removed the arena
    job.pmtap("recover")
    assert not arenas(job) and not recovered_files(job.out)


@pytest.mark.parametrize(
    "offset, data, expected",
    [
        (VERSION, b"\x63", "newer version of pmtap: it was written by 1."),
        (VERSION, b"\x01", "the version of pmtap that wrote it"),
        (FROZEN_SIZE, b"\xff" * 24, "damaged"),
        (FILE_NAME, b"../escape.pmtap\0", "damaged"),
    ],
)
def test_an_unusable_arena_is_named_and_kept(job, offset, data, expected):
    arena = kill(job)
    patch(arena, offset, data)
    (line,) = job.pmtap("recover", status=1).stderr.splitlines()
    assert expected in line and str(arena) in line
    assert arenas(job) == [arena] and not list(job.dir.rglob("*-recovered.pmtap"))


def test_a_damaged_arena_is_refused_or_gives_a_readable_recording(job):
    arena = kill(job, max_paths=8, max_names=8, max_threads=2, buffer_size="8K")
    whole, chance, outcomes = arena.read_bytes(), random.Random(1), set()
    in_use = [at for at in range(FROZEN_SIZE, len(whole), 4) if any(whole[at - 4:at + 8])]
    for _ in range(150):
        damaged = bytearray(whole)
        for at in chance.sample(in_use, 12):
            damaged[at + chance.randrange(4)] = chance.choice([0, 1, 2, 0x7F, 0xFF])
        arena.write_bytes(damaged[: chance.choice([len(whole), chance.randrange(len(whole))])])
        shutil.rmtree(job.out, ignore_errors=True)
        status = job.pmtap("recover", status=None).returncode
        outcomes.add(status)
        if recovered_files(job.out):
            assert job.process()["ended"] == "recovered"
            job.pmtap("export", "--format", "perfetto", "-o", "trace", job.out)
    assert outcomes == {0, 1}


def test_a_totals_only_arena_counts_its_timeline_as_lost(job):
    limited = ("sh", "-c", 'ulimit -f 16384; exec "$0" flush-kill', VICTIM)
    result = job.run(*limited, status=-9, env=job.settings(buffer_size="32M"))
    assert "totals only" in result.stderr
    process = job.process()
    assert calls(process) == {**ALL_CALLS, "main/stuck/work": 7}
    assert (len(timeline.export(job).regions), process["dropped"]) == (102, 7)


def test_run_recovers_workers_while_the_program_goes_on(job):
    started = job.start(PMTAP, "run", "-o", job.out, VICTIM, "pool", 5)
    started.stdout.readline()
    wait_until(lambda: len(recovered_files(job.out)) == 5 and not arenas(job))
    started.communicate()
    assert [calls(process) for process in job.report()["processes"]] == [{"work": 10}] * 5


def test_run_recovers_a_program_that_has_become_another(job):
    started = job.start(PMTAP, "run", "-o", job.out, VICTIM, "exec")
    wait_until(lambda: recovered_files(job.out))
    assert started.communicate("still here")[0] == "still here"


def test_run_clears_up_after_a_killed_run_into_the_same_directory(job):
    kill(job)
    other = kill(job, output=job.dir / "other")
    job.pmtap("run", "-o", job.out, "true")
    assert arenas(job) == [other] and len(recovered_files(job.out)) == 1


def test_run_follows_a_program_to_its_own_arena_dir(job):
    job.pmtap("run", "-o", job.out, "env", "PMTAP_ARENA_DIR=.", VICTIM, "flush-kill", status=-9)
    assert len(recovered_files(job.out)) == 1 and not list(job.dir.glob("*.arena"))


def test_run_says_when_it_cannot_save_an_arena(job):
    script = '"$0" kill; rm -r out; touch out; exit 3'
    stderr = job.pmtap("run", "-o", "out", "sh", "-c", script, VICTIM, status=3).stderr
    assert stderr.count(str(arenas(job)[0])) == 1 and "nothing was recorded" not in stderr


def test_run_mentions_a_process_that_goes_on_recording(job):
    script = 'exec 3<&0; mkfifo ready; "$0" wait <&3 >ready 2>&1 & read pid <ready'
    command = ("run", "-o", job.out, "-s", "backends=none", "sh", "-c", script, VICTIM)
    started = job.start(PMTAP, *command)
    assert "1 process recording in the background" in started.stderr.read()
    started.communicate()
    wait_until(lambda: job.process()["ended"] == "clean")


@pytest.mark.parametrize(
    "arguments, status, expected",
    [
        (["missing"], 1, "missing does not exist"),
        (["--arena-dir", "missing"], 1, "cannot read missing"),
        (["-o", ""], 2, "cannot be empty"),
        (["--force"], 2, "unknown option"),
    ],
)
def test_bad_arguments(job, arguments, status, expected):
    assert expected in job.pmtap("recover", *arguments, status=status).stderr


@pytest.mark.parametrize("layout", [2])
def test_the_arena_of_each_release_is_still_recovered(job, layout):
    """The frozen part, which says whose it is, comes from a process that has just died."""
    capture = ROOT / f"tests/captures/{layout}.arena.xz"
    arena, old = kill(job), lzma.decompress(capture.read_bytes())
    arena.write_bytes(arena.read_bytes()[:FROZEN_SIZE] + old[FROZEN_SIZE:])
    patch(arena, VERSION, old[VERSION:IS_LOCKED])
    shutil.rmtree(job.out, ignore_errors=True)
    job.pmtap("recover")
    process = job.process()
    assert_recovered(process)
    assert assert_accounted(job, process) == sum(ALL_CALLS.values())
    assert regions(process)["main/work"]["metrics"]["page-faults"]["status"] == "measured"
