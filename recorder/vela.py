"""Has Vela leave its reports for Headroom, whether a build runs `vela` or imports it."""

from __future__ import annotations

import argparse
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .core.patching import after_import
from .core.request import GIVEN


def compile_and_report(main: Callable[[list[str]], Any], arguments: list[str]) -> Any:
    arguments = [*arguments, *GIVEN["flags"]]
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--output-dir", type=Path, default="output")
    parser.add_argument("--enable-debug-db", action="store_true")
    asked = parser.parse_known_args(arguments)[0]
    # Its name keeps the compiles of a build in order.
    folder = Path(tempfile.mkdtemp(prefix=f"compile-{time.time_ns()}-", dir=GIVEN["folder"]))
    (folder / "compiler-version").write_text(f"vela {sys.modules['ethosu.vela'].__version__}")
    written = folder / "output"
    try:
        return main([*arguments, "--enable-debug-db", "--output-dir", str(written)])
    finally:
        for file in written.glob("*"):
            if asked.enable_debug_db or not file.name.endswith("_debug.xml"):
                asked.output_dir.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, asked.output_dir / file.name)


def change_main(vela: Any) -> None:
    main = vela.main

    # Versions differ in what they call the one parameter.
    def reporting_main(argv: list[str] | None = None, args: list[str] | None = None) -> Any:
        return compile_and_report(main, argv or args or sys.argv[1:])

    vela.main = reporting_main


def start() -> None:
    after_import("ethosu.vela.vela", change_main)
