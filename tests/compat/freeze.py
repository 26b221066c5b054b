"""Makes the generated files of a frozen version from a build; see README.md."""

import json
import lzma
import re
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import abi
import frozen
import goldens
from harness import BUILD, ROOT, Job

GENERATED = ["include", "abi", "recordings", "expected", "interface.json"]
INCIDENTAL = r"\.warnings\[|^\.core\[\]\.cure:|^\.model:"  # another machine may lack these
SAMPLE_VALUES = ["1", "1s", "5%", "a=1"]


@contextmanager
def scratch(name):
    """Beside the build, which the script `freeze` has given a path that tells nothing."""
    job = Job(BUILD.parent / name)
    job.dir.mkdir()
    job.arenas.rmdir()
    job.arenas = job.dir / "arenas"
    job.arenas.mkdir()
    try:
        yield job
    finally:
        job.clean_up()
        shutil.rmtree(job.dir)


def write_json(path, value):
    """A short part, or a row of a report, takes one line."""
    def text_of(part, level):
        if level == 5 or len(json.dumps(part)) < 200 or not isinstance(part, (dict, list)):
            return json.dumps(part)
        indent = "\n" + " " * (level + 1)
        if isinstance(part, list):
            return "[" + ",".join(indent + text_of(item, level + 1) for item in part) + "]"
        return "{" + ",".join(f"{indent}{json.dumps(key)}: {text_of(item, level + 1)}"
                              for key, item in part.items()) + "}"
    path.write_text(text_of(value, 0) + "\n")


def freeze_headers(job, version):
    fortran = shutil.ignore_patterns("*.f90", "*.inc")  # users compile it from source
    shutil.copytree(abi.INCLUDE, version / "include", ignore=fortran)
    table = '#include "pmtap_hook.h"\n\n' + abi.owner_table(abi.OWNER)
    (version / "include/owner_table.h").write_text(table)
    (version / "abi").mkdir()
    (version / "abi/constants.h").write_text(abi.constants(job))
    (version / "abi/headers.abi").write_text(abi.describe(job, abi.build_probe(job)))
    (version / "abi/libpmtap.abi").write_text(abi.describe(job, abi.LIBRARY))


def record(version):
    for name, recipe in goldens.RECIPES.items():
        with scratch(name) as job:
            recipe(job, version)
            shutil.copytree(job.out, version / "recordings" / name)


def freeze_values(version):
    (version / "expected").mkdir()
    for recording in (version / "recordings").iterdir():
        with scratch("reading") as job:
            values = frozen.without_wording(frozen.contents(job, recording))
            write_json(version / f"expected/{recording.name}.json", values)


def completion_table():
    text = (BUILD / "share/bash-completion/completions/pmtap").read_text()
    return dict(re.findall(r"^    \['?([^]']+)'?\]='?([^'\n]*)", text, re.MULTILINE))


def flags_of(job, command, table):
    usage = job.pmtap(command, "--help").stdout
    for short, flag, value in re.findall(r"^  (?:(-\w), |    )(--[\w-]+)( \S)?", usage, re.M):
        kind, *choices = table.get(f"value {command} {flag}", "none").split()
        for name in filter(None, (short, flag)):
            if choices:
                yield from (f"{command} {name} {choice}" for choice in choices)
            elif value:
                lines = [f"{command} {name} {sample}" for sample in SAMPLE_VALUES]
                accepted = [line for line in lines if frozen.is_accepted(job, line)]
                refuse([] if accepted else [f"SAMPLE_VALUES has none for {command} {name}"])
                yield accepted[0]
            else:
                yield f"{command} {name}"


def freeze_interface(job, version):
    table = completion_table()
    frozen.furnish(job, version)
    keys, faults = {}, []
    for line, status in frozen.command_lines(version).items():
        result, found = frozen.run_line(job, line)
        if result.returncode != status:
            faults.append(f"{line}: status {result.returncode}: {result.stderr}")
        if found:
            found = {key for key in found if not re.search(INCIDENTAL, key)}
            keys[line] = sorted(found - {key.partition(": ")[0] for key in found if ": " in key})
    refuse(faults)
    commands = table["commands"].split()
    write_json(version / "interface.json", {
        "flags": [line for command in commands for line in flags_of(job, command, table)],
        "names": sorted(frozen.offered_names(job)),
        "owner": frozen.calls_through_the_owner(job, version),
        "keys": keys,
    })


def omissions(job, version):
    """What the build offers, and the files that are written by hand do not use."""
    def unused(names, *files):
        used = re.findall(r"\w+", "".join((version / file).read_text() for file in files))
        return [f"{files[0]} lacks {name}" for name in sorted(set(names) - set(used))]

    def declared(pattern, path):
        return re.findall(pattern, (ROOT / path).read_text(), re.MULTILINE)

    function = r"^PMTAP_API [^(\n]*\b(pmtap_(?!site)\w+)\("
    yield from unused(declared(function, "include/pmtap.h"), "programs/client.c")
    yield from unused(declared(function, "include/pmtap_hook.h"), "programs/hook.c")
    yield from unused(declared(r"^    \S.*?\(\*(\w+)\)", "include/pmtap_plugin.h"),
                      "programs/plugin.c")
    yield from unused(declared(r"\(\*(\w+)\)", "core/owner.h"), "programs/owner.c")
    public = " ".join(declared(r"public :: (.*)", "include/pmtap_module.inc"))
    yield from unused(re.findall(r"pmtap_\w+", public), "programs/client.f90")
    (listed,) = declared(r"__all__ = \[([^]]*)", "tools/python/pmtap/__init__.py")
    yield from unused(re.findall(r"\w+", listed), "programs/client.py")

    table, used = completion_table(), set()
    for path in (version / "settings").glob("*.conf"):
        for section, body in re.findall(r"(?:\A|^\[(\w+)\])([^[]*)", path.read_text(), re.M):
            used |= {f"{section}.{key}=".lstrip(".").lower()
                     for key in re.findall(r"^(\w+) *=", body, re.MULTILINE)}
    yield from (f"settings/ lacks {key}" for key in table["keys"].split() if key not in used)

    tried = {(line.split()[0], status) for line, status in frozen.command_lines(version).items()}
    for command in table["commands"].split():
        statuses = job.pmtap(command, "--help").stdout.partition("Exit status")[2]
        yield from (f"commands.txt lacks status {status} of {command}"
                    for status in re.findall(r"^  (\d+) ", statuses, re.MULTILINE)
                    if (command, int(status)) not in tried)


def leaks(version, private):
    for path in (path for path in version.rglob("*") if path.is_file()):
        data = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
        yield from (f"{path.name} holds {text}" for text in private if text.encode() in data)


def refuse(faults):
    faults = list(faults)
    if faults:
        sys.exit("freeze: " + "\nfreeze: ".join(faults))


def main(target, *private):
    """Works on a copy, so that a failure leaves the version as it was."""
    target = Path(target)
    version = BUILD.parent / target.name
    shutil.copytree(target, version, ignore=lambda at, _: GENERATED if Path(at) == target else [])
    with scratch("headers") as job:
        refuse(omissions(job, version))
        freeze_headers(job, version)
    record(version)
    shutil.rmtree(BUILD / "tests/sampling")  # no later reader will find the sampled program
    freeze_values(version)
    with scratch("interface") as job:
        freeze_interface(job, version)
    refuse(leaks(version, private))
    shutil.rmtree(target)
    shutil.copytree(version, target)


if __name__ == "__main__":
    main(*sys.argv[1:])
