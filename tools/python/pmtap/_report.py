"""Reads recordings through the pmtap command, which alone knows their format. Imports wait for the
first call, so that a worker that only records starts quickly."""

import os
import warnings
from collections.abc import Iterator
from typing import Any

Path = str | os.PathLike[str]
Row = dict[str, Any]

# A region's readings in JSON, and how the CSV names the columns of each.
_BY_NAME = [("metrics", "value", "status"), ("formulas", "formula", "formula_status")]


class ReportError(Exception):
    """There is no report; the text says why."""


class ReportWarning(UserWarning):
    """One of the report's warnings, such as a loss or a missing rank."""


def own_command() -> str:
    """Where the command that came with this package belongs: pip puts a prefix inside the package,
    and scons puts the package in a prefix."""
    package = os.path.dirname(os.path.realpath(__file__))
    prefix = package.removesuffix("/lib/python/pmtap")
    is_inside = prefix == package or os.path.isdir(f"{package}/prefix")
    return f"{package}/prefix/bin/pmtap" if is_inside else f"{prefix}/bin/pmtap"


def _command() -> str:
    import shutil

    found = shutil.which(own_command()) or shutil.which("pmtap")
    if not found:
        raise ReportError(f"the pmtap command is neither {own_command()} nor on the PATH")
    return found


def report(path: Path, /, *paths: Path, run: str | None = None, by_thread: bool = False) -> Row:
    """What `pmtap report --format json` gives. `run` is a run's id, or "all"."""
    import json
    import subprocess

    command = [_command(), "report", "--format", "json"]
    command += [] if run is None else ["--run", run]
    command += ["--by", "thread"] if by_thread else []
    command += ["--", *(os.fspath(each) for each in (path, *paths))]
    # With a hook preloaded, the command would join the run that it reads.
    env = {k: v for k, v in os.environ.items() if k not in ("PMTAP_OUTPUT", "PMTAP_CONFIG")}
    result = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True)
    if result.returncode:
        reason = result.stderr.decode(errors="replace").strip()
        raise ReportError(reason or f"pmtap report ended with status {result.returncode}")
    return dict(json.loads(result.stdout))


def _columns(region: Row) -> Row:
    path = region["path"]
    row = {"path": "/".join(path), "name": path[-1], "depth": len(path)}
    row.update((key, value) for key, value in region.items() if isinstance(value, (int, float)))
    for key, value, status in _BY_NAME:
        for name, reading in region.get(key, {}).items():
            row[f"{value}:{name}"], row[f"{status}:{name}"] = reading["value"], reading["status"]
    if device := region.get("device"):
        row["device_ns"], row["device_status"] = device["time_ns"], device["status"]
    if energy := region.get("energy"):
        row["joules"], row["joules_status"] = energy["value"], energy["status"]
    return row


def _is_status(column: str) -> bool:
    return column.partition(":")[0].endswith("status")


def _rows(process: Row, by_thread: bool) -> Iterator[Row]:
    identity = {key: process[key] for key in ("run", "host", "pid", "rank", "helper", "ended")}
    for part in process["threads"] if by_thread else [process]:
        thread = {key: part[key] for key in ("thread", "tid") if by_thread}
        for region in part["regions"]:
            yield {**identity, **thread, **_columns(region)}


def load(path: Path, /, *paths: Path, run: str | None = None, by_thread: bool = False) -> list[Row]:
    """A row for each region of each process, as `pandas.DataFrame` takes them. All rows have the
    same keys, and what was not measured is None."""
    found = report(path, *paths, run=run, by_thread=by_thread)
    for text in found["warnings"]:
        warnings.warn(text, ReportWarning, stacklevel=2)
    rows = [row for process in found["processes"] for row in _rows(process, by_thread)]
    blank = {key: "absent" if _is_status(key) else None for row in rows for key in row}
    return [{**blank, **row} for row in rows]
