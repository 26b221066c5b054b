"""pmtap import joins a vendor's CSV to the process in which it was captured."""

import shlex
import shutil

import fake_ascend
import pytest
import timeline
from device_recording import MS, DeviceProcess
from harness import regions
from recording import CHECKPOINT, RECOVERED, START_NS, attributes
from timeline_recording import ACTIVE, IDLE
from vendor_csv import dispatch, obey_modes_even_as_root, save

pytestmark = pytest.mark.usefixtures("libcsv")

# Not the process's own: the wall clock has been set since it started.
LEAD_NS = 1_736_408_883_000_000_000
HEADER = (
    "Device_id,Task ID,Stream ID,Op Name,OP Type,Task Type,Task Start Time(us),Task Duration(us),"
    "aic_total_cycles\n"
)


def write_rows(path, rows, device, lead_ns=LEAD_NS):
    """A row is its begin and end in milliseconds since the process started."""
    lines = []
    for task, (begin, end) in enumerate(rows):
        start = "{}.{:03}".format(*divmod(lead_ns + START_NS + begin * MS, 1000))
        lines.append(f"{device},{task},2,mm,MatMul,AI_CORE,{start}\t,{1000 * (end - begin)},100\n")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(HEADER + "".join(lines))
    return path


class Rank(DeviceProcess):
    """Four steps of 25 ms, each 10 in `forward` and 15 in `backward`, on an NPU at 100 W."""

    def __init__(self, directory, rank=0, windows=(), **description):
        super().__init__(rank=rank, ticks=100 * MS, run_id="job", **description)
        self.directory, self.number = directory, 4 + rank
        about = attributes({"logic_id": str(self.number)})
        self.npu = self.define(6, "ascend", "device", f"npu{self.number}", 0, *about)
        for step in range(4):
            start = 25 * step * MS
            if windows:
                self.main.phase(start, ACTIVE if step in windows else IDLE, step)
            self.main.region(start, start + 10 * MS, "forward")
            self.main.region(start + 10 * MS, start + 25 * MS, "backward")
            self.main.step(start, start + 25 * MS, step)
        self.steps([25 * MS] * 4)
        self.samples(self.npu, "energy", {0: 0, 100 * MS: 10})

    def capture(self, name, rows, device=None, pid=None):
        """Returns its PROF directory, which has no CSV if `rows` is None."""
        place = self.directory / f"aclprof-{self.pid}" / name
        about = {"format": "aclprof", "realtime_lead_ns": str(LEAD_NS)}
        about["devices"] = str(self.number)
        self.define(6, "ascend", "file", str(place), 0, *attributes(about))
        session = place / f"PROF_000001_20250109154803000_{pid or self.pid:08}ABCDEFGH"
        session.mkdir(parents=True)
        if rows is not None:
            self.export(session, rows, device)
        return session

    def export(self, session, rows, device=None):
        path = session / "mindstudio_profiler_output/op_summary_20250109160000.csv"
        write_rows(path, rows, device or self.number)

    def own_csv(self, path, rows):
        return write_rows(path, rows, self.number, self.realtime_ns - START_NS)

    def save(self):
        return self.write(self.directory)


def kernel(process):
    (only,) = process["kernels"]
    return only["calls"], only["time_ns"] // MS, only["metrics"]["aic_total_cycles"]["value"]


