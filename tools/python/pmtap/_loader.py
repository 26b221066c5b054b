"""Times the wait for each item of a data loader."""

from collections.abc import Callable, Iterable, Iterator, Sized
from typing import Any, Generic, TypeVar, cast, overload

from . import _native

Item = TypeVar("Item", covariant=True)


class _Waits:
    """All passes over a loader share one, so a loop that breaks still owes its last step."""

    def __init__(self, region: _native.Region, steps: bool) -> None:
        self._region = region
        self._steps = steps
        self._owes_step = False

    def time(self, fetch: Callable[[], Item]) -> Item:
        if self._owes_step:
            self._owes_step = False
            _native.step()
        with self._region:
            item = fetch()
        self._owes_step = self._steps
        return item


class _Pass(Iterator[Item]):
    def __init__(self, iterable: Iterable[Item], waits: _Waits) -> None:
        self._iterable = iterable
        self._waits = waits
        self._iterator: Iterator[Item] | None = None

    def _fetch(self) -> Item:
        # A loader starts its workers in iter(), which is part of the wait for the first item.
        if self._iterator is None:
            self._iterator = iter(self._iterable)
        return next(self._iterator)

    def __next__(self) -> Item:
        return self._waits.time(self._fetch)


class TimedIterable(Generic[Item]):
    """What `iterate` gives. Its length and its attributes are those of the iterable."""

    __slots__ = ("_timed",)
    _timed: tuple[Iterable[Item], _Waits]

    def __init__(self, iterable: Iterable[Item], waits: _Waits) -> None:
        object.__setattr__(self, "_timed", (iterable, waits))

    def __iter__(self) -> Iterator[Item]:
        return _Pass(*self._timed)

    def __len__(self) -> int:
        return len(cast(Sized, self._timed[0]))

    def __bool__(self) -> bool:
        return bool(self._timed[0])

    def __getattr__(self, name: str) -> Any:
        return getattr(self._timed[0], name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._timed[0], name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._timed


class TimedIterator(TimedIterable[Item]):
    """What `iterate` gives for an iterator, so that `next` still takes it."""

    __slots__ = ()

    def __next__(self) -> Item:
        iterator, waits = self._timed
        return waits.time(cast(Iterator[Item], iterator).__next__)


@overload
def iterate(
    iterable: Iterator[Item], /, name: str | bytes = ..., *, step: bool = ..., **tags: object
) -> TimedIterator[Item]: ...


@overload
def iterate(
    iterable: Iterable[Item], /, name: str | bytes = ..., *, step: bool = ..., **tags: object
) -> TimedIterable[Item]: ...


def iterate(
    iterable: Iterable[Item], /, name: str | bytes = "load", *, step: bool = False, **tags: object
) -> TimedIterable[Item]:
    """The iterable, with a region around each wait for an item, and for its end. With `step`, a
    step ends whenever the program has finished with an item and asks for the next."""
    # The tag tells the report's I/O section that this is no computing.
    tags.setdefault("waits", 1)
    waits = _Waits(_native.region(name, **tags), step)
    if isinstance(iterable, Iterator):
        return TimedIterator(iterable, waits)
    return TimedIterable(iterable, waits)
