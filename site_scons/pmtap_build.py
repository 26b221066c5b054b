"""What the SConscript files share: flags, dependency probes and the closing summary."""

import os
import shlex
import subprocess
import tempfile
from typing import Any, Dict, List, Sequence

from pmtap_options import SWITCHES
from SCons.Action import Action
from SCons.Subst import Literal

WARNINGS = ["-Wall", "-Wextra", "-Wshadow", "-Wstrict-prototypes", "-Wformat=2", "-Wundef"]

# The directories of tools/ that make up the command. Each uses only those before it.
LAYERS = ["reader", "analysis", "report", "diff", "html", "export", "replay", "import", "ceilings"]
LAYERS += ["recover", "console", "launch", "inspect", "cli"]

_summary: Dict[str, str] = {}
_options: Dict[str, str] = {}
_configured: List[Any] = []


def configure(env: Any, options: Dict[str, str]) -> None:
    """Applies the project's flags, then the user's."""
    _options.update(options)
    env.Replace(**{name: options[name] for name in ("CC", "CUDA", "MPICC", "SANITIZE")})
    sanitize = options["SANITIZE"]
    if not can_build(env, "stddef.h"):
        given = [f"{name}='{options[name]}'" for name in ("CC", "CFLAGS", "CPPFLAGS", "LDFLAGS")]
        raise ValueError(f"no program can be built with {' '.join(given)}")
    env.Append(CFLAGS=["-std=c11"], CCFLAGS=["-O2", "-g", "-pthread"] + WARNINGS)
    env.Append(CPPDEFINES=["_GNU_SOURCE"], CPPPATH=["#include"], LINKFLAGS=["-pthread"])
    env.Append(SHCCFLAGS=["-fPIC"])
    if options["WERROR"] == "1":
        env.Append(CCFLAGS=["-Werror"])
    if sanitize:
        flags = [f"-fsanitize={sanitize}", "-fno-sanitize-recover=all", "-fno-omit-frame-pointer"]
        env.Append(CCFLAGS=flags, LINKFLAGS=flags, CPPDEFINES=["PMTAP_SANITIZED"])
    env.Append(CCFLAGS=_anonymous_paths(env))
    if "-flto" in options["CFLAGS"]:
        env.Append(LINKFLAGS=_anonymous_paths(env))
    env.Append(CCFLAGS=[*map(Literal, _user_flags("CPPFLAGS", "CFLAGS"))])
    env.Append(LINKFLAGS=[*map(Literal, _user_flags("CFLAGS", "LDFLAGS"))])
    if options["VERBOSE"] == "0":
        env["CCCOMSTR"] = env["SHCCCOMSTR"] = "compile $SOURCE"
        env["LINKCOMSTR"] = env["SHLINKCOMSTR"] = env["ARCOMSTR"] = "link    $TARGET"
        env["INSTALLSTR"] = "copy    $TARGET"
        env["RANLIBCOMSTR"] = "index   $TARGET"
    env["LIBPMTAP"] = env.File("$BUILD/lib/libpmtap.a")
    env["LIBCORE"] = env.File("$BUILD/obj/core/libcore.a")
    env["LIBCOMMON"] = env.File("$BUILD/obj/common/libcommon.a")
    _configured.append(env)


def _anonymous_paths(env: Any) -> List[Any]:
    """Keeps the source's and the build's directory out of debug information. Between $( and $) the
    flags are no part of a signature, so a tree that has moved is not compiled again."""
    env["ENV"]["PWD"] = source = env.Dir("#").abspath  # compilers prefer it to getcwd()
    maps = [f"-fdebug-prefix-map={source}=.", f"-fdebug-prefix-map={env['BUILD']}=build"]
    return ["$(", *map(Literal, maps), "$)"]


def environment() -> Any:
    """A copy of the configured environment, for one directory to add to."""
    return _configured[0].Clone()


def c_string(text: str) -> str:
    """A C string literal for -D that survives SCons and the shell, whatever `text` holds."""
    plain = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-"
    body = "".join(chr(b) if b in plain else f"\\\\{b:03o}" for b in os.fsencode(text))
    return f'\\"{body}\\"'


def _user_flags(*names: str) -> List[str]:
    return [word for name in names for word in shlex.split(_options[name])]


def trial_command(output: str) -> List[str]:
    """Makes the program `output` from C on standard input, with the user's compiler and flags."""
    compiler = _user_flags("CC", "CPPFLAGS", "CFLAGS")
    return [*compiler, "-x", "c", "-", "-x", "none", "-o", output, *_user_flags("LDFLAGS")]


def _link_trial(header: str, flags: Sequence[str], output: str) -> bool:
    text = f"#include <{header}>\nint main(void) {{ return 0; }}\n"
    return _succeeds([*trial_command(output), *flags], text)


def _succeeds(command: Sequence[str], text: str = "") -> bool:
    try:
        result = subprocess.run(command, input=text.encode(), capture_output=True, check=False)
    except OSError:
        return False
    return result.returncode == 0


