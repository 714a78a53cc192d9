"""A stored result takes the place of a build only while all that the build read is the same."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from driving import Headroom
from xla_oracle import example_dump

LOGGED = "measure: {v: 'v=(\\d+)'}\nexpect: {log.v: 50}\n"


@pytest.fixture
def project(tmp_path):
    """A project with room beside it for files that are outside it."""
    (tmp_path / "project").mkdir()
    return Headroom(tmp_path / "project")


def shell(project, script):
    subprocess.run(["sh", "-ec", script], cwd=project.folder, check=True)


def is_reused(project, *arguments, **more):
    """By both flags that reuse results, which must agree."""
    reused = not project("run", "--incremental", "--dry-run", *arguments, **more)
    project("run", "--failed", "--dry-run", *arguments, status=2 if reused else 0, **more)
    return reused


def python(code):
    return f'{sys.executable} -SB -c "import glob, os, pathlib; {code}"'


def assert_rebuilt_after(project, change, **more):
    assert "out of date" not in project("run", "a.yaml", **more)
    assert is_reused(project, **more)
    shell(project, change)
    assert not is_reused(project, **more)
    project("run", "--incremental", **more)
    assert is_reused(project, **more)


@pytest.mark.parametrize(("before", "after"), [("1", "2"), (None, "2"), ("1", None), ("", None)])
def test_any_variable_counts_but_not_for_report_and_accept(project, before, after):
    project.write("b.sh", 'name=RO; eval "echo v=\\${${name}WS:-1}"')
    project.shell_case("a", "sh b.sh", LOGGED)
    before, after = ({} if value is None else {"ROWS": value} for value in (before, after))
    project("run", "a.yaml", env=before)
    assert is_reused(project, env=before) and not is_reused(project, env=after)
    project("report", env=after)
    assert "is not accepted" not in project("accept", env=after)


def test_a_new_terminal_or_ci_job_counts_only_for_a_script_that_mentions_it(project):
    names = "_ OLDPWD PWD SHLVL TERM TMUX_PANE SSH_CONNECTION GITHUB_RUN_ID CI_JOB_ID BUILD_NUMBER"
    project.write("b.sh", 'echo v=1 "$COLUMNS"')
    project.shell_case("a", "sh b.sh $GITHUB_REF_NAME", LOGGED)
    project("run", "a.yaml", env=dict.fromkeys(names.split(), "1"))
    assert is_reused(project, env=dict.fromkeys(names.split(), "2"))
    for name in ("COLUMNS", "GITHUB_REF_NAME", "CI_ROWS"):
        assert not is_reused(project, env={name: "another"})


def test_no_inherited_value_is_stored_nor_a_digest_of_one_alone(project):
    env = {"PASSWORD": "correct-horse", "PIN": "1234"}
    project.shell_case("a", '[ -e "../$PASSWORD/x" ]; echo v=1', LOGGED)
    project("run", "a.yaml", env=env)
    stored = b"".join(path.read_bytes() for path in project.folder.rglob("*") if path.is_file())
    assert b"correct-horse" not in stored and b"PIN" not in stored
    assert_rebuilt_after(project, "mkdir ../correct-horse; touch ../correct-horse/x", env=env)


@pytest.mark.parametrize(
    ("script", "change"),
    [
        ("set -- data/*.txt", "touch data/c.txt"),
        ("ls data | wc -l", "touch data/no_ending"),
        ("ls data", "rm data/a.txt"),
        ("ls data", "mv data/a.txt data/c.txt"),
        ("ls data", "mkdir data/more"),
        ("ls data", "touch data/sizes.baseline.json"),
        ("ls data", "rm data/a.txt; mkdir data/a.txt"),
        ("find . -name '*.bin'", "touch data/deep/x.bin"),
        ("set -- ../outside/*", "touch ../outside/new"),
        ("set -- absent/*", "mkdir absent; touch absent/x"),
        ("set -- ../absent/*", "mkdir ../absent; touch ../absent/x"),
        ("mkdir -p data; ls data", "touch data/c.txt"),
        ("mkdir -p made; ls made; touch made/own", "touch made/x"),
        (python("glob.glob('*.txt')"), "touch beside_the_modules.txt"),
        (python("list(os.walk('data'))"), "mkdir data/deep/deeper"),
        (python("os.listdir(os.open('data', os.O_RDONLY))"), "touch data/c"),
        (python("list(pathlib.Path('../outside').iterdir())"), "rm ../outside/f"),
        ("[ -s ../outside/f ]", ": > ../outside/f"),
        ("[ -e ../outside/flag ]", "touch ../outside/flag"),
        ("stat -c %s ../outside/f", "echo 22 > ../outside/f"),
        ("ls -lt data", "touch -d tomorrow data/b.txt"),
        ("readlink ../current", "ln -sfn twin ../current"),
        (python("os.chdir('../current'); open('f')"), "ln -sfn twin ../current"),
        ("[ -e flag ]", "touch flag"),
        ("[ -d data/deep ]", "rmdir data/deep"),
        ("[ -d absent ]", "mkdir absent"),
        ("[ -x data/a.txt ]", "chmod +x data/a.txt"),
        ("[ data/a.txt -nt data/b.txt ]", "touch -d tomorrow data/a.txt"),
        ("cat ../current/f", "ln -sfn twin ../current"),
        ("cat ../current/../outside/f", "ln -sfn project/data ../current"),
        ("cat /proc/self/cwd/data/a.txt", "echo 2 > data/a.txt"),
        ("cat ../my_cache/f", "echo 2 > ../my_cache/f"),
        ("cat .cache/f", "echo 2 > .cache/f"),
        ("cat .git/HEAD", "echo 2 > .git/HEAD"),
        ("echo more >> notes; cat notes", "echo 2 > notes"),
        ("[ -f state ] && cat state; echo 1 > state", "echo 22 > state"),
        ("mv queued taken", "echo 2 > queued"),
    ],
)
def test_a_change_to_anything_that_the_build_saw(project, script, change):
    for name in ["data/a.txt", "data/b.txt", ".cache/f", ".git/HEAD", "notes", "queued"]:
        project.write(name, "1")
    for name in ("outside", "twin", "my_cache"):
        project.write(f"../{name}/f", "1")
    shell(project, "mkdir data/deep; ln -s outside ../current")
    # In a script of its own, since a file that the command names is an input in any case.
    project.write("b.sh", f"{script}\necho v=1")
    project.shell_case("a", "sh b.sh", LOGGED)
    assert_rebuilt_after(project, change)


@pytest.mark.parametrize("parent", ["/dev/shm", None])
def test_a_file_in_shared_memory_or_under_tmpdir(project, parent):
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        Path(folder, "rows").write_text("v=1")
        project.shell_case("a", 'cat "$TMPDIR/rows"; rm "$(mktemp)"', LOGGED)
        assert_rebuilt_after(project, f"echo v=2 > {folder}/rows", env={"TMPDIR": folder})


def test_a_long_listing(project):
    shell(project, "mkdir data; cd data; seq 5000 | xargs touch")
    project.shell_case("a", "set -- data/*; echo > data/own; echo v=1", LOGGED)
    assert_rebuilt_after(project, "mv data/17 data/seventeen")
    assert len(json.dumps(project.results()["a"]["listings"])) < 100


def test_a_large_file_that_is_edited_and_given_its_old_date(project):
    shell(project, "truncate -s 17M large; touch -d 2020-01-01 large")
    project.shell_case("a", "head -c1 large; echo v=1", LOGGED)
    assert_rebuilt_after(project, "echo 1<> large; touch -d 2020-01-01 large")


def test_a_directory_that_is_a_link(project):
    shell(project, "mkdir one two; echo v=1 > one/f; echo v=2 > two/f; ln -s one current")
    project.shell_case("a", "cat f", LOGGED, build="directory: current")
    assert_rebuilt_after(project, "ln -sfn two current")


@pytest.mark.parametrize("change", ["cp late/tool early", "touch -d tomorrow interpreter"])
def test_a_program_earlier_on_the_path_and_a_scripts_interpreter(project, change):
    interpreter = shutil.copy("/bin/sh", project.folder / "interpreter")
    project.write("late/tool", f"#!{interpreter}\necho v=1").chmod(0o755)
    (project.folder / "early").mkdir()
    project.write("a.yaml", f"compiler: none\nbuild: {{command: tool}}\n{LOGGED}")
    path = f"{project.folder}/early:{project.folder}/late:{os.environ['PATH']}"
    assert_rebuilt_after(project, change, env={"PATH": path})


@pytest.mark.parametrize("edited", ["tool/sizes.py", "tool/new.py", "shadow.py"])
def test_an_edit_among_installed_packages(project, edited):
    packages = "../env/lib/python3.0/site-packages"
    project.write(f"{packages}/tool/__init__.py", "from . import sizes")
    project.write(f"{packages}/tool/sizes.py", "print('v=1')")
    project.shell_case("a", f"PYTHONPATH={packages} {sys.executable} -S -c 'import tool'", LOGGED)
    change = f"echo 'print(\"v=22\")' > {packages}/{edited}"
    assert_rebuilt_after(project, change, env={"PYTHONDONTWRITEBYTECODE": ""})


def test_a_file_that_appears_after_the_build_listed_its_folder(project):
    (project.folder / "data").mkdir()
    project.shell_case("a", "ls data; echo > listed; echo > resumed; echo v=1", LOGGED)
    shell(project, "mkfifo listed resumed")
    with project.start("run", "a.yaml") as run:
        shell(project, "cat listed; touch data/late; cat resumed")
        assert run.wait() == 0
    assert not is_reused(project)
    (project.folder / "data/late").unlink()
    assert is_reused(project)


def test_what_is_read_from_a_named_pipe_is_never_taken_for_unchanged(project):
    os.mkfifo(project.folder / "rows")
    project.shell_case("a", "cat rows", LOGGED)
    with project.start("run", "a.yaml") as run:
        project.write("rows", "v=1")
        assert run.wait() == 0
    assert not is_reused(project)


def test_an_unchanged_suite_builds_nothing_whatever_headroom_and_its_builds_write(project):
    project.write("sizes.py", "ROWS = 1")
    project.write(
        "main.py",
        """import os, sys, tempfile, sizes
