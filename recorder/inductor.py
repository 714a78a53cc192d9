"""Records a build's version of PyTorch, and gives Inductor the case's options."""

from __future__ import annotations

import contextlib
import json
import sys
from pathlib import Path
from typing import Any

from .core.patching import after_import
from .core.request import GIVEN

CONFIG = "torch._inductor.config"


def set_options(config: Any) -> None:
    """An option is JSON, or else plain text. Inductor refuses a name that it does not know."""
    for name, value in GIVEN["options"].items():
        with contextlib.suppress(ValueError):
            value = json.loads(value)
        setattr(config, name, value)


def note_version(config: Any) -> None:
    version = f"torch {sys.modules['torch.version'].__version__}"
    Path(GIVEN["folder"], "compiler-version").write_text(version)
    set_options(config)


def start() -> None:
    after_import(CONFIG, note_version)
