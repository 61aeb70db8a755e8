#!/bin/sh
# Runs every benchmark of the project, one package at a time. Arguments go to go test, such as -count 5.
# MMFORGE_BENCH_PICTURES sizes the app's run (500); MMFORGE_BENCH_RUN keeps that run in a folder for the next time.
set -eu
cd "$(dirname "$0")/.."
go test -p 1 -run '^$' -bench . -benchtime 0.5s -timeout 1h "$@" ./... | grep -v 'no test files'
