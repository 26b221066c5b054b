"""`pmtap export` with damaged or huge recordings, bad options and outputs that fail."""

import os
import random
import resource
import signal
import struct
import subprocess
import time

import pytest
import timeline
from harness import PMTAP, plain_build_only
from recording import CHUNK_HEADER_SIZE, RECOVERED, START_TICKS, TIMELINE, checksum, chunk, fields
from timeline_recording import ENDS_BLOCK, Process, training

WORK = [(100 * n + 10, 100 * n + 50) for n in range(6)]


def in_blocks(**description):
    """`main` around six calls of `work`, each in a block of its own."""
    process = Process(ticks=1000, **description)
    thread = process.thread().begin(0, "main")
    for interval in WORK:
        thread.region(*interval, "work").flush(ends_block=True)
    thread.end(700)
    return process.finish()


def work_in(trace):
    assert all(s.path == "main/work" and not s.flags for s in trace.named("work"))
    return [(s.begin, s.end) for s in trace.named("work")]


def repeating(job, blocks, pairs=20_000):
    """Writes `blocks` times `pairs` regions that take 1 to 50 ns."""
    process = Process(ticks=blocks * pairs * 64)
    thread = process.thread()
    for n in range(pairs):
        thread.region(64 * n, 64 * n + 1 + n % 50, "tiny")
    (first,) = process.finish().chunks
    for n in range(1, blocks):
        start = START_TICKS + n * pairs * 64
        header = first[:6] + struct.pack("<H", ENDS_BLOCK) + first[8:16]
        header += struct.pack("<QQ", n, start) + first[32:36]
        process.chunks.append(header + struct.pack("<I", checksum(header)) + first[40:])
    process.chunks[0] = chunk(TIMELINE, first[40:], 0, 0, START_TICKS, ENDS_BLOCK)
    process.write(job.out)


def test_a_recording_that_lost_its_start_keeps_its_timeline(job):
    path = in_blocks().write(job.out)
    path.write_bytes(bytes(128) + path.read_bytes()[128:])
    trace = timeline.export(job)
    assert work_in(trace) == WORK and "damaged" in trace.stderr


def test_a_file_cut_at_any_byte_of_its_timeline(job):
    process = in_blocks()
    path = process.write(job.out)
    whole = path.read_bytes()
    start = len(whole) - sum(map(len, process.chunks))
    ends = [start + sum(map(len, process.chunks[: n + 1])) for n in range(len(WORK))]
    for length in range(start, len(whole)):
        path.write_bytes(whole[:length])
        trace = timeline.export(job)
        assert work_in(trace) == [work for work, end in zip(WORK, ends) if end <= length]
        assert all(s.flags == {"unfinished"} for s in trace.named("main"))
        assert f"{path} is truncated" in trace.stderr


def test_a_file_cut_before_its_timeline_fails_or_warns(job):
    process = in_blocks()
    path = process.write(job.out)
    whole = path.read_bytes()
    for length in range(0, len(whole) - sum(map(len, process.chunks)), 7):
        path.write_bytes(whole[:length])
        result = job.pmtap("export", "-o", "trace", path, status=None)
        assert result.returncode in (0, 1) and str(path) in result.stderr
        assert (job.dir / "trace").exists() == (result.returncode == 0)


@pytest.mark.parametrize("harm", ["header", "payload", "removal"])
@pytest.mark.parametrize("victim", range(len(WORK)))
def test_a_damaged_chunk_costs_only_its_own_regions(job, victim, harm):
    process = in_blocks()
    damaged = bytearray(process.chunks[victim])
    damaged[20 if harm == "header" else CHUNK_HEADER_SIZE + 2] ^= 0x10
    process.chunks[victim] = b"" if harm == "removal" else bytes(damaged)
    path = process.write(job.out)
    trace = timeline.export(job)
    assert work_in(trace) == WORK[:victim] + WORK[victim + 1:]
    assert [(s.begin, s.end, s.flags) for s in trace.named("main")] == [(0, 700, set())]
    (gap,) = trace.of("loss")
    assert gap.name == "missing from the file"
    assert gap.begin <= WORK[victim][0] and gap.end >= WORK[victim][1]
    assert f"the timeline of {path} is damaged" in trace.stderr


