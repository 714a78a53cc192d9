"""Decides what becomes of each jitted function that the script calls or compiles.

- A selected function is compiled for the target. The build ends there if `select` is its exact
  name, or if it is a training step, since the loop would come next. Where the case holds several
  modules, it ends when a step is called and every module that the case names has been compiled.
- Any other that is large, or is a training step, is not run. The script gets blank results.
- The rest run on the CPU, as the script may need their values.
"""

from __future__ import annotations

import atexit
import fnmatch
import functools
import sys
import traceback
import types
from collections import Counter
from collections.abc import Callable
from concurrent.futures import wait
from pathlib import Path
from typing import Any

import jax
import jax.extend.source_info_util
import numpy as np
from headroom_build.ending import end_script, last_tasks, refuse, say
from jax._src.core import trace_state_clean

from .blanks import blank_array, bytes_in
from .compiling import Compilation, lower_for_target, trust_result_shardings
from .functions import Function, compile_lowered, lower_for_cpu
from .process import Request, Target
from .stand_ins import StandIns

# More calls of one function than this are a loop that may never end.
MOST_CALLS_OF_A_STEP = 20
MOST_CALLS = 1000


class Mover:
    def __init__(self, request: Request, target: Target) -> None:
        self.request, self.target = request, target
        self.stand_ins = StandIns(target)
        self.functions: dict[Any, Function] = {}
        self.calls: Counter[Function] = Counter()
        self.compilations: list[Compilation] = []
        self.has_given_blanks = False

    def function_of(self, traced: Any) -> Function:
        # JAX keeps one jaxpr for each function and set of shapes.
        shardings = tuple(
            getattr(each, "sharding", None) for each in jax.tree.leaves(traced.out_info)
        )
        key = (
            traced.jaxpr,
            shardings,
            tuple(each.donated for each in jax.tree.leaves(traced.args_info)),
        )
        return self.functions.setdefault(key, Function(traced))

    def is_selected(self, function: Function) -> bool:
        return fnmatch.fnmatchcase(function.name, self.request.select or "*")

    def lower(self, traced: Any) -> Any:
        return lower_for_target(self.stand_ins, lambda: lower_for_cpu(traced))

    def compile(self, function: Function, lower: Callable[[], Any], options: Any = None) -> None:
        """For the target. It returns only if the script is to go on."""
        constants = [each for each in function.traced.jaxpr.consts if bytes_in(each) > 1 << 20]
        if self.has_given_blanks and not all(map(np.any, constants)):
            refuse(
                f"{function.name} captures a large array that was not worked out, and the compiler "
                "would fold its zeros away; pass it as an argument"
            )
        try:
            lowered = lower()
            function.compilation = Compilation(
                lambda ours: compile_lowered(lowered, {**(options or {}), **ours}),
                self.request.folder / f"compile-{len(self.compilations):04}",
            )
            self.compilations.append(function.compilation)
            function.compilation.wait_for_report(self.request, self.target)
        except Exception as error:
            traceback.print_exc()
            cause = str(error).strip().partition("\n")[0]
            refuse(f"{function.name} does not compile for {self.target.name}: {cause}")
        is_last = function.name == self.request.select or function.is_step
        if is_last and self.request.modules is None:
            end_script(f"once {function.name} was compiled")

    def has_every_named_module(self) -> bool:
        names = [each.name for each in self.functions.values() if each.compilation]
        for wanted in self.request.modules or []:
            glob, _, number = wanted.partition("#")
            found = sum(fnmatch.fnmatchcase(name, glob) for name in names)
            if found < (int(number) if number.isdecimal() else 1):
                return False
        return True

    def call(self, function: Function, run: Callable[[], Any]) -> Any:
        if function.is_step and function.compilation and self.has_every_named_module():
            end_script(f"at its first call of {function.name}")
        self.calls[function] += 1
        if self.calls[function] > (MOST_CALLS_OF_A_STEP if function.is_step else MOST_CALLS):
            if self.compilations:
                end_script(f"after {self.calls[function] - 1} calls of {function.name}")
            refuse(f"the script went into a loop of {function.name}, and {self.what_is_missing()}")
        if not function.is_large and not function.is_step:
            try:
                return run()
            except Exception:
                # It may have a kernel that only the target can run.
                if "pallas_call" not in str(function.traced.jaxpr):
                    raise
        self.has_given_blanks = True
        return function.blank_results()

    def what_is_missing(self) -> str:
        names = ", ".join(sorted({function.name for function in self.functions.values()}))
        if not names:
            return "it neither called nor compiled a function of jax.jit"
        wanted = self.request.select or "*"
        return f"no function that it called or compiled is named {wanted}; there are: {names}"

    def note_ending(self, why: str) -> None:
        for compilation in self.compilations:
            (compilation.folder / "ending.txt").write_text(f"the script was ended {why}")

    def at_exit(self) -> None:
        has_crashed = hasattr(sys, "last_value")
        if not self.compilations and not has_crashed:
            say(f"the script ended, and {self.what_is_missing()}")
        # Python would take the compiler's library away from under its threads.
        wait([each.future for each in self.compilations])


