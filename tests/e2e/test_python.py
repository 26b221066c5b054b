"""The Python package. A program asserts what it sees, which must be the same on and off."""

import json
import shutil
import textwrap

import bindings
import pytest
import timeline
from device_recording import MS, DeviceProcess
from harness import BUILD, ROOT, calls, plain_build_only, regions
from report_text import table

pytestmark = plain_build_only  # the interpreter has no sanitizer

PRELUDE = """import pmtap, sys
def raises(kind, function, *arguments, **keywords):
    try:
        function(*arguments, **keywords)
    except kind as error:
        return str(error)
    sys.exit(f"no {kind} from {function}{arguments}")
"""


def run(job, code, *arguments, env=None):
    (job.dir / "app.py").write_text(PRELUDE + textwrap.dedent(code))
    result = job.run(*bindings.python(), "app.py", *arguments, env=env)
    assert result.stderr == ""
    return result.stdout


def off_and_on(job, code, losses=()):
    """The process, all of whose regions must have ended properly."""
    assert run(job, code) == run(job, code, env=job.settings())
    process = job.process()
    assert (process["losses"], process["stray_ends"]) == (dict(losses), [])
    assert not any(region["unfinished"] for region in process["regions"])
    return process


def test_a_decorated_function_stays_itself(job):
    code = """
        import copy, inspect, pickle, threading
        @pmtap.region("down", kind="recursive")
        def down(depth, *, fail=False):
            "Its text."
            return down(depth - 1, fail=fail) if depth else 1 / (not fail)
        class Model:
            @pmtap.region("method")
            def method(self): return self
            @pmtap.region("method")
            @classmethod
            def of_class(cls): return cls
            @pmtap.region("method")
            @staticmethod
            def static(): return 1
        assert down(1) == 1 and raises(ZeroDivisionError, down, 1, fail=True)
        assert str(inspect.signature(down)) == "(depth, *, fail=False)"
        assert down.__doc__ == "Its text." and pickle.loads(pickle.dumps(down)) is down
        model = Model()
        assert (model.method(), model.of_class(), model.static()) == (model, Model, 1)

        shared = copy.deepcopy(pickle.loads(pickle.dumps(pmtap.region("shared", name=[1]))))
        assert (shared.name, shared.tags) == ("shared", {"name": [1]})
        meeting = threading.Barrier(3)
        threads = [threading.Thread(target=shared(meeting.wait)) for _ in range(3)]
        for each in threads: each.start()
        for each in threads: each.join()
    """
    process = off_and_on(job, code)
    assert calls(process) == {"down": 2, "down/down": 2, "method": 3, "shared": 3}
    assert [each.args for each in timeline.export(job).named("down")] == [{"kind": "recursive"}] * 4


def test_what_is_suspended_is_outside_its_region(job):
    code = """
        import asyncio, inspect, types, weakref
        @pmtap.region("generator")
        def echo():
            try:
                yield (yield 1)
            except KeyError:
                yield "caught"
            return "done"
        one, two = echo(), echo()
        assert (next(one), next(two), one.send(5), one.throw(KeyError())) == (1, 1, 5, "caught")
        assert raises(StopIteration, next, one) == "done"
        two.close()

        @pmtap.region("legacy")
        @types.coroutine
        def pause():
            yield
        @pmtap.region("task")
        async def task(number):
            with pmtap.span("request"):
                await pause()
            return number
        @pmtap.region("stream")
        async def stream():
            try:
                yield (yield 1)
            finally:
                await asyncio.sleep(0)
                print("cleaned up")
        @pmtap.region("batches")
        async def batches():
            yield set()
        async def main():
            global abandoned
            source = batches()
            batch = weakref.ref(await anext(source))
            assert batch() is None and await anext(source, "end") == "end"
            assert await asyncio.gather(task(1), task(2)) == [1, 2]
            cancelled = asyncio.create_task(task(3))
            await asyncio.sleep(0)
            cancelled.cancel()
            await asyncio.wait([cancelled])
            assert cancelled.cancelled() and [item async for item in stream()] == [1, None]
            abandoned = stream()
            assert (await abandoned.asend(None), await abandoned.asend(7)) == (1, 7)
        asyncio.run(main(), debug=False)
        assert abandoned.ag_frame is None and inspect.isasyncgenfunction(stream)
        assert inspect.isgeneratorfunction(echo) and inspect.iscoroutinefunction(task)
    """
    process = off_and_on(job, code)
    resumptions = {"generator": 6, "task": 6, "task/legacy": 6, "stream": 8, "batches": 2}
    assert calls(process) == resumptions
    assert [(span["name"], span["count"]) for span in process["spans"]] == [("request", 3)]


