"""Tells when a script first saves or serialises a weight, after which the network is closed."""

from __future__ import annotations

from typing import Any

from ..core import network
from .host import BlankWeights
from .internals import Patch, patch
from .roles import Roles


class Saving:
    def __init__(self, roles: Roles, blank_weights: BlankWeights) -> None:
        self.roles, self.blank_weights = roles, blank_weights
        self.shapes: set[tuple[int, ...]] = set()  # Of the weights that have been found.
        self.copies = 0
        patch(Patch.SAVE_STORAGE, self.save_storage)
        patch(Patch.TO_NUMPY, self.to_numpy)
        patch(Patch.SAFETENSORS_TO_BYTES, self.save_safetensors)
        patch(Patch.SAFETENSORS_TO_FILE, self.save_safetensors)

    def is_weight(self, storage: Any) -> bool:
        """Of a storage on the host."""
        return storage in self.blank_weights.made or storage in self.roles.offloaded

    def save_storage(self, real: Any, storage: Any) -> Any:
        """torch.save and pickle both get here."""
        untyped = getattr(storage, "_untyped_storage", storage)
        if untyped.device.type == "cuda" or self.is_weight(untyped):
            network.close()
        return real(storage)

    def to_numpy(self, real: Any, tensor: Any, *args: Any, **more: Any) -> Any:
        values = real(tensor, *args, **more)
        if tensor.is_cpu and self.is_weight(tensor.untyped_storage()):
            network.close()
        return values

    def save_safetensors(self, real: Any, tensors: Any, *args: Any, **more: Any) -> Any:
        if any(x.is_cuda or self.is_weight(x.untyped_storage()) for x in tensors.values()):
            network.close()
        return real(tensors, *args, **more)

    def on_copy_to_host(self, tensor: Any) -> None:
        """A weight may be converted or gathered on its way, and then still has its shape."""
        if not tensor.is_cuda or tensor.numel() < 2:
            return
        self.copies += 1
        # A loop that fetches predictions must not pay for a census each time.
        if self.copies.bit_count() == 1:
            self.roles.take_first_census()
            self.shapes = {tuple(each[0].shape) for each in self.roles.parameters().values()}
        has_role = any(each.role for each in self.roles.allocations.inside(tensor))
        if has_role or (tensor.dim() > 1 and tuple(tensor.shape) in self.shapes):
            network.close()
