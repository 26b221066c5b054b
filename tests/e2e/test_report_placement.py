"""The report's placement and its warnings, on recordings written from docs/format.md."""

import pytest
from recording import ACTIVITY, KERNEL, START_NS, Recording, attributes

MS = 10**6
# Two packages of four cores. CPU N + 8 is the other hyperthread of core N.
MACHINE = {
    "model": "Acme 9",
    "memory": str(64 << 30),
    "caches": f"3:2:{64 << 20}",
    "packages": "0-3,8-11*2+4",
    "numa": "0=0-3,8-11 1=4-7,12-15",
    "cores": "0,8*8+1",
}
GPUS = {"0000:1a:00.0": "0", "0000:9a:00.0": "1", "0000:ff:00.0": ""}


class Process(Recording):
    """Lives for 1000 ms. MAIN in a page of bindings stands for its pid."""

    def __init__(self, rank=None, size=0, machine=MACHINE, **properties):
        super().__init__(rank, size, run_id="job", **properties)
        self.region("main")
        for address, package in GPUS.items() if machine else ():
            self.describe("accelerator", address, package=package, numa=package or "0-1")
        if machine:
            self.describe("machine", "machine", **machine)

    def describe(self, kind, name, **facts):
        self.define(6, "topology", kind, name, 0, *attributes(facts))
        return self

    def bind(self, threads, ms=0):
        threads = threads.replace("MAIN", str(self.pid))
        return self.describe("bindings", "", since=str(START_NS + ms * MS), threads=threads)

    def gpu(self, pci, runs_work=False):
        device = self.device(f"GPU {pci[-7:-5]}", pci=pci)
        if runs_work:
            self.tally(ACTIVITY, "k", [10], track=self.track("stream", device), category=KERNEL)
        return self


def ranks(*bindings, load=100):
    size = len(bindings)
    return [Process(rank, size).bind(f"MAIN={load}@{cpus}") for rank, cpus in enumerate(bindings)]


def warnings(job, processes, *arguments):
    for process in processes:
        process.write(job.out)
    return job.report(*arguments)["warnings"]


def section(job, *arguments):
    text = job.pmtap("report", *arguments, job.out, env={"COLUMNS": 200}).stdout
    return text.split("\nPlacement\n")[1].split("\n\n")[0].splitlines()


@pytest.mark.parametrize(
    "bindings, start",
    [
        (["0", "1", "2,10", "4-7"], None),
        (["0-15"] * 16, None),
        ([str(cpu) for cpu in range(16)], None),
        (["0-1", "1-2", "0-2"], None),
        (["0", "3", "3", "0-15"], "ranks 1-2 shared core 3 (CPU 3) of node1 for 100% of the run"),
        (["0-1", "0", "1"], "ranks 0-2 shared cores 0-1 (CPUs 0-1)"),
        (["0-1", "0-1", "1-2", "1-2"], "ranks 0-3 shared cores 0-2 (CPUs 0-2)"),
        (["0", "1", "9"], "ranks 1-2 shared the hyperthreads of core 1 (CPUs 1,9)"),
        (["2,10", "2,10", "0-15"], "ranks 0-1 shared the hyperthreads of core 2 (CPUs 2,10)"),
        (["0-15"] * 17, "ranks 0-16 shared cores 0-7 (CPUs 0-15) of node1 for 100% of the run (th"),
    ],
)
@pytest.mark.parametrize("load", [0, 100])
def test_ranks_with_too_few_cores(job, bindings, start, load):
    found = warnings(job, ranks(*bindings, load=load))
    assert [each[: len(start or "")] for each in found] == ([start] if start else [])


@pytest.mark.parametrize(
    "pages, start",
    [
        ({0: "MAIN=100@0 7=100@0"}, "2 busy threads (tids MAIN, 7) of rank 0 shared core 0"),
        ({0: "MAIN=100@0 7=100@8"}, "2 busy threads (tids MAIN, 7) of rank 0 shared the hyper"),
        ({0: "MAIN=90@0 7=100@0 8=100@0", 200: "MAIN=0"}, "2 busy threads (tids 7, 8) of rank 0"),
        ({0: "MAIN=100@0 7=3@0 8=5@0"}, None),
        ({0: "MAIN=34@0 7=35@0 8=33@0"}, None),
        ({0: "MAIN=0@0 7=100@0", 500: "7 8=100@0"}, None),
        ({0: "MAIN=100@0 7=0@0", 500: "MAIN=0 7=100"}, None),
        ({0: "MAIN=100@0 7=100@0", 50: "7=100@1"}, None),
        (
            {0: "MAIN=0@0-1 7=100@0 8=100@1", 700: "8=100@0"},
            "2 busy threads (tids 7, 8) of rank 0 shared core 0 (CPU 0) of node1 for 30% of",
        ),
    ],
)
def test_threads_with_too_few_cores(job, pages, start):
    process = Process(0, 1)
    for ms, threads in pages.items():
        process.bind(threads, ms)
    start = start and start.replace("MAIN", str(process.pid))
    found = warnings(job, [process])
    assert [each[: len(start or "")] for each in found] == ([start] if start else [])


