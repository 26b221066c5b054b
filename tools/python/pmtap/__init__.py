"""Marks regions, counts and steps for the pmtap profiler, and loads its reports.

    with pmtap.region("forward", epoch=3):
        ...

Nothing is recorded until `pmtap run` starts the program, PMTAP_CONFIG or PMTAP_OUTPUT is set, or
the program calls `init`. The functions are the same either way, and are those of pmtap.h.
"""

import copyreg
import functools
from collections.abc import Callable
from typing import NamedTuple

from . import _native, _workers
from ._loader import TimedIterable, TimedIterator, iterate
from ._native import (
    Region, begin, context, count, end, enter, enter_in, finalize, flush, gauge, init, init_ex,
    leave, mark, pause, region, resume, set_rank, span_begin, span_end, step,
)
from ._report import ReportError, ReportWarning, load, report

__version__ = _native.VERSION
__all__ = [
    "Region", "ReportError", "ReportWarning", "TimedIterable", "TimedIterator", "Totals", "begin",
    "begin_in", "context", "count", "end", "enter", "enter_in", "finalize", "flush", "gauge",
    "init", "init_ex", "iterate", "leave", "load", "mark", "pause", "read", "region", "report",
    "resume", "set_rank", "span", "span_begin", "span_end", "step", "tag", "tag_int", "tag_str",
    "OK", "ESTIMATED", "E_FAILED", "E_ABSENT", "E_DENIED", "E_BUSY", "E_UNSUPPORTED", "E_CONFIG",
    "E_FULL", "E_GONE",
]

OK = 0
ESTIMATED = 1
E_FAILED = -1
E_ABSENT = -2
E_DENIED = -3
E_BUSY = -4
E_UNSUPPORTED = -5
E_CONFIG = -6
E_FULL = -7
E_GONE = -8

# The value decides how a tag is stored, so that no value is refused.
tag_int: Callable[[str | bytes, int], None] = _native.put_tag
tag_str: Callable[[str | bytes, str | bytes], None] = _native.put_tag


class Totals(NamedTuple):
    calls: int
    time_ns: int
    value: float | None  # of the metric, if one was named
    is_estimated: bool


def tag(**tags: object) -> None:
    """Labels this call of the innermost open region."""
    for key, value in tags.items():
        _native.put_tag(key, value)


def begin_in(context: int, name: str | bytes, /) -> None:
    """Begins a region under the path that another thread's `context()` gave."""
    enter_in(context, region(name))


class span:
    """Times a block that need not nest, such as one that awaits or yields. It is no decorator."""

    def __init__(self, name: str | bytes, /) -> None:
        self._name = name
        self._open: list[tuple[int, int]] = []

    def __enter__(self) -> None:
        self._open.append(span_begin(self._name))

    def __exit__(self, *exception: object) -> None:
        span_end(self._open.pop())


def read(region: str | bytes, metric: str | bytes | None = None) -> Totals | None:
    """The totals so far; None if the region or the metric is absent, or nothing is recorded."""
    status, calls, time_ns, value = _native.read(region, metric)
    if status < OK:
        return None
    return Totals(calls, time_ns, None if metric is None else value, status == ESTIMATED)


def _reduce(pickled: Region) -> tuple[Callable[[], Region], tuple[()]]:
    return functools.partial(region, pickled.name, **pickled.tags), ()


copyreg.pickle(Region, _reduce)
_workers.watch()
