"""A region as a decorator. What can be suspended is in the region only while it runs, since the
code that runs meanwhile has the same thread, and so the same stack of regions."""

import functools
import inspect
import sys
import types
from collections.abc import AsyncGenerator, Callable, Generator
from typing import Any

from ._native import Region

Function = Callable[..., Any]


class _Resumed(Generator[Any, Any, Any]):
    """Stands for a generator or an awaitable, and resumes it in a region."""

    def __init__(self, region: Region, suspended: Any) -> None:
        self._region = region
        self._suspended = suspended

    def __await__(self) -> Generator[Any, Any, Any]:
        return self

    def send(self, value: Any) -> Any:
        with self._region:
            return self._suspended.send(value)

    def throw(self, *exception: Any) -> Any:
        with self._region:
            return self._suspended.throw(*exception)

    def close(self) -> None:
        with self._region:
            self._suspended.close()


def _start_unwatched(generator: AsyncGenerator[Any, Any]) -> Any:
    """An event loop closes each generator that it saw start. This one's wrapper closes it."""
    hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(firstiter=None, finalizer=lambda _: None)
    try:
        return generator.asend(None)
    finally:
        sys.set_asyncgen_hooks(*hooks)


def _wrapper(region: Region, function: Function) -> Function:
    """One of the function's own kind, because frameworks ask which kind it is."""

    def plain(*arguments: Any, **keywords: Any) -> Any:
        with region:
            return function(*arguments, **keywords)

    def generator(*arguments: Any, **keywords: Any) -> Any:
        return (yield from _Resumed(region, function(*arguments, **keywords)))

    async def coroutine(*arguments: Any, **keywords: Any) -> Any:
        return await _Resumed(region, function(*arguments, **keywords).__await__())

    async def async_generator(*arguments: Any, **keywords: Any) -> Any:
        inner = function(*arguments, **keywords)
        request = _start_unwatched(inner)
        while True:
            try:
                held = [await _Resumed(region, request)]
            except StopAsyncIteration:
                return
            try:
                request = inner.asend((yield held.pop()))  # so that the consumer can free it
            except BaseException as exception:
                request = inner.athrow(exception)

    if inspect.isasyncgenfunction(function):
        return async_generator
    if inspect.iscoroutinefunction(function):
        return coroutine
    if not inspect.isgeneratorfunction(function):
        return plain
    if inspect.isfunction(function) and function.__code__.co_flags & inspect.CO_ITERABLE_COROUTINE:
        return types.coroutine(generator)
    return generator


def decorate(region: Region, function: Any) -> Any:
    if isinstance(function, (staticmethod, classmethod)):
        return type(function)(decorate(region, function.__func__))
    if isinstance(function, type) or not callable(function):
        raise TypeError(f"a region decorates a function, not {function!r}")
    return functools.wraps(function)(_wrapper(region, function))
