#!/usr/bin/env bash
# Sets Breathprint up if need be, then runs it with these arguments.
set -euo pipefail
here=$(dirname "$0")
"$here/scripts/setup.sh"
exec "$here/.venv/bin/breathprint" "$@"
