"""The command lines, settings and scripts that worked with a release work with every later one."""

import shutil

import fake_cuda
import frozen
import pytest
from frozen import each_version
from harness import BUILD, missing, plain_build_only, regions

pytestmark = [plain_build_only, each_version]  # other tests take these paths under the sanitizers


@pytest.fixture
def interface(version):
    return frozen.stored(version / "interface.json")


@pytest.fixture
def every_backend():
    for name in "amd", "ascend", "cpu", "nvidia", "papi", "sample", "system", "topology":
        if not (BUILD / f"lib/pmtap/{name}.so").exists():
            missing(f"a build with the {name} backend")


def test_flags_and_choices(job, interface):
    assert [line for line in interface["flags"] if not frozen.is_accepted(job, line)] == []
    assert not frozen.is_accepted(job, "report --no-such-flag")
    assert not frozen.is_accepted(job, "report --format no-such-format")


def test_exit_statuses_and_keys(job, version, interface, every_backend, libcsv):
    frozen.furnish(job, version)
    faults = []
    for line, status in frozen.command_lines(version).items():
        result, keys = frozen.run_line(job, line)
        if result.returncode != status:
            faults.append(f"{line}: status {result.returncode}, not {status}: {result.stderr}")
        faults += [f"{line}: no {key}" for key in set(interface["keys"].get(line, ())) - keys]
    assert faults == []


def test_modes_and_groups(job, interface, every_backend):
    if not fake_cuda.FAKES.exists():  # then the nvidia backend has no modes of counting
        missing("a build with CUPTI's headers (see scripts/install-cuda-headers)")
    assert set(interface["names"]) - frozen.offered_names(job) == set()


def test_the_keys_of_the_backends(job, version, every_backend):
    settings = version / "settings/backends.conf"
    job.pmtap("list", "-c", settings, "interval")
    (job.dir / "more.conf").write_text(settings.read_text() + "no_such_key = 1\n")
    job.pmtap("list", "-c", "more.conf", "interval", status=1)


def test_the_keys_of_the_core(job, version, perf):
    shutil.copytree(BUILD / "lib/pmtap", job.dir / "more plugins", symlinks=True,
                    ignore=lambda _, names: set(names) - {"cpu.so", "system.so"})
    source = version / "programs/client.c"
    client = frozen.compile_c(job, "client", version / "include", source, *frozen.SHARED)
    assert job.run(client, version / "settings/core.conf").stderr == ""
    process = job.process()
    assert (process["run"], process["steps"]["count"]) == ("run #1 $HOME", 3)
    assert {"page-faults", "task-clock"} <= regions(process)["outer"]["metrics"].keys()
    assert "backend.system" in process["properties"]


def test_group_files(job, version, perf):
    groups = version / "settings"
    cpu = BUILD / "lib/pmtap/cpu.so"
    job.script("begin a; names 100; end a", backends=cpu, cpu_groups=groups / "every-key.group")
    row = regions(job.process())["a"]
    faults = row["metrics"]["page-faults"]["value"]
    assert row["formulas"]["arithmetic"]["value"] == 3 * faults + 0.5
    assert row["formulas"]["filled"]["value"] == 90
    result = job.script("pairs 1", backends=cpu, cpu_groups=groups / "absent.group")
    assert "this CPU has no such events" in result.stderr


def test_the_variables_and_their_order(job, version):
    """Each source beats the one before it, and a backend's keys are variables too."""
    source = version / "programs/client.c"
    client = frozen.compile_c(job, "client", version / "include", source, *frozen.SHARED)
    variables = {"PMTAP_BACKENDS": "system", "PMTAP_SYSTEM_INTERVAL": "7ms"}
    for name in "PMTAP_SITE_CONFIG", "PMTAP_CONFIG", "PMTAP_RUN_ID":
        (job.dir / name).write_text(f"run_id = {name}\n")
        variables[name] = name
        job.run(client, env={**variables, "PMTAP_OUTPUT": job.out})
        process = job.process()
        assert (process["run"], process["properties"]["config.system_interval"]) == (name, "7ms")
        shutil.rmtree(job.out)


def test_the_names_in_build_and_job_scripts(job, version, every_backend):
    for name in "amd", "ascend", "cpu", "nvidia", "papi", "sample", "system", "topology":
        symbols = job.run("nm", BUILD / f"lib/libpmtap-{name}.a").stdout
        assert f" T pmtap_plugin_{name}\n" in symbols
    for name in "rocm", "ascend":  # the manual has users load these by their paths
        assert (BUILD / f"lib/pmtap/hooks/{name}.so").is_file()
