# scripts/lib/common.sh: where things are, and how the scripts speak.
# shellcheck shell=bash disable=SC2034

set -euo pipefail
unset CDPATH
unset _NT_SYMBOL_PATH # no check or benchmark may reach a real symbol server

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$root/build
stage=$build/stage # the install that the tests, the demo and the benchmarks use
arches=(x86_64 i686)
jobs=$(nproc)
python=/usr/bin/python3 # Debian's, which sees Debian's modules whatever is first on PATH
export PYTHONDONTWRITEBYTECODE=1

say() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
    say "$@"
    exit 2
}

# Prints the comment that opens the running script.
usage() {
    sed -n '/^# shellcheck/q; 2,$s/^# //p' "$0"
}

# quietly NAME COMMAND...: keeps the output in build/logs/NAME.log, and shows it on failure.
quietly() {
    local log=$build/logs/$1.log
    shift
    mkdir -p "$build/logs"
    "$@" >"$log" 2>&1 && return
    tail -n 60 "$log" >&2
    say "'$*' failed; its whole output is in $log"
    return 1
}

# for_each FUNCTION ITEM...: calls it for all the items at once, and fails if any call does.
for_each() {
    local action=$1 item pid pids=() status=0
    shift
    for item in "$@"; do
        "$action" "$item" &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do
        wait "$pid" || status=1
    done
    return "$status"
}

# shellcheck source=scripts/lib/packages.sh
. "$root/scripts/lib/packages.sh"
# shellcheck source=scripts/lib/folders.sh
. "$root/scripts/lib/folders.sh"
# shellcheck source=scripts/lib/cunit.sh
. "$root/scripts/lib/cunit.sh"
# shellcheck source=scripts/lib/conda.sh
. "$root/scripts/lib/conda.sh"
# shellcheck source=scripts/lib/runtimes.sh
. "$root/scripts/lib/runtimes.sh"
# shellcheck source=scripts/lib/wine.sh
. "$root/scripts/lib/wine.sh"
