"""The layer check of scripts/lint, on made-up trees."""

import sys

import pytest

from harness.process import run
from harness.target import ROOT

LAYERS = {"base/": "", "include/": "", "low/": "", "middle/": "`low/`", "top/": "`middle/`"}


@pytest.fixture
def check(tmp_path):
    """Takes each file's includes, and returns the lines of the findings."""
    def check_tree(files, layers=LAYERS):
        texts = {name: "".join(f'#include "{header}"\n' for header in headers.split())
                 for name, headers in files.items()}
        texts["docs/internals/architecture.md"] = (
            "## Layout\n\n| Folder | Holds | May include |\n|---|---|---|\n"
            + "".join(f"| `{folder}` | Not `top/` | {uses} |\n" for folder, uses in layers.items())
            + "\n## Next\n\n| `extra/` | Another table | |\n")
        for name, text in texts.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        result = run([sys.executable, ROOT / "scripts/lib/layers.py", tmp_path], tmp_path,
                     status=None)
        assert result.status == (1 if result.err else 0)
        return [line.strip() for line in result.err.splitlines()]

    return check_tree


def test_a_tree_that_includes_only_downwards_passes(check):
    assert check({"base/b.h": "", "include/api.h": "", "low/l.h": "base/b.h api.h config.h",
                  "top/t.h": "low/l.h", "top/t.c": "top/t.h", "tests/any.c": "top/t.h"}) == []


@pytest.mark.parametrize("spelling", ["top/t.h", "../top/t.h"])
def test_an_include_of_a_higher_layer_fails(check, spelling):
    [finding] = check({"base/b.h": "", "top/t.h": "", "low/l.c": f"base/b.h {spelling}"})
    assert finding.startswith('low/l.c:2: includes "top/t.h", but low/ may not include top/; move')


@pytest.mark.parametrize("folder", ["extra/", "low/inner/"])
def test_a_folder_with_no_row_fails_once(check, folder):
    assert check({folder + "a.c": "", folder + "b.c": ""}) == [
        f"{folder}a.c: {folder} is not in the layer table; "
        "add a row for it in docs/internals/architecture.md"]


def test_a_misspelt_folder_in_the_table_fails(check):
    [finding] = check({}, LAYERS | {"top/": "`midle/`"})
    assert "the row of top/ names midle/, which has no row" in finding


def test_a_missing_table_fails(check):
    [finding] = check({"low/l.c": ""}, {})
    assert "there is no layer table" in finding


def test_a_cycle_of_modules_fails_and_lists_its_includes(check):
    first, *steps = check({"low/a.h": "", "low/a.c": "low/a.h low/b.h", "low/b.h": "low/c.h",
                           "low/c.h": "", "low/c.S": "low/a.h"})
    assert first.startswith("a cycle of modules: ") and "remove one of these includes" in first
    assert sorted(steps) == ['low/a.c:2: includes "low/b.h"', 'low/b.h:1: includes "low/c.h"',
                             'low/c.S:1: includes "low/a.h"']


def test_a_file_with_no_header_belongs_to_the_first_that_it_includes_from_its_folder(check):
    headers = {"base/b.h": "", "low/a.h": "", "low/b.h": "low/a.h"}
    assert ('low/part.c:2: includes "low/b.h" (and is part of low/a.h, its first include)'
            in check(headers | {"low/part.c": "low/a.h low/b.h"}))
    assert check(headers | {"low/part.c": "low/b.h low/a.h"}) == []
    assert check(headers | {"low/part.c": "base/b.h low/a.h low/b.h"}) == []


def test_a_cycle_of_folders_fails_even_if_the_table_allows_it(check):
    files = {"low/l.h": "", "low/x.c": "top/t.h", "top/t.h": "", "top/y.c": "low/l.h"}
    first, *steps = check(files, LAYERS | {"low/": "`top/`"})
    assert first.startswith("a cycle of folders: ")
    assert sorted(steps) == ['low/x.c:1: includes "top/t.h"', 'top/y.c:1: includes "low/l.h"']
