"""What `--hook io` records of real programs and of tests/programs/file_calls.c."""

import os
import resource
import sys
from pathlib import Path

import pytest
from harness import BUILD, ROOT, calls, plain_build_only, program, regions, require

pytestmark = plain_build_only  # a sanitizer's runtime must come before a preloaded library

HOOK = BUILD / "lib/pmtap/hooks/io.so"
MIB = 1 << 20


def hooked(job, *command, settings=(), **options):
    flags = [word for setting in ("backends=none", *settings) for word in ("-s", setting)]
    return job.pmtap("run", "-q", "--hook", "io", "-o", job.out, *flags, "--", *command, **options)


def scenario(job, *arguments, **options):
    (job.dir / "sub").mkdir()
    hooked(job, program("file_calls"), *arguments, **options)
    return job.process()


def files(job, process):
    prefix = f"{job.dir}/"
    return {file["path"].replace(prefix, ""): file for file in process["files"]}


def moved(job, process):
    return {
        path: (file["bytes_read"], file["bytes_written"])
        for path, file in files(job, process).items()
    }


@pytest.mark.parametrize("engine", ["sync", "psync", "pvsync2"])
def test_fio_moves_4_mib_each_way(job, engine):
    script = Path(__file__).with_name("small.fio")
    hooked(job, require("fio"), "--disk_util=0", script, env={"ENGINE": engine})
    uses = [moved(job, each).get("fio.dat", (0, 0)) for each in job.report()["processes"]]
    assert [sum(way) for way in zip(*uses)] == [4 * MIB, 4 * MIB]


def test_all_forms_of_a_call_add_up_by_file_and_by_region(job):
    process = scenario(job, "posix")
    assert moved(job, process) == {"posix": (63, 4127), "copy": (0, 32)}
    found = regions(process)
    assert found["write/pwrite()"]["bytes_out"] == 6
    assert found["write/pwritev()"]["bytes_out"] == 4112
    assert (found["write()"]["calls"], found["write()"]["bytes_out"]) == (2, 1)
    assert (found["read()"]["calls"], found["read()"]["bytes_in"]) == (2, 3)
    assert found["open()"]["calls"] == 4
    assert found["read()"]["library"] == "io"


def test_stdio_is_exact_and_its_characters_stay_off_the_timeline(job):
    process = scenario(job, "stdio", 50_000)
    size = len("12345 line\nmore\n") + 50_000 + 8192
    assert moved(job, process) == {"stdio": (size, size)}
    assert calls(process)["fputc()"] == 50_000
    assert process["dropped"] == 0
    assert job.recordings()[0].stat().st_size < 100_000


def test_descriptors_are_followed_and_only_files_count(job):
    with open(job.dir / "inherited", "w") as stdout:
        process = scenario(job, "descriptors", stdout=stdout)
    assert moved(job, process) == {"a": (0, 7), "b": (0, 0), "inherited": (0, 8)}
    assert calls(process)["write()"] == 4


def test_a_child_of_vfork_leaves_its_parent_alone(job):
    assert moved(job, scenario(job, "vfork")) == {"a": (0, 1), "b": (0, 2)}


def test_cancelled_and_abandoned_calls_leave_nothing_open(job):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 30, 1 << 30))

    process = scenario(job, "interruptions", preexec_fn=limit_files)
    assert moved(job, process) == {"target": (0, 7)}
    assert calls(process) == {"open()": 1, "write()": 3}


def test_bytes_beneath_another_hooks_call_count_once(job):
    process = scenario(job, "beneath")
    assert moved(job, process) == {"file": (0, 1)}
    assert calls(process) == {"open()": 1, "store": 1, "write()": 1}


def test_pmtaps_own_files_are_not_counted(job):
    process = scenario(job, "stdio", 20_000, settings=["backends=auto", "flush_interval=1ms"])
    assert list(files(job, process)) == ["stdio"]


def test_a_call_before_any_constructor_counts(job):
    assert moved(job, scenario(job, "early")) == {"early": (0, 3)}


@pytest.mark.parametrize("switch, written", [("off", [1, 30_000]), ("on", [1, 30, 30_000])])
def test_a_worker_that_leaves_by_exit_has_its_first_calls_too(job, switch, written):
    (job.dir / "io.conf").write_text(f"short_commands = {switch}\n[io]\nexclude = excluded\n")
    hooked(job, program("file_calls"), "workers", env={"PMTAP_CONFIG": job.dir / "io.conf"})
    processes = sorted(job.report()["processes"], key=lambda each: moved(job, each)["shared"])
    assert [moved(job, each) for each in processes] == [{"shared": (0, n)} for n in written]
    assert [regions(each)["write()"]["bytes_out"] for each in processes] == written


