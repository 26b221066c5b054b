"""A man page, put together from plain text."""

import os
import re
import textwrap
import time
from typing import Sequence

ESCAPES = {"\\": r"\e", "'": r"\(aq", "`": r"\(ga", "^": r"\(ha", "~": r"\(ti", '"': r"\(dq"}
ESCAPES["-"] = r"\-"  # or it may become a hyphen, which cannot be searched for or pasted


def escape(text: str) -> str:
    return "".join(ESCAPES.get(c, c if c <= "~" else rf"\[u{ord(c):04X}]") for c in text)


def bold(text: str) -> str:
    return rf"\fB{escape(text)}\fR"


def with_placeholders(text: str) -> str:
    """Words in capitals stand for something else, and are set in italics."""
    return re.sub(r"\b[A-Z]+\b", r"\\fI\g<0>\\fR", escape(text))


class Page:
    def __init__(self, name: str, section: int, summary: str, version: str) -> None:
        moment = int(os.environ.get("SOURCE_DATE_EPOCH", time.time()))
        date = time.strftime("%Y-%m-%d", time.gmtime(moment))
        self.path = f"man/man{section}/{name}.{section}"
        self._lines = [f'.TH {escape(name.upper())} {section} {date} "pmtap {version}"']
        self._lines += [".nh", ".ad l"]
        self.heading("Name")
        self._fill(escape(f"{name} - {summary}"))

    def _add(self, line: str) -> None:
        self._lines.append(r"\&" + line if line.startswith(".") else line)

    def _fill(self, marked: str) -> None:
        for line in textwrap.wrap(marked, 76, break_long_words=False, break_on_hyphens=False):
            self._add(line)

    def _part(self) -> None:
        if not self._lines[-1].startswith((".SH", ".SS")):
            self._lines.append(".PP")

    def heading(self, title: str) -> None:
        self._lines.append(f".SH {escape(title.upper())}")

    def subheading(self, title: str) -> None:
        self._lines.append(f".SS {escape(title)}")

    def text(self, text: str) -> None:
        """A paragraph, with what is in backquotes set in bold."""
        self._part()
        parts = " ".join(text.split()).split("`")
        self._fill("".join((bold if i % 2 else escape)(part) for i, part in enumerate(parts)))

    def lines(self, marked: Sequence[str]) -> None:
        """Lines that are already escaped, and each start a new one."""
        self._part()
        for number, line in enumerate(marked):
            self._lines += [".br"] if number else []
            self._fill(line)

    def item(self, marked_term: str, text: str) -> None:
        self._lines.append(".TP")
        self._add(marked_term)
        self._fill(escape(text))

    def code(self, text: str, indent: int = 4) -> None:
        self._part()
        self._lines += [f".RS {indent}", ".nf"]
        for line in text.splitlines():
            self._add(escape(line.rstrip()))
        self._lines += [".fi", ".RE"]

    def see_also(self, pages: Sequence[str]) -> None:
        """Each is like "pmtap.1"."""
        self.heading("See also")
        parts = sorted((page[-1], page[:-2]) for page in pages)
        self.lines([", ".join(f"{bold(name)}({section})" for section, name in parts)])

    def source(self) -> str:
        return "\n".join(self._lines) + "\n"
