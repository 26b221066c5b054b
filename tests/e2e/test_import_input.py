"""An export that a spreadsheet saved again gives the same result, or a message with the cause."""

import re

import pytest
from vendor_csv import (
    BOOT,
    collection,
    dispatch,
    imported,
    kernels,
    refusal,
    save,
    task,
    text_of,
    values,
)

pytestmark = pytest.mark.usefixtures("libcsv")

NAME = 'f<a, "b">;µ'
SAMPLES = {
    "wide": (
        [dispatch(n, NAME, TCC_HIT_sum="1000.5", TCC_MISS_sum="1000.5") for n in (0, 1)],
        {"TCC_HIT_sum": 2001, "TCC_MISS_sum": 2001, "L2 hit rate": 50},
    ),
    "long": (
        [row for n in (0, 1) for row in collection(n, NAME, TCC_HIT_sum=3, TCC_MISS_sum=1)],
        {"TCC_HIT_sum": 6, "TCC_MISS_sum": 2, "L2 hit rate": 75},
    ),
    "ascend": (
        [task(n, NAME, us="1.000") for n in (0, 1)],
        {"aic_total_cycles": 3600, "aic_mac_time": 8500, "aic_mac_ratio": 0.5},
    ),
}


def changed(rows, cell=str, title=str):
    return [{title(key): cell(str(value)) for key, value in row.items()} for row in rows]


def with_comma(cell):
    return re.sub(r"^(\d+)\.(\d+)", r"\1,\2", cell)


def with_thousands(cell):
    return re.sub(r"^\d+", lambda digits: f"{int(digits[0]):,}", cell)


def european(cell):
    is_number = cell[:1].isdigit()
    return with_thousands(cell).translate(str.maketrans(",.", ".,")) if is_number else cell


