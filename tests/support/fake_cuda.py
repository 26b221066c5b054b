"""Runs tests/fakes/cupti/program.c on the fake driver and CUPTI; see tests/fakes/cupti/fake.h."""

import fake_nvml
from harness import BUILD, PMTAP, missing

FAKES = BUILD / "tests/fakes/cuda"


def environment(job, **variables):
    if not FAKES.exists():
        missing("CUPTI's headers and library (see scripts/install-cuda-headers)")
    env = fake_nvml.machine(job, cards="h100,h100")
    env["LD_LIBRARY_PATH"] = f"{FAKES}:{env['LD_LIBRARY_PATH']}"
    return {**env, "CUDA_INJECTION64_PATH": None, **variables}


def commands(script):
    return [command.strip() for command in script.split(";")]


def run_line(job, script, program="linked", **settings):
    """The arguments of `pmtap run`; nvidia_activity="on" stands for -s nvidia.activity=on."""
    line = [PMTAP, "run", "-q", "-o", job.out, "-s", "backends=nvidia"]
    for key, value in settings.items():
        if key.startswith(("nvidia_", "schedule_")):
            key = key.replace("_", ".", 1)
        line += ["-s", f"{key}={value}"]
    return [*line, FAKES / program, *commands(script)]


class Outcome:
    def __init__(self, job, result):
        self.stdout, self.stderr = result.stdout, result.stderr
        report = job.report()
        (self.process,) = report["processes"]
        self.warnings, self.losses = report["warnings"], self.process["losses"]
        self.kernels = {each["name"]: each for each in self.process["kernels"]}
        self.copies = {each["name"]: each for each in self.process["copies"]}
        self.devices = {each["name"]: each for each in self.process["devices"]}
        self.regions = {"/".join(each["path"]): each for each in self.process["regions"]}
        self.calls = {name: each["calls"] for name, each in self.kernels.items()}

    def warns(self, text):
        return any(text in warning for warning in self.warnings)


def trace(job, script, env=None, **settings):
    """Starts the linked program itself, so nothing is checked beforehand."""
    settings = {"backends": "nvidia", "nvidia_activity": "on", **settings}
    env = job.settings(environment(job, **(env or {})), **settings)
    return Outcome(job, job.run(FAKES / "linked", *commands(script), env=env))


def run(job, script, env=None, **settings):
    line = run_line(job, script, **settings)
    return Outcome(job, job.run(*line, env=environment(job, **(env or {}))))
