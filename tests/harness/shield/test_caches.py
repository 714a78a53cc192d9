"""A shielded build adds its downloads to the user's caches, and changes nothing that is there."""

import fcntl
import os
import subprocess
import sys

import pytest

SAVE = "os.readlink('/proc/headroom/saved')"


def download_for_real(project, env, name):
    script = f"import huggingface_hub as hub; print(hub.hf_hub_download('a/b', '{name}'))"
    command = [sys.executable, "-c", script]
    return subprocess.check_output(command, env=project.env | env, text=True).strip()


def test_a_download_is_kept_and_no_save_changes_it_or_an_older_one(project, hub):
    hub.files = {"old.bin": b"old", "new.bin": b"new", "config.json": b"{}"}
    env = {"HF_ENDPOINT": hub.url}
    old = download_for_real(project, env, "old.bin")
    os.link(os.path.realpath(old), project.folder / "linked")
    before = project.files()
    script = f"""
        import os, huggingface_hub
        old, new, config = (huggingface_hub.hf_hub_download("a/b", name) for name in {list(hub.files)})
        snapshot = os.path.dirname(old)
        for path in (config, snapshot + "/generation_config.json"):
            open(path, "w").write("edited")
        {SAVE}
        for path in (old, new, "linked", snapshot + "/model.bin", snapshot + "/../../blobs/0a"):
            open(path, "w").write("zeros")
            assert open(path).read() == "zeros"
    """
    project.run(script, env=env)
    after = project.files()
    assert before.items() <= after.items()
    assert not any({b"zeros", b"edited"} & set(state) for state in after.values())
    for name, content in hub.files.items():
        with open(download_for_real(project, env | {"HF_HUB_OFFLINE": "1"}, name), "rb") as file:  # noqa: PTH123
            assert file.read() == content


def test_a_first_download_makes_the_cache_and_a_newer_commit_leaves_its_ref(project, hub):
    hub.files = {"model.bin": b"first"}
    script = (
        "import huggingface_hub as h; print(open(h.hf_hub_download('a/b', 'model.bin')).read())"
    )
    env = {"HF_ENDPOINT": hub.url, "HF_HOME": str(project.top / "hf")}
    assert project.run(script, env=env) == "first\n" and project.set_aside() == ""
    before = project.files()
    hub.files, hub.commit = {"model.bin": b"second"}, "d1" * 20
    for _ in range(2):
        assert project.run(script, env=env) == "second\n"
    assert before.items() <= project.files().items()
    assert [method for method, path, _ in hub.requests if "resolve" in path].count("GET") == 2


def test_builds_that_run_at_once_share_the_hubs_locks(project):
    locks = project.top / "home/.cache/huggingface/hub/.locks/models--a--b"
    locks.mkdir(parents=True)
    with (locks / "held.lock").open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        project.run_unchanged(f"""
            import fcntl, pytest
            with pytest.raises(BlockingIOError):
                fcntl.flock(open("{held.name}", "w"), fcntl.LOCK_EX | fcntl.LOCK_NB)
        """)


@pytest.mark.parametrize(
    ("variable", "folder"),
    [
        ("HF_HUB_CACHE", "models--a--b/blobs"),
        ("HF_HOME", "hub/models--a--b/blobs"),
        ("HF_XET_CACHE", "."),
        ("TORCH_HOME", "hub/checkpoints"),
        ("XDG_CACHE_HOME", "torch/hub"),
        ("PYTHONPYCACHEPREFIX", "."),
        ("TORCHINDUCTOR_CACHE_DIR", "__pycache__"),
    ],
)
def test_nothing_in_a_cache_is_replaced_removed_or_cut(project, variable, folder):
    for name in "abcd":
        project.write(f"cache/{folder}/{name}", "trained")
    script = f"""
        import os
        os.chdir("cache/{folder}")
        open("a", "w").write("zeros")
        for unfinished in ("b.incomplete", f"b.{"0" * 32}.partial"):
            open(unfinished, "w").write("zeros")
            os.replace(unfinished, "b")
        os.remove("c")
        os.truncate("d", 1)
        assert sorted(os.listdir()) == ["a", "b", "d"] and open("b").read() == "zeros"
    """
    # New bytecode would rightly be added to its cache.
    project.run_unchanged(script, env={variable: "cache", "PYTHONDONTWRITEBYTECODE": "1"})


def test_torch_hubs_downloads_are_kept_until_the_first_save(project, hub):
    script = f"""
        import os, urllib.request, uuid
        os.makedirs(folder := os.path.expanduser("~/.cache/torch/hub/checkpoints"))
        os.chdir(folder)
        urllib.request.urlretrieve("{hub.url}/w", unfinished := f"a.pth.{{uuid.uuid4().hex}}.partial")
        os.rename(unfinished, "a.pth")
        open(f"cut.pth.{{uuid.uuid4().hex}}.partial", "w").close()
        for name in ("b.pth", "saved-over.pth"):
            urllib.request.urlretrieve("{hub.url}/w", name)
        {SAVE}
        for name in ("a.pth", "saved-over.pth", "saved.pth"):
            open(name, "w").write("zeros")
    """
    hub.files = {"w": b"weights"}
    project.run(script)
    kept = project.top.glob("home/.cache/torch/hub/checkpoints/*")
    assert {path.name: path.read_text() for path in kept} == {
        "a.pth": "weights",
        "b.pth": "weights",
    }


def test_a_cache_that_has_the_project_in_it_is_shielded(project):
    project.run_unchanged("open('ckpt', 'w')", env={"HF_HUB_CACHE": str(project.top)})
    assert project.set_aside() == "ckpt"


@pytest.mark.parametrize("prefix", ["", "bytecode"])
def test_only_new_bytecode_of_real_modules_is_kept(project, prefix):
    project.write("module.py", "v = 1")
    project.write("edited.py", "v = 1")
    script = "open('edited.py', 'w').write('v = 2'); import module, edited; print(module.v)"
    env = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": prefix}
    project.run(script, env=env)
    [bytecode] = project.folder.rglob("module.*.pyc")
    assert not list(project.folder.rglob("edited.*.pyc")) and project.set_aside() == "edited.py"
    kept = bytecode.read_bytes()
    project.write("module.py", "v = 33")
    assert project.run(script, env=env) == "33\n" and bytecode.read_bytes() == kept
