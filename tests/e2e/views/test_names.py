"""Short and whole C++ names, and finding a function by a part of its name."""

import csv
import io
import json

import pytest

from harness.scripted import Script
from harness.target import Link
from harness.terminal import on_terminal

WEIGH = "int shop::weigh<shop::{0}>(shop::Basket_with_a_long_name<shop::{0}>*)"
APPLE, PEAR = WEIGH.format("Apple"), WEIGH.format("Pear")
LESS = "shop::Till<shop::Apple>::operator<(shop::Till<shop::Apple> const&) const"
SHORT = {APPLE: "shop::weigh<…>", PEAR: "shop::weigh<…>", LESS: "shop::Till<…>::operator<",
         "shop::parse(int)": "shop::parse", "shop::parse(double)": "shop::parse",
         "shop::parse_header()": "shop::parse_header", "main": "main"}


@pytest.fixture
def shop(work):
    """One instance of weigh calls the other, so their totals overlap."""
    script = Script(work, work.build("namesakes.cpp", link=Link.PLAIN, flags=["-O0"]))
    apple, pear, whole, real, header, less = (
        next(name for name in script.addresses if name.startswith("_ZN") and part in name)
        for part in ("weighINS_5Apple", "weighINS_4Pear", "parseEi", "parseEd", "header", "ltE"))
    script.thread(1)
    for count, stack in ((600, [apple]), (500, [apple, pear]), (400, [whole]),
                         (300, [header, real]), (200, [header]), (100, [apple, pear, less])):
        script.samples(count, script.stack(["main", *stack]))
    script.calls(2, "main", apple)
    script.calls(4, "main", whole)
    script.calls(3, apple, pear)
    script.write(work.folder / "gmon.out.tick")
    return work


def names(lines):
    return [line.split("namesakes.exe  ")[1] for line in lines if "  namesakes.exe  " in line]


def test_a_terminal_gets_short_names_that_tell_namesakes_apart(shop):
    assert names(on_terminal(shop, "report")) == [
        "shop::weigh<…> [Apple]", "shop::weigh<…> [Pear]", "shop::parse(int)",
        "shop::parse(double)", "shop::parse_header", "shop::Till<…>::operator<", "main"]


def test_a_narrow_terminal_keeps_the_end_of_a_qualified_name(shop):
    assert on_terminal(shop, "report", columns=73)[-2].endswith("  ...::Till<…>::operator<")


@pytest.mark.parametrize("words", [
    ["report"], ["report", "--tree"], ["report", "--bottom-up"], ["report", "--wall"],
    ["report", "--by", "line"], ["report", "--callers", "Pear"],
    ["diff", "gmon.out.tick", "gmon.out.tick"]], ids=" ".join)
def test_names_are_whole_in_a_pipe_and_on_request(shop, words):
    short = "\n".join(on_terminal(shop, *words, columns=160))
    assert "shop::weigh<…> [Apple]" in short and "Basket" not in short
    assert APPLE in shop.tickprof(*words).out
    asked = shop.tickprof(*words, "--short-names").out
    assert "shop::weigh<…> [Apple]" in asked and "Basket" not in asked
    assert APPLE in "\n".join(on_terminal(shop, *words, "--full-names", columns=60))


def test_csv_and_json_keep_whole_names_even_on_a_terminal(shop):
    assert {f["name"]: f["short_name"] for f in shop.report().json["functions"]} == SHORT
    screen = "\n".join(on_terminal(shop, "report", "--csv", columns=60))
    assert {row["name"] for row in csv.DictReader(io.StringIO(screen))} == set(SHORT)
    screen = "\n".join(on_terminal(shop, "report", "--json", "--top", "1", columns=60))
    assert json.loads(screen)["functions"][0]["name"] == APPLE


def test_the_page_shows_short_names_and_holds_whole_ones(shop):
    page = shop.tickprof("export", "--format", "html", "-o", "-").out
    assert "[Apple]" in page and "Basket_with_a_long_name" in page
    assert "[Apple]" not in shop.tickprof("export", "--format", "html", "--full-names", "-o-").out
    assert APPLE in shop.tickprof("export", "--format", "folded", "-o", "-").out


def callers(shop, typed):
    rows = shop.report("--callers", typed).json["callers"]
    return {row["name"]: row["total_seconds"] for row in rows if row["total_seconds"]}


def test_any_unambiguous_part_finds_a_function(shop):
    for expected, forms in (
            ({"main": 12}, ["weigh", "eig", " WEIGH ", "shop::weigh<…>", "weigh<...>",
                            "weigh@namesakes", APPLE]),
            ({APPLE: 6}, [PEAR, "shop::weigh<…> [Pear]", "weigh<shop::Pear>", "Pear"]),
            ({"main": 4, "shop::parse_header()": 3}, ["parse", "shop::parse"]),
            ({"main": 4}, ["parse(int)", "parse( int )", "_ZN4shop5parseEi"]),
            ({"main": 5}, ["header"]), ({PEAR: 1}, ["operator<", "Till::operator <"])):
        for typed in forms:
            assert callers(shop, typed) == expected, typed


def test_instances_are_listed_and_count_each_stack_once(shop):
    text = shop.tickprof("report", "--callers", "weigh").out
    assert names(text.splitlines())[:2] == [APPLE, PEAR]
    assert "12.000 s in total, 11.000 s in itself; calls: 5\n" in text


def test_a_sum_of_calls_is_partial_if_any_overload_went_uncounted(shop):
    assert "7.000 s in itself; calls: 4+ (" in shop.tickprof("report", "--callers", "parse").out


@pytest.mark.parametrize("typed, hint", [
    ("pars", "choose from: shop::parse, shop::parse_header"),
    ("wiegh_", "no function 'wiegh_'"), ("parse_heeder", "nearest names are: shop::parse_header"),
    ("weigh@other.dll", "no function")])
def test_an_ambiguous_or_unknown_name_is_refused_with_the_choices(shop, typed, hint):
    result = shop.tickprof("report", "--callers", typed, status=2)
    assert hint in result.err and not result.out
