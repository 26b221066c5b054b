"""The pmtap command that pip puts on the PATH, and `python -m pmtap`."""

import os
import signal
import sys

from ._report import own_command


def _first_environment() -> dict[bytes, bytes]:
    """From before Python started, which may set LC_CTYPE."""
    with open("/proc/self/environ", "rb") as file:
        pairs = [entry.partition(b"=") for entry in file.read().split(b"\0")]
    return {name: value for name, _, value in pairs if name}


def main() -> None:
    # Python ignores these, and a profiled program would inherit that.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    command = own_command()
    try:
        os.execve(command, [command, *sys.argv[1:]], _first_environment())
    except OSError as error:
        sys.exit(f"pmtap: cannot run {command}: {error.strerror}")


if __name__ == "__main__":
    main()
