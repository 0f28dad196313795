"""The classic functions, and which threads they cover."""

import pytest

from harness.target import Link

FUNCTIONS = ("before", "during", "worker", "after")


def profile_of(work, how, link, **env):
    exe = work.build("api.c", link=link)
    assert not work.run(exe, how, env=env).messages
    return work.gprof(exe)


def busy(profile):
    return [name for name in FUNCTIONS if profile.percent(name) > 8]


def test_profil_fills_the_programs_counters_until_turned_off(work):
    out = work.run(work.build("api.c", link=Link.LGMON), "profil").out
    ticks, later = map(int, out.split())
    assert ticks == later
    assert ticks / 100 == pytest.approx(work.report().seconds("during") / 2, rel=0.5)


@pytest.mark.parametrize("link, expected", [(Link.LGMON, ["during", "worker"]),
                                            (Link.PG, ["before", "during", "worker"])])
def test_monstartup_covers_all_threads_until_mcleanup(work, link, expected):
    profile = profile_of(work, "monstartup", link)
    assert busy(profile) == expected
    assert profile.calls("after") is None
    assert (work.folder / "at_cleanup").read_bytes() == (work.folder / "gmon.out").read_bytes()


def test_gmon_out_is_written_though_another_program_holds_it_for_a_moment(work):
    assert profile_of(work, "held", Link.PG).calls("during") == 1


def test_moncontrol_0_stops_the_calls_and_time_of_its_own_thread(work):
    profile = profile_of(work, "pause", Link.PG)
    assert [profile.calls(name) for name in FUNCTIONS] == [1, None, 1, 1]
    assert busy(profile) == ["before", "worker", "after"]


@pytest.mark.parametrize("link, value, expected", [
    (Link.PG, "all", ["before", "during", "worker", "after"]),
    (Link.PG, " Registered ", ["during", "after"]),
    (Link.LGMON, "ALL", ["during", "worker", "after"]),
    (Link.LGMON, "registered", ["during", "after"])])
def test_threads_setting_chooses_the_threads(work, link, value, expected):
    assert busy(profile_of(work, "register", link, TICKPROF_THREADS=value)) == expected


def test_time_in_dlls_has_a_row_so_that_totals_add_up(work):
    profile = profile_of(work, "system", Link.PG)
    assert profile.percent("tickprof_other_modules") > 25
    assert profile.total_seconds == pytest.approx(work.report().json["cpu_seconds"], abs=0.05)


def test_waits_get_almost_no_cpu_time(work):
    profile = profile_of(work, "wait", Link.PG)
    loading = work.report().percent("[start-up]", "[shut-down]")  # Wine's, and none of the waits'
    assert profile.percent("before", "during", "after") > 0.9 * (100 - loading)


def test_profile_with_no_calls_has_no_nan(work):
    profile = profile_of(work, "register", Link.LGMON)
    assert not any(profile.call_counts.values())
    assert "nan" not in profile.text.lower().split()
    assert "-nan" not in profile.text.lower()
    assert "Call graph" in profile.text
