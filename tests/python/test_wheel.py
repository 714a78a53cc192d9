"""From a git URL to a green pytest, in a fresh virtual environment outside the checkout."""

import os
import re
import subprocess
import sys
from pathlib import Path

from driving import ROOT, TEST_MODELS, has_libtpu, needs

SCRIPT = """import jax, jax.numpy as jnp
@jax.jit
def step(w, x): return w - jax.grad(lambda w: jnp.tanh(x @ w).sum())(w)
w = jnp.ones((512, 512))
while True: w = step(w, jnp.ones((1024, 512)))
"""


def test_pip_install_add_and_pytest(headroom):
    needs((ROOT / ".git").exists(), "a git checkout")
    venv = headroom.folder / "venv"
    # Only the system's programs, and the new environment's.
    env = os.environ | {"PATH": f"{venv}/bin:{os.defpath}", "JAX_PLATFORMS": "cpu"}

    def run(*command, status=0):
        ended = subprocess.run(
            command, cwd=headroom.folder / "project", env=env, capture_output=True, text=True
        )
        assert ended.returncode == status, ended.stdout + ended.stderr
        return ended.stdout

    script = headroom.write("project/train.py", SCRIPT)
    run(sys.executable, "-m", "venv", venv)
    # Without optimisation and in large batches, the build is several times as fast.
    run(
        "pip",
        "wheel",
        "--no-deps",
        "--wheel-dir=..",
        "--config-settings=cmake.build-type=None",
        "--config-settings=cmake.define.HEADROOM_UNITY_BATCH=64",
        f"git+{ROOT.as_uri()}",
    )
    [wheel] = headroom.folder.glob("headroom_ci-*-py3-none-*.whl")
    extra, target = ("tpu", "tpu-v5e-1") if has_libtpu() else ("gpu", "gpu-l4-1")
    uv = [Path(sys.executable).with_name("uv"), "pip", "install", "--python", venv / "bin/python"]
    run(*uv, f"{wheel}[{extra},torch,pytest]", "--constraint", ROOT / "requirements.txt")

    found = re.findall(r"(\S+) => (\S+)", run("ldd", venv / "bin/headroom"))
    assert {name for name, path in found if not path.startswith(str(venv))} <= {
        "libc.so.6",
        "libm.so.6",
    }
    assert len(found) > 5

    run(
        "headroom",
        "add",
        "train.yaml",
        "--compiler=xla",
        f"--target={target}",
        "--cmake",
        "--",
        "python",
        "train.py",
    )
    assert "1 passed" in run("pytest")
    run("cmake", "-B", "../cmake-build")
    assert "0 tests failed out of 1" in run("ctest", "--test-dir", "../cmake-build")
    script.write_text(SCRIPT.replace("1024", "4096"))
    assert "memory.allocated" in run("pytest", status=1)

    command = ["torchrun", "--nproc-per-node=8", TEST_MODELS / "parallel.py", "fsdp2"]
    said = run(
        "headroom", "add", "b.yaml", "--compiler=torch", "--target=gpu-h100-16", "--", *command
    )
    assert "rank 0 of 16 was run" in said
