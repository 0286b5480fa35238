#!/usr/bin/env bash
# Builds dist/Breathprint-VERSION-setup.exe with Wine. It needs micromamba, for a Windows Python.
source "$(dirname "$0")/wine.sh"

# conda-forge has no Python 3.15 for Windows yet. Until it has, this build freezes with 3.14, and
# so the code keeps to what 3.14 runs.
version=3.14

wanted=$(cat pyproject.toml constraints.txt installer/build-on-debian.sh | cksum)
if [ "$(cat "$python/installed" 2>/dev/null)" != "$wanted" ]; then
  rm -rf "$python" "$icu"
  micromamba create -q -y --platform win-64 -p "$icu" -c conda-forge icu=78
  micromamba create -q -y --platform win-64 -p "$python" -c conda-forge "python=$version"
  rm -rf "$python/lib" "$python/bin" # leftovers for Linux, which would hide Lib
  python3 - "$python" >build/requirements.txt <<'PY'
import json, pathlib, shutil, sys, tomllib
python = pathlib.Path(sys.argv[1])
for record in python.glob("conda-meta/*.json"):
    licences = pathlib.Path(json.loads(record.read_bytes())["extracted_package_dir"], "info/licenses")
    if licences.is_dir():
        shutil.copytree(licences, python / "licences" / record.stem)
project = tomllib.loads(pathlib.Path("pyproject.toml").read_text())["project"]
print(*project["dependencies"], *project["optional-dependencies"]["installer"], sep="\n")
PY
  # pip goes by this system's markers. So what only Windows needs is named, and torch comes
  # without its dependencies, which here are CUDA's.
  install() {
    python3 -m pip install --quiet --target "$python/Lib/site-packages" --upgrade --no-compile \
      --platform win_amd64 --python-version "$version" --only-binary=:all: -c constraints.txt "$@"
  }
  install -r <(grep -v '^torch=' build/requirements.txt) colorama filelock pefile pywin32-ctypes
  install --no-deps "$(grep '^torch=' build/requirements.txt)"
  echo "$wanted" >"$python/installed"
fi

new_prefix "$PWD/build/wine"
WINEPATH="Z:$python/Library/bin" windows "$python/python.exe" -m PyInstaller --noconfirm \
  --log-level WARN build.spec
makensis -V2 -DAMD64 installer/breathprint.nsi
du -m dist/Breathprint-*-setup.exe