def steps(process):
    (device,) = process["devices"]
    return [(each["step"], each["busy_ns"] // MS) for each in device["steps"]["each"]]


@pytest.fixture
def rank(job):
    """Its kernels start in forward, backward and forward."""
    made = Rank(job.out)
    made.capture("w0", [(2, 8), (12, 14), (51, 61)])
    return made


def test_kernels_join_the_process_its_steps_and_its_energy(job, rank):
    own = rank.save()
    before = own.read_bytes()
    result = job.pmtap("import", job.out)
    assert (result.stdout, result.stderr) == (f"{job.out}/{rank.pid}-joined.pmtap\n", "")
    assert own.read_bytes() == before
    process = job.process()
    assert (process["pid"], process["ended"], process["time_ns"]) == (rank.pid, "clean", 100 * MS)
    assert kernel(process) == (3, 18, 300)
    assert process["kernels"][0]["status"] == "measured"
    assert process["kernels"][0]["device"] == "npu4"
    assert steps(process) == [(0, 8), (1, 0), (2, 10), (3, 0)]
    found = regions(process)
    assert [found[name]["device"]["time_ns"] for name in ("forward", "backward")] == [
        16 * MS,
        2 * MS,
    ]
    assert found["forward"]["device"]["status"] == "estimated"
    assert "started to run" in found["forward"]["device"]["reason"]
    # The last kernel runs a millisecond into backward.
    assert found["forward"]["energy"]["value"] == pytest.approx(4.1)
    assert found["backward"]["energy"]["value"] == pytest.approx(5.9)
    text = " ".join(job.pmtap("report", job.out).stdout.split())
    assert "Joined 3 rows from" in text and "may not be the one that launched it" in text
    assert "Warning" not in text


def test_the_timeline_has_them_on_the_processs_clock_with_no_launch(job, rank):
    rank.save()
    job.pmtap("import", job.out)
    trace = timeline.export(job)
    times = [(each.begin // MS, each.end // MS) for each in trace.of("activity")]
    assert times == [(2, 8), (12, 14), (51, 61)]
    assert (len(trace.of("region")), trace.flows) == (8, [])


def test_joining_twice_counts_once_even_with_a_copy_of_the_join(job, rank):
    rank.save()
    job.pmtap("import", job.out)
    job.pmtap("import", job.out)
    assert len(job.recordings()) == 2
    shutil.copy(job.out / f"{rank.pid}-joined.pmtap", job.out / "copy.pmtap")
    process = job.process()
    assert (kernel(process), steps(process)[0]) == ((3, 18, 300), (0, 8))
    assert len(timeline.export(job).of("activity")) == 3


def test_a_moved_run_is_joined_and_a_copy_uses_its_own_captures(job, rank):
    rank.save()
    moved = job.out.rename(job.dir / "moved here")
    shutil.copytree(moved, job.out)
    (summary,) = job.out.rglob("*.csv")
    summary.write_text("")
    job.pmtap("import", "moved here")
    job.out = moved
    assert kernel(job.process()) == (3, 18, 300)


def test_a_window_without_csv_gets_its_command_and_is_not_idle(job):
    job.out = job.dir / "it's $HOME"
    rank = Rank(job.out, windows=(0, 2))
    rank.capture("w0", [(2, 8)])
    waiting = rank.capture("w1", None)
    rank.save()
    command = job.pmtap("import", job.out, status=1).stderr.splitlines()[-1]
    words = job.run("bash", "-c", f"printf '%s\\n' {command}").stdout.splitlines()
    assert words == ["msprof", "--export=on", f"--output={waiting}"]
    process = job.process()
    assert (steps(process), process["traced_ns"]) == ([(0, 6)], 25 * MS)
    assert "not joined" in job.pmtap("report", job.out).stdout

    rank.export(waiting, [(51, 55)])
    job.pmtap("import", job.out)
    process = job.process()
    assert (steps(process), process["traced_ns"]) == ([(0, 6), (2, 4)], 50 * MS)
    assert "not joined" not in job.pmtap("report", job.out).stdout


def test_with_no_csv_at_all_nothing_is_written(job):
    rank = Rank(job.out)
    session = rank.capture("w0", None)
    own = rank.save()
    command = job.pmtap("import", job.out, status=1).stderr.splitlines()[-1]
    assert shlex.split(command)[-1] == f"--output={session}"
    (session / "mindstudio_profiler_output").mkdir()
    assert "was exported, but has no op_summary" in job.pmtap("import", job.out).stderr
    assert job.recordings() == [own]


def test_an_empty_window_is_a_warning_and_a_damaged_one_an_error(job, rank):
    (summary,) = rank.capture("w1", []).rglob("*.csv")
    rank.save()
    assert "the file is empty below its header" in job.pmtap("import", job.out).stderr
    for damaged in ("", HEADER + "4,0,2,mm,MatMul,AI_CORE,is empty below its header,1,1\n"):
        summary.write_text(damaged)
        job.pmtap("import", job.out, status=1)
        assert kernel(job.process()) == (3, 18, 300)


def test_rows_outside_the_recording_are_counted_and_left_out(job):
    rank = Rank(job.out)
    rank.capture("w0", [(-5, -4), (2, 8), (120, 130)])
    rank.save()
    assert "2 of 3 rows lie outside" in job.pmtap("import", job.out).stderr
    assert kernel(job.process()) == (1, 6, 100)
    assert "2 of 3 rows lie outside" in job.pmtap("report", job.out).stdout


@pytest.mark.parametrize(
    "capture, why",
    [
        ({"rows": [(2100, 2101)]}, "its rows start 2 s after the recording ends"),
        ({"rows": [(-501, -500)]}, "its rows end 0.5 s before the recording starts"),
        ({"rows": [(2, 8)], "device": 5}, "device 5, which this process did not capture"),
        ({"rows": [(2, 8)], "pid": 77}, "it was captured in pid 77"),
    ],
)
def test_anothers_capture_is_refused_and_other_ranks_are_joined(job, capture, why):
    wrong, right = Rank(job.out), Rank(job.out, rank=1)
    wrong.capture("w0", **capture)
    right.capture("w0", [(2, 8)])
    wrong.save(), right.save()
    assert why in job.pmtap("import", job.out, status=1).stderr
    assert [len(each["kernels"]) for each in job.report()["processes"]] == [0, 1]


def test_a_capture_that_is_gone_is_named(job, rank):
    rank.save()
    shutil.rmtree(job.out / f"aclprof-{rank.pid}")
    assert "w0: No such file or directory" in job.pmtap("import", job.out, status=1).stderr


def test_an_unreadable_export_does_not_pass_for_an_empty_one(job, rank):
    rank.save()
    (output,) = job.out.rglob("mindstudio_profiler_output")
    output.chmod(0)
    result = job.pmtap("import", job.out, status=1, preexec_fn=obey_modes_even_as_root)
    output.chmod(0o700)
    assert "Permission denied" in result.stderr


def test_removing_a_capture_does_not_cost_its_join(job):
    rank = Rank(job.out, windows=(0, 2))
    first = rank.capture("w0", [(2, 8)])
    rank.capture("w1", [(51, 55)])
    rank.save()
    job.pmtap("import", job.out)
    shutil.rmtree(first.parent)
    assert "keeps its earlier join" in job.pmtap("import", job.out, status=1).stderr
    assert kernel(job.process()) == (2, 10, 200)


def test_a_join_is_left_out_once_recovery_has_overtaken_it(job):
    rank = Rank(job.out, ending=CHECKPOINT)
    rank.capture("w0", [(2, 8)])
    rank.save()
    job.pmtap("import", job.out)
    process = job.process()
    assert (process["ended"], kernel(process)) == ("truncated", (1, 6, 100))

    rank.ending = RECOVERED
    rank.write(job.out, "recovered.pmtap", timeline=b"")
    assert "run pmtap import again" in " ".join(job.pmtap("report", job.out).stdout.split())
    assert timeline.export(job).of("activity") == []
    job.pmtap("import", job.out)
    process = job.process()
    assert (process["ended"], kernel(process)) == ("recovered", (1, 6, 100))
    assert len(job.recordings()) == 3


def test_without_a_timeline_the_totals_are_joined(job, rank):
    rank.has_timeline = False
    rank.write(job.out, timeline=b"")
    job.pmtap("import", job.out)
    assert kernel(job.process()) == (3, 18, 300)


def test_a_named_csv_counts_only_the_time_that_it_covers(job):
    rank = Rank(job.out)
    rank.save()
    assert "use --into" in job.pmtap("import", job.out, status=1).stderr
    path = rank.own_csv(job.dir / "kernel_details.csv", [(20, 22), (30, 40), (60, 62)])
    job.pmtap("import", "--into", job.out, path)
    process = job.process()
    assert kernel(process) == (3, 14, 300)
    assert (steps(process), process["traced_ns"]) == ([(1, 10)], 42 * MS)
    other = rank.own_csv(job.dir / "other.csv", [(70, 71)])
    assert f"{path} is no longer joined" in job.pmtap("import", "--into", job.out, other).stderr
    assert kernel(job.process()) == (1, 1, 100)


def test_a_named_csv_goes_to_its_pid_or_to_the_chosen_rank(job):
    first, second = Rank(job.out), Rank(job.out, rank=1)
    first.save(), second.save()
    plain = first.own_csv(job.dir / "plain.csv", [(2, 8)])
    assert "use --rank" in job.pmtap("import", "--into", job.out, plain, status=1).stderr
    result = job.pmtap("import", "--into", job.out, "--rank", 1, plain, status=1)
    assert "device 4, which this process does not have" in result.stderr
    job.pmtap("import", "--into", job.out, "--rank", 0, plain)
    window = job.dir / f"traces/node1_{second.pid}_20250109154803000_ascend_pt"
    second.own_csv(window / "ASCEND_PROFILER_OUTPUT/kernel_details.csv", [(1, 2), (3, 4)])
    job.pmtap("import", "--into", job.out, "traces")
    assert [kernel(each) for each in job.report()["processes"]] == [(1, 6, 100), (2, 2, 200)]


@pytest.mark.parametrize("has_second", [False, True])
def test_rows_without_a_device_go_to_the_only_one_or_stay_apart(job, has_second):
    rank = Rank(job.out)
    if has_second:
        rank.define(6, "ascend", "device", "npu5", 0, *attributes({"logic_id": "5"}))
    rank.save()
    path = rank.own_csv(job.dir / "old.csv", [(2, 8)])
    path.write_text("".join(line.split(",", 1)[1] for line in path.read_text().splitlines(True)))
    assert ("shown apart" in job.pmtap("import", "--into", job.out, path).stderr) == has_second
    assert (job.process()["kernels"][0]["device"] == "npu4") != has_second


def test_rocprofs_rows_join_by_pid_and_not_with_anothers(job):
    rank = Rank(job.out)
    rank.save()
    rows = [dispatch(n, PID=rank.pid + n, SQ_WAVES=3) for n in (0, 1)]
    for n, row in enumerate(rows):
        row.update(Start_Timestamp=START_NS + (2 + n) * MS, End_Timestamp=START_NS + (3 + n) * MS)
    result = job.pmtap("import", "--into", job.out, save(job.dir / "a.csv", rows), status=1)
    assert "it has rows of several processes" in result.stderr
    job.pmtap("import", "--into", job.out, save(job.dir / "a.csv", rows[:1]))
    assert [(each.begin, each.end) for each in timeline.export(job).of("activity")] == [
        (2 * MS, 3 * MS)
    ]


def test_kernels_are_never_counted_twice(job):
    rank, traced = Rank(job.out), Rank(job.dir / "traced")
    traced.work(traced.npu, "MatMul", 2 * MS, 8 * MS)
    rank.save(), traced.save()
    one, copy = (rank.own_csv(job.dir / name, [(2, 8)]) for name in ("one.csv", "copy.csv"))
    result = job.pmtap("import", "--into", job.out, one, copy, status=1)
    assert "the same time on the same device" in result.stderr
    result = job.pmtap("import", "--into", "traced", one, status=1)
    assert "its own trace of kernels" in result.stderr
    assert not list(job.dir.rglob("*-joined.pmtap"))


def test_two_ranks_from_the_run_to_the_report_one_of_them_killed(job):
    runs = []
    for rank, ending in enumerate(["finalize", "kill"]):
        step = f"begin work; kernel mm {rank + 1}; sync; end work; step"
        script = f"init; device 0; {'; '.join([step] * 5)}; {ending}"
        settings = {"ascend_counters": "kernel", "schedule_wait": 1, "schedule_active": 1}
        line = fake_ascend.run_line(job, script, run_id="job", **settings)
        env = fake_ascend.machine("910b,910b", visible=str(rank), RANK=rank, WORLD_SIZE=2)
        runs.append(job.start(*line, env=env))
    for run in runs:
        run.communicate()
    job.out = job.out.rename(job.dir / "moved")
    result = job.pmtap("import", job.out)
    assert len(result.stdout.splitlines()) == 2
    # Both ended in a third window, in which nothing ran.
    assert "empty below its header" in result.stderr and "as after a kill" in result.stderr
    processes = job.report()["processes"]
    assert [each["ended"] for each in processes] == ["clean", "recovered"]
    for rank, process in enumerate(processes):
        (only,) = process["kernels"]
        calls = 2 * (rank + 1)
        assert (only["device"], only["calls"]) == (f"NPU {rank}", calls)
        assert only["metrics"]["aic_total_cycles"]["value"] == 3600 * calls
        assert regions(process)["work"]["device"]["kernels"] == calls
    (device,) = (each for each in processes[0]["devices"] if each["name"] == "NPU 0")
    assert [(each["step"], each["busy_ns"]) for each in device["steps"]["each"]] == [
        (1, 2000),
        (3, 2000),
    ]
    assert len(timeline.export(job).of("activity")) == 6
