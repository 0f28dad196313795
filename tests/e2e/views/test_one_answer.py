"""Every measure, grouping, filter and format gives the figures that follow from a run's stacks."""

import csv
import gzip
import json
import re
from collections import Counter, defaultdict

import pytest

from harness.generated import CUT, EXE, MS, Expected, generate

FILTERS = ["", "--own", "--thread io --thread pool --process 100 --process 200",
           "--phase gc --phase load", "--module system.dll --module plugin.dll",
           f"--own --module {EXE} --process 200 --phase eval", "--from 0.45 --to 1.2"]
GROUPINGS = {"function": "functions", "line": "lines", "module": "modules", "thread": "threads",
             "phase": "phase_paths", "process": "processes"}
# In JSON, with the measure whose flag shows each.
KEYS = {"cpu": ("cpu_seconds", "cpu"), "wall": ("wall_seconds", "wall"),
        "waited": ("wait_seconds", "wall"), "heap": ("allocated_bytes", "heap"),
        "allocations": ("allocations", "heap"), "peak": ("peak_bytes", "heap"),
        "leaks": ("leaked_bytes", "heap"), "locks": ("lock_wait_seconds", "locks"),
        "holds": ("lock_hold_seconds", "locks"), "io": ("io_seconds", "io"),
        "read": ("read_bytes", "io")}
ALL_ROWS = "--top", "100000"

pytestmark = pytest.mark.parametrize("target", ["x86_64"], indirect=True)  # the views are the same


class Case(Expected):
    def __init__(self, work, seed, measure, options):
        self.run = generate(work, seed)
        super().__init__(self.run, measure, options)
        self.work, self.seed, self.options = work, seed, options
        self.key = KEYS[measure][0]
        self.is_clock = measure in ("cpu", "wall")
        self.ending = "seconds" if self.is_clock else self.key
        assert self.whole

    def text(self, command, *arguments):
        flags = [] if self.measure == "cpu" else ["--" + self.measure]
        return self.work.tickprof(command, str(self.seed), *arguments, *flags,
                                  *self.options.split()).out

    def json(self, *arguments):
        return json.loads(self.text(*arguments, "--json"))

    def csv(self, *arguments):
        return list(csv.DictReader(self.text("report", *arguments, "--csv").splitlines()))

    def export(self, name):
        self.text("export", "--format", name, "-o", "out")
        return (self.work.folder / "out").read_bytes()

    def amount(self, figure):
        """Milliseconds or bytes, from seconds or bytes."""
        return amount_of(figure, self.key)

    def exported(self, figure):
        """Likewise from nanoseconds or bytes."""
        return int(figure) if self.measure == "heap" else round(int(figure) / MS, 3)

    def columns(self, by):
        """The keys of a row's self and total."""
        if not self.is_clock:
            return self.key, "total_" + self.key
        if by == "phase":
            return "self_seconds" if self.measure == "cpu" else "self_wall_seconds", self.key
        if by in ("thread", "process"):
            return self.key, self.key
        if self.measure == "wall":
            return self.key, "total_wall_seconds"
        return self.key if by == "module" else "self_seconds", "total_seconds"

    def functions(self):
        """Two that have rows: one of the user's, and one from anywhere."""
        names = sorted(name for name in self.rows("function") if name != "system.dll+0x9000")
        return {names[self.seed % len(names)], *{"inner"}.intersection(names)}


def amount_of(figure, key):
    number = float(str(figure).replace(",", ""))
    return round(number * 1000, 3) if key.endswith("seconds") else number


@pytest.fixture(scope="module", ids=" ".join, params=[
    (measure, options) for options in FILTERS for measure in ("cpu", "wall", "heap", "locks", "io")
    if measure in ("cpu", "wall") or "--from" not in options])
def case(request, shared_work):
    measure, options = request.param
    return Case(shared_work, FILTERS.index(options), measure, options)


def name_of(row, by):
    if by == "line":
        return row["name"], int(row["line"] or 0)
    if by == "phase":
        return row.get("path") or row["phase"]
    return str(row["id"]) if by == "process" else row["name"]


def summed(pairs):
    sums = Counter()
    for name, amount in pairs:
        sums[name] += amount
    return +sums


def part(rows, which):
    """The selves (0) or totals (1) of expected rows."""
    return summed((name, pair[which]) for name, pair in rows.items())


def text_column(text, title):
    """Each line of the table that was asked for, with its cell under that title."""
    table = text.partition("By function:\n")[2] or text.split("\n\n")[1]
    heading, *lines = table.splitlines()
    end, first_end = heading.index(title) + len(title), heading.index("%") + 1
    return [(line, line[:end].split()[-1]) for line in lines
            if re.fullmatch(r" *[\d.]+", line[:first_end])]


