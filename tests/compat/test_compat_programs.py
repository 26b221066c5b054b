"""A program, hook or plugin that was written against a release works with every later one: as it
was compiled then, and compiled anew."""

import json

import bindings
import frozen
import pytest
import second_reader
from frozen import SHARED, STATIC, compile_c, each_version
from harness import ROOT, calls, plain_build_only, regions, require

pytestmark = [plain_build_only, each_version]  # a user's link line has no sanitizer
CLIENT_CALLS = {"outer": 1, "outer/launch": 3, "outer/named": 2, "handle": 1, "handle/named": 1,
                "handle/handle": 1, "paused": 1}


@pytest.fixture(params=["its headers", "today's headers"])
def headers(request, version):
    return version / "include" if request.param == "its headers" else ROOT / "include"


def assert_client_was_recorded(job):
    process = job.process()
    assert calls(process) == CLIENT_CALLS
    assert (process["rank"], process["steps"]["count"]) == (0, 1)
    assert process["counts"]["items"]["value"] == 6
    assert [(gauge["name"], gauge["last"]) for gauge in process["gauges"]] == [("level", 2.5)]
    assert [(span["name"], span["count"]) for span in process["spans"]] == [("flight", 1)]
    trace = {event["name"]: event for event in frozen.trace_of(job, job.out)}
    assert trace["outer"]["args"] == {"number": -5000000000, "text": "a b"}
    assert "here" in trace and "paused" not in trace
    return process


@pytest.mark.parametrize("library", [STATIC, SHARED], ids=["static", "shared"])
def test_the_client(job, version, headers, library):
    client = compile_c(job, "client", headers, version / "programs/client.c", *library)
    job.out.mkdir()
    assert job.run(client, "embedded").stdout == "3 calls, 6 items\n"
    assert_client_was_recorded(job)


def test_the_client_compiles_to_nothing(job, version):
    source = version / "programs/client.c"
    job.run(compile_c(job, "client", ROOT / "include", "-DPMTAP_DISABLE", source))


def test_the_plugin(job, version, headers):
    client = compile_c(job, "client", headers, version / "programs/client.c", *SHARED)
    frozen.compile_plugin(job, version, headers)
    settings = "plugin_path=plugins", "backends=frozen", "frozen.step=7", "run_id=r"
    job.pmtap("run", "-o", job.out, *(f"--set={setting}" for setting in settings), "--",
              "sh", "-c", f'test "$FROZEN_LAUNCHED" = yes && exec {client}')
    process = assert_client_was_recorded(job)
    assert [message["text"] for message in process["messages"]] == [
        "called 127, options 1 2048 3000000, read 11, step 1, run 'r' 1"]
    launch = regions(process)["outer/launch"]
    assert launch["metrics"]["work"] == {"value": 21, "status": "measured"}
    assert launch["metrics"]["lacking"]["reason"] == "not on this card"
    assert launch["formulas"]["half"]["value"] == 10.5
    (kernel,) = process["kernels"]
    assert (kernel["name"], kernel["calls"], kernel["time_ns"]) == ("axpy", 3, 1500)
    assert kernel["metrics"]["moved"]["value"] == 3 * 4096
    samples = {series["name"]: series for series in process["samples"]}
    assert (samples["energy"]["total"], samples["power"]["mean"]) == (12, 75)
    assert process["losses"]["vendor_records"] == 4
    (recorded,) = second_reader.processes(job.out)
    assert [(event.count, event.values[0][2]) for event in recorded.events()
            if event.what == "backend" and event.kind == 6] == [(1000, 0x1234)] * 3


def test_the_plugins_callbacks_for_the_command(job, version):
    plugin = frozen.compile_plugin(job, version, version / "include")
    (backend,) = json.loads(job.pmtap("doctor", "--format=json", plugin).stdout)["backends"]
    assert {each["feature"]: each["cure"] for each in backend["findings"]}["fans"] == "unlock them"
    settings = f"--set=backends={plugin}", "--set=frozen.event=rest"
    assert "work" in job.pmtap("run", *settings, "true", status=1).stderr


def test_the_hook(job, version, headers):
    job.run(compile_c(job, "hook", headers, version / "programs/hook.c", *SHARED),
            env=job.settings())
    report = job.report()
    (process,) = report["processes"]
    assert calls(process) == {"main": 1, "main/send": 1, "main/poll": 1, "main/receive": 1}
    assert [message["text"] for message in process["messages"]] == ["the post is slow"]
    (file,) = process["files"]
    assert (file["path"], file["bytes_read"], file["writes"]) == ("/data/input", 32, 1)
    ends = {event["name"]: event["args"] for event in frozen.trace_of(job, job.out)
            if event.get("cat") == "message" and event["ph"] == "i"}
    assert ends == dict.fromkeys(["send", "receive"], {"peer": 0, "tag": 7, "bytes": 640})


def test_a_later_copy_calls_through_its_owner(job, version):
    expected = frozen.stored(version / "interface.json")["owner"]
    assert frozen.calls_through_the_owner(job, version) == expected


def test_it_finds_a_later_owner(job, version):
    guest = compile_c(job, "guest", version / "include", version / "programs/guest.c", *SHARED)
    job.run(guest, env=job.settings())
    assert calls(job.process()) == {"own": 1, "own/guest": 1, "own/guest/inner": 1}


def test_the_cpp_client(job, version, headers):
    job.run(require("c++"), "-std=c++11", f"-I{headers}", version / "programs/client.cpp", *SHARED)
    job.run("./a.out", env=job.settings())
    process = job.process()
    assert calls(process) == {"outer": 1, "outer/named": 1, "outer/handle": 1}
    assert [(span["name"], span["count"]) for span in process["spans"]] == [("flight", 1)]


def test_the_fortran_client(job, version):
    sources = ROOT / "include/pmtap.f90", version / "programs/client.f90"
    job.run(require("gfortran"), *sources, *SHARED)
    job.run("./a.out")
    assert calls(job.process()) == {"outer": 1, "outer/named": 1, "outer/handle": 2}


def test_the_python_client(job, version):
    job.run(*bindings.python(), version / "programs/client.py")
    found = calls(job.process())
    assert found.pop("load") >= 3
    assert found == {"outer": 1, "outer/decorated": 1, "outer/named": 2, "outer/handle": 1,
                     "handle": 1}
