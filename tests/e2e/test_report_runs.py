"""Which recordings `pmtap report` takes as one run, and how it says that each ended."""

import fcntl
import socket
import time

import pytest
from harness import calls, program
from recording import CHECKPOINT, RECOVERED, Recording


def runs_of(job, *recordings):
    """For each run, oldest first, the positions of its recordings among the arguments."""
    for recording in recordings:
        recording.write(job.out)
    report = job.report("--run", "all")
    position = {recording.pid: index for index, recording in enumerate(recordings)}
    return [
        sorted(position[one["pid"]] for one in report["processes"] if one["run"] == run["id"])
        for run in report["runs"]
    ]


def test_a_run_id_beats_everything_else(job):
    ids_and_trees = [("a", "t1"), ("b", "t1"), ("a", "t2")]
    recordings = [Recording(run_id=run_id, tree=tree) for run_id, tree in ids_and_trees]
    assert runs_of(job, *recordings) == [[0, 2], [1]]


def test_ranks_of_one_size_and_command_are_one_run_until_a_rank_repeats(job):
    first = [Recording(rank, 2, tree=f"t{rank}") for rank in (1, 0)]
    others = [Recording(0, 3), Recording(1, 2, command="other\0")]
    again = [Recording(rank, 2) for rank in (0, 1)]
    assert runs_of(job, *first, *others, *again) == [[0, 1], [2], [3], [4, 5]]


def rank_at(second, rank, command=None, size=2, **properties):
    """A rank that runs for one second, by default with arguments of its own."""
    recording = Recording(rank, size, command=command or f"app\0--rank={rank}\0", **properties)
    recording.realtime_ns += int(second * 10**9)
    return recording


def is_doubted(job):
    return any("run_id" in line for line in job.report("--run", "all")["warnings"])


@pytest.mark.parametrize(
    "shared, spacing, doubted",
    [
        ({"tree": "t"}, 0, False),
        ({"tree": "t"}, 5, False),
        ({"ancestors": "launcher init"}, 0, False),
        ({"ancestors": "shell init"}, 5, True),
        ({}, 0, True),
    ],
)
def test_ranks_with_different_arguments_are_joined(job, shared, spacing, doubted):
    starts = [(first + spacing * n, rank) for first in (0, 60) for n, rank in enumerate((1, 0, 2))]
    ranks = [rank_at(second, rank, size=3, **shared) for second, rank in starts]
    assert runs_of(job, *ranks) == [[0, 1, 2], [3, 4, 5]]
    assert is_doubted(job) == doubted


def test_ranks_that_share_nothing_but_a_size_stay_apart(job):
    ranks = [rank_at(0, 0, ancestors="a init"), rank_at(5, 1, ancestors="b init")]
    assert runs_of(job, *ranks) == [[0], [1]]


@pytest.mark.parametrize("key", ["tree", "ancestors", "command"])
def test_jobs_that_run_together_are_told_apart(job, key):
    order = [(0, "a"), (1, "b"), (1, "a"), (0, "b")]
    ranks = [rank_at(0, rank, **{key: name}) for rank, name in order]
    assert runs_of(job, *ranks) == [[0, 2], [1, 3]] and not is_doubted(job)


def test_jobs_that_cannot_be_told_apart_get_a_warning(job):
    assert len(runs_of(job, *(rank_at(0, rank, "app") for rank in (0, 0, 1, 1)))) == 2
    assert is_doubted(job)


def test_the_remains_of_a_failed_job_take_no_rank_from_the_next(job):
    ranks = [rank_at(second, rank, "app", tree="t") for second, rank in [(0, 0), (5, 1), (5, 0)]]
    assert runs_of(job, *ranks) == [[0], [1, 2]]


def test_real_ranks_under_one_run_are_one_run(job):
    launcher = 'for n in 0 1 2; do RANK=$n WORLD_SIZE=3 "$0" --local-rank=$n <calls & done; wait'
    (job.dir / "calls").write_text("pairs 1\n")
    job.pmtap("run", "-o", job.out, "--", "sh", "-c", launcher, program("script"))
    (run,) = job.report("--run", "all")["runs"]
    assert run["ranks"] == 3 and not is_doubted(job)


def test_then_the_tree_then_an_ancestor_then_the_process_itself(job):
    trees = [Recording(tree="t"), Recording(tree="t")]
    family = [Recording(ancestors="shell p init"), Recording(process="p", ancestors="init")]
    stranger = Recording(process="q", ancestors="init")
    assert runs_of(job, *trees, *family, stranger) == [[0, 1], [2, 3], [4]]


