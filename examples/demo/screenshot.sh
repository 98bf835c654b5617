#!/usr/bin/env bash
# Plays the demo under Xvfb with scripted keys, and saves a screenshot of each state.
# Usage: screenshot.sh [directory]
# Debian packages: xvfb xdotool imagemagick libgl1 libgl1-mesa-dri libxi6 libxkbcommon0
set -euo pipefail

demo=$(cd "$(dirname "$0")" && pwd)
out=${1:-$demo/target/screenshots}
mkdir -p "$out"
cargo build --release --manifest-path "$demo/Cargo.toml"

trap 'kill ${game:-} ${server:-} 2>/dev/null || true; wait' EXIT
# Xvfb picks a free display, and prints its number once it is ready.
exec 3< <(exec Xvfb -displayfd 1 -screen 0 1280x720x24 -nolisten tcp)
server=$!
read -r -t 30 display <&3
export DISPLAY=:$display

LIBGL_ALWAYS_SOFTWARE=1 cargo run --quiet --release --manifest-path "$demo/Cargo.toml" &
game=$!
window=$(timeout 60 xdotool search --sync --onlyvisible --name 'hecs-wait demo')
xdotool windowmove "$window" 0 0 windowfocus "$window"

# Raw pixels now and PNG later, since compressing would delay the next key.
shoot() { sleep "$1" && import -silent -window root -depth 8 "$out/$2.ppm"; }
press() { xdotool key "$1"; }
hold() { xdotool keydown "$1" sleep "$2" keyup "$1"; }

sleep 2
press r
shoot 1.6 01-popup
shoot 2 02-fight
press space
shoot 0.3 03-wind-up
shoot 0.25 04-lance
hold Right 0.3
press b
shoot 1 05-bullet-time
press p
shoot 0.6 06-pause
shoot 0.4 07-pause-later
press p
press Tab
hold Left 2
shoot 40 08-game-over
press Tab
press r
shoot 0.4 09-restart

press q
wait "$game"
mogrify -format png "$out"/*.ppm
rm "$out"/*.ppm
echo "Screenshots are in $out"
