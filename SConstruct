"""Builds pmtap into a directory laid out like an install prefix. `scons -h` lists the options."""

import atexit
import os

import pmtap_build
from SCons.Script import (
    ARGUMENTS,
    BoolVariable,
    Environment,
    Exit,
    GetBuildFailures,
    GetOption,
    Help,
    SetOption,
    Variables,
)

options = Variables(None, ARGUMENTS)
options.Add("BUILD", "directory for all that is built", "build")
options.Add("CC", "C compiler", os.environ.get("CC", "cc"))
options.Add("SANITIZE", "sanitizers, such as address,undefined or thread", "")
options.Add("CUDA", "prefix with NVIDIA's headers, or none; by default they are searched for", "")
options.Add("MPICC", "one mpicc, several with commas, or none", os.environ.get("MPICC", ""))
options.Add(BoolVariable("WERROR", "treat warnings as errors", False))
options.Add(BoolVariable("VERBOSE", "show whole command lines", False))

tools = ["cc", "link", "ar", "install", "compilation_db"]
env = Environment(variables=options, ENV=os.environ, tools=tools)
if options.UnknownVariables():
    print("unknown option:", *options.UnknownVariables(), "(see scons -h)")
    Exit(2)
Help("Targets: (default), tests, bench, all\n" + options.GenerateHelpText(env))
SetOption("num_jobs", len(os.sched_getaffinity(0)))

build = env.Dir(env["BUILD"])
env["BUILD"] = build.abspath
os.makedirs(build.abspath, exist_ok=True)
env.SConsignFile(os.path.join(build.abspath, ".sconsign"))
pmtap_build.configure(env, env["SANITIZE"], env["WERROR"])
if not env["VERBOSE"]:
    env["CCCOMSTR"] = env["SHCCCOMSTR"] = "compile $SOURCE"
    env["LINKCOMSTR"] = env["SHLINKCOMSTR"] = env["ARCOMSTR"] = "link    $TARGET"
    env["INSTALLSTR"] = "install $TARGET"
    env["RANLIBCOMSTR"] = "index   $TARGET"

# Each directory adds to the aliases "product", "tests" or "bench".
scripts = ["core/SConscript", "common/SConscript", "tools/SConscript", "examples/SConscript"]
scripts += map(str, env.Glob("plugins/*/SConscript") + env.Glob("tests/*/SConscript"))
scripts += ["tools/manual/SConscript"]
for script in filter(os.path.exists, scripts):
    objects = os.path.join(build.abspath, "obj", os.path.dirname(script))
    env.SConscript(script, variant_dir=objects, duplicate=False)

env.Alias("product", env.CompilationDatabase("$BUILD/compile_commands.json"))
env.Alias("tests", "product")
env.Alias("bench", "product")
env.Alias("all", ["tests", "bench"])
env.Default("product")


@atexit.register
def print_summary() -> None:
    if not (GetBuildFailures() or GetOption("help") or GetOption("clean")):
        print(f"pmtap is in {build}\n{pmtap_build.summary()}")
