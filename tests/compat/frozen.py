"""What is observed of a build, in the same way when a version is frozen and when it is checked."""

import csv
import io
import json
import lzma
import os
import re
import shlex
import shutil
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from harness import BUILD, require
from vendor_csv import collection, save

HERE = Path(__file__).resolve().parent
VERSIONS = sorted(HERE.glob("v[0-9]*"))
each_version = pytest.mark.parametrize("version", VERSIONS, ids=lambda path: path.name)

# The values of these keys are sentences, or depend on the machine that reads the recording.
UNSTABLE = {"warnings", "reason", "recordings", "functions", "modules"}
# Slices of these categories are named by the program, and the others by the command.
NAMED = {"region", "span", "step", "mark", "tag", "activity", "launch", "message"}


def stored(path):
    return json.loads(path.read_text())


def without_wording(value):
    if isinstance(value, dict):
        return {key: None if key in UNSTABLE else without_wording(v) for key, v in value.items()}
    return [without_wording(item) for item in value] if isinstance(value, list) else value


def shortfalls(expected, actual, place=""):
    """Where `actual` lacks something of `expected`. It may have more keys and more rows, in any
    order, and anything in the place of a null. Times may be rounded differently."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key, value in expected.items():
            if key in actual:
                yield from shortfalls(value, actual[key], f"{place}.{key}")
            else:
                yield f"{place}.{key} is missing"
    elif isinstance(expected, list) and isinstance(actual, list) and _are_rows(expected):
        rows = list(actual)
        for index, row in enumerate(expected):
            yield from _take_nearest(row, rows, f"{place}[{index}]")
    elif expected is not None and not _is_same(expected, actual, place):
        yield f"{place} is {actual!r:.80}, and was {expected!r:.80}"


def _are_rows(items):
    return all(isinstance(item, dict) for item in items)


def _take_nearest(row, rows, place):
    tried = []
    for other in rows:
        tried.append(list(shortfalls(row, other, place)))
        if not tried[-1]:
            rows.remove(other)
            return []
    return min(tried, key=len, default=[f"{place} is missing"])


def _is_same(expected, actual, place):
    if _type_of(expected) == _type_of(actual) == "number":
        if place.endswith("_ns"):
            return abs(actual - expected) <= 2
        if isinstance(expected, float):
            return actual == pytest.approx(expected, rel=1e-6)
    return _type_of(expected) == _type_of(actual) and expected == actual


def _type_of(value):
    return {int: "number", float: "number"}.get(type(value), type(value).__name__)


def keys_of(value, place=""):
    """Such as ".runs[].id" and ".runs[].id: str". A null has no type."""
    keys = {place} if value is None else {place, f"{place}: {_type_of(value)}"}
    if isinstance(value, dict):
        return keys.union(*(keys_of(item, f"{place}.{key}") for key, item in value.items()))
    if isinstance(value, list):
        return keys.union(*(keys_of(item, f"{place}[]") for item in value))
    return keys


def unpack(job, recording):
    """A copy in the job's directory, with its arena recovered if it has one."""
    copy = Path(shutil.copytree(recording, job.dir / recording.name))
    for packed in copy.glob("*.xz"):
        arena = job.arenas / packed.stem
        arena.write_bytes(lzma.decompress(packed.read_bytes()))
        packed.unlink()
        job.pmtap("recover", "-o", copy, arena)
    return copy


def report_of(job, directory):
    return json.loads(job.pmtap("report", "--format=json", "--by=thread", directory).stdout)


def trace_of(job, directory):
    """The exported slices and instants, each with `begin` and `end` in ns, and the other events."""
    text = job.pmtap("export", "--format=chrome", "--max-slices=0", "-o", "-", directory).stdout
    events, stacks = [], defaultdict(list)
    for event in json.loads(text)["traceEvents"]:
        event["begin"] = event["end"] = round(event.get("ts", 0) * 1000)
        stack = stacks[event["pid"], event.get("tid")]
        if event["ph"] == "E":
            stack[-1]["end"] = event["end"]
            stack.pop().setdefault("args", {}).update(event.get("args", {}))
        else:
            events.append(event)
            stack += [event] * (event["ph"] == "B")
    return events


