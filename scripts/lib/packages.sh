# scripts/lib/packages.sh: the Debian packages that the scripts need, and their installation.
# shellcheck shell=bash disable=SC2034

compiler_packages=(autoconf automake make gcc libc6-dev)
product_packages=("${compiler_packages[@]}" gcc-mingw-w64
    binutils-dev libdwarf-dev libiberty-dev zlib1g-dev libzstd-dev libcurl4-openssl-dev libmspack-dev)
build_packages=("${product_packages[@]}" curl ca-certificates) # for the HTML page's libraries
wine_packages=(wine wine64 wine32:i386)
unit_packages=("${compiler_packages[@]}" libcunit1-dev)
windows_unit_packages=("${compiler_packages[@]}" gcc-mingw-w64 dpkg-dev "${wine_packages[@]}")
quick_packages=("${product_packages[@]}" "${unit_packages[@]}" "${windows_unit_packages[@]}"
    python3-pytest python3-pytest-xdist)
example_packages=(libz-mingw-w64-dev)
test_packages=("${quick_packages[@]}" g++-mingw-w64 pkgconf golang-go valgrind python3-jsonschema
    "${example_packages[@]}")
test_packages+=(chromium chromium-driver firefox-esr python3-selenium)
test_packages+=(llvm llvm-19 clang lld) # to make PDBs, and to check our reading of them
test_packages+=(cmake git)
test_packages+=(gfortran-mingw-w64-x86-64-win32 rustc libstd-rust-dev-windows)
test_packages+=(gcab) # to make a symbol server's cabinets
test_packages+=(cmark-gfm) # GitHub's renderer of Markdown
zip_packages=(binutils-source libz-mingw-w64-dev xz-utils zip)
zip_packages+=(cmake g++-mingw-w64) # for libdwarf on Debian 13
test_packages+=("${zip_packages[@]}")
fuzz_packages=(clang libclang-rt-dev lld llvm python3)
test_packages+=("${fuzz_packages[@]}")
bench_packages=(python3 heaptrack chromium chromium-driver python3-selenium)
lint_packages=(clang clang-format clang-tidy shellcheck flake8 mypy libcunit1-dev g++-mingw-w64
    python3-pytest python3-selenium groff-base libcurl4-openssl-dev libmspack-dev liblua5.4-dev
    libsqlite3-dev)

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# need_packages NAME...: installs those that are missing.
need_packages() {
    if ! command -v dpkg-query >/dev/null; then
        say "this is not Debian, so nothing is installed; you need the equivalents of: $*"
        return
    fi
    local name installed missing=()
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package} ${Package}:${Architecture} \n' |
        grep '^installed ')
    for name in "$@"; do
        [[ $installed == *" $name "* || " ${missing[*]} " == *" $name "* ]] || missing+=("$name")
    done
    ((${#missing[@]})) || return 0

    ((EUID == 0)) || command -v sudo >/dev/null ||
        die "packages are missing and there is no sudo; as root, install: ${missing[*]}"
    say "installing ${missing[*]}"
    if [[ ${missing[*]} == *:i386* && $(dpkg --print-foreign-architectures) != *i386* ]]; then
        say "adding the i386 architecture to dpkg, for 32-bit Wine"
        as_root dpkg --add-architecture i386
    fi
    # One unreachable source fails the update, though the others may have all that is needed.
    quietly apt-update as_root apt-get update || say "going on with the package lists at hand"
    quietly apt-install as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y --no-install-recommends -o DPkg::Lock::Timeout=300 "${missing[@]}"
}

# fetch_debian_source PACKAGE DIR [APT_OPTION...]: replaces DIR. Asks the machine's own mirror, with
# private lists, so that apt's settings stay as they are. source_release may name a later release.
fetch_debian_source() {
    local apt=$2/apt release mirror
    release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    # shellcheck disable=SC2016 # apt's variable, not the shell's
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' \
        "Release: $release" "Component: main" | sed -n 1p)
    if [[ -z $mirror ]]; then
        say "apt has no source for Debian $release, from which to fetch $1; run apt-get update"
        return 1
    fi
    rm -rf "$2"
    mkdir -p "$apt"/{lists/partial,cache,parts}
    echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror" \
        "${source_release:-$release} main" >"$apt/sources.list"
    local options=(-o "Dir::Etc::SourceList=$apt/sources.list" -o "Dir::Etc::SourceParts=$apt/parts"
        -o "Dir::State::Lists=$apt/lists" -o "Dir::Cache=$apt/cache" -o Acquire::Retries=3)
    apt-get "${options[@]}" update && env -C "$2" apt-get "${options[@]}" "${@:3}" source "$1" &&
        rm -rf "$apt"
}
