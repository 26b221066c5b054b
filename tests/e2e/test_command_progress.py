"""Long work shows a bar on a terminal only. A fake clock makes all work long."""

import contextlib
import fcntl
import os
import re
import signal
import struct
import subprocess
import termios
import tty

import pytest
from adversity import preload
from command_lines import write_job, write_table
from harness import PMTAP

ERASE = "\r\033[K"
BAR = re.compile(r"\r(?:\[[#-]+\] )? *(\d+)% ([a-z ]*)\033\[K")


def on_terminal(job, line, status=0, columns=80, term="xterm", is_foreground=True, **streams):
    """All that the command writes to its terminal."""
    master, terminal = os.openpty()
    tty.setraw(terminal)
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    process = job.start(
        *(PMTAP, *line.split()),
        env=preload("hasty_clock", TERM=term),
        start_new_session=True,
        preexec_fn=lambda: is_foreground and fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        **{"stdin": terminal, "stdout": terminal, "stderr": terminal, **streams},
    )
    os.close(terminal)
    written = b""
    with open(master, "rb", buffering=0) as screen, contextlib.suppress(OSError):
        while piece := screen.read(4096):
            written += piece
    assert process.wait() == status, written
    return written.decode()


def without_bars(written):
    """Fails unless each bar starts on an empty line, and is erased before anything else."""
    rest = re.sub(rf"(?:^|(?<=\n))(?:(?:{BAR.pattern})+{re.escape(ERASE)})+", "", written)
    assert "\033[K" not in rest
    return rest


def percentages(written, label):
    return [int(percent) for percent, each in BAR.findall(written) if each == label]


@pytest.mark.parametrize(
    "line, label",
    [
        ("report out", "reading processes"),
        ("report out", "reading messages"),
        ("report --format json -o file out", "reading processes"),
        ("replay out", "preparing the replay"),
        ("recover out", "finding recordings"),
    ],
)
def test_the_bar_fills_and_then_gives_way_to_the_result(job, line, label):
    write_job(job.out)
    written = on_terminal(job, line)
    shown = percentages(written, label)
    assert shown == sorted(shown) and {25, 50, 75, 100} <= set(shown)
    piped = job.pmtap(*line.split(), env=preload("hasty_clock", TERM="xterm", COLUMNS=80))
    assert "\r" not in piped.stderr
    assert without_bars(written).split() == (piped.stdout + piped.stderr).split()


@pytest.mark.parametrize(
    "line",
    [
        "export -o trace out",
        "export --format folded out",
        "export --format otf2 -o archive out",
        "diff out out",
    ],
)
def test_other_commands_show_their_own_work(job, line):
    write_job(job.out)
    written = on_terminal(job, line)
    assert {label for _, label in BAR.findall(written)} - {"finding recordings", "recovering"}
    without_bars(written)


def test_import_goes_by_bytes(job, libcsv):
    write_table(job.dir / "a.csv", dispatches=2100)
    written = on_terminal(job, "import -o out a.csv")
    assert any(40 < percent < 60 for percent in percentages(written, "reading a table"))
    assert without_bars(written).endswith("-imported.pmtap\n")


def test_recover_goes_by_arenas(job):
    for _ in range(2):
        job.record("recover_victim", "kill", status=-signal.SIGKILL)
    written = on_terminal(job, "recover")
    assert {50, 100} <= set(percentages(written, "recovering"))
    assert without_bars(written).count("-recovered.pmtap\n") == 2


@pytest.mark.parametrize("form", ["json", "csv"])
def test_a_result_that_streams_to_the_terminal_is_not_drawn_over(job, form):
    write_job(job.out)
    written = on_terminal(job, f"report --format {form} out")
    assert without_bars(written) == job.pmtap("report", "--format", form, "out").stdout


def test_an_error_gets_a_clean_line(job):
    write_job(job.out)
    written = on_terminal(job, "replay --balance nothing out", status=1)
    assert BAR.search(written) and without_bars(written).startswith("pmtap: there is no region")


@pytest.mark.parametrize("columns", [12, 40])
def test_the_bar_fits_a_narrow_terminal(job, columns):
    write_job(job.out)
    bars = re.findall(r"\r([^\r]+)\033\[K", on_terminal(job, "report -o file out", columns=columns))
    assert max(map(len, bars)) == columns - 1


@pytest.mark.parametrize(
    "setting",
    [{"stdout": subprocess.PIPE}, {"term": "dumb"}, {"term": None}, {"is_foreground": False}],
    ids=["in a pipe", "dumb", "no TERM", "not its own terminal"],
)
def test_no_bar_where_it_would_be_in_the_way(job, setting):
    write_job(job.out)
    assert on_terminal(job, "report -o file out", **setting) == ""
