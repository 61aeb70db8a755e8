#!/bin/sh
# Writes what a release archive holds beside the binary: shell completions, and the licences of its modules.
set -eu
cd "$(dirname "$0")/.."
rm -rf build
mkdir -p build/completions
for shell in bash zsh fish; do
	go run . completion "$shell" >"build/completions/mmforge.$shell"
done
for system in linux darwin windows; do
	GOOS=$system go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' .
done | sort -u | while read -r module dir; do
	mkdir -p "build/licenses/$module"
	find "$dir" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) \
		-exec install -m 644 {} "build/licenses/$module" \;
done
