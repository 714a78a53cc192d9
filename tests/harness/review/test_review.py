"""`report` and `run --failed` hold stored results against today's files."""

import shutil
import xml.etree.ElementTree as ET

import pytest
from driving import wait_until
from xla_oracle import example_dump


def logging_case(headroom, name, script, rule=5, rest=""):
    return headroom.shell_case(
        name, script, f"measure: {{v: 'v=(\\d+)'}}\nexpect: {{log.v: {rule}}}\n{rest}"
    )


def junit_errors(headroom, out=".headroom"):
    root = ET.parse(headroom.folder / out / "junit.xml").getroot()
    return {
        case.get("name"): error.get("message")
        for case in root.iter("testcase")
        for error in case.iter("error")
    }


def test_a_killed_run_leaves_no_old_pass_standing(headroom):
    logging_case(headroom, "e/a", "touch ../began; sleep $S; echo v=1")
    logging_case(headroom, "e/b", "echo v=$V")
    headroom("run", "e", env={"S": "0", "V": "1"})
    (headroom.folder / "began").unlink()
    with headroom.start("run", "e", env={"S": "600", "V": "9"}) as run:
        wait_until((headroom.folder / "began").exists)
        run.kill()
    headroom("run", "e", "--case", "a", env={"S": "0", "V": "9"})
    headroom("report", status=3)
    assert junit_errors(headroom) == {"b": "the run ended before this case did"}
    headroom("run", "--failed", env={"S": "0", "V": "9"}, status=1)
    assert headroom.statuses() == {"b": "fail"}


def test_budgets_baselines_and_excuses_are_judged_afresh(headroom):
    logging_case(headroom, "a", "echo v=3")
    headroom("run", "a.yaml")
    for rule, rest, status in [
        (1, "", "fail"),
        (1, "xfail: known", "xfail"),
        (1, "skip: later", "skip"),
        ("{within: 0}", "", "fail"),
    ]:
        logging_case(headroom, "a", "echo v=3", rule, rest)
        headroom("report", status=int(status == "fail"))
        assert headroom.statuses() == {"a": status}
    headroom("accept")
    headroom("report")


def test_a_capacity_is_judged_afresh_and_an_unmeasured_metric_asks_for_a_run(headroom):
    start = f"report: {example_dump('bert')}\n"
    headroom.write("a.yaml", start + "capacity: 1 MiB")
    headroom("run", "a.yaml", status=1)
    assert not [name for name in headroom.results()["a"]["metrics"] if "accuracy" in name]
    headroom.write("a.yaml", start + "capacity: 1 GiB")
    headroom("report")
    metrics = headroom.results()["a"]["metrics"]
    assert metrics["memory.headroom"] == 2**30 - metrics["memory.allocated"]
    headroom.write("a.yaml", start + "expect: {accuracy.peak_error: 2%}")
    assert "did not ask for it when it was built" in headroom("report", status=3)
    headroom("run", "--failed")


def test_a_comparison_follows_its_cases_latest_results(headroom):
    compare = (
        "matrix: {d: [a, b]}\ncompare: [{name: c, metric: log.v, smaller: {d: a}, larger: {d: b}}]"
    )
    logging_case(headroom, "m", "echo v=$V{d}", 100, compare)
    headroom("run", "m.yaml", env={"Va": "1", "Vb": "2"})
    headroom("run", "m.yaml", "--case", "m/d=a", env={"Va": "50"})
    assert "50 in m/d=a, 2 in m/d=b" in headroom("report", status=1)


@pytest.mark.parametrize(
    ("edit", "name", "cause"),
    [
        (lambda h: h.write("e/b.sh", "echo v=9"), "b", "e/b.sh has changed since it was built"),
        (lambda h: (h.folder / "e/b.sh").unlink(), "b", "e/b.sh has changed"),
        (lambda h: logging_case(h, "e/b", "echo v=9"), "b", "builds or measures it in another way"),
        (lambda h: logging_case(h, "e/new", "echo v=9"), "new", "this case has not run"),
        (lambda h: logging_case(h, "e/skipped", "echo v=9"), "skipped", "no longer is"),
        (lambda h: h.write("e/new.yaml", "tpyo: 1"), "e/new.yaml", "unknown key 'tpyo'"),
        (lambda h: (h.folder / "e/b.yaml").unlink(), "b", "e/b.yaml is gone"),
        (lambda h: (h.folder / "e").rename(h.folder / "f"), "b", "e/b.yaml is gone"),
        (lambda h: shutil.rmtree(next(h.folder.glob(".headroom/cases/b-*"))), "b", "has not run"),
    ],
)
def test_what_is_out_of_date_missing_or_new_is_an_error(headroom, edit, name, cause):
    logging_case(headroom, "e/a", "echo v=1")
    logging_case(headroom, "e/b", "sh b.sh")
    logging_case(headroom, "e/skipped", "echo v=9", rest="skip: later")
    headroom.write("e/b.sh", "echo v=1")
    headroom("run", "e")
    edit(headroom)
    headroom("report", status=3)
    assert cause in junit_errors(headroom)[name]
    assert "no case is selected" not in headroom("run", "--failed", status=None)
    assert (headroom.status == 0) == (cause == "has not run")


