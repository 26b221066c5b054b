"""Reads README.md and docs/*.md: their blocks, command lines, links and tables of keys.

A comment on the line above a fence, which does not show when the page is rendered, tells the
tests what to do with that block:

    <!-- not run: needs Slurm -->    an sh block that is only parsed
    <!-- file: app.c -->             a file that the page's later commands use
"""

import re
import shlex
from typing import NamedTuple, Optional

from harness import ROOT

PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]
FENCED = re.compile(
    r"^(?:<!-- (?:not run: (.+)|file: (\S+)) -->\n)?( *)```(\w*)\n((?s:.*?))^\3```$", re.MULTILINE
)


class Block(NamedTuple):
    line: int  # of its opening fence
    language: str
    text: str
    reason_not_to_run: Optional[str]
    file: Optional[str]

    @property
    def runs(self):
        return self.language == "sh" and not self.reason_not_to_run and not self.file


def read(page):
    return (ROOT / page).read_text()


def blocks_in(text):
    return [
        Block(text.count("\n", 0, found.start(4)) + 1, found[4], found[5], found[1], found[2])
        for found in FENCED.finditer(text)
    ]


def first_block(page, language):
    return next(block.text for block in blocks_in(read(page)) if block.language == language)


def prose_in(text):
    return FENCED.sub("", text)


def script_of(text):
    """The page as a shell script, in which each command has the line number that it has there."""
    script = ""
    for block in blocks_in(text):
        script += "\n" * (block.line - 1 - script.count("\n"))
        if block.file:
            script += f"cat >{block.file} <<'END_OF_BLOCK'\n{block.text}END_OF_BLOCK\n"
        elif block.runs:
            script += f"\n{block.text}"
    return script


def pmtap_lines(commands):
    """The words after each `pmtap` or `pmtap-mpi` in some shell text, and in its `sh -c`."""
    for line in commands.replace("\\\n", " ").splitlines():
        if not re.search(r"pmtap(-mpi)? ", line):
            continue
        lexer = shlex.shlex(line, posix=True, punctuation_chars="|&;<>")
        lexer.whitespace_split = True
        words = [*lexer, ";"]
        for at, word in enumerate(words):
            if word == "-c" and words[at - 1] in ("sh", "bash"):
                yield from pmtap_lines(words[at + 1])
            elif re.fullmatch(r"(\S*bin/)?pmtap(-mpi)?", word) and is_run(words[:at]):
                rest = words[at:][1:]
                yield rest[: next(n for n, each in enumerate(rest) if each[:1] in "|&;<>")]


def is_run(words_before):
    """Other programs take `pmtap` as the name of a package or of a page."""
    return not {"man", "pkg-config", "spack", "pip"} & {*words_before}


def slug(heading):
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def anchors_in(text):
    return {slug(heading) for heading in re.findall(r"^#+ (.*)", prose_in(text), re.MULTILINE)}


def links_in(text):
    """(path, anchor) of each link and picture that stays in the project."""
    targets = re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', prose_in(text))
    return [target.partition("#")[::2] for target in targets]


def keys_in(text):
    """(key, default) of each row under a heading such as "| Key of `[cpu]` | Default |"."""
    table = r"^\| Key(?: of `\[(\w+)\]`)? \| Default \|.*\n.*\n((?:\|.*\n)+)"
    for section, rows in re.findall(table, text, re.MULTILINE):
        for row in rows.splitlines():
            key, default = (cell.strip(" `") for cell in row.split("|")[1:3])
            yield f"{section}.{key}".lstrip("."), default
