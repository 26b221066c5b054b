"""Finishes the recording of a multiprocessing worker that will leave through _exit, and so run no
destructor. Otherwise its data would depend on recovery, which needs this node's /dev/shm."""

import os
import sys

from . import _native

_LAST = -sys.maxsize  # of the worker's finalizers


def _finish() -> None:
    import multiprocessing
    import threading

    if multiprocessing.get_start_method(allow_none=True) == "spawn":
        return  # it exits normally
    # The worker has yet to wait for these threads, which may go on recording.
    if sum(not thread.daemon for thread in threading.enumerate()) > 1:
        _native.flush()
    else:
        _native.finalize()


def _finish_at_exit(_: object = None) -> None:
    sys.modules["multiprocessing.util"].Finalize(None, _finish, exitpriority=_LAST)


def _await_worker() -> None:
    """A new worker drops all finalizers, and then makes the calls that are registered here."""
    register = getattr(sys.modules.get("multiprocessing.util"), "register_after_fork", None)
    if register:
        register(_finish, _finish_at_exit)


def watch() -> None:
    """Imports nothing: a process that has not loaded multiprocessing is no worker."""
    os.register_at_fork(after_in_child=_await_worker)
    _await_worker()
    if "multiprocessing.util" in sys.modules:
        import multiprocessing

        if multiprocessing.parent_process():
            _finish_at_exit()
