"""What all commands do alike: help, typos, and output that is whole or absent."""

import itertools
import os
import re
import resource
import shlex

import pytest
from command_lines import COMMANDS, examples_in, help_of, options_in, write_job, write_table
from harness import BUILD, PMTAP, fake, plain_build_only, program
from vendor_csv import obey_modes_even_as_root


def test_the_overview_lists_every_command(job):
    text = help_of()
    assert re.findall(r"^  ([a-z-]+)  ", text, re.MULTILINE) == COMMANDS
    assert job.pmtap("help").stdout == job.pmtap(status=2).stderr == text
    assert job.pmtap("help", "replay").stdout == help_of("replay")


@plain_build_only  # it starts the command many times
@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_that_parse(job, command):
    text = help_of(command)
    assert text.startswith(f"Usage: pmtap {command}") and examples_in(text)
    assert all(len(line) <= 80 for line in text.splitlines() if "$ " not in line)
    for line in examples_in(text):
        words = shlex.split(line)
        words = words[words.index("pmtap") + 1:]
        own = itertools.takewhile(lambda word: word not in ("--", "&&", "|"), words)
        assert job.pmtap(*own, "--help").stdout.startswith(f"Usage: pmtap {words[0]}")


@plain_build_only  # it starts the command many times
@pytest.mark.parametrize("command", ["", "run", "report", "replay", "list", "check-plugin"])
def test_examples_work(job, command):
    (job.dir / "app").symlink_to(program("script"))
    (job.dir / "backend.so").symlink_to(BUILD / "lib/pmtap/system.so")
    write_job(job.dir / "pmtap-out")
    for line in examples_in(help_of(*command.split())):
        words = shlex.split(line)
        if "--hook" in words:  # a hook is optional, and cannot enter a sanitized program
            del words[words.index("--hook"):words.index("--")]
        job.pmtap(*words[words.index("pmtap") + 1:], input="pairs 1\n")


def test_the_example_of_import_works(job, libcsv):
    write_table(job.dir / "counter_collection.csv")
    job.pmtap(*shlex.split(examples_in(help_of("import"))[0])[1:])
    assert "scale" in job.pmtap("report", "runs/a").stdout


@pytest.mark.parametrize(
    "line, meant, status",
    [
        ("reprot out", "report", 2),
        ("help replya", "replay", 2),
        ("dif out", "diff", 2),
        ("diff --format htm out", "html", 2),
        ("--verison", "--version", 2),
        ("report --fromat json out", "--format", 2),
        ("report --form json out", "--format", 2),
        ("report -output x out", "--output", 2),
        ("report --ranks 0 out", "--rank", 2),
        ("export --ranks 0 -o trace out", "--rank", 2),
        ("check-plugin --timeuot=1s x", "--timeout", 2),
        ("doctor --format jsno", "json", 2),
        ("run --hook io,smaple true", "sample", 2),
        ("run -s backends=sytsem true", "system", 1),
        ("doctor sytsem", "system", 1),
        ("run -s bufer_size=1M true", "buffer_size", 1),
        ("run -s backends=system -s system.intreval=1s true", "system.interval", 1),
        ("list system.intreval", "system.interval", 0),
        ("list page-fautls", "page-faults", 0),
        ("run -s cpu.events=page-fautls true", "page-faults", 1),
        ("report --root slove out", "solve", 1),
        ("report --root step/slove out", "step/solve", 1),
        ("export --format folded --root slove out", "solve", 1),
        ("replay --scale slove=2 out", "solve", 1),
        ("diff --metric cals out out", "calls", 1),
    ],
)
def test_a_typo_gets_the_nearest_word(job, line, meant, status):
    write_job(job.out, ranks=2)
    result = job.pmtap(*line.split(), status=status)
    assert f"did you mean '{meant}'?" in " ".join((result.stderr + result.stdout).split())


def test_a_far_word_gets_no_guess(job):
    assert job.pmtap("frobnicate", status=2).stderr == (
        "pmtap: unknown command 'frobnicate' (see pmtap --help)\n"
    )


