"""pmtap import -o: a recording made from a vendor's files alone, and the command's manners."""

import csv
import io
import os
import resource

import pytest
import timeline
from harness import PMTAP, plain_build_only
from vendor_csv import obey_modes_even_as_root

pytestmark = pytest.mark.usefixtures("libcsv")

HEADER = "Device_id,Task ID,Stream ID,Name,Type,Accelerator Core,Start Time(us),Duration(us)"
EPOCH_US = 1_736_408_883_000_000


def write_kernels(path, rows, counters=("aic_total_cycles",)):
    """A row is a type, its start and duration in microseconds, and its counters."""
    with path.open("w") as file:
        print(HEADER, *counters, sep=",", file=file)
        for task, (kind, start, duration, *values) in enumerate(rows):
            place = f"0,{task},2,op{task},{kind},AI_CORE,{EPOCH_US + start}.000,{duration}"
            print(place, *values, sep=",", file=file)
    return path


@pytest.fixture
def kernels(job):
    rows = [("MatMul", 0, 10, 100), ("Add", 500, 5, 7), ("MatMul", 980, 20, 300)]
    return write_kernels(job.dir / "kernel_details.csv", rows)


def totals(process):
    return {k["name"].split()[0]: (k["calls"], k["time_ns"]) for k in process["kernels"]}


def test_the_rows_become_kernels_with_counters(job, kernels):
    result = job.pmtap("import", "-o", job.out, kernels)
    assert (result.stdout.splitlines(), result.stderr) == (list(map(str, job.recordings())), "")
    process = job.process()
    assert totals(process) == {"MatMul": (2, 30_000), "Add": (1, 5_000)}
    assert process["kernels"][0]["metrics"]["aic_total_cycles"]["value"] == 400
    assert (process["time_ns"], process["start_unix_ns"]) == (1_000_000, EPOCH_US * 1000)
    assert process["devices"][0]["split"]["busy_ns"] == 35_000
    assert "lack copies" in process["devices"][0]["split"]["reason"]
    assert process["properties"]["origin"] == "imported"
    assert [(each["path"], each["rows"]) for each in process["imports"]] == [(str(kernels), 3)]
    table = job.pmtap("report", "--format", "csv", "--table", "kernels", job.out).stdout
    assert [row["calls"] for row in csv.DictReader(io.StringIO(table))] == ["2", "1"]


def test_the_text_says_what_was_imported_and_nothing_of_a_process(job, kernels):
    job.pmtap("import", "-o", job.out, kernels)
    text = " ".join(job.pmtap("report", job.out).stdout.split())
    assert "Imported 3 rows from" in text and "kernel_details.csv" in text
    for phrase in ("Warning", "is idle for", "pmtap cost", "ended clean", "no regions", "--flat"):
        assert phrase not in text


def test_the_text_leaves_many_counters_to_all(job):
    names = [f"aic_pipe{number:02}_cycles" for number in range(40)]
    path = write_kernels(job.dir / "wide.csv", [("Add", 0, 5, *range(40))], names)
    job.pmtap("import", "-o", job.out, path)
    text = job.pmtap("report", job.out).stdout
    assert [word for word in text.split() if word in names] == names[:32]
    assert "--all shows 8 more counters" in " ".join(text.split())
    assert names[-1] in job.pmtap("report", "--all", job.out).stdout


def test_the_timeline_starts_at_the_first_kernel(job, kernels):
    job.pmtap("import", "-o", job.out, kernels)
    slices = [(each.begin, each.end) for each in timeline.export(job).of("activity")]
    assert slices == [(0, 10_000), (500_000, 505_000), (980_000, 1_000_000)]


def test_importing_again_counts_once(job, kernels):
    job.pmtap("import", "-o", job.out, kernels)
    job.pmtap("import", "-o", job.out, kernels, job.dir / "." / kernels.name)
    assert len(os.listdir(job.out)) == 1
    assert totals(job.process())["MatMul"] == (2, 30_000)


def test_several_files_are_the_processes_of_one_run(job, kernels):
    other = write_kernels(job.dir / "other.csv", [("Add", 100, 5, 1)])
    job.pmtap("import", "-o", job.out, kernels, other)
    processes = job.report()["processes"]
    assert [totals(each)["Add"] for each in processes] == [(1, 5_000)] * 2
    assert processes[0]["run"] == processes[1]["run"]


