"""A reader written from docs/internals/recording.md agrees with the runtime and the command."""

import struct
import uuid

import pytest

from harness.chunks import BLOCK, records_by_type

MODULE, TALLY, ARC, BUILD_ID = 1, 4, 5, 9
GUID = uuid.UUID("00112233445566778899aabbccddeeff")


def mix(value, *words):
    for word in words:
        value = (value ^ word) * 0x9e3779b97f4a7c15 % 2**64
        value ^= value >> 32
    return value


def code_hash(image):
    [pe] = struct.unpack_from("<I", image, 60)
    machine, sections, optional_bytes, entry = struct.unpack_from("<4xHH12xH18xI", image, pe)
    value = mix(machine, entry)
    for i in range(sections):
        size, rva, raw, offset, flags = struct.unpack_from(
            "<8x4I12xI", image, pe + 24 + optional_bytes + 40 * i)
        if not flags & 0x20000000:
            continue
        size = size or raw
        code = image[offset:offset + min(raw, size)] if offset else b""
        value = mix(value, rva, size)
        for at in range(0, len(code), max(1024, len(code) // 2048)):
            piece = code[at:at + 1024]
            value = mix(value, *struct.unpack(f"<{len(piece) // 8}Q{len(piece) % 8}B", piece))
    return value or 1


@pytest.mark.parametrize("source", ["two_callers.c", "huge_code.c"])
def test_recording_is_as_specified(work, source):
    exe = work.build(source, flags=["-fno-toplevel-reorder", f"-Wl,--build-id=0x{GUID.hex}"])
    work.run(exe)
    data = (work.folder / "gmon.out.tick").read_bytes()
    machine = {"x86_64": 0x8664, "i686": 0x14c}[work.target.arch]
    assert struct.unpack_from("<8s5I4xI", data) == (
        b"TICKPROF", 1, 256, len(data) / BLOCK, 1 | 4 | 8 | 64 | 128 | 256, machine, 100)

    records = records_by_type(data)
    [main] = [module for module in records[MODULE] if module[4] & 1]
    image = exe.read_bytes()
    assert struct.unpack_from("<2Q", main, 24) == (len(image), code_hash(image))
    assert main[72:].rstrip(b"\0").decode().endswith("\\" + exe.name)
    assert [record[4:25] for record in records[BUILD_ID] if record[:4] == main[:4]] \
        == [struct.pack("<I16sx", 1, GUID.bytes_le)]

    report = work.report()
    assert [(row["build_id"], row["pdb_name"]) for row in report.json["modules"]
            if row["name"] == exe.name] == [(GUID.hex.upper() + "1", None)]
    calls = sum(struct.unpack_from("<Q", arc, 16)[0] for arc in records[ARC])
    cpu_ns = sum(struct.unpack_from("<Q", tally, 24)[0] for tally in records[TALLY])
    assert calls == sum(report.call_counts.values()) > 0
    assert cpu_ns / 1e9 == pytest.approx(
        report.json["cpu_seconds"] + report.json["counting_cpu_seconds"], abs=1e-3)
