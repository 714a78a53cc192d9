"""What each of the script's arrays is for. JAX has no modules or optimisers to ask.

A result succeeds the argument of its own shape that it was worked out from, and the two then have
one lineage. A lineage that gradients update is weights if a forward pass reads it, and otherwise
the optimiser's state. Weights that are never updated are known by coming in a tree of several.
"""

from __future__ import annotations

import bisect
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from .ledger import Buffer, Lineage
from .progress import Mark
from .survey import GRADIENT

LEAST_WEIGHTS_IN_A_TREE = 3


def argument_of(name: str) -> str:
    """The argument that a leaf is part of, such as "state" for "state.params['w']"."""
    return re.split(r"[.\[]", name)[0]


def may_be_weights(aval: Any) -> bool:
    is_quantised = aval.dtype.itemsize == 1 and aval.dtype != bool and aval.ndim > 1
    return is_quantised or (aval.ndim > 0 and jax.numpy.issubdtype(aval.dtype, np.inexact))


@dataclass
class Signature:
    """A computation's inputs and results. Sets of inputs are bits, as in a Survey."""

    inputs: Sequence[Any]  # Their types.
    names: Sequence[str]  # Empty text for an operation of JAX's own.
    bits: Sequence[int]
    results: Sequence[Any]
    sources: Sequence[int]
    forward_inputs: int
    has_backward_pass: bool

    def __post_init__(self) -> None:
        self.predecessors_given: dict[tuple[int, int, int], list[int | None]] = {}
        pairs = list(zip(self.inputs, map(argument_of, self.names), strict=True))
        sizes = Counter(name for aval, name in pairs if name and may_be_weights(aval))
        self.is_in_tree = [
            sizes[name] >= LEAST_WEIGHTS_IN_A_TREE and may_be_weights(aval) for aval, name in pairs
        ]

    def predecessors(self, gradients: int, read: int, derived: int) -> list[int | None]:
        """By result: the input that it succeeds. A gradient has no successor.

        New weights follow from the moments too, so the results with fewer sources choose first.
        """
        if (known := self.predecessors_given.get((gradients, read, derived))) is not None:
            return known
        spare = defaultdict(list)
        ranks = [(not bit & read, bool(bit & derived)) for bit in self.bits]
        for at in sorted(range(len(self.inputs)), key=ranks.__getitem__):
            if not self.bits[at] & gradients:
                spare[self.inputs[at].shape, self.inputs[at].dtype].append(at)
        found: list[int | None] = [None] * len(self.results)
        for result in sorted(range(len(found)), key=lambda at: self.sources[at].bit_count()):
            alike = spare[self.results[result].shape, self.results[result].dtype]
            found[result] = next((at for at in alike if self.bits[at] & self.sources[result]), None)
            if (taken := found[result]) is not None:
                alike.remove(taken)
        self.predecessors_given[gradients, read, derived] = found
        return found

    def follow(
        self, inputs: Sequence[Lineage], from_gradient: int, part: str, is_training: bool
    ) -> tuple[list[Lineage], list[int | None]]:
        """Notes one call in the lineages of its inputs. Gives each result's, and its predecessor.

        `part` is "forward" or "backward" if the whole call is part of such a pass outside any jit.
        """
        gradients = read = derived = 0
        for lineage, bit in zip(inputs, self.bits, strict=True):
            lineage.calls += 1
            lineage.is_read |= part == "forward" or bool(bit & self.forward_inputs)
            if part == "backward":
                lineage.role = "activation" if lineage.role in ("activation", "forward") else ""
            gradients |= bit if lineage.role == "gradient" else 0
            read |= bit if lineage.is_read else 0
            derived |= bit if lineage.is_derived else 0
        if part:
            role = "forward" if part == "forward" else "gradient"
            return [Lineage(role) for _ in self.results], [None] * len(self.results)

        predecessors = self.predecessors(gradients, read, derived)
        succeeded = set(predecessors)
        for at, lineage in enumerate(inputs):
            lineage.is_in_tree |= self.is_in_tree[at] and (lineage.is_read or at not in succeeded)
        results = []
        for sources, old in zip(self.sources, predecessors, strict=True):
            is_update = bool(sources & (GRADIENT | from_gradient))
            if old is not None and is_training:
                inputs[old].is_updated |= is_update
                results.append(inputs[old])
            else:
                is_gradient = is_update and (self.has_backward_pass or any(self.names))
                results.append(Lineage("gradient" if is_gradient else "", is_derived=is_update))
        return results, predecessors


def role_of(lineage: Lineage, steps: int) -> str:
    """A batch may come in one tree with the weights, but only one of several steps uses it."""
    if lineage.role:
        return "temporary" if lineage.role == "forward" else lineage.role
    if lineage.is_updated:
        return "parameter" if lineage.is_read else "optimizer"
    return "parameter" if lineage.is_in_tree and (lineage.calls > 1 or steps < 2) else "other"


def role_in(buffer: Buffer, marks: Sequence[Mark]) -> str:
    """A result that is gone before the next step starts is a temporary, whatever it came from."""
    following = bisect.bisect_right(marks, buffer.number, key=lambda each: each.buffers)
    is_brief = following < len(marks) and not buffer.lives_at(marks[following].moment)
    if is_brief and buffer.is_result and not buffer.lineage.role:
        return "temporary"
    return role_of(buffer.lineage, len(marks))
