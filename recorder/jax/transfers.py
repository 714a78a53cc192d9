"""Copies to a device, from the host or from another device. A large one is a blank."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..core.lines import here
from . import internals
from .blanks import address_of, blank_array, blank_values, bytes_in, is_blank
from .ledger import Buffer
from .progress import Progress
from .timeline import Timeline
from .values import Values

NAME = "device_put"


class Transfers:
    def __init__(self, timeline: Timeline, values: Values, progress: Progress) -> None:
        self.ledger, self.timeline = timeline.ledger, timeline
        self.values, self.progress = values, progress

    def is_to_copy(self, size: int, sources: Sequence[Buffer]) -> bool:
        if any(each.is_blank for each in sources):
            return False
        if not self.values.has_room_for(size):
            self.ledger.take_census()
        return self.values.has_room_for(size)

    def inherit(self, buffer: Buffer, sources: Sequence[Buffer]) -> None:
        buffer.is_known &= all(each.is_known for each in sources)
        buffer.gradient_of = max((each.gradient_of for each in sources), default=-1)
        for each in sources:
            each.last_used = max(each.last_used, self.ledger.now)
        if sources and self.progress.updates:
            buffer.lineage = sources[0].lineage
        if buffer.devices and self.ledger.is_census_due:
            self.ledger.take_census()
            self.timeline.mark(NAME, buffer.line)

    def put(
        self,
        aval: Any,
        sharding: Any,
        shards: Sequence[Any],
        devices: Sequence[Any],
        committed: bool = True,
        force_copy: bool = False,
        **more: Any,
    ) -> Any:
        """Each shard is a NumPy array, or an array on one device."""
        own = {each.id for each in devices}
        shards, devices = self.ledger.stand_ins.for_every_host(aval, sharding, shards, devices)
        arrays = {at: x for at, x in enumerate(shards) if isinstance(x, internals.Array)}
        shared = {
            at: array
            for at, array in arrays.items()
            if array.devices() == {devices[at]}
            and array.sharding.memory_kind == sharding.memory_kind
            and not force_copy
        }
        shape = sharding.shard_shape(aval.shape)
        size = bytes_in(shape, aval.dtype) * (len(shards) - len(shared))
        has_blanks = any(isinstance(each, np.ndarray) and is_blank(each) for each in shards)
        with self.ledger.lock:
            sources = [each for x in arrays.values() for each in self.ledger.buffers_of(x)]
            blank = None
            if size and (has_blanks or not self.is_to_copy(size, sources)):
                blank = blank_values(shape, aval.dtype)

            def shard_at(at: int) -> Any:
                if at in shared:
                    return shards[at]
                if blank is not None:
                    return blank
                # JAX might use the script's own memory, and two copies would then look like one.
                values = internals.values_of(shards[at]) if at in arrays else shards[at]
                return np.array(values, aval.dtype)

            given = list(map(shard_at, range(len(shards))))
            array = internals.put_shards(aval, sharding, given, devices, committed, **more)
            blank_at = None if blank is None else address_of(blank)
            self.inherit(self.ledger.add(array, NAME, here(), blank_at, shared, own), sources)
        return array

    def move(
        self, array: Any, sharding: Any, must_copy: bool, is_donated: bool, real: Callable[[], Any]
    ) -> Any:
        """The new sharding cuts it as its own does, and may have other devices."""
        old = array.sharding
        is_in_place = old.memory_kind == sharding.memory_kind and (
            internals.devices_in_order(old) == internals.devices_in_order(sharding)
        )
        with self.ledger.lock:
            sources = self.ledger.buffers_of(array)
            if is_in_place and not must_copy:
                self.ledger.hold(moved := real(), sources)
                return moved
            size = bytes_in(old.shard_shape(array.shape), array.dtype) * sharding.num_devices
            if self.is_to_copy(size, sources):
                moved = internals.put_values(internals.values_of(array), array.aval, sharding)
                blank_at = None
            else:
                moved, blank_at = blank_array(array.aval, sharding)
            self.inherit(self.ledger.add(moved, NAME, here(), blank_at), sources)
            if is_donated:
                array.delete()
        return moved
