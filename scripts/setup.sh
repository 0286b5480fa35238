#!/usr/bin/env bash
# Makes .venv in the checkout, with the system libraries that Qt needs on Debian or Ubuntu.
# `setup.sh dev` adds the test tools. It does nothing while all is up to date.
set -euo pipefail
cd "$(dirname "$0")/.."

version=$(cat .python-version)
new_enough() { "$1" -c "import sys; sys.exit(sys.version_info < (${version/./, }))" 2>/dev/null; }
extra=${1:+[$1]}
stamp=".venv/installed${1:+-$1}"
wanted=$(cat .python-version pyproject.toml constraints.txt scripts/setup.sh <(pwd) | cksum)
[ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ] && new_enough .venv/bin/python && exit

for python in "${PYTHON:-python$version}" "${PYTHON:-python3}" ""; do
  new_enough "$python" && break
done
if [ -z "$python" ]; then
  found=$("${PYTHON:-python3}" --version 2>/dev/null || echo "no Python")
  echo "Breathprint needs Python $version, and found $found. Install it, or name it in PYTHON." >&2
  exit 1
fi

packages=(
  fonts-dejavu-core libdbus-1-3 libegl1 libfontconfig1 libgl1 libglib2.0-0 libxcb-cursor0
  libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0 libxcb-render-util0 libxcb-shape0
  libxcb-xkb1 libxkbcommon-x11-0 fonts-wqy-microhei
)
[ -z "$extra" ] || packages+=(mariadb-server openssl poppler-utils)
"$python" -c 'import ensurepip' 2>/dev/null || packages+=("python$version-venv")
if command -v apt-get >/dev/null && ! dpkg -s "${packages[@]}" >/dev/null 2>&1; then
  echo "Installing with apt: ${packages[*]}" >&2
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update -qq >&2
  $as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${packages[@]}" >&2
fi

echo "Installing Breathprint into .venv; the first time takes a few minutes..." >&2
# A .venv holds packages built for the Python that made it, and scripts that name its own path.
maker=$("$python" -c 'import sys; print(sys.version_info[:2], sys.base_prefix)'; pwd)
if [ "$(cat .venv/made-by 2>/dev/null)" != "$maker" ]; then
  "$python" -m venv --clear .venv
  echo "$maker" >.venv/made-by
fi
.venv/bin/pip install --quiet --constraint constraints.txt --editable ".$extra" >&2
.venv/bin/python -m compileall -q cli device engine gui  # as pip does for what it copies
echo "$wanted" | tee .venv/installed >"$stamp"
