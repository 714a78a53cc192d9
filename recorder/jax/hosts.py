"""Makes one process look like the first of several hosts.

It really has every host's devices. The script, and the parts of JAX that deal with several hosts,
are shown only the first host's as local. Every other host is taken to do just what this one does.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils

from . import internals
from .stand_ins import StandIns, is_asked_by_runtime

KNOW_OF_HOSTS = (multihost_utils.__name__, internals.PMAP)


def answer_for(owner: Any, name: str, answer: Callable[..., Any]) -> None:
    """`answer` takes the true function first. JAX's runtime still gets the truth."""
    found = getattr(owner, name)
    is_property = hasattr(found, "__get__") and not callable(found)
    real = getattr(found, "func", found.__get__) if is_property else found

    def either(*args: Any, **more: Any) -> Any:
        if is_asked_by_runtime(KNOW_OF_HOSTS):
            return real(*args, **more)
        return answer(real, *args, **more)

    setattr(owner, name, property(either) if is_property else either)


class Hosts:
    def __init__(self, stand_ins: StandIns) -> None:
        self.stand_ins = stand_ins

    def is_local(self, device: Any) -> bool:
        return self.stand_ins.host_of(device) == 0

    def local_devices(
        self, real: Any, process_index: int | None = None, backend: Any = None
    ) -> Any:
        host_of = self.stand_ins.host_of
        return [each for each in jax.devices(backend) if host_of(each) == (process_index or 0)]

    def local_among(self, sharding: Any) -> list[Any]:
        return list(filter(self.is_local, internals.devices_in_order(sharding)))

    def is_all_local(self, sharding: Any) -> bool:
        return all(map(self.is_local, sharding.device_set))

    def from_local_data(
        self, real: Any, sharding: Any, local_data: Any, global_shape: Any = None
    ) -> Any:
        def is_one(each: Any) -> bool:
            return each is None or isinstance(each, tuple)

        structure: Any
        arrays, structure = jax.tree.flatten(local_data)
        shardings = structure.flatten_up_to(jax.tree.broadcast(sharding, local_data))
        shapes = jax.tree.broadcast(global_shape, local_data, is_leaf=is_one)
        made = map(self.from_one_host, shardings, arrays, structure.flatten_up_to(shapes))
        return jax.tree.unflatten(structure, made)

    def from_one_host(self, sharding: Any, local: Any, shape: Any) -> Any:
        if isinstance(sharding, jax.P):
            sharding = jax.NamedSharding(jax.sharding.get_mesh(), sharding)
        # Along each axis, this host has some of the distinct parts.
        parts = sharding.devices_indices_map((sharding.num_devices,) * local.ndim)
        own = self.local_among(sharding)
        starts = [sorted({parts[x][axis].start for x in own}) for axis in range(local.ndim)]
        counts = [len({x[axis].start for x in parts.values()}) for axis in range(local.ndim)]
        shape = shape or [
            size * counts[at] // len(starts[at]) for at, size in enumerate(local.shape)
        ]
        sizes = sharding.shard_shape(tuple(shape))

        def part_for(device: Any) -> Any:
            index = []
            for axis, size in enumerate(sizes):
                start = parts[device][axis].start
                if local.shape[axis] == shape[axis]:
                    at = (start or 0) * counts[axis] // sharding.num_devices
                elif local.shape[axis] == size * len(starts[axis]):
                    at = starts[axis].index(start)
                else:
                    raise ValueError(f"this host's share of {shape} cannot be {local.shape}")
                index.append(slice(at * size, (at + 1) * size))
            return local[tuple(index)]

        shards = [jax.device_put(part_for(device), device) for device in own]
        return internals.put_together(tuple(shape), sharding, shards)

    def from_callback(
        self, real: Any, shape: Any, sharding: Any, data_callback: Any, dtype: Any = None
    ) -> Any:
        """The script has the data of its own host alone."""
        where = getattr(sharding, "sharding", sharding)
        parts, own = where.devices_indices_map(tuple(shape)), self.local_among(where)
        own_parts = [parts[device] for device in own]
        return real(
            shape,
            sharding,
            lambda at: data_callback(at if at in own_parts else own_parts[0]),
            dtype,
        )

    def from_single_arrays(
        self, real: Any, shape: Any, sharding: Any, arrays: Any, **more: Any
    ) -> Any:
        if 0 < len(arrays) < sharding.num_devices:
            return internals.put_together(tuple(shape), sharding, arrays)
        return real(shape, sharding, arrays, **more)

    def to_host_local(self, array: Any, *, global_mesh: Any, pspec: Any) -> Any:
        if isinstance(array, internals.Array) and self.is_all_local(array.sharding):
            return array
        local_mesh = global_mesh.local_mesh
        array = jax.device_put(array, jax.NamedSharding(global_mesh, pspec))
        shards = [x.data for x in array.addressable_shards if self.is_local(x.device)]
        shape = list(shards[0].shape)
        for axis, names in enumerate(pspec):
            for name in jax.tree.leaves(names):
                shape[axis] *= local_mesh.shape[name]
        sharding = jax.NamedSharding(local_mesh, pspec)
        return jax.make_array_from_single_device_arrays(tuple(shape), sharding, shards)

    def install(self) -> None:
        self.disguise_processes()
        self.disguise_shardings()
        self.disguise_making_of_arrays()

    def disguise_processes(self) -> None:
        hosts = self.stand_ins.target.hosts
        for owner in (jax, internals.bridge):
            answer_for(owner, "process_count", lambda real, backend=None: hosts)
            answer_for(owner, "local_devices", self.local_devices)
            answer_for(
                owner,
                "local_device_count",
                lambda real, backend=None: len(self.local_devices(real, 0, backend)),
            )
        jax.process_indices = lambda backend=None: list(range(hosts))

    def disguise_shardings(self) -> None:
        sharding = jax.sharding.Sharding
        kind: Any
        for kind in (sharding, jax.NamedSharding):
            kind.addressable_devices = property(lambda each: each.device_set)
            answer_for(kind, "addressable_devices", lambda real, each: set(self.local_among(each)))
        answer_for(
            sharding,
            "addressable_devices_indices_map",
            lambda real, *args: {x: at for x, at in real(*args).items() if self.is_local(x)},
        )
        for kind in (jax.NamedSharding, jax.sharding.SingleDeviceSharding):
            answer_for(kind, "is_fully_addressable", lambda real, each: self.is_all_local(each))
        answer_for(
            internals.Array,
            "is_fully_addressable",
            lambda real, array: self.is_all_local(array.sharding),
        )
        answer_for(
            internals.Array,
            "addressable_shards",
            lambda real, array: [each for each in real(array) if self.is_local(each.device)],
        )

    def disguise_making_of_arrays(self) -> None:
        answer_for(jax, "make_array_from_process_local_data", self.from_local_data)
        answer_for(jax, "make_array_from_callback", self.from_callback)
        for owner in (jax, internals.arrays):
            answer_for(owner, "make_array_from_single_device_arrays", self.from_single_arrays)
        multihost_utils.global_array_to_host_local_array_p.def_impl(self.to_host_local)
        # JAX adds up what all hosts give, and the others would not give zeros.
        multihost_utils.broadcast_one_to_all = lambda in_tree, is_source=None: jax.tree.map(
            np.asarray, in_tree
        )
        internals.spread_over_hosts()
