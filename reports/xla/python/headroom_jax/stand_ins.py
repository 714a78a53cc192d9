"""CPU devices that stand in for the target's.

A device of a topology can be compiled for, but holds no array. So the script gets CPU devices, and
each has a twin in the topology. Asked what it is, a stand-in answers as its twin would, so that the
script lays out its mesh and chooses its kernels as it does on the real machine.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any

import jax
from headroom_build.ending import refuse
from jax.experimental import topologies

from .blanks import blank_array
from .process import Target

# These parts of JAX ask about a device in order to plan. The others ask in order to run on it.
PLANNERS = ("jax._src.mesh_utils", "jax._src.pallas", "jax._src.tpu_info", "jax._src.gpu_info")


def is_asked_by_runtime(also_planners: tuple[str, ...] = ()) -> bool:
    """Of the function that called the caller."""
    module = str(sys._getframe(2).f_globals.get("__name__"))
    is_planner = module.startswith(PLANNERS) or module in also_planners
    return module.startswith(("jax.", "jaxlib.")) and not is_planner


class StandIns:
    def __init__(self, target: Target) -> None:
        self.target = target
        self.real_platform: Callable[[Any], str] = jax.Device.platform.fget

    @functools.cached_property
    def twins(self) -> list[Any]:
        try:
            return list(topologies.get_topology_desc(**self.target.topology).devices)
        except Exception as error:
            refuse(f"the installed compiler cannot describe {self.target.name}: {error}")

    def is_stand_in(self, device: Any) -> bool:
        return self.real_platform(device) == "cpu"

    def twin_of(self, device: Any) -> Any:
        if not self.is_stand_in(device):
            refuse("the script makes its own topology, so it needs no `target`; remove that")
        return self.twins[device.id]

    @functools.cached_property
    def processes(self) -> list[int]:
        return sorted({twin.process_index for twin in self.twins})

    def host_of(self, device: Any) -> int:
        """A topology has a process for every four chips, even where the cloud has one for eight."""
        rank = self.processes.index(self.twin_of(device).process_index)
        return rank * self.target.hosts // len(self.processes)

    def install(self) -> None:
        self.disguise_devices()
        self.disguise_backend()
        if self.target.hosts > 1:
            self.disguise_hosts()

    def disguise_devices(self) -> None:
        def disguise(name: str, answer: Callable[[Any], Any], *planners: str) -> None:
            real = getattr(jax.Device, name).fget

            def get(device: Any) -> Any:
                keeps_truth = is_asked_by_runtime(planners) or not self.is_stand_in(device)
                return real(device) if keeps_truth else answer(device)

            setattr(jax.Device, name, property(get))

        mesh = ("jax._src.mesh", "jax._src.sharding_impls")
        disguise("device_kind", lambda device: self.twin_of(device).device_kind, *mesh)
        disguise("platform", lambda device: self.target.platform, mesh[0])
        for name in ("process_index", "host_id"):
            disguise(name, self.host_of)

        # Such as coords, slice_index and compute_capability.
        real_attribute = jax.Device.__getattr__

        def attribute(device: Any, name: str) -> Any:
            asks_twin = not name.startswith("_") and self.is_stand_in(device)
            return real_attribute(self.twin_of(device) if asks_twin else device, name)

        jax.Device.__getattr__ = attribute

    def disguise_backend(self) -> None:
        names = {"tpu": ("tpu",), "gpu": ("gpu", "cuda")}[self.target.platform]

        def on_the_cpu(real: Callable[..., Any]) -> Callable[..., Any]:
            def as_cpu(value: Any) -> Any:
                return "cpu" if isinstance(value, str) and value in names else value

            return functools.wraps(real)(
                lambda *args, **more: real(
                    *map(as_cpu, args), **{key: as_cpu(value) for key, value in more.items()}
                )
            )

        for name in ("devices", "local_devices", "device_count", "local_device_count"):
            setattr(jax, name, on_the_cpu(getattr(jax, name)))
        jax.default_backend = lambda: self.target.platform

        # It would look for the other hosts, and ask the cloud who they are.
        jax.distributed.initialize = lambda *args, **more: None
        update: Any = jax.config.update
        ours = ("jax_platforms", "jax_platform_name", "jax_num_cpu_devices")
        jax.config.update = lambda name, val: None if name in ours else update(name, val)  # type: ignore[method-assign]

    def disguise_hosts(self) -> None:
        """The script is the first host. A batch of so much for each host must come out whole."""

        def local_devices(process_index: int | None = None, *args: Any, **more: Any) -> list[Any]:
            return [each for each in jax.devices() if self.host_of(each) == (process_index or 0)]

        def for_the_script(name: str, answer: Callable[..., Any]) -> None:
            real = getattr(jax, name)

            def either(*args: Any, **more: Any) -> Any:
                return (real if is_asked_by_runtime() else answer)(*args, **more)

            setattr(jax, name, either)

        def from_one_host(sharding: Any, local: Any, shape: Any) -> Any:
            if shape is None:
                # Along each axis, this host has some of the distinct parts.
                parts = sharding.devices_indices_map((self.target.devices,) * local.ndim)
                own = [parts[device] for device in local_devices() if device in parts]
                shape = [
                    size
                    * len({part[axis].start for part in parts.values()})
                    // len({part[axis].start for part in own})
                    for axis, size in enumerate(local.shape)
                ]
            return blank_array(tuple(shape), jax.dtypes.canonicalize_dtype(local.dtype), sharding)

        def from_local_data(sharding: Any, local_data: Any, global_shape: Any = None) -> Any:
            def for_each_leaf(value: Any, is_one: bool) -> Any:
                return jax.tree.map(lambda _: value, local_data) if is_one else value

            is_one_shape = global_shape is None or hasattr(local_data, "shape")
            return jax.tree.map(
                lambda local, own, shape: from_one_host(own, local, shape),
                local_data,
                for_each_leaf(sharding, isinstance(sharding, jax.sharding.Sharding)),
                for_each_leaf(global_shape, is_one_shape),
            )

        for_the_script("process_count", lambda backend=None: self.target.hosts)
        for_the_script("local_devices", local_devices)
        for_the_script("local_device_count", lambda backend=None: len(local_devices()))
        for_the_script("make_array_from_process_local_data", from_local_data)

        from jax.experimental import multihost_utils

        multihost_utils.host_local_array_to_global_array = lambda *args, **more: refuse(
            "host_local_array_to_global_array would give one host's share of the batch for the "
            "whole; use jax.make_array_from_process_local_data"
        )
