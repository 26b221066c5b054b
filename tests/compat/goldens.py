"""The runs that become a version's golden recordings. Each records into job.out."""

import lzma
import shutil

import fake_cuda
import frozen
import mpi_jobs
import second_reader
from harness import BUILD, PMTAP, fake
from vendor_csv import dispatch, save

RECIPES = {}
SMALL = {"max_threads": 4, "max_paths": 64, "max_names": 64}


def recipe(function):
    RECIPES[function.__name__] = function
    return function


def _compile(job, version, name):
    source = version / f"programs/{name}.c"
    return frozen.compile_c(job, name, version / "include", source, *frozen.STATIC)


def _run(job, *words, **options):
    return job.run(PMTAP, "run", "-q", "-o", job.out, *words, **options)


@recipe
def client(job, version):
    plugin = frozen.compile_plugin(job, version, version / "include")
    _run(job, "-s", f"backends={plugin}", "--", _compile(job, version, "client"))


@recipe
def sink(job, version):
    job.out.mkdir()
    job.run(_compile(job, version, "client"), "embedded")


@recipe
def hook(job, version):
    job.run(_compile(job, version, "hook"), env=job.settings())


@recipe
def few(job, version):
    job.script("begin main; pairs 2; end main")


@recipe
def many(job, version):
    """Several blocks, some written in parts."""
    job.script("begin main; pairs 500; flush; pairs 500; flush; pairs 200; end main")


@recipe
def threads(job, version):
    job.script("""begin main; tag_str who a%22b%FF; context; span_begin flight; count bytes 1.5
        on 1; begin_in team; mock work 700; begin main; end main; end team; span_end
        on 2; begin_in team; mock work 300; end team; join 1; join 2
        on 3; begin later; begin crossed; end later; end stray; nulls
        on 0; mock percent_off 75; begin shared; mock work 400; end shared
        gauge level -2; gauge level 8; span_begin endless; fork_pairs 3; begin open
        """.strip().replace("\n", ";"), backends=fake("mock"))


@recipe
def schedule(job, version):
    """Thread 1 sleeps through the windows."""
    step = "; begin work; tag_int n 1; end work; step"
    job.script("on 1; begin idle; on 0; begin main; span_begin long" + step * 8 + "; span_end",
               backends=fake("mock"), schedule_skip_first=1, schedule_warmup=1, schedule_active=2)


@recipe
def dropped(job, version):
    job.script("begin main; pairs 3000; flush; pairs 5; names 12; end main", buffer_size="1K",
               max_threads=1, max_paths=8)


@recipe
def stalled(job, version):
    for pairs in range(1000, 20000, 500):
        job.script(f"pairs {pairs}", buffer_size="1K", when_full="wait", max_threads=1)
        if "stalls" in job.process()["losses"]:
            return
        shutil.rmtree(job.out)


@recipe
def deferred(job, version):
    job.script("begin main; pairs 3; begin long; spin 300000; end long; begin open; flush; kill",
               timeline_min_duration="200ms", status=-9)
    job.pmtap("recover", job.out)


@recipe
def arena(job, version):
    job.script("begin main; pairs 5; flush; pairs 7; count items 3; begin hung; kill",
               backends=fake("mock"), buffer_size="32K", status=-9, **SMALL)
    (left,) = job.arenas.iterdir()
    (job.out / "arena.xz").write_bytes(lzma.compress(left.read_bytes()))


@recipe
def killed(job, version):
    arena(job, version)
    (job.out / "arena.xz").unlink()
    job.pmtap("recover", job.out)


@recipe
def counters(job, version):
    group = shutil.copy(version / "settings/every-key.group", job.dir)
    job.script("begin main; begin names; names 3; spin 20000; end names; flush; step; end main",
               backends="cpu,system,topology", cpu_groups=group)
    shutil.copy(version / "settings/node.ceilings", job.out)


@recipe
def devices(job, version):
    work = "begin solve; kernel _Z4axpyPd 1000 2000; copy - 50 999; memset - 20 64; end solve"
    fake_cuda.run(job, f"repeat 4; {work}; step", nvidia_activity="on", nvidia_counters="kernel",
                  nvidia_groups="roofline")


@recipe
def mpi(job, version):
    family = mpi_jobs.find("mpich")
    family.record(job, 2, BUILD / "examples/mpich/mpi_nbody", 200, 4)


@recipe
def io(job, version):
    (job.dir / "input").write_bytes(bytes(10000))
    _run(job, "--hook", "io", "-s", "backends=none", "-s", "short_commands=on", "--",
         "dd", "if=input", "of=output", "bs=4096", "status=none")


@recipe
def stacks(job, version):
    _run(job, "--hook", "sample", "-s", "backends=none", "--",
         BUILD / "tests/sampling/sampled_regions", "split", 100)


@recipe
def imported(job, version):
    job.pmtap("import", "-o", job.out, frozen.write_kernels(job.dir / "kernels.csv"))


@recipe
def joined(job, version):
    job.script("begin main; spin 3000; end main")
    (process,) = second_reader.processes(job.out)
    (main,) = process.nodes.values()
    begin = process.time_ns(main.last) - 2_000_000
    row = {**dispatch(1, PID=process.head.pid, SQ_WAVES=3), "Start_Timestamp": begin,
           "End_Timestamp": begin + 1000}
    job.pmtap("import", "--into", job.out, save(job.dir / "kernels.csv", [row]))
