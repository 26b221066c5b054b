"""Report and export of a recording whose offsets need more than 32 bits."""

import json
import os
import resource

import pytest
import timeline
from harness import calls, plain_build_only
from recording import HEADER_SIZE, PADDING, chunk_header, file_header
from timeline_recording import Process

GIB = 1 << 30
WORK = [(100 * n, 100 * n + 40) for n in range(6)]


def limit_memory():
    resource.setrlimit(resource.RLIMIT_AS, (256 << 20, 256 << 20))


def write_sparse(path, has_offsets):
    """A gibibyte of padding follows each block of the timeline, and the profile comes last."""
    process = Process()
    thread = process.thread()
    for interval in WORK:
        thread.region(*interval, "work").flush(ends_block=True)
    process.finish()
    process.add(9, 2, 0, 0, process.string("many"), 0, 2**33 + 1, 0, 2**40 + 1)
    with path.open("wb") as file:
        file.seek(HEADER_SIZE)
        for block in process.chunks:
            file.write(block + chunk_header(PADDING, GIB))
            file.seek(GIB, os.SEEK_CUR)
            file.flush()
            if os.fstat(file.fileno()).st_blocks * 512 > GIB // 2:
                pytest.skip("needs a file system with sparse files")
        offset = file.tell()
        file.write(process.profile(file_length=offset) + chunk_header(PADDING, 0))
        file.seek(0)
        file.write(file_header(process.id, (offset * has_offsets, 0)))
    assert offset > 4 * GIB


@plain_build_only  # a sanitizer's own memory would count
@pytest.mark.parametrize("has_offsets", [True, False], ids=["file", "sink"])
def test_past_four_gigabytes_totals_are_exact_in_256_megabytes(job, has_offsets):
    path, trace = job.dir / "large.pmtap", job.dir / "trace"
    try:
        write_sparse(path, has_offsets)
        report = job.pmtap("report", "--format", "json", path, preexec_fn=limit_memory).stdout
        assert job.pmtap("export", "-o", trace, path, preexec_fn=limit_memory).stderr == ""
    finally:
        path.unlink()
    (process,) = json.loads(report)["processes"]
    assert (process["ended"], calls(process)) == ("clean", {"many": 2**33 + 1, "work": 1})
    assert process["regions"][0]["time_ns"] == 2**40 + 1
    assert [(s.begin, s.end) for s in timeline.decode(trace.read_bytes()).regions] == WORK
