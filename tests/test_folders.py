"""The source folders include each other one way, as docs/architecture.md lays them out."""

import graphlib
import re
from pathlib import Path

import pytest
from driving import ROOT


def includes_by_folder(root):
    graph = {}
    for top in ("reports", "checks", "harness"):
        for source in (root / top).rglob("*.[ch]pp"):
            folder = source.parent.relative_to(root)
            headers = re.findall(r'^#\s*include "(.+)"', source.read_text(), re.M)
            assert all((root / header).exists() for header in headers), source
            graph.setdefault(folder, set()).update({Path(h).parent for h in headers} - {folder})
    return graph


def test_no_folders_include_each_other_however_indirectly():
    graph = includes_by_folder(ROOT)
    assert len(graph) > 15
    graphlib.TopologicalSorter(graph).prepare()


def test_a_cycle_would_be_found(headroom):
    headroom.write("checks/a/a.hpp", '#include "checks/b/b.hpp"')
    headroom.write("checks/b/b.hpp", '#include "checks/a/a.hpp"')
    with pytest.raises(graphlib.CycleError):
        graphlib.TopologicalSorter(includes_by_folder(headroom.folder)).prepare()


def test_only_the_registry_includes_a_compiler_and_nothing_below_the_outputs_draws():
    graph = includes_by_folder(ROOT)
    compilers = {folder for folder in graph if folder.parent == Path("reports")}
    compilers -= {Path("reports/support"), Path("reports/record"), Path("reports/registry")}
    assert {folder for folder in graph if graph[folder] & compilers} == {Path("reports/registry")}
    assert graph[Path("reports/support")] == set()
    drawing = {Path("harness/output"), Path("harness/output/page")}
    assert {str(folder) for folder in graph.keys() - drawing if graph[folder] & drawing} == {
        "harness/run",
        "harness/cli",
    }