def test_any_value_and_any_text_is_taken(job):
    code = r"""
        import gc, weakref
        class Index:
            def __index__(self): return 7
        class Array:
            def __index__(self): raise TypeError
            def __str__(self): return "array"
        class Broken:
            def __str__(self): raise RuntimeError
        tags = dict(low=-2**63, minus=-1, big=2**63, vast=10**5000, yes=True, real=0.5, none=None)
        with pmtap.region("odd", **tags, index=Index(), array=Array(), raw=b"\xff"):
            pmtap.tag(broken=Broken(), **{"\udcfe": "\ud800"})
            pmtap.count("n", float("nan"))
            pmtap.gauge("g", 10**400)
        for name in "é\udcff", b"\xc3\xa9\xff", "cut\0here", "":
            with pmtap.region(name):
                pmtap.mark(name)
        holder = Index()
        holder.region, watch = pmtap.region("cycle", holder=holder), weakref.ref(holder)
        del holder
        gc.collect()
        assert watch() is None
    """
    process = off_and_on(job, code, {"bad_arguments": 2})
    assert calls(process) == {"odd": 1, r"é\xff": 2, "cut": 1, "": 1}
    assert timeline.export(job).named("odd")[0].args == {
        **{"low": -(2**63), "minus": -1, "big": str(2**63), "vast": "(unprintable)", "yes": "True"},
        **{"real": "0.5", "none": "None", "index": 7, "array": "array", "raw": r"\xff"},
        **{"broken": "(unprintable)", r"\xfe": r"\xed\xa0\x80"},
    }


def test_wrong_arguments_are_refused_alike(job):
    code = """
        for name in "region begin end mark span_begin span_end enter leave read init_ex".split():
            print(raises(TypeError, getattr(pmtap, name), 1.5))
        for name in "count gauge begin_in enter_in set_rank region".split():
            print(raises(TypeError, getattr(pmtap, name), "a", "b"))
        print(raises(TypeError, pmtap.tag_int, None, 1), raises(TypeError, pmtap.read, "a", 1))
        print(raises(TypeError, pmtap.Region), raises(TypeError, pmtap.iterate, [], None))
        print(raises(TypeError, pmtap.region("a")), raises(TypeError, pmtap.region("a"), dict))
        assert "str or bytes, not <class 'function'>" in raises(TypeError, pmtap.region, raises)
        assert raises(TypeError, lambda: pmtap.span("would not await")(print))
        assert raises(TypeError, pmtap.init, 1.5) and raises(ValueError, pmtap.init, chr(0))
        with pmtap.region("after"):
            assert pmtap.read("absent") is None
    """
    assert calls(off_and_on(job, code)) == {"after": 1}


def test_a_tag_is_printed_only_while_recording_and_an_interrupt_passes(job):
    code = """
        class Slow:
            def __str__(self): raise KeyboardInterrupt
        try:
            with pmtap.region("slow", value=Slow()):
                print("entered")
        except KeyboardInterrupt:
            pmtap.region("handler")(print)("interrupted")
    """
    assert (run(job, code), run(job, code, env=job.settings())) == ("entered\n", "interrupted\n")
    assert calls(job.process()) == {"slow": 1, "handler": 1}


def test_a_loader_keeps_its_ways_and_only_the_wait_is_timed(job):
    code = """
        import pickle
        class Loader:
            def __len__(self): return 2
            def __iter__(self):
                pmtap.region("start")(globals)()
                return iter("ab")
        inner = Loader()
        loader = pmtap.iterate(inner, step=True, split="train")
        loader.epoch = 4
        assert (len(loader), inner.epoch, pickle.loads(pickle.dumps(loader)).epoch) == (2, 4, 4)
        for epoch in range(2):
            assert [pmtap.region("use")(str.upper)(item) for item in loader] == ["A", "B"]
        unsized = pmtap.iterate((1 / n for n in (1, 0)), "unsized")
        assert unsized and raises(TypeError, len, unsized)
        assert raises(ZeroDivisionError, list, unsized)
    """
    process = off_and_on(job, code)
    assert calls(process) == {"load": 6, "load/start": 2, "use": 4, "unsized": 2}
    assert process["steps"]["count"] == 4
    assert timeline.export(job).named("load")[0].args == {"waits": 1, "split": "train"}


def test_a_loader_that_is_left_early_or_read_with_next_loses_no_step(job):
    code = """
        loader = pmtap.iterate("abc", step=True)
        for epoch in range(3):
            assert next(iter(loader)) == "a"
        assert raises(TypeError, next, loader)
        iterator = pmtap.iterate(iter("abc"), "next", step=True)
        assert (next(iterator), list(iterator), next(iterator, None)) == ("a", ["b", "c"], None)
    """
    process = off_and_on(job, code)
    assert (calls(process), process["steps"]["count"]) == ({"load": 3, "next": 5}, 2 + 3)


def test_regions_leak_nothing(job):
    code = r"""
        import os
        name, value = "name" * len(sys.argv[0]), 0.5 * len(sys.argv)
        def use():
            for _ in range(100):
                with pmtap.region("\udcff", big=2**70, value=value) as region:
                    pmtap.count(name, value), pmtap.tag_str(name, name), pmtap.mark(name)
                    pmtap.span_end(pmtap.span_begin(name)), pmtap.read(name, name), region.tags
            return [*map(sys.getrefcount, (name, value, pmtap.Region))], sys.getallocatedblocks()
        (references, blocks), (later_references, later_blocks) = use(), use()
        assert references == later_references and later_blocks - blocks < 50
    """
    assert calls(off_and_on(job, code)) == {r"\xff": 200}