def test_a_region_whose_end_was_damaged_is_not_stretched_to_the_end(job):
    process = in_blocks()
    process.chunks[-1] = process.chunks[-1][:-1] + b"\xff"
    process.write(job.out)
    trace = timeline.export(job)
    assert [(s.end, s.flags) for s in trace.named("main")] == [(550, {"unfinished"})]
    assert [(s.begin, s.end) for s in trace.of("loss")] == [(550, 1000)]


def garble(process, intact, dice):
    """Gives the process chunks that repeat, or hold nonsense under a right checksum."""
    process.chunks = dice.choices(intact, k=2) + intact
    for _ in range(dice.randrange(1, 6)):
        at = dice.randrange(len(process.chunks))
        kind, flags, _, *place = struct.unpack_from("<HHIIQQ", process.chunks[at], 4)
        payload = bytearray(process.chunks[at][CHUNK_HEADER_SIZE:])
        start = dice.randrange(len(payload))
        nonsense = dice.choice((dice.randbytes(1), dice.randbytes(3), b"\xff" * 8 + b"\x7f"))
        payload[start:start + dice.randrange(2)] = nonsense
        stream, sequence, time_base = place
        process.chunks[at] = chunk(kind, bytes(payload), sequence, stream, time_base, flags)


@pytest.mark.parametrize("seed", range(4))
def test_every_slice_ends_whatever_a_chunk_with_a_right_checksum_holds(job, seed):
    dice = random.Random(seed)
    process = training(rank=0).finish()
    intact = process.chunks
    options = [(), ("--max-slices", "9"), ("--from", "30us"), ("--to", "50us")][seed]
    for _ in range(100):
        garble(process, intact, dice)
        process.write(job.out)
        trace = timeline.export(job, *options)
        assert trace.slices and all(0 <= s.begin <= s.end < 2**62 for s in trace.slices)


def test_recovery_continues_a_cut_file_and_repeats_nothing(job):
    process = in_blocks(ending=0)
    chunks = process.chunks
    process.write(job.out, "z.pmtap", timeline=b"".join(chunks[:4])[:-3])
    process.ending = RECOVERED
    process.write(job.out, "a.pmtap", timeline=b"".join(chunks[2:]))
    trace = timeline.export(job)
    assert work_in(trace) == WORK and len(trace.named("main")) == 1
    assert trace.of("loss") == [] and "timeline of" not in trace.stderr


def test_a_block_that_is_written_again_in_full_repeats_nothing(job):
    process = Process()
    thread = process.thread().begin(0, "main")
    for interval in WORK:
        thread.region(*interval, "work")
    thread.end(700)
    (whole,) = process.finish().chunks
    first_three_records = whole[CHUNK_HEADER_SIZE:][: len(fields(process.pid, 0, 0)) + 5]
    start = chunk(TIMELINE, first_three_records, time_base=START_TICKS)
    process.write(job.out, timeline=start + whole + whole)
    trace = timeline.export(job)
    assert work_in(trace) == WORK and trace.stderr == ""


def test_what_a_newer_version_adds_is_skipped(job):
    process = Process()
    process.thread().begin(0, "main").event(5, 99, "new").event(6, 6, "mark", 1, 2).end(9)
    process.finish().chunks.insert(0, chunk(77, b"optional"))
    path = process.write(job.out)
    trace = timeline.export(job)
    assert [s.path for s in trace.regions + trace.marks] == ["main", "main/mark"]
    assert trace.stderr == ""
    path.write_bytes(path.read_bytes() + chunk(78, b"essential", flags=1))
    assert "needs a newer pmtap" in timeline.export(job).stderr


@plain_build_only  # a sanitizer's own memory would count
def test_forty_million_regions_give_five_million_slices_in_fixed_memory(job):
    repeating(job, blocks=2000)

    def limit_memory():
        resource.setrlimit(resource.RLIMIT_AS, (64 << 20, 64 << 20))

    stderr = job.pmtap("export", "-o", os.devnull, job.out, preexec_fn=limit_memory).stderr
    assert "left out the 35000000 shortest of 40000000 slices, none longer than 44 ns" in stderr


