"""Real regressions, in real JAX builds, turn a green case red and say why."""

import re
import shutil

import pytest
from driving import MIB, MODELS, ROOT
from xla_oracle import SCHEDULER


@pytest.fixture
def examples(headroom):
    shutil.copytree(ROOT / "expectations", headroom.folder, dirs_exist_ok=True)
    return headroom


def change(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def run_gpt(headroom, status):
    output = headroom("run", "gpt.yaml", "--case", "gpt/donate=on", status=status)
    return output, {
        each["metric"]: each for each in headroom.results()["gpt/donate=on"]["findings"]
    }


def test_a_lost_donation_breaks_a_budget_that_accept_cannot_mend(examples):
    change(examples.folder / "gpt.yaml", "--donate {donate}", "--donate off")
    output, findings = run_gpt(examples, 1)
    assert findings["memory.aliased"]["value"] == 0
    assert re.search(r"memory.aliased  0 B, below the min of [\d.]+ MiB", output)
    assert "still fails" in examples("accept", "gpt/donate=on")
    assert {each["kind"] for each in run_gpt(examples, 1)[1].values()} == {"budget"}


def test_a_captured_constant_is_named_with_its_source_line(examples):
    change(examples.folder / "gpt.yaml", "--donate {donate}", "--capture-table")
    output, findings = run_gpt(examples, 1)
    assert findings["memory.category.constant"]["value"] >= 4 * MIB
    assert re.search(r"memory.allocated  [\d.]+ MiB, baseline [\d.]+ MiB: \+", output)
    assert re.search(r"new at peak +f32\[4096,256\].*\+4.0 MiB +models/gpt.py:\d+", output)


def test_the_scheduler_flag_is_caught_and_accept_turns_it_green(headroom):
    headroom.write(
        "h.yaml",
        f"compiler: xla\nbuild: {{command: python {MODELS}/histograms.py}}\nexpect: {{memory.category.temp: {{within: 1%}}}}",
    )
    before, after = (
        {"XLA_FLAGS": f"{SCHEDULER}={value}", "JAX_PLATFORMS": "cpu"} for value in ("false", "true")
    )
    headroom("run", "h.yaml", env=before, status=1)
    headroom("accept")
    output = headroom("run", "h.yaml", env=after, status=1)
    assert re.search(r"memory.category.temp  14.1 MiB, baseline 790.\d KiB", output)
    assert "the option xla_cpu_enable_concurrency_optimized_scheduler differs" in output
    assert "790.2 KiB -> 14.1 MiB" in headroom(
        *re.search(r"intended: headroom (.*)", output)[1].split()
    )
    headroom("run", "h.yaml", env=after)


def test_a_wider_layer_comes_first_and_an_unchanged_rebuild_changes_nothing(examples):
    baseline = examples.folder / "gpt.baseline.yaml"

    def build(name, status):
        output = run_gpt(examples, status)[0]
        shutil.copytree(
            examples.folder / examples.results()["gpt/donate=on"]["report"], examples.folder / name
        )
        return output

    build("old", 0)
    examples("accept")
    text = baseline.read_text()
    assert str(examples.folder) not in text and "build.seconds" not in text
    baseline.write_text(re.sub(r"memory.allocated: \d+", "memory.allocated: 1", text))
    build("same", 1)
    examples("accept")
    assert baseline.read_text().split("gpt/donate=on")[1] == text.split("gpt/donate=on")[1]
    for by in ("category", "layer", "operation", "variable", "tile", "step"):
        assert examples.json("diff", "old", "same", "--by", by)["rows"] == []

    change(examples.folder / "gpt.yaml", "--donate {donate}", "--hidden 1024,1024,2048,1024")
    assert build("new", 1).split("by layer")[1].split()[:2] == ["layer", "2"]
    assert examples.json("diff", "old", "new", "--by", "layer")["rows"][0]["name"] == "2"
    for by in ("category", "layer", "operation", "variable", "tile"):
        document = examples.json("diff", "old", "new", "--by", by)
        changes = [row["after"] - row["before"] for row in document["rows"]]
        assert sum(changes) == document["total"]["after"] - document["total"]["before"] > 0
        assert changes == sorted(changes, key=abs, reverse=True)


def test_a_build_that_compiles_nothing_is_an_error_even_after_one_that_did(headroom):
    script = f"test -e once || exec python {MODELS}/bert.py --last 0"
    headroom.shell_case("m", script, compiler="xla")
    headroom("run", "m.yaml", "--out", "out with 'quotes\"", env={"JAX_PLATFORMS": "cpu"})
    headroom.write("once", "")
    output = headroom("run", "m.yaml", "--out", "out with 'quotes\"", status=3)
    assert "wrote no report" in output and "compilation cache" in output
