# shellcheck shell=sh
# /etc/profile resets PATH, and agents run their commands in login shells. This brings back the project's tools.
if [ "$(id -u)" != 0 ] && [ -r /etc/sandbox/env ] && grep -qz '^PATH=' /etc/sandbox/env; then
  PATH=$(sed -zn 's/^PATH=//p' /etc/sandbox/env | tr -d '\0')
fi
