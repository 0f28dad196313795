"""Trees of processes: what is recorded of each, and which recordings a folder stands for."""

import csv
import gzip
import io
import os
import shutil
import struct

import pytest

from harness.scripted import PROCESS, Script, chunks
from harness.target import ROOT, Link

ACCESS_VIOLATION = 0xC0000005
SECRET = "hunter2"
both_ways = pytest.mark.parametrize("way", ["linked", "run"])
once = pytest.mark.parametrize(
    "target", os.environ.get("TEST_ARCHES", "x86_64").split()[:1], indirect=True)


def play(work, way, *arguments, status=0, **env):
    exe = work.build("process_tree.c", link=Link.PG if way == "linked" else Link.PLAIN)
    if way == "linked":
        return work.run(exe, *arguments, status=status, env=env)
    return work.tickprof("run", exe, *arguments, status=status, env=env)


def processes(work, *arguments):
    rows = work.report("--by", "process", *arguments).json["processes"]
    return sorted(rows, key=lambda row: row["start_seconds"])


def holds_secret(work):
    return [name for name in work.profile_files()
            if SECRET.encode() in (work.folder / name).read_bytes()]


@both_ways
def test_each_process_is_known_by_its_command_line(work, way):
    play(work, way, "base", "two words é")
    parent, child = processes(work, ".")
    assert parent["command_line"].endswith(' base "two words é"')
    assert child["command_line"].strip() == "app.exe worker 50"
    assert child["parent_id"] == parent["id"]
    assert [(row["ending"], row["exit_status"]) for row in (parent, child)] == [("exited", 0)] * 2
    assert parent["start_seconds"] == 0 < child["start_seconds"] < parent["elapsed_seconds"]
    assert processes(work) == [parent, child]

    whole = work.report(".")
    assert whole.json["cpu_seconds"] == pytest.approx(
        parent["cpu_seconds"] + child["cpu_seconds"], abs=1e-3)
    assert whole.json["elapsed_seconds"] == parent["elapsed_seconds"]
    assert whole.calls("work") == (2 if way == "linked" else None)
    assert work.report("--process", child["id"]).self_seconds \
        == work.report(child["recording"]).self_seconds
    assert work.report("--process", " PROCESS_TREE ").self_seconds == whole.self_seconds
    assert work.tickprof("export", "--format=folded", "-o-", "--process", child["id"]).out \
        == work.tickprof("export", "--format=folded", "-o-", child["recording"]).out
    assert str(child["id"]) in work.tickprof("report", "--process", "absent", status=2).err
    assert "1 child process is not included" in work.tickprof("report").out
    assert "not included" not in work.tickprof("report", ".").out


@both_ways
def test_a_folder_never_mixes_in_an_earlier_run(work, way):
    play(work, way, "lose")
    [old_child] = work.folder.glob("gmon.out.*.tick")
    old_child.rename(work.folder / "gmon.out.1.tick")  # its id may come round again
    play(work, way, "shell", status=7)
    rows = processes(work, "./")
    assert [row["command_line"].split()[-1] for row in rows if row["name"] == "process_tree.exe"] \
        == ["shell", "1"]
    assert rows[0]["exit_status"] == 7
    text = work.tickprof("report", ".").out
    assert "leaves out 1 recording from earlier runs" in text and "crashed" not in text

    shutil.copy(work.folder / "gmon.out.tick", work.folder / "copy.tick")
    assert processes(work, ".") == rows
    play(work, way, "worker", "1")
    assert len(processes(work, ".")) == 1


@both_ways
@pytest.mark.parametrize("mode", ["crash", "filter"])
def test_a_report_says_that_the_program_crashed(work, way, mode):
    result = play(work, way, mode, status=None)
    [row] = processes(work)
    assert (row["ending"], row["exit_status"]) == ("crashed", ACCESS_VIOLATION)
    words = f"process_tree.exe (process {row['id']}) crashed: access violation"
    assert words in work.tickprof("report").out and words in work.report().json["warnings"][0]
    assert way == "linked" or words in result.err


def test_run_records_a_crash_that_gave_no_notice(work):
    assert "crashed: abort or failed" in play(work, "run", "fastfail", status=None).err
    assert [(row["ending"], row["exit_status"]) for row in processes(work)] \
        == [("crashed", 0xC0000409)]


def test_run_records_a_childs_crash_that_gave_no_notice(work):
    play(work, "run", "lose", "fastfail")
    assert [(row["ending"], row["exit_status"]) for row in processes(work)] \
        == [("exited", 0), ("crashed", 0xC0000409)]


@both_ways
def test_a_child_that_outlives_its_parent_is_of_its_run(work, way):
    play(work, way, "leave")  # waits for the child too, which holds the pipes
    parent, child = processes(work)
    assert child["parent_id"] == parent["id"]


def test_a_child_that_crashed_is_named(work):
    summary = play(work, "run", "lose").err
    assert "(crashed: access violation" in summary and "report --by process" in summary
    parent, child = processes(work)
    assert (parent["ending"], child["ending"]) == ("exited", "crashed")
    assert f"(process {child['id']}) crashed" in work.tickprof("report", ".").out
    assert "crashed" not in work.tickprof("report", "--process", parent["id"]).out


