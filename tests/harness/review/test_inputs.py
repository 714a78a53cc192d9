"""A result is current while all that its build read is unchanged, and for no longer."""

import os
import shutil
import subprocess
import sys

import pytest
from driving import PROGRAM, needs

LOGGED = "measure: {v: 'v=(\\d+)'}\nexpect: {log.v: 50}\n"


def is_current(headroom, **more):
    """By all three commands that ask, which must agree."""
    text = headroom("report", status=None, **more)
    assert headroom.status == 0 or "out of date" in text, text
    current = headroom.status == 0
    assert ("is not accepted" in headroom("accept", status=None, **more)) != current
    assert (headroom("run", "--incremental", "--dry-run", **more).strip() == "") == current
    return current


def make_environment(headroom):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", headroom.folder / "env"])
    [packages] = headroom.folder.glob("env/lib/*/site-packages")
    return packages


@pytest.mark.parametrize(
    ("script", "before", "edited"),
    [
        ("python main.py", "", "main.py"),
        ("python main.py", "", "lib/deep.py"),
        ("python main.py", "", "lib/sizes.json"),
        ("python main.py", "", "local.py"),
        ("cd lib && . ../settings && echo v=1", "", "settings"),
        ("[ -f .env ] && . ./.env; echo v=1", "", ".env"),
        ("cat parts/*.txt; echo v=1", "", "parts/new.txt"),
        ("cat $(ls parts/*.txt | tail -1); echo v=1", "", "parts/new.txt"),
        ("cat link; echo v=1", "", "parts/a.txt"),
        ("cat linked/a.txt; echo v=1", "", "parts/a.txt"),
        ("./b.sh", "before: chmod +x b.sh", "b.sh"),
        ("sh b.sh", "before: touch b.sh", "b.sh"),
        ("cat hard", "before: ln -f source hard", "source"),
        ("python main.py", "", "local/__init__.py"),
        ("cat product", "before: make", "source"),
        ("cat product", "before: make", "Makefile"),
    ],
)
def test_an_edit_to_anything_that_was_read(headroom, monkeypatch, script, before, edited):
    main = "from lib import deep\ntry:\n    import local\nexcept ImportError:\n    print('v=1')"
    files = {
        "main.py": main,
        "lib/deep.py": "open('lib/sizes.json').read()",
        "lib/sizes.json": "1",
        "settings": "A=1",
        "b.sh": "echo v=1",
        "parts/a.txt": "a",
        "parts/b.txt": "b",
        "source": "v=1",
        "Makefile": "product: source\n\tcp source product\n",
    }
    unread = ("notes.txt", "other.py", "lib/other.json", "parts/b.md")
    for name, text in (files | dict.fromkeys(unread, "")).items():
        headroom.write(name, text)
    (headroom.folder / "link").symlink_to("parts/a.txt")
    (headroom.folder / "linked").symlink_to("parts")
    headroom.shell_case("a", script, LOGGED, build=before)
    # The second time, Python has its bytecode and make has nothing to do.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "")
    for _ in range(2):
        assert "out of date" not in headroom("run", "a.yaml")
    for name in unread:
        headroom.write(name, "# Edited.")
    assert is_current(headroom)
    for name, text in files.items():
        headroom.write(name, text)
    headroom("report")
    # A new date is a change only to a build that asks for a file's date and does not read the file.
    is_built = "started a" in headroom("run", "--incremental")
    assert is_built == ("make" in before or "tail" in script or "ln" in before)
    assert is_current(headroom)
    headroom.write(edited, "# Edited.")
    assert not is_current(headroom)


def test_a_stray_file_stops_neither_report_nor_accept(headroom):
    headroom.write(
        "main.py", "import glob; print('v=%d' % len(open(*glob.glob('d/*.txt')).read()))"
    )
    headroom.write("d/a.txt", "a")
    headroom.shell_case("a", "python main.py", LOGGED)
    headroom("run", "a.yaml")
    for stray in ("notes.txt", "b.json", "d/b.md", "build/log"):
        headroom.write(stray, "")
    headroom("report")
    assert "is not accepted" not in headroom("accept")


def test_a_link_that_leads_elsewhere_and_a_script_outside_the_suites_folder(headroom):
    for name in ("e/one/v", "e/two/v", "src/kv_cache.sh"):
        headroom.write(name, f"# {name}")
    link = headroom.folder / "e/current"
    link.symlink_to("one")
    headroom.shell_case("e/a", "cat current/v; cd ../src; . ./kv_*.sh; echo v=1", LOGGED)
    headroom("run", "e")
    link.unlink()
    link.symlink_to("two")
    assert not is_current(headroom)
    headroom("run", "e")
    headroom.write("src/kv_cache.sh", "")
    assert not is_current(headroom)


def test_watching_fails_no_call_and_leaves_job_control_alone(headroom):
    signals = "set -e; for i in $(seq 200); do true & [ -f a.yaml ]; cat a.yaml > o; done; wait"
    stopped = "sleep 9 & kill -STOP $!; until grep -qi '^State.*stop' /proc/$!/status; do :; done"
    goes_on = "kill -CONT $!; kill $!; wait $! || echo v=$(($? - 128))"
    headroom.shell_case("a", f"{signals}; {stopped}; {goes_on}", LOGGED, build="timeout: 60s")
    headroom("run", "a.yaml")
    assert headroom.results()["a"]["metrics"]["log.v"] == 15 and is_current(headroom)