tempfile.TemporaryFile().close()
os.makedirs("logs", exist_ok=True)
os.listdir("logs")
for name in (f"done-{sys.argv[1]}", f"logs/{sys.argv[1]}.txt", "logs/all.txt"):
    open(name, "a").write("more")
print(f"v={sizes.ROWS}")""",
    )
    rest = LOGGED.replace("50", "{within: 0}") + "matrix: {n: [1, 2, 3]}"
    project.shell_case("a", f"{sys.executable} -S main.py {{n}}", rest)
    env = {"PYTHONDONTWRITEBYTECODE": ""}
    project("run", "a.yaml", "-j2", "--accept", "--history", "nightly.db", env=env)
    project("report", "--out", "summary")
    shell(project, "rm done-2")
    with (project.folder / "output.txt").open("w") as output:
        assert "3 cases passed before" in project("run", "--incremental", env=env, stdout=output)


def test_another_cases_output_is_an_input_of_a_case_that_lists_it(project):
    (project.folder / "data").mkdir()
    project.shell_case("a", "echo v=$(ls data | wc -l)", LOGGED)
    project.shell_case("b", "touch data/x; echo v=1", LOGGED)
    project("run", ".")
    assert "1 case passed before" in project("run", "--incremental")
    assert project.results()["a"]["metrics"]["log.v"] == 1 and is_reused(project)


@pytest.mark.parametrize("script", ["cat data/rows", "echo v=$(ls data | wc -l)"])
def test_a_case_that_reads_the_output_of_a_rebuilt_case_is_built_in_the_same_run(project, script):
    (project.folder / "data").mkdir()
    project.write("rows", "1")
    make = "n=$(cat rows); echo v=$n > data/rows; for i in $(seq $n); do : > data/$i; done"
    project.shell_case("a", f"{make}; echo v=1", LOGGED)
    project.shell_case("b", script, LOGGED)
    project("run", ".")
    assert is_reused(project)
    project.write("rows", "60")
    project("run", "--incremental", status=1)
    assert project.statuses() == {"a": "pass", "b": "fail"}


def test_a_stored_report_behind_a_link(project):
    shutil.copytree(example_dump("bert"), project.folder / "one")
    shell(project, "cp -r one two; ln -s one latest")
    project.write("a.yaml", "report: latest\nexpect: {memory.allocated: 1 TiB}")
    assert_rebuilt_after(project, "ln -sfn two latest")
    assert is_reused(project, env={"UNRELATED": "1"})


def test_a_file_that_only_the_other_revision_reads(project):
    project.write("../budget", "v=5")
    project.write("b.sh", f"[ -d .. ] && cat {project.folder.parent}/budget")
    project.shell_case("a", "sh b.sh", LOGGED.replace("50", "{within: 0}"))
    project.commit()
    project.write("b.sh", "echo v=5")
    project("run", "a.yaml", "--against", "HEAD")
    assert is_reused(project)
    project.write("../budget", "v=4")
    project("run", "--incremental", status=1)


def test_a_result_without_this_evidence_opens_and_is_not_reused(project):
    project.shell_case("a", "echo v=1", LOGGED)
    project("run", "a.yaml")
    [file] = project.folder.glob(".headroom/cases/*/result.json")
    result = json.loads(file.read_text())
    del result["environment"], result["path_states"]
    file.write_text(json.dumps(result))
    project("report")
    assert not is_reused(project)
