#!/usr/bin/env bash
# Sets the test tools up if need be, then runs pytest on all cores, with these arguments.
# The long soaks run with `-m soak`.
set -euo pipefail
cd "$(dirname "$0")"
scripts/setup.sh dev
exec .venv/bin/python -m pytest -n auto --dist worksteal -m "not soak" "$@"
