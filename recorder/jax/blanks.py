"""Arrays of zeros that cost no memory, in the place of values that are not worked out.

All of them lie in one mapping that nothing writes to, so the kernel never backs it. Each starts at
an address of its own, by which it is told from the others.
"""

from __future__ import annotations

import functools
import itertools
import math
import mmap
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from . import internals

# Python names this flag only from 3.13.
MAP_NORESERVE = 0x4000
MAPPED_BYTES = 1 << 42
# JAX takes over the host's memory without a copy only where that is so aligned.
ALIGNMENT = 64

serial_numbers = itertools.count()


@functools.cache
def untouched_pages() -> Any:
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | MAP_NORESERVE
    return np.frombuffer(mmap.mmap(-1, MAPPED_BYTES, flags=flags), np.uint8)


def address_of(values: Any) -> int:
    return int(values.__array_interface__["data"][0])


def is_blank(values: Any) -> bool:
    """Of a NumPy array, such as the script gets when it reads a blank array."""
    return 0 <= address_of(values) - address_of(untouched_pages()) < MAPPED_BYTES


def blank_values(shape: Sequence[int], dtype: Any) -> Any:
    values = np.ndarray(shape, dtype, untouched_pages(), next(serial_numbers) * ALIGNMENT)
    values.flags.writeable = False
    return values


def blank_array(aval: Any, sharding: Any) -> tuple[Any, int]:
    """With the address that all of its shards have."""
    shard = blank_values(sharding.shard_shape(aval.shape), aval.dtype)
    devices = list(internals.devices_in_order(sharding))
    return internals.put_shards(aval, sharding, [shard] * len(devices), devices), address_of(shard)


def bytes_in(shape: Sequence[int], dtype: Any) -> int:
    """On a device, which packs types that are narrower than a byte."""
    is_narrow = dtype.itemsize == 1 and dtype.kind == "V"
    bits = jax.dtypes.itemsize_bits(dtype) if is_narrow else 8 * dtype.itemsize
    return int(-(-math.prod(shape) * bits // 8))
