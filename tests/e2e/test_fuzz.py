"""Short, seeded runs of the libFuzzer targets in tests/fuzz, from seeds that are recorded here.

For a long run, or to keep the corpus:

    FUZZ_SECONDS=600 FUZZ_CORPUS=/tmp/corpus \\
        tests/run BUILD=build/asan CC=clang SANITIZE=address,undefined tests/e2e/test_fuzz.py

A failure names the file that holds its input; give that file to the target to repeat it.
"""

import os
import re
import shutil
import struct
from pathlib import Path

import pytest
from harness import BUILD, ROOT, fake, missing
from message_recording import FROM_EARLIER, FROM_ROOT, WILDCARD, collective, receive, send
from recording import CHUNK_HEADER_SIZE, HEADER_SIZE, PADDING
from roofline_report import CEILINGS
from simulated_job import call, simulate, start, step, unrecorded, work

pytestmark = pytest.mark.fuzz_build_only

SECONDS = int(os.environ.get("FUZZ_SECONDS", 0))
SMALL = {"max_paths": 16, "max_names": 16, "max_threads": 2, "buffer_size": "2K"}
LARGEST_PAGE = 65536

REGIONS = "begin a; begin b; pairs 3; end b; begin a; end a; end stray; begin c; end a;"
THREADS = "begin a; context; on 1; begin_in b; pairs 2; join 1; on 1; begin c; on 0;"
NOTES = (
    "rank 1 4; begin a; count flops 2.5; gauge level -1; tag_int epoch 3; tag_str file %22%ff%0a;"
    "mark here; span_begin load; span_end; span_begin open; begin %1b,=; end a;"
)
STEPS = "begin a;" + "begin b; step; end b;" * 5 + "pause; pairs 1; resume; pairs 1;"
DEVICE = (
    "begin a; mock work 5; mock energy 7; mock launch 9; mock copy 4; mock lose 2; mock energy 9;"
    "mock percent_off 50; begin b; mock work 8; end b;"
)
KERNELS = (
    "init; mock device_energy 1; begin a; mock kernel 900; mock traffic 3; mock region_traffic 2;"
    "step; begin b; mock transfer 70; end b; mock device_energy 9; step; mock kernels 2;"
)
LINKS = "begin a; mock linked_kernel 50; step; mock linked_kernel 5; flush;"
SCENES = [
    (REGIONS + THREADS, {}),
    (NOTES + "flush; pairs 2;", {}),
    (STEPS, {"schedule_wait": 1, "schedule_warmup": 1, "schedule_active": 2}),
    (DEVICE + "flush; mock launch 3;", {"backends": fake("mock")}),
    (KERNELS, {"backends": fake("mock"), "max_paths": 32, "max_names": 64}),
    (LINKS, {"backends": fake("mock"), "max_names": 64}),
    ("begin a; pairs 100; names 20; flush; pairs 2;", {}),
    (REGIONS + THREADS, {"timeline_min_duration": "1us", "max_depth": 2}),
    (REGIONS + NOTES, {"timeline": "off"}),
]


def target(name):
    path = BUILD / "tests/fuzz" / name
    return path if path.exists() else missing("clang's libFuzzer (libclang-rt-dev)")


def fuzz(job, fuzzer, seeds, runs, reaches):
    """Runs a target, and checks that its inputs got as far as each function in `reaches`."""
    corpus = Path(os.environ.get("FUZZ_CORPUS", job.dir)) / fuzzer.name
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
    length = [f"-max_total_time={SECONDS}"] if SECONDS else [f"-runs={runs}", "-seed=1"]
    limits = ["-max_len=32768", "-timeout=30", "-malloc_limit_mb=256"]
    output = ["-close_fd_mask=2", f"-artifact_prefix={job.dir}/", "-print_coverage=1"]
    result = job.run(fuzzer, *length, *limits, *output, corpus, status=None, timeout=SECONDS + 600)
    log = re.sub(r"(?m)^( *(UN)?COVERED_|#\d+\t).*\n", "", result.stderr)
    assert result.returncode == 0, log
    assert set(reaches) <= set(re.findall(r"(?m)^COVERED_FUNC: .* edges: \S+ (\w+)", result.stderr))


