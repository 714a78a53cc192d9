"""Follows a script's loops, and ends the script when it has shown enough.

A step of training ends where the weights are updated. A script that does not train has a step for
each call of its model, and a script without modules has a step for each thousand operations.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any

from ..core.ending import Ending
from ..core.lines import Line
from ..core.sink import Sink
from ..core.steps import OPERATIONS_IN_A_STEP, Loop
from ..core.unreached import Reach
from . import allocator
from .internals import unseen
from .modules import is_model
from .roles import Roles

# Calls of a model may come before any training, as in an evaluation, so it takes more to end there.
USUAL_CALLS = 100
CALLS_BESIDE_AN_OPTIMIZER = 2000


class Progress:
    def __init__(self, sink: Sink, roles: Roles, here: Callable[[], Line]) -> None:
        self.sink, self.roles, self.here = sink, roles, here
        self.reach = Reach(is_model)
        self.training = Loop()
        self.after_update: Callable[[Loop], None] = lambda training: None
        self.variety = self.backwards = self.loose_operations = 0
        self.has_optimizer = self.is_update_due = self.has_updated = False
        self.restart_calls()

    def restart_calls(self) -> None:
        usual = CALLS_BESIDE_AN_OPTIMIZER if self.has_optimizer or self.backwards else USUAL_CALLS
        self.calls = Loop("call of its model", usual)
        self.loose = Loop("thousand operations", usual)

    def add(self, loop: Loop, actor: Hashable) -> None:
        if not loop.is_new_step(actor):
            return
        loop.add_step(level := allocator.level(), self.variety)
        self.sink.write("Step", loop.number, loop.is_training, level.requested, level.allocated)
        if loop.is_over:
            unseen(loop.end)(self.sink, self.reach, self.here())

    def on_optimizer(self, optimizer: Any) -> None:
        self.roles.optimizers.add(optimizer)
        self.has_optimizer = True
        self.restart_calls()

    def on_update(self, optimizer: Any) -> None:
        self.is_update_due = self.has_updated = False
        self.roles.take_census()
        if not self.training.steps:
            # What ran before the first update ran without the optimiser's state beside it.
            self.reach.forget_calls()
        self.restart_calls()
        self.add(self.training, id(optimizer))
        self.after_update(self.training)

    def on_call(self, model: Hashable, is_module: bool = True) -> None:
        # Weights that are replaced between calls are found soon enough, and at little cost.
        if is_module and self.calls.steps.bit_count() < 2 and not self.backwards:
            self.roles.take_census()
        self.reach.note_call()
        self.loose = Loop(self.loose.unit, self.loose.least)
        self.add(self.calls, model)
        self.sink.write("Forward", is_module)

    def on_loose_operation(self, written: Any) -> None:
        self.loose_operations += 1
        if self.loose_operations % OPERATIONS_IN_A_STEP == 0:
            self.add(self.loose, None)
        # A mask or an average also writes to weights, and beside an optimiser that is no update.
        if written and not self.has_optimizer:
            self.note_writes(written)

    def note_writes(self, written: Any) -> None:
        if self.is_update_due and not self.has_updated:
            self.has_updated = self.roles.has_parameter(written)

    def before_backward(self) -> None:
        # The weights were updated by hand, or inside a compiled graph.
        if self.has_updated:
            self.on_update(None)
        if not self.backwards:
            self.roles.take_first_census()
        self.backwards += 1
        self.sink.write("Backward")

    def after_backward(self) -> None:
        self.is_update_due = True
        self.roles.find_gradients()

    def write_end(self, ending: Ending) -> None:
        measured = self.training if self.training.steps or self.backwards else self.calls
        ending.write(self.training.steps + self.has_updated, measured.number)