def test_what_cases_write_for_themselves_puts_none_out_of_date(headroom):
    script = "cat made; cat log; echo {n} >> log; echo {n} > t; mv t out; cat out; ls -l; echo v=1"
    before = "before: sh -c 'echo {n} > made'"
    headroom.shell_case("a", script, LOGGED + "matrix: {n: [1, 2, 3]}", build=before)
    headroom.commit()
    headroom("run", "a.yaml")
    headroom.commit()
    assert is_current(headroom)


def test_a_configuration_that_the_script_saves_again_and_one_edited_meanwhile(headroom):
    headroom.write("c.json", "1")
    headroom.shell_case("a", "v=$(cat c.json); echo $v > c.json; echo v=$v", LOGGED)
    headroom("run", "a.yaml")
    assert is_current(headroom)
    headroom.write("c.json", "2")
    assert not is_current(headroom)
    os.mkfifo(headroom.folder / "pause")
    headroom.shell_case("a", "cat c.*; cat pause; echo v=1", LOGGED)
    with headroom.start("run", "a.yaml") as run:
        with (headroom.folder / "pause").open("w"):
            headroom.write("c.json", "3")
        assert "already out of date" in run.communicate()[0]


def test_an_upgraded_package_is_named(headroom):
    packages = make_environment(headroom)
    headroom.write(packages / "compiler/__init__.py", "print('v=1')")
    record = headroom.write(packages / "compiler-1.0.dist-info/RECORD", "one").parent
    headroom.shell_case("a", "env/bin/python -c 'import compiler'", LOGGED)
    headroom("run", "a.yaml")
    assert headroom.results()["a"]["packages"] == {"compiler": "1.0"}
    assert is_current(headroom)
    record.rename(packages / "compiler-2.0.dist-info")
    assert "compiler (2.0, was 1.0) has changed" in headroom("report", status=3)
    headroom("run", "--failed")
    headroom.write(packages / "compiler-2.0.dist-info/RECORD", "reinstalled from other code")
    assert not is_current(headroom)


def test_variables_that_fill_the_recipe_in(headroom):
    headroom.shell_case("a", "echo v=${SIZE}", LOGGED)
    headroom("run", "a.yaml", env={"SIZE": "31"})
    assert is_current(headroom, env={"SIZE": "31", "OLDPWD": "/elsewhere"})
    assert not is_current(headroom, env={"SIZE": "32"})
    # A job that only reports need not have them. Only a build can tell what they change.
    headroom("report")
    headroom("report", env={"SIZE": "31", "UNRELATED": "1"})
    assert "started a" in headroom(
        "run", "--incremental", env={"SIZE": "31", "JAX_ENABLE_X64": "1"}
    )


def test_an_incremental_run_builds_what_changed_and_reports_all(headroom):
    compare = "compare: [{name: c, metric: log.v, smaller: {n: 1}, larger: {n: 2}}]"
    rest = f"{LOGGED}matrix: {{n: [1, 2, 3]}}\n{compare}"
    headroom.shell_case("e/a", "echo {n} >> ../built; cat value{n}", rest)
    headroom.shell_case("e/skipped", "true", "skip: later")
    for n in (1, 2, 3):
        headroom.write(f"e/value{n}", f"v={n}")

    def built(*arguments, status=0):
        log = headroom.write("built", "")
        headroom("run", *arguments, status=status)
        return log.read_text().split()

    assert built("e", "--incremental") == ["1", "2", "3"]
    assert built("e", "--incremental") == built("--incremental") == []
    assert "1 skipped, 4 passed" in headroom.out
    assert built("--failed", status=2) == []
    headroom.write("e/value1", "v=9")
    assert built("e", "--incremental", status=1) == ["1"]
    assert headroom.statuses()["a/c"] == "fail" and len(headroom.statuses()) == 5
    headroom.write("e/value2", "v=10")
    assert built("--failed") == ["2"]
    assert headroom.statuses() == {"a/n=2": "pass", "a/c": "pass"}


@pytest.mark.parametrize("how", ["watch: false", "daemon", "traced", "tracing"])
def test_a_build_that_cannot_be_watched_is_never_taken_for_unchanged(headroom, how):
    headroom.write("docker", "#!/bin/sh\n").chmod(0o755)
    headroom.write(
        "b.sh",
        {"daemon": "./docker run;", "tracing": "set -e; strace true;"}.get(how, "") + "echo v=1",
    )
    headroom.shell_case("a", "sh b.sh", LOGGED, build=how if ":" in how else "")
    if how == "traced":
        # A process has only one tracer.
        command = ["strace", "-f", "-o", "/dev/null", PROGRAM, "run", "a.yaml"]
        subprocess.run(command, cwd=headroom.folder, check=True)
    else:
        assert ("started again" in headroom("run", "a.yaml")) == (how == "tracing")
    headroom("report")
    assert "command:" in headroom("run", "--incremental", "--dry-run")
    headroom.write("b.sh", "echo v=2")
    assert "b.sh has changed" in headroom("report", status=3)


def test_a_program_that_gains_privileges_still_does(headroom):
    sudo = [] if os.geteuid() == 0 else [needs(shutil.which("sudo"), "sudo"), "-n"]
    program = shutil.copy(shutil.which("id"), headroom.folder / "whose")
    subprocess.run([*sudo, "sh", "-c", 'chown 12 "$0" && chmod u+s "$0"', program], check=True)
    # A file system may be mounted nosuid.
    alone = subprocess.run([program, "-u"], capture_output=True, text=True).stdout
    headroom.shell_case("a", "echo v=$(./whose -u)", LOGGED.replace("50", "1000000"))
    headroom("run", "a.yaml")
    assert headroom.results()["a"]["metrics"]["log.v"] == int(alone)
    assert "inputs_are_complete" not in headroom.results()["a"]
