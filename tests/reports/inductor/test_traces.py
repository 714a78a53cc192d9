"""The reader, on recorded traces. Each came with the profiler's measurement of the same step."""

import json
import re

import pytest
from other_compilers import TRACE_NAME, TRACES, trace

MEASURED = [
    (file.parent.name, name, figures["peak"])
    for file in sorted(TRACES.glob("*/measured.json"))
    for name, figures in json.loads(file.read_text()).items()
    if name.endswith(("infer", "train", "wide"))
]
EXACT = [each for each in MEASURED if not each[1].startswith("conv")]
CONVOLUTIONS = [each for each in MEASURED if each[1].startswith("conv")]
VERSIONS = ["2.7.1", "2.8.0", "2.13.0", "2.16.0"]


@pytest.mark.parametrize(("version", "name", "peak"), EXACT)
def test_the_peak_is_the_profilers(headroom, version, name, peak):
    metrics = headroom.metrics(headroom.write(TRACE_NAME, trace(name, version)))
    assert metrics["memory.peak_live"] - metrics["memory.always_live"] == peak
    categories = [value for key, value in metrics.items() if key.startswith("memory.category.")]
    assert sum(categories) == metrics["memory.allocated"] == metrics["memory.peak_live"]


@pytest.mark.parametrize(("version", "name", "peak"), CONVOLUTIONS)
def test_a_model_that_ends_in_a_convolution_lacks_only_its_workspace(headroom, version, name, peak):
    """The peak is inside a convolution, where oneDNN has a workspace that no trace describes.

    That was under 30 KiB where these were recorded, and the smallest activation has 96 KiB.
    """
    metrics = headroom.metrics(headroom.write(TRACE_NAME, trace(name, version)))
    assert 0 <= peak - (metrics["memory.peak_live"] - metrics["memory.always_live"]) < 30 * 1024
    first, last = (2 * 8 * 32 * 32 * 16 * 3 * 3 * channels for channels in (3, 16))
    assert metrics["work.flops"] == (2 * first + 3 * last if "train" in name else first + last)


@pytest.mark.parametrize("version", ["2.8.0", "2.16.0"])
def test_the_flops_are_those_of_each_choices_heaviest_branch(headroom, version):
    metrics = headroom.metrics(headroom.write(TRACE_NAME, trace("cond-infer", version)))
    assert metrics["work.flops"] == 2 * 256 * 128 * (128 + 2 * 512 + 2 * 768)


@pytest.mark.parametrize("version", VERSIONS)
def test_the_mlps_counts_are_those_worked_out_by_hand(headroom, version):
    file = headroom.write(TRACE_NAME, trace("mlp-train", version))
    metrics = headroom.metrics(file)
    assert metrics["memory.category.parameter"] == 3 * 4 * (2 * 128 * 512 + 512 + 3 * 128)
    assert metrics["memory.category.input"] == 256 * 128 * 4
    assert metrics["work.flops.f32"] == 3 * 2 * 3 * (2 * 256 * 128 * 512)
    assert metrics["graph.kernels"] == 7 + 6 + 9 + 12
    layers = headroom.json("inspect", file, "--by", "layer")["rows"]
    assert {"0", "1", "2"} <= {row["name"] for row in layers}


def test_recorded_traces_have_no_machines_paths():
    for file in TRACES.glob("*/*.xz"):
        text = trace(file.name.removesuffix(".log.xz"), file.parent.name)
        assert not re.search(rb"/(work|root|home|tmp)/", text), file


def replaying(headroom, name, version):
    headroom.write("recorded", trace(name, version).replace(b"/project", bytes(headroom.folder)))
    return ["sh", "-c", f"cp recorded $TORCH_TRACE/{TRACE_NAME}"]


@pytest.mark.parametrize("version", VERSIONS[1:])
@pytest.mark.parametrize(
    ("before", "change", "words"),
    [
        ("mlp-train", "wide", ["memory.allocated", "layers.1.up", "torch_programs.py:26"]),
        ("mlp-infer", "break", ["graph.breaks", "`print`", "torch_programs.py:40", "no gain"]),
        ("mlp-infer", "recompile", ["build.compiles", "expected 256, actual 300", "programs.py:"]),
    ],
)
def test_the_defaults_catch(headroom, version, before, change, words):
    headroom("add", "a.yaml", "--compiler", "inductor", "--", *replaying(headroom, before, version))
    headroom("run", "a.yaml")
    replaying(headroom, f"{before}-{change}", version)
    output = headroom("run", "a.yaml", status=1)
    assert headroom.statuses() == {"a": "fail"}
    assert [word for word in words if word not in output] == [], output


