"""Files of ceilings, as a report reads them and chooses among them."""

import re

import pytest
from harness import PMTAP, ROOT
from recording import COUNT, START_NS, Recording, attributes
from roofline_report import G, measured, points, write

XEON = "Intel(R) Xeon(R) Gold 6148 CPU @ 2.40GHz"
HEAD = "pmtap_ceilings = 1\n"


def record(job, model=XEON):
    """A region of one thread, so slow that memory is its roof whatever was measured."""
    process = Recording()
    node = process.region("a", 10**9, within=(0, 10**9))
    for count in ("flops", "bytes"):
        process.tally(COUNT, count, [1], up=node)
    machine = {"model": model, "packages": "0", "numa": "0=0", "cores": "0"}
    process.define(6, "topology", "machine", "machine", 0, *attributes(machine))
    bindings = {"since": str(START_NS), "threads": f"{process.pid}=100@0"}
    process.define(6, "topology", "bindings", "", 0, *attributes(bindings))
    write(job, process, ceilings=None)


def peaks(job, *arguments):
    point = points(job, *arguments)["a"]
    return [point[side]["peak"] for side in ("compute", "memory")]


def put(job, name, double, *lines, cores=1):
    text = HEAD + "".join(line + "\n" for line in lines)
    (job.out / name).write_text(f"{text}[{cores} cores]\ndouble = {double} GFLOP/s\n")


def test_a_report_uses_what_was_measured_and_repeats_its_warnings(job):
    record(job, model="")
    small = {"HWLOC_SYNTHETIC": "l2:1(size=65536) core:1 pu:1024"}
    job.run(PMTAP, "ceilings", "--cores=1", "--time=5ms", "-o", job.out, env=small)
    (saved,) = job.out.glob("*.ceilings")
    rates = dict(re.findall(r"(?m)^(\w+) = (\S+) G", saved.read_text()))
    assert peaks(job) == [measured(float(rates[name]) * G) for name in ("double", "memory")]
    assert "were measured, --time was too short" in str(job.report()["warnings"])


def test_the_manuals_example_is_read(job):
    record(job)
    example = re.search(r"```ini\n(.*?)```", (ROOT / "docs/commands.md").read_text(), re.S)[1]
    (job.out / "sheet").write_text(example)
    assert peaks(job) == [measured(99.2 * G), measured(13 * G)]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff# mine\r\npmtap_ceilings=1\r\n[1 core]\r\ndouble=1.5TFLOPS\r\nmemory=2GiB/s",
        "PMTAP_CEILINGS = '1'\n[ 1 Core ]\n\tDouble = 1.5e12 flop/s # peak\nMemory = 2048 MiB/s\n",
    ],
)
def test_spellings_give_the_same_values(job, text):
    record(job)
    (job.out / "sheet").write_bytes(text.encode())
    assert peaks(job) == [measured(1500 * G), measured(2 << 30)]


@pytest.mark.parametrize(
    "text, complaint",
    [
        (HEAD + "[1 core]\nmemory = 10", "f:3: memory takes a positive number with its unit"),
        (HEAD + "[1 core]\nmemory = 10 Gb/s", "f:3: memory takes"),
        (HEAD + "[1 core]\ndouble = 10 GB/s", "f:3: double takes"),
        (HEAD + "[1 core]\ndouble = nan GFLOP/s", "f:3: double takes"),
        (HEAD + "[1 core]\nL1 = 1,500 GB/s", "f:3: write '1,500 GB/s' without a comma"),
        (HEAD + "[1 core]\nmemroy = 1 GB/s", "did you mean 'memory'"),
        (HEAD + "[1 core]\nL1 = 1 GB/s\nl1 = 2 GB/s", "f:4: L1 is given twice"),
        (HEAD + "memory = 1 GB/s", "f:2: memory belongs below a heading"),
        (HEAD + "[0 cores]", "f:2: a heading is like"),
        (HEAD + "[1 core]\nL3 = absent: none", "there is no ceiling in it"),
        (HEAD + HEAD, "f:2: a second file starts here"),
        ("pmtap_ceilings = 2", "needs a newer pmtap"),
        ('{"version": 1}', "this is JSON"),
        (HEAD.encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(job, text, complaint):
    record(job)
    (job.dir / "f").write_bytes(text if isinstance(text, bytes) else text.encode())
    assert complaint in job.pmtap("report", "--ceilings", "f", job.out, status=1).stderr


def test_the_file_that_fits_the_host_best_is_chosen(job):
    record(job)
    put(job, "other", 1, "model = Xeon Gold 6148F", "host = node1")
    assert peaks(job)[0]["value"] is None
    assert "--ceilings uses them all the same" in str(job.report()["warnings"])
    assert peaks(job, "--ceilings", job.out / "other")[0] == measured(G)
    model = "model = xeon 6148"
    ever_better = [[], [model, "warning = busy"], [model, "date = 2024"], [model, "date = 2025"]]
    for double, lines in enumerate([*ever_better, ["host = node1"]], 2):
        put(job, f"file{double}", double, *lines)
        assert peaks(job)[0] == measured(double * G)


def test_a_bad_file_beside_the_recordings_makes_a_warning(job):
    record(job)
    put(job, "bad", "many")
    put(job, "good", 80, cores=8)
    assert "bad:3: double takes" in str(job.report()["warnings"])
    peak = peaks(job)[0]
    assert (peak["value"], peak["status"]) == (10 * G, "estimated")
