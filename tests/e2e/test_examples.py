"""The examples do what their comments say."""

import re

import pytest
from harness import BUILD, ROOT, SANITIZE, calls, missing, regions, require

SIDE = 20
# ThreadSanitizer cannot see the OpenMP runtime's synchronisation.
THREADS = 1 if "thread" in SANITIZE else 3
OPENMP = {"OMP_NUM_THREADS": THREADS, "OMP_WAIT_POLICY": "passive"}


@pytest.fixture
def cg():
    path = BUILD / "examples/cg"
    return path if path.exists() else missing("OpenMP")


def iterations(result):
    return int(re.search(r"converged after (\d+) iterations", result.stdout)[1])


def test_cg_reports_its_regions_work_and_steps(job, cg):
    count = iterations(job.run(cg, SIDE, env=job.settings(OPENMP)))
    process = job.process()
    assert calls(process)["solve/multiply"] == count
    assert calls(process)["solve/update/elements"] == 3 * count * THREADS
    assert regions(process)["solve/multiply/rows"]["threads"] == THREADS
    entries = 5 * SIDE * SIDE - 4 * SIDE
    assert regions(process)["solve/multiply"]["metrics"]["flops"]["value"] == 2 * entries * count
    assert process["steps"]["count"] == count
    (residual,) = process["gauges"]
    assert residual["count"] == count and residual["last"] <= 1e-10


@pytest.mark.parametrize("side", ["0", "-3", "12x", "99999999999"])
def test_cg_refuses_a_bad_size(job, cg, side):
    assert "usage" in job.run(cg, side, status=2).stderr


def test_cg_builds_without_the_library(job, cg):
    flags = ["-DPMTAP_DISABLE", "-fopenmp", "-Wall", "-Wextra", "-Werror", f"-I{ROOT}/include"]
    job.run(require("cc"), *flags, ROOT / "examples/cg.c", "-lm", "-o", "cg")
    assert iterations(job.run("./cg", SIDE, env=job.settings(OPENMP))) > 0
    assert job.recordings() == []


@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("examples/*.conf")))
def test_config_is_accepted(job, cg, name):
    job.out = job.dir / "runs" / name
    result = job.run(cg, SIDE, env={**OPENMP, "PMTAP_CONFIG": ROOT / f"examples/{name}.conf"})
    # What a machine can count is no fault of the file.
    assert [line for line in result.stderr.splitlines() if "cannot count" not in line] == []
    assert calls(job.process())["solve/multiply"] == iterations(result)
