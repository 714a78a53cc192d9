"""Lowers and compiles one function for the target, and waits for no more of that than is needed."""

from __future__ import annotations

import json
import os
import re
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any

from headroom_build.ending import refuse
from jax._src import pjit
from jax._src.interpreters import pxla
from jax._src.named_sharding import UNSPECIFIED

from .process import Request, Target
from .stand_ins import StandIns

# A TPU's program lies in HBM too, and its size is known only once its code is generated. This close
# to the capacity, the compile is finished. docs/targets.md has the evidence for both figures.
LEAST_MARGIN = 512 << 20
MARGIN_FOR_EACH_BYTE_OF_DUMP = 200


def lower_for_target(stand_ins: StandIns, lower: Callable[[], Any]) -> Any:
    """Runs `lower` with JAX taking each device for its twin.

    JAX finds a computation's backend and devices in one private function. With the topology's in
    their place, everything after it is exactly the compile that the real machine would get.
    """
    name = "_get_and_check_device_assignment"
    find_devices = getattr(pxla, name, None)
    thread = threading.get_ident()
    moved: list[Any] = []

    def find_twins(*args: Any, **more: Any) -> Any:
        backend, devices, count = find_devices(*args, **more)  # type: ignore[misc]
        if threading.get_ident() != thread or moved:
            return backend, devices, count
        moved.append(tuple(map(stand_ins.twin_of, devices)) if devices else stand_ins.twins[:count])
        return moved[0][0].client, tuple(moved[0]), count

    # JAX keeps lowerings by their shardings, which are the same for the CPU and the target.
    pjit._pjit_lower.cache_clear()
    setattr(pxla, name, find_twins)
    try:
        lowered = lower()
    finally:
        setattr(pxla, name, find_devices)
        pjit._pjit_lower.cache_clear()
    if not moved:
        refuse("this version of JAX chooses its devices in a way that Headroom does not know")
    return lowered


def trust_result_shardings(stand_ins: StandIns) -> None:
    """After a compile, JAX checks each result's kind of memory, and a GPU's twin names none."""
    name = "_maybe_get_and_check_out_shardings"
    check = getattr(pxla, name)

    def check_or_adopt(executable: Any, shardings: Any, devices: Any, *args: Any) -> Any:
        if not stand_ins.is_stand_in(devices[0]):
            shardings = [UNSPECIFIED] * len(shardings)
        return check(executable, shardings, devices, *args)

    setattr(pxla, name, check_or_adopt)


def fields_of(message: memoryview) -> Iterator[tuple[int, Any]]:
    """The numbers and messages in a protobuf message. Raises IndexError if it is cut off."""
    at = 0

    def varint() -> int:
        nonlocal at
        value = shift = 0
        while True:
            byte, at = message[at], at + 1
            value, shift = value | (byte & 0x7F) << shift, shift + 7
            if byte < 0x80:
                return value

    while at < len(message):
        number, kind = divmod(varint(), 8)
        if kind == 0:
            yield number, varint()
            continue
        size = varint() if kind == 2 else {1: 8, 5: 4}[kind]
        at += size
        if at > len(message):
            raise IndexError
        yield number, message[at - size : at]


def hbm_in(dump: bytes) -> int | None:
    """The allocations of colour 0 in an HloProto, or None until the whole of it is written."""
    try:
        assignment = dict(fields_of(memoryview(dump)))[3]
        allocations = [
            dict(fields_of(each)) for number, each in fields_of(assignment) if number == 3
        ]
    except (IndexError, KeyError):
        return None
    return sum(each.get(2, 0) for each in allocations if each.get(8, 0) == 0)


def capacity_of(target: Target) -> int:
    if target.platform == "tpu":
        return target.memory
    names = ("XLA_CLIENT_MEM_FRACTION", "XLA_PYTHON_CLIENT_MEM_FRACTION")
    share = next(filter(None, map(os.environ.get, names)), "0.75")
    return int(target.memory * min(float(share), 1))


class Compilation:
    """It runs in a thread of its own, since a compiler cannot be told to stop."""

    def __init__(self, compile_with: Callable[[dict[str, Any]], Any], folder: Path) -> None:
        self.folder = folder
        self.future: Future[Any] = Future()
        folder.mkdir()
        options = {"xla_dump_to": str(folder), "xla_dump_hlo_as_proto": True}

        def work() -> None:
            try:
                self.future.set_result(compile_with(options))
            except BaseException as error:
                self.future.set_exception(error)

        threading.Thread(target=work, daemon=True).start()

    def is_clear_of_capacity(self, target: Target) -> bool | None:
        """None until the report is whole."""
        for path in self.folder.glob("*after_optimizations.hlo.pb"):
            dump = path.read_bytes()
            needed = hbm_in(dump)
            margin = max(LEAST_MARGIN, MARGIN_FOR_EACH_BYTE_OF_DUMP * len(dump))
            if needed is not None:
                return needed + margin <= target.memory
        return None

    def wait_for_report(self, request: Request, target: Target) -> None:
        """Raises what the compiler does."""

        def note(ending: str) -> None:
            facts = {"target": target.name, "capacity": capacity_of(target), "ending": ending}
            (self.folder / "target.json").write_text(json.dumps(facts))

        note("whole")
        # A GPU's report is written when its code is, so there is nothing to skip.
        may_stop = None if request.stops_early and target.platform == "tpu" else False
        while may_stop is None and not wait([self.future], 0.02).done:
            may_stop = self.is_clear_of_capacity(target)
        if may_stop and not self.future.done():
            note("stopped early")
        elif error := self.future.exception():
            if re.search("out of memory (on|in memory space) hbm", str(error), re.IGNORECASE):
                note("out of memory")
            raise error
