"""What --waits says when the recording has no room."""


def test_waits_and_starts_that_have_no_record_are_counted(work):
    exe = work.build("no_room.c", flags=["-Wl,--wrap=record_append", *work.target.inner_runtime()])
    work.run(exe, env={"TICKPROF_WAITS": "on", "TICKPROF_THREADS": "all"})
    whole = work.report("--stalls").json
    assert (whole["lost_timed_waits"], whole["lost_starts"]) == (3, 2)
    assert whole["lost_timed_wait_seconds"] > 0.06
    assert "Lost:" in work.tickprof("report", "--stalls").out
