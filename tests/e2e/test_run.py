"""pmtap run: its checks, what it hands to the program, and what it says afterwards."""

import os
import shutil
import subprocess

import pytest
from harness import BUILD, PMTAP, ROOT, calls, program, require

VICTIM = program("recover_victim")
WHOLE_RUN = {"main": 1, "main/work": 100, "main/stuck": 1}


def run(job, *arguments, **options):
    return job.pmtap("run", "-o", job.out, *arguments, **options)


def exported(job, *arguments, **options):
    lines = job.pmtap("run", *arguments, "--", "env", "-0", **options).stdout.split("\0")
    return dict(line.split("=", 1) for line in lines if line.startswith("PMTAP_"))


def refusal(job, *arguments, **options):
    result = job.pmtap("run", *arguments, "--", "touch", "started", status=1, **options)
    assert not (job.dir / "started").exists()
    assert result.stdout == "" and "the program was not started" in result.stderr
    return result.stderr


def test_a_program_is_recorded_and_summarised(job):
    result = run(job, "-s", "backends=none", "--", VICTIM)
    assert result.stdout == ""
    assert "main" in result.stderr and "pmtap report" in result.stderr
    assert calls(job.process()) == WHOLE_RUN
    assert [path.name for path in job.out.iterdir()] == [job.recordings()[0].name]


def test_the_summary_leaves_out_earlier_runs(job):
    run(job, VICTIM)
    assert "nothing was recorded" in run(job, "true").stderr


def test_the_programs_options_are_its_own(job):
    words = ["", "-o", "--", "--help", "a b", "'\"$x\n", "\udcff"]
    assert run(job, "printf", r"%s\0", *words).stdout.split("\0")[:-1] == words


@pytest.mark.parametrize("arguments", [[], ["--"], ["-x", "true"], ["-o"], ["-c", "", "true"]])
def test_misuse(job, arguments):
    assert "see pmtap run --help" in job.pmtap("run", *arguments, status=2).stderr


def test_a_flag_beats_a_variable_beats_a_file(job):
    (job.dir / "a.conf").write_text("output = file\nbackends = none\n")
    variable = {"PMTAP_OUTPUT": "variable"}
    for winner, flags, env in [
        ("file", [], {}),
        ("variable", [], variable),
        ("flag", ["-o", "flag"], variable),
    ]:
        job.pmtap("run", "-c", "a.conf", *flags, VICTIM, env=env)
        assert len(list((job.dir / winner).iterdir())) == 1


def test_an_empty_flag_beats_the_file(job):
    (job.dir / "a.conf").write_text("run_id = from-the-file\n")
    run(job, "-c", "a.conf", VICTIM)
    assert b"from-the-file" in job.recordings()[0].read_bytes()
    shutil.rmtree(job.out)
    run(job, "-c", "a.conf", "-s", "run_id=", VICTIM)
    assert "from-the-file" not in str(job.report())


def test_paths_are_exported_absolute(job):
    (job.dir / "a.conf").write_text("arena_dir = arenas\nbackends = cpu, ./mine.so\n")
    (job.dir / "site.conf").touch()
    shutil.copy(BUILD / "lib/pmtap/system.so", job.dir / "mine.so")
    (job.dir / "p").symlink_to(BUILD / "lib/pmtap")
    flags = ["-c", "a.conf", "-s", "Schedule.Skip-First=3", "-s", "plugin_path=p:/q"]
    found = exported(job, *flags, env={"PMTAP_ARENA_DIR": None, "PMTAP_SITE_CONFIG": "site.conf"})
    assert len(found.pop("PMTAP_TREE")) == 32
    assert found.pop("PMTAP_RUNNER").isdigit()
    assert found == {
        "PMTAP_CONFIG": f"{job.dir}/a.conf",
        "PMTAP_SITE_CONFIG": f"{job.dir}/site.conf",
        "PMTAP_OUTPUT": f"{job.dir}/pmtap-out",
        "PMTAP_ARENA_DIR": f"{job.dir}/arenas",
        "PMTAP_PLUGIN_PATH": f"{job.dir}/p:/q",
        "PMTAP_BACKENDS": f"cpu,{job.dir}/./mine.so",
        "PMTAP_SCHEDULE_SKIP_FIRST": "3",
    }


def test_each_run_has_its_own_tree(job):
    inherited = {"PMTAP_TREE": "outer"}
    assert len({"outer", *(exported(job, env=inherited)["PMTAP_TREE"] for _ in range(2))}) == 3


