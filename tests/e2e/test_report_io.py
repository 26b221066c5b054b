"""What a report says of files, of request sizes, and of the I/O that compute does not hide."""

import bindings
import pytest
from harness import plain_build_only
from io_recording import MMAP, MS, URING, IoProcess, add_file
from message_recording import receive, send
from recording import Recording
from report_text import row, table, text_of, words
from timeline_recording import ACTIVE, ACTIVITY, IDLE, KERNEL


def by_path(owner):
    return {file["path"]: file for file in owner["files"]}


def steps_of(job, *arguments):
    return job.report(*arguments)["runs"][0]["io"]["steps"]


def unhidden(job):
    return [step["unhidden_ns"] / MS for step in steps_of(job)["each"]]


def write(job, *processes):
    for process in processes:
        process.write(job.out)


def trainer(waits="load", rank=None, **description):
    """In each of three steps of 100 ms, it waits for 30 and then computes."""
    process = IoProcess(rank=rank, size=0 if rank is None else 2, **description)
    process.main.begin(0, "epoch")
    for start in (0, 100, 200):
        if waits:
            process.main.spend(waits, start, start + 30)
        process.main.spend("forward", start + 30, start + 100).step(start, start + 100)
    process.main.end(300 * MS)
    return process


def worker(*reads, ancestors="trainer", **description):
    process = IoProcess(ancestors=ancestors, **description)
    for begin, end in reads:
        process.main.begin(begin * MS, "prepare").read(begin, end).end((end + 5) * MS)
    return process


def test_files_are_summed_over_processes_with_the_largest_first(job):
    first, second = Recording(run_id="job"), Recording(run_id="job")
    add_file(first, "/small", writes=[10, 0], write_ms=1)
    add_file(first, "/big", reads=[65536] * 30, read_ms=2, other=(2, 5))
    add_file(first, "/unused")
    add_file(add_file(second, "/big", [65535], read_ms=1), "/big", writes=[2**40], write_ms=1000)
    write(job, first, second)
    report = job.report()
    assert [list(by_path(each)) for each in report["processes"]] == [["/big", "/small"], ["/big"]]
    (run,) = report["runs"]
    big = by_path(run)["/big"]
    assert (big["bytes_read"], big["bytes_written"]) == (31 * 65536 - 1, 2**40)
    assert (big["reads"], big["calls"], big["time_ns"], big["processes"]) == (31, 34, 1008 * MS, 2)
    assert (big["written_bytes_per_s"], big["status"]) == (2**40, "measured")
    assert [tuple(size.values()) for size in run["io"]["sizes"]] == [
        (0, 0, 0, 1),
        (4, 15, 0, 1),
        (16384, 65535, 1, 0),
        (65536, 262143, 30, 0),
        (2**28, None, 0, 1),
    ]
    cells = row(text_of(job), "/big")
    assert (cells["read"], cells["read at"], cells["written"]) == ("2.03 MB", "677 MB/s", "1.10 TB")
    assert "calls take 1.01 s, summed over 2 processes. The file with most is /big" in words(job)
    assert "64 KiB to under 256 KiB 30 96.8" in words(job)
    assert [each["bytes_written"] for each in table(job, "files")] == ["0", "10", str(2**40)]
    assert sum(int(each["reads"]) for each in table(job, "sizes")) == 31


def test_without_the_hook_files_are_unknown(job):
    write(job, Recording())
    report = job.report()
    assert report["processes"][0]["files"] is None and report["runs"][0]["files"] is None
    assert "I/O" not in text_of(job)


def test_small_files_fold_but_not_a_slow_one_nor_the_excess(job):
    process = Recording()
    for number in range(20):
        add_file(process, f"/part{number}", [1000 + number], read_ms=1)
    add_file(add_file(process, "/lock", other=(1, 50)), "(other)", [7], read_ms=1)
    write(job, process)
    text = text_of(job)
    assert row(text, "12 more")["read"] == "12.1 kB" and row(text, "/lock")["time"] == "50.0 ms"
    assert row(text, "(other)")["read"] == "7 B" and "Raise io.max_files" in words(job)
    assert row(text, "all files")["calls"] == "22" and "/part0 " in text_of(job, "--all")


def test_a_path_may_hold_any_bytes(job):
    write(job, add_file(Recording(), b'=a,"b"\n\xff\x1b', [5], read_ms=1))
    assert list(by_path(job.process())) == ['=a,"b"\n\\xff\x1b']
    assert table(job, "files")[0]["path"] == "'" + r'=a,"b"\x0a\xff\x1b'
    assert row(text_of(job), r'=a,"b"\x0a\xff\x1b')["read"] == "5 B"


