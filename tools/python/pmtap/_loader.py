"""Times the wait for each item of a data loader."""

from collections.abc import Iterable, Iterator, Sized
from typing import Any, Generic, TypeVar, cast

from . import _native

Item = TypeVar("Item", covariant=True)


class _Pass(Iterator[Item]):
    def __init__(self, iterable: Iterable[Item], region: _native.Region, steps: bool) -> None:
        self._iterable = iterable
        self._region = region
        self._steps = steps
        self._iterator: Iterator[Item] | None = None
        self._owes_step = False

    def __next__(self) -> Item:
        if self._owes_step:
            self._owes_step = False
            _native.step()
        with self._region:
            # A loader starts its workers in iter(), which is part of the wait for the first item.
            if self._iterator is None:
                self._iterator = iter(self._iterable)
            item = next(self._iterator)
        self._owes_step = self._steps
        return item


class TimedIterable(Generic[Item]):
    """What `iterate` gives. Its length and its attributes are those of the iterable."""

    __slots__ = ("_timed",)
    _timed: tuple[Iterable[Item], _native.Region, bool]

    def __init__(self, iterable: Iterable[Item], region: _native.Region, steps: bool) -> None:
        object.__setattr__(self, "_timed", (iterable, region, steps))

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


def iterate(
    iterable: Iterable[Item], /, name: str | bytes = "load", *, step: bool = False, **tags: object
) -> TimedIterable[Item]:
    """The iterable, with a region around each wait for an item, and for its end. With `step`, a
    step ends whenever the program has finished with an item and asks for the next."""
    # The tag tells the report's I/O section that this is no computing.
    tags.setdefault("waits", 1)
    return TimedIterable(iterable, _native.region(name, **tags), step)
