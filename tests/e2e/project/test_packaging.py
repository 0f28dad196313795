"""The CMake package, the man page, bash completion and the MSYS2 recipe."""

import os
import re
import shutil
import sys

import pytest

from harness.process import ON_WINDOWS, run
from harness.target import ROOT
from harness.workspace import source_path

OPTION = re.compile(r"(?<![\w-])(?:--[a-z][a-z-]*|-o)\b")
CHOICES = [("report", "--by", "function thread module line phase process lock file"),
           ("diff", "--by", "function thread module line phase process lock file"),
           ("pack", "--command-lines", "on off"),
           ("report", "--sort", "self total calls peak leaks committed read written"),
           ("export", "--format", "pprof speedscope firefox callgrind folded html gmon"),
           ("run", "--threads", "all registered"), ("attach", "--stacks", "on off"),
           ("run", "--calls", "app all none")]
once = pytest.mark.parametrize(
    "target", os.environ.get("TEST_ARCHES", "x86_64").split()[:1], indirect=True)


def configure_project(work, prefix, *options, arch=None, status=0):
    tools = ["-GNinja"] if sys.platform == "win32" else []
    if not ON_WINDOWS:
        tools = ["-DCMAKE_SYSTEM_NAME=Windows",
                 f"-DCMAKE_C_COMPILER={arch or work.target.arch}-w64-mingw32-gcc"]
    return run(["cmake", "-S", source_path("cmake_project"), "-B", "made", *tools,
                f"-DCMAKE_PREFIX_PATH={prefix}", *options], work.folder, status=status)


def test_a_cmake_project_profiles_with_a_moved_install(work):
    moved = work.folder / "moved é"
    for part in ("include", "lib"):
        shutil.copytree(work.target.prefix / part, moved / part)
    configure_project(work, moved, "-DWANTED=0.1")
    commands = run(["cmake", "--build", "made", "--verbose"], work.folder).out
    assert str(work.target.prefix) not in commands
    for name, calls in ("counted", 1000), ("sampled", None):
        work.run(work.folder / "made" / f"{name}.exe", env={"TICKPROF_OUT": name})
        report = work.report(f"{name}/gmon.out.tick")
        assert report.calls("step") == calls and report.percent("step") > 60


@once
def test_cmake_refuses_a_version_that_is_too_new(work):
    result = configure_project(work, work.target.prefix, "-DWANTED=0.999", status=1)
    assert "tickprof-config.cmake, version: " in result.err


@once
@pytest.mark.skipif(ON_WINDOWS, reason="needs both compilers")
def test_cmake_refuses_the_other_architecture(work):
    assert "for 8-byte pointers" in configure_project(
        work, work.target.prefix, arch="i686", status=1).err


def options_by_command(work):
    """What --help names."""
    commands = re.findall(r"^  (\w+)  ", work.tickprof("--help").out, re.MULTILINE)
    assert len(commands) >= 8
    heads = {name: re.findall(r"^  (-\S+(?: \S+)*)", work.tickprof(name, "--help").out, re.M)
             for name in commands}
    return {name: set(OPTION.findall(" ".join(heads[name]))) for name in commands}


def read_man_page(work):
    page = (work.target.install / "share/man/man1/tickprof.1").read_text()
    return re.sub(r"\\f[BIR]", "", page).replace("\\-", "-")


@once
def test_the_man_page_is_current(work):
    page = ROOT / "docs/tickprof.1"
    made = run([sys.executable, ROOT / "scripts/lib/man_page.py", work.target.command, page],
               work.folder).out
    assert made.splitlines() == page.read_text().splitlines(), "run scripts/man-page"


@once
def test_help_fits_a_terminal(work):
    for command in options_by_command(work):
        _, *lines = work.tickprof(command, "-h").out.splitlines()
        assert max(map(len, lines)) < 80, command


