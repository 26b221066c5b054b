"""Known ceilings, and the roofline of a report."""

from pytest import approx

G = 10**9
CEILINGS = """pmtap_ceilings = 1
[1 core]
double = 50 GFLOP/s
single = 100 GFLOP/s
L1 = 200 GB/s
L2 = 80 GB/s
L3 = 30 GB/s
memory = 10 GB/s
[4 cores]
double = 200 GFLOP/s
memory = 16 GB/s
"""


def write(job, *processes, ceilings=CEILINGS):
    for process in processes:
        process.write(job.out)
    if ceilings:
        (job.out / "any name").write_text(ceilings)


def points(job, *arguments):
    found = job.report(*arguments)["runs"][0]["roofline"]["points"]
    return {point["name"]: point for point in found}


def measured(value):
    return {"value": approx(value), "status": "measured"}


def percents(point):
    return [point[side]["percent"]["value"] for side in ("compute", "memory")]