class Jitted:
    """What jax.jit gives the script."""

    def __init__(self, mover: Mover, real: Any) -> None:
        self._mover, self._real = mover, real
        self.lower, self.trace = real.lower, real.trace
        functools.update_wrapper(self, real, updated=())

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __deepcopy__(self, memo: Any) -> Jitted:
        return self

    def __call__(self, *args: Any, **more: Any) -> Any:
        # Inside another function, it is only a part of that one.
        if not trace_state_clean():
            return self._real(*args, **more)
        mover, traced = self._mover, self._real.trace(*args, **more)
        function = mover.function_of(traced)
        if mover.is_selected(function) and function.compilation is None:
            mover.compile(function, lambda: mover.lower(traced))
        return mover.call(function, lambda: self._real(*args, **more))


class Compiled:
    """What .lower().compile() gives the script."""

    def __init__(self, mover: Mover, function: Function, lowered: Any, options: Any) -> None:
        self._mover, self._function, self._lowered, self._options = (
            mover,
            function,
            lowered,
            options,
        )

    @functools.cached_property
    def _for_cpu(self) -> Any:
        return compile_lowered(lower_for_cpu(self._function.traced))

    @functools.cached_property
    def _for_target(self) -> Any:
        started = self._function.compilation
        return started.future.result() if started else compile_lowered(self._lowered, self._options)

    def __getattr__(self, name: str) -> Any:
        # A sharding must be of devices that the script can put arrays on.
        is_analysis = name in ("memory_analysis", "cost_analysis", "as_text")
        return getattr(self._for_target if is_analysis else self._for_cpu, name)

    def __call__(self, *args: Any, **more: Any) -> Any:
        return self._mover.call(self._function, lambda: self._for_cpu(*args, **more))


def take_over_jit(mover: Mover) -> None:
    real_jit = jax.jit

    @functools.wraps(real_jit)
    def jit(*args: Any, **more: Any) -> Any:
        if not args and "fun" not in more:
            return functools.partial(jit, **more)
        return Jitted(mover, real_jit(*args, **more))

    def lower(traced: Any, **more: Any) -> Any:
        # jax.export says for itself what it lowers for.
        if any(value is not None for value in more.values()):
            return lower_for_cpu(traced, **more)
        function = mover.function_of(traced)
        lowered = mover.lower(traced)
        moved[id(lowered)] = function, lowered
        return lowered

    def compile(lowered: Any, compiler_options: Any = None, **more: Any) -> Any:
        if id(lowered) not in moved:
            return compile_lowered(lowered, compiler_options, **more)
        function = moved[id(lowered)][0]
        if mover.is_selected(function):
            mover.compile(function, lambda: lowered, compiler_options)
        return Compiled(mover, function, lowered, compiler_options)

    moved: dict[int, tuple[Function, Any]] = {}
    jax.jit = jit
    jax.stages.Traced.lower = lower  # type: ignore[method-assign,assignment]
    jax.stages.Lowered.compile = compile  # type: ignore[method-assign,assignment]
    jax.pmap = lambda *args, **more: (
        lambda *args, **more: refuse(
            "a function of jax.pmap cannot be moved to a target; use jax.jit with jax.shard_map"
        )
    )


def spare_large_zeros() -> None:
    """An optimiser's state is often made outside any jit, as zeros of the weights' size."""
    real = jax.numpy.zeros_like

    @functools.wraps(real)
    def zeros_like(a: Any, dtype: Any = None, *args: Any, **more: Any) -> Any:
        is_plain = not args and all(value is None for value in more.values())
        if not (
            is_plain and trace_state_clean() and isinstance(a, jax.Array) and bytes_in(a) > 1 << 20
        ):
            return real(a, dtype, *args, **more)
        dtype = a.dtype if dtype is None else jax.dtypes.canonicalize_dtype(dtype)
        return blank_array(a.shape, dtype, a.sharding if a.committed else None)

    jax.numpy.zeros_like = zeros_like


def install(request: Request, target: Target) -> None:
    # Otherwise these frames would be in each operation's stack.
    jax.extend.source_info_util.register_exclusion(str(Path(__file__).parent))
    mover = Mover(request, target)
    mover.stand_ins.install()
    if target.platform == "gpu":
        trust_result_shardings(mover.stand_ins)
    take_over_jit(mover)
    spare_large_zeros()
    last_tasks.append(mover.note_ending)
    atexit.register(mover.at_exit)
