"""The values of small tensors on a GPU that computes nothing.

The stand-in has no memory, and every read of it gives zeros. So a small allocation has a twin on
the host, and each operation on small tensors is repeated on the twins by PyTorch's CPU kernel.

- Integers and truth values are always worked out, with zeros for whatever is unknown. choices.py
  gives those that are chosen by unknown scores.
- Floating-point numbers are worked out only where they follow from known values by light work.
  That covers constants and masks, and leaves out the model.

A twin is `sure` if nothing unknown went into it. Reading an integer or a truth value that is not
sure is a doubt.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import torch

from ..core.doubts import Doubt
from ..core.lines import Line, stack
from ..core.sink import Sink
from .allocations import MOST_ELEMENTS, Allocation, Allocations, tensors_in
from .choices import is_choice, spread
from .operations import Operation
from .stand_in import StandIn

MOST_FLOATS = 1 << 17
MOST_BYTES = 8 * MOST_ELEMENTS

HEAVY = re.compile(r"mm$|mv$|conv|attention|_norm|pool|dropout|rnn|lstm|gru|cdist|_bag|linalg|fft")
# These give integers beside their floating-point results, and the integers matter.
WITH_INDICES = {"max", "min", "sort", "topk", "kthvalue", "median", "mode", "cummax", "cummin"}
# These never read what they overwrite.
OVERWRITING = {"copy_", "fill_", "zero_", "random_", "bernoulli_"}
UNINITIALISED = {"empty", "empty_strided"}
# Their kernels count something and read that back, to size their results.
COUNTING = {"nonzero", "_unique", "_unique2", "unique_consecutive", "unique_dim"}
# These size their results by calling other operations, whose values are then needed too.
OPEN = {"index", "_index_put_impl_", "masked_select", "repeat_interleave", "bincount", "histc"}
OPEN |= {"isin", "masked_fill_", "fill_", "index_fill_"}
# These need a look whatever their results are, and so does a copy to or from the host.
WATCHED = {*COUNTING, *OPEN, "equal", "_local_scalar_dense"}
# Printing a tensor asks whether it is finite, and an initialiser whether it is in range.
HARMLESS_READERS = ("torch/_tensor_str.py", "torch/nn/init.py")


def is_whole(dtype: Any) -> bool:
    return not dtype.is_floating_point and not dtype.is_complex


def is_small(tensor: Any) -> bool:
    return bool(tensor.numel() <= MOST_ELEMENTS and tensor.layout is torch.strided)


def bytes_spanned(tensor: Any) -> int:
    last = sum(
        (size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True)
    )
    return int((tensor.storage_offset() + last + 1) * tensor.itemsize)


class UnknownError(Exception):
    """An operation cannot be repeated on the host."""


class Values:
    def __init__(
        self, sink: Sink, allocations: Allocations, stand_in: StandIn, here: Callable[[], Line]
    ) -> None:
        self.sink, self.allocations, self.here = sink, allocations, here
        self.next_read = stand_in.counter("next_read")
        # The era rises with each kernel that is not PyTorch's, which may write to any tensor.
        self.era = 0
        self.expected: dict[Allocation | None, list[Any]] = {}
        self.generator = torch.Generator().manual_seed(0)

    def doubt(self, what: str = "") -> None:
        """`what` is the kind of value that the script reads. Without one, the value is a size."""
        if any(each.f_code.co_filename.endswith(HARMLESS_READERS) for each in stack()):
            return
        if what:
            return self.sink.doubt_value(what, self.here())
        message = "a tensor's size depends on values that were not computed"
        self.sink.doubt(Doubt.VALUE, message, self.here())

    def expect(self, tensor: Any, wait: Callable[[], Any]) -> None:
        """`wait` gives its values as a list and whether they are sure, or None."""
        if (allocation := self.allocations.of(tensor)) and tensor.numel():
            layout = tensor.dtype, tensor.shape, tensor.stride(), tensor.storage_offset()
            self.expected.setdefault(allocation, []).append((layout, bytes_spanned(tensor), wait))

    def settled(self, tensor: Any) -> Allocation | None:
        """Its allocation, once the values that another rank sends to that have come."""
        allocation = self.allocations.of(tensor)
        for (dtype, *layout), end, wait in self.expected.pop(allocation, ()):
            if allocation and (message := wait()):
                twin = torch.frombuffer(self.bytes_of(allocation, end), dtype=dtype).as_strided(
                    *layout
                )
                twin.copy_(torch.tensor(message[0], dtype=dtype, device="cpu").view_as(twin))
                self.note_write(allocation, twin.nbytes, message[1])
        return allocation

    def is_sure(self, tensor: Any) -> bool:
        if not tensor.is_cuda or tensor.numel() == 0:
            return True
        allocation = self.settled(tensor)
        return bool(allocation and allocation.sure_at == self.era and not tensor.requires_grad)

    def is_known(self, tensor: Any) -> bool:
        """A view may repeat a small tensor so often that it is too large to work on."""
        return self.is_sure(tensor) and is_small(tensor)

    def twin(self, tensor: Any, to_write: bool = False) -> Any:
        if not tensor.is_cuda:
            return tensor
        allocation = self.settled(tensor)
        if tensor.numel() == 0 or allocation is None or not (allocation.values or to_write):
            return torch.zeros(tensor.shape, dtype=tensor.dtype, device="cpu")
        flat = torch.frombuffer(
            self.bytes_of(allocation, bytes_spanned(tensor)), dtype=tensor.dtype
        )
        return flat.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())

    @staticmethod
    def bytes_of(allocation: Allocation, least: int) -> bytearray:
        size = -(-max(least, allocation.size) // 16) * 16
        if size > MOST_BYTES:
            raise UnknownError
        old = allocation.values or bytearray()
        allocation.values = old if len(old) >= size else old + bytes(size - len(old))
        allocation.has_values = True
        return allocation.values

    def twins(self, value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            return self.twin(value).clone()
        if isinstance(value, torch.device):
            return torch.device("cpu")
        return [self.twins(each) for each in value] if isinstance(value, (list, tuple)) else value

    @staticmethod
    def forget(allocation: Allocation) -> None:
        allocation.values, allocation.sure_at, allocation.has_values = None, -1, False

    def note_write(self, allocation: Allocation, size: int, is_sure: bool) -> None:
        """A write to a part of it leaves the rest as sure as it was."""
        is_sure = is_sure and (size >= allocation.size or allocation.sure_at == self.era)
        allocation.sure_at, allocation.has_values = self.era if is_sure else -1, True

    def store(self, tensor: Any, values: Any, is_sure: bool, is_new: bool) -> None:
        """A new tensor may be smaller than its allocation, and nothing reads the rest."""
        if allocation := self.allocations.of(tensor):
            self.twin(tensor, to_write=True).copy_(values)
            self.note_write(allocation, allocation.size if is_new else tensor.nbytes, is_sure)

    def on_host(self, operation: Operation, args: tuple[Any, ...], more: dict[str, Any]) -> Any:
        """What it writes to, and then its other results."""
        args, more = self.twins(args), {name: self.twins(each) for name, each in more.items()}
        if any(each.name == "generator" for each in operation.schema.arguments):
            more["generator"] = self.generator
        try:
            result = operation.overload(*args, **more)
        except Exception as error:
            # The CPU has no such kernel, or zeros are no valid input.
            raise UnknownError from error
        return operation.outputs_among(args, more) or result

    def inputs_of(
        self, operation: Operation, args: tuple[Any, ...], more: dict[str, Any]
    ) -> list[Any]:
        written = {name for _, name in operation.written}
        given = [each for name, each in more.items() if name not in written]
        return tensors_in([args[operation.name in OVERWRITING :], given])

    def repeat(
        self, operation: Operation, args: tuple[Any, ...], more: dict[str, Any], outputs: list[Any]
    ) -> None:
        """Gives the outputs their twins, or raises UnknownError."""
        inputs = self.inputs_of(operation, args, more)
        if is_choice(operation.name, args, outputs[-1]) and not self.is_known(args[0]):
            self.forget_all(outputs[:-1])
            indices = spread(operation.name, args, outputs[-1].shape)
            return self.store(outputs[-1], indices, is_sure=False, is_new=not operation.written)
        is_sure = all(map(self.is_sure, inputs))
        floats = [each for each in outputs if not is_whole(each.dtype)]
        if floats and operation.name not in WITH_INDICES:
            is_light = all(each.numel() <= MOST_FLOATS for each in floats)
            if not is_light or not (is_sure or len(floats) < len(outputs)):
                raise UnknownError
            is_random = torch.Tag.nondeterministic_seeded in operation.overload.tags
            if is_random or any(each.requires_grad for each in inputs + outputs):
                raise UnknownError
        if not all(map(is_small, inputs)):
            raise UnknownError
        for output, twin in zip(
            outputs, tensors_in(self.on_host(operation, args, more)), strict=False
        ):
            if output.shape == twin.shape:
                self.store(output, twin, is_sure, is_new=not operation.written)
            else:
                self.forget_all(output)

    def read(self, tensor: Any) -> Any:
        """The tensor's values for the host, or None for zeros."""
        allocation = self.settled(tensor)
        # A checkpoint is saved as bytes, whatever they were.
        is_bytes = allocation and allocation.dtype and not is_whole(allocation.dtype)
        if not is_whole(tensor.dtype):
            if not self.is_known(tensor):
                self.sink.read_blank()
        elif not is_bytes and not self.is_known(tensor):
            self.doubt("a truth value" if tensor.dtype is torch.bool else "an integer")
        return self.twin(tensor) if allocation and allocation.values and is_small(tensor) else None

    def announce_count(self, operation: Operation, args: Any, more: dict[str, Any]) -> None:
        """Tells the stand-in what one of COUNTING is about to read back."""
        if not self.is_known(args[0]):
            self.doubt()
        # Zeros have one distinct value.
        count = int(operation.name != "nonzero")
        if is_small(args[0]):
            result = tensors_in(self.on_host(operation, args, more))[0]
            count = result.shape[args[1] if operation.name == "unique_dim" else 0]
        self.next_read.value = count

    def after(
        self, operation: Operation, args: Any, more: dict[str, Any], result: Any, has_read: bool
    ) -> Any:
        """Returns the result that the script is to get. `has_read` is of the kernel's host code."""
        if operation.name in COUNTING:
            self.next_read.value = -1
        if operation.name == "_local_scalar_dense":
            twin = self.read(args[0])
            return result if twin is None else twin.item()
        if operation.name == "copy_" and not args[0].is_cuda:
            if (twin := self.read(args[1])) is not None:
                args[0].detach().copy_(twin)
            return result
        if operation.name == "equal":
            if not all(map(self.is_known, args)):
                self.doubt("a truth value")
            return all(map(is_small, args)) and torch.equal(*self.twins(args))
        if has_read and operation.name not in COUNTING and operation.name not in OPEN:
            self.doubt()
        if operation.name in UNINITIALISED:
            if allocation := self.allocations.of(result):
                self.note_write(allocation, allocation.size, is_sure=True)
            return result
        if operation.name == "resize_":
            return result
        outputs = tensors_in(operation.outputs_among(args, more) if operation.written else result)
        if not outputs or not all(map(is_small, outputs)) or HEAVY.search(operation.name):
            # What it has just allocated has no values yet.
            self.forget_all(outputs if operation.written or operation.name in OPEN else ())
            return result
        try:
            self.repeat(operation, args, more, outputs)
        except (UnknownError, RuntimeError):
            self.forget_all(outputs)
        return result

    def forget_all(self, tensors: Any) -> None:
        for tensor in tensors_in(tensors):
            if allocation := self.allocations.of(tensor):
                self.forget(allocation)