@both_ways
def test_command_lines_can_be_left_out(work, way):
    play(work, way, "base", SECRET, TICKPROF_COMMAND_LINES=" Off ")
    assert [row["command_line"] for row in processes(work)] == [None, None]
    assert not holds_secret(work)


@both_ways
def test_a_named_secret_is_never_written(work, way):
    play(work, way, "base", "--password", f"a {SECRET}", f"--Api-Key=b {SECRET}", "--monkey=1",
         f"https://me:{SECRET}@host/?token={SECRET}&page=2")
    assert not holds_secret(work)
    assert processes(work)[0]["command_line"].endswith(
        ' base --password "***" "--Api-Key=***" --monkey=1 https://***@host/?token=***&page=2')


@once
def test_an_older_recordings_secret_is_masked_when_shown_or_packed(work):
    script = Script(work, work.build("process_tree.c", link=Link.PLAIN))
    script.samples(3, script.frame("work"), script.thread(1))
    script.process(f"app /pass:{SECRET} in.txt", status=0)
    script.write(work.folder / "gmon.out.tick")
    assert holds_secret(work) and processes(work)[0]["command_line"] == "app /pass:*** in.txt"
    work.tickprof("pack")
    assert not holds_secret(work) and processes(work)[0]["command_line"] == "app /pass:*** in.txt"


@once
def test_only_the_documented_outputs_carry_a_command_line(work):
    assert SECRET not in play(work, "run", "base", SECRET).err
    assert holds_secret(work) == ["gmon.out.tick"]
    for form in [], ["--csv"], ["--json"]:
        assert SECRET in work.tickprof("report", "--by", "process", *form).out
        assert SECRET not in work.tickprof("report", ".", *form).out
    assert SECRET not in work.tickprof("diff", ".", ".", "--json").out
    for form in "pprof", "speedscope", "firefox", "callgrind", "folded", "html", "gmon":
        work.tickprof("export", ".", "--format", form, "-o", "export")
        data = (work.folder / "export").read_bytes()
        assert SECRET.encode() not in (gzip.decompress(data) if form == "pprof" else data)

    before = processes(work)
    work.tickprof("pack", ".", "--command-lines", "off")
    assert not holds_secret(work)
    assert processes(work) == [{**row, "command_line": None} for row in before]


def test_attach_takes_a_programs_name(work):
    name = f"Idlé {os.getpid()} {work.target.arch}"  # no other process has it
    exe = work.build("process_tree.c", link=Link.PLAIN, name=f"{name}.exe")
    with work.start(exe, "idle", SECRET) as first:
        first.read_line()
        work.tickprof("attach", name.upper(), "--seconds=1")
        [row] = processes(work)
        assert (row["name"], row["ending"], row["exit_status"]) == (exe.name, "detached", None)
        assert row["command_line"].endswith(f" idle {SECRET}")
        work.tickprof("attach", f" ./{exe.name}", "--seconds=1", "--command-lines=off")
        assert [(again["id"], again["command_line"]) for again in processes(work)] \
            == [(row["id"], None)]
        assert not holds_secret(work)
        with work.start(exe, "idle") as second:
            second.read_line()
            [message] = work.tickprof("attach", name, status=2).messages
            ids = message.partition("give one of their ids: ")[2].split(", ")
            assert len(ids) == 2 and str(row["id"]) in ids
            second.finish()
        first.finish()


def test_the_record_is_as_specified(work):
    play(work, "linked", "shell", status=7)
    parent, child = (
        next(struct.unpack_from("<4IQ2I3Q2I", body) for kind, body in chunks(path.read_bytes())
             if kind == PROCESS)
        for path in (work.folder / "gmon.out.tick", *work.folder.glob("gmon.out.*.tick")))
    assert child[3] == processes(work)[0]["id"] != child[2]  # a shell stands between them
    assert child[4:6] == parent[4:6] and (parent[6], child[6]) == (1, 0)
    assert (parent[10:], child[10:]) == ((1, 7), (1, 0))


@once
def test_a_command_line_stays_text(work):
    line = '=cmd "a,b"\x1b[2J\n<b>'
    script = Script(work, work.build("process_tree.c", link=Link.PLAIN))
    script.samples(3, script.frame("work"), script.thread(1))
    script.process(line, status=3)
    script.write(work.folder / "gmon.out.tick")
    assert [(row["command_line"], row["exit_status"]) for row in processes(work)] == [(line, 3)]
    assert "\\x1b[2J\\x0a<b>" in work.tickprof("report", "--by", "process").out
    [row] = csv.DictReader(io.StringIO(work.tickprof("report", "--by=process", "--csv").out))
    assert row["command_line"].startswith('\'=cmd "a,b"')


@once
def test_what_an_older_recording_lacks_is_not_known(work):
    (work.folder / "gmon.out.tick").write_bytes(
        gzip.decompress((ROOT / "tests/recordings/packed.tick.gz").read_bytes()))
    [row] = processes(work)
    assert (row["command_line"], row["parent_id"], row["exit_status"]) == (None, None, None)
    assert row["cpu_seconds"] == work.report().json["cpu_seconds"] > 0
    assert work.tickprof("report", "--by", "process").out.split()[-3:] == ["-", "-", "inlining.exe"]