def test_every_result_says_what_it_leaves_out(headroom):
    command = replaying(headroom, "mlp-train", "2.16.0")
    outputs = [
        headroom("add", "a.yaml", "--compiler", "inductor", "--", *command),
        headroom("run", "a.yaml"),
        json.dumps(headroom.results()["a"]),
        headroom("inspect", "recorded"),
    ]
    for output in outputs:
        assert "leave out the optimiser and repeated calls of a block; `compiler: torch`" in output


def test_a_new_assertion_may_be_the_one_that_states_a_results_size(headroom):
    whole = trace("cnn-train", "2.16.0")
    renamed = whole.replace(b"assert_tensor_metadata(", b"guards.assert_layout(")
    assert renamed != whole
    expected = headroom.metrics(headroom.write(TRACE_NAME, whole))
    assert headroom.metrics(headroom.write(TRACE_NAME, renamed)) == expected


def without_size_assertions(text):
    return re.sub(rb"(?m)^\t +assert_(size_stride|tensor_metadata).*\n", b"", text)


def test_the_lowered_graph_gives_a_size_that_it_leaves_no_doubt_of(headroom):
    whole = trace("conv-infer", "2.16.0")
    expected = headroom.metrics(headroom.write(TRACE_NAME, whole))
    assert headroom.metrics(headroom.write(TRACE_NAME, without_size_assertions(whole))) == expected


def test_a_size_that_nothing_gives_is_an_error(headroom):
    file = headroom.write(TRACE_NAME, without_size_assertions(trace("cnn-infer", "2.16.0")))
    output = headroom("inspect", file, status=2)
    assert "size of a result of convolution" in output and "`size_asserts`" in output
    assert TRACE_NAME in output and "damaged" not in output


def test_a_graph_from_the_cache_is_named_as_the_cause_of_a_missing_type(headroom):
    unused = rb"(?m)^.*\] \{.{0,40}_post_grad_graph.*\n(\t.*\n)*"
    file = headroom.write(TRACE_NAME, re.sub(unused, b"", trace("cnn-infer")))
    output = headroom("inspect", file, status=2)
    assert "TORCHINDUCTOR_FX_GRAPH_CACHE=0" in output and "damaged" not in output


def test_a_last_newline_may_be_missing_only_after_a_whole_record(headroom):
    whole = trace("mlp-train", "2.16.0")
    expected = headroom.metrics(headroom.write(TRACE_NAME, whole))
    assert headroom.metrics(headroom.write(TRACE_NAME, whole[:-1])) == expected
    in_code = whole.index(b"\n", whole.rindex(b"def get_args"))
    for end in [-2, in_code]:
        output = headroom("inspect", headroom.write(TRACE_NAME, whole[:end]), status=2)
        assert "its last line is cut off" in output


def test_compilations_after_a_reset_are_kept_apart(headroom):
    """torch.compiler.reset() makes the numbers of functions and compilations start again."""
    first, second = trace("mlp-train", "2.16.0"), trace("cnn-infer", "2.16.0")
    expected = headroom.metrics(headroom.write(TRACE_NAME, first))
    assert headroom.metrics(headroom.write(TRACE_NAME, first + second)) == expected
    assert "of 2 reports" in headroom.err


def test_an_unknown_statement_is_an_error(headroom):
    changed = trace("mlp-infer").replace(b"= empty_strided_cpu(", b"= pooled_buffer(", 1)
    output = headroom("inspect", headroom.write(TRACE_NAME, changed), status=2)
    assert TRACE_NAME in output and "cannot follow" in output and "pooled_buffer" in output


def test_a_cut_trace_never_reads_as_a_smaller_model_in_silence(headroom):
    whole = trace("mlp-train")
    starts = [record.start() for record in re.finditer(rb"(?m)^V\d{4} ", whole)]
    for end in [*starts[-30:], len(whole) // 2]:
        file = headroom.write(TRACE_NAME, whole[:end])
        output = headroom("inspect", file, "--format", "json", status=None)
        if headroom.status != 0:
            assert headroom.status == 2 and TRACE_NAME in output
        elif json.loads(headroom.out)["metrics"]["graph.kernels"] != 34:
            # Cut between its two graphs, it is the trace of a script that calls no backward().
            assert "a backward pass that the build never ran" in output
