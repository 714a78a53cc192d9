"""Talks to the build's shield, which harness/shield/shield.cpp describes."""

from __future__ import annotations

import os

# A path has 4096 bytes at most.
LONGEST_MESSAGE = 2048


def ask(message: str | bytes) -> str:
    """The reply, once the shield has acted. It is empty in a build that has no shield."""
    text = os.fsencode(message)[:LONGEST_MESSAGE].partition(b"\0")[0]
    try:
        return os.fsdecode(os.readlink(b"/proc/headroom/" + text))  # noqa: PTH115
    except OSError:
        return ""
