#!/usr/bin/env bash
# Sets the test tools up if need be, then runs pytest on all cores, with these arguments.
# The long soaks run with `-m soak`.
set -euo pipefail
cd "$(dirname "$0")"
scripts/setup.sh dev
# Tests wait on ports and servers, so there are more workers than cores, each with one numeric thread.
workers=$((2 * $(nproc)))
export OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1
exec .venv/bin/python -m pytest -n "$workers" --dist worksteal -m "not soak" "$@"
