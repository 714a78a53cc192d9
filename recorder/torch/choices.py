"""What `topk`, `argmax` and their like choose among scores that were not computed.

Real scores spread the choices over all options, so that each expert of a mixture gets tokens. The
choices start in the middle, since a vocabulary has the tokens that end a text at one of its ends.
"""

from __future__ import annotations

from typing import Any

import torch

CHOOSE_ONE = {"argmax", "argmin", "max", "min"}
CHOOSE_SEVERAL = {"topk", "multinomial"}


def is_choice(name: str, args: tuple[Any, ...], result: Any) -> bool:
    if name not in CHOOSE_ONE and name not in CHOOSE_SEVERAL:
        return False
    return bool(result.dtype is torch.long and result.numel() and args[0].is_floating_point())


def spread(name: str, args: tuple[Any, ...], shape: Any) -> Any:
    """The indices that the operation gives, on the host."""
    at_once = args[1] if name in CHOOSE_SEVERAL else 1
    options = args[0].numel() * at_once // shape.numel()
    indices = (torch.arange(shape.numel(), device="cpu") + options // 2) % options
    if name != "topk" or len(args) < 3 or not shape:
        return indices.view(shape)
    # The choices of one row must differ from each other.
    axis = args[2] % len(shape)
    return indices.view(*shape[:axis], *shape[axis + 1 :], at_once).movedim(-1, axis)
