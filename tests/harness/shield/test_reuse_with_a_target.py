"""What a build saw still counts for an incremental run where its changes are set aside."""

import subprocess

import pytest


@pytest.mark.parametrize(
    ("script", "change"),
    [
        ("os.lstat('data/a').st_size", "echo 22 > data/a"),
        ("os.readlink('link')", "ln -sfn ./data link"),
        ("os.chdir('link'); open('a')", "mkdir twin; cp data/a twin; ln -sfn twin link"),
        ("os.path.exists('last.pt'); open('last.pt', 'w')", "echo real > last.pt"),
        ("os.listdir('data'); open('data/last.pt', 'w')", "echo real > data/last.pt"),
        ("os.makedirs('runs', exist_ok=True); os.listdir('runs')", "mkdir -p runs/1"),
        ("os.rename('data/a', 'b'); open('b').read()", "echo 22 > data/a"),
        ("open('data/a', 'a'); open('data/a').read()", "echo 22 > data/a"),
    ],
)
def test_a_change_to_what_the_build_saw(project, script, change):
    project.write("data/a", "1")
    (project.folder / "link").symlink_to("data")
    project.run(f"import os, tempfile\ntempfile.mkstemp()\n{script}")
    assert project("run", "--incremental", "--dry-run") == ""
    subprocess.run(["sh", "-ec", change], cwd=project.folder, check=True)
    assert "command:" in project("run", "--incremental", "--dry-run")
