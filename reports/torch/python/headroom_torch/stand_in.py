"""The stand-in GPU's side of the process. stand_in/observer.hpp declares the same."""

from __future__ import annotations

import atexit
import ctypes
from collections.abc import Callable
from typing import Any

from headroom_build.ending import refuse

Observer = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_char_p, ctypes.POINTER(ctypes.c_int64))


COUNTERS = (
    *("launches", "reads", "next_read", "is_retry"),
    *("most_overdrawn", "outside", "split_ranks", "is_work_pending"),
)


class Counters(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_int64) for name in COUNTERS)


# The stand-in keeps only the address of its observer.
observers: list[Any] = []


def observe(on_event: Callable[[bytes, bytes, Any], None]) -> Counters:
    process = ctypes.CDLL(None)
    if not hasattr(process, "headroom_observe"):
        refuse(
            "the stand-in GPU is not loaded, since the build has replaced LD_PRELOAD or "
            "LD_LIBRARY_PATH; add to them instead"
        )
    observers.append(Observer(on_event))
    # Libraries still call it while Python shuts down, when no thread may run Python.
    atexit.register(process.headroom_observe, None)
    process.headroom_observe.restype = ctypes.c_void_p
    return Counters.from_address(process.headroom_observe(observers[-1]))
