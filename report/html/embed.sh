#!/bin/sh
# Usage: embed.sh
# Prints the C file behind page.h: page.html, with each line "@ FILE" replaced by that file, in two
# parts around the line "@profile". Without the libraries both parts are empty.
# The JavaScript modules become one, so they lose their imports and share their top-level names.
set -eu
here=$(dirname "$0")

# expand SED_SCRIPT: prints those lines of the page.
expand() {
    [ -n "$libraries" ] || return 0
    tr -d '\r' <"$here/page.html" | sed "$1" | while IFS= read -r line; do
        case $line in
        "@ libraries/"*) cat "$libraries/${line#@ libraries/}" && echo ;;
        "@ "*.js) sed -e '/^import .*;$/d' -e '/^import /,/;$/d' -e 's/^export //' "$here/${line#@ }" ;;
        "@ "*) cat "$here/${line#@ }" ;;
        *) printf '%s\n' "$line" ;;
        esac || exit
    done
}

# Numbers, because compilers limit the length of a string.
array() {
    text=$(expand "$2")
    echo "const unsigned char $1[] = {"
    printf '%s' "$text" | od -A n -v -t u1 | sed 's/[0-9][0-9]*/&,/g; s/ //g'
    echo "0};"
}

libraries=$(sh "$here/libraries.sh" find) || libraries=
echo '#include "report/html/page.h"'
# shellcheck disable=SC2016 # the dollars are sed's
array html_page_start '/^@profile$/,$d'
array html_page_end '1,/^@profile$/d'
