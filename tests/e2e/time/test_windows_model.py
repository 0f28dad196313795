"""The model of Windows itself, and what only it can show of the profiler."""

import pytest

from harness import lifetime
from harness.process import UNDER_MODEL
from harness.target import Link
from harness.tools import MSYS2_COMMAND, need
from harness.ways import STATUS, profile

pytestmark = pytest.mark.skipif(not UNDER_MODEL, reason="needs WINDOWS_MODEL=1")

TICK = 156_250  # in units of 100 ns
CYCLES_PER_UNIT = 270
RUNNING, WAITING = 2, 5
SUSPENDED, USER_REQUEST = 5, 6
ERROR_PARTIAL_COPY = 299
ACCESS_VIOLATION = 0xc0000005


@pytest.fixture
def exe(work):
    return work.build("windows_model.c", link=Link.PLAIN)


def figures(result):
    return {name: int(number) for name, number in map(str.split, result.out.splitlines())}


def test_cycles_are_exact_and_times_are_whole_ticks_even_once_a_thread_has_ended(work, exe):
    seen = figures(work.run(exe, "clocks"))
    for whose in "large", "process":
        time = seen[f"{whose}_time"]
        assert time > 0 and time % TICK == 0
        assert abs(seen[f"{whose}_cycles"] / CYCLES_PER_UNIT - time) < 2 * TICK
    assert 0 < seen["small_cycles"] < seen["large_cycles"] / 10
    assert seen["process_cycles"] > seen["large_cycles"] + seen["small_cycles"]
    assert (seen["name_bytes"], seen["wine"]) == (2 * len("worker"), 0)


def test_a_waiting_thread_costs_nothing_until_it_is_visited(work, exe):
    seen = figures(work.run(exe, "waiter"))
    assert (seen["state"], seen["own_state"]) == (WAITING, RUNNING)
    assert (seen["reason"], seen["suspended_reason"]) == (USER_REQUEST, SUSPENDED)
    assert (seen["idle_switches"], seen["idle_cycles"]) == (0, 0)
    assert seen["visit_switches"] > 0 and seen["visit_cycles"] > 0


def test_only_a_ready_thread_gives_its_registers_late(work, exe):
    late = {"WINDOWS_MODEL_LATE_MS": "400"}
    seen = figures(work.run(exe, "ready", env=late))
    assert seen["ready_percent"] == 100 and seen["context_ms"] >= 380
    assert figures(work.run(exe, "waiter", env=late))["context_ms"] < 380


def test_a_process_reads_its_own_memory_as_far_as_it_can(work, exe):
    assert figures(work.run(exe, "memory")) == dict(
        error=ERROR_PARTIAL_COPY, copied=4096, last_byte=42)


def test_an_apc_carries_an_activation_context_that_is_fatal_to_a_child(work, exe):
    assert figures(work.run(exe, "child_with_apc")) == dict(child_status=0)
    assert figures(work.run(exe, "context", "child_with_apc")) == dict(
        activated=1, child_status=ACCESS_VIOLATION)


@pytest.mark.parametrize("refuse", ["0", "1"], ids=["cycles_and_states", "ticks_alone"])
def test_threads_get_their_own_time_whether_or_not_windows_answers(work, refuse):
    assert not work.run(work.build("threads_split.c"),
                        env={"WINDOWS_MODEL_REFUSE": refuse}).messages
    report = work.report()
    shares = [report.percent(name) for name in ("large", "medium", "small", "idle")]
    assert shares == pytest.approx([60, 30, 10, 0], abs=10)


def test_threads_shorter_than_a_tick_keep_their_time_without_cycles(work, exe):
    work.tickprof("run", "--rate", "50", exe, "short_threads", env={"WINDOWS_MODEL_REFUSE": "1"})
    assert 0.4 < work.report().json["cpu_seconds"] / work.report().json["process_cpu_seconds"] < 1.6


def test_the_processs_peak_is_of_committed_pages(work):
    work.tickprof("run", "--heap", work.build("endings.c", link=Link.PLAIN), status=7)
    assert work.report("--heap").json["process_peak_is_touched"] is False


def test_attach_finds_the_threads_that_are_there(work):
    profile(work, "attach", "windows_model.c", "attached", "work")
    assert work.report().percent("work") > 60


def test_a_child_is_followed_from_inside_an_activation_context(work, exe):
    assert figures(work.tickprof("run", exe, "context", "child")) == dict(
        activated=1, child_status=0)
    [child] = work.folder.glob("gmon.out.*.tick")
    assert work.report(child).percent("work") > 60