@pytest.mark.parametrize("path, way, word", [("/a", MMAP, "mmap"), ("(process)", URING, "uring")])
def test_unseen_transfers_are_never_zero(job, path, way, word):
    write(job, add_file(add_file(Recording(), "/a", [5], read_ms=1), path, unseen=way))
    (file,) = job.process()["files"]
    assert (file["bytes_read"], file["bytes_written"], file["status"]) == (5, None, "estimated")
    assert word in file["reason"] and word in text_of(job)
    assert [row(text_of(job), "/a")[key] for key in ("read", "written")] == ["~5 B", "-"]
    assert table(job, "files")[0]["bytes_written"] == ""


@pytest.mark.parametrize("size, ms, is_named", [(16, 100, 1), (16, 10, 0), (4000, 100, 0)])
def test_tiny_requests_are_named_when_they_matter(job, size, ms, is_named):
    write(job, add_file(Recording(), "/log", writes=[size] * 2000, write_ms=ms))
    finding = "take 100 ms: 2000 calls move 16 B each on average, most of all with /log."
    assert (finding in words(job)) == ("Tiny" in words(job)) == is_named


def test_a_finding_keeps_the_name_of_a_file_with_a_long_path(job):
    write(job, add_file(Recording(), "/deep" * 9 + "/shard-17-of-64.bin", [5], read_ms=900))
    assert "The file with most is shard-17-of-64.bin, with 900 ms." in words(job)


def test_regions_have_the_calls_that_they_made_and_no_messages(job):
    process = IoProcess()
    process.main.read(0, 1, 50).begin(MS, "restart").read(2, 4, 4000).end(5 * MS)
    write(job, process)
    (run,) = job.report()["runs"]
    found = [(each["path"], each["bytes_read"], each["time_ns"]) for each in run["io"]["regions"]]
    assert found == [(["restart"], 4000, 2 * MS), ([], 50, MS)] and "communication" not in run
    flat = job.pmtap("report", "--flat", "--format", "csv", "--table", "io-regions", job.out)
    assert ",restart,4000," in flat.stdout
    text = text_of(job)
    assert row(text, "restart")["read at"] == "2.00 MB/s" and row(text, "read")["calls"] == "2"
    assert not {"waiting", "sent", "received", "Matched", "replay"} & set(text.split())
    assert "Files" not in text_of(job, "--root", "restart")


def test_a_rank_that_reads_is_blamed_for_it(job):
    early, late = IoProcess(rank=0, size=2), IoProcess(rank=1, size=2)
    early.main.call(0, 91 * MS, "recv", receive(1))
    late.main.read(0, 90).call(90 * MS, 91 * MS, "send", send(0))
    write(job, early, late)
    found = job.report()["runs"][0]["communication"]
    assert {call["name"] for call in found["calls"]} == {"send", "recv"}
    assert (found["blame"][0]["path"], found["blame"][0]["waiting_ns"]) == (["read"], 90 * MS)


@pytest.mark.parametrize("waits", ["load", "nextFetch", "DataLoader", None])
def test_workers_are_unhidden_while_the_loop_waits(job, waits):
    workers = worker((10, 50), (140, 190)), worker((5, 20), (195, 220))
    stranger = worker((100, 130), ancestors="shell")
    write(job, trainer(waits, process="trainer"), *workers, stranger)
    assert unhidden(job) == [25, 0, 20] and steps_of(job)["status"] == "measured"
    assert [int(each["io_ns"]) / MS for each in table(job, "io-steps")] == [45, 55, 20]
    assert "does not hide takes 10.0 ms of the mean step, 10%." in words(job)


def test_idle_workers_do_not_put_the_run_outside_regions(job):
    write(job, trainer(), *(worker((280, 290), ticks=300 * MS) for _ in range(3)))
    assert "outside every region" not in words(job)
    assert "forward has the most self time: 210 ms, 70% of the run." in words(job)


def test_processes_that_are_all_outside_regions_are_named_by_the_least(job):
    write(job, *(worker((begin, 95), ticks=100 * MS) for begin in (75, 90)))
    assert "At least 75% of each process is outside every region." in words(job)


