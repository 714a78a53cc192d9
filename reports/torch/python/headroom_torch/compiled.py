"""torch.compile: its breaks and recompiles, what its buffers are, and keeping it repeatable."""

from __future__ import annotations

import itertools
import json
import linecache
import re
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import torch
from headroom_build.doubts import Line

from .hooks import after_import, fatal_on_error, hide_from_dynamo, wrap
from .modules import joined
from .places import Place, line_of

if TYPE_CHECKING:
    from .recorder import Recorder

MARK = "  # headroom: "
FRAME = re.compile(r'File "(.+)", line (\d+)')


class Origin(NamedTuple):
    """What Inductor knew of a buffer when it wrote the code that allocates it."""

    line: Line
    path: str  # Below whatever module the compiled function was given.
    operation: str


def line_in(trace: str) -> Line:
    return line_of([(file, int(line)) for file, line in reversed(FRAME.findall(trace))])


def origin_of(buffer: Any) -> Origin:
    nodes = [buffer.get_origin_node(), *sorted(buffer.origins)[::-1]]
    metas = [node.meta for node in nodes if node is not None]
    meta: Any = next((each for each in metas if each.get("stack_trace")), metas[0] if metas else {})
    stack = meta.get("nn_module_stack") or meta.get("fwd_nn_module_stack") or {"": ("",)}
    # Such as L['self'].layers[3].mlp, or L['self']._modules['layers'].3.
    names = re.findall(r"\w+", list(stack.values())[-1][0])[2:]
    path = ".".join(name for name in names if not name.startswith("_"))
    operation = getattr(meta.get("original_aten"), "__name__", "kernel").partition(".")[0]
    return Origin(line_in(meta.get("stack_trace") or ""), path, operation)


