"""What can be told about a computation from its jaxpr, without compiling it."""

from __future__ import annotations

import functools
import math
import operator
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import jax
import jax.extend.core

from ..core.lines import PASSING, Line, kind_of_file, line_of

# What a value depends on is a set of bits. These two come before one for each input.
GRADIENT, COSTLY, FIRST_INPUT = 1, 2, 4

# Work is in multiplications and additions. Any other operation takes this many for each element.
WORK_OF_AN_ELEMENT = 16
SLIGHT_WORK = 1 << 23
TINY_BYTES = 1 << 20
# Only a run can tell how often a `while` goes round.
ASSUMED_TRIPS = 1000

# By itself on one device, each of these needs only the memory of its operands and its result.
PLAIN = re.compile(
    "abs|add|add_any|and|broadcast_in_dim|concatenate|convert_element_type|copy|cos|div|eq|erf|exp|"
    "ge|gt|integer_pow|iota|le|log|logistic|lt|max|min|mul|ne|neg|not|or|pow|reshape|rsqrt|"
    "select_n|sin|slice|sqrt|square|squeeze|sub|tanh"
)
TARGET_KERNELS = re.compile("pallas|ffi_call|dot_product_attention|rnn|triton|custom_call")
CUBIC = re.compile("cholesky|eigh?|geqrf|householder_product|lu|qr|schur|svd|triangular_solve")
HIGHER_ORDER = ("scan", "while", "cond", "shard_map")
# By a part of an operation's name: the library that a GPU may call for it.
LIBRARIES = {
    "conv_general": "cuDNN",
    "dot_product_attention": "cuDNN",
    "rnn": "cuDNN",
    "fft": "cuFFT",
}


@dataclass
class Survey:
    """It holds no part of the jaxpr, which would keep the arrays that a function captures alive."""

    outer_bytes: int = 0  # Of the arguments and the results, on all devices together.
    inner_bytes: int = 0  # Of every other value, as if none were ever freed.
    largest_value: int = 0
    work: int = 0
    operations: int = 0
    primitives: set[str] = field(default_factory=set)
    library_calls: dict[str, tuple[str, Line]] = field(default_factory=dict)  # By primitive.
    results: list[int] = field(default_factory=list)  # What each depends on.
    gradient_inputs: int = 0  # What its backward pass depends on. It is 0 if there is none.
    forward_inputs: int = 0  # What the function that it differentiates reads.

    @property
    def is_plain(self) -> bool:
        return all(map(PLAIN.fullmatch, self.primitives)) and self.operations <= 3

    @property
    def has_target_kernels(self) -> bool:
        return any(map(TARGET_KERNELS.search, self.primitives))

    @property
    def needs_true_values(self) -> bool:
        """On zeros, a loop may never end and a callback may raise."""
        return any(each == "while" or "callback" in each for each in self.primitives)

    def include(self, inner: Survey, times: int) -> None:
        self.inner_bytes += inner.inner_bytes
        self.largest_value = max(self.largest_value, inner.largest_value)
        self.work += times * inner.work
        self.operations += inner.operations
        self.primitives |= inner.primitives
        self.library_calls = inner.library_calls | self.library_calls


def elements_of(variable: Any) -> int:
    return int(math.prod(getattr(variable.aval, "shape", ())))


def bytes_of(variable: Any) -> int:
    return elements_of(variable) * int(getattr(getattr(variable.aval, "dtype", 0), "itemsize", 0))


def work_of(equation: Any) -> int:
    name, params = equation.primitive.name, equation.params
    if name == "dot_general":
        axes = params["dimension_numbers"][0][0]
        depth = math.prod(equation.invars[0].aval.shape[axis] for axis in axes)
    elif name == "conv_general_dilated":
        kernel = equation.invars[1]
        features = kernel.aval.shape[params["dimension_numbers"].rhs_spec[0]]
        depth = elements_of(kernel) // max(features, 1)
    elif CUBIC.fullmatch(name):
        return 2 * elements_of(equation.invars[0]) * int(max(equation.invars[0].aval.shape[-2:]))
    else:
        depth = 0
    largest = max(map(elements_of, [*equation.invars, *equation.outvars]), default=0)
    products = 2 * depth * elements_of(equation.outvars[0]) if depth else 0
    return int(WORK_OF_AN_ELEMENT * largest + products)


def pass_of(name_stack: Any) -> str:
    """JAX marks the operations of a gradient's "forward" and "backward" passes."""
    names = {each.name for each in name_stack.stack if type(each).__name__ == "Transform"}
    return "backward" if "transpose" in names else "forward" if "jvp" in names else ""


def line_in_trace(equation: Any) -> Line:
    traceback = equation.source_info.traceback
    return line_of((each.file_name, each.line_num) for each in getattr(traceback, "frames", ()))


def has_script_inside(jaxpr: Any, is_inside: bool = False) -> bool:
    """Whether a function of JAX's own, such as a loop outside any jit, has the script's code."""
    for equation in jaxpr.eqns:
        if is_inside and is_traced_from_script(equation):
            return True
        inner = jax.extend.core.jaxprs_in_params(equation.params)
        if equation.primitive.name in HIGHER_ORDER and any(
            has_script_inside(x, True) for x in inner
        ):
            return True
    return False


