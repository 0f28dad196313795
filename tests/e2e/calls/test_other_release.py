"""A copy of the runtime from another release is left out, harmlessly, and the user is told."""

import shutil
import struct

from harness.target import Link

NOT_RUNNING = -1
ANOTHER_VERSION = 3


def descriptor_offset(image):
    """Where in the file the copy's descriptor is; see record/copy_descriptor.h."""
    return struct.unpack_from("<I", image, image.index(b".tickprf") + 20)[0]


def change_release(path):
    """Changes the version that the module shows to others. Its own code goes on with today's."""
    image = bytearray(path.read_bytes())
    struct.pack_into("<I", image, descriptor_offset(image) + 4, ANOTHER_VERSION)
    path.write_bytes(image)
    return path


def build_library(work):
    return work.build("other_release.c", flags=["-shared", "-DLIBRARY"], name="library.dll")


def check_warning(result, name):
    [warning] = [line for line in result.err.splitlines() if "has another release" in line]
    assert warning.startswith(f"tickprof: {name} has another release")


def test_copies_of_one_release_share_a_profile(work):
    build_library(work)
    result = work.run(work.build("other_release.c"))
    assert (result.out.split(), result.err) == (["0", "0"], "")
    assert (work.report().calls("in_exe"), work.report().calls("in_dll")) == (20, 30)


def test_a_dll_of_another_release_is_sampled_but_not_counted(work):
    change_release(build_library(work))
    result = work.run(work.build("other_release.c"))
    assert result.out.split() == ["0", str(NOT_RUNNING)]
    check_warning(result, "library.dll")
    report = work.report()
    assert report.calls("in_exe") == 20 and "in_dll" not in report.call_counts
    assert report.percent("in_dll") > 0
    assert "library.dll links another release" in work.tickprof("report").out


def test_run_profiles_an_exe_of_another_release(work):
    build_library(work)
    result = work.tickprof("run", change_release(work.build("other_release.c")))
    assert result.out.split() == [str(NOT_RUNNING), "0"]
    check_warning(result, "other_release.exe")
    assert work.report().calls("in_dll") == 30 and "in_exe" not in work.report().call_counts


def test_a_copy_calls_no_vtable_of_another_release(work):
    result = work.run(work.build("foreign_vtable.c", link=Link.LGMON))
    check_warning(result, "foreign_vtable.exe")
    assert work.profile_files() == []


def test_attach_refuses_a_process_that_holds_another_releases_dll(work):
    folder = work.folder / "bin"
    shutil.copytree(work.target.prefix / "bin", folder)
    change_release(folder / "tickprof.dll")
    exe = work.build("other_release.c", link=Link.LGMON)
    with work.start(exe, "wait") as program:
        pid = program.read_line()
        work.run(folder / "tickprof-launch.exe", "attach", f"PID={pid}", "LENGTH_MS=100")
        result = work.tickprof("attach", pid, "--seconds", "1", status=2)
        assert "another release of tickprof has been attached" in result.err
        program.finish(0)