@once
def test_a_repeated_option_takes_the_last_value_unless_that_loses_a_request(work):
    assert "does not exist" in work.tickprof(
        "report", "--top=x", "--by", "line", "--top", "3", "--by=LINE", status=2).err
    assert "--top cannot be 'x'" in work.tickprof("report", "--top=3", "--top=x", status=2).err
    for words in ["diff --fail-above 10 50", "diff --by line thread", "diff --html a b",
                  "report --by line thread", "report --sort peak leaks", "report --callers a b",
                  "report --function a b", "annotate --function a b", "implib --data a b",
                  "export --format pprof folded", "run --calls a.dll b.dll"]:
        command, option, first, second = words.split()
        assert f"{option} is given twice" in work.tickprof(command, option, first, option, second,
                                                           status=2).err


@once
def test_the_man_page_has_exactly_the_commands_and_options_of_help(work):
    _, *parts = re.split(r"^\.S[HS] (.*)$", read_man_page(work), flags=re.MULTILINE)
    sections = dict(zip(parts[::2], parts[1::2]))

    def described(name):
        text = sections[name]
        text += "".join(sections[shared] for shared in sections
                        if re.search(f"options under .*{shared}", text))
        return set(OPTION.findall(" ".join(re.findall(r"^\.TP\n(.*)", text, re.MULTILINE))))

    assert {name: described(name) for name in sections if name.islower()} == \
        options_by_command(work)


def complete(work, *words):
    script = """. "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
                _tickprof; printf '%s\\n' "${COMPREPLY[@]}" """
    file = work.target.install / "share/bash-completion/completions/tickprof"
    command = work.target.command.as_posix()
    result = run([shutil.which("bash"), "-c", script, file, command, *words], work.folder)
    assert not result.err
    return set(result.out.splitlines()) - {""}


@once
def test_completion_has_exactly_the_commands_and_options_of_help(work):
    options = options_by_command(work)
    assert complete(work, "") == {*options, "--help", "--version"}
    for command in options:
        assert complete(work, command, "-") == options[command] | {"--help"}, command


@once
@pytest.mark.parametrize("command, option, values", CHOICES)
def test_completion_and_the_man_page_offer_an_options_values(work, command, option, values):
    assert complete(work, command, option, "") == set(values.split())
    assert complete(work, command, option, "=") == set(values.split())
    assert values.replace(" ", "|") in read_man_page(work)
    complaint = work.tickprof(command, option, '"?"', status=2).err
    assert all(value in complaint for value in values.split()), complaint


@once
def test_completion_offers_the_files_that_fit(work):
    (work.folder / "out").mkdir()
    files = {"my app.EXE", "a b.tick", "notes"}
    for name in files:
        (work.folder / name).touch()
    assert complete(work, "run", "--rate", "=", "9", "") == {"my app.EXE", "out"}
    assert complete(work, "run", "--", "my\\ a") == {"my app.EXE"}
    assert complete(work, "run", "--heap", "") == {"my app.EXE", "out"}
    assert complete(work, "run", "--heap", "exact", "") == {"my app.EXE", "out"}
    assert complete(work, "run", "--heap", "=") == {"on", "exact", "off"}
    assert complete(work, "pack", "--sources", "") == {"a b.tick", "out"}
    assert complete(work, "run", "-o", "") == {"out"}
    assert complete(work, "run", "app.exe", "") == files | {"out"}
    assert complete(work, "report", "--wall", "") == {"a b.tick", "out"}
    assert complete(work, "diff", "old", "--j") == {"--json"}
    for nothing in ("run", "app.exe", "--r"), ("report", "--top", ""), ("gprof", "--", "-"):
        assert not complete(work, *nothing)


@once
def test_the_msys2_recipe_is_of_this_version(work):
    version = work.tickprof("--version").out.split()[1]
    assert f"\npkgver={version}\n" in (ROOT / "packaging/msys2/PKGBUILD").read_text()
