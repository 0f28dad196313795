# scripts/lib/libbfd.sh: cross-builds libbfd and libopcodes, which Debian has only as source.
# shellcheck shell=bash disable=SC2154

# It takes minutes, so TICKPROF_CACHE may name a folder that outlives build/.
libbfd=$(realpath -m -- "${TICKPROF_CACHE:-$build}")/libbfd
libbfd_options=(--host=x86_64-w64-mingw32 --enable-targets=i686-w64-mingw32 --disable-shared
    --disable-nls --disable-plugins --disable-werror --disable-dependency-tracking
    --with-system-zlib --without-zstd CFLAGS=-O1)
libbfd_targets=(all-bfd all-opcodes)

binutils_tarball() {
    compgen -G '/usr/src/binutils/binutils-*.tar.xz' | tail -n 1
}

# compile_libbfd SCRATCH: binutils does not build in a folder whose name has a space.
compile_libbfd() {
    local source=$1/source objects=$1/objects
    mkdir "$source" "$objects" &&
        tar -xf "$(binutils_tarball)" -C "$source" --strip-components 1 \
            --exclude '*/testsuite/*/*' --exclude '*/gold' --exclude '*/gprofng' &&
        env -C "$objects" -u CC -u CPPFLAGS -u LDFLAGS -u LIBS ../source/configure \
            "${libbfd_options[@]}" &&
        make -C "$objects" -j "$jobs" MAKEINFO=true "${libbfd_targets[@]}" &&
        mkdir -p "$libbfd"/{include,lib} &&
        cp "$objects"/{bfd/.libs/libbfd.a,libsframe/.libs/libsframe.a,libiberty/libiberty.a} \
            "$objects/opcodes/.libs/libopcodes.a" "$libbfd/lib" &&
        cp "$objects/bfd/bfd.h" "$source"/include/{ansidecl,symcat,diagnostics,demangle,libiberty}.h \
            "$source/include/dis-asm.h" "$libbfd/include"
}

# build_once NAME DIR RECIPE: calls compile_NAME, unless DIR holds what the same recipe made.
build_once() {
    local scratch status=0
    mkdir -p "$libbfd"
    (
        flock 7
        [[ -f $2/recipe && $(<"$2/recipe") == "$3" ]] && exit
        say "building $1 for Windows from Debian's source, which may take a few minutes"
        scratch=$(mktemp -d)
        quietly "$1" "compile_$1" "$scratch" && echo "$3" >"$2/recipe" || status=1
        rm -rf "$scratch"
        exit "$status"
    ) 7>"$libbfd/lock"
}

build_libbfd() {
    build_once libbfd "$libbfd" \
        "$(cksum <"$(binutils_tarball)") ${libbfd_options[*]} ${libbfd_targets[*]}"
}