SAVINGS = {
    "bom": lambda rows: text_of(rows, lineterminator="\r\n").encode("utf-8-sig"),
    "utf-16": lambda rows: text_of(rows, delimiter="\t").encode("utf-16"),
    "no-break spaces": lambda rows: text_of(rows).replace(" ", "\u00a0"),
    "old mac": lambda rows: text_of(rows, lineterminator="\r").rstrip(),
    "decimal commas": lambda rows: "sep=;\n" + text_of(changed(rows, with_comma), delimiter=";"),
    "thousands": lambda rows: text_of(changed(rows, with_thousands)),
    "european": lambda rows: text_of(changed(rows, european), delimiter=";"),
    "columns": lambda rows: text_of(
        [
            {"": 1, "notes": "ok", **dict(reversed(row.items()))}
            for row in changed(rows, title=lambda title: f" {title.swapcase().replace('_', ' ')} ")
        ]
    ),
    "padding": lambda rows: '"Monday\'s run, 2\n\n' + text_of(rows).replace("\n", ",,\n\n,,,\n"),
    "end to end": lambda rows: text_of(rows[: len(rows) // 2]) + text_of(rows[len(rows) // 2:]),
}


@pytest.mark.parametrize("sample", SAMPLES)
@pytest.mark.parametrize("saving", SAVINGS)
def test_same_result(job, sample, saving):
    rows, expected = SAMPLES[sample]
    (kernel,) = imported(job, save(job.dir / "saved.csv", SAVINGS[saving](rows)))["kernels"]
    assert kernel["symbol"].removesuffix(" [AI_CORE]") == NAME
    assert (kernel["calls"], kernel["time_ns"], values(kernel)) == (2, 2000, expected)


def edited(row=dispatch(1, SQ_WAVES=5), **cells):
    return text_of([{key: value for key, value in {**row, **cells}.items() if value is not None}])


START = "Task Start Time(us)"
FAULTS = [
    ("", "bad.csv: the file is empty"),
    (b"\xef\xbb\xbf\r\n,,\r\n", "bad.csv: the file is empty"),
    (edited().splitlines()[0], "bad.csv: the file is empty below its header"),
    ("a,b\n1,2\n", "bad.csv: no line at its start is a header"),
    (b"PK\x03\x04\x14\x00", "save the sheet as CSV"),
    (edited().encode("utf-16-le"), "bad.csv:1: a zero byte"),
    (edited().encode("utf-16")[:-1], "bad.csv:2: the UTF-16 is damaged"),
    (edited(End_Timestamp=None), "bad.csv:1: the end timestamp column is missing"),
    (edited(task(0), **{START: None}), "bad.csv:1: the start timestamp column is missing"),
    (edited(Start_Timestamp="8.1E+14"), ":2: '8.1E+14' in the column Start_Timestamp is a rounded"),
    (edited(task(0), **{START: "1,73641E+15"}), f"in the column {START} is a rounded timestamp"),
    (
        text_of([{**dispatch(n), "Start_Timestamp": 1411550000000000} for n in (0, 1)]),
        "bad.csv: all rows start at the same time: the timestamps are rounded",
    ),
    (edited(Start_Timestamp="N/A"), "bad.csv: no row has timestamps"),
    (edited(Start_Timestamp="9" * 20), "is too large"),
    (edited(sq_waves=5), "bad.csv:1: duplicate columns: 5 and 8 are both sq_waves"),
    (edited() + "2,scale,2", "bad.csv:3: the row has 3 cells and the header 7: it is truncated"),
    (edited() + '2,"sca', "bad.csv:3: the file ends inside a quoted cell"),
    (edited()[:-4], "in the column End_Timestamp is before the start"),
    (edited().replace("scale", "f(a, b)"), "bad.csv:2: the row has 8 cells and the header 7"),
    (edited(SQ_WAVES="1,234"), "'1,234' in the column SQ_WAVES may have a decimal mark or"),
    (edited(SQ_WAVES="12,34,5"), "'12,34,5' in the column SQ_WAVES is not a number"),
    (edited(SQ_WAVES="-3"), "is negative"),
    (edited(SQ_WAVES="\x1b[2J"), r"'\x1b[2J' in the column SQ_WAVES is not a number"),
]


@pytest.mark.parametrize("content, message", FAULTS, ids=[message for _, message in FAULTS])
def test_the_cause_is_named(job, content, message):
    assert message in refusal(job, save(job.dir / "bad.csv", content))


def test_missing_is_never_zero(job):
    rows = [dispatch(n, SQ_WAVES=cell, SQ_INSTS="#N/A") for n, cell in enumerate([6, "N/A", ""])]
    rows.append({**dispatch(3, SQ_WAVES=9, SQ_INSTS=""), "End_Timestamp": "N/A"})
    process = imported(job, save(job.dir / "gaps.csv", rows))
    kernel = kernels(process)["scale"]
    assert values(kernel) == {"SQ_WAVES": 18}
    assert kernel["metrics"]["SQ_WAVES"]["coverage"] == pytest.approx(1 / 3, abs=1e-3)
    assert "Not measured: SQ_INSTS (the imported" in job.pmtap("report", job.out).stdout
    assert "gaps.csv:5: a kernel has no time; 1 such of 4 were left out" in process["stderr"]


def test_a_file_that_may_be_cut_in_its_last_cell(job):
    content = text_of([task(0), task(1, aic_mac_ratio="0.75")])
    assert imported(job, save(job.dir / "cut.csv", content))["stderr"] == ""
    said = imported(job, save(job.dir / "cut.csv", content[:-3]))["stderr"]
    assert "cut.csv:3: the last row has no line end" in said


def test_each_column_has_its_own_decimal_mark(job):
    """The tab after a start time makes a spreadsheet keep it as text, with its point."""
    rows = [task(0, us="53,741"), task(1, us="6,54")]
    path = save(job.dir / "mixed.csv", text_of(rows, delimiter=";"))
    assert imported(job, path)["kernels"][0]["time_ns"] == 53741 + 6540
    rows = [task(0, us="53,741", aic_mac_ratio="0,5")]
    save(path, text_of(rows, delimiter=";"))
    assert imported(job, path)["kernels"][0]["time_ns"] == 53741
    save(path, text_of([{**rows[0], "aic_total_cycles": "1,234,567"}], delimiter=";"))
    assert "may have a decimal mark" in job.pmtap("import", "-o", "other", path, status=1).stderr


def test_exponents(job):
    content = edited(Start_Timestamp=f"{BOOT + 100_000:.15E}", SQ_WAVES="1.23E+11")
    process = imported(job, save(job.dir / "large.csv", content))
    assert process["kernels"][0]["time_ns"] == 1000
    assert "large.csv:2: SQ_WAVES has been rounded to 1.23E+11" in process["stderr"]
