"""What NCCL's calls do to the record: their counts, their values, and NCCL's own memory."""

from __future__ import annotations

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


class Communication:
    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.sent_to_itself = 0
        self.has_unretired_work = False

    def on_communicator(self, ranks: int) -> None:
        counters = self.recorder.counters
        if ranks > 1 and counters.outside < ALL_COMMUNICATORS:
            more = FURTHER_COMMUNICATOR if counters.outside else FIRST_COMMUNICATOR
            counters.outside = min(counters.outside + more, ALL_COMMUNICATORS)

    def on_collective(self, call: Collective, place: Place) -> None:
        recorder = self.recorder
        recorder.launches_seen += 1
        # An exchange among all ranks may be made of sends and receives, with one to itself.
        if call.kind == "send":
            if call.operation == call.rank:
                self.sent_to_itself = call.source
            return
        if call.kind == "recv" and self.sent_to_itself:
            call = call._replace(source=self.sent_to_itself)
        if call.ranks > 1 and (call.kind == "all_to_all" or call.source == self.sent_to_itself != 0):
            recorder.counters.outside = max(recorder.counters.outside, WITH_ALL_TO_ALL)
        if recorder.values is not None:
            give_values(call, recorder.values)
        recorder.progress.activities.append(
            Activity("collectives", call.kind, place, call.shape, call.size)
        )
        if place.stage == "backward" and not place.purpose:
            self.has_unretired_work = True
            recorder.counters.is_work_pending |= recorder.progress.training.steps == 0

    def on_group_end(self) -> None:
        self.sent_to_itself = 0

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
                if c10d.get_backend(group) == "nccl":
                    group._wait_for_pending_works()
