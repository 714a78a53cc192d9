"""Selection, statuses, baselines, and the commands around `run`."""

import codecs
import re
import shutil

import pytest
import yaml
from driving import ROOT
from xla_oracle import example_dump

MEASURED = "measure: {v: 'v=(\\d+)'}\n"


def test_exit_statuses(headroom):
    headroom.shell_case("passes", "true")
    headroom.shell_case("skips", "false", "requires: {programs: [no-such-program]}")
    headroom.shell_case("xfails", "echo v=2", MEASURED + "xfail: known\nexpect: {log.v: 1}")
    headroom("run", ".")
    headroom("run", ".", "--fail-on-skip", status=1)
    headroom.shell_case("xpasses", "echo v=1", MEASURED + "xfail: known\nexpect: {log.v: 1}")
    headroom("run", ".", status=1)
    headroom.shell_case("errs", "false")
    headroom("run", ".", status=3)
    assert headroom.statuses() == {
        "passes": "pass",
        "skips": "skip",
        "xfails": "xfail",
        "xpasses": "xpass",
        "errs": "error",
    }
    assert "no case is selected" in headroom("run", ".", "--tag", "none", status=2)
    for arguments in (
        ["run", "gone.yaml"],
        ["run", ".", "--bogus"],
        ["run", ".", "-j0"],
        ["rnu"],
        [],
    ):
        headroom(*arguments, status=2)


def test_a_gain_must_be_accepted_or_allowed(headroom):
    headroom.shell_case("a", "echo v=${V}", MEASURED + "expect: {log.v: {within: 1}}")
    assert "accept" in headroom("run", ".", env={"V": "10"}, status=1)
    headroom("accept", "a")
    assert "To keep the gain" in headroom("run", ".", env={"V": "5"}, status=1)
    headroom("run", ".", "--allow-improved", env={"V": "5"})
    assert headroom.statuses() == {"a": "improved"}
    baseline = yaml.safe_load((headroom.folder / "a.baseline.yaml").read_text())
    assert baseline == {"format_version": 2, "cases": {"a": {"none": {"metrics": {"log.v": 10}}}}}


def test_accept_takes_a_ci_artefact_from_another_checkout(headroom):
    headroom.shell_case("ci/suite/a", "echo v=3", MEASURED + "expect: {log.v: {within: 0}}")
    headroom("run", headroom.folder / "ci/suite", "--out", "artefact", status=1)
    shutil.copytree(headroom.folder / "ci/suite", headroom.folder / "mine/suite")
    headroom("accept", "--from", "../artefact/results.json", cwd=headroom.folder / "mine")
    assert not (headroom.folder / "ci/suite/a.baseline.yaml").exists()
    headroom("run", "mine")


def test_accept_refuses_what_was_not_measured(headroom):
    assert "no result here" in headroom("accept", status=2)
    headroom.shell_case("model", "false")
    headroom("run", ".", status=3)
    assert "it ended as error" in headroom("accept", "model", status=2)
    assert "did you mean 'model'" in headroom("accept", "modle", status=2)
    assert not list(headroom.folder.glob("*.baseline.yaml"))


def test_unused_baseline_entries_are_warned_of_and_pruned(headroom):
    headroom.shell_case("a", "true", "matrix: {n: [1, 2, 3]}")
    headroom("run", ".")
    headroom("accept")
    headroom.shell_case("a", "true", "matrix: {n: [1, 2]}")
    assert "no case uses the baseline of a/n=3" in headroom("run", ".", "--filter", "*1")
    assert "a/n=3 is left out" in headroom("report")
    assert "a/n=3: removed" in headroom("accept", "--prune")
    assert list(yaml.safe_load((headroom.folder / "a.baseline.yaml").read_text())["cases"]) == [
        "a/n=1",
        "a/n=2",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("format_version: 3\n", "upgrade"),
        ("<<<<<<< HEAD\n", "merge conflict"),
        ("format_version: 1\ncases: {a: {none: {metrics: {log.v: .nan}}}}", "damaged"),
    ],
)
def test_a_baseline_that_cannot_be_read_is_refused_and_kept(headroom, text, cause):
    headroom.shell_case("a", "true")
    headroom("run", ".")
    baseline = headroom.write("a.baseline.yaml", text)
    assert cause in headroom("accept", status=2) and cause in headroom("run", ".", status=2)
    assert baseline.read_text() == text


def test_a_move_of_the_default_module_or_compiler_is_said(headroom):
    shutil.copytree(example_dump("histograms in order"), headroom.folder / "r")
    headroom.write("r/compiler-version", "one")
    headroom.write("a.yaml", "report: r\nexpect: {memory.allocated: 1 GiB}")
    headroom("run", "a.yaml")
    headroom("accept")
    shutil.copytree(example_dump("bert"), headroom.folder / "r", dirs_exist_ok=True)
    headroom.write("r/compiler-version", "two")
    output = headroom("run", "a.yaml", status=1)
    assert "the default selection moved to the module jit_infer" in output
    assert "the compiler version differs from the baseline's: two, was one" in output


