"""Every binding is held to pmtap.h, and the examples do what they say."""

import re
import shutil

import bindings
import pytest
import timeline
from harness import ROOT, calls, plain_build_only, regions

pytestmark = plain_build_only  # neither the user's link line nor Python has a sanitizer

HEADER = (ROOT / "include/pmtap.h").read_text()
SOURCES = ROOT / "tests/languages"
FUNCTIONS = set(re.findall(r"^PMTAP_API [^(;]*\bpmtap_(?!site_)(\w+)\(", HEADER, re.MULTILINE))
STATUSES = dict(re.findall(r"^ +PMTAP_(\w+) = (-?\d+)", HEADER, re.MULTILINE))


def declared_statuses(job, suffix):
    if suffix == "py":
        code = "import pmtap; print(*(f'{k} = {v}' for k, v in vars(pmtap).items() if k.isupper()))"
        return dict(re.findall(r"(\w+) = (\S+)", job.run(*bindings.python(), "-c", code).stdout))
    text = (ROOT / "include/pmtap_module.inc").read_text().upper()
    return dict(re.findall(r"PMTAP_(\w+) = (-?\d+)", text))


def check_recording(job):
    process = job.process()
    assert (process["rank"], process["size"], process["steps"]["count"]) == (2, 3, 1)
    assert calls(process) == {"outer": 1, "outer/handle": 2, "outer/named": 1, "paused": 1}
    assert (process["losses"], process["stray_ends"]) == ({}, [])
    assert [(g["name"], g["mean"]) for g in process["gauges"]] == [("level", 2.625)]
    assert [(span["name"], span["count"]) for span in process["spans"]] == [("flight", 1)]
    trace = timeline.export(job)
    assert trace.named("outer")[0].args == {"number": -5000000000, "text": " a b"}
    assert [mark.name for mark in trace.marks] == ["here", "again"]
    assert not trace.named("paused")
    shutil.rmtree(job.out)


@pytest.mark.parametrize("suffix", ["cpp", "f90", "py"])
def test_a_binding_has_all_of_the_header_whether_on_or_off(job, suffix):
    source = SOURCES / f"every_call.{suffix}"
    # Where strings know their length, one function stands for both forms.
    wanted = FUNCTIONS if suffix == "cpp" else {re.sub("_n$", "", name) for name in FUNCTIONS}
    assert len(wanted) > 20
    assert wanted - set(re.findall(r"\bpmtap[_.](\w+)\(", source.read_text())) == set()
    assert suffix == "cpp" or declared_statuses(job, suffix) == STATUSES

    (job.dir / "settings.conf").write_text("output = out\nbackends = none\n")
    command = bindings.command(job, source)
    for start in "init", "init_ex":
        assert job.run(*command, start).stdout == "0\n1 10.5\n2\n0\n0\n"
        check_recording(job)

    assert job.run(*command, "none").stdout == "0\n0\n"
    if suffix != "py":
        disabled = bindings.command(job, source, is_disabled=True)
        assert job.run(*disabled, "init", env=job.settings()).stdout == "0\n0\n0\n"
    assert not job.out.exists()


def test_guards_end_their_regions_however_a_block_is_left(job):
    job.run(*bindings.command(job, SOURCES / "guards.cpp"), env=job.settings())
    process = job.process()
    thrown = "main literal handle string pointer macro".split()
    paths = ["/".join(thrown[:depth]) for depth in range(1, 7)] + ["main/caught", "main/worker"]
    assert calls(process) == dict.fromkeys(paths, 1)
    assert not any(region["unfinished"] for region in process["regions"])
    assert (process["losses"], process["stray_ends"]) == ({"bad_arguments": 1}, [])
    spans = {span["name"]: span["count"] for span in process["spans"]}
    assert spans == {"replaced": 1, "flight": 1}


def test_disabled_guards_leave_no_code(job):
    job.run(*bindings.command(job, SOURCES / "guards.cpp", "-O1", is_disabled=True))
    assert "pmtap" not in job.run("nm", "app").stdout


def test_fortran_takes_wide_default_kinds_and_long_texts(job):
    (job.dir / "app.f90").write_text(
        "use pmtap\ncall pmtap_set_rank(1, 2)\ncall pmtap_begin('')\n"
        "call pmtap_tag_int('k', 2**40)\ncall pmtap_count('n', 0.5)\n"
        "call pmtap_mark(repeat('x', 9000))\ncall pmtap_end(' ')\nend\n"
    )
    wide = ["-fdefault-integer-8", "-fdefault-real-8"]
    job.run(*bindings.command(job, job.dir / "app.f90", *wide), env=job.settings())
    process, trace = job.process(), timeline.export(job)
    assert (process["rank"], calls(process), process["losses"]) == (1, {"": 1}, {"long_names": 1})
    assert regions(process)[""]["metrics"]["n"]["value"] == 0.5
    assert (trace.regions[0].args, trace.marks[0].name) == ({"k": 2**40}, "x" * 4096)


def run_example(job, name, *options):
    command = bindings.command(job, ROOT / "examples" / name)
    return job.pmtap("run", "-q", *options, "-o", job.out, "--", *command).stdout


def test_the_cpp_example(job):
    assert run_example(job, "pipeline.cpp").count("an empty batch") == 2
    found = calls(job.process())
    assert (found["pipeline/batch/check"], found["pipeline/batch/sort"]) == (20, 18)


def test_the_fortran_example(job):
    assert "last change: 0.24" in run_example(job, "heat.f90")
    stencil = regions(job.process())["solve/stencil"]
    assert (stencil["calls"], stencil["metrics"]["cells"]["value"]) == (100, 100 * 200 * 200)


def test_the_python_example(job):
    assert run_example(job, "train.py", "-c", ROOT / "examples/schedule.conf") == "weight: 3.0\n"
    processes = job.report()["processes"]
    (main,) = [process for process in processes if "train" in calls(process)]
    assert calls(main) == {"train": 1, "train/load": 26, "train/forward": 24, "train/backward": 24}
    assert main["steps"]["count"] == 24
    assert sum(calls(process).get("prepare", 0) for process in processes) == 24
    epochs = [each.args["epoch"] for each in timeline.export(job).named("forward")]
    assert epochs == [0, 0, 0, 1, 1, 1]
