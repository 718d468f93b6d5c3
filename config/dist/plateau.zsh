#compdef plateau
# Zsh completion for plateau. It asks the program, so it always knows the current options.

local -a choices
if (( CURRENT == 2 )); then
    choices=(${(f)"$($words[1] --help | sed -n '/^Commands:/,/^$/s/^  \([a-z-]*\) */\1:/p')"})
    _describe command choices
elif (( words[(i)--] < CURRENT )); then
    local skipped=$words[(i)--]
    shift $skipped words
    (( CURRENT -= skipped ))
    _normal
elif [[ $words[CURRENT-1] == --probe ]]; then
    compadd off counts stacks
elif [[ $words[CURRENT-1] == --format && $words[2] == export ]]; then
    compadd csv pprof folded blocks
elif [[ $words[CURRENT-1] == --format ]]; then
    compadd text json markdown junit html
elif [[ $PREFIX == -* ]]; then
    compadd -- ${(f)"$($words[1] $words[2] --help 2>/dev/null | sed -n 's/^  \(--[a-z-]*\).*/\1/p')"}
else
    _files
fi
