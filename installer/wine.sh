# Sourced by the two scripts beside it: a screen, and Wine prefixes in which our stack runs.
set -euo pipefail
packages=(wine wine64 nsis xvfb xauth xdotool imagemagick fonts-dejavu-core fonts-wqy-microhei
  gcc-mingw-w64-x86-64-win32)
if ! dpkg -s "${packages[@]}" >/dev/null 2>&1; then
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update -qq
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${packages[@]}"
fi
[ -n "${ON_OWN_SCREEN:-}" ] ||
  ON_OWN_SCREEN=1 exec xvfb-run -a -s "-screen 0 1366x768x24" "$BASH" "$(realpath "$0")" "$@"
cd "$(dirname "${BASH_SOURCE[0]}")/.."

python="$PWD/build/windows-python"
icu="$PWD/build/windows-icu"
export LC_ALL=C.UTF-8 WINEARCH=win64 WINEDEBUG=-all
# A lab PC forces no kernel. Forced to Haswell's, OpenBLAS 0.3.34 overruns its stack on Zen 4 and 5.
unset OPENBLAS_CORETYPE
export KMP_AFFINITY=disabled # torch's OpenMP asks for processor groups that Wine 8 lacks
# Without WMI (wbemprox), Python's `platform` avoids a call that Wine 8 lacks.
export WINEDLLOVERRIDES="mscoree,mshtml=;winemenubuilder.exe,winedbg.exe,wbemprox=d;ucrtbase,mscms=n,b"

# Output that goes straight to a file kills Python under Wine, so it goes through a pipe.
windows() { timeout "${PATIENCE:-2400}" wine "$@" </dev/null 2>&1 | tr -d '\r'; }

# Windows 10 has all of these libraries. Wine 8 lacks them, or the part of them that we call.
new_prefix() {
  export WINEPREFIX=$1
  rm -rf "$WINEPREFIX"
  wineboot -i >/dev/null 2>&1
  winecfg -v win10 >/dev/null 2>&1
  wineserver -w
  local system="$WINEPREFIX/drive_c/windows/system32"
  cp "$python/ucrtbase.dll" "$system"
  x86_64-w64-mingw32-gcc -shared -x c - -o "$system/bcryptprimitives.dll" -ladvapi32 <<'C'
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE p, SIZE_T n) { return SystemFunction036(p, n); }
C
  printf '__declspec(dllexport) void *%s() { return 0; }\n' \
    WcsCreateIccProfile OpenColorProfileW GetColorProfileFromHandle CloseColorProfile |
    x86_64-w64-mingw32-gcc -shared -x c - -o "$system/mscms.dll"
  cp "$icu"/Library/bin/icu{uc,dt}78.dll "$system"
  x86_64-w64-mingw32-objdump -p "$python/Lib/site-packages/PySide6/Qt6Core.dll" |
    grep -oiE '\bucnv_\w+' | sort -u | sed -E 's/.+/& = icuuc78.&_78/; 1i EXPORTS' >build/icuuc.def
  x86_64-w64-mingw32-gcc -shared build/icuuc.def -o "$system/icuuc.dll"
}