def as_setting(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        return text


class Compiled:
    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.origins: list[Origin] = []
        self.breaks: dict[Line, dict[str, Any]] = {}
        self.compiles: list[dict[str, Any]] = []
        self.recompile: dict[str, Any] = {}
        self.searched_for: set[int] = set()

    def install(self) -> None:
        on_log = fatal_on_error(self.on_log)

        def log(real: Any, name: str, *args: Any, **more: Any) -> Any:
            if name in ("artifact", "compilation_metrics"):
                on_log(name, args[0] if args else more["metadata_fn"], more.get("payload_fn"))
            return real(name, *args, **more)

        wrap(torch._logging, "trace_structured", log)
        self.wrap_allocation()
        after_import("torch._inductor.config", self.set_options)
        after_import("torch._inductor.output_code", self.wrap_graphs)
        after_import("torch._inductor.codegen.wrapper", self.mark_allocations)
        if self.recorder.request.target is not None:
            skip_benchmarks()

    def set_options(self, config: Any) -> None:
        # Inductor refuses a name that it does not know.
        for name, value in self.recorder.request.options.items():
            setattr(config, name, as_setting(value))

    def on_log(self, name: str, metadata: Callable[[], Any], payload: Any) -> None:
        about = metadata()
        if name == "compilation_metrics":
            if about.get("graph_op_count"):
                function = re.sub(r"_at_\d+", "", about["co_name"])
                frames = line_of([(about["co_filename"], about["co_firstlineno"])]).frames()
                self.compiles.append({"name": function, "frames": frames, **self.recompile})
            self.recompile = {}
        elif about["name"] == "recompile_reasons":
            reasons = payload()
            first = reasons if isinstance(reasons, str) else next(iter(reasons), "")
            reason = re.sub(r"^\d+/\d+: |\s+#.*", "", first.partition("\n")[0])
            self.recompile = {"reason": reason, "frames": self.recorder.places.here().line.frames()}
        elif about["name"] == "dynamo_graph_break_reason":
            text = payload().partition("Traceback (most recent call last)")[0]
            found = re.search(r"Reason: (?:Encountered graph break.*\s+)?(.+)", text)
            reason = found[1] if found else text.strip().partition("\n")[0]
            line = line_in(text)
            entry = {
                "kind": "breaks",
                "name": "graph break",
                "times": 1,
                "reason": reason,
                "frames": line.frames(),
            }
            self.breaks.setdefault(line, entry)

    def mark_allocations(self, module: Any) -> None:
        """Each line of generated code that allocates gets the number of its origin."""

        def mark(real: Any, wrapper: Any, buffer: Any) -> str:
            code: str = real(wrapper, buffer)
            if not hasattr(buffer, "origins"):
                return code
            self.origins.append(origin_of(buffer))
            first, newline, rest = code.partition("\n")
            return f"{first}{MARK}{len(self.origins) - 1}{newline}{rest}"

        wrap(module.PythonWrapperCodegen, "make_buffer_allocation", mark)

    def scope_of(self, origin: Origin, graph: Place) -> str:
        """The compiled function may have been given the model, or any module inside it."""
        parts = graph.scope.split(".")
        within = (joined(*parts[:count], origin.path) for count in range(len(parts), -1, -1))
        paths = self.recorder.modules.paths
        return next((each for each in within if each in paths), graph.scope)

    def wrap_allocation(self) -> None:
        guards: Any = torch._C._dynamo.guards
        real, recorder = guards._empty_strided_cuda, self.recorder

        @hide_from_dynamo
        def allocate(*args: Any) -> Any:
            frame, graph = sys._getframe(1), recorder.thread.graph
            number = linecache.getline(frame.f_code.co_filename, frame.f_lineno).partition(MARK)[2]
            tensor = real(*args)
            if allocation := recorder.allocations.of(tensor):
                allocation.describe(tensor)
                if graph is not None and number:
                    origin = self.origins[int(number)]
                    line = origin.line if origin.line.file else graph.line[:2] + origin.line[2:]
                    place = Place(Line(*line), self.scope_of(origin, graph), graph.stage)
                    allocation.place = recorder.places.known.setdefault(place, place)
                    allocation.operation = origin.operation
            return tensor

        guards._empty_strided_cuda = allocate

    def place_of_graph(self, graph: Any, inputs: Any) -> Place:
        """Its modules are not on the stack, but their weights are among its arguments."""
        recorder = self.recorder
        if id(graph) not in self.searched_for:
            self.searched_for.add(id(graph))
            if any(isinstance(each, torch.nn.Parameter) for each in inputs):
                recorder.search_unless_known(inputs)
        place = recorder.places.here()
        if place.stage == "backward":
            return place
        if not place.scope and not recorder.places.waiting:
            recorder.progress.on_call(id(graph))
        given = recorder.allocations.inside(inputs)
        owners = [each.owner.split(".") for each in given if each.role == "parameter"]
        shared = itertools.takewhile(lambda names: len(set(names)) == 1, zip(*owners, strict=False))
        place = place._replace(scope=".".join(names[0] for names in shared) or place.scope)
        place = recorder.places.known.setdefault(place, place)
        recorder.places.remember(place)
        return place

    def wrap_graphs(self, module: Any) -> None:
        @fatal_on_error
        def enter(graph: Any, inputs: Any) -> Any:
            place = self.place_of_graph(graph, inputs)
            self.recorder.enter_graph(place, [inputs[at] for at in graph.mutated_input_idxs])
            return place

        leave = fatal_on_error(self.recorder.leave_graph)

        def call(real: Any, graph: Any, inputs: Any) -> Any:
            if not self.recorder.is_started:
                return real(graph, inputs)
            outer = self.recorder.thread.graph
            enter(graph, inputs)
            try:
                return real(graph, inputs)
            finally:
                leave(outer)

        wrap(module.CompiledFxGraph, "__call__", call)


def skip_benchmarks() -> None:
    """A benchmark allocates memory that a run with warm caches does not, and here has nothing to
    time. So every choice takes as long as the others, and none is kept for the next build."""

    def take_no_time(real: Any, *args: Any, **more: Any) -> float:
        return 1.0

    def skip_kernels(module: Any) -> None:
        wrap(module.CachingAutotuner, "bench", take_no_time)

    def skip_products(module: Any) -> None:
        for each in (module.TritonBenchmarker, module.InductorBenchmarker):
            wrap(each, "benchmark_gpu", take_no_time)

    def keep_no_choices(module: Any) -> None:
        wrap(module.CacheBase, "update_local_cache", lambda real, cache, choices: None)

    after_import("torch._inductor.runtime.triton_heuristics", skip_kernels)
    after_import("torch._inductor.runtime.benchmarking", skip_products)
    after_import("torch._inductor.codecache", keep_no_choices)
