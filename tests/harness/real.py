"""Where the scripts put the Windows programs from conda-forge."""

import os
from pathlib import Path

REAL = Path(os.environ.get("TEST_REAL", "/nonexistent"))
