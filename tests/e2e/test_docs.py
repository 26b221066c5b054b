"""The manual agrees with the product: its commands run, and its keys and links exist.

tests/support/manual_pages.py says how a page marks a block that cannot run here.
"""

import json
import os
import re
import socket
from pathlib import Path

import mpi_jobs
import pytest
from harness import BUILD, PMTAP, ROOT, calls, missing, plain_build_only, program, require
from manual_pages import (
    PAGES,
    anchors_in,
    blocks_in,
    first_block,
    keys_in,
    links_in,
    pmtap_lines,
    prose_in,
    read,
    script_of,
)

pytestmark = plain_build_only  # a user's link line has no sanitizer, and that build no manual

KEYS = dict(keys_in(read("docs/config.md")))
READERS_BACKEND = "acme"  # which plugins.md has the reader write

each_page = pytest.mark.parametrize("page", PAGES)


@pytest.fixture(scope="module")
def tables():
    """The commands' options and the keys of the core and the backends, as they were compiled."""
    product = json.loads((BUILD / "obj/tools/manual/description.json").read_text())
    product["commands"] = {command["name"]: command for command in product["commands"]}
    product["keys"] = {f"{key['section']}.{key['key']}".lstrip("."): key for key in product["keys"]}
    return product


def stand_in(path, *command):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f'#!/bin/sh\nexec {" ".join(command)}\n')
    path.chmod(0o755)


def require_for(script):
    """Skips a page that uses an optional part of the build, or a tool, which is not here."""
    parts = {
        "": "examples/cg",
        "lib/python": "lib/python/pmtap/_native.abi3.so",
        "--hook sample": "lib/pmtap/sample.so",
        "topology": "lib/pmtap/topology.so",
        "papi": "lib/pmtap/papi.so",
    }
    for use, part in parts.items():
        if use in script and not (BUILD / part).exists():
            missing(f"a build with {part}")
    if "--format otf2" in script and b"libotf2.so" not in PMTAP.read_bytes():
        missing("libotf2-trace-dev")
    for tool in re.findall(r"^(cc|c\+\+|clang|gfortran|cmake|pkg-config) ", script, re.MULTILINE):
        require(tool)


def follow(job, text):
    """Runs a page in what looks like a built checkout, with short examples as its programs."""
    script = script_of(text)
    require_for(script)
    (job.dir / "build").symlink_to(BUILD)
    for name in "include", "examples":
        (job.dir / name).symlink_to(ROOT / name)
    for name in "app", "solver", "cuda_app", "old/app", "new/app":
        stand_in(job.dir / name, f"'{BUILD}/examples/cg'", "16")
    env = {"PMTAP": ROOT, "PATH": f"{job.dir}/bin:{BUILD}/bin:{os.environ['PATH']}"}
    env.update(OMP_NUM_THREADS=2, OMP_WAIT_POLICY="passive", PYTHONDONTWRITEBYTECODE=1)
    if "mpirun" in script:
        mpi = mpi_jobs.find("openmpi")
        env.update(mpi.variables)
        stand_in(job.dir / "bin/mpirun", mpi.tool("mpirun"), '"$@"')
        for name in "mpi_app", "bin/mpi_nbody":
            stand_in(job.dir / name, f"'{BUILD}/examples/openmpi/mpi_nbody'", '"$@" 400 20')
    trap = "trap 'echo \"line $LINENO of the page failed\" >&2' ERR; "
    return job.run("bash", "-eo", "pipefail", "-c", trap + script, env=env, input="", status=None)


@pytest.mark.parametrize("page", [p for p in PAGES if any(b.runs for b in blocks_in(read(p)))])
def test_the_commands_of_a_page_run(job, page):
    result = follow(job, read(page))
    assert result.returncode == 0, result.stderr


def test_a_page_stops_at_its_first_failing_line(job):
    page = "<!-- file: a -->\n```text\n$x\n```\n<!-- not run: why -->\n```sh\necho no\n```\n"
    result = follow(job, page + "```sh\ncat a\npmtap report nothing | cat\necho no\n```\n")
    assert (result.returncode, result.stdout) == (1, "$x\n")
    assert "line 11 of the page" in result.stderr


def key_faults(key):
    """config.md has every key, also of backends that this build lacks; see the test of that."""
    if key not in KEYS and not key.startswith(f"{READERS_BACKEND}."):
        yield f"no key {key}"


def line_faults(words, tables):
    if not words or words[0] in ("--help", "--version", "help", "COMMAND"):
        return
    if words[0] not in tables["commands"]:
        yield f"no command {words[0]}"
        return
    command = tables["commands"][words[0]]
    options = {f"--{option['name']}": option for option in command["options"]}
    options.update({f"-{each['letter']}": each for each in command["options"] if each["letter"]})
    rest = iter(words[1:])
    for word in rest:
        is_option = word.startswith("-") and word != "-"
        if word == "--" or (not is_option and command["operands"] == "program"):
            return
        name, _, value = word.partition("=")
        if is_option and name not in options:
            yield f"{words[0]} has no {name}"
        elif is_option and options[name]["value"]:
            yield from value_faults(options[name], value or next(rest, ""))


def value_faults(option, value):
    if not value or value.partition("=")[0].isupper():  # a bare option, or a placeholder
        return
    if option["name"] == "set":
        yield from key_faults(value.partition("=")[0])
    elif option["choices"] and not {*value.split(",")} <= {*option["choices"]}:
        yield f"--{option['name']} has no {value}"


