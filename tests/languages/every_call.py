"""Makes the calls of every_call.cpp."""

import sys
from pathlib import Path

import pmtap

if sys.argv[1] == "init":
    print(pmtap.init(Path("settings.conf")))
if sys.argv[1] == "init_ex":
    print(pmtap.init_ex("output = out\nbackends = none\narena_dir = none"))
pmtap.set_rank(2, 3)
handle = pmtap.region("handle")
flight = pmtap.span_begin("flight")

pmtap.begin("outer")
context = pmtap.context()
pmtap.tag_int("number", -5000000000)
pmtap.tag_str("text", " a b")
pmtap.count("items", 10)
pmtap.count(b"items", 0.5)
pmtap.enter(handle)
pmtap.leave(handle)
pmtap.end("outer")

pmtap.begin_in(context, "named")
pmtap.end("named")
pmtap.enter_in(context, handle)
pmtap.leave(handle)
pmtap.span_end(flight)
for level in 1, 2, 3.5, 4:
    pmtap.gauge("level", level)
pmtap.mark("here")
pmtap.step()

pmtap.pause()
with pmtap.region("paused"):
    pass
pmtap.resume()
pmtap.mark("again")

if totals := pmtap.read("outer", "items"):
    print(totals.calls, totals.value)
if totals := pmtap.read("handle"):
    print(totals.calls)
print(pmtap.flush())
print(pmtap.finalize())
pmtap.mark("too late")
