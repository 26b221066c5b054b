"""The directories of the source depend on each other one way, as docs/architecture.md says."""

import ast
import re

import pytest
from harness import ROOT, plain_build_only

pytestmark = plain_build_only  # only the source is read

# These stand on all layers, and nothing stands on them.
PROGRAMS = ["check", "manual", "mpi"]
SEARCHED = [ROOT / name for name in ("include", "common", "core", "tools", "plugins")]


def read_layers():
    """The build's own list. Its module needs SCons, so it is read rather than imported."""
    source = (ROOT / "site_scons/pmtap_build.py").read_text()
    lists = re.findall(r"^LAYERS \+?= (\[.*?\])", source, re.MULTILINE | re.DOTALL)
    return [name for each in lists for name in ast.literal_eval(each)]


def allowed_uses():
    """For each part, the directories whose headers it may include beside its own."""
    layers = [f"tools/{name}" for name in read_layers()]
    uses = {"include": [], "core": ["include"], "common": ["include"], "tools/python": ["include"]}
    for place, layer in enumerate(layers):
        uses[layer] = ["include", "common", "core", *layers[:place]]
    for name in PROGRAMS:
        uses[f"tools/{name}"] = ["include", "common", "core", *layers]
    for directory in [*ROOT.glob("plugins/*/"), *ROOT.glob("plugins/hooks/*/")]:
        if directory.is_dir():
            uses[str(directory.relative_to(ROOT))] = ["include", "common"]
    uses["plugins/hooks/ascend"] += ["plugins/ascend/hook.h", "plugins/hooks/injection.h"]
    return uses


def headers_of(source):
    """The project's files that `source` includes."""
    for name in re.findall(r'^\s*#\s*include ["<](.+?)[">]', source.read_text(), re.MULTILINE):
        places = (directory / name for directory in [source.parent, *SEARCHED])
        found = next((place for place in places if place.is_file()), None)
        if found:
            yield found.resolve()


@pytest.mark.parametrize("top", ["include", "core", "common", "plugins", "tools"])
def test_each_part_includes_only_what_lies_below_it(top):
    uses, sources, wrong = allowed_uses(), sorted((ROOT / top).rglob("*.[ch]")), []
    assert sources
    for source in sources:
        parts = [str(each) for each in source.relative_to(ROOT).parents if str(each) in uses]
        assert parts, f"{source} is in no layer"
        allowed = {ROOT / name for name in [parts[0], *uses[parts[0]]]}
        wrong += [
            f"{source.relative_to(ROOT)} includes {header.relative_to(ROOT)}"
            for header in headers_of(source)
            if not allowed & {header, *header.parents}
        ]
    assert not wrong
