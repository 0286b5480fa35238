#!/usr/bin/env bash
# Installs, tests, upgrades and uninstalls the built installer under Wine, in a fresh prefix.
source "$(dirname "$0")/wine.sh"
PATIENCE=400
setup=$(ls -t dist/Breathprint-*-setup.exe | head -1)
new_prefix "$PWD/build/wine-proof"

holds() { if "${@:2}"; then echo "ok    $1"; else echo "FAIL  $1" && exit 1; fi; }
soon() { for _ in $(seq 120); do "$@" >/dev/null 2>&1 && return || sleep 0.5; done && return 1; }
absent() { [ ! -e "$1" ]; }
refused() { ! "$@"; }
sql() { python3 -c 'import sqlite3, sys; print(*sqlite3.connect(sys.argv[1]).execute(sys.argv[2]).fetchone())' "$data/records.sqlite" "$1"; }
# /D= takes the rest of the line, unquoted, so each word of the folder is an argument.
install() { windows "$setup" /S '/D=C:\实验室' 'lab' 'PC\Breathprint'; }
in_apps() { windows reg query 'HKCU\Software\Microsoft\Windows\CurrentVersion\Uninstall\Breathprint' >/dev/null; }

program="$WINEPREFIX/drive_c/实验室 lab PC/Breathprint"
account=$(dirname "$WINEPREFIX"/drive_c/users/*/AppData | grep -v Public | head -1)
menu="$account/AppData/Roaming/Microsoft/Windows/Start Menu/Programs"
data="$account/AppData/Local/Breathprint/demo"
mkdir -p "$(dirname "$data")"
cp -r tests/stored/0.1.0/home "$data" # the first release's records; the demo's stay plain

install
holds "it installs to a path with spaces and Chinese" test -f "$program/Breathprint.exe"
holds "it has Start menu entries" test -f "$menu/Breathprint.lnk" -a -f "$menu/Breathprint demo.lnk"
holds "it has an entry in Apps" in_apps
holds "it has the licences" grep -q "LESSER GENERAL PUBLIC" "$program/Licences.txt"

exec {far}< <(exec ./run.sh simulate device --speed 30)
simulator=$!
trap 'kill $simulator; wineserver -k || true' EXIT
read -r -u "$far" pty
windows reg add 'HKLM\Software\Wine\Ports' /v COM9 /d "$pty" /f >/dev/null
wineserver -w
holds "its selftest passes, over COM9" windows "$program/breathprint-cli.exe" selftest --port COM9 --keep 'C:\kept'
kept="$WINEPREFIX/drive_c/kept"
holds "it leaves a lab with a key" test -s "$kept/keys.json" -a -s "$kept/records.sqlite"
holds "whose files show no name" refused grep -rq "Selftest Patient" "$kept"

began=$SECONDS
wine "$program/Breathprint.exe" --demo </dev/null >/dev/null 2>&1 &
holds "its window opens" soon xdotool search --name "Breathprint demo"
echo "      after $((SECONDS - began)) s"
filed() { [ "$(sql "SELECT count(*) FROM tests")" = "$1" ]; }
holds "it migrates the old records, and files their journal" soon filed 2
holds "a second start leaves it to the first" windows "$program/Breathprint.exe" --demo
holds "the installer will not replace a running program" refused install
sleep 8
import -window root build/wine-window.png
echo "      see build/wine-window.png"
wineserver -k
wineserver -w

before=$(cksum <"$data/records.sqlite")
touch "$program/breathprint-files/of an earlier release"
install
holds "an upgrade clears the old program" absent "$program/breathprint-files/of an earlier release"
holds "the upgraded program runs" windows "$program/breathprint-cli.exe" --version
windows "$program/Uninstall.exe" /S
holds "it uninstalls" soon absent "$program"
wineserver -w
holds "its menu entries are gone" absent "$menu/Breathprint.lnk"
holds "its entry in Apps is gone" refused in_apps
holds "the records are as they were" test "$before" = "$(cksum <"$data/records.sqlite")"
holds "and sound" test "$(sql "PRAGMA integrity_check")" = ok
