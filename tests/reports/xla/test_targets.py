"""An unchanged script on a target, against a direct compile for the same topology."""

import re
import sys

import pytest
from device_oracle import (
    KINDS,
    PROGRAMS,
    TARGETS,
    check_script_against_direct_compile,
    check_spaces,
    direct_dump,
)
from driving import MIB, needs_compiler_of


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("program", KINDS)
def test_every_memory_figure_is_the_direct_compiles(headroom, program, target):
    check_script_against_direct_compile(headroom, program, target)


@pytest.mark.parametrize("program", ["offloaded", "by_hand"])
def test_host_arguments_and_shard_map(headroom, program):
    check_script_against_direct_compile(headroom, program, needs_compiler_of("tpu-v5e-4"))


def test_shard_map_on_a_gpu(headroom):
    check_script_against_direct_compile(headroom, "by_hand", "gpu-h100-4")


def test_host_arguments_on_a_gpu(headroom):
    """JAX drops a sharding's kind of memory in a direct compile for a GPU, so that is no oracle."""
    options = "options: {xla_dump_hlo_as_text: true}"
    headroom(
        "run", headroom.target_case("gpu-h100-4", "python", PROGRAMS, "offloaded", build=options)
    )
    result = headroom.results()["a"]
    assert result["metrics"]["memory.space.host"] == 64 * MIB
    [dump] = (headroom.folder / result["report"]).glob("*/*jit_step*after_optimizations.hlo.pb")
    check_spaces(result["metrics"], dump.parent, "gpu")


def test_out_of_memory_is_a_failure_that_explains_itself(headroom):
    needs_compiler_of("tpu")
    text = headroom(
        "run", headroom.target_case("v5litepod-1", "python", PROGRAMS, "too_large"), status=1
    )
    assert (
        "out of memory: the device needs 42.0 GiB, 26.3 GiB more than its capacity of 15.7" in text
    )
    assert re.search(r"by layer +layer 1 ", text)
    assert re.search(r"f32\[65536,49152\]  layer1/.* 12.0 GiB +device_programs.py:\d+", text)
    assert "capacity 15.7 GiB" in (headroom.folder / ".headroom/report.html").read_text()
    assert headroom("report", status=1)


def test_out_of_memory_on_a_gpu(headroom):
    file = headroom.target_case("gpu-l4-1", "python", PROGRAMS, "too_large")
    text = headroom("run", file, status=1)
    assert text.count("out of memory: the device needs") == 1
    assert re.search(r"by layer +layer 1 ", text)
    assert re.search(r"f32\[65536,49152\] .* 12.0 GiB +device_programs.py:\d+", text)


def test_only_profile_memory_skips_code_generation_and_says_so(headroom):
    needs_compiler_of("tpu")
    for level, has_code in [("memory", False), ("full", True)]:
        file = headroom.target_case(
            "tpu-v6e-4", "python", PROGRAMS, "fsdp", build=f"profile: {level}"
        )
        assert ("code generation was skipped" in headroom("run", file)) != has_code
        assert any(headroom.folder.rglob("*after_codegen.hlo.pb")) == has_code


def test_add_writes_a_case_for_a_target(headroom):
    needs_compiler_of("tpu")
    headroom(
        "add", "a.yaml", "--compiler", "xla", "--target", "v6e-4", "--", "python", PROGRAMS, "fsdp"
    )
    assert "    tpu-v6e-4:" in (headroom.folder / "a.baseline.yaml").read_text()
    assert "code generation was skipped" in headroom("run", "a.yaml")


@pytest.mark.thorough
def test_a_failure_after_an_upgrade_says_so(headroom):
    headroom.write("m.py", "import jax\njax.jit(abs).lower(1.0).compile()")
    headroom("add", "a.yaml", "--compiler", "xla", "--", "python", "m.py")
    baseline = headroom.folder / "a.baseline.yaml"
    today = re.search(r"jax [\d.]+, jaxlib [\d.]+", baseline.read_text())[0]
    baseline.write_text(baseline.read_text().replace(today, "jax 0.1, jaxlib 0.1"))
    assert f"the baseline's: {today}, was jax 0.1, jaxlib 0.1" in headroom("run", "a.yaml")


@pytest.mark.parametrize("target", ["tpu-v6e-4", "gpu-h100-4"])
def test_a_build_makes_no_network_connection(headroom, target):
    """The environment's own Python would keep libtpu quiet, so the build starts without it."""
    start = f"import sys; sys.path += {sys.path!r}; import sitecustomize, runpy; sys.argv = ['', 'fsdp']; runpy.run_path('{PROGRAMS}', run_name='__main__')"
    needs_compiler_of(target)
    calls = headroom.folder / "calls"
    watched = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-o",
        calls,
        "-e",
        "trace=connect,sendto,sendmsg,sendmmsg,execve",
    ]
    # Should it try after all, there is no network for it to reach.
    command = [
        "unshare",
        "--user",
        "--map-root-user",
        "--net",
        *watched,
        "python",
        "-S",
        "-c",
        start,
    ]
    # strace needs ptrace for itself.
    unshielded = "writes: /\n  network: true\n  watch: false"
    case = headroom.target_case(target, *command, build=unshielded)
    headroom("run", case, env={"TPU_SKIP_MDS_QUERY": ""})
    assert "execve(" in calls.read_text()
    assert "AF_INET" not in calls.read_text()


@pytest.mark.parametrize("targets", ["tpu-v5e-4, tpu-v6e-4", "gpu-h100-4"])
def test_parallel_builds_do_not_disturb_each_other(headroom, targets):
    matrix = f"matrix: {{target: [{needs_compiler_of(targets)}], program: [single, fsdp]}}"
    file = headroom.target_case("'{target}'", "python", PROGRAMS, "{program}", rest=matrix)
    headroom("run", file, "-j4")
    for result in headroom.results().values():
        program, target = result["parameters"]["program"], result["parameters"]["target"]
        check_spaces(result["metrics"], direct_dump(program, target), target)
