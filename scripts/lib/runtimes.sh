# scripts/lib/runtimes.sh: installs the language runtimes of tests/harness/runtimes.py.
# shellcheck shell=bash

# Without one its tests are skipped, or fail where TEST_REQUIRE_TOOLS is set.
install_runtimes() {
    locked install_conda_tool go go-nocgo=1.26.3 || true
}
