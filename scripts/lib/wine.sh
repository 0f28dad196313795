# scripts/lib/wine.sh: runs a private Wine prefix, build/wine, for as long as a script needs it.
# With WINDOWS_MODEL=1 that is build/windows-model, whose programs run under tests/windows_model.
# shellcheck shell=bash disable=SC2154

# Each script that uses the prefix holds a shared lock, and the last one to leave ends it.
stop_wine() {
    if flock --exclusive --nonblock 8; then
        wineserver -k 2>/dev/null || true
    fi
}

# boot_wine [COMMAND_BEFORE_THE_SERVER...]
# Wine's services outlive this call, so they must inherit no pipe and no lock.
boot_wine() {
    [[ -f $WINEPREFIX/system.reg ]] || say "making a Wine prefix in ${WINEPREFIX#"$root/"}"
    (
        exec </dev/null 8>&- 9>&-
        "$@" wineserver -p &>/dev/null || true # it fails where another script has started one
        quietly wine "${steady[@]}" wine cmd /c exit
    )
}

# Wine's server does the work of Windows' kernel, so where that is allowed it waits for no core.
boot_windows_model() {
    local priority=() stamp=$WINEPREFIX/made-by version
    chrt --rr 2 true 2>/dev/null && priority=(chrt --rr 2)
    # Neither another Wine nor another installer would replace a kernel32.dll that has been changed.
    version=$(wine --version && cksum <"$root/tests/windows_model/install.py")
    if [[ ! -f $stamp || $(<"$stamp") != "$version" ]]; then
        wineserver -k &>/dev/null && wineserver -w
        rm -rf "${WINEPREFIX:?}"/{*,.update-timestamp}
    fi
    boot_wine "${priority[@]}" || return
    "$python" "$root/tests/windows_model/install.py" "$WINEPREFIX" || return
    [[ -f $stamp ]] && return
    quietly wine "${steady[@]}" wine reg add 'HKCU\Software\Wine\DllOverrides' /v kernel32 \
        /d native /f </dev/null 8>&- 9>&- && echo "$version" >"$stamp"
}

# Prefix for a command that starts many Windows programs. Linux may place a new process's heap at
# random on an address that Wine needs, and that program then fails to start.
steady=()
setarch -R true 2>/dev/null && steady=(setarch -R)

start_wine() {
    local name=wine boot=boot_wine
    case ${WINDOWS_MODEL:-0} in
    0) ;;
    1) name=windows-model boot=boot_windows_model ;;
    *) die "WINDOWS_MODEL is '$WINDOWS_MODEL', but must be 0 or 1" ;;
    esac
    export WINEPREFIX=$build/$name WINEDEBUG=-all LC_ALL=C.UTF-8
    # No offer to download Mono or Gecko, no desktop menus, and no debugger after a crash.
    export WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe,winedbg.exe='
    unset DISPLAY WAYLAND_DISPLAY WINEARCH
    unset TMPDIR # Debian 13's Wine can crash on starting if it is set
    mkdir -p "$WINEPREFIX"
    exec 8>"$build/$name.lock"
    flock --shared 8
    trap stop_wine EXIT
    locked "$boot"
}
