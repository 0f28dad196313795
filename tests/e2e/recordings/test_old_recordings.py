"""Recordings of earlier releases, kept in tests/recordings, open whole."""

import gzip
import json
import re
import struct
import tarfile
from unittest.mock import ANY

import pytest

from harness.chunks import records_by_type
from harness.target import ROOT

KEPT = ROOT / "tests" / "recordings"
FIRST = "a02860d"
# By the commit that made them: the types of their chunks, and how many answers are kept.
RELEASES = {FIRST: ({*range(1, 14), *range(16, 20), *range(32, 38), *range(40, 43)}, 13),
            "a6e3182": ({*range(1, 21), *range(33, 44), *range(48, 51), *range(56, 59),
                         *range(64, 67)}, 18)}
RELEASES["d1b9790"] = {*RELEASES["a6e3182"][0], 72}, 18
HEAP_FIGURES = {"allocations", "allocated_bytes", "peak_bytes", "leaked_bytes", "leaked_blocks"}
VIEWS = [["--by", "function"], ["--by", "line"], ["--by", "module"], ["--by", "thread"],
         ["--by", "phase"], ["--wall"], ["--csv"]]
FORMATS = ["pprof", "speedscope", "callgrind", "folded", "html", "gmon"]


def check_every_view_and_export(work):
    for view in VIEWS:
        assert work.tickprof("report", *view).out
    for name in FORMATS:
        work.tickprof("export", "--format", name, "-o", f"exported.{name}")
        assert (work.folder / f"exported.{name}").stat().st_size


def extract(work, release, name):
    with tarfile.open(KEPT / release / f"{name}.tar.gz") as archive:
        (work.folder / name).mkdir()
        for member in archive:
            (work.folder / member.name).write_bytes(archive.extractfile(member).read())


def recordings_in(file):
    if not file.startswith(b"TICKPACK"):
        return [file]
    [count] = struct.unpack_from("<I", file, 12)
    body = file[16 + 64 * count:]
    entries = (struct.unpack_from("<QI", file, 16 + 64 * i) for i in range(count))
    return [body[offset:offset + size] + bytes(-size % 65536) for offset, size in entries]


def in_todays_terms(answer):
    """Applies the changes of meaning that CHANGELOG.md lists."""
    for row in answer["functions"]:
        del row["wall_seconds"]  # it now goes to the innermost of the user's own functions
        del row["calls_partial"]  # a judgement, not a figure
    for phase in answer.get("phases", []) + answer.get("phase_paths", []):
        for row in phase, *phase.get("threads", []):
            for key in HEAP_FIGURES & row.keys():
                row[f"total_{key}"] = row.pop(key)
    return answer


def with_runtime_as_leaks(answer):
    """That release counted the runtime's memory as leaks. Its blocks are no longer counted."""
    if isinstance(answer, list):
        return [with_runtime_as_leaks(item) for item in answer]
    if not isinstance(answer, dict):
        return answer
    answer = {key: with_runtime_as_leaks(value) for key, value in answer.items()}
    for part in "", "total_":
        if answer.get(f"{part}runtime_bytes"):
            answer[f"{part}leaked_bytes"] += answer[f"{part}runtime_bytes"]
            answer[f"{part}leaked_blocks"] = ANY
    return answer


def holds(new, old):
    """Whether `new` has every field and row of `old`. It may have more, in any order."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return all(any(holds(row, wanted) for row in new) for wanted in old)
    return new == old


@pytest.mark.parametrize("heap", ["on", "exact"])
@pytest.mark.parametrize("release", RELEASES)
def test_kept_recordings_give_their_releases_answers(work, release, heap):
    name = f"{work.target.arch}-heap-{heap}"
    extract(work, release, name)
    types = {kind for path in (work.folder / name).iterdir()
             for recording in recordings_in(path.read_bytes())
             for kind in records_by_type(recording)}
    kept = KEPT / release / f"{name}.answers.gz"
    answers = gzip.decompress(kept.read_bytes()).decode().splitlines()
    assert (RELEASES[release][0] - types, len(answers)) == (set(), RELEASES[release][1])
    for view, answer in (line.split("\t") for line in answers):
        new = json.loads(work.tickprof("report", name, "--json", *view.split()).out)
        answer = json.loads(answer)
        if release == FIRST:
            new, answer = with_runtime_as_leaks(new), in_todays_terms(answer)
        if answer.get("advice"):  # its words may change, but not that there is some
            assert "too few samples" in answer.pop("advice") and "too few samples" in new["advice"]
        for key, old in answer.items():
            for part in ([row] for row in old) if isinstance(old, list) else [old]:
                assert holds(new[key], part), f"report {view}: {key} lacks {part}"
    assert "sink = sink * 3 + i" in work.tickprof("annotate", name).out
    trace = work.tickprof("export", name, "--format", "firefox", "-o", "profile.json")
    assert all("[profiler] holds" in line for line in trace.err.splitlines())  # so brief a run
    assert b'"items"' in (work.folder / "profile.json").read_bytes()


def unpack_recording(name):
    """Reads a file of tests/recordings: a C initializer of 64-bit words."""
    words, index = [0] * 8192, 0
    text = (ROOT / "tests" / "recordings" / name).read_text().partition("*/")[2]
    for place, value in re.findall(r"(?:\[(\d+)\] = )?(0x\w+)", text):
        index = int(place or index)
        words[index] = int(value, 16)
        index += 1
    return struct.pack("<8192Q", *words)


def stand_in_for_exe(work, recording):
    """The exe is not kept, and only diff does without one. So the recording's first module loses
    its file size and code hash, and another program gets its size, time stamp and checksum."""
    module = 256 + 32
    struct.pack_into("<2Q", recording, module + 24, 0, 0)
    exe = work.build("endings.c", name="app.exe")
    image = bytearray(exe.read_bytes())
    [header] = struct.unpack_from("<I", image, 60)
    for offset, value in zip((80, 8, 88), struct.unpack_from("<3I", recording, module + 56)):
        struct.pack_into("<I", image, header + offset, value)
    exe.write_bytes(image)


@pytest.mark.parametrize("target", ["x86_64"], indirect=True)
def test_the_command_opens_a_kept_recording(work):
    data = bytearray(unpack_recording("version1.inc"))
    (work.folder / "gmon.out.tick").write_bytes(data)
    assert "app.exe" in work.tickprof("diff", "gmon.out.tick", "gmon.out.tick").out
    stand_in_for_exe(work, data)
    (work.folder / "gmon.out.tick").write_bytes(data)
    report = work.report()
    assert report.json["cpu_seconds"] == 0.105
    assert sum(report.call_counts.values()) == 17
    check_every_view_and_export(work)
