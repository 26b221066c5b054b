"""Runs programs and the pmtap command as a user would, apart from the caller's settings."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PMTAP_BUILD", ROOT / "build")).resolve()
PMTAP = BUILD / "bin/pmtap"
SANITIZE = os.environ.get("PMTAP_TEST_SANITIZE", "")
LAUNCHER_PREFIXES = ("PMTAP_", "SLURM_", "OMPI_", "PMI_", "PMIX_", "TORCHELASTIC_")

# Left out of sanitizer runs by tests/run, with the reason beside each use.
plain_build_only = pytest.mark.plain_build_only


def program(name):
    return BUILD / "tests/programs" / name


def fake(name):
    return BUILD / "tests/fakes" / f"{name}.so"


def missing(what):
    """Skips for lack of an optional tool; CI installs them all, so there it fails."""
    if os.environ.get("CI"):
        pytest.fail(f"{what} is missing")
    pytest.skip(f"needs {what}")


def require(tool):
    return shutil.which(tool) or missing(tool)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def regions(process):
    """A reported process's regions by path, such as "main/solve"."""
    return {"/".join(region["path"]): region for region in process["regions"]}


def calls(process):
    return {path: region["calls"] for path, region in regions(process).items()}


class Job:
    def __init__(self, directory):
        self.dir = directory
        self.out = directory / "out"
        self.arenas = Path(tempfile.mkdtemp(prefix="pmtap-test-", dir="/dev/shm"))
        self._started = []

    def environment(self, **variables):
        """The caller's environment, less settings and launchers, plus `variables` (None unsets)."""
        env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(LAUNCHER_PREFIXES) and name not in ("RANK", "WORLD_SIZE")
        }
        env["PMTAP_ARENA_DIR"] = self.arenas
        env.update(variables)
        return {name: str(value) for name, value in env.items() if value is not None}

    def start(self, *command, env=None, **options):
        """Starts a command, with pipes, that is killed at the end of the test if it still runs."""
        for stream in ("stdin", "stdout", "stderr"):
            options.setdefault(stream, subprocess.PIPE)
        options.setdefault("cwd", self.dir)
        arguments = [word if isinstance(word, bytes) else str(word) for word in command]
        process = subprocess.Popen(
            arguments,
            env=self.environment(**(env or {})),
            encoding="utf-8",
            errors="surrogateescape",
            **options,
        )
        self._started.append(process)
        return process

    def run(self, *command, status=0, input=None, timeout=120, **options):
        """Runs a command and checks its exit status, unless `status` is None."""
        process = self.start(*command, **options)
        stdout, stderr = process.communicate(input, timeout)
        assert status is None or process.returncode == status, stderr
        return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)

    def settings(self, env=None, **settings):
        """Variables that record into `out`, with no backend unless one is named."""
        settings = {"output": self.out, "backends": "none", **settings}
        return {**{f"PMTAP_{key.upper()}": value for key, value in settings.items()}, **(env or {})}

    def record(self, name, *arguments, status=0, env=None, **settings):
        """Runs a test program directly; keywords are settings, such as cpu_events="cycles"."""
        env = self.settings(env, **settings)
        return self.run(program(name), *arguments, status=status, env=env)

    def script(self, lines, status=0, env=None, **settings):
        """Has tests/programs/script.c make the calls in `lines`, a list or a text parted by ";"."""
        if isinstance(lines, str):
            lines = [line.strip() for line in lines.split(";")]
        env = self.settings({"MOCK": fake("mock"), **(env or {})}, **settings)
        return self.run(program("script"), input="\n".join(lines) + "\n", status=status, env=env)

    def pmtap(self, *arguments, **options):
        return self.run(PMTAP, *arguments, **options)

    def report(self, *arguments):
        return json.loads(self.pmtap("report", "--format", "json", *arguments, self.out).stdout)

    def process(self, *arguments):
        """The only process in the report."""
        (only,) = self.report(*arguments)["processes"]
        return only

    def recordings(self):
        return sorted(self.out.rglob("*.pmtap"))

    def clean_up(self):
        for process in self._started:
            process.kill()
            process.wait()
            for stream in (process.stdin, process.stdout, process.stderr):
                if stream:
                    stream.close()
        shutil.rmtree(self.arenas)
