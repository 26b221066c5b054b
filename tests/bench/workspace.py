"""A case's scratch directories, and the programs that it runs in them."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Dict, Iterable, List, Optional, Tuple, Union

from figures import Invalid, Skipped, expect

Word = Union[str, int, Path]
Environment = Dict[str, str]
Process = Dict[str, Any]  # as in `pmtap report --format json`

STATUS_SKIPPED = 77
TIMEOUT_SECONDS = 1800


def words(command: Iterable[Word]) -> List[str]:
    return [str(word) for word in command]


def calls(process: Process) -> int:
    return sum(region["calls"] for region in process["regions"])


def bytes_below(directory: Path) -> int:
    return sum(path.stat().st_size for path in directory.rglob("*") if path.is_file())


def clean_environment(**variables: Word) -> Environment:
    """None of the caller's settings or launchers, and the same start-up work everywhere."""
    kept = ("PATH", "LD_LIBRARY_PATH")
    environment = {name: os.environ[name] for name in kept if name in os.environ}
    return {**environment, **{name: str(value) for name, value in variables.items()}}


@dataclass(frozen=True)
class Workspace:
    build: Path
    directory: Path
    arenas: Path
    is_quick: bool

    @property
    def out(self) -> Path:
        return self.directory / "out"

    @property
    def pmtap(self) -> Path:
        return self.build / "bin/pmtap"

    def size(self, full: int, quick: int) -> int:
        return quick if self.is_quick else full

    def program(self, name: str) -> Path:
        return self.build / "tests/bench" / name

    def peer(self, name: str, package: str) -> Path:
        if not self.program(name).exists():
            raise Skipped(f"install {package} and build again")
        return self.program(name)

    def settings(self, **settings: Word) -> Environment:
        """Variables that record into `out`, with no backend unless one is named."""
        settings = {"output": self.out, "arena_dir": self.arenas, "backends": "none", **settings}
        variables = {f"PMTAP_{key.upper()}": value for key, value in settings.items()}
        return clean_environment(**variables)

    def run(self, *command: Word, env: Optional[Environment] = None, **options: Any) -> str:
        result = subprocess.run(
            words(command),
            env=env or clean_environment(PMTAP_ARENA_DIR=self.arenas),
            cwd=options.pop("cwd", self.directory),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
            **options,
        )
        if result.returncode == STATUS_SKIPPED:
            raise Skipped(result.stderr)
        if result.returncode != 0:
            name = Path(str(command[0])).name
            raise Invalid(f"{name} ended with status {result.returncode}: {result.stderr}")
        return str(result.stdout)

    def timed(
        self, *command: Word, times: int = 1, env: Optional[Environment] = None
    ) -> Tuple[int, int]:
        """The mean wall time in nanoseconds, and the peak resident bytes."""
        wall_ns, peak = self.run(self.program("timed"), times, *command, env=env).split()
        return int(wall_ns), int(peak)

    def processes(self, source: Optional[Path] = None) -> List[Process]:
        command = ("report", "--format", "json", "--run", "all", source or self.out)
        return list(json.loads(self.run(self.pmtap, *command))["processes"])

    def whole_recording(self, sent: int, source: Optional[Path] = None) -> Process:
        """The only process, which must have kept all that it was sent: a drop is cheaper."""
        processes = self.processes(source)
        expect("processes", len(processes), 1)
        process = processes[0]
        expect("the process ended", process["ended"], "clean")
        expect("calls in the totals", calls(process), sent)
        expect("regions dropped", process["dropped"], 0)
        expect("losses", set(process["losses"]) - {"stalls", "stall_ns"} or None, None)
        return process

    def slices(self, trace: Path) -> Tuple[int, int]:
        """The regions in a Perfetto trace, and the begins and ends without a partner."""
        regions, unpaired = self.run(self.program("slices"), trace).split()
        return int(regions), int(unpaired)
