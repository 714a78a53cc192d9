"""The real profile, and real files that are not one. Its figures are in reader_test.cpp."""

import contextlib
import shutil
import sqlite3

import pytest
from driving import ROOT
from poplar_profile import varints


@pytest.fixture
def profile(headroom, samples):
    folder = headroom.folder / "qr"
    shutil.copytree(samples / "poplar" / "qr", folder, copy_function=shutil.copyfile)
    folder.chmod(0o755)
    return next(folder.glob("*.pop"))


def edit(profile, sql, *values):
    with contextlib.closing(sqlite3.connect(profile)) as database, database:
        database.execute(sql, values)


def run_expecting(headroom, metric, status):
    headroom.write("a.yaml", f"report: qr\nexpect: {{{metric}}}")
    return headroom("run", "a.yaml", status=status)


def test_too_little_vertex_code_breaks_an_invariant(headroom, profile):
    run_expecting(headroom, "accuracy.missed_compute: 12%", 0)
    with contextlib.closing(sqlite3.connect(profile)) as database:
        where = "WHERE category_id = 'vertexCode'"
        column = "non_interleaved_non_overlapped"
        (blob,) = database.execute(f"SELECT {column} FROM memory_by_category {where}").fetchone()
    first_end = next(at for at, byte in enumerate(blob) if byte & 0x80) + 1
    edit(
        profile,
        f"UPDATE memory_by_category SET {column} = ? {where}",
        varints([100]) + blob[first_end:],
    )
    output = run_expecting(headroom, "accuracy.missed_compute: 12%", 1)
    assert "(vertexCode) on tile 0" in output and "the report has 100 B" in output
    run_expecting(headroom, "memory.allocated: 25 MiB", 0)


@pytest.mark.parametrize("loss", ["no debug file", "cut-off debug file", "no lowered variables"])
def test_a_partial_report_gives_what_it_can(headroom, profile, samples, loss):
    whole = headroom.metrics(profile, "--metrics", "memory.*")
    if loss == "no lowered variables":
        edit(profile, "DELETE FROM vars_info")
    elif loss == "no debug file":
        profile.with_name("debug.cbor").unlink()
    else:
        shutil.copyfile(samples / "poplar/killed-run/debug.cbor", profile.with_name("debug.cbor"))
    assert headroom.metrics(profile, "--metrics", "memory.*") == whole
    rows = headroom.json("inspect", profile, "--step", "peak")["rows"]
    assert sum(row["bytes"] for row in rows) == whole["memory.peak_live"]
    run_expecting(headroom, "memory.peak_live: 4 MiB", 0)
    option = "outputLoweredVars" if loss == "no lowered variables" else "outputDebugInfo"
    assert f"autoReport.{option}" in run_expecting(headroom, "accuracy.peak_error: 99%", 3)


def test_the_debug_file_may_be_elsewhere(headroom, profile):
    profile.with_name("debug.cbor").rename(headroom.folder / "other.cbor")
    assert headroom.metrics(profile, "--debug", "other.cbor")["accuracy.missed_compute"] == 11.11
    headroom.write(
        "a.yaml", "report: qr\ndebug: other.cbor\nexpect: {accuracy.missed_compute: 12%}"
    )
    headroom("run", "a.yaml")
    assert "no such debug file" in headroom("inspect", profile, "--debug", "gone.cbor", status=2)


def test_an_unknown_minor_version_is_read_by_column_name(headroom, profile):
    before = headroom.metrics(profile)
    edit(profile, "UPDATE version_info SET minor = 11")
    edit(profile, "ALTER TABLE memory_by_tile DROP COLUMN interleaved_including_gaps")
    assert headroom.metrics(profile) == before
    assert "schema version 3.11" in headroom.err
    edit(profile, "UPDATE version_info SET major = 4")
    assert "schema version is 4.11" in headroom("inspect", profile, status=2)


def test_look_alikes_are_refused_by_name(headroom, profile, samples):
    causes = {
        samples / "poplar/viewer-cache": "viewer's cache",
        samples / "poplar/qr/debug.cbor": "debug information",
        headroom.write(
            "lfs/profile.pop", "version https://git-lfs.github.com/spec/v1\n"
        ).parent: "Git LFS pointer",
        headroom.write("old/graph.json", '{"target": {}}').parent: "old profiles",
        headroom.write("cut.pop", profile.read_bytes()[:2_000_000]): "cut off",
        headroom.write("empty.pop", ""): "empty",
    }
    for path, cause in causes.items():
        output = headroom("inspect", path, "--metrics", "memory.*", status=2)
        assert cause in output and str(path) in output


def test_a_report_is_never_written_to(headroom, profile):
    def state():
        return {
            path: (path.read_bytes(), path.stat().st_mtime_ns) for path in profile.parent.iterdir()
        }

    before = state()
    headroom("inspect", profile, "--html", "page.html")
    headroom("inspect", profile, "--svg", profile.with_name("debug.cbor"), status=2)
    assert state() == before


def test_the_generated_fixtures_have_the_real_schema(profile):
    def columns(database):
        sql = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c"
        return set(database.execute(sql))

    with (
        contextlib.closing(sqlite3.connect(profile)) as real,
        contextlib.closing(sqlite3.connect(":memory:")) as ours,
    ):
        ours.executescript((ROOT / "tests/fixtures/poplar_schema.sql").read_text())
        assert columns(ours) <= columns(real)
