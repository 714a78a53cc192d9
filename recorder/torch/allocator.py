"""What PyTorch's allocator says of itself: its counts, its settings and its last state."""

from __future__ import annotations

from collections import Counter
from typing import Any

from ..core.sink import Sink
from ..core.steps import Level
from .internals import Patch, allocator_state, device_count, memory_stats, patch


def level() -> Level:
    devices = list(map(memory_stats, range(device_count())))

    def total(name: str, figure: str) -> int:
        return sum(each[f"{name}_bytes"]["all"][figure] for each in devices)

    return Level(
        total("requested", "current"),
        total("allocated", "current"),
        total("requested", "allocated"),
    )


class Allocator:
    """The script may reset the allocator's counts, so they are noted before each reset."""

    def __init__(self, sink: Sink) -> None:
        self.sink = sink
        self.peaks: Counter[int] = Counter()
        self.earlier_counts: Counter[int] = Counter()
        patch(Patch.RESET_PEAKS, self.reset_peak)
        patch(Patch.RESET_COUNTS, self.reset_count)

    def peak(self, device: int) -> int:
        return max(self.peaks[device], int(memory_stats(device)["allocated_bytes"]["all"]["peak"]))

    def count(self, device: int) -> int:
        now = int(memory_stats(device)["allocation"]["all"]["allocated"])
        return self.earlier_counts[device] + now

    def reset_peak(self, real: Any, device: int) -> None:
        self.peaks[device] = self.peak(device)
        real(device)

    def reset_count(self, real: Any, device: int) -> None:
        self.earlier_counts[device] = self.count(device)
        real(device)

    def write_state(self) -> None:
        write, state = self.sink.write, allocator_state()
        for device in range(device_count()):
            write("Counts", device, self.peak(device), self.count(device))
        settings = state["allocator_settings"]
        divisions = settings["roundup_power2_divisions"]
        by_size = (divisions[size] for size in sorted(divisions, key=int))
        write("Settings", settings["expandable_segments"], settings["max_split_size"], *by_size)
        for each in state["segments"]:
            place = each["device"], each["address"], each["total_size"], each["stream"]
            kind = each["is_expandable"], any(each["segment_pool_id"]), each["segment_type"]
            write("Segment", *place, *kind)
            for block in each["blocks"]:
                write("Block", block["size"], block["requested_size"], block["state"])
