"""One job on a machine with the devices of three vendors, all of them fakes."""

import shlex

import fake_ascend
import fake_cuda
import fake_rocm
import timeline
from fake_amdgpu import Machine
from harness import PMTAP, plain_build_only, regions

STEPS = 3
LAUNCHES = {
    "nvidia": (fake_cuda.FAKES, "", "kernel on_nvidia 1000"),
    "amd": (fake_rocm.FAKES, "", "kernel on_amd 1000 1"),
    "ascend": (fake_ascend.FAKES, "init; device 0;", "kernel on_ascend; sync"),
}


def rank_line(rank, vendor):
    """Each rank samples every device, and runs kernels on one."""
    fakes, start, launch = LAUNCHES[vendor]
    script = start + "; ".join([f"begin solve; {launch}; end solve; step"] * STEPS)
    words = [str(fakes / "linked"), *fake_cuda.commands(script)]
    others = [f"PMTAP_{other.upper()}_ACTIVITY=off" for other in LAUNCHES if other != vendor]
    return f"RANK={rank} WORLD_SIZE=3 {' '.join(others)} {shlex.join(words)}"


@plain_build_only  # a sanitizer's runtime must come before what `run` preloads
def test_three_vendors_and_the_cpu_share_one_report_and_timeline(job, perf):
    amd = Machine(job.dir)
    amd.add_gpu("mi210")
    (amd.dev / "kfd").touch()
    parts = [fake_cuda.environment(job), fake_rocm.environment(job), fake_ascend.machine()]
    env = {name: value for part in [*parts, amd.env()] for name, value in part.items()}
    env["LD_LIBRARY_PATH"] = ":".join(str(part["LD_LIBRARY_PATH"]) for part in parts)
    env.update(PMTAP_AMD_TELEMETRY="on", FAKE_ROCM_CHIPS="gfx90a", PMTAP_CPU_EVENTS="faults")
    env.update({f"PMTAP_{vendor.upper()}_ACTIVITY": "on" for vendor in LAUNCHES})
    script = " & ".join(rank_line(*each) for each in enumerate(LAUNCHES)) + " & wait"
    backends = "backends=cpu,nvidia,amd,ascend"
    job.run(PMTAP, "run", "-o", job.out, "-s", backends, "sh", "-c", script, env=env)

    report = job.report()
    (run,) = report["runs"]
    assert {each["name"]: each["calls"] for each in run["kernels"]} == {
        f"on_{vendor}": STEPS for vendor in LAUNCHES
    }
    assert len(run["devices"]) == 2 + 1 + 1
    assert all(each["metrics"]["power"]["value"] > 0 for each in run["devices"])
    for process in report["processes"]:
        solve = regions(process)["solve"]
        assert solve["device"]["kernels"] == STEPS
        assert solve["metrics"]["faults"]["status"] == "measured"

    trace = timeline.export(job)
    for rank, vendor in enumerate(LAUNCHES):
        kernels = trace.named(f"on_{vendor}")
        launchers = [each for each in trace.named("solve") if f"rank {rank}" in each.process]
        assert len(kernels) == len(launchers) == STEPS
        assert all(0 <= k.begin - s.begin < 10**9 for k, s in zip(kernels, launchers))
