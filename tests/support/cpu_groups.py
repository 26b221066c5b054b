"""Compares the raw codes in the cpu backend's groups with libpfm4's codes for their names."""

import re

from harness import ROOT

SHELF = ROOT / "plugins/cpu/groups"
GROUPS = ["branch", "cache", "energy", "flops", "ipc", "memory"]

# For each value of cpu.model: libpfm4's name for its PMU, and its family's directory.
X86_MODELS = {
    "skylake-x": ("skx", "intel"),
    "cascadelake": ("clx", "intel"),
    "icelake-x": ("icx", "intel"),
    "sapphirerapids": ("spr", "intel"),
    "zen2": ("amd64_fam17h_zen2", "zen"),
    "zen3": ("amd64_fam19h_zen3", "zen"),
    "zen4": ("amd64_fam19h_zen4", "zen"),
}
ARM_MODELS = {
    "neoverse-n1": ("arm_n1", "arm"),
    "neoverse-n2": ("arm_n2", "arm"),
    "neoverse-v1": ("arm_v1", "arm"),
    "neoverse-v2": ("arm_v2", "arm"),
    "kunpeng920": ("arm_kunpeng", "arm"),
}
MODELS = {**X86_MODELS, **ARM_MODELS}


def own_events(model):
    """The alternatives of each of a model's own events: names in capitals, then a raw code."""
    events = []
    for group in GROUPS:
        places = (SHELF / place / f"{group}.group" for place in (model, MODELS[model][1], ""))
        text = next(path for path in places if path.exists()).read_text()
        section = text.partition("[events]")[2].partition("[")[0]
        lines = re.findall(r"^\w+ *= *(.*)$", section, re.MULTILINE)
        events += [re.split(r" *\| *", line) for line in lines if re.match(r"[A-Z]\w*[_:]", line)]
    return events


def encoder_arguments(model):
    """For tests/programs/pfm_encode.c."""
    return [MODELS[model][0]] + [name for event in own_events(model) for name in event[:-1]]


def assert_codes_agree(model, output):
    """`output` has the lines that pfm_encode printed, among any others."""
    codes = dict(re.findall(rf"^{MODELS[model][0]} (\S+) r([0-9a-f]+)\s*$", output, re.MULTILINE))
    assert own_events(model)
    for *names, raw in own_events(model):
        encoded = {int(codes[name], 16) for name in names if name in codes}
        assert encoded == {int(raw[1:], 16)}, (model, names, raw, [hex(code) for code in encoded])
