#!/usr/bin/env bash
# Runs a command in a real terminal on a private X display, sends it keys and saves screenshots.
set -euo pipefail

usage() {
	cat <<'TEXT'
usage: scripts/screenshot.sh [option]... [step]... -- command [argument]...

options
  --size COLSxROWS   terminal size (120x36)
  --light            a light terminal instead of a dark one
  --sixel            mlterm, which draws Sixel, instead of xterm
  --font-size N      in pixels (17)

steps, run in order once the command has drawn something
  wait:SECONDS       pause
  until:TEXT         wait for the command to print TEXT, after the last input (a word is safest)
  key:NAMES          press keys by their X names: 'key:j j Return ctrl+c question'
  type:TEXT          type text
  click:COL,ROW      click a cell, counted from 0
  shot:FILE.png      save the window once it is still

example
  scripts/screenshot.sh --size 100x30 until:qualified key:Tab shot:app.png -- ./mmforge demo

Needs Xvfb, xterm or mlterm, xdotool, ImageMagick, util-linux's script, and the DejaVu and Noto CJK fonts.
TEXT
}

fail() {
	echo "screenshot: $1" >&2
	exit "${2:-1}"
}

size=120x36 background='#16181d' foreground='#d7dce5' terminal=xterm font_size=17 steps=()
readonly border=12 patience=600 # pixels; tenths of a second
while (($#)); do
	case $1 in
	--size) size=${2:-} && shift ;;
	--font-size) font_size=${2:-} && shift ;;
	--light) background='#fbfbf9' foreground='#262b35' ;;
	--sixel) terminal=mlterm ;;
	-h | --help) usage && exit ;;
	--) shift && break ;;
	wait:* | until:* | key:* | type:* | click:* | shot:*) steps+=("$1") ;;
	*) fail "unknown option or step '$1': see --help" 2 ;;
	esac
	shift || fail "an option lacks its value: see --help" 2
done
(($#)) || fail "give a command after --: see --help" 2
[[ $size =~ ^([0-9]+)x([0-9]+)$ ]] || fail "--size takes COLSxROWS, such as 80x24" 2
cols=${BASH_REMATCH[1]} rows=${BASH_REMATCH[2]}
[[ $font_size =~ ^[0-9]+$ ]] || fail "--font-size takes a whole number" 2
for tool in Xvfb "$terminal" xdotool import script; do
	command -v "$tool" >/dev/null || fail "$tool is not installed: see --help"
done

work=$(mktemp -d)
started=()
cleanup() {
	[ ! -f "$work/pid" ] || kill -HUP "$(cat "$work/pid")" 2>/dev/null || true # script outlives its terminal
	for pid in "${started[@]}"; do
		kill "$pid" 2>/dev/null || true
		wait "$pid" 2>/dev/null || true
	done
	rm -rf "$work"
}
trap cleanup EXIT

await() { # what, then a command to repeat until it succeeds
	local what=$1 try
	shift
	for ((try = 0; try < patience; try++)); do
		"$@" && return
		sleep 0.1
	done
	tail -n 3 "$work/errors" >&2
	fail "gave up waiting for $what"
}

# -displayfd picks a free display, so that several copies can run at once.
screen=$((cols * font_size + 100))x$((rows * font_size * 2 + 100))x24
Xvfb -displayfd 3 -screen 0 "$screen" -dpi 72 -nolisten tcp -noreset 3>"$work/display" 2>"$work/errors" &
started=($!)
await "the X server" test -s "$work/display"
DISPLAY=:$(<"$work/display")
export DISPLAY LC_ALL=C.UTF-8
unset TMUX STY

# The window stays after the command ends; script keeps a copy of the output for until.
{
	printf 'export HOME=%q TERM=xterm-256color COLORTERM=truecolor\n' "$HOME"
	printf 'SHELL=%q script -qfc %q %q\n' "$BASH" "echo \$\$ >$work/pid; exec $(printf '%q ' "$@")" "$work/output"
	printf '%s\n' "printf '\\033[?25l'" 'exec sleep 3600'
} >"$work/run"

if [[ $terminal == mlterm ]]; then
	mkdir "$work/.mlterm"
	printf '%s\n' 'DEFAULT=DejaVu Sans Mono' 'ISO10646_UCS4_1=DejaVu Sans Mono' \
		'ISO10646_UCS4_1_FULLWIDTH=Noto Sans Mono CJK SC' 'U+2800-28FF=DejaVu Sans' >"$work/.mlterm/aafont"
	HOME=$work mlterm --geometry="$size" --fontsize="$font_size" --aa --km=UTF-8 \
		--bg="$background" --fg="$foreground" --border=$border --sb=false --mdi=false --im=none --ctl=false \
		--vtcolor=true --restart=false -e bash "$work/run" 2>>"$work/errors" &
else
	xterm -geometry "$size+0+0" -u8 -fa 'DejaVu Sans Mono' -fd 'Noto Sans Mono CJK SC' -fs "$font_size" \
		-bg "$background" -fg "$foreground" -b $border -bw 0 +sb -xrm '*forceBoxChars: false' \
		-e bash "$work/run" 2>>"$work/errors" &
fi
started=($! "${started[@]}")

find_window() { window=$(xdotool search --onlyvisible --maxdepth 1 --class "$terminal" 2>/dev/null | tail -n 1) && [[ $window ]]; }
await "the terminal" find_window
xdotool mousemove --window "$window" 2 2 windowfocus "$window"

# The first line of the copy is script's own heading, which quotes the command.
seen=1
printed() { tail -n +2 "$work/output" 2>/dev/null | tail -c "+$seen" | grep -aF -- "$1" >/dev/null; }
mark() { seen=$(($(tail -n +2 "$work/output" | wc -c) + 1)); }
await "the command's first output" printed ''
sleep 0.5

shoot() { # an animation is never still, so the tries are few
	local before after try
	for ((try = 0; try < 8; try++)); do
		before=$(wc -c <"$work/output")
		sleep 0.4
		after=$(wc -c <"$work/output")
		((before == after)) && break
	done
	mkdir -p "$(dirname "$1")"
	import -silent -window "$window" -strip "png24:$1"
	echo "$1"
}

click() {
	local width height
	read -r width height < <(xdotool getwindowgeometry "$window" | sed -n 's/.*Geometry: \(.*\)x/\1 /p')
	xdotool mousemove --window "$window" $((border + (2 * ${1%,*} + 1) * (width - 2 * border) / (2 * cols))) \
		$((border + (2 * ${1#*,} + 1) * (height - 2 * border) / (2 * rows))) click 1
}

for step in "${steps[@]}"; do
	value=${step#*:}
	case $step in
	wait:*) sleep "$value" ;;
	until:*) await "the text '$value'" printed "$value" ;;
	key:*) mark && read -ra keys <<<"$value" && xdotool key --delay 120 "${keys[@]}" ;;
	type:*) mark && xdotool type --delay 30 -- "$value" ;;
	click:*) mark && click "$value" ;;
	shot:*) shoot "$value" ;;
	esac
done
