"""Traces from other people's machines. Each figure is added up from the trace's generated code."""

import pytest

ATTENTION = 4 * 4 * 512 * 64
BLOCK_MASK = 4 * 4 * (16 + 16 * 16)
IMAGE = 4 * 320 * 128 * 128


@pytest.mark.parametrize(
    ("name", "select", "target", "inputs", "peak", "kernels"),
    [
        # Its numbers start again twice, and one of its graphs came from the cache.
        (
            "cache_hit_miss.log",
            None,
            "cuda",
            3 * ATTENTION + BLOCK_MASK,
            ATTENTION + 4 * 4 * 512,
            1,
        ),
        # It names its lowered graph as 2.8 and 2.9 do.
        ("collectives.log", "graph_one", "cpu", 4 * (16 + 32), 4 * (32 + 16 + 32), 5),
        ("collectives.log", "graph_two", "cpu", 4 * 16, 4 * (16 + 16), 3),
        (
            "inductor_provenance_jit_cuda_log.txt",
            None,
            "cuda",
            4 * (160 + 16 + 80 + 200 + 600 + 300),
            4 * (128 + 200 + 300),
            5,
        ),
        # It lacks its last newline, and no assertion states the size of its result.
        ("simple.log", None, "cuda", IMAGE, 2 * IMAGE, 4),
    ],
)
def test_a_real_trace_is_read(headroom, samples, name, select, target, inputs, peak, kernels):
    chosen = ["--select", select] if select else []
    document = headroom.json("inspect", samples / "torch-traces" / name, *chosen)
    metrics = document["metrics"]
    assert document["target"] == f"inductor-{target}"
    assert ("unverified" in headroom.err) == (target == "cuda")
    assert metrics["memory.always_live"] == inputs
    assert metrics["memory.allocated"] == inputs + peak
    assert metrics["graph.kernels"] == kernels
