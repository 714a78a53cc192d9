"""What NCCL's calls do to the record: their counts, their values, and NCCL's own memory."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING

from torch.distributed import distributed_c10d as c10d

from .collectives import Collective, give_values
from .places import Place
from .progress import Activity

if TYPE_CHECKING:
    from .recorder import Recorder

# docs/many-gpus.md gives the evidence for these.
FIRST_COMMUNICATOR = 640 << 20
FURTHER_COMMUNICATOR = 256 << 20
ALL_COMMUNICATORS = 1536 << 20
WITH_ALL_TO_ALL = 3 << 30

# A step that allocates less than this may be over before PyTorch's watchdog has looked.
QUICK_STEP_BYTES = 32 << 30


def kind_of_group(calls: list[Collective]) -> tuple[str, int]:
    """PyTorch makes some collectives of one call for each rank. For those, this gives their kind
    and where this rank's own part is, which is what every equal rank would send it."""
    sends = [each for each in calls if each.kind == "send"]
    own = next((each.source for each in sends if each.operation == each.rank), 0)
    if own and len(calls) > len(sends):
        return "all_to_all", own
    if all(each.kind == "broadcast" for each in calls) and len(calls) == calls[0].ranks > 1:
        roots = [each.source for each in calls if each.source]
        return ("all_gather", roots[0]) if len(roots) == 1 else ("", 0)
    return "", 0


class Communication:
    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.open_groups = 0
        self.calls: list[Collective] = []  # Of the group that is open.
        self.has_unretired_work = False

    def on_communicator(self, ranks: int) -> None:
        counters = self.recorder.counters
        if ranks > 1 and counters.outside < ALL_COMMUNICATORS:
            more = FURTHER_COMMUNICATOR if counters.outside else FIRST_COMMUNICATOR
            counters.outside = min(counters.outside + more, ALL_COMMUNICATORS)

    def on_call(self, call: Collective, place: Place) -> None:
        self.recorder.launches_seen += 1
        self.calls.append(call)
        if not self.open_groups:
            self.finish_calls(place)

    def on_group(self, change: int, place: Place) -> None:
        self.open_groups += change
        if not self.open_groups and self.calls:
            self.finish_calls(place)

    def finish_calls(self, place: Place) -> None:
        recorder = self.recorder
        calls, self.calls = self.calls, []
        kind, source = kind_of_group(calls)
        results = [each for each in calls if each.kind != "send"]
        for call in results:
            if recorder.values is not None:
                copy = call._replace(kind="copy", source=source)
                give_values(copy if source else call, recorder.values)
        if source:
            results = [results[0]._replace(kind=kind, each=sum(c.each for c in results), ranks=1)]
        for call in results:
            activity = Activity("collectives", call.kind, place, call.shape, call.size)
            recorder.progress.activities.append(activity)
        if calls[0].ranks > 1 and any(call.kind == "all_to_all" for call in results):
            recorder.counters.outside = max(recorder.counters.outside, WITH_ALL_TO_ALL)
        if place.stage == "backward" and not place.purpose:
            self.has_unretired_work = True
            recorder.counters.is_work_pending |= recorder.progress.training.steps == 0

    def on_step(self) -> None:
        """PyTorch keeps the tensors of a collective that no one waits for, as DDP's, until its
        watchdog has seen that end. It looks ten times a second, which would make the figures
        depend on time. So each step waits for it here, except for a quick first one: the buckets
        that DDP replaces after that may well last through the second on a real GPU.
        """
        recorder = self.recorder
        marks = recorder.progress.training.marks
        if len(marks) == 1 and marks[0].ever_requested < QUICK_STEP_BYTES:
            return
        recorder.counters.is_work_pending = 0
        if self.has_unretired_work:
            self.has_unretired_work = False
            for group in list(c10d._world.pg_map):
                # Other backends, and the NCCL backend of PyTorch 2.16, have no such watchdog.
                with contextlib.suppress(RuntimeError):
                    group._wait_for_pending_works()