@pytest.mark.parametrize(
    "arguments, complaint",
    [
        ("-o t", "name a recording"),
        ("out", "name the trace with -o"),
        ("--format svg -o t out", "--format takes perfetto, chrome, otf2 or folded, not 'svg'"),
        ("--rank 3-1 -o t out", "--rank takes"),
        ("--steps 3-1 -o t out", "--steps takes"),
        ("--steps -1 -o t out", "--steps takes"),
        ("--from 5 -o t out", "--from takes a time with its unit"),
        ("--to 1e99s -o t out", "--to takes a time with its unit"),
        ("--from 2s --to 1s -o t out", "--to must be later than --from"),
        ("--max-slices -5 -o t out", "--max-slices takes"),
        ("--bogus -o t out", "unknown option"),
    ],
)
def test_misuse(job, arguments, complaint):
    assert complaint in job.pmtap("export", *arguments.split(), status=2).stderr


@pytest.mark.parametrize(
    "arguments, complaint",
    [
        ("absent", "absent does not exist"),
        ("--rank 5 out", "no recorded process has rank 5"),
        ("--run other out", "there is no run 'other'"),
        ("--steps 1 out", "none of those steps is on the timeline"),
        ("--from 1s out", "--from is past the end of the timeline, at 1e-06 s"),
    ],
)
def test_an_empty_selection_fails_and_keeps_the_old_trace(job, arguments, complaint):
    in_blocks(rank=0).write(job.out)
    (job.dir / "trace").write_text("old")
    assert complaint in job.pmtap("export", "-o", "trace", *arguments.split(), status=1).stderr
    assert_only_the_old_trace(job)


def assert_only_the_old_trace(job):
    assert sorted(os.listdir(job.dir)) == ["out", "trace"]
    assert (job.dir / "trace").read_text() == "old"


def test_standard_output_gets_the_same_bytes(job):
    in_blocks().write(job.out)
    job.pmtap("export", "-o", "file", job.out, env={"TMPDIR": job.arenas})
    with open(job.dir / "redirected", "wb") as redirected:
        job.pmtap("export", "-o", "-", job.out, stdout=redirected)
    assert (job.dir / "redirected").read_bytes() == (job.dir / "file").read_bytes()
    assert os.listdir(job.arenas) == []


def test_a_terminal_gets_no_binary(job):
    in_blocks().write(job.out)
    ours, theirs = os.openpty()
    with open(ours, "rb"), open(theirs, "wb") as terminal:
        result = job.pmtap("export", "-o", "-", job.out, stdout=terminal, status=2)
    assert "will not be written to a terminal" in result.stderr


def test_a_recording_is_never_overwritten(job):
    path = in_blocks().write(job.out)
    before = path.read_bytes()
    assert "is a recording" in job.pmtap("export", "-o", path, job.out, status=1).stderr
    assert path.read_bytes() == before


@pytest.mark.parametrize("pairs", [1, 20_000], ids=["at the close", "on the way"])
def test_a_full_disk_fails_and_names_the_file(job, pairs):
    repeating(job, 2, pairs)
    stderr = job.pmtap("export", "-o", "/dev/full", job.out, status=1).stderr
    assert stderr == "pmtap: cannot write /dev/full: No space left on device\n"


@pytest.mark.parametrize("pairs", [1, 20_000], ids=["at the close", "on the way"])
def test_a_failed_write_keeps_the_old_trace(job, pairs):
    repeating(job, 2, pairs)
    (job.dir / "trace").write_text("old")

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    result = job.pmtap("export", "-o", "trace", job.out, preexec_fn=limit_files, status=1)
    assert "cannot write trace: File too large" in result.stderr
    assert_only_the_old_trace(job)


def test_an_interrupted_export_keeps_the_old_trace(job):
    process = in_blocks()
    process.loss(0, 1)
    process.write(job.out)
    (job.dir / "trace").write_text("old")
    # The warning comes just before the trace is put in place, and blocks on this full pipe.
    reader, writer = os.pipe2(os.O_NONBLOCK)
    with open(reader, "rb"), open(writer, "wb", buffering=0) as stderr:
        while stderr.write(bytes(4096)):
            continue
        os.set_blocking(writer, True)
        command = (PMTAP, "export", "-o", "trace", job.out)
        export = job.start(*command, stderr=stderr, stdout=subprocess.DEVNULL)
        while export.poll() is None and len(os.listdir(job.dir)) == 2:
            time.sleep(0.005)
        export.terminate()
        assert export.wait() == -signal.SIGTERM
    assert_only_the_old_trace(job)
