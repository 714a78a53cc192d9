"""What each allocation is for.

Parameters, gradients and the optimiser's state are asked of their owners. The rest follow from
their lifetimes: what a forward pass leaves for a backward pass is an activation, whatever else is
soon freed is a temporary, and what stays over several steps is `other`.
"""

from __future__ import annotations

import functools
import operator
import weakref
from typing import Any, NamedTuple

from .allocations import Allocation, Allocations, Moment, plain_tensors_in
from .host import Offloaded
from .modules import Modules, joined
from .places import BUCKETS, GATHERED, OPTIMIZER


class Roles:
    def __init__(self, allocations: Allocations, modules: Modules) -> None:
        self.allocations, self.modules = allocations, modules
        self.optimizers: weakref.WeakSet[Any] = weakref.WeakSet()
        self.offloaded = Offloaded()
        self.on_host: list[Any] = []  # Only during a census.

    def give(self, value: Any, role: str, owner: str, name: str) -> None:
        for tensor in plain_tensors_in(value):
            if tensor.is_cpu:
                self.on_host.append(tensor)
            elif (allocation := self.allocations.of(tensor)) and not allocation.role:
                allocation.role, allocation.owner, allocation.name = role, owner, name

    def parameters(self) -> dict[int, tuple[Any, str, str]]:
        """By id: each with its module's path and its own name."""
        found: dict[int, tuple[Any, str, str]] = {}
        for module, path in self.modules:
            for name, parameter in module._parameters.items():
                if parameter is not None:
                    found.setdefault(id(parameter), (parameter, path, joined(path, name)))
        for optimizer in self.optimizers:
            for parameter in (each for group in optimizer.param_groups for each in group["params"]):
                found.setdefault(id(parameter), (parameter, "", "parameter"))
        return found

    def find_gradients(self) -> None:
        for parameter, owner, name in self.parameters().values():
            if parameter.is_leaf:
                self.give(parameter.grad, "gradient", owner, f"{name}.grad")
        self.offloaded.add(self.on_host)
        self.on_host.clear()

    def take_census(self) -> None:
        parameters = self.parameters()
        for parameter, owner, name in parameters.values():
            self.give(parameter, "parameter", owner, name)
        for module, path in self.modules:
            for name, buffer in module._buffers.items():
                self.give(buffer, "other", path, joined(path, name))
        for optimizer in self.optimizers:
            for parameter, state in optimizer.state.items():
                _, owner, name = parameters.get(id(parameter), (None, "", "parameter"))
                for key, value in state.items() if isinstance(state, dict) else ():
                    self.give(value, "optimizer", owner, f"{name}.{key}")
        self.find_gradients()


class Age(NamedTuple):
    """What an allocation lived to see."""

    next_forward: bool
    backward: bool
    two_steps: bool
    end: bool


@functools.cache
def age_of(born: Moment, died: Moment | None, now: Moment) -> Age:
    forwards, backwards, steps = map(operator.sub, died or now, born)
    return Age(forwards > 0, backwards > 0, steps > 1, died is None)


def role_and_name(allocation: Allocation, age: Age) -> tuple[str, str]:
    place = allocation.place
    if allocation.role and place.purpose != BUCKETS:
        is_late = allocation.role == "gradient" and age.next_forward
        return allocation.role, allocation.name + ", live in the forward pass" * is_late
    if place.purpose:
        role = "parameter" if place.purpose == GATHERED else "gradient"
        is_of_module = place.scope and place.purpose != BUCKETS
        return role, f"{place.scope}/{place.purpose}" if is_of_module else place.purpose
    is_tensor = allocation.shape is not None
    parts = [place.scope, "" if place.stage == "forward" else place.stage, allocation.operation]
    name = "/".join(filter(None, [*parts, "" if is_tensor else "workspace"]))
    if place.stage == "forward":
        is_kept = age.backward or (age.end and place.scope not in ("", OPTIMIZER))
    else:
        is_kept = place.stage == "recomputed"
    if age.two_steps:
        return "other", name
    if is_kept and is_tensor:
        return "activation", name
    return "other" if age.end else "temporary", name
