"""Python imports this as it starts, since this folder is first on a build's PYTHONPATH.

It starts the recorder, which Headroom has put beside it.
"""

import importlib
import sys
from pathlib import Path


def start() -> None:
    here = Path(__file__).parent
    # No compiler that Headroom reads runs on an older Python.
    if sys.version_info >= (3, 9):  # noqa: UP036
        importlib.import_module("headroom_recorder").start()

    # Python imports only the first sitecustomize that it finds, and this one hides the user's.
    sys.path[:] = [folder for folder in sys.path if Path(folder) != here]
    ours = sys.modules.pop("sitecustomize")
    try:
        importlib.import_module("sitecustomize")
    except ImportError as error:
        sys.modules.setdefault("sitecustomize", ours)
        if error.name != "sitecustomize":
            raise


start()
