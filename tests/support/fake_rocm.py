"""Runs tests/fakes/rocprofiler/program.c on the fake rocprofiler-sdk; see fake.h beside it."""

import fake_cuda
from harness import BUILD, PMTAP

FAKES = BUILD / "tests/fakes/rocm"
HOOK = BUILD / "lib/pmtap/hooks/rocm.so"


def environment(job, **variables):
    """A machine with the driver's device file and the SDK, but no sysfs for telemetry."""
    dev = job.dir / "rocm-dev"
    dev.mkdir(exist_ok=True)
    (dev / "kfd").touch()
    return {
        "LD_LIBRARY_PATH": f"{FAKES}:{FAKES}/lib",
        "PMTAP_AMD_DEV": dev,
        "PMTAP_AMD_TELEMETRY": "off",
        "PMTAP_AMD_SYSFS": dev,
        "ROCM_PATH": None,
        "ROCP_TOOL_LIBRARIES": None,
        **variables,
    }


def run_line(job, script, program="linked", **settings):
    """The arguments of `pmtap run`; amd_activity="on" stands for -s amd.activity=on."""
    line = [PMTAP, "run", "-q", "-o", job.out]
    for key, value in {"backends": "amd", **settings}.items():
        if key.startswith(("amd_", "schedule_")):
            key = key.replace("_", ".", 1)
        line += ["-s", f"{key}={value}"]
    return [*line, FAKES / program, *fake_cuda.commands(script)]


def trace(job, script, env=None, status=0, **settings):
    """Starts the linked program itself, so nothing is checked beforehand."""
    settings = {"backends": "amd", "amd_activity": "on", **settings}
    env = job.settings(environment(job, **(env or {})), **settings)
    result = job.run(FAKES / "linked", *fake_cuda.commands(script), env=env, status=status)
    return fake_cuda.Outcome(job, result)


def run(job, script, env=None, **settings):
    line = run_line(job, script, **settings)
    return fake_cuda.Outcome(job, job.run(*line, env=environment(job, **(env or {}))))
