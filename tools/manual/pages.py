"""The pages of the commands and of the settings, from what describe.c prints."""

import itertools
import operator
from typing import Any, Sequence

from roff import Page, bold, escape, with_placeholders


def add_examples(page: Page, examples: Sequence[Sequence[str]]) -> None:
    page.heading("Examples")
    for purpose, line in examples:
        page.text(purpose)
        page.code(line)


def overview(product: Any) -> Page:
    page = Page("pmtap", 1, "profile HPC and ML codes by region", product["version"])
    page.heading("Synopsis")
    page.lines(
        [
            bold("pmtap") + with_placeholders(" COMMAND [OPTION]... [ARGUMENT]..."),
            bold("pmtap help") + with_placeholders(" [COMMAND]"),
            bold("pmtap --version"),
        ]
    )
    page.heading("Description")
    page.text(
        """pmtap shows where the time, the counter events and the energy of a program go, on CPUs
        and on accelerators. `pmtap run` records it, and the other commands read the recordings."""
    )
    page.text(
        """An option cannot be abbreviated. Its value is the next word, or follows an equals sign. A
        file that `-o` names is replaced only once all of it is written; `-o -` means standard
        output. Long work shows a progress bar if standard error is a terminal, standard output is
        no pipe, and `TERM` is set and is not `dumb`."""
    )
    page.text(
        """`pmtap-mpi` is built where there is an MPI. Started by its launcher, `pmtap-mpi report`
        divides the work of a large report among processes. The whole manual and the examples are in
        `share/doc/pmtap` below the prefix."""
    )
    page.heading("Commands")
    for each in product["commands"]:
        page.item(bold(f"pmtap-{each['name']}") + "(1)", each["summary"])
    add_examples(page, product["examples"])
    page.see_also(["pmtap.3", "pmtap.conf.5"])
    return page


def option_term(option: Any) -> str:
    names = [f"-{option['letter']}"] * bool(option["letter"]) + [f"--{option['name']}"]
    value = option["value"] + ",..." * option["is_list"]
    return f"{', '.join(map(bold, names))} {with_placeholders(value)}".rstrip()


def command(product: Any, table: Any) -> Page:
    page = Page(f"pmtap-{table['name']}", 1, table["summary"], product["version"])
    page.heading("Synopsis")
    name = bold(f"pmtap {table['name']}")
    page.lines([f"{name} {with_placeholders(synopsis)}" for synopsis in table["synopses"]])
    page.heading("Description")
    page.text(table["description"])
    page.heading("Options")
    for option in table["options"]:
        page.item(option_term(option), option["help"])
    page.heading("Exit status")
    for status, meaning in table["statuses"]:
        page.item(bold(str(status)), meaning)
    add_examples(page, table["examples"])
    takes_settings = any(option["name"] == "set" for option in table["options"])
    page.see_also(["pmtap.1"] + ["pmtap.conf.5"] * takes_settings)
    return page


def add_syntax(page: Page) -> None:
    page.text(
        """A file holds lines of KEY = VALUE, in sections that start with [NAME]. A comment starts
        with `#` or `;`, at the start of a line or after a blank. A value may be in quotes, and a
        list has commas."""
    )
    page.code("output = runs/a\n\n[schedule]\nskip_first = 100\nactive = 5")
    page.text(
        """Each key is also a variable, such as `PMTAP_SCHEDULE_ACTIVE`, and a flag, such as
        `-s schedule.active=5`. From weakest to strongest: the file that `PMTAP_SITE_CONFIG` names,
        that given to `pmtap_init`, that of `PMTAP_CONFIG` or `pmtap run -c`, variables, and flags.
        No file is picked up from the working directory."""
    )
    page.text(
        """A switch is `on` or `off`. A count is a whole number. A size is in bytes, or has a binary
        unit, as in `8M`. A time has its unit, as in `500us` or `0.5s`. `pmtap list` shows the
        events, groups and metrics that a backend's keys take on this machine."""
    )


def settings(product: Any) -> Page:
    page = Page("pmtap.conf", 5, "settings of pmtap", product["version"])
    page.heading("Description")
    add_syntax(page)
    page.heading("Keys")
    for section, keys in itertools.groupby(product["keys"], operator.itemgetter("section")):
        if section:
            page.subheading(f"[{section}]")
        for key in keys:
            default = f" (default: {key['default']})" if key["default"] else ""
            term = bold(key["key"]) + with_placeholders(f" = {key['type'].upper()}")
            page.item(term + escape(default), key["help"])
    page.see_also(["pmtap.1", "pmtap-doctor.1", "pmtap-list.1", "pmtap-run.1"])
    return page
