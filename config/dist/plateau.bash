# shellcheck shell=bash
# Bash completion for plateau. It asks the program, so it always knows the current options.

_plateau() {
    local word=${COMP_WORDS[COMP_CWORD]} choices=''
    if [ "$COMP_CWORD" -eq 1 ]; then
        choices=$("$1" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z-]*\).*/\1/p')
    elif [[ " ${COMP_WORDS[*]:1:COMP_CWORD-1} " == *" -- "* ]]; then
        choices=''
    elif [ "$3" = --probe ]; then
        choices='off counts stacks'
    elif [ "$3" = --format ] && [ "${COMP_WORDS[1]}" = export ]; then
        choices='csv pprof folded blocks'
    elif [ "$3" = --format ]; then
        choices='text json markdown junit html'
    elif [[ $word == -* ]]; then
        choices=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^  \(--[a-z-]*\).*/\1/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _plateau plateau
