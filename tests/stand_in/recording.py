"""Runs a Python script on the stand-in alone, and reads the events that the stand-in wrote."""

import os
import subprocess
import sys
import textwrap
from typing import NamedTuple

from driving import PROGRAM

STAND_IN = {
    "HEADROOM_STAND_IN": f"2 9 0 132 2048 233472 52428800 {80 << 30} {79 << 30} 1980000 2619000 NVIDIA H100",
    "LD_LIBRARY_PATH": str(PROGRAM.parent / "lib/headroom/gpu"),
    "LD_PRELOAD": "libcuda.so.1",
}


class Recording(NamedTuple):
    events: list[str]  # With spaces between the fields.
    printed: list[str]
    errors: str

    def only(self, *names):
        return [event for event in self.events if event.split()[0] in names]


def record(folder, script, python=sys.executable, status=0):
    (folder / "a.py").write_text(textwrap.dedent(script))
    environment = os.environ | STAND_IN | {"HEADROOM_RECORD_FOLDER": str(folder)}
    result = subprocess.run(
        [python, "a.py"], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert result.returncode == status, result.stderr
    (path,) = folder.glob("*.record")
    lines = path.read_text().splitlines()
    path.unlink()
    events = [line.replace("\t", " ") for line in lines if not line.startswith("Exit\t")]
    return Recording(events, result.stdout.splitlines(), result.stderr)
