"""Takes the place of the service that joins a cluster's hosts. Orbax uses it directly."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import Any

import jax

from . import internals
from .stand_ins import StandIns


class Coordinator:
    """JAX's client of the service by which hosts share keys and wait for each other."""

    def __init__(self) -> None:
        self.values: dict[str, Any] = {}
        self.changed = threading.Condition()

    def key_value_set(self, key: str, value: Any, allow_overwrite: bool = False) -> None:
        with self.changed:
            if key in self.values and not allow_overwrite:
                raise jax.errors.JaxRuntimeError(f"ALREADY_EXISTS: key {key} already exists")
            self.values[key] = value
            self.changed.notify_all()

    def key_value_try_get(self, key: str) -> Any:
        with self.changed:
            if key not in self.values:
                raise jax.errors.JaxRuntimeError(f"NOT_FOUND: key {key} was not found")
            return self.values[key]

    def blocking_key_value_get(self, key: str, timeout_in_ms: int) -> Any:
        with self.changed:
            if not self.changed.wait_for(lambda: key in self.values, timeout_in_ms / 1000):
                raise jax.errors.JaxRuntimeError(f"DEADLINE_EXCEEDED: no host has set {key}")
            return self.values[key]

    def key_value_dir_get(self, key: str) -> list[tuple[str, Any]]:
        with self.changed:
            folder = key.removesuffix("/") + "/"
            return [each for each in self.values.items() if each[0].startswith(folder)]

    def key_value_delete(self, key: str) -> None:
        with self.changed:
            for name in [key, *dict(self.key_value_dir_get(key))]:
                self.values.pop(name, None)

    key_value_set_bytes = key_value_set
    key_value_try_get_bytes = key_value_try_get
    blocking_key_value_get_bytes = blocking_key_value_get
    key_value_dir_get_bytes = key_value_dir_get

    def wait_at_barrier(self, *args: Any, **more: Any) -> None:
        """The other hosts are always there first."""

    def get_live_nodes(self, process_ids: Sequence[int]) -> dict[int, int]:
        return dict.fromkeys(process_ids, 0)

    def reached_sync_point(self, step: int) -> bool:
        """No host is ever preempted."""
        return False

    def shutdown(self) -> None:
        self.values.clear()


def stand_in_for_coordinator(stand_ins: StandIns) -> None:
    """JAX would look for the other hosts, and ask the cloud who they are."""

    def initialize(
        coordinator_address: Any = None, num_processes: int | None = None, *args: Any, **more: Any
    ) -> None:
        stand_ins.processes = num_processes or stand_ins.processes
        internals.set_coordinator(Coordinator())

    jax.distributed.initialize = initialize