def test_plugins_are_found_in_a_moved_prefix(job):
    (job.dir / "bin").mkdir()
    (job.dir / "lib/pmtap").mkdir(parents=True)
    moved = shutil.copy(PMTAP, job.dir / "bin")
    found = job.run(moved, "run", "printenv", "PMTAP_PLUGIN_PATH").stdout
    assert found == f"{job.dir}/lib/pmtap\n"


def test_a_config_from_a_pipe_reaches_the_program(job):
    config = "max_depth = 7\nmax_names = 9\n[schedule]\nwait = 2\n"
    found = exported(job, "-c", "/dev/stdin", input=config, env={"PMTAP_MAX_NAMES": 99})
    assert "PMTAP_CONFIG" not in found
    keys = ["MAX_DEPTH", "MAX_NAMES", "SCHEDULE_WAIT"]
    assert [found[f"PMTAP_{key}"] for key in keys] == ["7", "99", "2"]


@pytest.mark.parametrize(
    "config, expected",
    [
        ("# bufer_size = 1\n\nbufer_size = 8M\n", ["a.conf:3:", "buffer_size"]),
        ("buffer_size = 8M please\n", ["a.conf:1:", "8M please"]),
        ("backends = sytem\n", ["a.conf:1:", "'system'"]),
        ("backends = cpu\n[cpu]\nevents = page-fauls\n", ["a.conf:3:", "page-faults"]),
    ],
)
def test_a_bad_config_is_refused(job, config, expected):
    (job.dir / "a.conf").write_text(config)
    complaint, _ = refusal(job, "-c", "a.conf").splitlines()
    assert all(part in complaint for part in expected)
    assert not (job.dir / "pmtap-out").exists()


@pytest.mark.parametrize(
    "arguments, env, expected",
    [
        (["-c", "missing.conf"], {}, "missing.conf: No such file"),
        (["-s", "timeline"], {}, "KEY=VALUE"),
        (["-s", "when_full=wiat"], {}, "'wait'"),
        (["-s", "output="], {}, "output needs a value"),
        ([], {"PMTAP_BUFFER_SIZE": "big"}, "PMTAP_BUFFER_SIZE"),
    ],
)
def test_a_bad_flag_or_variable_is_refused(job, arguments, env, expected):
    assert expected in refusal(job, *arguments, env=env)


def backend(job, check):
    """Builds a backend whose check is the given statements, and returns the flag for it."""
    source = f"""
        #include <pmtap_plugin.h>
        #include <signal.h>
        #include <stdlib.h>
        static int check(const pmtap_host *host) {{ {check} }}
        const pmtap_backend *pmtap_plugin_entry(uint32_t abi) {{
            static const pmtap_backend table = {{
                .abi_major = PMTAP_ABI_MAJOR, .size = sizeof table, .name = "odd", .check = check}};
            return &table;
        }}"""
    flags = ("-shared", "-fPIC", "-I", ROOT / "include", "-o", "odd.so", "-x", "c", "-")
    job.run(require("cc"), *flags, input=source)
    return "-sbackends=./odd.so"


def test_a_backend_that_cannot_work_refuses_only_a_strict_run(job):
    flag = backend(job, 'host->log(host, PMTAP_E_ABSENT, "no device"); return PMTAP_E_ABSENT;')
    assert run(job, flag, "-q", "true").stderr == ""
    assert "odd: no device" in refusal(job, flag, "-s", "strict=on")


@pytest.mark.parametrize("check, said", [("raise(SIGKILL);", "crashed"), ("exit(0);", "exited")])
def test_a_backend_that_ends_its_process_is_refused(job, check, said):
    assert f"backend odd {said}" in refusal(job, backend(job, check))


def test_what_a_check_does_to_its_process_does_not_reach_the_program(job):
    flag = backend(job, 'return setenv("PMTAP_LEAKED", "1", 1);')
    assert "PMTAP_LEAKED" not in exported(job, flag)


@pytest.mark.parametrize(
    "output, reason",
    [("file/below", "Not a directory"), ("file", "Not a directory"), ("/proc", "")],
)
def test_an_unusable_output_is_refused(job, output, reason):
    (job.dir / "file").touch()
    assert f"{job.dir / output}: {reason}" in refusal(job, "-o", output)


def test_many_runs_create_one_directory_together(job):
    job.out = job.dir / "a/b/c"
    command = (PMTAP, "run", "-o", job.out, "-s", "backends=none", "-s", "buffer_size=64K", VICTIM)
    started = [job.start(*command, stderr=subprocess.DEVNULL) for _ in range(32)]
    assert [each.wait() for each in started] == [0] * 32
    assert len(job.recordings()) == 32


