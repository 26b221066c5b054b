"""What the command's help says of it, and inputs for its examples."""

import re
import subprocess

from harness import PMTAP
from message_recording import collective
from simulated_job import call, simulate, work
from vendor_csv import collection, save

COMMANDS = """run report diff export replay import recover ceilings list doctor check-plugin
""".split()


def help_of(*command):
    return subprocess.check_output([PMTAP, *command, "--help"], text=True)


def options_in(text):
    return re.findall(r"^  (?:-\w, |    )(--[\w-]+)", text, re.MULTILINE)


def examples_in(text):
    return re.findall(r"^    \$ (.*)", text, re.MULTILINE)


def write_job(directory, ranks=4):
    def program(rank):
        for _ in range(3):
            yield work("step/solve", 100 * (rank + 1))
            yield call("allreduce", collective())

    simulate(program, ranks).write(directory)


def write_table(path, dispatches=3):
    save(path, [row for n in range(dispatches) for row in collection(n + 1, SQ_WAVES=4)])
