# Fish completion for sandbox. Load it with: sandbox completion fish | source
function __sandbox_complete
    set -l current (commandline -ct)
    set -l earlier (commandline -opc)
    set -l lines (sandbox __complete -- $earlier[2..] "$current")
    if test "$lines[1]" = :files
        __fish_complete_path "$current"
    else
        string join \n -- $lines
    end
end
complete -c sandbox -f -a '(__sandbox_complete)'
