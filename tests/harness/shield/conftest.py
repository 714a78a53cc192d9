import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import textwrap
from pathlib import Path

import pytest
from driving import PROGRAM, Headroom, needs
from mock_servers import MockHub

NOBODY = 65534


class Project(Headroom):
    """A user's folder, whose scripts run with a target. A stored dump spares them a compile."""

    def __init__(self, top, dump, user, python):
        super().__init__(top / "project")
        self.top, self.python = top, python
        self.user = {} if user is None else {"user": user, "group": user, "extra_groups": []}
        for name in ("project", "home", "temporary"):
            (top / name).mkdir()
        self.dump = shutil.copytree(dump, top / "dump")
        self.program = PROGRAM if user is None else shutil.copy(PROGRAM, top)
        if user is not None:
            shutil.copytree(PROGRAM.parent / "lib", top / "lib")
        self.env = {
            "HOME": str(top / "home"),
            "TMPDIR": str(top / "temporary"),
            "PYTHONPATH": sysconfig.get_path("purelib"),
        }

    def give_to_user(self):
        for path in [self.top, *self.top.rglob("*")] if self.user else []:
            os.lchown(path, NOBODY, NOBODY)

    def start(self, *arguments, env=None, **more):
        self.give_to_user()
        more = {"executable": self.program} | self.user | more
        return super().start(*arguments, env=self.env | (env or {}), **more)

    def case(self, script, build="", rest=""):
        self.write("script.py", textwrap.dedent(script))
        line = f'{self.python} script.py && cp -r {self.dump}/. "$HEADROOM_REPORT_DIR"'
        command = json.dumps(["sh", "-c", line])
        text = f"compiler: xla\ntarget: gpu-h100-1\nbuild:\n  command: {command}\n  timeout: 5m\n"
        return self.write("a.yaml", f"{text}  {build}\n{rest}")

    def run(self, script, build="", rest="", **more):
        """What the script printed."""
        self("run", self.case(script, build, rest), **more)
        return next(self.folder.glob(".headroom/**/build.log")).read_text()

    def run_unchanged(self, script, build="", **more):
        self.case(script, build)
        before = self.files()
        log = self.run(script, build, **more)
        assert self.files() == before
        return log

    def files(self):
        """All of the user's, with their modes, and with the bytes and dates of what is no folder."""
        found = {}
        for path in self.top.rglob("*"):
            if {".headroom", "script.py", "a.yaml", PROGRAM.name} & set(path.parts):
                continue
            status = path.lstat()
            found[path] = [status.st_mode]
            if path.is_symlink():
                found[path].append(path.readlink())
            elif path.is_file():
                with path.open("rb") as file:
                    found[path] += [file.read(1 << 20), status.st_size, status.st_mtime_ns]
        return found

    def set_aside(self):
        lines = [line.strip() for line in self.out.splitlines()]
        start = "set aside the build's changes to "
        return "\n".join(line.removeprefix(start) for line in lines if line.startswith(start))


def python_for_nobody():
    """The environment's own may lie in root's home."""
    for python in (sys.executable, "/usr/bin/python{}.{}".format(*sys.version_info)):
        try:
            subprocess.run([python, "-c", ""], user=NOBODY, group=NOBODY, cwd="/", check=True)
        except (OSError, subprocess.CalledProcessError):
            continue
        return python
    return None


@pytest.fixture(scope="session")
def dump(tmp_path_factory):
    """The report folder of a build for the projects' target."""
    headroom = Headroom(tmp_path_factory.mktemp("dump"))
    script = "import jax; jax.jit(jax.numpy.tanh)(1.0)"
    headroom("run", headroom.target_case("gpu-h100-1", "python", "-c", script, select="jit_tanh"))
    return headroom.folder / headroom.results()["a"]["report"]


@pytest.fixture
def project(request, monkeypatch, dump):
    for name in list(os.environ):
        if name.startswith(
            ("HF_", "HUGGINGFACE_", "TORCH_", "XDG_", "WANDB_", "COMET_", "PYTHONPYC")
        ):
            monkeypatch.delenv(name)
    user, python = None, sys.executable
    if getattr(request, "param", None) == "unprivileged" and os.geteuid() == 0:
        user, python = NOBODY, needs(python_for_nobody(), "a Python that any user can run")
    # Only its owner can reach pytest's own folder.
    with tempfile.TemporaryDirectory() as top:
        yield Project(Path(top).resolve(), dump, user, python)


@pytest.fixture
def hub():
    with MockHub() as server:
        yield server
