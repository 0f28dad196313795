"""Writes bundles, as docs/internals/recording.md specifies them."""

import struct
from collections.abc import Sequence

from harness.scripted import BLOCK_BYTES

HEADER_BYTES, ENTRY_BYTES = 16, 64


def bundle(runs: Sequence[Sequence[bytes]]) -> bytes:
    """Each run is the recordings of its processes."""
    entries, contents = [], b""
    for number, run in enumerate(runs):
        for recording in run:
            size = max(len(recording.rstrip(b"\0")), len(recording) - BLOCK_BYTES + 256)
            entries.append(struct.pack("<Q2I48s", len(contents), size, number, b"gmon.out.tick"))
            contents += recording[:size]
    return struct.pack("<8s2I", b"TICKPACK", 1, len(entries)) + b"".join(entries) + contents