@plain_build_only  # it starts the command many times
@pytest.mark.parametrize("command", COMMANDS)
def test_no_option_can_be_abbreviated(job, command):
    options = options_in(help_of(command))
    for short in {option[:-1] for option in options} - {*options}:
        assert f"unknown option '{short}'" in job.pmtap(command, short, "x", status=2).stderr


@plain_build_only  # it starts the command many times
def test_a_letter_means_one_thing_and_formats_can_go_to_a_file():
    helps = [help_of(command) for command in COMMANDS]
    pairs = set(re.findall(r"^  -(\w), (--[\w-]+)", "".join(helps), re.MULTILINE))
    assert len(pairs) == len(dict(pairs)) == len({name for _, name in pairs})
    assert all("--output" in options_in(text) for text in helps if "--format" in options_in(text))


def test_options_after_the_program_are_its_own(job):
    assert job.pmtap("run", "-qo", "out", "printf", "%s", "--help").stdout == "--help"


WRITERS = [
    "report out",
    "report --format html out",
    "export --format folded out",
    "export --format chrome out",
    "replay out",
    "diff out out",
    "doctor system",
    "list system",
]


def limit_files():
    resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16))


@pytest.mark.parametrize("line", WRITERS)
def test_a_file_is_whole_or_as_it_was(job, line):
    write_job(job.out, ranks=2)
    target = job.dir / "results/file"
    target.parent.mkdir()
    target.write_text("earlier")
    result = job.pmtap(*line.split(), "-o", target, status=1, preexec_fn=limit_files)
    assert result.stderr.count(f"cannot write {target}: File too large") == 1
    assert (os.listdir(target.parent), target.read_text()) == (["file"], "earlier")
    assert job.pmtap(*line.split(), "-o", target).stdout == ""
    assert os.listdir(target.parent) == ["file"] and len(target.read_bytes()) > 16


def test_a_file_that_cannot_be_replaced_is_not_written_in_place(job):
    write_job(job.out, ranks=2)
    target = job.dir / "results/file"
    target.parent.mkdir()
    target.write_text("earlier")
    target.parent.chmod(0o555)
    result = job.pmtap("report", "-o", target, "out", status=1, preexec_fn=obey_modes_even_as_root)
    target.parent.chmod(0o755)
    assert "Permission denied" in result.stderr and target.read_text() == "earlier"


@pytest.mark.parametrize(
    "line",
    [f"{line} -o -" for line in WRITERS]
    + ["--help", "--version", "run --help", "report -o /dev/stdout out"]
    + [f"check-plugin {shlex.quote(str(fake('mock')))}"],
    ids=lambda line: line.split("/")[0],
)
def test_a_full_or_closed_stdout_fails_once(job, line):
    write_job(job.out, ranks=2)
    for redirection in (">/dev/full", ">&-"):
        result = job.run("sh", "-c", f'"$0" {line} {redirection}', PMTAP, status=1)
        assert result.stderr.count("pmtap: cannot write ") == 1


def test_warnings_stay_out_of_a_file_when_stderr_is_closed(job):
    job.script("pairs 1", run_id="a")
    job.script("pairs 1", run_id="b")
    shown = job.pmtap("report", "--format", "csv", "out")
    job.run("sh", "-c", '"$0" report --format csv -o file out 2>&-', PMTAP)
    assert "warning" in shown.stderr and (job.dir / "file").read_text() == shown.stdout


def test_dev_stdout_adds_to_a_log(job):
    write_job(job.out, ranks=2)
    job.run("sh", "-c", 'echo first >log; "$0" replay -o /dev/stdout out >>log', PMTAP)
    assert (job.dir / "log").read_text() == "first\n" + job.pmtap("replay", "out").stdout


def test_a_file_named_for_another_format_gets_a_warning(job):
    write_job(job.out, ranks=2)
    for line, hint in {
        "report -o run.html": "the .html file will hold text; did you mean --format html?",
        "export -o run.json": "the .json file will hold perfetto; did you mean --format chrome?",
        "report --format text -o run.html": None,
        "report -o run.txt": None,
    }.items():
        stderr = job.pmtap(*line.split(), "out").stderr
        assert hint in stderr if hint else "did you mean" not in stderr
