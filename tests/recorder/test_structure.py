"""What the recorder takes for granted: about its own files, the docs and PyTorch's headers."""

import ast
import graphlib
import re
import subprocess
import sys
from pathlib import Path

import pytest
from driving import ROOT, older_torch

RECORDER = ROOT / "recorder"


def imports_of(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level:
            start = file.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            names = [start / each.name for each in node.names] if start.is_dir() else [start]
            yield from (each.with_suffix(".py") for each in names)


def test_no_files_import_each_other_and_the_core_imports_no_framework():
    graph = {file: set(imports_of(file)) for file in RECORDER.rglob("*.py")}
    assert len(graph) > 40 and all(each.exists() for some in graph.values() for each in some)
    graphlib.TopologicalSorter(graph).prepare()
    of_core = [each for file in RECORDER.glob("core/*.py") for each in graph[file]]
    assert {each.parent.name for each in of_core} == {"core"}


def test_the_docs_have_every_kind_of_doubt():
    listed = re.findall(r'^    [A-Z_]+ = "(\w+)"', (RECORDER / "core/doubts.py").read_text(), re.M)
    section = (ROOT / "docs/targets.md").read_text().split("## Doubts")[1].split("\n## ")[0]
    first_cells = "".join(re.findall(r"^\| ([^|]+) \|", section, re.M))
    assert sorted(re.findall(r"`(\w+)`", first_cells)) == sorted(listed)


def test_the_docs_have_every_event_that_the_reader_knows():
    source = "".join(each.read_text() for each in ROOT.glob("reports/record/*event*.cpp"))
    docs = "".join((ROOT / "docs" / name).read_text() for name in ("record.md", "stand-in.md"))
    events = set(re.findall(r'"([A-Z][A-Za-z]+)"', source))
    assert len(events) > 40 and {each for each in events if f"`{each}`" not in docs} == set()


LAYOUT = """
#include <c10/cuda/CUDACachingAllocator.h>
#include "recorder/torch/native/trace_entry.hpp"
using namespace c10::CachingDeviceAllocator;
using namespace c10::cuda::CUDACachingAllocator;
using Ours = recorder::TraceEntry;
#define SAME(ours, theirs) static_assert(offsetof(Ours, ours) == offsetof(TraceEntry, theirs) && sizeof(Ours::ours) == sizeof(TraceEntry::theirs));
SAME(action, action_) SAME(device, device_) SAME(address, addr_) SAME(stream, stream_) SAME(size, size_) SAME(pool, mempool_)
static_assert(TraceEntry::ALLOC == 0 && TraceEntry::FREE_REQUESTED == 1 && TraceEntry::FREE_COMPLETED == 2);
static_assert(TraceEntry::SEGMENT_ALLOC == 3 && TraceEntry::SEGMENT_FREE == 4 && TraceEntry::SEGMENT_MAP == 5);
static_assert(TraceEntry::SEGMENT_UNMAP == 6 && TraceEntry::OOM == 8);
"""


@pytest.mark.thorough
@pytest.mark.parametrize("older", [False, True])
def test_the_allocators_trace_has_the_layout_of_pytorchs_headers(older):
    python = Path(older_torch() if older else sys.executable)
    [packages] = python.parents[1].glob("lib/*/site-packages")
    folders = [ROOT, packages / "torch/include", *packages.glob("nvidia/*/include")]
    folders += packages.glob("triton/backends/nvidia/include")
    command = ["g++", "-std=c++20", "-fsyntax-only", "-w", "-xc++", "-"]
    subprocess.run([*command, *(f"-I{x}" for x in folders)], input=LAYOUT, text=True, check=True)
