# Bash completion for tickprof. It learns the commands and options from --help, and needs nothing
# from the bash-completion package.
# shellcheck shell=bash

# _tickprof_help [COMMAND]: asks the tickprof that is being completed.
_tickprof_help() {
    "${COMP_WORDS[0]/#\~\//$HOME/}" "$@" --help 2>/dev/null
}

# _tickprof_read_options COMMAND: fills the caller's $values with the name of each option's value.
_tickprof_read_options() {
    local line pattern='^  ((-[a-z]), )?(--[a-z-]+)( ([^ ]+))?'
    while IFS= read -r line; do
        [[ ${line%$'\r'} =~ $pattern ]] || continue
        values[${BASH_REMATCH[3]}]=${BASH_REMATCH[5]}
        [[ ${BASH_REMATCH[2]} ]] && values[${BASH_REMATCH[2]}]=${BASH_REMATCH[5]}
    done < <(_tickprof_help "$1")
}

# _tickprof_offer COMPGEN_ARGUMENT...: adds the matches of the caller's $word.
_tickprof_offer() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@" -- "$word")
}

# _tickprof_files [PATTERN]: offers the files that match, and folders.
_tickprof_files() {
    compopt -o filenames 2>/dev/null
    word=${word//\\/}
    _tickprof_offer -d
    local file
    while IFS= read -r file; do
        # shellcheck disable=SC2053 # a pattern
        [[ ! -d $file && ${file,,} == ${1-*} ]] && COMPREPLY+=("$file")
    done < <(compgen -f -- "$word")
}

# _tickprof_value VALUE_NAME: a word in capitals among choices stands for the user's own.
_tickprof_value() {
    case $1 in
    DIR) _tickprof_files '' ;;
    OUT | LIB) _tickprof_files ;;
    *\|*) _tickprof_offer -W "${1//[][|]/ }" -X '[[:upper:]]*' ;;
    esac
}

_tickprof() {
    local command=${COMP_WORDS[1]-} word=${COMP_WORDS[COMP_CWORD]-} option='' ended='' i value next
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        _tickprof_offer -W "$(_tickprof_help | sed -n 's/^  \([a-z]*\)  .*/\1/p')"
        _tickprof_offer -W '--help --version'
        return 0
    fi
    local -A values=([--help]='')
    _tickprof_read_options "$command"
    # Finds the option that awaits a value. Bash makes three words of --by=line.
    for ((i = 2; i < COMP_CWORD; i++)); do
        if [[ $option ]]; then
            [[ ${COMP_WORDS[i]} == = ]] || option=
        elif [[ $ended || ${COMP_WORDS[i]} != -* ]]; then
            [[ $command == run ]] || continue
            _tickprof_files # the program's own arguments
            return 0
        elif [[ ${COMP_WORDS[i]} == -- ]]; then
            ended=yes
        else
            value=${values[${COMP_WORDS[i]}]-} next=${COMP_WORDS[i + 1]-}
            # A value in brackets may be left out.
            [[ $value == \[* && $next != = && ${value//[][]/|} != *"|$next|"* ]] && value=
            [[ $value ]] && option=${COMP_WORDS[i]}
        fi
    done
    if [[ $option ]]; then
        word=${word#=}
        _tickprof_value "${values[$option]}"
    elif [[ $word == -* ]]; then
        [[ $ended ]] || _tickprof_offer -W "${!values[*]}"
    else
        case $command in
        run) _tickprof_files '*.exe' ;;
        gprof) _tickprof_files '@(*.tick|*.exe|*gmon.out)' ;;
        top | report | view | annotate | export | diff | pack) _tickprof_files '*.tick' ;;
        implib) _tickprof_files ;;
        esac
    fi
    return 0
}

complete -F _tickprof tickprof tickprof.exe