def test_a_ranks_child_is_no_further_rank(job):
    ranks = [Recording(rank, 2, process=f"p{rank}") for rank in (0, 1)]
    assert runs_of(job, *ranks, Recording(1, 2, ancestors="p1")) == [[0, 1, 2]]
    report = job.report()
    assert [process["helper"] for process in report["processes"]] == [False, False, True]
    assert (report["runs"][0]["ranks"], report["warnings"]) == (2, [])


def test_the_newest_run_is_shown_with_a_note(job):
    Recording(run_id="older").write(job.out, "z")
    Recording(run_id="newer").write(job.out, "a")
    assert job.process()["run"] == "newer"
    (note,) = job.report()["warnings"]
    assert "--run all" in note and "older" in note
    assert job.process("--run", "older")["run"] == "older"
    assert job.report("--run", "all")["warnings"] == []
    assert "newer, older" in job.pmtap("report", "--run", "x", job.out, status=1).stderr


def test_missing_ranks_are_named(job):
    for rank in set(range(512)) - {17, 511}:
        Recording(rank, 512, run_id="job").write(job.out)
    assert "510 of 512 ranks" in job.pmtap("report", job.out).stdout
    (warning,) = job.report()["warnings"]
    assert warning.endswith("missing: 17,511")
    chosen = job.report("--rank", "3,16-18")
    assert [process["rank"] for process in chosen["processes"]] == [3, 16, 18]
    assert chosen["warnings"] == ["--rank names 17, but run job has no such rank"]
    assert job.report("--rank", "3,16")["warnings"] == []
    assert "names 512, but" in job.pmtap("export", "-o", "t", "--rank", "0,512", job.out).stderr
    assert "rank 17" in job.pmtap("report", "--rank", "17", job.out, status=1).stderr


@pytest.mark.parametrize("names", ["ab", "ba"])
def test_files_with_one_id_are_one_process(job, names):
    recording = Recording(ending=CHECKPOINT)
    recording.region("early")
    torn = recording.write(job.out, names[0])
    torn.write_bytes(torn.read_bytes().replace(b"early", b"EARLY", 1))
    recording.region("late")
    recording.ending = RECOVERED
    recording.write(job.out, names[1])
    process = job.process()
    assert (process["ended"], calls(process)) == ("recovered", {"early": 1, "late": 1})
    assert process["recordings"] == [str(job.out / name) for name in names]
    assert job.report()["warnings"] == []
    assert "incomplete" in job.pmtap("report", job.out).stdout


def test_a_locked_arena_means_running(job):
    arena = job.dir / "arena"
    Recording(ending=CHECKPOINT, host=socket.gethostname(), arena=str(arena)).write(job.out)
    with arena.open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert job.process()["ended"] == "running"
    arena.unlink()
    assert job.process()["ended"] == "truncated"


@pytest.mark.parametrize("intervals, ended", [(2, "running"), (4, "truncated")])
def test_on_another_host_a_fresh_checkpoint_means_running(job, intervals, ended):
    recording = Recording(ending=CHECKPOINT, host="elsewhere")
    recording.flush_interval_ns = 3600 * 10**9
    recording.realtime_ns = time.time_ns() - intervals * recording.flush_interval_ns
    recording.write(job.out)
    assert job.process()["ended"] == ended
    assert any("incomplete" in line for line in job.report()["warnings"]) == (ended != "running")


def test_ranks_with_the_same_open_stack_are_grouped(job):
    for rank in range(6):
        recording = Recording(rank, 6, ending=CHECKPOINT, ticks=10**10)
        main = recording.region("main", opened_at=0 if rank < 5 else None)
        recording.region("done", up=main)
        if rank < 5:
            recording.region("write" if rank == 2 else "barrier", up=main, opened_at=10**9)
        recording.write(job.out)
    stacks = job.report("--stacks")["runs"][0]["stacks"]
    assert {"/".join(group["path"]): group["ranks"] for group in stacks} == {
        "main/write": [2],
        "main/barrier": [0, 1, 3, 4],
        "": [5],
    }
    text = job.pmtap("report", "--stacks", job.out).stdout
    assert "rank 2: for 9.00 s in\n  main\n    write\n" in text
    assert "rank 5: no open region" in text
    assert text.endswith("ranks 0-1,3-4 (4 of them): for 9.00 s in\n  main\n    barrier\n")
    sheet = job.pmtap("report", "--stacks", "--format", "csv", job.out).stdout
    assert sheet.count("main/barrier,barrier,2,9000000000\n") == 4
