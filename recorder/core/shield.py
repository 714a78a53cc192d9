"""Talks to the build's shield, which harness/shield/shield.cpp describes."""

from __future__ import annotations

import functools
import os
from typing import Any

# A path has 4096 bytes at most.
LONGEST_MESSAGE = 2048


def ask(message: str | bytes) -> str:
    """The reply, once the shield has acted. It is empty in a build that has no shield."""
    text = os.fsencode(message)[:LONGEST_MESSAGE].partition(b"\0")[0]
    try:
        return os.fsdecode(os.readlink(b"/proc/headroom/" + text))  # noqa: PTH115
    except OSError:
        return ""


def remember_package_folders() -> None:
    """`inspect` asks for the real path of every module, which the shield makes slow.

    Each part of a path is a system call, and a folder of packages does not move during a build.
    """
    real = os.path.realpath
    of_folder = functools.cache(real)

    @functools.wraps(real)
    def realpath(filename: Any, **more: Any) -> Any:
        path = filename  # A caller may give it by that name.
        if more or not (isinstance(path, str) and path.endswith(".py") and "-packages/" in path):
            return real(path, **more)
        folder, name = os.path.split(path)
        is_plain = path.startswith("/") and not os.path.islink(path)  # noqa: PTH114
        return f"{of_folder(folder)}/{name}" if is_plain else real(path)

    os.path.realpath = realpath
