"""tests/gpu/run.sh where there is a GPU, and its reading of reports everywhere."""

import pytest
from harness import BUILD, ROOT, plain_build_only, require

GPU = ROOT / "tests/gpu"


@plain_build_only  # nvcc links the library without a sanitizer
def test_on_this_machines_gpu(job):
    result = job.run(GPU / "run.sh", BUILD, status=None, timeout=900)
    if result.returncode == 77:
        pytest.skip(result.stdout.splitlines()[0])
    assert result.returncode == 0, result.stdout


def test_reports_are_flattened_by_name_and_path(job):
    report = """{"regions": [{"path": ["a", "b"], "calls": 2}, {"path": ["c"], "calls": 1e3}],
        "kernels": [{"name": "k<1, \\"]>", "m": {"x": null}}], "each": [[], 7]}"""
    result = job.run(require("awk"), "-f", GPU / "flatten.awk", input=report)
    assert result.stdout.splitlines() == [
        "regions|a/b|calls\t2",
        "regions|c|calls\t1e3",
        'kernels|k<1, \\"]>|m|x\tnull',
        "each|1\t7",
    ]


def test_a_build_without_cuptis_headers_says_so(job):
    result = job.script(
        "begin a; end a", backends=BUILD / "tests/gpu/nvidia.so", nvidia_activity="on"
    )
    assert "built without CUPTI's headers" in result.stderr
    assert any("built without CUPTI" in warning for warning in job.report()["warnings"])