def test_attach_leaves_a_process_that_takes_only_signed_dlls(work, exe):
    with work.start(exe, "signed") as target:
        [message] = work.tickprof("attach", target.read_line(), status=2).messages
        assert "only DLLs that Microsoft has signed" in message
        target.finish(0, "\n")
    assert work.profile_files() == []


def test_a_fault_on_the_private_stack_gets_past_control_flow_guard(work):
    profile(work, "linked", "switched_stacks.c", "protected_image", "300",
            settings={"WINDOWS_MODEL_FLOW_GUARD": "1", "TICKPROF_HEAP": "exact"})
    [row] = [row for row in work.report("--heap").json["functions"] if row["name"] == "allocate"]
    assert row["allocated_bytes"] == 24 * row["allocations"] > 0 == row["leaked_bytes"]


def test_the_launcher_samples_a_constructor_that_waits(work):
    """The model has no exact cycles for another process, so it cannot show this as one stall."""
    work.tickprof("run", lifetime.build(work), env={"INIT_SLEEP": "1500"}, status=STATUS)
    longest = work.report("--wall").json["functions"][0]
    assert (longest["name"], longest["wait_seconds"]) == ("build_tables", lifetime.about(1.5, 0.4))


def test_the_loaders_idle_threads_are_set_apart_from_wall_time(work):
    exe = work.build("waits.c", link=Link.PLAIN)
    work.run(work.target.prefix / "bin" / "tickprof-launch.exe", "run", "--", exe.name,
             env={"WINDOWS_MODEL_POOL": "3"})
    report = work.report("--wall").json
    assert {row["name"] for row in report["functions"][:2]} == {"await_worker", "take_nap"}
    assert report["wall_seconds"] < 3 * report["elapsed_seconds"]
    assert report["idle_pool_seconds"] > 2
    assert "Idle: " in work.tickprof("report", "--wall").out


def test_on_arm_the_report_says_so_and_names_nothing_from_the_systems_files(work):
    work.tickprof("run", work.build("waits.c", link=Link.PLAIN), env={"WINDOWS_MODEL_ARM": "1"})
    tree = work.tickprof("report", "--wall", "--tree", "--top", "100").out
    assert "Windows on Arm" in tree and "do_work" in tree
    assert "ntdll.dll+0x" in tree and "NtDelayExecution" not in tree


@pytest.mark.parametrize("target", ["x86_64"], indirect=True)
def test_an_app_execution_alias_is_run_though_it_cannot_be_read(work):
    need(MSYS2_COMMAND)
    work.build("endings.c", link=Link.PLAIN)
    work.run(MSYS2_COMMAND, "run", "endings", status=7,
             env={"WINDOWS_MODEL_HOLD": "endings.exe", "WINDOWS_MODEL_ALIAS": "1"})
    assert work.report().json["program"] == "endings.exe"


def run_beside_scanner(work, name, milliseconds):
    """The folder holds the files of an earlier run, of another program."""
    work.run(work.build("nested.c"))
    exe = work.build("endings.c")
    held = {"WINDOWS_MODEL_HOLD": name, "WINDOWS_MODEL_HOLD_MS": str(milliseconds)}
    return exe, work.run(exe, env=held, status=7).messages


@pytest.mark.parametrize("name", ["gmon.out.tick", "gmon.out"])
def test_a_file_that_is_held_for_a_moment_is_replaced(work, name):
    exe, messages = run_beside_scanner(work, name, 200)
    assert not messages and work.profile_files() == ["gmon.out", "gmon.out.tick"]
    assert work.gprof(exe).calls("work") == work.report().calls("work") == 3


def test_an_old_gmon_out_that_is_held_for_a_moment_is_gone_before_the_program_runs(work):
    work.run(work.build("nested.c"))
    held = {"WINDOWS_MODEL_HOLD": "gmon.out", "WINDOWS_MODEL_HOLD_MS": "200"}
    with work.start(work.build("hard_endings.c"), "wait", env=held) as process:
        process.read_line()
        assert work.profile_files() == ["gmon.out.tick"]
        process.finish(7, "\n")


def test_a_recording_that_stays_held_is_reported_and_no_stale_gmon_out_is_left(work):
    exe, [message] = run_beside_scanner(work, "gmon.out.tick", 600_000)
    [recording] = work.folder.glob("gmon.out.*.tick")
    assert "another program has" in message and recording.name in message
    assert work.profile_files() == [recording.stem, recording.name, "gmon.out.tick"]
    assert work.gprof(exe, recording.stem).calls("work") == 3


def test_a_gmon_out_that_stays_held_is_reported(work):
    _, [message] = run_beside_scanner(work, "gmon.out", 600_000)
    assert "cannot write" in message and "gmon.out: " in message
    assert work.report().calls("work") == 3