def test_files_past_the_limit_fold_and_totals_survive_a_kill(job):
    settings = ["io.max_files=50", "max_names=64"]
    process = scenario(job, "many", 500, settings=settings, status=None)
    found = moved(job, process)
    assert process["ended"] == "recovered"
    assert 1 < len(found) <= 51
    assert sum(written for _, written in found.values()) == 4 * 500 * 3
    assert found["(other)"][1] >= 4 * 450 * 3
    assert calls(process)["afterwards"] == 1


def test_bytes_that_no_wrapper_sees_are_not_zero(job):
    process = scenario(job, "unseen")
    found = files(job, process)
    assert found["mapped"]["bytes_read"] is None and "mmap" in found["mapped"]["reason"]
    assert found["queued"]["bytes_written"] is None and "aio" in found["queued"]["reason"]
    assert "io_uring" in job.pmtap("report", job.out).stdout


@pytest.mark.parametrize("command", [["cut", "-b1-3"], ["uniq"], ["rev"]])
def test_inline_and_wide_stdio_are_never_zero(job, command):
    (job.dir / "input").write_text("text\n")
    assert hooked(job, *command, "input").stdout == job.run(*command, "input").stdout
    file = files(job, job.process())["input"]
    # Other versions of these programs use calls that are counted.
    assert file["bytes_read"] == 5 or (file["bytes_read"] is None and "stdio" in file["reason"])


def test_the_example(job):
    hooked(job, "sh", ROOT / "examples/files.sh", env={"TMPDIR": job.dir})
    (run,) = job.report()["runs"]
    found = {Path(file["path"]).name: file for file in run["files"]}
    for name, writes in (("large-requests", 4), ("tiny-requests", 20_000)):
        assert [found[name][key] for key in ("bytes_read", "bytes_written")] == [10**6] * 2
        assert found[name]["writes"] == writes


@pytest.mark.parametrize(
    "settings, kept",
    [
        (["io.include=*.dat"], "a.dat d/b.dat d/c1.dat"),
        (["io.include=d"], "d/b.dat d/c1.dat d/e.log"),
        (["io.include=*.dat, *.log", "io.exclude=c[0-9].*,?.log"], "a.dat d/b.dat"),
        (["io.exclude=d/, [!a].txt"], "a.dat a.txt"),
    ],
)
def test_globs_choose_the_files(job, settings, kept):
    (job.dir / "d").mkdir()
    script = "for f in a.dat a.txt z.txt d/b.dat d/c1.dat d/e.log; do echo >$f; done"
    hooked(job, "sh", "-c", script, settings=settings)
    assert sorted(moved(job, job.process())) == kept.split()


def test_a_misspelt_key_is_refused(job):
    result = hooked(job, "true", settings=["io.exlude=x"], status=None)
    assert result.returncode != 0 and "did you mean 'io.exclude'?" in result.stderr


def test_short_commands_leave_nothing(job):
    (job.dir / "input").write_text("text\n")
    script = "for i in $(seq 50); do cat input; done >output"
    hooked(job, "sh", "-c", script)
    assert (job.dir / "output").read_text() == "text\n" * 50
    # On a busy machine, one of them may live long enough to count.
    assert len(job.recordings()) <= 5
    assert not os.listdir(job.arenas)


@pytest.mark.parametrize("switch, recordings", [("off", 0), ("on", 1)])
def test_bash_itself_is_recorded_only_on_request(job, switch, recordings):
    options = ("--hook", "io", "-s", f"short_commands={switch}", "-o", job.out)
    result = job.pmtap("run", *options, "--", "bash", "-c", "echo >file")
    assert len(job.recordings()) == recordings
    assert ("short_commands=on" in result.stderr) == (not recordings)


@pytest.mark.parametrize("switch, omits", [("off", True), ("yes", False)])
def test_the_report_says_when_short_commands_are_left_out(job, switch, omits):
    hooked(job, "sh", "-c", "echo >file", settings=[f"short_commands={switch}"])
    assert job.report()["runs"][0]["io"]["omits_short_commands"] == omits
    assert ("leaves out any short child" in job.pmtap("report", job.out).stdout) == omits


def test_a_long_lived_child_is_recorded_at_its_exit(job):
    code = "os.write(os.open('x', os.O_WRONLY | os.O_CREAT), b'1')"
    code = f"import os, time\nif os.fork(): os.wait()\nelse: {code}; time.sleep(.1); os._exit(0)"
    hooked(job, sys.executable, "-S", "-c", code, settings=["io.include=x"])
    assert {"x": (0, 1)} in [moved(job, each) for each in job.report()["processes"]]


def test_without_a_recording_the_hook_only_passes_calls_on(job):
    job.run(program("file_calls"), "stdio", 1000, env={"LD_PRELOAD": HOOK})
    assert [path.name for path in job.dir.iterdir()] == ["stdio"]
