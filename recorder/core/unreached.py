"""Finds the calls of a model that a script had yet to make when it was ended, as in an evaluation.

It reads the code that remains of each of the user's functions on the stack, and looks its names up
among their variables. It follows calls into the user's other functions, and not into a library.
A library's trainer is asked whether it has an evaluation.
"""

from __future__ import annotations

import ast
import contextlib
import functools
import inspect
import itertools
import linecache
import types
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from .doubts import Doubt
from .lines import Line, is_users, stack
from .sink import Sink

# A library's trainer or model runs the model in these.
METHODS_THAT_RUN_A_MODEL = {"evaluate", "generate", "predict", "test", "validate"}
MODELS_OWN_METHODS = {"__call__", "apply", "forward"}
# By the end of a trainer's file and its function: whether its variables ask for an evaluation.
TRAINERS: dict[tuple[str, str], Callable[[dict[str, Any]], Any]] = {
    ("transformers/trainer.py", "train"): lambda own: own["self"].args.eval_strategy != "no",
    ("pytorch/trainer/trainer.py", "fit"): lambda own: own["self"].enable_validation,
    ("lightning/trainer/trainer.py", "fit"): lambda own: own["self"].enable_validation,
    ("backend/jax/trainer.py", "fit"): lambda own: own["validation_data"] is not None,
    ("backend/torch/trainer.py", "fit"): lambda own: own["validation_data"] is not None,
}
TRAINERS_EVALUATIONS = {"evaluate", "_evaluation_step"}
FUNCTIONS = ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda
MOST_CALLS_FOLLOWED = 2000
UNKNOWN = object()


@functools.cache
def nodes_in(file: str) -> list[ast.AST]:
    """The module comes first. A file that is no longer Python has none."""
    try:
        return list(ast.walk(ast.parse("".join(linecache.getlines(file)))))
    except (SyntaxError, ValueError):
        return []


@functools.cache
def body_of(code: types.CodeType) -> list[Any]:
    for node in nodes_in(code.co_filename):
        if isinstance(node, ast.Module) and code.co_name == "<module>":
            return node.body
        if isinstance(node, FUNCTIONS) and getattr(node, "name", "<lambda>") == code.co_name:
            start = next(iter(getattr(node, "decorator_list", ())), node)
            if start.lineno == code.co_firstlineno:
                return node.body if isinstance(node.body, list) else [node.body]
    return []


def lines_of(node: Any) -> range:
    return range(node.lineno, node.end_lineno + 1)


def attribute_of(owner: Any, name: str) -> Any:
    """A property is not run, since it might use the device."""
    with contextlib.suppress(Exception):
        found = inspect.getattr_static(owner, name, None)
        if not isinstance(found, property | functools.cached_property):
            return getattr(owner, name)
    return UNKNOWN


def will_evaluate(frame: types.FrameType) -> bool:
    """Another version of a trainer may have other variables."""
    for (file, function), asks in TRAINERS.items():
        if frame.f_code.co_name == function and frame.f_code.co_filename.endswith(file):
            with contextlib.suppress(AttributeError, KeyError):
                return bool(asks(frame.f_locals))
    return False


@dataclass
class Remainder:
    """What is left of one call of a function."""

    file: str
    body: list[Any]
    variables: dict[str, Any]
    first_line: int = 0

    @classmethod
    def of_frame(cls, frame: types.FrameType) -> Remainder:
        body, now = body_of(frame.f_code), frame.f_lineno
        nodes = (node for each in body for node in ast.walk(each))
        loops = (x for x in nodes if isinstance(x, ast.For | ast.While) and now in lines_of(x))
        first = min((each.lineno for each in loops), default=now)
        return cls(frame.f_code.co_filename, body, {**frame.f_globals, **frame.f_locals}, first)

    @classmethod
    def of_call(cls, function: Any, args: list[Any], more: dict[str, Any]) -> Remainder:
        code = function.__code__
        variables = dict(function.__globals__)
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            variables[name] = attribute_of(cell, "cell_contents")
        variables |= dict.fromkeys(code.co_varnames + code.co_cellvars, UNKNOWN)
        variables |= dict(zip(code.co_varnames[: code.co_argcount], args, strict=False)) | more
        body = body_of(code)
        variables |= {each.name: each for each in body if isinstance(each, ast.FunctionDef)}
        return cls(code.co_filename, body, variables)

    def of_inner_call(self, function: ast.FunctionDef, args: list[Any], more: Any) -> Remainder:
        """For a function that this one has yet to define."""
        names = [each.arg for each in function.args.posonlyargs + function.args.args]
        given = dict.fromkeys(names, UNKNOWN) | dict(zip(names, args, strict=False)) | more
        return Remainder(self.file, function.body, self.variables | given)

    def value_of(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Attribute) and (owner := self.value_of(node.value)) is not UNKNOWN:
            return attribute_of(owner, node.attr)
        return self.variables.get(node.id, UNKNOWN) if isinstance(node, ast.Name) else UNKNOWN

    def is_turned_off(self, test: ast.expr) -> bool:
        """By a setting, such as `args.evaluate`. A plain variable may change in the next step."""
        if isinstance(test, ast.BoolOp):
            return (any if isinstance(test.op, ast.And) else all)(
                map(self.is_turned_off, test.values)
            )
        value = self.value_of(test)
        return isinstance(test, ast.Attribute) and (value is False or value is None)