def test_ranks_apart_in_time_or_host_and_idle_helpers_share_nothing(job):
    early = Process(0, 3, ticks=500 * MS).bind("MAIN=100@0")
    late = Process(1, 3).bind("MAIN=100@0", 500)
    elsewhere = Process(2, 3, host="node2").bind("MAIN=100@0")
    assert warnings(job, [early, late, elsewhere, Process().bind("MAIN=1@0")]) == []


def test_nothing_is_assumed_after_the_record_was_cut(job):
    process = Process().bind("MAIN=100@0 7=100@0")
    process.describe("bindings", "", since=str(START_NS + 50 * MS), cut="1")
    assert warnings(job, [process, Process().bind("MAIN=100@1")]) == []


def test_ranks_that_are_left_out_may_be_using_the_other_cores(job):
    assert len(warnings(job, ranks("0", "8", "1"))) == 1
    assert job.report("--rank", "0-1")["warnings"] == []


def test_one_process_of_a_host_is_enough_for_its_machine(job):
    both = [Process(0, 2, machine=None).bind("MAIN=9@5"), Process(1, 2).bind("MAIN=9@0-15")]
    assert warnings(job, [both[0].gpu("00000000:9A:00.0"), both[1]]) == []
    assert section(job) == [
        "  node1: Acme 9; 2 packages, 2 NUMA nodes, 8 cores, 16 CPUs, 64 GiB, 3 accelerators; "
        "L3 2 x 32 MiB",
        "  rank 0: CPU 5 (core 5, NUMA node 1, package 1); GPU 9A near NUMA node 1 of package 1",
        "  rank 1: not bound",
    ]


@pytest.mark.parametrize(
    "cpus, gpus, said",
    [
        ("0", {"00000000:9A:00.0": True, "00000000:1A:00.0": False}, "but drives GPU 9A"),
        ("0", {"00000000:9A:00.0": False}, "but its only device is GPU 9A"),
        ("0", {"00000000:9A:00.0": False, "00000000:1A:00.0": True}, None),
        ("0", {"00000000:9A:00.0": False, "00000000:1A:00.0": False}, None),
        ("3-4", {"00000000:9A:00.0": True}, None),
        ("0", {"00000001:9A:00.0": True}, None),
        ("0", {"00000000:FF:00.0": True}, None),
    ],
)
def test_far_devices(job, cpus, gpus, said):
    (process,) = ranks(cpus)
    for pci, runs_work in gpus.items():
        process.gpu(pci, runs_work)
    whole = (
        f"rank 0 is bound to package 0 (CPU 0) of node1, {said}, which is near NUMA node 1 of "
        "package 1 (bind each process near its device, here to CPUs 4-7,12-15, or give it a nearer "
        "one, as with srun --gpu-bind=closest)"
    )
    assert warnings(job, [process]) == ([whole] if said else [])


def test_a_rank_that_was_traced_and_ran_nothing_is_not_far(job):
    idle, working = ranks("0", "4")
    assert warnings(job, [idle.gpu("0:9a:0.0"), working.gpu("0:9a:0.0", True)]) == []


def test_a_process_is_where_it_pinned_itself(job):
    process = Process(0, 1).bind("MAIN=100@0-15 7=50@0-15").bind("7", 10).bind("MAIN=100@1", 20)
    assert "is bound to package 0 (CPU 1)" in warnings(job, [process.gpu("0:9a:0.0", True)])[0]


def test_512_ranks_take_a_few_lines(job):
    processes = []
    for rank in range(512):
        host, core = divmod(rank, 8)
        memory = str((64 if host else 128) * 2**30 - host * 4096)
        process = Process(rank, 512, {**MACHINE, "memory": memory} if not core else None,
                          host=f"n{host}")
        processes.append(process.bind(f"MAIN=100@{core} 7={100 * (rank % 2)}@{core}"))
    (warning,) = warnings(job, processes)
    assert "255 more such cases, in ranks 3,5,7" in warning and len(warning) < 450
    assert [line.split(":")[0] for line in section(job)[:2]] == ["  n0", "  n1, n2, n3 and 60 more"]
    assert section(job)[2:] == ["  ranks 0-511: each on 1 core of 1 NUMA node"]
    assert len(section(job, "--all")) > 512


@pytest.mark.parametrize(
    "bad",
    ["", "x", "9-1", "0-9:0", "2048", "0*99999+1", "0*2+99999", "0*3+2000", "9" * 30, "\x1b[H"],
)
def test_malformed_descriptions_are_harmless(job, bad):
    processes = [
        Process(machine={**MACHINE, key: bad}, host=f"{key}\x1b").gpu(bad).gpu("0:9a:0.0", True)
        .bind(f"MAIN=100@0 7=100@0 8=100@99 9=100@99 {bad} 5={bad} 6=1@{bad}")
        for key in MACHINE
    ]
    assert warnings(job, processes)
    assert "\x1b" not in job.pmtap("report", job.out).stdout
