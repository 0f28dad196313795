"""Where the scripts put the programs from conda-forge."""

import os
from pathlib import Path

import pytest

REAL = Path(os.environ.get("TEST_REAL", "/nonexistent"))


def need(path: Path,
         reason: str = "the real programs are not installed; that needs micromamba") -> None:
    """Skips the test if a part of the install is missing, or fails it where it is required."""
    if path.exists():
        return
    if os.environ.get("TEST_REAL_REQUIRED"):
        pytest.fail(reason)
    pytest.skip(reason)
