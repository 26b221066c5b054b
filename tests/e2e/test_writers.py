"""Many processes with one output directory: their files, ranks and runs."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from adversity import SCRIPT, preload, without
from harness import SANITIZE, calls

TINY = {"buffer_size": "16K", "max_threads": 1, "max_paths": 16, "max_names": 16}


def slurm(rank, size, step=3):
    """What srun sets. SLURM_NTASKS may still be that of the whole allocation."""
    return {
        "SLURM_JOB_ID": 77,
        "SLURM_STEP_ID": step,
        "SLURM_STEPID": step,
        "SLURM_PROCID": rank,
        "SLURM_STEP_NUM_TASKS": size,
        "SLURM_NTASKS": 64,
        "SLURMD_NODENAME": "n1",
    }


def torchrun(rank, size, run_id="none"):
    return {"RANK": rank, "LOCAL_RANK": 0, "WORLD_SIZE": size, "TORCHELASTIC_RUN_ID": run_id}


def pmix(rank, namespace="n1-9@1"):
    return {"PMIX_RANK": rank, "PMIX_NAMESPACE": namespace}


def open_mpi(rank, size):
    return {"OMPI_COMM_WORLD_RANK": rank, "OMPI_COMM_WORLD_SIZE": size, **pmix(rank)}


def pmi(rank, size):
    return {"PMI_RANK": rank, "PMI_SIZE": size}


BATCH_SCRIPT = {"SLURM_JOB_ID": 77, "SLURM_PROCID": 0, "SLURM_NTASKS": 64, "SLURMD_NODENAME": "n1"}
INTERACTIVE_STEP = 4294967290

# The variables, and the rank, size and run id that they mean.
LAUNCHES = {
    "none": ({}, None, None, None),
    "srun": (slurm(5, 8), 5, 8, "slurm:77.3"),
    "srun of one task": (slurm(0, 1), 0, 1, None),
    "srun with PMI-2": ({**slurm(5, 8), **pmi(5, 8)}, 5, 8, "slurm:77.3"),
    "srun with PMIx": ({**slurm(5, 8), **pmix(5, "slurm.pmix.77.3")}, 5, 8, "pmix:slurm.pmix.77.3"),
    "sbatch": (BATCH_SCRIPT, None, None, None),
    "salloc": (slurm(0, 1, INTERACTIVE_STEP), None, None, None),
    "Open MPI": (open_mpi(2, 4), 2, 4, "pmix:n1-9@1"),
    "Open MPI in sbatch": ({**BATCH_SCRIPT, **open_mpi(2, 4)}, 2, 4, "pmix:n1-9@1"),
    "Open MPI over srun": ({**slurm(0, 2), **open_mpi(9, 12)}, 9, 12, "pmix:n1-9@1"),
    "Open MPI in a pod": ({"RANK": 0, "WORLD_SIZE": 1, **open_mpi(2, 4)}, 2, 4, "pmix:n1-9@1"),
    "prterun": (pmix(2), 2, None, "pmix:n1-9@1"),
    "Hydra": (pmi(1, 2), 1, 2, None),
    "Hydra over srun": ({**slurm(1, 2), **pmi(6, 8)}, 6, 8, "slurm:77.3"),
    "torchrun": (torchrun(3, 4), 3, 4, None),
    "torchrun with an id": (torchrun(3, 4, "a-b"), 3, 4, "torchrun:a-b"),
    "torchrun in srun": ({**slurm(1, 2), **torchrun(9, 16)}, 9, 16, "slurm:77.3"),
    "torchrun in mpirun": ({**open_mpi(1, 2), **torchrun(9, 16)}, 9, 16, "pmix:n1-9@1"),
    "RANK alone": ({"RANK": 3}, 3, None, None),
    "RANK in srun": ({**slurm(1, 2), "RANK": 9, "WORLD_SIZE": 16}, 9, 16, "slurm:77.3"),
    "RANK copied from srun": ({**slurm(1, 2), "RANK": 1}, 1, 2, "slurm:77.3"),
    "RANK of another meaning": ({**slurm(1, 2), "RANK": "admiral"}, 1, 2, "slurm:77.3"),
    "a negative rank": (torchrun(-1, 4), None, None, None),
    "a rank too large": (torchrun(2**32 + 1, 4), None, None, None),
    "a size too small": (torchrun(4, 4), 4, None, None),
    "the run_id setting": ({**slurm(5, 8), "PMTAP_RUN_ID": "mine"}, 5, 8, "mine"),
}


def identity(process):
    return process["rank"], process["size"], process["properties"].get("run_id")


@pytest.mark.parametrize("launch", LAUNCHES)
def test_rank_size_and_run_come_from_the_launcher(job, launch):
    variables, *expected = LAUNCHES[launch]
    job.record("life_script", "work=1", env=variables)
    assert identity(job.process()) == tuple(expected)


@pytest.mark.parametrize(
    "words, rank, size",
    [
        ("rank=6/7 work=1", 6, 7),
        ("work=1 flush rank=6/7", 6, 7),
        ("work=1 rank=6/7 _exit", 6, 7),
        ("work=1 rank=6/0", 6, None),
        ("work=1 rank=7/7 rank=-1/7 rank=0/-1", 1, 2),
    ],
)
def test_set_rank_beats_the_launcher(job, words, rank, size):
    job.record("life_script", *words.split(), env=pmi(1, 2))
    assert identity(job.process())[:2] == (rank, size)


def start_together(job, environments, prefix=()):
    """Each process makes one call more than the last, and none before all are there."""
    reading, writing = os.pipe()
    command = (*prefix, SCRIPT, "wait")
    processes = [
        job.start(*command, f"work={n}", env=job.settings(env, **TINY), stdin=reading)
        for n, env in enumerate(environments, 1)
    ]
    for process in processes:
        assert process.stdout.readline() == "ready\n"
    os.close(writing)
    os.close(reading)
    for process in processes:
        assert (process.stderr.read(), process.wait()) == ("", 0)
    reported = sorted(job.report("--run", "all")["processes"], key=lambda p: calls(p)["work"])
    assert [calls(each)["work"] for each in reported] == list(range(1, len(processes) + 1))
    assert {each["ended"] for each in reported} == {"clean"}
    assert len(job.recordings()) == len(processes) and not list(job.arenas.iterdir())
    return reported


@pytest.mark.parametrize("variable", ["SLURM_PROCID", "RANK", None])
def test_sixteen_processes_of_one_job(job, variable):
    environments = [{"SLURM_JOB_ID": 77, **({variable: n} if variable else {})} for n in range(16)]
    ranks = [each["rank"] for each in start_together(job, environments)]
    assert ranks == (list(range(16)) if variable else [None] * 16)


def test_processes_that_race_to_make_the_directory(job):
    job.out = job.dir / "a/b/c"
    start_together(job, [{}] * 64)


@pytest.mark.parametrize("denied", [(), ("getrandom",)], ids=str)
def test_the_same_host_pid_rank_and_instant(job, denied):
    twins = start_together(job, [preload("disk_twins", RANK=0)] * 16, without(*denied))
    assert len({(each["host"], each["pid"]) for each in twins}) == 1


def test_containers_whose_first_processes_record(job):
    container = ("unshare", "-Urpf", "--mount-proc")
    if subprocess.run(["env", *container, "true"], stderr=subprocess.DEVNULL).returncode:
        pytest.skip("needs user namespaces")
    processes = start_together(job, [{}] * 4, container)
    assert {each["pid"] for each in processes} == {1}
    assert len({each["run"] for each in processes}) == 4


def test_steps_that_share_a_directory_are_not_summed(job):
    for step in (0, 1):
        for rank in (0, 1):
            job.record("life_script", f"work={step + 1}", env=slurm(rank, 2, step))
    report = job.report()
    assert [calls(each) for each in report["processes"]] == [{"work": 2}] * 2
    assert any("--run" in warning for warning in report["warnings"])
    assert len(job.report("--run", "all")["runs"]) == 2


def test_the_report_names_the_ranks_that_left_no_recording(job):
    size = 32 if SANITIZE else 512

    def record(rank):
        env = job.environment(**job.settings(slurm(rank, size), **TINY))
        subprocess.run([SCRIPT, "work=1"], env=env, check=True)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(record, set(range(size)) - {7, 20}))
    result = job.pmtap("report", job.out)
    assert f"{size - 2} of {size} ranks" in result.stdout
    assert "missing: 7,20" in result.stdout + result.stderr
