"""Builds pmtap into a directory laid out like an install prefix. `scons -h` lists the options."""

import atexit
import functools
import os
import sys
from pathlib import Path
from typing import Any, Callable, Dict

import pmtap_build
import pmtap_dist
import pmtap_install
import pmtap_options
from SCons.Errors import BuildError
from SCons.Script import (
    ARGUMENTS,
    COMMAND_LINE_TARGETS,
    DefaultEnvironment,
    Environment,
    Exit,
    GetBuildFailures,
    GetOption,
    Help,
    SetOption,
)


def add_task(env: Any, name: str, needs: Any, task: Callable[[], object]) -> Any:
    """A target that is no file, and is never up to date."""

    def action(target: Any, source: Any, env: Any) -> object:
        try:
            task()
        except (OSError, ValueError) as error:
            return BuildError(errstr=str(error))
        return 0

    return env.AlwaysBuild(env.Alias(name, needs, env.Action(action, None)))


def read_scripts(env: Any, directories: Any) -> None:
    """Each adds to the aliases "product", "examples", "tests" or "bench"."""
    for directory in directories:
        objects = os.path.join(env["BUILD"], "obj", directory)
        env.SConscript(f"{directory}/SConscript", variant_dir=objects, duplicate=False)


def add_product(env: Any, build: Path, options: Dict[str, str]) -> None:
    pmtap_build.configure(env, options)
    headers = [env.Glob(f"include/*.{kind}") for kind in ("h", "hpp", "f90", "inc")]
    env.Alias("product", env.Install("$BUILD/include", headers))
    read_scripts(env, ["core", "common", "tools"])
    for name in pmtap_build.backend_names(env):
        if pmtap_build.wants(f"plugin {name}"):
            read_scripts(env, [f"plugins/{name}"])
    read_scripts(env, ["plugins/hooks", "tools/manual"])

    made = {os.path.relpath(node.abspath, build) for node in env.Alias("product")[0].sources}
    remembered = {name: options[name] for name in pmtap_options.REMEMBERED}
    write = functools.partial(pmtap_install.write_manifest, build, remembered, made)
    add_task(env, "installable", "product", write)

    @atexit.register
    def print_summary() -> None:
        if not (GetBuildFailures() or GetOption("clean")):
            print(f"the build is in {build}\n{pmtap_build.summary()}")


def add_the_rest(env: Any) -> None:
    read_scripts(env, ["examples", *(str(file.dir) for file in env.Glob("tests/*/SConscript"))])
    database = env.CompilationDatabase("$BUILD/compile_commands.json")
    env.Default(env.Alias("default", ["installable", "examples", database]))
    env.Alias("tests", "default")
    env.Alias("bench", "default")
    env.Alias("all", ["tests", "bench"])


def install_for_another(build: Path, options: Dict[str, str]) -> None:
    """Whoever does not own the build leaves it as it is. sudo changes the environment, so to bring
    it up to date would be to compile it again, as root and perhaps without its MPI."""
    manifest = pmtap_install.read_manifest(build)
    for name, value in manifest.options.items() if manifest else ():
        if name not in ("PREFIX", "LIBDIR") and options[name] != value:
            raise ValueError(f"{build} is another user's, and was built with {name}='{value}'")
    print(f"{build} is another user's, so it is installed as it was last built")
    if not (GetOption("no_exec") or GetOption("clean")):
        pmtap_install.install(build, pmtap_install.Destination(options))


def main() -> None:
    targets = set(COMMAND_LINE_TARGETS)
    given = pmtap_options.given(ARGUMENTS)
    build = Path(os.path.abspath(pmtap_options.with_defaults(given)["BUILD"]))
    if build.resolve() == pmtap_install.ROOT:
        raise ValueError("BUILD must not be the source directory")
    former = pmtap_install.read_manifest(build) if "install" in targets else None
    options = pmtap_options.with_defaults({**(former.options if former else {}), **given})
    if "install" in targets and options["SANITIZE"]:
        raise ValueError("a build with sanitizers is not for installing")
    if targets == {"install"} and former and build.stat().st_uid != os.geteuid():
        install_for_another(build, options)
        Exit(0)

    DefaultEnvironment(tools=[])
    tools = ["cc", "link", "ar", "install", "compilation_db"]
    env = Environment(ENV=os.environ, tools=tools, BUILD=str(build))
    SetOption("num_jobs", len(os.sched_getaffinity(0)))
    build.mkdir(parents=True, exist_ok=True)
    env.SConsignFile(str(build / ".sconsign"))
    add_task(env, "dist", [], lambda: print("wrote", pmtap_dist.write_tarball(build)))
    if "install" in targets:
        destination = pmtap_install.Destination(options)
        install = functools.partial(pmtap_install.install, build, destination)
        add_task(env, "install", env.Alias("installable"), install)
    if targets != {"dist"}:
        add_product(env, build, options)
    if not targets or targets - {"dist", "install", "installable"}:
        add_the_rest(env)


Help(pmtap_options.help_text())
try:
    if not GetOption("help"):
        main()
except (OSError, ValueError) as error:
    print(f"scons: {error}", file=sys.stderr)
    Exit(2)
