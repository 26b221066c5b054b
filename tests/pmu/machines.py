"""The guest and this machine, which run the same cases. The native command reads all recordings."""

import json
import platform
from dataclasses import dataclass

import pytest

import guest
from harness import BUILD, Job, regions

LAP = 500  # instructions, in work.c
NOBODY = 65534
PATHS = ["registers", "read"]
RAW_INSTRUCTIONS = {"aarch64": "8", "x86_64": "c0"}


class Case:
    """A run of a program; further keywords are settings. Cases are made when the tests are
    imported, so that one boot serves them all."""

    all = []

    def __init__(self, *command, path="registers", uid=0, env=None, directory="pmu", **settings):
        self.program, *self.arguments = map(str, command)
        self.file = f"tests/{directory}/{self.program}"
        self.path, self.uid = path, uid
        settings = {"output": "out", "backends": "cpu", "buffer_size": "256K", **settings}
        self.env = {f"PMTAP_{key.upper()}": value for key, value in settings.items()}
        self.env.update(env or {})
        self.name = f"{len(Case.all)}-{self.program}"
        Case.all.append(self)

    def variables(self, machine):
        return {name: machine.spell(str(value)) for name, value in self.env.items()}


def instruction_events(count):
    """Different names for the one event whose count is known, for Machine.spell."""
    return ["r" + "0" * zeros + "{instructions}" for zeros in range(count)]


def on_both_paths(*command, label="", **options):
    return [pytest.param(Case(*command, path=path, **options), id=label + path) for path in PATHS]


@dataclass
class Outcome:
    job: Job
    status: int
    stdout: str
    stderr: str

    def regions(self):
        return regions(self.job.process())

    def metric(self, path, event="instructions"):
        return self.regions()[str(path)]["metrics"][event]

    def measured(self, path, event="instructions"):
        metric = self.metric(path, event)
        assert metric["status"] == "measured", metric
        return metric["value"]

    def printed(self):
        return json.loads(self.stdout)


class Machine:
    def __init__(self, directory):
        self.dir = directory
        self.outcomes = {}

    def run(self, case, status=0, warns=False):
        """The outcome of a case, which must end with `status`."""
        if case not in self.outcomes:
            self.outcomes[case] = self.outcome(case)
        outcome = self.outcomes[case]
        assert outcome.status == status and (warns or not outcome.stderr), outcome
        return outcome

    def spell(self, text):
        return text.format(instructions=RAW_INSTRUCTIONS[self.architecture])

    def clean_up(self):
        for outcome in self.outcomes.values():
            outcome.job.clean_up()


class Guest(Machine):
    architecture = "aarch64"
    estimate_error = 0.01

    def __init__(self, directory):
        super().__init__(directory)
        guest.boot(directory, map(self.line, Case.all))

    def line(self, case):
        env = {"PMTAP_PLUGIN_PATH": guest.PREFIX / "lib/pmtap", **case.variables(self)}
        variables = [f"{name}={value}" for name, value in env.items()]
        command = [guest.PREFIX / case.file, *case.arguments]
        return [case.name, int(case.path == "registers"), case.uid, *variables, *command]

    def outcome(self, case):
        directory = self.dir / case.name
        status, *output = ((directory / n).read_text() for n in ("status", "stdout", "stderr"))
        return Outcome(Job(directory), int(status), *output)

    @staticmethod
    def exactly(instructions):
        return instructions


class Native(Machine):
    """It changes no setting of the kernel, and runs every case as the caller."""

    architecture = platform.machine()
    estimate_error = 0.05  # Scaling by time assumes a steady pace, which a real core lacks.

    def __init__(self, directory):
        super().__init__(directory)
        if self.architecture not in RAW_INSTRUCTIONS:
            pytest.skip("needs an x86-64 or aarch64 CPU")
        job = Job(directory)
        self.offer = job.run(BUILD / "tests/pmu/work", "probe").stdout.strip()
        job.clean_up()
        if self.offer == "none":
            pytest.skip("needs hardware: a PMU that this user may use (see pmtap doctor)")

    def outcome(self, case):
        if case.path == "registers" and self.offer != "registers":
            pytest.skip("needs hardware: counters that user space may read (see pmtap doctor)")
        (self.dir / case.name).mkdir(exist_ok=True)
        job = Job(self.dir / case.name)
        env = {**case.variables(self), "REFUSE_COUNTER_PAGES": 1 if case.path == "read" else None}
        result = job.run(BUILD / case.file, *case.arguments, env=env, status=None)
        return Outcome(job, result.returncode, result.stdout, result.stderr)

    @staticmethod
    def exactly(instructions):
        """Physical counters add an instruction or so for each interrupt and page fault, and a
        read that the kernel interrupts is made again."""
        return pytest.approx(instructions, abs=200 + instructions / 10_000)
