"""Times commands, and prints figures beside their targets."""

import importlib.util
import json
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[2]
WORK = ROOT / "build" / "bench"
HEADROOM = ROOT / "build" / "headroom"
PEERS = ROOT / ".venv-bench" / "bin"

Command = list[str | Path]


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    mib: float

    def __str__(self) -> str:
        return f"{self.seconds:7.3f} s  {self.cpu_seconds:6.2f} s of CPU  {self.mib:5.0f} MiB"


def cost_of(command: Command) -> Cost:
    # GNU time, because a child of this process would start from its peak memory.
    with tempfile.NamedTemporaryFile("r") as usage:
        timed: Command = ["time", "--format=%U %S %M", f"--output={usage.name}", *command]
        start = time.perf_counter()
        subprocess.run(timed, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        seconds = time.perf_counter() - start
        user, system, kib = map(float, usage.read().split())
    return Cost(seconds, user + system, kib / 1024)


def side_by_side(commands: dict[str, Command], rounds: int = 3) -> list[Cost]:
    """Runs the commands in turn, several times over, and prints each one's medians."""
    # The first round only brings the files into the page cache.
    runs = [[cost_of(command) for command in commands.values()] for _ in range(rounds + 1)][1:]
    costs = []
    for name, own in zip(commands, zip(*runs, strict=True), strict=True):
        seconds = statistics.median(cost.seconds for cost in own)
        cpu_seconds = statistics.median(cost.cpu_seconds for cost in own)
        costs.append(Cost(seconds, cpu_seconds, max(cost.mib for cost in own)))
        print(f"  {name:<46}{costs[-1]}", flush=True)
    return costs


def at_most(what: str, value: float, target: float) -> bool:
    met = value <= target
    print(f"  {'ok  ' if met else 'MISS'} {what}: {value:.3g} (at most {target:g})", flush=True)
    return met


def at_least(what: str, value: float, target: float) -> bool:
    met = value >= target
    print(f"  {'ok  ' if met else 'MISS'} {what}: {value:.3g} (at least {target:g})", flush=True)
    return met


def has_tpu_compiler() -> bool:
    found = importlib.util.find_spec("libtpu") is not None
    if not found:
        print("  MISS every figure for a TPU: libtpu is not installed", flush=True)
    return found


def headroom_json(*arguments: str | Path) -> Any:
    command: Command = [HEADROOM, *arguments, "--format", "json"]
    return json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
