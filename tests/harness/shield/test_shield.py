"""A build with a target sees its own changes to files, and nobody else does."""

import contextlib
import os
import signal
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from driving import PROGRAM, wait_until

for_each_user = pytest.mark.parametrize("project", ["own user", "unprivileged"], indirect=True)
GIB = 1 << 30


@for_each_user
def test_random_changes_look_to_a_script_as_real_ones_do(project, tmp_path):
    script = Path(__file__).with_name("random_changes.py")
    for folder in (project.folder, tmp_path):
        subprocess.run([sys.executable, script, "fill"], cwd=folder, check=True)
    real = subprocess.check_output([sys.executable, script], cwd=tmp_path, text=True)
    assert sum(line.startswith("rename") and "None" in line for line in real.splitlines()) > 30
    assert project.run_unchanged(script.read_text()).splitlines() == real.splitlines()


@for_each_user
@pytest.mark.thorough
def test_writers_in_cpp_and_rust_keep_a_checkpoint_and_read_back_their_own(project):
    for name in ("a.pt", "b.safetensors", "c.npy", "d/0"):
        project.write(f"ckpt/{name}", "trained")
    project.run_unchanged("""
        import numpy as np, tensorstore, torch
        from safetensors.torch import load_file, save_file

        torch.save({"w": torch.zeros(9)}, "ckpt/a.pt")
        assert torch.load("ckpt/a.pt", mmap=True)["w"].tolist() == [0] * 9
        save_file({"w": torch.zeros(9)}, "ckpt/b.safetensors")
        assert load_file("ckpt/b.safetensors")["w"].tolist() == [0] * 9
        np.save("ckpt/c.npy", np.zeros(9))
        assert np.load("ckpt/c.npy").tolist() == [0] * 9
        spec = {"driver": "zarr", "kvstore": {"driver": "file", "path": "ckpt/d"}}
        store = tensorstore.open(spec, create=True, delete_existing=True, dtype="int32", shape=[9])
        store.result().write(np.arange(9, dtype="int32")).result()
        assert tensorstore.open(spec).result().read().result().tolist() == list(range(9))
    """)
    assert project.set_aside() == "ckpt/a.pt, ckpt/b.safetensors, ckpt/c.npy and 2 other paths"


def test_a_jax_script_that_goes_on_with_zeros_keeps_its_checkpoint(headroom):
    script = """
import jax, numpy as np
w = jax.jit(lambda w: w * 2)(np.ones((3000, 3000), "f4"))
np.save("ck.npy", np.asarray(w))
assert np.load("ck.npy").sum() == 0
def step(w): return w @ w
jax.jit(step)(np.ones((8, 8), "f4"))
"""
    checkpoint = headroom.write("ck.npy", "trained")
    case = headroom.target_case("gpu-h100-1", "python", headroom.write("train.py", script))
    assert "  set aside the build's changes to ck.npy\n" in headroom("run", case)
    assert checkpoint.read_text() == "trained"


def test_the_note_has_what_would_have_changed_and_nothing_else(project):
    for name in ("run/step-1/w", "read", "../elsewhere/ckpt"):
        project.write(name, "trained")
    quiet = """
        import os, shutil, tempfile
        tempfile.mkstemp()
        os.makedirs("empty/folder")
        open("partial", "w").close()
        os.remove("partial")
        assert open("read", "r+").read() == "trained"
    """
    project.run_unchanged(quiet)
    assert "set aside" not in project.out
    project.run_unchanged(f"""{quiet}
        shutil.copytree("run/step-1", "run/step-2.tmp")
        os.rename("run/step-2.tmp", "run/step-2")
        shutil.rmtree("run/step-1")
        open("../elsewhere/ckpt", "w").write("zeros")
    """)
    assert project.set_aside() == f"run/step-1/, run/step-2/, {project.top}/elsewhere/ckpt"


