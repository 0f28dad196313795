# scripts/lib/runtimes.sh: installs the language runtimes of tests/harness/runtimes.py.
# shellcheck shell=bash

# Without one its tests are skipped, or fail where TEST_REQUIRE_TOOLS is set.
install_runtimes() {
    locked install_conda_tool go go-nocgo=1.26.3 || true
    locked install_conda_tool dotnet dotnet-runtime=10.0.0 --platform win-64 || true
    locked install_conda_tool node nodejs=22.22.2 --platform win-64 || true
    need_packages mono-mcs
    locked install_conda_tool python3.14 python=3.14 --platform win-64 || true
}

# Those that only scripts/stress uses.
install_more_runtimes() {
    locked install_conda_tool python3.12 python=3.12 --platform win-64 || true
    locked install_conda_tool python3.13 python=3.13 numpy --platform win-64 || true
}
