#!/usr/bin/env bash
# Sets the test tools up if need be, then runs pytest with these arguments.
set -euo pipefail
cd "$(dirname "$0")"
scripts/setup.sh dev
exec .venv/bin/python -m pytest "$@"