def test_a_later_run_forgets_what_is_gone(headroom):
    logging_case(headroom, "e/a", "echo v=1")
    gone = logging_case(headroom, "e/b", "echo v=9")
    headroom("run", "e", status=1)
    gone.unlink()
    assert "is gone" in headroom("run", "e", "--failed", status=2)
    headroom("run", "e")
    assert "b is left out" in headroom("report")


def test_a_run_that_stops_at_an_invalid_file_says_so_in_its_outputs(headroom):
    logging_case(headroom, "e/a", "echo v=1")
    headroom("run", "e")
    broken = headroom.write("e/b.yaml", "tpyo: 1")
    headroom("run", "e", status=2)
    assert list(junit_errors(headroom)) == ["e/b.yaml", "a"]
    broken.unlink()
    headroom("report", status=3)


def test_namesakes_in_two_files_do_not_replace_each_other(headroom):
    logging_case(headroom, "big/model", "echo v=$V")
    logging_case(headroom, "small/model", "echo v=1")
    headroom("run", "big", env={"V": "9"}, status=1)
    headroom("run", "small")
    assert "1 failed, 1 passed" in headroom("report", status=1)
    headroom("run", "--failed", env={"V": "1"})
    assert "2 passed" in headroom("report")


@pytest.mark.parametrize("kept", [[1, 3], [1]])
def test_a_missing_shard_is_an_error_even_in_bare_results_files(headroom, kept):
    logging_case(headroom, "e/a", "echo v=1", rest="matrix: {n: [1, 2, 3]}")
    for part in kept:
        headroom("run", "e", "--shard", f"{part}/3", "--out", f"s{part}")
        headroom.write(
            f"art/{part}/results.json", (headroom.folder / f"s{part}/results.json").read_text()
        )
    headroom("report", *(f"art/{part}" for part in kept), "--out", "r", status=2)
    assert "2/3" in junit_errors(headroom, "r")["shards"]
    headroom("report", "r", status=2)


def test_a_missing_folder_replaces_an_earlier_green_report(headroom):
    logging_case(headroom, "a", "echo v=1")
    headroom("run", "a.yaml", "--out", "one")
    headroom("report", "one", "--out", "all")
    headroom("report", "one", "two", "--out", "all", status=2)
    assert "no result here" in junit_errors(headroom, "all")["two"]


def test_results_are_judged_in_another_checkout_and_stand_without_one(headroom):
    logging_case(headroom, "ci/e/a", "sh a.sh")
    headroom.write("ci/e/a.sh", "echo v=3")
    headroom("run", "e", "--out", "shard", cwd=headroom.folder / "ci")
    shutil.copytree(headroom.folder / "ci/shard", headroom.folder / "job/download")
    shutil.move(headroom.folder / "ci/e", headroom.folder / "e")
    job = {"cwd": headroom.folder / "job"}
    assert "taken as they were stored" in headroom("report", "download", **job)
    shutil.move(headroom.folder / "e", headroom.folder / "job/e")
    assert "warning" not in headroom("report", "download", **job)
    headroom.write("job/e/a.sh", "echo v=9")
    assert "a.sh has changed" in headroom("report", "download", status=3, **job)


def test_a_project_that_moves_keeps_its_results(headroom):
    logging_case(headroom, "old/e/a", "echo v=3", "{within: 0}")
    headroom("run", "e", cwd=headroom.folder / "old", status=1)
    moved = {"cwd": (headroom.folder / "old").rename(headroom.folder / "new")}
    headroom("accept", **moved)
    assert "1 passed" in headroom("report", **moved)


def test_a_new_dump_puts_the_result_of_a_stored_report_out_of_date(headroom):
    shutil.copytree(example_dump("histograms in order"), headroom.folder / "r")
    headroom.write("a.yaml", "report: r\nexpect: {memory.allocated: 1 GiB}")
    headroom("run", "a.yaml")
    headroom("report")
    shutil.copytree(example_dump("bert"), headroom.folder / "r/more")
    assert "r has changed" in headroom("report", status=3)
