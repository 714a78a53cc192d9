"""What Headroom asks of this process, and what is done before JAX is imported."""

from __future__ import annotations

import contextlib
import importlib.metadata
import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from headroom_build.ending import refuse

PLUGINS = {"tpu": ["libtpu", "libtpu-nightly"], "gpu": ["jax-cuda13-plugin", "jax-cuda12-plugin"]}


@dataclass
class Target:
    name: str
    platform: str  # "tpu" or "gpu"
    devices: int
    hosts: int
    memory: int  # Bytes on one device: what the compiler allows on a TPU, and all of a GPU's.
    topology: dict[str, Any]  # The arguments of get_topology_desc.


@dataclass
class Request:
    folder: Path
    select: str
    stops_early: bool
    target: Target | None
    modules: list[str] | None  # Where the case holds several: the globs of those that it names.


def installed_versions() -> dict[str, str]:
    versions = {}
    for name in ["jax", "jaxlib", *PLUGINS["tpu"], *PLUGINS["gpu"]]:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    return versions


def claim_folder(folder: Path) -> Path:
    """Gives each process after the first a folder of its own, as their files have equal names."""
    try:
        (folder / "packages.json").touch(exist_ok=False)
    except FileExistsError:
        own = folder / f"process-{os.getpid()}"
        own.mkdir(exist_ok=True)
        # The folder's own name is random, so it stands nowhere else and is never quoted.
        before, name, after = os.environ.get("XLA_FLAGS", "").rpartition(folder.name)
        if name:
            after = after.removeprefix(os.environ.get("HEADROOM_JAX_SUBFOLDER", ""))
            os.environ["HEADROOM_JAX_SUBFOLDER"] = f"/{own.name}"
            os.environ["XLA_FLAGS"] = f"{before}{name}/{own.name}{after}"
        return own
    return folder


def require_plugin(target: Target, versions: dict[str, str]) -> None:
    if any(name in versions for name in PLUGINS[target.platform]):
        return
    jax = versions.get("jaxlib", "VERSION")
    packages = {
        "tpu": f"'jax[tpu]=={versions.get('jax', jax)}'",
        "gpu": f"jax-cuda12-plugin=={jax} jax-cuda12-pjrt=={jax} nvidia-cuda-nvcc-cu12",
    }
    refuse(
        f"the compiler for {target.name} is not installed; it needs no hardware. "
        f"Run: {sys.executable} -m pip install {packages[target.platform]}"
    )


def before_jax(text: str) -> Request:
    given = json.loads(text)
    target = Target(**given["target"]) if "target" in given else None
    versions = installed_versions()
    folder = claim_folder(Path(given["folder"]))
    (folder / "packages.json").write_text(json.dumps(versions))
    if target is not None:
        require_plugin(target, versions)
        # The script runs on as many CPU devices as the target has, whatever it asks for itself.
        os.environ.update(JAX_PLATFORMS="cpu", JAX_NUM_CPU_DEVICES=str(target.devices))
        os.environ.pop("JAX_PLATFORM_NAME", None)
    return Request(folder, given["select"], given["stops_early"], target, given.get("modules"))
