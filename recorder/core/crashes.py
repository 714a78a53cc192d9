"""Notes in the record that a Python failed, since a shell may hide its status, as `| tee` does."""

from __future__ import annotations

import atexit
import os
import sys
import threading
import traceback
from typing import Any

from .lines import line_of
from .sink import process_sink

# It has the process id of the Python that no other Python of the build has started.
OUTERMOST = "HEADROOM_OUTERMOST_PYTHON"


def is_outermost() -> bool:
    return os.environ.get(OUTERMOST) == str(os.getpid())


def note_status(status: int) -> None:
    """For a way out that passes by the writer's own exit handler."""
    process_sink().write("Exit", status)
    process_sink().flush()


def note_error(error: BaseException, is_of_thread: bool) -> None:
    frames = traceback.walk_tb(error.__traceback__)
    line = line_of(reversed([(frame.f_code.co_filename, number) for frame, number in frames]))
    # A library's own thread, such as one for telemetry, does none of the script's work.
    if is_of_thread and not line.file:
        return
    sink = process_sink()
    cause = f"{type(error).__name__}: {error}".partition("\n")[0].removesuffix(": ")
    # A Python that runs a probe, or a command that is given with -c, may expect it to fail.
    is_script = is_outermost() and sys.argv[:1] != ["-c"]
    sink.write("Crash", cause, sink.place(line), is_of_thread, is_script)
    sink.flush()


def note_uncaught_error() -> None:
    if error := getattr(sys, "last_value", None):
        note_error(error, is_of_thread=False)


def install() -> None:
    def on_error_in_thread(about: Any, real: Any = threading.excepthook) -> None:
        if about.exc_value is not None and about.exc_type is not SystemExit:
            note_error(about.exc_value, is_of_thread=True)
        real(about)

    os.environ[OUTERMOST] = os.environ.get(OUTERMOST) or str(os.getpid())
    threading.excepthook = on_error_in_thread
    atexit.register(note_uncaught_error)