@pytest.mark.parametrize("by", GROUPINGS)
def test_tables(case, by):
    expected = case.rows(by)
    report = case.json("report", "--by", by)
    listed = report[GROUPINGS[by]]
    assert case.amount(report[case.key]) == case.whole
    for rows in listed, case.csv("--by", by, "--sort", "total"):
        for which, key in enumerate(case.columns(by)):
            assert summed((name_of(row, by), case.amount(row[key])) for row in rows) \
                == part(expected, which), key
    for measure, (key, flag) in KEYS.items():
        if flag == case.measure != measure and (by, measure) != ("phase", "waited"):
            assert summed((name_of(row, by), amount_of(row[key], key)) for row in listed) \
                == part(Expected(case.run, measure, case.options).rows(by), 0), key

    title = {"io_seconds": "I/O s",
             "self_seconds": "self s", "self_wall_seconds": "self s", "cpu_seconds": "CPU s",
             "wall_seconds": "wall s", "allocated_bytes": " bytes ",
             "lock_wait_seconds": "waited s"}[case.columns(by)[0]]
    text = case.text("report", "--by", by).replace("bytes %", "share %")
    cells = text_column(text, title.strip())
    assert sum(case.amount(cell) for _, cell in cells) == case.whole
    for name, amount in part(expected, 0).items():
        word = name[0] if by == "line" else name
        assert amount in (found := [case.amount(cell) for line, cell in cells if word in line]) \
            or (by == "thread" and amount == sum(found)), name
    for line, cell in cells if by != "phase" else []:
        assert float(line.split()[0]) == pytest.approx(100 * case.amount(cell) / case.whole,
                                                       abs=0.0501)


def test_cut_share(case):
    share = 100 * sum(amount for event, amount in case.events if event.is_cut) / case.whole
    assert case.json("report")["cut_percent"] == pytest.approx(share, abs=0.001)
    assert not case.is_clock or f" {share:.1f}% cut short" in case.text("report")


def tree_totals(case, rows):
    totals, path = {}, ()
    for row in rows:
        path = (*path[:int(row["depth"])], row["name"])
        assert path not in totals
        totals[path] = case.amount(row["total_" + case.ending])
    return totals


@pytest.mark.parametrize("direction", ["--tree", "--bottom-up"])
def test_trees(case, direction):
    is_bottom_up = direction == "--bottom-up"
    rows = case.json("report", direction, *ALL_ROWS)["tree"]
    assert tree_totals(case, rows) == case.tree(is_bottom_up)
    assert sum(case.amount(row["self_" + case.ending]) for row in rows) == case.whole
    assert tree_totals(case, case.csv(direction, *ALL_ROWS)) == case.tree(is_bottom_up)
    for root in case.functions():
        rooted = tree_totals(case, case.csv(direction, "--function", root, *ALL_ROWS))
        assert rooted[root,] == case.rows("function")[root][1]
        assert rooted == case.tree(is_bottom_up, root)


@pytest.mark.parametrize("by", ["line", "module", "phase"])
def test_trees_of_other_rows(case, by):
    rows = case.csv("--bottom-up", "--by", by, *ALL_ROWS)
    assert summed((name_of(row, "line") if by == "line" else row["name"],
                   case.amount(row["total_" + case.ending]))
                  for row in rows if row["depth"] == "0") == part(case.rows(by), 0)
    rows = case.csv("--tree", "--by", by, *ALL_ROWS)
    assert sum(case.amount(row["self_" + case.ending]) for row in rows) == case.whole


def test_callers(case):
    key = "total_seconds" if case.measure == "cpu" else "total_" + case.key
    for name in case.functions():
        report, rows = case.json("report", "--callers", name), case.csv("--callers", name)
        for relation, step in ("caller", -1), ("callee", 1):
            for listed in report[relation + "s"], [r for r in rows if r["relation"] == relation]:
                assert summed((row["name"], case.amount(row[key])) for row in listed) \
                    == case.neighbours(name, step)
        total, own = re.search(r": (\S+) \w+ in total, (\S+) \w+ in itself",
                               case.text("report", "--callers", name)).groups()
        assert (case.amount(own), case.amount(total)) == case.rows("function")[name]


def test_annotate(case):
    keys = ("self_wall_seconds", "total_wall_seconds") if case.measure == "wall" \
        else case.columns("line")
    functions, lines = case.rows("function"), case.rows("line")
    for name in {"inner", "ping"} & set(functions):
        [function] = case.json("annotate", "--function", name)["functions"]
        assert tuple(case.amount(function[key]) for key in keys) == functions[name]
        for which, key in enumerate(keys):
            assert summed(((name, line["line"]), case.amount(line[key]))
                          for line in function["files"][0]["lines"]) \
                == {line: amount for line, amount in part(lines, which).items() if line[0] == name}


@pytest.fixture(scope="module")
def new_run(shared_work):
    return generate(shared_work, 99)


