"""The size and the seed of the stress tests, which scripts/stress sets."""

import os
import random
from pathlib import Path

from harness.workspace import Workspace

FULL = os.environ.get("STRESS_FULL") == "1"
SEED = int(os.environ.get("STRESS_SEED", "1"))
SOAK_SECONDS = int(os.environ.get("STRESS_SOAK_SECONDS", "2"))
TIMEOUT_SECONDS = 60.0


def dice(work: Workspace, *topics: object) -> random.Random:
    """The same numbers for a seed, whichever other tests run."""
    return random.Random(repr((SEED, work.target.arch, topics)))


def clear_profile(folder: Path) -> None:
    for path in folder.glob("gmon.out*"):
        path.unlink()


def tell(work: Workspace, figures: str) -> None:
    print(f"\n{work.target.arch}: {figures}", flush=True)
