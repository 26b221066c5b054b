"""An application of version 1.0, with every name of the Python package."""

import pmtap


@pmtap.region("decorated")
def decorated():
    pmtap.count("items", 2)


assert pmtap.__version__.startswith("1.")
assert pmtap.init_ex("output = out\nbackends = none\narena_dir = none") == pmtap.OK
assert pmtap.init(None) == pmtap.E_BUSY
pmtap.set_rank(0, 1)
flight = pmtap.span_begin("flight")
with pmtap.region("outer", epoch=3) as outer, pmtap.span("flight"):
    context = pmtap.context()
    pmtap.tag(kind="a")
    pmtap.tag_int("number", -5)
    pmtap.tag_str("text", "a b")
    decorated()
    pmtap.begin("named")
    pmtap.end(b"named")
assert isinstance(outer, pmtap.Region) and (outer.name, outer.tags) == ("outer", {"epoch": 3})
handle = pmtap.region("handle")
pmtap.enter(handle)
pmtap.leave(handle)
pmtap.enter_in(context, handle)
pmtap.leave(handle)
pmtap.begin_in(context, "named")
pmtap.end("named")
pmtap.span_end(flight)
batches = pmtap.iterate([1, 2], "load", step=True)
assert isinstance(batches, pmtap.TimedIterable) and (len(batches), sum(batches)) == (2, 3)
assert isinstance(pmtap.iterate(iter([])), pmtap.TimedIterator)
pmtap.gauge("level", 2.5)
pmtap.mark("here")
pmtap.step()
pmtap.pause()
pmtap.resume()

totals = pmtap.read("decorated", "items")
assert totals == pmtap.Totals(calls=1, time_ns=totals.time_ns, value=2, is_estimated=False)
assert (pmtap.flush(), pmtap.finalize()) == (pmtap.OK, pmtap.OK)
assert pmtap.report("out", run="all", by_thread=True)["version"] == 1
assert {row["name"]: row["calls"] for row in pmtap.load("out", run=None)}["decorated"] == 1
assert issubclass(pmtap.ReportError, Exception) and issubclass(pmtap.ReportWarning, Warning)
assert [pmtap.E_GONE, pmtap.E_FULL, pmtap.E_CONFIG, pmtap.E_UNSUPPORTED, pmtap.E_BUSY,
        pmtap.E_DENIED, pmtap.E_ABSENT, pmtap.E_FAILED, pmtap.OK,
        pmtap.ESTIMATED] == list(range(-8, 2))
