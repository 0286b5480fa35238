#!/usr/bin/env bash
# Sets the test tools up if need be, then runs pytest on all cores, with these arguments.
# The long soaks, and most tests' repeat on a server, run with `-m soak`.
set -euo pipefail
cd "$(dirname "$0")"
scripts/setup.sh dev
# Tests wait on ports and servers, so there is a worker more than cores, each with one thread.
workers=$(($(nproc) + 1))
unset PYTHONDONTWRITEBYTECODE  # or each worker compiles every test again
export OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1
exec .venv/bin/python -m pytest -n "$workers" --dist worksteal -m "not soak" "$@"
