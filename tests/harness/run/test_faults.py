"""Full disks, kills, shared folders, and files that are not Headroom's."""

import json
import os
import random
import resource
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from driving import PROGRAM
from xla_oracle import example_dump

MEASURED = "measure: {v: 'v=(\\d+)'}\nexpect: {log.v: {within: 0}}\n"


def files_limited_to(size):
    """As on a full disk, a write stops part of the way."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.fixture
def changed(headroom):
    """Sixty cases with a baseline, whose latest results differ from it."""
    headroom.shell_case("a", "echo v=${V}", MEASURED + f"matrix: {{n: {list(range(60))}}}")
    headroom("run", "a.yaml", env={"V": "1"}, status=1)
    headroom("accept")
    headroom("run", "a.yaml", env={"V": "2"}, status=1)
    return headroom.folder / "a.baseline.yaml"


def test_a_full_disk_leaves_the_old_baseline_whole(headroom, changed):
    before = changed.read_bytes()
    assert "a.baseline.yaml: cannot write it" in headroom(
        "accept", preexec_fn=files_limited_to(999), status=3
    )
    assert changed.read_bytes() == before
    assert {path.name for path in headroom.folder.iterdir()} == {
        "a.yaml",
        changed.name,
        ".headroom",
    }


def test_a_full_disk_leaves_no_old_results_file(headroom, changed):
    output = headroom("run", "a.yaml", env={"V": "1"}, preexec_fn=files_limited_to(3000), status=3)
    assert "results.json: cannot write it" in output
    assert not (headroom.folder / ".headroom/results.json").exists()


def test_a_killed_accept_leaves_the_old_baseline_or_the_new(headroom, changed):
    old = changed.read_bytes()
    started = time.monotonic()
    headroom("accept")
    duration, new, chance = time.monotonic() - started, changed.read_bytes(), random.Random(0)
    for _ in range(60):
        changed.write_bytes(old)
        with headroom.start("accept") as accept:
            time.sleep(chance.uniform(0, 1.2 * duration))
            accept.kill()
        assert changed.read_bytes() in (old, new)


def test_accepts_at_once_lose_no_entry(headroom, changed):
    for accept in [headroom.start("accept", f"a/n={n}") for n in range(12)]:
        accept.communicate()
    assert changed.read_text().count("log.v: 2") == 12


def test_a_read_only_folder_is_a_clear_error():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(PROGRAM, folder)
        (folder / "a.yaml").write_text("compiler: none\nbuild: {command: 'true'}")
        folder.chmod(0o555)
        # Permissions do not bind root.
        user = 65534 if os.getuid() == 0 else None
        run = subprocess.run(
            ["./headroom", "run", "a.yaml"], cwd=folder, user=user, capture_output=True, text=True
        )
    assert run.returncode == 3 and "cannot make this folder: Permission denied" in run.stderr


def test_two_runs_that_share_a_folder_take_turns_on_a_case(headroom):
    headroom.shell_case(
        "a",
        "mkdir busy{n} && sleep 0.05 && rmdir busy{n} && echo v=${V}",
        "measure: {v: 'v=(.)'}\nmatrix: {n: [1, 2, 3, 4]}",
    )
    runs = [headroom.start("run", "a.yaml", "-j2", env={"V": value}) for value in "12"]
    assert [(run.communicate(), run.returncode)[1] for run in runs] == [0, 0]
    assert len({case["metrics"]["log.v"] for case in headroom.results().values()}) == 1


@pytest.mark.parametrize("name", ["cases/mine.txt", "results.json", "summary.md", "report.html"])
def test_it_deletes_and_replaces_only_what_it_made(headroom, name):
    headroom.shell_case("a", "true")
    mine = headroom.write(name, "precious")
    assert "Headroom did not" in headroom("run", "a.yaml", "--out", ".", status=2)
    assert mine.read_text() == "precious"


def test_no_case_name_leads_out_of_the_folder(headroom):
    names = ["../../victim", "/", "..", "a/b", "a_b", "A/B", "x" * 900]
    victim = headroom.write("victim/file", "precious")
    headroom.shell_case(
        "a",
        'ln -s "$PWD/victim" "$HEADROOM_REPORT_DIR"',
        f"name: ..\nmatrix: {{n: {json.dumps(names)}}}",
    )
    for _ in range(2):
        headroom("run", "a.yaml", "--keep", "none")
    assert victim.exists()
    assert len(list((headroom.folder / ".headroom/cases").glob("*/result.json"))) == len(names)


def test_inherited_values_are_stored_nowhere(headroom):
    secrets = {
        "TOKEN": "hunter2-token",
        "UNUSED": "hunter2-unused",
        "XLA_FLAGS": "--xla_x=hunter2-flag",
        "KEY": "".join(f"hunter2-line-{n}\n" for n in range(40)),
    }
    copy = f'cp {example_dump("bert")}/*.pb "$HEADROOM_REPORT_DIR" # ${{TOKEN}}'
    headroom.shell_case("good", copy, compiler="xla", build="options: {xla_y: '${TOKEN}'}")
    headroom.shell_case(
        "bad", "env; echo ${TOKEN} $UNUSED; exit 1", build="env: {COPY: '${TOKEN}'}"
    )
    headroom.shell_case("key", 'echo "$KEY"; exit 1')
    headroom.shell_case("captured", "echo v=$UNUSED", "measure: {v: 'v=(.*)'}")
    headroom.write("gone.yaml", "report: ${TOKEN}/r")
    output = headroom("run", ".", "--history", "h.db", "--commit", "c", env=secrets, status=3)
    headroom("accept")
    assert "hunter2" not in output and "${TOKEN} ${UNUSED}" in output
    for path in headroom.folder.rglob("*"):
        assert path.is_dir() or path.suffix == ".log" or b"hunter2" not in path.read_bytes(), path


def test_a_build_that_prints_more_than_our_memory(headroom):
    headroom.shell_case(
        "a",
        "head -c 400000000 /dev/zero; echo; echo v=7",
        "measure: {v: 'v=(.)'}\nexpect: {log.v: {equals: 7}}",
    )
    headroom(
        "run",
        "a.yaml",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (100 << 20, 100 << 20)),
    )
    shutil.rmtree(headroom.folder / ".headroom")
