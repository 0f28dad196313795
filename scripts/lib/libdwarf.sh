# scripts/lib/libdwarf.sh: cross-builds libdwarf, which Debian ships for Windows only as source.
# shellcheck shell=bash disable=SC2154

libdwarf=$libbfd/libdwarf # kept for as long as libbfd is

libdwarf_tarball() {
    compgen -G "$libdwarf/source/dwarfutils_*.orig.tar.*z"
}

# compile_libdwarf SCRATCH. libbfd decompresses sections, so libdwarf needs no other library.
compile_libdwarf() {
    local source=$1/source folder=libdwarf
    rm -rf "$libdwarf"
    mkdir -p "$source" "$libdwarf"/{include,lib} &&
        fetch_debian_source dwarfutils "$libdwarf/source" --download-only &&
        tar -xf "$(libdwarf_tarball)" -C "$source" --strip-components 1 || return
    [[ -d $source/$folder ]] || folder=src/lib/libdwarf # from Debian 13
    [[ -f $source/configure ]] || autoreconf --install "$source" || return
    env -C "$source" -u CC -u CPPFLAGS -u LDFLAGS -u LIBS ./configure --host=x86_64-w64-mingw32 \
        --disable-shared --enable-static --disable-dependency-tracking --disable-libelf \
        --disable-decompression ac_cv_header_zlib_h=no CFLAGS=-O1 &&
        make -C "$source/$folder" -j "$jobs" &&
        cp "$source/$folder/.libs/libdwarf.a" "$libdwarf/lib" &&
        cp "$source/$folder"/{dwarf,libdwarf}.h "$libdwarf/include" &&
        cp "$source/$folder/LIBDWARFCOPYRIGHT" "$libdwarf/copyright"
}

build_libdwarf() {
    build_once libdwarf "$libdwarf" \
        "$(debian_source libdwarf-dev) $(declare -f compile_libdwarf | cksum)"
}
