"""The benchmark measures what it says, and refuses a run that did less. No timing is asserted."""

import os
import re
import shlex

import pytest
from harness import BUILD, PMTAP, ROOT, missing, plain_build_only

pytestmark = plain_build_only  # it measures memory, and its peers are not instrumented

RUN = ROOT / "tests/bench/run"
COLUMNS = ("case", "what", "measured", "target", "result", "detail")
TARGETS = {
    "pair": ["at most 1.2 x", "at most 8 bytes"],
    "sustained": ["", "at most 2.5 x"],
    "off": ["at most 0.1 x"],
    **dict.fromkeys(["totals", "handle", "nested", "distinct", "shuffled"], [""]),
    **dict.fromkeys(["string", "depth"], ["at most 1.2 x"]),
    "names": ["at most 1.2 x"] * 4,
    "siblings": ["at most 1.2 x", "at most 1.2 x", ""],
    "threads": ["at most 1.2 x", "", "at most 1.05 x"],
    "lttng": ["", ""],
    "counters": ["at most 1.1 x"],
    "papi-read": [""],
    "papi-hl": [""],
    "code": ["at most 64 KB"],
    "startup": ["at most 10 x", "at most 10 x", ""],
    "memory": ["at most 64 KB"],
    "paced": [""],
    "day": ["at most 10 MB"],
    "report": ["at most 1.2 x"],
    "export": ["at least 5 million events/s", "at most 256 MB"] * 4,
    "kills": ["0", "0"],
    "ranks": ["at most 10 s", "at most 512 MB", "at most 5 MB"],
    "prediction": ["at most 5 %"] * 4,
    "replay": ["", "", "at most 1.2 x"],
    "mpi-call": ["at most 5 x"] * 3,
    "lammps": ["at most 1.01 x", "at most 1 %"],
    "io-call": ["at most 5 x"] * 2,
    "io-loader": ["at most 1 %"] * 2,
    "io-script": ["at most 2 x"],
    "sample-cost": ["at most 1.02 x", "at most 3 points"],
    "sample-commands": ["at most 2 x"] * 2,
    "python": ["at most 2 x"] * 5,
}
# Differences, which noise can take to zero or below.
SIGNED = ("memory", "mpi-call", "lammps", "io-call", "io-loader", "sample-cost")


def quick(job, *cases, build=BUILD, status=0, **variables):
    env = {"TMPDIR": job.dir, **variables}
    result = job.run(RUN, "--quick", "--build", build, *cases, status=None, env=env)
    assert result.returncode == status, result.stdout + result.stderr
    assert not list(job.dir.glob("pmtap-bench-*"))
    lines = [line for line in result.stdout.splitlines() if line.startswith("| `")]
    return [dict(zip(COLUMNS, map(str.strip, line.split("|")[1:]))) for line in lines]


def number(cell):
    return float(re.search(r"-?[\d,.]+(e-\d+)?", cell)[0].replace(",", ""))


def altered_build(job, name, script):
    """The build, with one of the benchmark's programs removed, or run as "$real" by a script."""
    build = job.dir / "build"
    (build / "tests/bench").mkdir(parents=True)
    (build / "bin").symlink_to(PMTAP.parent)
    for real in (BUILD / "tests/bench").iterdir():
        stand_in = build / "tests/bench" / real.name
        if real.name != name:
            stand_in.symlink_to(real)
        elif script:
            stand_in.write_text(f"#!/bin/sh\nreal={shlex.quote(str(real))}\n{script}\n")
            stand_in.chmod(0o755)
    return build


@pytest.mark.parametrize("case", TARGETS)
def test_each_case_gives_its_figures_and_verdicts(job, case):
    rows = quick(job, case)
    if rows[0]["result"] == "skipped":
        if re.search("perf_event_open|perf::|two CPUs", rows[0]["detail"]):
            pytest.skip(rows[0]["detail"])
        missing(f"{case} ({rows[0]['detail']})")
    assert [row["target"] for row in rows] == TARGETS[case]
    for row in rows:
        measured = number(row["measured"])
        assert measured == 0 if case in ("kills", "paced") else measured > 0 or case in SIGNED
        if not row["target"]:
            assert row["result"] == ""
        elif measured != number(row["target"]):  # rounding may hide which side it is on
            is_met = (measured > number(row["target"])) == ("least" in row["target"])
            assert row["result"] == ("met" if is_met else "missed")


def test_every_case_describes_its_method(job):
    methods = dict(re.findall(r"^\| `(.*?)` \| (.*) \|$", job.run(RUN, "--methods").stdout, re.M))
    # The peer of the first takes a second for each figure, and the second is not in Debian.
    assert set(methods) == {*TARGETS, "ceilings", "tracy"}
    assert all(method.endswith(".") for method in methods.values())


@pytest.mark.parametrize(
    "setting, reason",
    [("PMTAP_BUFFER_SIZE=1K", "regions dropped"), ("PMTAP_TIMELINE_MIN_DURATION=1s", "losses")],
)
def test_a_run_that_kept_less_gives_no_figure(job, setting, reason):
    build = altered_build(job, "pair_pmtap", f'{setting} exec "$real" "$@"')
    failed, next_case = quick(job, "string", "off", build=build, status=1)
    assert (failed["result"], failed["measured"]) == ("failed", "")
    assert failed["detail"].startswith(reason)
    assert next_case["measured"]


def test_kills_that_lose_slices_miss_the_target(job):
    build = altered_build(job, "slices", "echo 0 3")
    totals, slices = quick(job, "kills", build=build)
    assert (totals["measured"], totals["result"]) == ("4", "missed")
    assert totals["detail"] == "untrue: kept + dropped = sent"
    assert (slices["measured"], slices["result"]) == ("12", "missed")


def test_the_slice_counter_sees_an_open_slice(job):
    def packet(key, body):
        return bytes([0x0A, len(key) + 1 + len(body), *key, len(body), *body])

    thread_track = packet([0xE2, 0x03], [0x08, 7, 0x22, 2, 0x08, 1])
    begin, end = (packet([0x5A], [0x48, kind, 0x58, 7]) for kind in (1, 2))
    (job.dir / "trace").write_bytes(thread_track + begin + begin + end + begin + end)
    assert job.run(BUILD / "tests/bench/slices", "trace").stdout == "3 1\n"


def test_a_missing_peer_is_skipped_with_the_reason(job):
    (row,) = quick(job, "papi-hl", build=altered_build(job, "pair_papi", None))
    assert (row["result"], row["detail"]) == ("skipped", "install libpapi-dev and build again")


@pytest.mark.parametrize("status, reason", [(1, "`unshare --net` fails"), (0, "set TRACY_PREFIX")])
def test_tracy_needs_a_namespace_and_its_client(job, status, reason):
    (job.dir / "unshare").write_text(f"#!/bin/sh\nexit {status}\n")
    (job.dir / "unshare").chmod(0o755)
    (row,) = quick(job, "tracy", PATH=f"{job.dir}:{os.environ['PATH']}", TRACY_PREFIX=job.dir)
    assert row["result"] == "skipped" and reason in row["detail"]


def test_misuse_is_explained(job):
    assert "no case 'pear'; choose from pair," in job.run(RUN, "pear", status=2).stderr
    assert "run `scons bench`" in job.run(RUN, "--build", job.dir, status=2).stderr
