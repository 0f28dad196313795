# scripts/lib/real.sh: installs MSVC and MSYS2 programs from conda-forge, for the tests to profile.
# shellcheck shell=bash disable=SC2154

real=$build/real
real_packages=(sqlite xz python=3.11 m2-msys2-runtime m2-gawk)

# Cygwin warns without a /tmp, and by default looks accounts up on the network. The file that is
# replaced is a hard link into micromamba's cache.
settle_cygwin() {
    mkdir -p "$real"/Library/{tmp,etc} && rm -f "$real/Library/etc/nsswitch.conf" &&
        printf '%s: files\n' passwd group >"$real/Library/etc/nsswitch.conf"
}

# Without them their tests are skipped, or fail where TEST_REQUIRE_TOOLS is set.
install_real_programs() {
    [[ -f $real/packages && $(<"$real/packages") == "${real_packages[*]}" ]] && return
    command -v micromamba >/dev/null || return 0
    say "installing ${real_packages[*]} for Windows in build/real"
    rm -rf "$real"
    if quietly real micromamba create --yes --prefix "$real" --platform win-64 \
        --override-channels --channel conda-forge "${real_packages[@]}" && settle_cygwin; then
        echo "${real_packages[*]}" >"$real/packages"
    else
        rm -rf "$real"
    fi
}