def without_padding(recording):
    """Mutations would be wasted on it. The reader then finds the profiles by their sync words."""
    parts, at = [recording[:HEADER_SIZE - 16], bytes(16)], HEADER_SIZE
    while at + CHUNK_HEADER_SIZE <= len(recording):
        kind, length = struct.unpack_from("<4xH2xI", recording, at)
        if kind != PADDING:
            parts.append(recording[at:at + CHUNK_HEADER_SIZE + length])
        at += CHUNK_HEADER_SIZE + length
    return b"".join(parts)


def take_recordings(job):
    recordings = [without_padding(path.read_bytes()) for path in job.recordings()]
    shutil.rmtree(job.out, ignore_errors=True)
    return recordings


def kill(job, scene, settings):
    job.script(scene + "kill", status=-9, **{**SMALL, **settings})
    (arena,) = job.arenas.iterdir()
    return arena


def test_config(job):
    fuzzer = target("config")
    texts = [path.read_text() for path in sorted((ROOT / "examples").glob("*.conf"))]
    seeds = [re.sub(r"(?m)^#.*\n", "", text).encode() for text in texts]
    seeds.append("\ufeffRun_Id = “a # b” ; c\r\n[cpu]\r\nsize = '1.5 MiB'\r\n".encode("utf-16"))
    seeds.append(b"PMTAP_CPU_COUNT=3\nPMTAP_BUFFERSIZE=1\n-stimeline_ranks=0,4-7\n-scpu.trace=y\n")
    reaches = ["pmtap_config_read_flag", "pmtap_config_suggest", "pmtap_ranks_include"]
    fuzz(job, fuzzer, seeds, 4000, reaches)


def test_ceilings(job):
    seed = CEILINGS.replace("[1", "model = EPYC\nhost = n1\nwarning = w\n[1") + "L1 = absent: no"
    fuzz(job, target("ceilings"), [seed.encode()], 4000, ["ceilings_at", "ceilings_choose"])


def exchange(rank):
    for how in ["block", "poll", "lose"]:
        ends = [send((rank + 1) % 3, bytes=1 << 20), receive((rank - 1) % 3, flags=WILDCARD)]
        yield from [work("a/b", 100 + 50 * rank), start("post", *ends), work("a", 20)]
        yield from [call("wait", *ends, how=how if rank else "block"), call("write"), step()]
        yield call("meet", collective())
    yield from [unrecorded(30), call("spread", collective(FROM_ROOT))]
    yield call("scan", collective(FROM_EARLIER))


def test_file(job):
    fuzzer, seeds = target("file"), []
    for scene, settings in SCENES:
        job.script(scene + "say done", **{**SMALL, **settings})
        seeds += take_recordings(job)
        kill(job, scene, settings)
        job.pmtap("recover", job.out)
        seeds.append(b"".join(take_recordings(job)))
    for scenes in [SCENES[:3], SCENES[2:5]]:
        for rank, (scene, settings) in enumerate(scenes):
            job.script(scene + f"rank {rank} 4", run_id="ranks", **{**SMALL, **settings})
        seeds.append(b"".join(take_recordings(job)))
    seeds.append(seeds[0] + seeds[2])  # two runs
    for hosts in ["aaa", "aab", "abc"]:
        simulate(exchange, 3, hosts=list(hosts)).write(job.out)
        seeds.append(b"".join(take_recordings(job)))
    reaches = ["report_text", "report_csv", "by_rank", "timeline_next_value", "perfetto_write"]
    reaches += ["write_step_table", "formula_reading", "sharing_portion", "sweep_run", "learn"]
    reaches += ["graph_replay", "balance", "prediction_text", "diff_text", "diff_json", "diff_html"]
    fuzz(job, fuzzer, seeds, 1000, reaches)


def as_patches(arena, own_file):
    """The input format of fuzz_arena.c."""
    words = [word for (word,) in struct.iter_unpack("<Q", arena)]
    patches = [struct.pack("<HQ", index, word) for index, word in enumerate(words) if word]
    return struct.pack("<HH", len(words), len(patches)) + b"".join(patches) + own_file


def test_arena(job):
    fuzzer, seeds = target("arena"), []
    for scene, settings in SCENES:
        arena = kill(job, scene, settings)
        whole, own_file = arena.read_bytes(), b"".join(take_recordings(job))
        arena.unlink()
        totals_only = whole[:len(whole) // LARGEST_PAGE * LARGEST_PAGE]
        seeds += [as_patches(whole, b""), as_patches(totals_only, own_file)]
    reaches = ["salvage_repair_edges", "salvage_balance_missing", "report_json", "perfetto_write"]
    fuzz(job, fuzzer, seeds, 1000, reaches)