@pytest.mark.parametrize("status", [0, 1, 43, 127, 255])
def test_the_exit_status_is_the_programs(job, status):
    run(job, "sh", "-c", f"exit {status}", status=status)


@pytest.mark.parametrize(
    "name, status, reason",
    [
        ("no-such-program", 127, "command not found"),
        ("./no-such-program", 127, "No such file"),
        ("orphan", 127, "did you mean ./orphan?"),
        ("./orphan", 127, "interpreter"),
        ("./plain", 126, "Permission denied"),
        ("/usr", 126, "is a directory"),
    ],
)
def test_a_program_that_cannot_start(job, name, status, reason):
    (job.dir / "plain").touch()
    (job.dir / "orphan").write_text("#!/no/such/interpreter\n")
    (job.dir / "orphan").chmod(0o755)
    (line,) = run(job, name, status=status, env={"PATH": "/usr/bin:/bin"}).stderr.splitlines()
    assert name in line and reason in line
    assert not job.out.exists()


def test_stdin_and_stdout_are_the_programs(job):
    assert run(job, "cat", input="a\0b\n").stdout == "a\0b\n"


def test_a_pipe_ends_when_the_program_closes_it(job):
    started = job.start(PMTAP, "run", "sh", "-c", "exec >&-; read line; exit 5")
    assert started.stdout.read() == ""
    started.stdin.close()
    assert started.wait() == 5


@pytest.mark.parametrize("redirection", ["", "7</dev/null", "<&- 2>&-"])
def test_descriptors_are_neither_added_nor_lost(job, redirection):
    script = f'exec "$@" ls /proc/self/fd {redirection}'
    direct = job.run("sh", "-c", script, "sh").stdout
    assert job.run("sh", "-c", script, "sh", PMTAP, "run").stdout == direct


def test_affinity_and_environment_are_untouched(job):
    cpu = max(os.sched_getaffinity(0))
    env = {"LD_PRELOAD": "libm.so.6", "ASAN_OPTIONS": "verify_asan_link_order=0"}
    script = "grep Cpus_allowed_list /proc/self/status; env | grep -v ^PMTAP_ | sort"
    options = {"env": env, "preexec_fn": lambda: os.sched_setaffinity(0, {cpu})}
    seen = run(job, "-s", "backends=cpu,system", "sh", "-c", script, **options).stdout
    assert f"Cpus_allowed_list:\t{cpu}\n" in seen and "LD_PRELOAD=libm.so.6\n" in seen
    assert seen == job.run("sh", "-c", script, **options).stdout


@pytest.mark.parametrize(
    "command, why, advice",
    [
        (["echo"], "echo does not link pmtap", "PMTAP_BEGIN"),
        (["./script"], "./script is a script", "PMTAP_* variables"),
        ([VICTIM, "nothing"], "ended before its first PMTAP_BEGIN", "gets that far"),
    ],
)
def test_recording_nothing_is_explained(job, command, why, advice):
    (job.dir / "script").write_text("true\n")
    (job.dir / "script").chmod(0o755)
    stderr = run(job, *command).stderr
    assert "nothing was recorded" in stderr and why in stderr and advice in stderr
    assert not job.out.exists()


@pytest.mark.parametrize(
    "rank, size",
    [
        ("RANK", "WORLD_SIZE"),
        ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
        ("PMI_RANK", "PMI_SIZE"),
    ],
)
def test_only_the_first_rank_speaks(job, rank, size):
    for command in ([VICTIM], ["true"]):
        assert run(job, "-s", "backends=none", *command, env={rank: 3, size: 4}).stderr == ""
    assert "pmtap report" in run(job, VICTIM, env={rank: 0, size: 4}).stderr


def test_quiet(job):
    assert run(job, "-q", "-s", "backends=none", VICTIM).stderr == ""
    assert calls(job.process()) == WHOLE_RUN


def test_a_closed_stderr_does_not_change_the_status(job):
    started = job.start(PMTAP, "run", "sh", "-c", "read line; exit 6")
    started.stderr.close()
    started.stdin.close()
    assert started.wait() == 6


def test_a_piped_site_file_stays_the_weakest(job):
    (job.dir / "my.conf").write_text("max_depth = 5\n")
    site, env = "max_depth = 9\nmax_paths = 7\n", {"PMTAP_SITE_CONFIG": "/dev/stdin"}
    seen = job.pmtap("run", "-q", "-c", "my.conf", "env", input=site, env=env).stdout
    assert "PMTAP_MAX_PATHS=7" in seen and "PMTAP_MAX_DEPTH" not in seen
