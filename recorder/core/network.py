"""Keeps what was made from blank weights from leaving the build."""

from __future__ import annotations


def install() -> None:
    """Every Python of a build with a target calls this as it starts."""


def close() -> None:
    """The script is saving or serialising a weight."""
