import os
import subprocess

from driving import PROGRAM

SCRIPT = """import jax, jax.numpy as jnp
def predict(w, x): return jnp.tanh(x @ w) @ w.T
jax.jit(predict)(jnp.ones((256, 512)), jnp.ones((64, 256)))
"""


def test_a_script_reaches_a_green_ctest_in_three_commands(headroom):
    script = headroom.write("model.py", SCRIPT)
    env = os.environ | {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}", "JAX_PLATFORMS": "cpu"}

    def shell(command):
        return subprocess.run(
            command, shell=True, cwd=headroom.folder, env=env, capture_output=True, text=True
        )

    added = shell("headroom add checks/model.yaml --compiler xla --cmake -- python model.py")
    assert (
        "found jit_predict  (selected)" in added.stdout
        and "found jit_broadcast_in_dim" in added.stdout
    )
    assert shell("cmake -B build").returncode == 0
    assert "100% tests passed, 0 tests failed out of 1" in shell("ctest --test-dir build").stdout
    script.write_text(SCRIPT.replace("512", "1024"))
    assert "memory.allocated" in shell("ctest --test-dir build --output-on-failure").stdout


def test_it_never_overwrites_and_writes_nothing_for_a_failed_build(headroom):
    for name in ("a.yaml", "b.baseline.yaml"):
        mine = headroom.write(name, "mine")
        assert "exists already" in headroom(
            "add", f"{name[0]}.yaml", "--compiler", "none", "--", "true", status=2
        )
        assert mine.read_text() == "mine"
    assert "wrote no report" in headroom(
        "add", "c.yaml", "--compiler", "xla", "--", "true", status=3
    )
    assert not list(headroom.folder.glob("c.*"))


def test_any_command_reads_back_as_it_was_typed(headroom):
    words = ["a b", "${NOT_A_VARIABLE}", "{x}", "#: -", "", "--flag", "[1,2]", "it's"]
    headroom(
        "add",
        "a.yaml",
        "--compiler",
        "none",
        "--",
        "sh",
        "-c",
        'printf "<%s>" "$@" > seen',
        "-",
        *words,
    )
    (headroom.folder / "seen").unlink()
    headroom("run", "a.yaml")
    assert (headroom.folder / "seen").read_text() == "".join(f"<{word}>" for word in words)
