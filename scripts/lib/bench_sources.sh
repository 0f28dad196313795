# scripts/lib/bench_sources.sh: fetches the real programs that bench/rows/real.py builds.
# shellcheck shell=bash disable=SC2154

bench_sources=$build/bench/sources

# Each of these copies a library's source from the unpacked package $1 into the folder $2.
take_tinyxml2() { cp "$1"/tinyxml2.{cpp,h} "$2"; }

take_lua() { cp "$1"/src/*.{c,h} "$2" && rm "$2"/{lua,luac}.c; }

take_sqlite() {
    env -C "$1" ./configure --disable-tcl && make -C "$1" sqlite3.c && cp "$1"/sqlite3.{c,h} "$2"
}

# install_bench_source NAME PACKAGE: fills $bench_sources/NAME, unless that is there.
install_bench_source() {
    local folder=$bench_sources/$1 work=$bench_sources/fetching
    [[ -d $folder ]] && return
    say "fetching the source of $2"
    quietly "$1-fetch" fetch_debian_source "$2" "$work"
    mkdir "$work/taken"
    quietly "$1-take" "take_$1" "$work/$2"-*/ "$work/taken"
    mv "$work/taken" "$folder"
    rm -rf "$work"
}

# A small Debian leaves /usr/share/doc out, so zlib's example comes from the package itself.
install_enough() {
    local folder=$bench_sources/zlib
    [[ -f $folder/enough.c ]] && return
    mkdir -p "$folder"
    quietly zlib-example env -C "$folder" apt-get download zlib1g-dev
    dpkg-deb -x "$folder"/zlib1g-dev_*.deb "$folder/package"
    cp "$folder/package/usr/share/doc/zlib1g-dev/examples/enough.c" "$folder"
}

# install_bench_sources OPTION...: those that scripts/bench needs with these options.
install_bench_sources() {
    [[ $* != *--only* || $* == *real* ]] || return 0
    need_packages dpkg-dev g++-mingw-w64
    install_enough
    install_bench_source tinyxml2 tinyxml2
    [[ $* != *--smoke* ]] || return 0
    need_packages tcl # makes SQLite's amalgamation
    install_bench_source lua lua5.4
    install_bench_source sqlite sqlite3
}
