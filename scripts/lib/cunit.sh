# scripts/lib/cunit.sh: cross-builds CUnit, which Debian ships for Windows only as source.
# shellcheck shell=bash disable=SC2154

fetch_cunit() {
    local folder=$build/cunit/download
    fetch_debian_source cunit "$folder" && mv "$folder"/cunit-*/ "$build/cunit/source" &&
        rm -rf "$folder"
}

# The tests need only the framework, which is a handful of files with nothing to configure.
compile_cunit() {
    local folder=$build/cunit/$1
    mkdir -p "$folder"
    env -C "$folder" "$1-w64-mingw32-gcc" -O1 -w -I../include/CUnit -c \
        "$build"/cunit/source/CUnit/Sources/Framework/*.c &&
        "$1-w64-mingw32-ar" rcs "$folder/libcunit.a" "$folder"/*.o
}

build_cunit() {
    local cunit=$build/cunit
    [[ -f $cunit/built ]] && return
    say "building CUnit for Windows from its Debian source package"
    [[ -d $cunit/source ]] || quietly cunit-fetch fetch_cunit || return
    mkdir -p "$cunit/include/CUnit"
    cp "$cunit"/source/CUnit/Headers/*.h "$cunit/include/CUnit"
    cp "$cunit/source/CUnit/Headers/CUnit.h.in" "$cunit/include/CUnit/CUnit.h"
    quietly cunit-compile for_each compile_cunit "${arches[@]}" && touch "$cunit/built"
}
