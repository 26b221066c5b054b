"""One job on a machine with the devices of three vendors, all of them fakes."""

import shlex

import fake_ascend
import fake_cuda
import fake_rocm
import timeline
from fake_amdgpu import Machine
from harness import BUILD, PMTAP, plain_build_only, regions, require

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


def machine_of_three(job):
    amd = Machine(job.dir)
    amd.add_gpu("mi210")
    (amd.dev / "kfd").touch()
    parts = [fake_cuda.environment(job), fake_rocm.environment(job), fake_ascend.machine()]
    env = {name: value for part in [*parts, amd.env()] for name, value in part.items()}
    env["LD_LIBRARY_PATH"] = ":".join(str(part["LD_LIBRARY_PATH"]) for part in parts)
    return {**env, "FAKE_ROCM_CHIPS": "gfx90a"}


@plain_build_only  # a sanitizer's runtime must come before what `run` preloads
def test_three_vendors_and_the_cpu_share_one_report_and_timeline(job, perf):
    env = machine_of_three(job)
    env.update(PMTAP_AMD_TELEMETRY="on", PMTAP_CPU_EVENTS="faults")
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
        assert all(s.begin <= k.begin < s.end + 10**6 for k, s in zip(kernels, launchers))


def test_three_backends_are_linked_into_one_program(job):
    env = machine_of_three(job)
    settings = f"""output = {job.out}
        arena_dir = {job.arenas}
        backends = nvidia, amd, ascend
        [nvidia]
        activity = on
        [ascend]
        activity = on
        [amd]
        activity = on
        sysfs = {env["PMTAP_AMD_SYSFS"]}
        dev = {env["PMTAP_AMD_DEV"]}
    """
    result = job.run(BUILD / "tests/fakes/linked_in", settings, env=env)
    outcome = fake_cuda.Outcome(job, result)
    assert outcome.calls == {f"on_{vendor}": 3 for vendor in LAUNCHES}
    times = {path: region["device"]["kernel_ns"] for path, region in outcome.regions.items()}
    assert times == dict.fromkeys(LAUNCHES, 3 * 2000)
    clocks = [each["metrics"]["core-clock"]["value"] for each in outcome.devices.values()]
    assert sorted(clocks) == [1700e6, 1800e6, 1980e6, 1980e6]


@plain_build_only  # the sanitizers add names of their own
def test_the_archive_of_a_backend_defines_no_name_that_could_clash(job):
    for plugin in BUILD.glob("lib/pmtap/*.so"):
        archive = BUILD / f"lib/libpmtap-{plugin.stem}.a"
        lines = job.run(require("nm"), "-g", "--defined-only", archive).stdout.splitlines()
        names = {line.split()[2] for line in lines if len(line.split()) == 3}
        others = {name for name in names if not name.startswith(f"pmtap_{plugin.stem}_")}
        assert others == {f"pmtap_plugin_{plugin.stem}"}
