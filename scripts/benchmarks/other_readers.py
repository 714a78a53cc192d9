"""What reading a report of Inductor or Vela costs, beside the build that made it."""

import json
import subprocess
import sys

from other_compilers import U55, write_int8_model
from timing import HEADROOM, ROOT, WORK, Command, at_most, side_by_side


def share_of_build(compiler: str, command: Command) -> bool:
    """The build is timed the second time, when its caches are warm and it is at its shortest."""
    suite, out = WORK / f"{compiler}.yaml", WORK / compiler
    build = {"command": [str(word) for word in command]}
    suite.write_text(json.dumps({"compiler": compiler, "build": build}))
    run: Command = [HEADROOM, "run", suite, "--out", out]
    for _ in range(2):
        subprocess.run(run, check=True, capture_output=True)
    seconds = json.loads((out / "results.json").read_text())["cases"][0]["metrics"]["build.seconds"]
    print(f"  {'building with ' + compiler:<46}{seconds:7.3f} s")
    [report] = out.glob("cases/*/report-*")
    start, read = side_by_side(
        {"starting Headroom": [HEADROOM, "--version"], "inspect": [HEADROOM, "inspect", report]}, 15
    )
    percent = 100 * (read.seconds - start.seconds) / seconds
    return at_most(f"reading {compiler}'s report, in percent of the build", percent, 1)


def against_their_builds() -> list[bool]:
    model = write_int8_model(WORK / "int8.tflite", "--widths", "16,64,16")
    script = ROOT / "tests/models/torch_programs.py"
    return [
        share_of_build("vela", ["vela", model, *U55]),
        share_of_build("inductor", [sys.executable, script, "transformer", "train"]),
    ]