def test_diff(case, new_run):
    sides = {"old": case, "new": Expected(new_run, case.measure, case.options)}
    keys = "self_seconds" if case.is_clock else case.key, "total_" + case.ending
    lists = GROUPINGS | {"locks": {"lock": "locks"}, "io": {"file": "files"}}.get(case.measure, {})
    for by, list_key in lists.items():
        diff = case.json("diff", "99", "--by", by)
        for side, expected in sides.items():
            assert case.amount(diff[f"{side}_{case.key}"]) == expected.whole
            rows = expected.rows(by)
            if by == "process":
                names = {"100": f"{EXE} [first process]", "200": f"{EXE} [children]"}
                is_alone = expected.chosen.get("process") == ["200"]
                rows = {EXE if is_alone else names[key]: row for key, row in rows.items()}
            for which, key in enumerate(keys):
                found = summed((name_of(row, "line") if by == "line" else row["name"],
                                case.amount(row[f"{side}_{key}"])) for row in diff[list_key])
                wanted = part(rows, which)
                for name in ("system.dll+0x9000", ("system.dll+0x9000", 0)) if which else ():
                    del found[name], wanted[name]  # it only starts threads
                assert found == wanted, (by, side, key)
    rows = [line.split() for line in case.text("diff", "99").split("\n\n")[1].splitlines()[1:]]
    for column, expected in zip((2, 4), sides.values()):
        assert summed((row[-1], case.amount(row[column])) for row in rows if row[2] != "-") \
            == part(expected.rows("function"), 0)


@pytest.mark.parametrize("case", [("locks", options) for options in FILTERS[:-1]], ids=" ".join,
                         indirect=True)
def test_locks(case):
    locks, rows = case.json("report", "--by", "lock")["locks"], case.csv("--by", "lock")
    assert summed((lock["name"], case.amount(lock["wait_seconds"])) for lock in locks) \
        == part(case.rows("lock"), 0)
    for role, expected in ("waiter", case), ("holder", Expected(case.run, "holds", case.options)):
        for users in ([user for lock in locks for user in lock[role + "s"]],
                      [row for row in rows if row["role"] == role]):
            assert summed(((user["function"], int(user["line"] or 0)), case.amount(user["seconds"]))
                          for user in users) == part(expected.rows("line"), 0)


def test_folded_and_speedscope(case):
    lines = (line.rsplit(" ", 1) for line in case.export("folded").decode().splitlines())
    assert summed((tuple(stack.split(";")), case.exported(figure)) for stack, figure in lines) \
        == case.stacks()
    data = json.loads(case.export("speedscope"))
    names = [frame["name"] for frame in data["shared"]["frames"]]
    assert summed((tuple(names[i] for i in stack), case.exported(weight))
                  for thread in data["profiles"]
                  for stack, weight in zip(thread["samples"], thread["weights"], strict=True)) \
        == case.stacks()


def test_callgrind(case):
    names, selves, totals, callee = {}, Counter(), Counter(), None
    for line in case.export("callgrind").decode().splitlines():
        if found := re.fullmatch(r"(c?fn)=\((\d+)\) ?(.*)", line):
            name = names.setdefault(found[2], found[3])
            if found[1] == "fn":
                function = name
            else:
                callee = name
        elif line[:1].isdigit():
            (totals if callee else selves)[callee or function] += case.exported(line.split()[1])
            callee = None
    stacks = case.stacks().items()
    assert +selves == summed((stack[-1], amount) for stack, amount in stacks)
    assert +totals == summed((name, amount) for stack, amount in stacks for name in set(stack))


def varints(data):
    number = shift = 0
    for byte in data:
        number, shift = number | (byte & 127) << shift, shift + 7
        if byte < 128:
            yield number
            number = shift = 0


def fields(message):
    """Of a protocol buffer that holds only numbers and strings of bytes."""
    found, data = defaultdict(list), iter(message)
    for tag in varints(data):
        value = next(varints(data))
        found[tag >> 3].append(bytes(next(data) for _ in range(value)) if tag & 7 else value)
    return found


def test_pprof(case):
    profile = fields(gzip.decompress(case.export("pprof")))
    strings = [text.decode() for text in profile[6]]
    wanted = {"heap": "alloc_space", "locks": "delay"}.get(case.measure, case.measure)
    assert strings[profile[14][0]] == wanted
    index = [strings[fields(kind)[1][0]] for kind in profile[1]].index(wanted)
    names = {item[1][0]: strings[item[2][0]] for item in map(fields, profile[5])}
    places = {item[1][0]: [names[fields(line)[1][0]] for line in item[4]]
              for item in map(fields, profile[4])}
    assert summed((tuple(name for at in varints(sample[1][0]) for name in places[at])[::-1],
                   case.exported(list(varints(sample[2][0]))[index]))
                  for sample in map(fields, profile[2])) == case.stacks(with_phases=False)


def test_a_run_has_cut_stacks_recursion_and_inlined_code(work):
    stacks = [event.names() for event in generate(work, 0)]
    for piece in (CUT, "ping", "ping"), ("ping", "outer", "inner"), ("header_wrap", "outer"):
        assert any(";".join(piece) in ";".join(stack) for stack in stacks), piece
    assert any(re.search("pong;(.*;)?ping;(.*;)?pong", ";".join(stack)) for stack in stacks)


def test_a_function_that_a_filter_leaves_out_is_not_called_missing(work):
    generate(work, 0)
    result = work.tickprof("report", "0", "--callers", "pong", "--module", "plugin.dll", status=2)
    assert "'pong' is outside the selection (module plugin.dll)" in result.err