WORKERS = """
import multiprocessing, sys, threading
if sys.argv[2] == "early":
    import pmtap
def work(lingers):
    import pmtap
    def late():
        threading.main_thread().join()
        pmtap.region("late")(globals)()
    pmtap.region("work")(globals)()
    if lingers:
        threading.Thread(target=late).start()
if __name__ == "__main__":
    if sys.argv[2] == "early":
        pmtap.begin("parent")
    worker = multiprocessing.get_context(sys.argv[1]).Process(target=work, args=[sys.argv[3:]])
    worker.start()
    worker.join()
    sys.exit(worker.exitcode)
"""


def run_worker(job, *arguments, **settings):
    (job.dir / "app.py").write_text(WORKERS)
    # Later versions warn of a fork beside any thread, even pmtap's own.
    job.run(*bindings.python(), "-Wdefault", "app.py", *arguments, env=job.settings(**settings))
    (worker,) = [process for process in job.report()["processes"] if "parent" not in calls(process)]
    return calls(worker), worker["ended"]


@pytest.mark.parametrize(
    "how", ["fork early", "fork late", "forkserver early", "forkserver late", "spawn early"]
)
def test_a_worker_finishes_its_recording_without_recovery(job, how):
    assert run_worker(job, *how.split(), arena_dir="none") == ({"work": 1}, "clean")


def test_a_thread_that_outlasts_its_worker_is_recorded(job):
    assert run_worker(job, "fork", "early", "lingers")[0] == {"work": 1, "late": 1}


def test_python_and_c_share_one_recorder(job):
    code = """
        import ctypes
        library = ctypes.CDLL(sys.argv[1])
        with pmtap.region("python"):
            library.pmtap_begin(b"c")
            pmtap.region("callback")(globals)()
            library.pmtap_end(b"c")
    """
    library = BUILD / "lib/libpmtap.so"
    for preload in None, library:
        run(job, code, library, env=job.settings({"LD_PRELOAD": preload}))
        assert calls(job.process()) == {"python": 1, "python/c": 1, "python/c/callback": 1}
        shutil.rmtree(job.out)


def check_against_the_csv(job, rows):
    for row, cells in zip(rows, table(job, "regions"), strict=True):
        del cells["name"]  # which the CSV guards from spreadsheets
        assert {key: "" if row[key] is None else str(row[key]) for key in cells} == cells


def test_load_gives_rows_that_all_have_the_same_keys(job):
    job.script("begin a; begin =b; count n 2; end =b; end a; begin c; end c; end stray")
    code = """
        import json, pathlib, warnings
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            print(json.dumps([pmtap.load(pathlib.Path("out")), pmtap.load("out", by_thread=True)]))
        assert caught[0].category is pmtap.ReportWarning and "stray" in str(caught[0].message)
        assert "-absent" in raises(pmtap.ReportError, pmtap.load, "-absent")
    """
    rows, by_thread = json.loads(run(job, code))
    assert len({tuple(row) for row in rows}) == 1
    by_path = {row["path"]: row for row in rows}
    inner, process = by_path["a/=b"], job.process()
    assert (inner["name"], inner["pid"], inner["rank"]) == ("=b", process["pid"], None)
    assert (inner["value:n"], inner["status:n"], by_path["c"]["calls"]) == (2, "measured", 1)
    check_against_the_csv(job, rows)
    assert inner["time_ns"] == regions(process)["a/=b"]["time_ns"]
    assert [row["tid"] for row in by_thread] == [process["pid"]] * 3


def test_load_has_device_time_and_energy_and_none_for_a_rank_without(job):
    process = DeviceProcess(ticks=100 * MS, run_id="job", rank=0, size=2)
    gpu = process.device("gpu0")
    process.main.begin(0, "solve")
    process.work(gpu, "gemm", 10 * MS, 30 * MS)
    process.main.end(100 * MS)
    process.samples(gpu, "energy", {0: 1000, 100 * MS: 1150})
    process.write(job.out)
    plain = DeviceProcess(ticks=100 * MS, run_id="job", rank=1, size=2)
    plain.main.region(0, MS, "solve")
    plain.write(job.out)
    rows = json.loads(run(job, "import json; print(json.dumps(pmtap.load('out')))"))
    assert [(row["device_ns"], row["joules"]) for row in rows] == [(20 * MS, 150), (None, None)]
    check_against_the_csv(job, rows)


def test_the_example_in_the_manual(job):
    code = (ROOT / "docs/api.md").read_text().split("```python\n")[1].partition("```")[0]
    assert calls(off_and_on(job, code)) == {"load": 3, "train": 2, "train/forward": 2}
