"""Notes in the record that a Python failed, since a shell may hide its status, as `| tee` does."""

from __future__ import annotations

import atexit
import os
import sys
import threading
import traceback
from typing import Any

from .lines import Line, line_of
from .request import GIVEN
from .sink import process_sink

# It has the process id of the Python that no other Python of the build has started.
OUTERMOST = "HEADROOM_OUTERMOST_PYTHON"

are_errors_excused = False


def is_outermost() -> bool:
    return os.environ.get(OUTERMOST) == str(os.getpid())


def note_status(status: int) -> None:
    """For a way out that passes by the writer's own exit handler."""
    process_sink().write("Exit", status)
    process_sink().flush()


def excuse_errors() -> None:
    """Headroom is ending the script, whose threads may now fail for want of their workers."""
    global are_errors_excused
    are_errors_excused = True


def mark_as_script(error: BaseException | None) -> None:
    """Makes this process's failure count even if it has used no device."""
    # A probe, or a command that is given with -c, may be expected to fail. So may a producer in a
    # pipeline whose reader has gone.
    if is_outermost() and sys.argv[:1] != ["-c"] and not isinstance(error, BrokenPipeError):
        process_sink().write("Script")
        process_sink().flush()


def users_line_in(error: BaseException) -> Line:
    frames = traceback.walk_tb(error.__traceback__)
    return line_of(reversed([(frame.f_code.co_filename, number) for frame, number in frames]))


def note_error(error: BaseException, is_of_thread: bool) -> None:
    line = users_line_in(error)
    # A library's own thread, such as one for telemetry, does none of the script's work.
    if are_errors_excused or (is_of_thread and not line.file):
        return
    sink = process_sink()
    cause = f"{type(error).__name__}: {error}".partition("\n")[0].removesuffix(": ")
    mark_as_script(error)
    sink.write("Crash", cause, sink.place(line), is_of_thread)
    sink.flush()


def note_end() -> None:
    if error := getattr(sys, "last_value", None):
        note_error(error, is_of_thread=False)
    # Any other Python may answer a shell's question with its status.
    elif GIVEN["recorder"] in sys.modules:
        mark_as_script(None)


def install() -> None:
    def on_error_in_thread(about: Any, real: Any = threading.excepthook) -> None:
        if about.exc_value is not None and about.exc_type is not SystemExit:
            note_error(about.exc_value, is_of_thread=True)
        real(about)

    os.environ[OUTERMOST] = os.environ.get(OUTERMOST) or str(os.getpid())
    threading.excepthook = on_error_in_thread
    atexit.register(note_end)