def can_build(env: Any, header: str, flags: Sequence[str] = ()) -> bool:
    """Whether a program that includes `header` links with `flags`."""
    with tempfile.TemporaryDirectory(dir=env["BUILD"]) as directory:
        return _link_trial(header, flags, os.path.join(directory, "trial"))


def can_run(env: Any) -> bool:
    """Whether what the compiler makes runs on this machine."""
    with tempfile.TemporaryDirectory(dir=env["BUILD"]) as directory:
        program = os.path.join(directory, "trial")
        return _link_trial("stddef.h", (), program) and _succeeds([program])


def _switched(part: str, state: str) -> str:
    """The argument that has turned `part` on or off, as `state` asks; or else nothing."""
    switch = SWITCHES.get(part)
    if switch and _options[switch] == "auto":
        switch = "AUTO"
    return f"{switch}={state}" if switch and _options[switch] == state else ""


def wants(part: str) -> bool:
    """False, with a note for the summary, if `part` is switched off."""
    off = _switched(part, "off")
    if off:
        _summary[part] = f"skipped: {off}"
    return not off


def enable(part: str) -> None:
    """Notes for the summary that `part` is built."""
    _summary[part] = "enabled"


def is_enabled(part: str) -> bool:
    return _summary.get(part) == "enabled"


def skip(part: str, reason: str) -> None:
    """Notes for the summary that `part` cannot be built, or fails if it is switched on."""
    on = _switched(part, "on")
    if on:
        raise ValueError(f"{on}, but {part} cannot be built: {reason}")
    _summary[part] = f"skipped: {reason}"


def needs(env: Any, part: str, package: str, header: str, flags: Sequence[str] = ()) -> bool:
    """Probes for what `part` needs, and notes for the summary what to install if it is missing."""
    if not wants(part):
        return False
    found = can_build(env, header, flags)
    if not found:
        skip(part, f"install {package} (no usable <{header}>)")
    return found


def backend_names(env: Any) -> List[str]:
    """The backends of this source tree: a directory plugins/NAME that holds NAME.c."""
    files = env.Glob("#plugins/*/*.c")
    return sorted(file.dir.name for file in files if file.name == f"{file.dir.name}.c")


def plugin(env: Any, name: str, libs: Sequence[str] = (), sources: Any = None) -> Any:
    """Builds `sources`, or else the C files of the current directory, with common/ as
    lib/pmtap/NAME.so and lib/libpmtap-NAME.a, and installs the files below groups/ in
    lib/pmtap/groups/NAME."""
    _summary[f"plugin {name}"] = "enabled"
    env.AppendUnique(CPPPATH=["#common"], CCFLAGS=["-fno-lto"])  # objcopy needs machine code
    groups = env.Dir("groups").srcnode()
    for file in groups.glob("*.group") + groups.glob("*/*.group"):
        target = f"$BUILD/lib/pmtap/groups/{name}/{groups.rel_path(file)}"
        env.Alias("product", env.InstallAs(target, file))
    target = f"$BUILD/lib/pmtap/{name}.so"
    built = module(env, target, sources or env.Glob("*.c"), [env["LIBCOMMON"], *libs])
    entry = ["--redefine-sym", f"pmtap_plugin_entry=pmtap_plugin_{name}"]
    archive = sealed_library(env, f"pmtap-{name}", [*built[0].sources, env["LIBCOMMON"]], entry)
    return env.Alias("product", built + archive)


def module(env: Any, target: str, sources: Any, libs: Sequence[str] = ()) -> Any:
    """A shared object for dlopen that exports only what it marks, and nothing of its archives."""
    return env.SharedLibrary(
        target,
        sources,
        SHLIBPREFIX="",
        LIBS=list(libs),
        SHCCFLAGS=env["SHCCFLAGS"] + ["-fvisibility=hidden"],
        SHLINKFLAGS=env["SHLINKFLAGS"] + ["-Wl,--exclude-libs,ALL"],
    )


def _objcopy(env: Any) -> str:
    """The one that suits the compiler, which may be for another CPU."""
    command = [*shlex.split(env["CC"]), "-print-prog-name=objcopy"]
    try:
        return subprocess.run(command, text=True, capture_output=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return "objcopy"


def sealed_library(env: Any, name: str, objects: Any, edits: Sequence[str] = ()) -> Any:
    """lib/libNAME.a as one object, so that none of its hidden names can meet a program's.
    `edits` are further arguments of objcopy."""
    steps = "$CC -r -nostdlib -o $TARGET $SOURCES"
    steps += f" && {shlex.join([_objcopy(env), *edits])} --localize-hidden $TARGET"
    whole = env.Command(f"{name}.o", objects, Action(steps, env.get("LINKCOMSTR")))
    return env.StaticLibrary(f"$BUILD/lib/{name}", whole)


def symbolic_link(env: Any, link: str, file: Any) -> Any:
    """A link to a file in the same directory."""
    return env.Command(link, file, Action("ln -s ${SOURCE.file} $TARGET", env.get("LINKCOMSTR")))


def summary() -> str:
    """One line for each plugin, and for each other part that was skipped."""
    width = max(map(len, _summary), default=0)
    return "\n".join(f"  {part:{width}}  {state}" for part, state in sorted(_summary.items()))
