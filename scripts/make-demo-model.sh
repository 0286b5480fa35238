#!/usr/bin/env bash
# Trains resources/demo.bpmodel on a simulated cohort.
set -euo pipefail
cd "$(dirname "$0")/.."
cohort=$(mktemp -d)
trap 'rm -r "$cohort"' EXIT
./run.sh simulate cohort "$cohort"
./run.sh train "$cohort" --name "Demo model" --out "$cohort/demo.bpmodel"
mv "$cohort/demo.bpmodel" resources/
