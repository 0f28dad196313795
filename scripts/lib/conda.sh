# scripts/lib/conda.sh: installs tools that Debian lacks from conda-forge, one to a folder of build/.
# shellcheck shell=bash disable=SC2154

# install_conda_tool FOLDER PACKAGE=VERSION [OPTION...]. Leaves no folder without micromamba.
install_conda_tool() {
    local folder=$build/$1
    [[ -f $folder/package && $(<"$folder/package") == "$2" ]] && return
    rm -rf "$folder"
    command -v micromamba >/dev/null || return 0
    say "installing $2 in build/$1"
    if quietly "${1##*/}" micromamba create --yes --prefix "$folder" --override-channels \
        --channel conda-forge "${@:2}"; then
        echo "$2" >"$folder/package"
    else
        rm -rf "$folder"
        return 1
    fi
}