def test_a_broken_budget_or_capacity_shows_the_largest_contributors(headroom):
    headroom.write(
        "a.yaml",
        f"report: {example_dump('bert')}\ncapacity: 50 MiB\nexpect: {{memory.category.temp: 1 MiB}}",
    )
    output = headroom("run", "a.yaml", status=1)
    assert "out of memory" in output and re.search(
        r"largest at peak +f32\[4096,384\]  weights\['words'\]", output
    )
    headroom.write(
        "a.yaml",
        f"report: {example_dump('bert')}\nexpect: {{memory.used: 1, memory.category.tmp: 1}}",
    )
    output = headroom("run", "a.yaml", status=3)
    assert (
        "xla reports do not have it" in output and "did you mean 'memory.category.temp'" in output
    )


def test_failed_reruns_only_what_failed_and_dry_run_runs_nothing(headroom):
    headroom.shell_case(
        "a", "echo {n} >> ran; test {n} = 1 || test -e fixed", "matrix: {n: [1, 2]}"
    )
    assert "command: sh -c 'echo 2" in headroom("run", ".", "--dry-run")
    assert not (headroom.folder / ".headroom").exists()
    headroom("run", ".", status=3)
    headroom.write("fixed", "")
    headroom("run", "--failed")
    assert (headroom.folder / "ran").read_text().split() == ["1", "2", "2"]


def test_report_is_not_turned_green_by_a_skip_or_an_invalid_file(headroom):
    suite = headroom.shell_case("a", "exit ${CODE}", "requires: {env: [CODE]}")
    headroom("run", "a.yaml", "--out", "ran", env={"CODE": "1"}, status=3)
    headroom("run", "a.yaml", "--out", "skipped")
    headroom("report", "ran", "skipped", status=3)
    headroom("run", "a.yaml", env={"CODE": "0"})
    suite.write_text(suite.read_text() + "\nbogus: 1")
    assert "unknown key 'bogus'" in headroom("report", status=3)


def test_a_linked_folder_is_part_of_the_suite(headroom):
    headroom.shell_case("suite/a", "true")
    headroom.shell_case("elsewhere/b", "true")
    (headroom.folder / "suite/link").symlink_to("../elsewhere")
    (headroom.folder / "elsewhere/back").symlink_to("../suite")
    headroom("list", "suite")
    assert headroom.out.split() == ["a", "b"]


@pytest.mark.thorough
def test_any_run_of_several_may_be_the_one_that_does_not_fit(headroom):
    dumps = [example_dump("gpt without donation"), example_dump("gpt")]
    script = 'mkdir once && from={} || from={}; cp $from/*.pb "$HEADROOM_REPORT_DIR"'.format(*dumps)
    headroom.shell_case("a", script, "capacity: 105 MiB", compiler="xla", build="runs: 2")
    assert "out of memory" in headroom("run", "a.yaml", status=1)


def test_shards_are_reported_as_one_run(headroom):
    headroom.shell_case("a", "test {n} != 3", "matrix: {n: [1, 2, 3, 4, 5]}")
    for shard in (1, 2, 3):
        headroom("run", "a.yaml", "--shard", f"{shard}/3", "--out", f"s{shard}", status=None)
    assert "shard 2/3 is in none" in headroom("report", "s1", "s3", "--out", "all", status=2)
    shutil.rmtree(headroom.folder / "s2/cases")
    assert "1 in error, 4 passed" in headroom("report", "s1", "s2", "s3", "--out", "all", status=3)
    assert len(headroom.results("all")) == 5


@pytest.mark.parametrize(("keep", "left"), [("all", 2), ("failed", 1), ("none", 0)])
def test_keep_bounds_the_reports_on_disk(headroom, keep, left):
    headroom.shell_case("a", 'touch "$HEADROOM_REPORT_DIR/big"; exit {n}', "matrix: {n: [0, 1]}")
    headroom("run", "a.yaml", "--keep", keep, status=3)
    assert len(list(headroom.folder.rglob("big"))) == left
    assert len(list(headroom.folder.rglob("build.log"))) == 2


def test_files_as_people_save_them_give_the_same_cases(headroom):
    text = (ROOT / "expectations/gpt.yaml").read_text() + "name: modèle\n"
    headroom.write("gpt.yaml", text)
    clean = headroom("run", "gpt.yaml", "--dry-run")
    windows = text.replace("\n", "\r\n")
    forms = [
        windows.encode(),
        codecs.BOM_UTF8 + windows.encode(),
        windows.encode("utf-16"),
        text.encode("utf-16-be"),
        text.replace(": ", ":\t").encode(),
    ]
    for index, form in enumerate(forms):
        headroom.write(f"d [{index};]/gpt.YML", form)
        assert headroom("run", f"d [{index};]", "--dry-run") == clean
    assert "above the limit of 4194304" in headroom(
        "list", headroom.write("big.yaml", "#" * (5 << 20)), status=2
    )


def test_every_command_has_an_example(headroom):
    commands = re.findall(r"^  ([a-z]+) {2,}", headroom("--help").split("ubcommands:")[-1], re.M)
    assert len(commands) == 15
    for command in commands:
        assert f"headroom {command} " in headroom(command, "--help").split("Example:")[1]
    assert re.fullmatch(r"headroom \d+\.\d+\.\d+\n", headroom("--version"))
