"""A recording's chunks as raw bytes, written from docs/internals/recording.md."""

import struct
from collections import defaultdict
from collections.abc import Sequence

BLOCK = 65536
LOAD_BASE = 0x20000000
SECOND = 10**9
WAITING, CUT, OVERHEAD = 1, 2, 4


def chunk(kind: int, records: Sequence[bytes]) -> bytes:
    if not records:
        return b""
    size = -(-len(records[0]) // 8) * 8
    body = b"".join(record.ljust(size, b"\0") for record in records)
    body += bytes(-len(body) % 32)
    return struct.pack("<4I16x", kind, 32 + len(body), size, len(records)) + body


def records_by_type(data: bytes) -> dict[int, list[bytes]]:
    records: dict[int, list[bytes]] = defaultdict(list)
    [at] = struct.unpack_from("<I", data, 12)
    while at < len(data):
        kind, size, record_bytes, count = struct.unpack_from("<4I", data, at)
        starts = (at + 32 + i * record_bytes for i in range(count))
        records[kind] += [data[start:start + record_bytes] for start in starts]
        at += size if kind else BLOCK - at % BLOCK
    return records
