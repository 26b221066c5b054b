"""Compares the ABI with a stored baseline, by libabigail.

No exported function reaches the structs of plugins or the owner's table, so a probe library exports
a pointer to each type and function of the headers. Constants are in neither, and are asserted.
"""

import re
import xml.etree.ElementTree as xml

from harness import BUILD, ROOT, require

LIBRARY = BUILD / "lib/libpmtap.so"
INCLUDE, OWNER = ROOT / "include", ROOT / "core/owner.h"
HEADERS = ["pmtap.h", "pmtap_hook.h", "pmtap_plugin.h"]
INCLUDES = "".join(f"#include <{name}>\n" for name in HEADERS)


def _declarations(job, include, owner):
    """The public headers and the owner's table, without comments and macros."""
    text = job.run(require("gcc"), "-E", "-P", f"-I{include}", "-", input=INCLUDES).stdout
    return text + owner_table(owner)


def owner_table(owner):
    return "\n".join(re.search(pattern, owner.read_text(), re.DOTALL)[0] + "\n" for pattern in
                     (r"enum \{ PMTAP_UNCONSTRUCTED.*?\};", r"struct pmtap_owner \{.*?\n\};"))


def build_probe(job, include=INCLUDE, owner=OWNER):
    text = _declarations(job, include, owner)
    types = re.findall(r"(?:struct|union) pmtap_\w+(?= \{)", text)
    types += re.findall(r"(?:\} |typedef \w+ |typedef struct \w+ )(pmtap_\w+);", text)
    types += re.findall(r"typedef [^;{]*\(\*(pmtap_\w+)\)", text)
    exported = re.findall(r'visibility\("default"\)+[^;]*?(pmtap_\w+)\s*[(;]', text)
    lines = [f"{name} *probe_{name.replace(' ', '_')};" for name in sorted(set(types))]
    lines += [f"__typeof__({name}) *probe_{name};" for name in exported]
    (job.dir / "probe.c").write_text(INCLUDES + owner_table(owner) + "\n".join(lines) + "\n")
    job.run("gcc", "-g", "-shared", "-fPIC", f"-I{include}", "probe.c", "-o", "probe.so")
    return job.dir / "probe.so"


def describe(job, library):
    """As XML that names no path and no architecture."""
    flags = "corpus-path", "comp-dir-path", "show-locs", "architecture", "elf-needed"
    return job.run(require("abidw"), *(f"--no-{flag}" for flag in flags), "--short-locs",
                   "--exported-interfaces-only", library).stdout


def _cut_back(current, baseline):
    """Takes from each sized struct the members that lie wholly past its former size. One in its
    former padding stays, and fails: an older writer leaves those bytes undefined."""
    sizes = {struct.get("name"): int(struct.get("size-in-bits"))
             for struct in baseline.iter("class-decl")
             if struct.find("data-member[1]/var-decl[@name='size']") is not None}
    for struct in current.iter("class-decl"):
        size = sizes.get(struct.get("name"))
        if size and int(struct.get("size-in-bits", 0)) > size:
            struct.set("size-in-bits", str(size))
            for member in struct.findall("data-member"):
                if int(member.get("layout-offset-in-bits")) >= size:
                    struct.remove(member)


def changes(job, baseline, library, *flags):
    """abidiff's report of all that is not growth, or an empty text."""
    current = xml.fromstring(describe(job, library))
    _cut_back(current, xml.parse(baseline).getroot())
    (job.dir / "current.abi").write_bytes(xml.tostring(current))
    result = job.run(require("abidiff"), "--no-default-suppression", "--no-added-syms", *flags,
                     baseline, "current.abi", status=None)
    return f"{result.returncode}: {result.stdout}{result.stderr}" if result.returncode else ""


def header_changes(job, version, include=INCLUDE, owner=OWNER):
    """To abidiff a renamed member is harmless, but it breaks a source."""
    probe = build_probe(job, include, owner)
    source = INCLUDES + owner_table(owner) + (version / "abi/constants.h").read_text()
    constants = job.run("gcc", "-fsyntax-only", f"-I{include}", "-xc", "-", input=source,
                        status=None)
    return changes(job, version / "abi/headers.abi", probe, "--harmless") + constants.stderr


def constants(job):
    """An assertion for each, as C."""
    names = re.findall(r"\bPMTAP_\w+", _declarations(job, INCLUDE, OWNER))
    names = dict.fromkeys([*names, "PMTAP_ABI_MAJOR", "PMTAP_VERSION_MAJOR", "PMTAP_NAME_MAX"])
    prints = "".join(f'printf("_Static_assert({name} == %d, \\"{name}\\");\\n", (int){name});\n'
                     for name in names)
    source = f"#include <stdio.h>\n{INCLUDES}{owner_table(OWNER)}int main(void) {{{prints}}}"
    job.run("gcc", f"-I{INCLUDE}", "-xc", "-", "-o", "constants", input=source)
    return job.run("./constants").stdout
