# shellcheck shell=bash
# Bash completion for sandbox. Load it with: eval "$(sandbox completion bash)"
_sandbox() {
  local word _description
  COMPREPLY=()
  while IFS=$'\t' read -r word _description; do
    if [[ $word == :files ]]; then
      # Bash 3 has no compopt, and so completes no file.
      if ((BASH_VERSINFO[0] > 3)); then compopt -o default; fi
    else
      COMPREPLY+=("$word")
    fi
  done < <(sandbox __complete -- "${COMP_WORDS[@]:1:COMP_CWORD}")
}
complete -F _sandbox sandbox
