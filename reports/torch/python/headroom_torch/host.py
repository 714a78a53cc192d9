"""Weights on the host. Making, loading and converting large ones is left out, so that a model
needs neither its size in memory nor minutes of random numbers. They read as zeros."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Callable
from typing import Any

import torch
from torch.multiprocessing.reductions import StorageWeakRef

from .allocations import tensors_in
from .hooks import wrap
from .operations import Operation, wrap_kernels

# Floating-point tensors of this size are unknown on the device too, whatever was copied to them.
LEAST_BYTES = 1 << 20
# A constructor also makes tables and masks, which are not weights.
LEAST_IN_A_CONSTRUCTOR = 16 << 20

# Initialisers, conversions, and the steps of an optimiser whose state is offloaded.
IN_PLACE = [
    *("uniform_", "normal_", "erfinv_", "clamp_", "zero_", "copy_"),
    *("add_.Tensor", "mul_.Tensor", "div_.Tensor", "lerp_.Scalar", "addcmul_", "addcdiv_"),
]
WITH_NEW_RESULT = ["sqrt", "div.Tensor"]
FUSED_STEPS = [
    f"_fused_{name}_{kind}" for name in ("adam", "adamw", "sgd") for kind in ("", ".tensor_lr")
]

WEIGHT_FUNCTIONS = {
    *("reset_parameters", "_reset_parameters", "init_weights", "_init_weights"),
    *("_apply", "_load_from_state_dict", "load_state_dict", "from_pretrained"),
}
WEIGHT_FILES = (
    "/torch/nn/parameter.py",
    "/torch/nn/init.py",
    "/torch/optim/optimizer.py",
    "_model_loading.py",
    "/fsdp/_fully_shard/_fsdp_collectives.py",
)


def is_work_on_weights(size: int) -> bool:
    """Data on the host is never left out, since the script may decide things by it."""
    frame: Any = sys._getframe(1)
    while frame is not None:
        code = frame.f_code
        if code.co_name in ("forward", "__getitem__", "__next__"):
            return False
        if code.co_name in WEIGHT_FUNCTIONS or code.co_filename.endswith(WEIGHT_FILES):
            return True
        if code.co_name == "__init__" and isinstance(frame.f_locals.get("self"), torch.nn.Module):
            return size >= LEAST_IN_A_CONSTRUCTOR
        frame = frame.f_back
    return False


def is_large(tensor: Any) -> bool:
    return bool(tensor.is_cpu and tensor.layout is torch.strided and tensor.nbytes >= LEAST_BYTES)


def make_blank(tensor: Any) -> Any:
    """A part of an allocation is left as it is, since the rest may matter."""
    if tensor.is_contiguous():
        start, size = ctypes.c_void_p(tensor.data_ptr()), ctypes.c_size_t(tensor.nbytes)
        ctypes.CDLL(None).headroom_fill_with_zeros(start, size)
    return tensor


def around_kernel(
    operation: Operation, run: Callable[..., Any], args: Any, more: dict[str, Any]
) -> Any:
    first = args[0]
    if isinstance(first, list):
        return None if any(map(is_large, first)) else run(*args, **more)
    if not is_large(first):
        return run(*args, **more)
    if not all(each.is_floating_point() or each.dim() == 0 for each in tensors_in(args)):
        return run(*args, **more)
    is_parameter = operation.written and first.requires_grad and first.is_leaf
    if not is_parameter and not is_work_on_weights(first.nbytes):
        return run(*args, **more)
    if operation.written:
        return make_blank(first)
    is_plain = all(each.dim() == 0 for each in tensors_in(args[1:]))
    return make_blank(torch.empty_like(first)) if is_plain else run(*args, **more)


def skip_large_weights() -> Any:
    """They are skipped for as long as the result is kept."""

    def truncated_normal(real: Any, tensor: Any, *args: Any, **more: Any) -> Any:
        # It draws again until no number is out of range, which zeros may never satisfy.
        return tensor.detach().normal_() if is_large(tensor) else real(tensor, *args, **more)

    wrap(torch.nn.init, "_no_grad_trunc_normal_", truncated_normal)
    known = set(torch._C._dispatch_get_all_op_names())
    names = [f"aten::{name}" for name in IN_PLACE + WITH_NEW_RESULT + FUSED_STEPS]
    return wrap_kernels("CPU", [name for name in names if name in known], around_kernel)


class Offloaded:
    """The tensors that the host keeps for the device: copies of its tensors, and weights."""

    def __init__(self) -> None:
        self.sizes: dict[int, tuple[StorageWeakRef, int]] = {}
        self.peak = 0

    def add(self, tensors: Any) -> None:
        for tensor in filter(is_large, tensors):
            storage = tensor.untyped_storage()
            reference = StorageWeakRef(storage)
            self.sizes.setdefault(reference.cdata, (reference, storage.nbytes()))
        self.sizes = {key: each for key, each in self.sizes.items() if not each[0].expired()}
        self.peak = max(self.peak, sum(size for _, size in self.sizes.values()))
