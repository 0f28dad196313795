# scripts/lib/tests.sh: starts the two kinds of test.
# shellcheck shell=bash disable=SC2154

# shellcheck source=scripts/lib/real.sh
. "$root/scripts/lib/real.sh"
# shellcheck source=scripts/lib/readers.sh
. "$root/scripts/lib/readers.sh"
# shellcheck source=scripts/lib/zip.sh
. "$root/scripts/lib/zip.sh"
# shellcheck source=scripts/lib/msys2.sh
. "$root/scripts/lib/msys2.sh"

# run_unit_tests FOLDER [WORD...]
run_unit_tests() {
    local command=("${steady[@]}" wine tests/unit/run.exe)
    [[ $1 == sanitize ]] && command=(tests/unit/run)
    timeout 300 env -C "$build/$1" "${command[@]}" "${@:2}" </dev/null | tr -d '\r'
}

install_gcc15() {
    install_conda_tool gcc15 gcc_impl_win-64=15
}

# The programs that end-to-end tests need and Debian lacks. Tests say when one is missing.
install_test_tools() {
    locked install_real_programs
    locked install_readers
    install_runtimes
    locked install_gcc15 || true
    locked install_conda_tool openmp llvm-openmp --platform win-64 || true
}

# run_pytest [ARGUMENT...]: with no path among the arguments, runs all of tests/e2e.
run_pytest() {
    export TEST_READERS=$readers TEST_GCC15=$build/gcc15 TEST_OPENMP=$build/openmp
    export TEST_MSYS2=$msys2_install
    TEST_INSTALL=$stage TEST_REAL=$real env -C "$root" "${steady[@]}" "$python" -m pytest "$@"
}
