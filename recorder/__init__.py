"""Headroom's part inside a build's Python. A build knows this package as `headroom_recorder`.

Every Python of a build imports it, so it does next to nothing until the script imports a framework.
"""

from __future__ import annotations

import importlib


def start() -> None:
    from .core.request import GIVEN

    if GIVEN:
        importlib.import_module(f"{__name__}.{GIVEN['recorder']}").start()
