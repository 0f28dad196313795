# scripts/lib/released.sh: builds the first release's libraries from git's history, for the tests
# that old programs keep working.
# shellcheck shell=bash disable=SC2154

released=$build/released
released_commit=64565951a7306d66fe9a9a987a3e0a9eb904f23e

# That release lacks the definition that runtime/local.mk now gives for GCC 14.
build_released_library() {
    local triplet=$1-w64-mingw32 folder=$released/source/$1
    mkdir "$folder" &&
        quietly "released-configure-$1" env -C "$folder" -u CC -u CFLAGS -u CPPFLAGS -u LDFLAGS \
            -u LIBS ../configure --host="$triplet" --prefix=/ --disable-dependency-tracking \
            CPPFLAGS=-D__INTRINSIC_DEFINED___faststorefence &&
        quietly "released-make-$1" make -C "$folder" DESTDIR="../../$triplet" \
            install-libLIBRARIES install-includeHEADERS
}

# Leaves no folder where the commit is missing, as in a tarball or a shallow clone.
install_released() {
    [[ -f $released/commit && $(<"$released/commit") == "$released_commit" ]] && return
    rm -rf "$released"
    git -C "$root" cat-file -e "$released_commit" 2>/dev/null || return 0
    say "building the libraries of commit ${released_commit:0:7} in build/released"
    if mkdir -p "$released/source" &&
        git -C "$root" archive "$released_commit" | tar -x -C "$released/source" &&
        quietly released-autoreconf autoreconf --install "$released/source" &&
        for_each build_released_library "${arches[@]}"; then
        rm -rf "$released/source"
        echo "$released_commit" >"$released/commit"
    else
        rm -rf "$released"
        return 1
    fi
}
