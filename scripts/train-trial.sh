#!/bin/sh
# Trains, draws and serves for real on small models, and prints the figures. It needs no GPU, and uses one if it is there.
#
#   scripts/train-trial.sh [go test flags, such as -run Generator]
#
# TRIAL_PYTHON  an interpreter that has the recipes' requirements; by default uv provides one
# TRIAL_DIR     where the models and results go; by default output/train-trial
set -eu
cd "$(dirname "$0")/.."

mkdir -p "${TRIAL_DIR:=output/train-trial}"
TRIAL_DIR=$(cd "$TRIAL_DIR" && pwd)
python=${TRIAL_PYTHON:-uv run --no-project --isolated --python >=3.11,<3.14 --with-requirements $PWD/internal/train/recipes/requirements.txt python}
TRIAL_MEASURE="$python ../../scripts/train_trial.py"
export TRIAL_DIR TRIAL_MEASURE OMP_NUM_THREADS="${OMP_NUM_THREADS:-1}"

go build -o "$TRIAL_DIR/mmforge" .
[ -f "$TRIAL_DIR/problems.json" ] || $python scripts/train_trial.py prepare "$TRIAL_DIR"
go test -tags trial -count 1 -timeout 2h -v -run Trial ./internal/train "$@"