def faults_in(text, tables):
    """What the blocks and the code in the prose name, and the product does not have."""
    spans = [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose_in(text))]
    commands = [block.text for block in blocks_in(text) if block.language == "sh"]
    for lines in commands + [span for span in spans if re.match(r"pmtap(-mpi)? [a-z]", span)]:
        for words in pmtap_lines(lines):
            yield from line_faults(words, tables)
    for span in spans:
        if setting := re.match(r"(?:-s )?(?!kernel\.)(\w+\.\w+) ?=", span):  # and no sysctl
            yield from key_faults(setting[1])


@each_page
def test_a_page_names_only_commands_options_and_keys_that_exist(page, tables):
    assert not list(faults_in(read(page), tables))


@pytest.mark.parametrize(
    "line, fault",
    [
        ("pmtap reprot out", "no command reprot"),
        ("srun -n 2 build/bin/pmtap-mpi report out \\\n --ranks 0", "report has no --ranks"),
        ("pmtap export --format=svg out | less -S", "--format has no svg"),
        ("srun sh -c 'exec pmtap run --hook cuda ./a -x'", "--hook has no cuda"),
        ("pmtap run -s system.period=1s -- ./a --anything", "no key system.period"),
    ],
)
def test_a_wrong_line_is_found_in_a_block_that_is_not_run(tables, line, fault):
    page = f"<!-- not run: why -->\n```sh\n{line}\n```\n"
    assert list(faults_in(page, tables)) == [fault]


@each_page
def test_no_command_escapes_these_tests(page):
    text = read(page)
    assert not re.search(r"```|<!-- (not run|file)", prose_in(text))
    for block in blocks_in(text):
        assert block.language not in ("", "bash", "shell", "console"), f"line {block.line}"
        is_command = re.search(r"^(\$ |pmtap [a-z-]+ +-)", block.text, re.MULTILINE)
        assert block.language == "sh" or not is_command, f"line {block.line}"


@each_page
def test_the_settings_on_a_page_are_valid(job, page):
    for block in blocks_in(read(page)):
        if block.language != "ini" or not (block.file or ".conf").endswith(".conf"):
            continue
        section = ""
        for heading, key in re.findall(r"^(?:\[(\w+)\]|([\w.]+) *=)", block.text, re.MULTILINE):
            section = heading or section
            assert not key or not list(key_faults(f"{section}.{key}".lstrip(".")))
        # Which events a backend takes depends on the machine, so only the core reads the values.
        (job.dir / "page.conf").write_text(block.text)
        job.pmtap("run", "-q", "-c", "page.conf", "-s", "backends=none", "--", "true")


def test_the_tables_of_keys_are_those_of_the_product(tables):
    documented = sorted(keys_in(read("docs/config.md")))
    sections = {key["section"] for key in tables["keys"].values()}
    built = [row for row in documented if row[0].rpartition(".")[0] in sections]
    assert built == sorted((name, key["default"]) for name, key in tables["keys"].items())
    if built != documented:
        missing(f"a build with {sorted({*documented} - {*built})[0][0]}")


@each_page
def test_every_link_leads_somewhere(page):
    for target, anchor in links_in(read(page)):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists(), target
        assert not anchor or anchor in anchors_in(path.read_text()), f"{target}#{anchor}"


def test_the_readme_lists_every_page():
    assert {*PAGES} - {target for target, _ in links_in(read("README.md"))} == {"README.md"}


def sources_in(*folders):
    """Less what other tests build or cache meanwhile, and the frozen copies of old headers."""
    for folder in folders:
        for parent, children, names in os.walk(ROOT / folder):
            children[:] = {*children} - {"__pycache__", "build", "compat"}
            texts = (name for name in names if name.endswith((".c", ".h", ".py", ".conf", ".md")))
            yield from (Path(parent, name) for name in texts)


def test_the_sources_name_only_pages_that_exist():
    for path in sources_in("common", "core", "examples", "include", "plugins", "tests", "tools"):
        assert not {*re.findall(r"\bdocs/[\w-]+\.md", path.read_text())} - {*PAGES}, path


def test_every_key_that_the_commands_write_as_json_is_described():
    sources = [path for path in sources_in("tools") if path.parent.name != "manual"]
    code = "".join(path.read_text() for path in sources)
    keys = {*re.findall(r'\bjson_\w+\([^,()]+, "(\w+)"', code)}
    assert len(keys) > 100
    assert not keys - {*re.findall(r"`(\w+)`", read("docs/output.md"))}


def test_the_readme_example_records(job):
    (job.dir / "app.c").write_text(first_block("README.md", "c"))
    library = BUILD / "lib/libpmtap.a"
    job.run(require("cc"), "app.c", f"-I{ROOT}/include", library, "-pthread", "-ldl", "-o", "app")
    job.pmtap("run", "-o", job.out, "--", "./app")
    assert calls(job.process()) == {"solve": 1, "solve/sweep": 100}


def test_the_plugin_walk_through_measures_real_traffic(job):
    require("cc")
    (job.dir / "app").symlink_to(program("script"))
    env = {"PMTAP": ROOT, "PATH": f"{BUILD}/bin:{os.environ['PATH']}"}
    shell = job.start("sh", "-ec", first_block("docs/plugins.md", "sh"), env=env)
    shell.stdin.write("init\nflush\nsay sampled\n")
    shell.stdin.flush()
    assert "sampled\n" in shell.stdout
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as own:
        own.bind(("127.0.0.1", 0))
        own.sendto(bytes(50000), own.getsockname())
    report, errors = shell.communicate(timeout=120)
    assert shell.returncode == 0, errors
    assert "received" in report and "link-speed (this interface does not report it)" in report
    totals = {sample["name"]: sample["total"] for sample in job.process()["samples"]}
    assert totals.keys() == {"received", "sent"} and totals["sent"] >= 50000
