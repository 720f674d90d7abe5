#!/bin/sh
# Copies Perl and its libraries into the folder that is the argument, so that it runs in any image, even an empty one.
set -eu

[ ! -d "$1" ] || exit 0
rm -rf "$1.part"
mkdir "$1.part"
libraries=$(ldd /usr/bin/perl)
for file in /usr/bin/perl "$(perl -Mstrict -e 'print $INC{"strict.pm"}')" $(echo "$libraries" | grep -o '/[^ ]*'); do
  case $file in
    */ld-*) cp "$file" "$1.part/ld.so" ;;
    *) cp "$file" "$1.part/" ;;
  esac
done
mv "$1.part" "$1"
