"""The walk through docs/mpi.md, on real ranks. No length is asserted, only what was computed."""

import json
import os
import re
import shlex

import mpi_jobs
from harness import BUILD, PMTAP, plain_build_only
from manual_pages import blocks_in, read

pytestmark = plain_build_only  # MPI's libraries are not instrumented

BODIES, STEPS = 1500, 6


def script(path, *words, last=""):
    path.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@" {last}\n')
    path.chmod(0o755)


@mpi_jobs.each_family
def test_the_commands_lead_from_report_to_prediction_to_fix(job, family):
    mpi, tools = mpi_jobs.find(family), job.dir / "bin"
    tools.mkdir()
    script(tools / "mpirun", mpi.tool("mpirun"))
    script(tools / "mpi_nbody", BUILD / "examples" / family / "mpi_nbody", last=f"{BODIES} {STEPS}")
    env = {"PATH": f"{tools}:{PMTAP.parent}:{os.environ['PATH']}"}
    blocks = [block.text for block in blocks_in(read("docs/mpi.md")) if block.runs]
    report, prediction, fixed = (mpi.run(job, "sh", "-ec", each, env=env).stdout for each in blocks)

    assert "MPI_Allreduce" in report and "forces" in report
    assert "With forces balanced, it would take" in prediction and "Warning" not in prediction
    assert "The bottleneck is" in fixed
    before, after = (re.search(r"kinetic energy.*", text)[0] for text in (report, fixed))
    assert before == after and float(before.split()[-1]) > 0

    output = job.pmtap("replay", "--format=json", "--scale=forces=0", "runs/nbody").stdout
    result = json.loads(output)
    assert (result["ranks"], result["unmatched"]) == (2, 0) and result["collectives"] >= STEPS
    assert "forces" in [leg["region"] for leg in result["measured_critical_path"]]
    assert "forces" not in [leg["region"] for leg in result["critical_path"]]
    assert result["predicted_ns"] < result["measured_ns"]


@mpi_jobs.each_family
def test_the_example_refuses_bad_sizes(job, family):
    mpi_jobs.find(family)
    for arguments in (["0"], ["10", "x"], ["--interleaved"], ["1", "1", "1"]):
        example = BUILD / "examples" / family / "mpi_nbody"
        assert "usage" in job.run(example, *arguments, status=2).stderr