def test_one_bad_file_means_that_nothing_is_written(job, kernels):
    (job.dir / "empty.csv").touch()
    result = job.pmtap("import", "-o", job.out, kernels, "empty.csv", status=1)
    assert "empty.csv" in result.stderr
    assert not job.out.exists()


def test_every_bad_file_of_a_directory_is_named(job):
    for name in ("kernel_details_a.csv", "kernel_details_b.csv"):
        (job.dir / name).touch()
    assert job.pmtap("import", "-o", job.out, ".", status=1).stderr.count("is empty") == 2


def test_an_empty_window_does_not_cost_a_directory_its_others(job, kernels):
    write_kernels(job.dir / "kernel_details_last.csv", [])
    assert "last.csv: the file is empty" in job.pmtap("import", "-o", job.out, ".").stderr
    assert totals(job.process())["MatMul"] == (2, 30_000)


def test_a_copy_is_not_a_second_process(job, kernels):
    (job.dir / "copy.csv").write_bytes(kernels.read_bytes())
    result = job.pmtap("import", "-o", job.out, kernels, "copy.csv", status=1)
    assert f"copy.csv has the same kernels as {kernels}" in result.stderr
    assert not job.out.exists()


def test_an_unreadable_directory_is_not_passed_over(job, kernels):
    (job.dir / "rank1").mkdir(mode=0)
    result = job.pmtap("import", "-o", job.out, ".", status=1, preexec_fn=obey_modes_even_as_root)
    (job.dir / "rank1").rmdir()
    assert "./rank1: Permission denied" in result.stderr


def test_a_failed_write_leaves_the_earlier_import_and_no_draft(job, kernels):
    job.pmtap("import", "-o", job.out, kernels)
    (earlier,) = job.recordings()
    before = earlier.read_bytes()

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))

    result = job.pmtap("import", "-o", job.out, kernels, status=1, preexec_fn=limit)
    assert f"cannot write {earlier}: File too large" in result.stderr
    assert (os.listdir(job.out), earlier.read_bytes()) == ([earlier.name], before)


def test_a_strangers_file_is_not_replaced(job, kernels):
    job.pmtap("import", "-o", job.out, kernels)
    (taken,) = job.recordings()
    taken.write_text("mine")
    result = job.pmtap("import", "-o", job.out, kernels, status=1)
    assert "another file has that name" in result.stderr
    assert taken.read_text() == "mine"


def test_an_output_below_a_file_is_named(job, kernels):
    result = job.pmtap("import", "-o", kernels / "below", kernels, status=1)
    assert "Not a directory" in result.stderr


@plain_build_only  # a sanitizer holds on to what is freed
def test_memory_does_not_grow_with_the_rows(job):
    def peak_kb(count):
        rows = ((f"T{row % 50}", 10 * row, 5, row) for row in range(count))
        path = write_kernels(job.dir / "many.csv", rows)
        importer = job.start(PMTAP, "import", "-o", job.out, path)
        _, status, usage = os.wait4(importer.pid, 0)
        assert status == 0
        return usage.ru_maxrss

    assert peak_kb(1000) + 1500 > peak_kb(150_000)
    process = job.report("--run", "all")["processes"]
    splits = sorted(each["devices"][0]["split"]["busy_ns"] for each in process)
    assert splits == [1000 * 5000, 150_000 * 5000]


@pytest.mark.parametrize(
    "arguments, complaint",
    [
        ([], "name a CSV file"),
        (["kernel_details.csv"], "add -o DIR or --into PATH"),
        (["-o", "", "a.csv"], "cannot be empty"),
        (["-o", "out", "--groups", "", "a.csv"], "groups cannot be empty"),
        (["-o", "out", "--into", "run", "a.csv"], "-o does not go with"),
        (["-o", "out", "--dispatch", "-1", "a.csv"], "whole number"),
        (["--dispatch", "1", "run"], "goes with -o"),
        (["--rank", "x", "run"], "--rank takes"),
    ],
)
def test_misuse(job, kernels, arguments, complaint):
    assert complaint in job.pmtap("import", *arguments, status=2).stderr


def test_help_has_an_example(job):
    assert "$ pmtap import -o" in job.pmtap("import", "--help").stdout


def test_only_import_needs_libcsv(job, kernels):
    (job.dir / "libcsv.so.3").write_text("a file that ends the loader's search")
    env = {"LD_LIBRARY_PATH": job.dir}
    job.pmtap("--version", env=env)
    assert "install libcsv" in job.pmtap("import", "-o", job.out, kernels, env=env, status=1).stderr
