"""The NAME=VALUE arguments of scons: their defaults, their checks and their help."""

import difflib
import os
import shlex
from typing import Dict, Mapping, NamedTuple, Tuple


class Option(NamedTuple):
    default: str
    help: str
    choices: Tuple[str, ...] = ()


STATES = ("auto", "on", "off")
TRUTH = ("0", "1")
SPELLINGS = {
    STATES: {"1": "on", "yes": "on", "true": "on", "0": "off", "no": "off", "false": "off"},
    TRUTH: {"on": "1", "yes": "1", "true": "1", "off": "0", "no": "0", "false": "0"},
}

PLUGINS = ["amd", "ascend", "cpu", "nvidia", "papi", "sample", "system", "topology"]
HOOKS = ["io", "kokkos", "mpi", "mstx", "nvtx", "ompt", "roctx", "sample"]

# By the name that a part has in the summary.
SWITCHES = {
    **{f"plugin {name}": f"PLUGIN_{name.upper()}" for name in PLUGINS},
    **{f"hook {name}": f"HOOK_{name.upper()}" for name in HOOKS},
    "nvidia tracing": "WITH_CUPTI",
    "hwloc in pmtap ceilings": "WITH_HWLOC",
    "pmtap import": "WITH_LIBCSV",
    "names of sampled functions": "WITH_LIBDW",
    "libpfm4 event names": "WITH_LIBPFM",
    "export to OTF2": "WITH_OTF2",
    "Python package": "WITH_PYTHON",
}

# What a build remembers for `scons install`.
REMEMBERED = {
    "PREFIX": Option("/usr/local", "where pmtap will be used"),
    "LIBDIR": Option("lib", "for libraries and package files, below PREFIX"),
    "CC": Option("cc", "C compiler"),
    "CFLAGS": Option("", "for the compiler, after pmtap's own"),
    "CPPFLAGS": Option("", "for the preprocessor"),
    "LDFLAGS": Option("", "for the linker"),
    "MPICC": Option("", "one mpicc, several with commas, or none; by default from the PATH"),
    "CUDA": Option("", "prefix with NVIDIA's headers, or none; by default they are searched for"),
    "SANITIZE": Option("", "sanitizers, such as address,undefined or thread"),
    "WERROR": Option("0", "treat warnings as errors", TRUTH),
    "AUTO": Option("auto", "what auto means in the switches below", STATES),
    **{switch: Option("auto", part, STATES) for part, switch in SWITCHES.items()},
}
OPTIONS = {
    "BUILD": Option("build", "directory for all that is built"),
    "VERBOSE": Option("0", "show whole command lines", TRUTH),
    "DESTDIR": Option("", "put before PREFIX while installing, to stage a package"),
    **REMEMBERED,
}
FROM_ENVIRONMENT = ["DESTDIR", "PREFIX", "CC", "CFLAGS", "CPPFLAGS", "LDFLAGS", "MPICC"]


def _checked(name: str, value: str) -> str:
    if name not in OPTIONS:
        nearest = difflib.get_close_matches(name.upper(), OPTIONS, 1)
        hint = f"did you mean {nearest[0]}?" if nearest else "see scons -h"
        raise ValueError(f"unknown option {name}; {hint}")
    choices = OPTIONS[name].choices
    if choices:
        word = SPELLINGS[choices].get(value.lower(), value.lower())
        if word not in choices:
            raise ValueError(f"{name} must be {' or '.join(choices)}, not '{value}'")
        return word
    if name == "CC" or name.endswith("FLAGS"):
        try:
            shlex.split(value)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
    return value or OPTIONS[name].default


def given(arguments: Mapping[str, str]) -> Dict[str, str]:
    """What the user has set. An argument beats the environment."""
    inherited = {name: os.environ[name] for name in FROM_ENVIRONMENT if os.environ.get(name)}
    return {name: _checked(name, value) for name, value in {**inherited, **arguments}.items()}


def with_defaults(values: Mapping[str, str]) -> Dict[str, str]:
    return {name: values.get(name, option.default) for name, option in OPTIONS.items()}


def help_text() -> str:
    lines = ["Targets: (default), installable, install, dist, tests, bench, all", ""]
    for name, option in OPTIONS.items():
        mark = "*" if name in FROM_ENVIRONMENT else " "
        lines.append(f"{mark} {name + '=' + option.default:22} {option.help}")
    lines += ["", "*: also taken from the environment."]
    lines += ["A switch is auto (built if it can be), on (or else the build fails) or off."]
    return "\n".join(lines) + "\n"
