"""What each released format version stored still opens, whole.

Each folder was written by the release that introduced its version, from a generated Poplar test
fixture. Never change one; add a folder for a new version.
"""

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

import pytest
import yaml

VERSIONS = sorted(path for path in Path(__file__).parent.iterdir() if path.name.isdigit())


@pytest.fixture(params=VERSIONS, ids=lambda path: path.name)
def stored(request, headroom):
    shutil.copytree(request.param, headroom.folder, dirs_exist_ok=True)
    return json.loads((headroom.folder / "results.json").read_text())["cases"][0]


def test_a_baseline_keeps_its_entries_when_another_is_accepted(headroom, stored):
    baseline = headroom.folder / "model.baseline.yaml"
    before = yaml.safe_load(baseline.read_text())["cases"]["model"]
    headroom("list", "model.yaml")
    headroom.shell_case("model", "true")
    headroom("run", "model.yaml")
    headroom("accept")
    assert yaml.safe_load(baseline.read_text())["cases"]["model"] == before | {
        "none": {"metrics": {}}
    }


def test_a_results_file_gives_the_same_baseline(headroom, stored):
    baseline = headroom.folder / "model.baseline.yaml"
    before = yaml.safe_load(baseline.read_text())["cases"]
    baseline.unlink()
    headroom("accept", "--from", "results.json")
    assert yaml.safe_load(baseline.read_text())["cases"] == before


def test_a_history_has_every_metric(headroom, stored):
    with contextlib.closing(sqlite3.connect(headroom.folder / "h.db")) as database:
        database.executescript((headroom.folder / "history.sql").read_text())
    series = headroom.json("history", "h.db", "--metrics", "*")["series"]
    assert {each["metric"]: each["runs"][0]["value"] for each in series} == pytest.approx(
        stored["metrics"]
    )
