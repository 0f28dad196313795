# scripts/lib/outside.sh: installs from the tarball, as a user would, and tries the result with
# its source gone. The callers are conditions, where set -e does nothing; hence each &&.
# shellcheck shell=bash disable=SC2154

# counts_every_call COMMAND...: whether a profile of examples/primes.c has a call for each number.
counts_every_call() {
    "$@" >table && cat table && grep -q ' 5999998 .* passes_trial_division' table
}

# profile_example INSTALL: in the current folder, by -pg on one architecture and run on the other.
profile_example() {
    local -x XDG_CACHE_HOME=$PWD/cache
    local command=$1/bin/tickprof wide=x86_64-w64-mingw32
    "$wide-gcc" -O2 -fno-inline -pg primes.c -L "$1/$wide/lib" -o linked.exe &&
        timeout 120 wine linked.exe &&
        counts_every_call "$wide-gprof" -b -p linked.exe &&
        counts_every_call "$command" report &&
        i686-w64-mingw32-gcc -O2 -fno-inline primes.c -o plain.exe &&
        timeout 120 "$command" run -o plain plain.exe &&
        "$command" report --top 2 plain/gmon.out.tick | grep passes_trial_division &&
        "$command" export --format html && grep -q passes_trial_division profile.html
}

# Any warning fails this build, for all three hosts.
check_outside() {
    local place status=0
    place=$(mktemp -d) || return
    echo enable_werror=yes >"$place/config.site"
    mkdir "$place/source" "$place/user" &&
        tar -xf "$build"/native/tickprof-*.tar.gz -C "$place/source" --strip-components 1 &&
        CONFIG_SITE=$place/config.site "$place/source/scripts/build" --prefix "$place/installed" &&
        cp "$place/source/examples/primes.c" "$place/user" && rm -rf "$place/source" &&
        (cd "$place/user" && profile_example "$place/installed" </dev/null) || status=1
    rm -rf "$place"
    return "$status"
}

# Fails on, and prints, a file of the tarball that a clone would lack and could not generate.
check_tarball_is_committed() {
    ! tar -tf "$build"/native/tickprof-*.tar.gz | cut -d / -f 2- |
        grep -Fxf <(git -C "$root" ls-files --others --exclude-standard)
}
