"""Lowers and compiles a program: for the target to learn its memory, and for the CPU to run it.

JAX is shown the target's form, unless the program is too slight to need one. It keeps that for as
long as it keeps the function, and these objects with it.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from .compiling import Compilation, Compiler, refuse_to_compile
from .internals import Executable, Lowered
from .programs import Program
from .stand_ins import StandIns
from .values import may_run

Result = TypeVar("Result")


def on_the_cpu(devices: Sequence[Any]) -> None:
    """Chooses no other backend."""


class Lowering:
    def __init__(
        self,
        program: Program,
        stand_ins: StandIns,
        lower_with: Callable[..., Lowered],
        counters: list[bool],
    ) -> None:
        """`counters` says which results are worked out even if the rest are not."""
        self.program, self.stand_ins, self.counters = program, stand_ins, counters
        self.is_for_target = False
        self.shown = self.lower(lower_with)
        self.whole = self.part = None
        if self.is_for_target and may_run(program.survey):
            self.whole = if_cpu_can(lambda: lower_with(on_the_cpu))
        if self.is_for_target and any(counters):
            self.part = if_cpu_can(lambda: lower_with(on_the_cpu, counters))

    def lower(self, lower_with: Callable[..., Lowered]) -> Lowered:
        try:
            return lower_with(self.choose_backend)
        except Exception as error:
            # A handler of the script's might go on in a way that the real machine would not.
            if self.is_for_target:
                refuse_to_compile(self.program.name, self.stand_ins.target, error)
            if not self.program.devices:
                raise
        # It is one operation that a library has made for the target alone.
        self.is_for_target = True
        return self.lower(lower_with)

    def choose_backend(self, devices: Sequence[Any]) -> Any:
        if self.stand_ins.is_host(devices[0]):
            return None
        self.stand_ins.require(devices[0])
        self.program.devices = tuple(each.id for each in devices)
        self.is_for_target |= self.program.needs_compiler
        return self.stand_ins.twins[0].client if self.is_for_target else None

    def compile(self, compiler: Compiler, *options: Any, **more: Any) -> tuple[Any, Executable]:
        program = self.program

        def start(devices: Sequence[Any], compile_with: Callable[..., Any]) -> Compilation:
            work = functools.partial(compile_with, list(map(self.stand_ins.twin_of, devices)))
            program.compilation = compiler.start(program.name, program.is_module, work)
            return program.compilation

        if self.is_for_target:
            return self.shown.compile_for_target(start, *options, **more)
        return self.shown.compile(*options, **more)

    @functools.cached_property
    def whole_on_cpu(self) -> Executable | None:
        return compile_for_cpu(self.whole)

    @functools.cached_property
    def counters_on_cpu(self) -> Executable | None:
        return compile_for_cpu(self.part)


def compile_for_cpu(lowered: Lowered | None) -> Executable | None:
    return if_cpu_can(lambda: lowered.compile()[1]) if lowered else None


def if_cpu_can(work: Callable[[], Result]) -> Result | None:
    """The CPU lacks some operations of the target's, and their results are then blank."""
    try:
        return work()
    except Exception:
        return None