def test_other_regions_compute_unless_they_are_tagged(job):
    process = trainer("workload", process="trainer")
    process.main.begin(300 * MS, "workload").timeline.tag(300 * MS, "waits", 1)
    process.main.spend("inner", 305, 310).end(330 * MS).spend("workload", 330, 400).step(300, 400)
    write(job, process, worker((0, 400)))
    assert unhidden(job) == [0, 0, 0, 30]


def test_kernels_and_other_threads_hide_but_loaders_do_not(job):
    process = trainer()
    process.main.thread().spend("decode", 0, 10).read(10, 20).read(100, 130).read(200, 230)
    process.main.thread().spend("reduce", 100, 104)
    process.main.timeline.emit(ACTIVITY, process.device("gpu"), "k", (0, 15 * MS), what=KERNEL)
    process.main.begin(300 * MS, "forward").read(310, 317).end(400 * MS).step(300, 400)
    write(job, process)
    assert unhidden(job) == [5, 26, 30, 7]


def test_each_rank_has_its_own_workers(job):
    ranks = [trainer(rank=rank, process=f"rank{rank}") for rank in (0, 1)]
    write(job, *ranks, worker((100, 110), ancestors="rank0"), worker((100, 150), ancestors="rank1"))
    step = steps_of(job)["each"][1]
    assert (step["ranks"], step["unhidden_ns"], step["max_rank"]) == (2, 40 * MS, 1)
    assert "step 1 100 ms 30.0 ms 20.0 ms 20.0 30.0 ms, rank 1" in words(job)


@pytest.mark.parametrize("start, status", [(400, "measured"), (200, "estimated")])
def test_the_processes_of_one_pmtap_run_are_workers(job, start, status):
    first, second = trainer(tree="run"), IoProcess(tree="run")
    second.main.spend("forward", start + 50, start + 100).step(start, start + 100)
    write(job, first, second, worker((0, 10), (440, 460), ancestors="", tree="run"))
    assert unhidden(job) == [20 if start == 400 else 10, 0, 0]
    assert steps_of(job)["status"] == status


def test_a_worker_without_a_timeline_is_a_doubt(job):
    blind = worker((0, 10))
    blind.has_timeline = False
    write(job, trainer(process="trainer"), blind)
    assert unhidden(job) == [0, 0, 0] and "not on the timeline" in steps_of(job)["reason"]


def test_steps_need_a_timeline(job):
    write(job, trainer(process="trainer"), worker((0, 10)))
    steps = steps_of(job, "--no-timeline")
    assert steps["status"] == "absent" and "unhidden_ns" not in steps
    assert steps["reason"] in words(job, "--no-timeline")


def test_a_step_outside_the_windows_is_left_out_and_a_blind_worker_is_a_doubt(job):
    process, blind = trainer(process="trainer"), worker((0, 10))
    process.main.timeline.phase(300 * MS, IDLE, 3)
    process.main.step(300, 400).timeline.phase(400 * MS, ACTIVE, 4)
    blind.main.timeline.loss(100 * MS, 150 * MS, 3)
    write(job, process, blind)
    assert unhidden(job) == [10, 0, 0] and "not on the timeline" in steps_of(job)["reason"]


def test_steps_without_regions_are_an_estimate(job):
    process = IoProcess()
    process.main.read(0, 10).step(0, 100)
    write(job, process)
    assert unhidden(job) == [10] and "no region" in steps_of(job)["reason"]


LOADER = """import multiprocessing, pmtap, sys
def read(size):
    with open("data", "rb", buffering=0) as file:
        return len(file.read(size))
if __name__ == "__main__":
    with multiprocessing.get_context(sys.argv[1]).Pool(1) as pool:
        for _ in pmtap.iterate(map(pool.apply, [read] * 4, [(2**20,)] * 4), "batch", step=True):
            with pmtap.region("forward"):
                pass
        pool.close()
        pool.join()
"""


@plain_build_only  # the interpreter has no sanitizer
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_real_loader_that_is_waited_for_hides_nothing(job, method):
    (job.dir / "data").write_bytes(bytes(2**20))
    (job.dir / "app.py").write_text(LOADER)
    job.pmtap("run", "--hook", "io", "-o", job.out, "--", *bindings.python(), "app.py", method)
    (run,) = job.report()["runs"]
    assert by_path(run)[str(job.dir / "data")]["bytes_read"] == 4 * 2**20
    _, *later = run["io"]["steps"]["each"]
    assert [0 < step["unhidden_ns"] == step["io_ns"] for step in later] == [True] * 3
