"""A small CMake project outside the checkout, given Headroom in each way that it ships."""

import os
import shutil
import subprocess

import pytest
from driving import MODELS, PROGRAM, ROOT, needs


def run(*command, **more):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **more).stdout


@pytest.fixture
def project(headroom):
    headroom.write(
        "project/suite/bert.yaml",
        f"""
compiler: xla
build: {{command: python {MODELS}/bert.py --last 0, env: {{JAX_PLATFORMS: cpu}}}}
expect: {{memory.allocated: 20 MiB}}
""",
    )
    headroom.write(
        "project/suite/torch.yaml",
        """
compiler: torch
target: gpu-l4-1
build: {command: [python, -c, 'import torch; torch.empty(1 << 28, device=0)']}
expect: {memory.allocated: {equals: 1 GiB}}
""",
    )

    def configure(getting_headroom, *options):
        lines = f"cmake_minimum_required(VERSION 3.22)\nproject(Models NONE)\n{getting_headroom}\nheadroom_add_tests(suite)\n"
        source = headroom.write("project/CMakeLists.txt", lines).parent
        run("cmake", "-S", source, "-B", source / "build", "-GNinja", *options)
        return source / "build"

    return configure


def build_and_test(build):
    run("cmake", "--build", build, "-j2")
    assert "0 tests failed out of 2" in run("ctest", "--test-dir", build)


def test_from_an_installation(headroom, project):
    run("cmake", "--install", PROGRAM.parent, "--prefix", headroom.folder / "prefix")
    build = project(
        "find_package(Headroom 0.1 REQUIRED)", f"-DCMAKE_PREFIX_PATH={headroom.folder}/prefix"
    )
    build_and_test(build)
    assert "prefix/bin/headroom" in run("ctest", "--test-dir", build, "-N", "-V")


def test_from_the_debian_package(headroom, project):
    needs(shutil.which("dpkg-shlibdeps"), "dpkg-dev, from scripts/setup --all")
    run("cpack", "-B", headroom.folder, cwd=PROGRAM.parent)
    (package,) = headroom.folder.glob("headroom_*.deb")
    depends = run("dpkg-deb", "--field", package, "Depends")
    for library in (
        "libc6",
        "libelf",
        "libfmt",
        "libpugixml",
        "libre2",
        "libseccomp",
        "libsqlite3",
        "libyaml-cpp",
    ):
        assert library in depends
    run("dpkg-deb", "--extract", package, headroom.folder / "root")
    build = project(
        "find_package(Headroom REQUIRED)", f"-DCMAKE_PREFIX_PATH={headroom.folder}/root/usr"
    )
    build_and_test(build)
    assert "root/usr/bin/headroom" in run("ctest", "--test-dir", build, "-N", "-V")


@pytest.fixture
def fetched(project):
    needs((ROOT / ".git").exists(), "a git checkout")
    commit = run("git", "-C", ROOT, "rev-parse", "HEAD").strip()
    return project(
        f"""include(FetchContent)
FetchContent_Declare(Headroom GIT_REPOSITORY {ROOT.as_uri()} GIT_TAG {commit})
FetchContent_MakeAvailable(Headroom)"""
    )


def test_from_a_git_url_the_program_is_planned_without_our_tests(fetched):
    planned = run("ninja", "-C", fetched, "-t", "commands", "all")
    assert "-o _deps/headroom-build/headroom " in planned and "/gpu/libcuda.so.1" in planned
    assert "headroom_unit_tests" not in run("ninja", "-C", fetched, "-t", "targets", "all")
    # With the program in its place, the project's tests run without a compile.
    built = fetched / "_deps/headroom-build"
    shutil.copy(PROGRAM, built)
    shutil.copytree(PROGRAM.parent / "lib", built / "lib", dirs_exist_ok=True)
    assert "0 tests failed out of 2" in run("ctest", "--test-dir", fetched)


@pytest.mark.nightly
def test_from_a_git_url_it_builds_without_our_tests(fetched):
    build_and_test(fetched)
    assert not list(fetched.rglob("headroom_unit_tests*"))
    assert os.access(fetched / "_deps/headroom-build/headroom", os.X_OK)