def _timeline_rows(events):
    groups = defaultdict(list)
    for event in events:
        category = {"C": "counter", "s": "arrow"}.get(event["ph"], event.get("cat"))
        if event["ph"] not in "Mf" and category != "note":
            groups[event["pid"], category, event["name"] if category in NAMED else ""].append(event)
    for (pid, category, name), group in sorted(groups.items()):
        arguments = Counter(f"{key}={value}" for event in group if category in NAMED
                            for key, value in event.get("args", {}).items())
        yield {"pid": pid, "category": category, "name": name, "count": len(group),
               "first_ns": min(event["begin"] for event in group),
               "last_ns": max(event["end"] for event in group),
               "mean_ns": sum(event["end"] - event["begin"] for event in group) // len(group),
               "arguments": dict(arguments)}


def contents(job, recording):
    directory = unpack(job, recording)
    return {"report": report_of(job, directory),
            "timeline": list(_timeline_rows(trace_of(job, directory)))}


def compile_c(job, target, headers, *sources_and_flags):
    """Unoptimised, and without -Werror: a later header may deprecate a name."""
    (job.dir / target).parent.mkdir(exist_ok=True)
    job.run(require("cc"), "-std=c11", "-Werror=implicit-function-declaration",
            "-Werror=incompatible-pointer-types", "-Werror=int-conversion", f"-I{headers}",
            "-o", target, *sources_and_flags)
    return job.dir / target


def compile_plugin(job, version, headers):
    source = version / "programs/plugin.c"
    return compile_c(job, "plugins/frozen.so", headers, "-shared", "-fPIC", source)


STATIC = [BUILD / "lib/libpmtap.a", "-pthread", "-ldl"]
SHARED = [f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lpmtap"]


def calls_through_the_owner(job, version):
    """What an owner of that version hears, when the program's calls go to this build's library."""
    programs, heard = version / "programs", []
    for name, arguments in ("client", ["some.conf"]), ("hook", []):
        sources = programs / f"{name}.c", programs / "owner.c"
        program = compile_c(job, "program", version / "include", *sources, *SHARED)
        result = job.run(program, *arguments, status=None)
        assert result.returncode >= 0
        heard += [line.strip() for line in result.stdout.splitlines()]
    return heard


def command_lines(version):
    lines = (version / "commands.txt").read_text().splitlines()
    parts = (line.partition(" ") for line in lines if re.match(r"\d", line))
    return {words: int(status) for status, _, words in parts}


def write_kernels(path):
    return save(path, [row for n in (1, 2, 3) for row in collection(n, SQ_WAVES=4 * n)])


def furnish(job, version):
    """The directory in which the lines of commands.txt run."""
    shutil.copytree(version / "recordings", job.dir, dirs_exist_ok=True)
    shutil.copytree(version / "settings", job.dir / "settings")
    compile_plugin(job, version, version / "include")
    write_kernels(job.dir / "kernels.csv")


def run_line(job, line):
    """Its status, and the keys or columns that it prints. Small caches keep `ceilings` quick."""
    caches = "l3:1(size=1048576) l2:1(size=65536) l1d:1(size=16384)"
    machine = f"pack:1 {caches} core:1 pu:1(indexes={min(os.sched_getaffinity(0))})"
    result = job.pmtap(*shlex.split(line), status=None, env={"HWLOC_SYNTHETIC": machine})
    keys = set()
    if "--format json" in line and result.stdout:
        keys = keys_of(json.loads(result.stdout))
    elif "--format csv" in line and result.stdout:
        keys = set(next(csv.reader(io.StringIO(result.stdout))))
    return result, keys


def is_accepted(job, words):
    """Options are checked in order, so --help answers only if those before it are good."""
    return job.pmtap(*words.split(), "--help", status=None).returncode == 0


def offered_names(job):
    """BACKEND.KEY=NAME for each mode and group, which unlike events are the same everywhere."""
    listed = json.loads(job.pmtap("list", "--format=json").stdout)["backends"]
    modes = {f"{backend['name']}.{option['key']}={offer['name']}"
             for backend in listed for option in backend["options"]
             if option["key"] not in ("events", "metrics", "groups")
             for offer in option["names"] or ()}
    groups = BUILD / "lib/pmtap/groups"
    return modes | {f"{path.relative_to(groups).parts[0]}.groups={path.stem}"
                    for path in groups.rglob("*.group")}