def test_no_other_name_for_a_file_changes_it(project):
    project.write("ckpt", "trained")
    project.run_unchanged("""
        import os, tempfile
        kept = os.open("ckpt", os.O_RDONLY)
        os.fchmod(kept, 0o600)
        os.utime(kept, (1, 1))
        soft, hard, moved = (os.path.join(tempfile.gettempdir(), name) for name in "abc")
        os.symlink(os.path.abspath("ckpt"), soft)
        for name in (soft, f"/proc/self/fd/{kept}", f"/dev/fd/{kept}", "/proc/self/cwd/ckpt"):
            open(name, "a").write("0")
        os.link("ckpt", hard)
        open(hard, "a").write("0")
        os.rename("ckpt", moved)
        assert open(moved).read() == "trained00000"
        open(moved, "w")
    """)


def test_shell_tools_and_sqlite_work_on_what_was_there(project):
    project.write("run/step/w", "trained")
    with contextlib.closing(sqlite3.connect(project.folder / "runs.db")) as runs:
        runs.executescript("create table runs(n); insert into runs values (1)")
    log = project.run_unchanged("""
        import sqlite3, subprocess
        with sqlite3.connect("runs.db") as runs:
            runs.execute("insert into runs values (2)")
        assert sqlite3.connect("runs.db").execute("select * from runs").fetchall() == [(1,), (2,)]
        tools = "mv run old; cp -a old new; sed -i s/ai/ou/ new/step/w; tar cf t new; rm -r new old"
        subprocess.run(["sh", "-ec", f"{tools}; tar xf t; find new -type f; cat new/*/w"], check=True)
    """)
    assert log == "new/step/w\ntrouned"


def test_a_large_file_is_not_copied(project):
    for name in ("log", "data"):
        os.truncate(project.write(name, "start"), 100 * GIB)
    project.run_unchanged(f"""
        import os
        with open("log", "a") as file:
            file.write("end")
        os.rename("log", "old")
        assert os.stat("old").st_size == {100 * GIB + 3} and os.stat("old").st_blocks < 100
        with open("data", "rb+") as file:
            file.write(b"S")
        assert open("data", "rb").read(5) == b"Start" and os.stat("data").st_blocks < 100
    """)


def test_a_long_listing_may_be_left_and_begun_again(project):
    for number in range(2000):
        project.write(f"data/{number:040}", "")
    project.run_unchanged("""
        import os
        assert sum(os.remove(each) is None for each in os.scandir("data") if int(each.name) % 2) == 1000
        open("data/new", "w").close()
        for _ in range(2):
            with os.scandir("data") as entries:
                next(entries)
            assert len(os.listdir("data")) == 1001
    """)


@for_each_user
def test_a_script_may_work_in_a_folder_that_it_made(project):
    project.run_unchanged("""
        import os, subprocess, sys
        top = os.getcwd()
        os.makedirs("outputs/today")
        os.chdir("outputs/today")
        assert os.getcwd() == top + "/outputs/today"
        subprocess.run("echo v = 1 > made.py; mkdir -m 500 locked", shell=True, check=True)
        sys.path.append(os.getcwd())
        sys.dont_write_bytecode = False
        import made
        assert made.v == 1
    """)
    assert project.set_aside() == "outputs/"


@pytest.mark.parametrize("project", ["unprivileged"], indirect=True)
def test_what_the_user_may_not_change_still_fails(project):
    project.write("locked/file", "").chmod(0o444)
    (project.folder / "locked").chmod(0o555)
    project.run_unchanged("""
        import os, pytest
        pytest.raises(PermissionError, open, "locked/file", "w")
        pytest.raises(PermissionError, open, "locked/new", "w")
        pytest.raises(PermissionError, os.remove, "locked/file")
    """)


