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
    local clean=(env -C "$source" -u CC -u CFLAGS -u CPPFLAGS -u LDFLAGS -u LIBS)
    if [[ -d $source/$folder ]]; then # Debian 12
        "${clean[@]}" ./configure --host=x86_64-w64-mingw32 --disable-shared --disable-libelf \
            --enable-static --disable-dependency-tracking ac_cv_header_zlib_h=no CFLAGS=-O2 &&
            make -C "$source/$folder" -j "$jobs" &&
            cp "$source/$folder/.libs/libdwarf.a" "$libdwarf/lib"
    else # where configure refuses to make a static library for Windows
        folder=src/lib/libdwarf
        "${clean[@]}" cmake -B "$1/objects" -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_C_FLAGS=-O2 \
            -DCMAKE_C_COMPILER=x86_64-w64-mingw32-gcc -DCMAKE_CXX_COMPILER=x86_64-w64-mingw32-g++ \
            -DBUILD_DWARFDUMP=OFF -DENABLE_DECOMPRESSION=OFF &&
            make -C "$1/objects" -j "$jobs" &&
            cp "$1/objects/$folder"/libdwarf*.a "$libdwarf/lib/libdwarf.a"
    fi &&
        cp "$source/$folder"/{dwarf,libdwarf}.h "$libdwarf/include" &&
        cp "$source/$folder/LIBDWARFCOPYRIGHT" "$libdwarf/copyright"
}

build_libdwarf() {
    build_once libdwarf "$libdwarf" \
        "$(debian_source libdwarf-dev) $(declare -f compile_libdwarf | cksum)"
}
