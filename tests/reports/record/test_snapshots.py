"""PyTorch's memory snapshots, as real GPUs and as builds leave them."""

import collections
import pickle
import resource
import subprocess
import sys

import pytest
from driving import MIB
from torch_snapshots import recorded_snapshot


@pytest.mark.parametrize(
    ("name", "requested", "reserved"),
    [
        ("attention", 3_249_143_816, 3_781_165_056),
        ("decomfl", 1_783_664_516, 1_897_922_560),
        ("late-start", 12_426_629_128, 12_660_506_624),
    ],
)
def test_a_real_gpus_snapshot_gives_its_peaks(headroom, samples, name, requested, reserved):
    metrics = headroom.metrics(samples / f"torch-snapshots/{name}.pickle")
    assert (metrics["memory.requested"], metrics["memory.reserved"]) == (requested, reserved)
    assert requested <= metrics["memory.allocated"] <= metrics["memory.process"] <= reserved
    roles = [value for key, value in metrics.items() if key.startswith("memory.role.")]
    assert sum(roles) == metrics["memory.process"]
    assert ("starts after the first allocations" in headroom.err) == (name == "late-start")


@pytest.mark.parametrize("name", ["attention", "decomfl", "late-start"])
def test_the_blocks_that_are_left_have_the_sizes_that_the_allocator_states(headroom, samples, name):
    file = samples / f"torch-snapshots/{name}.pickle"
    segments = pickle.loads(file.read_bytes())["segments"]
    blocks = [block for segment in segments for block in segment["blocks"]]
    left = collections.Counter(b["size"] for b in blocks if b["state"] == "active_allocated")
    last = headroom.metrics(file)["graph.steps"] - 1
    rows = headroom.json("inspect", file, "--by", "variable", "--step", last)["rows"]
    # A row may stand for several equal blocks, and a few are freed after the last allocation.
    assert not left - collections.Counter(row["bytes"] for row in rows)


def test_diff_and_a_stored_report(headroom, samples):
    attention, other = (
        samples / f"torch-snapshots/{name}.pickle" for name in ("attention", "decomfl")
    )
    change = headroom.json("diff", attention, other, "--by", "role")
    assert (
        sum(row["change"] for row in change["rows"])
        == change["total"]["after"] - change["total"]["before"]
    )
    assert headroom.metrics(attention)["memory.allocated"] / MIB == pytest.approx(3098.63, abs=0.01)
    headroom.write("a.yaml", f"report: {attention}\ncapacity: 3 GiB")
    assert "out of memory: the device needs 3.5 GiB" in headroom("run", "a.yaml", status=1)


class Touches:
    def __reduce__(self):
        return open, ("touched", "w")


@pytest.mark.parametrize("protocol", [2, 4, 5])
@pytest.mark.parametrize(
    ("value", "named"),
    [(Touches(), "io.open"), (collections.OrderedDict(), "collections.OrderedDict")],
)
def test_a_pickle_that_names_anything_is_refused(headroom, protocol, value, named):
    headroom.write("a.pickle", pickle.dumps({"segments": [], "more": value}, protocol))
    said = headroom("inspect", "a.pickle", status=2)
    assert "a.pickle: cannot read it as a memory snapshot" in said
    assert f"{named}, and a snapshot is plain data" in said
    assert not (headroom.folder / "touched").exists()


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "it is no pickle"),
        (pickle.dumps({"segments": []}, 0), "it is no pickle of protocol 2 or later"),
        (pickle.dumps([1, 2]), "has no `segments`"),
        (pickle.dumps({"segments": [{"address": "x"}]}), "text where a snapshot has an integer"),
        (pickle.dumps({"segments": [{"total_size": -1}]}), "a size is -1"),
        (pickle.dumps({"segments": [{}] * 9})[:-5], "it is cut off"),
        (pickle.dumps({"segments": [], "headroom": {"format_version": 2}}), "a newer Headroom"),
    ],
)
def test_any_other_pickle_says_what_it_lacks(headroom, contents, cause):
    assert cause in headroom("inspect", headroom.write("a.pickle", contents), status=2)


@pytest.mark.parametrize(
    ("piece", "times", "cause"),
    [
        # Each is an event of its own, whose words are in the pickle's memo.
        (b"}\x94h\x00h\x01sa", 4_000_001, "the number of allocations is 4000001"),
        (b"]", 100_000_000, "the number of values in one batch"),
    ],
    ids=["allocations", "values"],
)
def test_a_snapshot_past_its_limit_is_refused_in_little_memory(headroom, piece, times, cause):
    start = b"\x80\x04\x8c\x06action\x94\x8c\x05alloc\x94}\x8c\x0ddevice_traces]]"
    file = headroom.write("a.pickle", start + piece * times + b"as.")

    def cap_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (300 * MIB, 300 * MIB))

    assert cause in headroom("inspect", file, status=2, preexec_fn=cap_memory)


@pytest.mark.thorough
def test_a_builds_snapshot_opens_in_pytorchs_viewer_and_needs_no_counter(headroom):
    file = headroom.write("own.pickle", recorded_snapshot())
    viewer = [sys.executable, "-m", "torch.cuda._memory_viz"]
    assert "total_allocated" in subprocess.check_output([*viewer, "stats", file], text=True)
    subprocess.run([*viewer, "trace_plot", file, "-o", headroom.folder / "plot.html"], check=True)
    # Without the allocator's own count of its peak, the replay gives the same one.
    plain = pickle.loads(file.read_bytes())
    counted = plain.pop("headroom")["peaks"][0]
    assert (
        headroom.metrics(headroom.write("plain.pickle", pickle.dumps(plain)))["memory.allocated"]
        == counted
    )
