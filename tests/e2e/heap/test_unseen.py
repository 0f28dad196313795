"""Memory outside the C runtime's heap: committed pages, allocators in DLLs, and what is unseen."""

import csv
import gzip

import pytest

from harness import cygwin
from harness.target import Link
from harness.tools import need

PAGE, MIB = 4096, 1 << 20
# In pages: committed, and still committed at the end.
COMMITS = {"hoards": (5120, 5120), "recommits": (12, 12), "fills_the_gap": (18, 18),
           "decommits": (17, 11), "gives_all_back": (20, 0), "fails": (1, 1),
           "uses_other_forms": (15, 7), "meets_older_pages": (5, 5), "races": (2004, 4),
           "comes_early": (7, 0), "comes_late": (3, 3)}


@pytest.fixture(scope="module")
def commits(shared_work):
    shared_work.tickprof("run", "--heap", shared_work.build("commits.c", link=Link.LGMON))
    return shared_work


def pages(work, *options):
    rows = work.report("--heap", "--no-inlines", *options).json["functions"]
    return {row["name"]: (row["committed_bytes"] / PAGE, row["still_committed_bytes"] / PAGE)
            for row in rows if row["committed_bytes"]}


def test_each_page_counts_once_and_none_of_a_heap(commits):
    assert pages(commits) == COMMITS
    whole = commits.report("--heap").json
    assert whole["committed_bytes"] == PAGE * sum(count for count, _ in COMMITS.values())
    assert whole["still_committed_bytes"] < whole["peak_committed_bytes"] < 21 * MIB
    assert whole["lost_commits"] == 0 and whole["unseen_bytes"] < 4 * MIB


def test_commits_lead_the_report_and_are_in_every_view(commits):
    whole = commits.report("--heap").json
    total = whole["committed_bytes"]
    heading, *tables = commits.tickprof("report", "--heap", "--no-inlines").out.split("\n\n")
    assert f"Commits:  {total:,} bytes more from VirtualAlloc" in heading
    assert all("hoards" in "".join(table.splitlines()[:3]) for table in tables[:2])
    for key in "thread", "line", "module":
        table = commits.tickprof("report", "--heap", "--by", key, "--csv").out.splitlines()
        assert sum(int(row["committed_bytes"]) for row in csv.DictReader(table)) == total
    assert f"{20 * MIB:,}" in commits.tickprof("report", "--heap", "--tree", "--sort=committed").out
    commits.tickprof("export", "--heap", "--format=callgrind", "-o", "heap.out")
    assert "CommittedBytes StillCommittedBytes" in (commits.folder / "heap.out").read_text()
    commits.tickprof("export", "--heap", "--format=pprof", "-o", "heap.gz")
    assert b"committed_space" in gzip.decompress((commits.folder / "heap.gz").read_bytes())
    folded = "export", "--heap", "--format=folded", "-o", "-"
    assert "--sort committed" in commits.tickprof(*folded).err
    stacks = commits.tickprof(*folded, "--sort=committed").out.splitlines()
    assert sum(int(stack.split()[-1]) for stack in stacks) == total
    listing = commits.tickprof("annotate", "--heap", "--sort=committed", "--function=hoards").out
    assert f"{20 * MIB:,}" in listing.split("\n\n", 1)[1]
    assert commits.report("--heap", "--module", "commits").json["unseen_bytes"] is None


def test_a_range_has_its_own_commits_and_what_was_left_of_them(commits):
    end_ms = int(1000 * commits.report().json["elapsed_seconds"])
    edge = next(f"{ms / 1000}" for ms in range(end_ms - 150, 0, -150)
                if "comes_late" not in pages(commits, "--to", f"{ms / 1000}"))
    assert pages(commits, "--from", edge) == {"comes_late": (3, 3)}
    assert pages(commits, "--to", edge) | {"comes_late": (3, 3)} \
        == COMMITS | {"comes_early": (7, 7)}


def test_unseen_memory_is_told_after_a_reset_and_a_kill(work):
    exe = work.build("commits.c")
    with work.start(exe, "hide", env={"TICKPROF_HEAP": "on"}) as target:
        target.read_line()
    assert pages(work) == {"hoards": (5120, 5120)}
    whole = work.report("--heap").json
    assert whole["unseen_bytes"] == pytest.approx(40 * MIB, rel=0.1)
    assert whole["process_peak_bytes"] == pytest.approx(70 * MIB, rel=0.1)
    heading = work.tickprof("report", "--heap").out
    assert f"Note:     {whole['unseen_bytes']:,} bytes" in heading and "is in no row" in heading


def test_allocators_in_dlls_count_once_and_may_throw(work):
    dll = work.build("other_allocator_dll.c", link=Link.PLAIN, flags=["-shared", "-O2"],
                     name="mimalloc-secure.dll")
    work.tickprof("run", "--heap=exact",
                  work.build("other_allocator.cpp", link=Link.PLAIN, flags=[dll, "-static"]))
    whole = work.report("--heap").json
    found = {row["name"]: (row["allocations"], row["allocated_bytes"], row["leaked_bytes"])
             for row in whole["functions"]}
    assert found.items() >= {"news": (11, 10_007, 7), "catches": (1, 3, 3), "grows": (3, 305, 205),
                             "destroys_a_heap": (2, 70, 0), "uses_jemalloc": (4, 1210, 650)}.items()
    assert whole["committed_bytes"] == 0


@pytest.mark.parametrize("target", ["x86_64"], indirect=True)
def test_cygwins_mmap_counts_and_the_pages_of_its_malloc_do_not(work):
    need(cygwin.DLL)
    exe = cygwin.build(work, Link.PLAIN, sources=["cygwin_pages.c"])
    work.tickprof("run", "--heap", exe, env=cygwin.environment())
    assert pages(work) == {"maps": (768, 512)}