def is_traced_from_script(equation: Any) -> bool:
    for frame in getattr(equation.source_info.traceback, "frames", ()):
        if kind_of_file(frame.file_name) != PASSING:
            return True
        if "trace_to_jaxpr" in frame.function_name:
            break
    return False


def substitute(sources: int, inputs: list[int]) -> int:
    """Puts what each input depends on in the place of its bit."""
    total, rest = sources % FIRST_INPUT, sources // FIRST_INPUT
    while rest:
        total |= inputs[(rest & -rest).bit_length() - 1]
        rest &= rest - 1
    return total


def union(sources: Iterable[int]) -> int:
    return functools.reduce(operator.or_, sources, 0)


def before_any_update(inputs: list[int]) -> list[int]:
    """New weights follow from the optimiser's state, but to read them is not to read that."""
    return [0 if each & GRADIENT else each for each in inputs]


def follow_call(inner: Survey, inputs: list[int], whole: Survey) -> list[int]:
    whole.gradient_inputs |= substitute(inner.gradient_inputs, inputs)
    whole.forward_inputs |= substitute(inner.forward_inputs, before_any_update(inputs))
    return [substitute(each, inputs) for each in inner.results]


def count_unsliced(outer: list[Any], inner: list[Any]) -> int:
    pairs = zip(outer, inner, strict=True)
    return sum(getattr(a.aval, "ndim", 0) == getattr(b.aval, "ndim", 0) for a, b in pairs)


def follow_scan(equation: Any, inner: Survey, inputs: list[int], whole: Survey) -> list[int]:
    """What one trip hands to the next is followed until it brings nothing more."""
    # It is given constants, carried values and sliced ones. The last have an axis more outside.
    [body] = jax.extend.core.jaxprs_in_params(equation.params)
    count = count_unsliced(equation.outvars, body.outvars)
    first = count_unsliced(equation.invars, body.invars) - count
    while True:
        results = follow_call(inner, inputs, whole)
        carried = list(map(operator.or_, inputs[first : first + count], results))
        if carried == inputs[first : first + count]:
            return [each | COSTLY for each in carried + results[count:]]
        inputs[first : first + count] = carried


def follow(equation: Any, inputs: list[int], inner: list[Survey], whole: Survey) -> list[int]:
    """What the equation's results depend on. A gradient depends on GRADIENT alone."""
    name, everything = equation.primitive.name, union(inputs)
    if part := pass_of(equation.source_info.name_stack):
        whole.forward_inputs |= union(before_any_update(inputs))
    if part == "backward":
        whole.gradient_inputs |= everything | GRADIENT
        return [GRADIENT | COSTLY] * len(equation.outvars)
    if name in ("jit", "closed_call", "shard_map"):
        return follow_call(inner[0], inputs, whole)
    if name == "cond":
        branches = [follow_call(each, inputs[1:], whole) for each in inner]
        return [inputs[0] | union(each) for each in zip(*branches, strict=True)]
    if any(each.gradient_inputs for each in inner):
        if name == "scan":
            return follow_scan(equation, inner[0], inputs, whole)
        whole.gradient_inputs |= everything | GRADIENT
        whole.forward_inputs |= union(before_any_update(inputs))
        everything |= GRADIENT
    if inner or equation.effects or work_of(equation) > SLIGHT_WORK:
        everything |= COSTLY
    return [everything] * len(equation.outvars)


def survey_jaxpr(jaxpr: Any, known: dict[int, Survey]) -> Survey:
    """`known` has the surveys of the jaxprs that were met before, by their ids."""
    if id(jaxpr) in known:
        return known[id(jaxpr)]
    whole = known[id(jaxpr)] = Survey()
    sources = {id(each): FIRST_INPUT << at for at, each in enumerate(jaxpr.invars)}
    sources.update((id(each), COSTLY) for each in jaxpr.constvars)
    results = set(map(id, jaxpr.outvars))
    whole.outer_bytes = sum(map(bytes_of, [*jaxpr.constvars, *jaxpr.invars, *jaxpr.outvars]))
    for equation in jaxpr.eqns:
        name = equation.primitive.name
        inner = [
            survey_jaxpr(each, known) for each in jax.extend.core.jaxprs_in_params(equation.params)
        ]
        for each in inner:
            is_innermost_while = name == "while" and "while" not in each.primitives
            whole.include(
                each, ASSUMED_TRIPS if is_innermost_while else equation.params.get("length", 1)
            )
            if name in ("scan", "while"):
                whole.inner_bytes += each.outer_bytes
        for each in equation.outvars:
            whole.inner_bytes += 0 if id(each) in results else bytes_of(each)
            whole.largest_value = max(whole.largest_value, bytes_of(each))
        whole.work += 0 if inner else work_of(equation)
        whole.operations += 1
        if name not in whole.primitives:
            whole.primitives.add(name)
            for library in (LIBRARIES[part] for part in LIBRARIES if part in name):
                whole.library_calls[name] = library, line_in_trace(equation)
        inputs = [sources.get(id(each), 0) for each in equation.invars]
        outputs = follow(equation, inputs, inner, whole)
        sources.update(zip(map(id, equation.outvars), outputs, strict=True))
    whole.results = [sources.get(id(each), 0) for each in jaxpr.outvars]
    return whole
