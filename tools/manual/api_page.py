"""pmtap(3), from the comments and declarations of pmtap.h."""

import re
import textwrap
from typing import Tuple

from roff import Page

COMMENT = re.compile(r"/\*(.*?)\*/\s*", re.DOTALL)
HEADING = re.compile(r" *(.*?) -{4,}")
FOR_THE_COMPILER = re.compile(r"PMTAP_API |\s+PMTAP_IF_DISABLED_\(.*?\)(?=;$)", re.DOTALL | re.M)
PUBLIC_MACRO = re.compile(r"^#define (PMTAP_\w*[A-Z]\(.*?\))", re.MULTILINE)


def split_comment(block: str) -> Tuple[str, str]:
    """The text of the comment that a block starts with, and the rest of the block."""
    comment = COMMENT.match(block)
    if not comment:
        return "", block
    return re.sub(r"(?m)^ \* ?", "", comment[1]), block[comment.end():]


def add_prose(page: Page, prose: str) -> None:
    for paragraph in filter(str.strip, prose.split("\n\n")):
        if paragraph.startswith("    "):
            page.code(textwrap.dedent(paragraph))
        else:
            page.text(paragraph)


def api(header: str, version: str) -> Page:
    page = Page("pmtap", 3, "mark a program's regions for the profiler", version)
    page.heading("Synopsis")
    page.code("#include <pmtap.h>", indent=0)
    page.heading("Description")
    add_prose(page, split_comment(header)[0])
    interface = header.split('extern "C" {\n#endif\n')[1]
    declarations, macros = interface.split("\n#ifdef PMTAP_DISABLE\n", 1)
    for block in declarations.strip().split("\n\n"):
        prose, code = split_comment(block)
        heading = HEADING.match(prose)
        if heading:
            page.subheading(heading[1])
            prose = prose[heading.end():]
        add_prose(page, prose)
        if code:
            page.code(FOR_THE_COMPILER.sub("", code))
    page.code("\n".join(dict.fromkeys(PUBLIC_MACRO.findall(macros))))
    page.see_also(["pmtap.1", "pmtap.conf.5"])
    return page
