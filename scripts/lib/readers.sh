# scripts/lib/readers.sh: installs the readers of exported profiles that Debian lacks, for tests.
# shellcheck shell=bash disable=SC2154

readers=$build/readers
speedscope_version=1.25.0
gprof2dot_version=2024.6.6
profiler_cli_version=0.10.0
node_version=24.16.0
geckodriver_version=0.37.1

# install_npm_reader FOLDER PACKAGE VERSION
install_npm_reader() {
    local folder=$readers/$1
    grep -qs "\"$3\"" "$folder/node_modules/$2/package.json" && return
    say "installing $2 $3 in build/readers"
    # Debian's npm conflicts with other builds of Node.js, which bring their own.
    command -v npm >/dev/null || need_packages npm
    mkdir -p "$folder"
    quietly "$1" npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund "$2@$3"
}

install_readers() {
    install_npm_reader speedscope speedscope "$speedscope_version"
    install_npm_reader firefox @firefox-devtools/profiler-cli "$profiler_cli_version"
    install_conda_tool readers/node "nodejs=$node_version" # Debian's is too old for profiler-cli
    install_conda_tool readers/geckodriver "geckodriver=$geckodriver_version"
    local folder=$readers/gprof2dot
    compgen -G "$folder/conda-meta/gprof2dot-$gprof2dot_version-*" >/dev/null && return
    command -v micromamba >/dev/null || return 0
    say "installing gprof2dot $gprof2dot_version in build/readers"
    rm -rf "$folder"
    quietly gprof2dot micromamba create --yes --prefix "$folder" --override-channels \
        --channel conda-forge "gprof2dot=$gprof2dot_version"
}
