"""Records a build's version of PyTorch, and gives Inductor the case's options."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path

from headroom_imports import around_import

REQUEST = os.environ.get("HEADROOM_INDUCTOR", "")


def as_setting(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        return text


def around_config(load: Callable[[], None]) -> None:
    load()
    request = json.loads(REQUEST)
    version = f"torch {sys.modules['torch.version'].__version__}"
    Path(request["folder"], "compiler-version").write_text(version)
    # Inductor refuses a name that it does not know.
    for name, value in request["options"].items():
        setattr(sys.modules["torch._inductor.config"], name, as_setting(value))


if REQUEST:
    around_import("torch._inductor.config", around_config)
