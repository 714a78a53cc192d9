"""Headroom's part inside a PyTorch script. It does next to nothing until the script starts CUDA.

From then on it records what PyTorch's own allocator does, and what each allocation is for. With a
`target`, the GPU is a stand-in that computes nothing, and values.py works out the small values that
a script's control flow needs. recorder.py ties the parts together.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable

from headroom_build import ending
from headroom_imports import around_import

REQUEST = os.environ.get("HEADROOM_TORCH", "")


def around_torch(load: Callable[[], None]) -> None:
    load()
    from .request import read_request

    request = read_request(REQUEST, sys.modules["torch"])
    from .install import install

    install(request)


if REQUEST:
    ending.end_with_relatives()
    around_import("torch", around_torch)
