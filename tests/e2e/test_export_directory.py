"""The directory of an OTF2 archive is whole or absent, and costs no other file."""

import os
import resource
import signal
import subprocess

import otf2_archive
import pytest
from harness import PMTAP, wait_until
from test_export_faults import in_blocks, repeating

EXPORT = ("export", "--format", "otf2", "-o", "archive", "out")
PARTS = ["traces", "traces.def", "traces.marker", "traces.otf2"]


def contents(job):
    paths = job.dir.rglob("*")
    return {path: path.is_file() and path.read_bytes() for path in paths}


def test_an_earlier_export_is_replaced_and_other_files_stay(job):
    for rank in range(2):
        in_blocks(rank=rank, run_id="job").write(job.out)
    job.pmtap(*EXPORT[:4], "archive/", "out")
    (job.dir / "archive/notes").write_text("mine")
    os.symlink("archive", job.dir / "link")
    assert len(otf2_archive.export(job, "--rank", "1", target="link").slices) == 7
    assert sorted(os.listdir(job.dir / "archive")) == ["notes", *PARTS]
    assert sorted(os.listdir(job.dir / "archive/traces")) == ["0.def", "0.evt"]


@pytest.mark.parametrize("is_exported", [False, True])
@pytest.mark.parametrize("foreign", ["traces.otf2", "traces/notes"])
def test_what_another_wrote_is_not_replaced(job, foreign, is_exported):
    in_blocks().write(job.out)
    if is_exported:
        job.pmtap(*EXPORT)
    (job.dir / "archive" / foreign).parent.mkdir(parents=True, exist_ok=True)
    (job.dir / "archive" / foreign).write_text("OTF2\0\0Score-P")
    before = contents(job)
    assert "will not be replaced" in job.pmtap(*EXPORT, status=1).stderr
    assert contents(job) == before


@pytest.mark.parametrize(
    "arguments, status, complaint",
    [
        ("out", 2, "name the archive's directory with -o"),
        ("-o - out", 2, "name the archive's directory with -o"),
        ("-o a --max-slices 5 out", 2, "--max-slices goes with"),
        ("-o file out", 1, "cannot write file: Not a directory"),
        ("-o no/a out", 1, "cannot write no/a: No such file"),
        ("-o a --from 1s out", 1, "--from is past the end"),
    ],
)
def test_a_refusal_leaves_nothing(job, arguments, status, complaint):
    in_blocks().write(job.out)
    (job.dir / "file").write_text("mine")
    before = contents(job)
    assert complaint in job.pmtap(*EXPORT[:3], *arguments.split(), status=status).stderr
    assert contents(job) == before


@pytest.mark.parametrize("has_earlier", [False, True])
@pytest.mark.parametrize("blocks, pairs", [(1, 1), (1, 100), (100, 2000)])
def test_a_write_that_fails_in_any_file_is_reported(job, blocks, pairs, has_earlier):
    repeating(job, blocks, pairs)
    job.pmtap(*EXPORT[:4], "archive" if has_earlier else "other", "out")
    before = contents(job)
    sizes = {len(data) for path, data in before.items() if data and "traces" in str(path)}
    for limit in (0, max(sizes) // 2, max(sizes) - 1):

        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

        stderr = job.pmtap(*EXPORT, preexec_fn=limit_files, status=1).stderr
        assert stderr == "pmtap: cannot write archive: File too large\n"
        assert contents(job) == before


def test_an_interrupt_leaves_nothing(job):
    process = in_blocks()
    process.loss(0, 1)
    process.write(job.out)
    # The warning comes just before the archive is put in place, and blocks on this full pipe.
    reader, writer = os.pipe2(os.O_NONBLOCK)
    with open(reader, "rb"), open(writer, "wb", buffering=0) as stderr:
        while stderr.write(bytes(4096)):
            continue
        os.set_blocking(writer, True)
        export = job.start(PMTAP, *EXPORT, stderr=stderr, stdout=subprocess.DEVNULL)
        wait_until(lambda: list(job.dir.glob(".pmtap-*/*/traces.otf2")))
        export.terminate()
        assert export.wait() == -signal.SIGTERM
    assert os.listdir(job.dir) == ["out"]
