"""The man pages and the completion that the build writes."""

import json
import re
import subprocess

import pytest
from command_lines import COMMANDS, examples_in, help_of, options_in
from harness import BUILD, ROOT, plain_build_only, require

pytestmark = plain_build_only  # a build with sanitizers writes no manual

MAN = BUILD / "share/man"
PAGES = [f"man1/pmtap-{command}.1" for command in COMMANDS]
PAGES += ["man1/pmtap.1", "man3/pmtap.3", "man5/pmtap.conf.5"]


def shown(page):
    """Its words, as a terminal with UTF-8 shows them."""
    text = subprocess.check_output([require("mandoc"), "-Tutf8", MAN / page], encoding="utf-8")
    return " ".join(re.sub(".\b", "", text).split())


def test_the_pages_are_well_formed(job):
    result = job.run(require("mandoc"), "-Tlint", "-Wwarning", *PAGES, cwd=MAN, status=None)
    assert (result.returncode, result.stdout) == (0, "")
    for page in PAGES:
        assert str(BUILD) not in (MAN / page).read_text()
        for name, section in re.findall(r"(pmtap[\w.-]*)\((\d)\)", shown(page)):
            assert f"man{section}/{name}.{section}" in PAGES


@pytest.mark.parametrize("command", COMMANDS)
def test_a_page_says_what_the_help_does(command):
    text, page = help_of(command), shown(f"man1/pmtap-{command}.1")
    options = text.split("Options:")[1].split("Examples:")[0]
    assert all(" ".join(part.split()) in page for part in [options, *examples_in(text)])
    assert f"pmtap-{command}(1)" in shown("man1/pmtap.1")


def test_every_key_is_on_the_page_of_settings(job):
    page = shown("man5/pmtap.conf.5")
    assert "buffer_size = SIZE (default: 2M) timeline buffer" in page
    assert "[schedule] skip_first = COUNT (default: 0)" in page
    backends = json.loads(job.pmtap("list", "--format", "json").stdout)["backends"]
    assert backends
    for backend in backends:
        for option in backend["options"]:
            section = page.split(f" [{backend['name']}] ")[1]
            assert f"{option['key']} = " in section and option["help"] in section


def test_the_library_page_declares_the_functions_of_the_header():
    page = shown("man3/pmtap.3")
    names = re.findall(r"(pmtap_\w+)\([^)]*\)\s+PMTAP_IF_", (ROOT / "include/pmtap.h").read_text())
    assert len(names) > 20 and all(f" {name}(" in page for name in names)
    assert "void pmtap_count(const char *name, double amount); " in page
    assert "PMTAP_SCOPE(name)" in page and not re.search(r"PMTAP_API|PMTAP_\w+_\(", page)


@pytest.fixture
def typed(job):
    """Types a line into an interactive bash, and returns the words that pmtap would get."""
    (job.dir / "my runs").mkdir()
    (job.dir / "my.conf").touch()
    (job.dir / "bin").mkdir()
    (job.dir / "bin/zzapp").touch(0o755)
    setup = f". '{BUILD}/share/bash-completion/completions/pmtap'; PATH=$PWD/bin\n"
    setup += """pmtap() { printf '%s|' "$@"; }\n"""
    env = {"INPUTRC": "/dev/null", "HISTFILE": "/dev/null", "TERM": "dumb", "LC_ALL": "C"}

    def press(keys):
        command = (require("bash"), "--norc", "-i")
        result = job.run(*command, input=f"{setup}pmtap {keys}\n", env=env, start_new_session=True)
        assert "_pmtap" not in result.stderr and "subscript" not in result.stderr
        return result.stdout.split("|")[:-1]

    return press


@pytest.mark.parametrize(
    "keys, words",
    [
        ("repo\t", "report"),
        ("help doc\t", "help|doctor"),
        ("report --fo\tj\t", "report|--format|json"),
        ("report --format=j\tmy\\ \t", "report|--format=json|my runs/"),
        ("report --run a\t", "report|--run|all"),
        ("report --root my.\t", "report|--root|my."),
        ("report -- --fo\t", "report|--|--fo"),
        ("report --fl out\002\002\002\002\t", "report|--flat|out"),
        ("run --hook io,sa\t", "run|--hook|io,sample"),
        ("run -o my\t", "run|-o|my runs/"),
        ("run --config=my.\t", "run|--config=my.conf"),
        ("run -s buf\t8M", "run|-s|buffer_size=8M"),
        ("run --set=schedule.sk\t1", "run|--set=schedule.skip_first=1"),
        ("run -s system.int\t1s -s timeline=of\t", "run|-s|system.interval=1s|-s|timeline=off"),
        ("run -s backends=none,sy\t", "run|-s|backends=none,system"),
        ("run -s a=b:c zza\t--qu\t my.\t", "run|-s|a=b:c|zzapp|--qu|my.conf"),
        ("run -q -- ./bin/z\t", "run|-q|--|./bin/zzapp"),
        ("doctor sy\t", "doctor|system"),
        ("nonsense --x\t", "nonsense|--x"),
    ],
)
def test_tab_completes(typed, keys, words):
    assert typed(keys) == words.split("|")


def test_all_commands_options_and_choices_are_offered(typed):
    insert_all = "\033*"
    assert {*COMMANDS} < {*typed(insert_all)}
    assert typed(f"replay --format={insert_all}") == ["replay", "--format=json", "text"]
    for command in COMMANDS:
        assert typed(f"{command} --{insert_all}")[1:] == sorted(options_in(help_of(command)))
