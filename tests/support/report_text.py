"""Reads the tables of `pmtap report`, as text and as CSV."""

import csv
import io
import re

CELL = r"\S+( \S+)*"
HEADING = r"  (calls|count|CPUs|energy|mean|%busy)\b|^(Kernel counters|region|Waited for|Clocks)\b"


def text_of(job, *arguments, width=140):
    return job.pmtap("report", *arguments, job.out, env={"COLUMNS": width}).stdout


def words(job, *arguments):
    """The text as one line, wherever it was wrapped."""
    return " ".join(text_of(job, *arguments).split())


def row(text, label):
    """The cells of a table's row by heading, from every table in which it appears."""
    cells = {}
    for block in text.split("\n\n"):
        lines = block.strip().splitlines()
        for heading in (line for line in lines[:2] if re.search(HEADING, line)):
            columns = {found.end(): found[0] for found in re.finditer(CELL, heading)}
            for line in lines:
                first, *rest = list(re.finditer(CELL, line))
                if first[0] == label:
                    cells.update({columns[found.end()]: found[0] for found in rest})
    return cells


def table(job, name):
    text = job.pmtap("report", "--format", "csv", "--table", name, job.out).stdout
    return list(csv.DictReader(io.StringIO(text)))