class Reach:
    """The lines from which the script has called a model."""

    def __init__(self, is_model: Callable[[Any], bool]) -> None:
        """`is_model` is asked about anything that the script calls."""
        self.is_model = is_model
        self.lines: set[tuple[str, int]] = set()
        self.has_trainer_evaluated = False
        self.calls_followed = 0

    def note_call(self) -> None:
        for frame in stack():
            if is_users(frame.f_code.co_filename):
                self.lines.add((frame.f_code.co_filename, frame.f_lineno))
            elif frame.f_code.co_name in TRAINERS_EVALUATIONS:
                self.has_trainer_evaluated = True

    def forget_calls(self) -> None:
        self.lines.clear()
        self.has_trainer_evaluated = False

    def has_run(self, file: str, nodes: Iterable[Any]) -> bool:
        return any((file, line) in self.lines for node in nodes for line in lines_of(node))

    def calls_in(self, nodes: Iterable[Any], rest: Remainder) -> Iterator[ast.Call]:
        for node in nodes:
            if isinstance(node, (*FUNCTIONS, ast.ClassDef, ast.ExceptHandler)):
                continue
            if isinstance(node, ast.Call) and node.lineno >= rest.first_line:
                yield node
            inner = list(ast.iter_child_nodes(node))
            if isinstance(node, ast.If):
                # Where one branch has called a model, the other is another way to do the same.
                used = [x for x in (node.body, node.orelse) if self.has_run(rest.file, x)]
                is_off = rest.is_turned_off(node.test)
                branches = used or [[] if is_off else node.body, node.orelse]
                inner = [node.test, *itertools.chain(*branches)]
            yield from self.calls_in(inner, rest)

    def inside(self, call: ast.Call, callee: Any, rest: Remainder) -> Remainder | None:
        """The body of what is called, if that is a function of the user's."""
        args = list(map(rest.value_of, call.args))
        more = {each.arg: rest.value_of(each.value) for each in call.keywords if each.arg}
        if isinstance(callee, ast.FunctionDef):
            return rest.of_inner_call(callee, args, more)
        if isinstance(callee, functools.partial):
            callee, args, more = callee.func, [*callee.args, *args], callee.keywords | more
        if inspect.ismethod(callee):
            callee, args = callee.__func__, [callee.__self__, *args]
        if inspect.isfunction(callee):
            callee = inspect.unwrap(callee)
        is_followed = inspect.isfunction(callee) and is_users(callee.__code__.co_filename)
        return Remainder.of_call(callee, args, more) if is_followed else None

    def runs_model(self, function: ast.expr, rest: Remainder) -> bool:
        """Through a library, as `vmap(model)(x)`, `model.apply(x)` and `trainer.evaluate()` do."""
        if isinstance(function, ast.Call):
            return any(self.is_model(rest.value_of(each)) for each in function.args)
        if not isinstance(function, ast.Attribute):
            return False
        owner = rest.value_of(function.value)
        if function.attr in MODELS_OWN_METHODS:
            return self.is_model(owner)
        return function.attr in METHODS_THAT_RUN_A_MODEL and not inspect.ismodule(owner)

    def unreached_in(
        self, rest: Remainder, callers: tuple[ast.Call, ...] = (), have_callers_run: bool = True
    ) -> Iterator[Line]:
        """Gives the outermost line that has not run, on each way to a model."""
        for call in self.calls_in(rest.body, rest):
            has_run = have_callers_run and self.has_run(rest.file, [call])
            callee = rest.value_of(call.func)
            is_model = self.is_model(callee)
            if is_model or (inner := self.inside(call, callee, rest)) is None:
                if not has_run and (is_model or self.runs_model(call.func, rest)):
                    yield Line(rest.file, call.lineno)
            elif call not in callers and self.calls_followed < MOST_CALLS_FOLLOWED:
                self.calls_followed += 1
                found = self.unreached_in(inner, (*callers, call), has_run)
                if has_run:
                    yield from found
                elif any(found):
                    yield Line(rest.file, call.lineno)

    def add_doubts(self, sink: Sink) -> None:
        def add(what: str, line: Line) -> None:
            message = f"it was ended before it got to {what}, which may need more than its steps"
            sink.doubt(Doubt.UNREACHED, message, line)

        is_awaited = False
        for frame in stack():
            is_awaited |= will_evaluate(frame) and not self.has_trainer_evaluated
            if not is_users(frame.f_code.co_filename):
                continue
            if is_awaited:
                add("its trainer's evaluation", Line(frame.f_code.co_filename, frame.f_lineno))
                is_awaited = False
            for line in self.unreached_in(Remainder.of_frame(frame)):
                add("this call", line)
        if is_awaited:
            add("its trainer's evaluation", Line())