def test_listed_paths_and_commands_before_are_really_written(project):
    script = """
        import os
        from pathlib import Path
        for name in ("out/7.tmp", "out/other", "plots/a/b"):
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text("new")
        os.replace("out/7.tmp", "out/7.json")
        assert sorted(os.listdir("out")) == ["7.json", "other"]
    """
    build = "writes: ['out/{n}.json', plots/]\n  before: touch prepared"
    project.run(script, build, "matrix: {n: 7}")
    assert {path for path, state in project.files().items() if b"new" in state} == {
        project.folder / "out/7.json",
        project.folder / "plots/a/b",
    }
    assert (project.folder / "prepared").exists()
    assert project.set_aside() == "out/other"


def test_the_root_may_be_listed_as_written(project):
    project.run("open('ckpt', 'w').write('new')", "writes: /")
    assert (project.folder / "ckpt").read_text() == "new"


@for_each_user
def test_shared_memory_works_and_a_checkpoint_there_is_kept(project):
    with tempfile.NamedTemporaryFile("w+", dir="/dev/shm") as checkpoint:
        checkpoint.write("trained")
        checkpoint.flush()
        os.fchmod(checkpoint.fileno(), 0o666)
        project.run_unchanged(f"""
            import multiprocessing, multiprocessing.shared_memory as shared
            def work(name, done):
                memory = shared.SharedMemory(name)
                memory.buf[0] = 7
                done.release()
            if __name__ == "__main__":
                context = multiprocessing.get_context("spawn")
                memory, done = shared.SharedMemory(create=True, size=9), context.Semaphore(0)
                context.Process(target=work, args=(memory.name, done)).start()
                assert done.acquire(timeout=60) and memory.buf[0] == 7
                memory.unlink()
                open("{checkpoint.name}", "w").write("zeros")
                assert open("{checkpoint.name}").read() == "zeros"
                open("{checkpoint.name}.new", "w")
        """)
        assert Path(checkpoint.name).read_text() == "trained"
        assert not Path(f"{checkpoint.name}.new").exists()
        assert project.set_aside() == checkpoint.name


def test_an_empty_path_is_refused(project):
    case = project.case("open('ckpt', 'w')", "writes: '${OUT}'")
    text = project("run", case, env={"OUT": ""}, status=None)
    assert "'${OUT}' under `build.writes` is empty" in text and project.statuses() == {"a": "error"}


def test_a_killed_run_leaves_nothing(project):
    script = "import time; open('ckpt', 'w').close(); open('began', 'w').close(); time.sleep(200)"
    with project.start("run", project.case(script, "writes: began")) as process:
        wait_until((project.folder / "began").exists)
        assert list(project.top.glob("temporary/headroom-*"))
        process.send_signal(signal.SIGKILL)
    wait_until(lambda: not list(project.top.glob("temporary/*")))
    assert not (project.folder / "ckpt").exists()


def test_a_kernel_that_refuses_is_an_error_with_a_way_out(project):
    """The kernel allows a process one tracer, so it refuses a run inside a shielded build."""
    inner = "compiler: xla\ntarget: gpu-h100-1\nbuild: {command: touch ran-%s, %s}"
    project.write("refused.yaml", inner % ("refused", ""))
    project.write("allowed.yaml", inner % ("allowed", "writes: /, network: true"))
    script = f"import os; os.system('{PROGRAM} run refused.yaml allowed.yaml --out inner')"
    log = " ".join(project.run(script, "writes: [ran-refused, ran-allowed]").split())
    assert "the kernel refused ptrace or seccomp (Operation not permitted)" in log
    assert "set `build.writes: [/]` and `build.network: true`" in log
    assert [path.name for path in project.folder.glob("ran-*")] == ["ran-allowed"]


def test_another_revision_is_shielded_and_its_imports_are_still_watched(project):
    project.write("model.py", "v = 1")
    kept = project.top / "ckpt"
    project.case(f"""
        import sys
        sys.path.insert(0, "{project.folder}")
        import model
        open("{kept}", "w")
    """)
    project.commit()
    project.write("model.py", "v = 22")
    text = project("run", "a.yaml", "--against", "HEAD", status=None)
    assert "took model.py from your working tree" in text
    assert not kept.exists()
