#!/usr/bin/env bash
# Makes docs/rewind.gif and docs/demo.png, from a round that the pilot plays under Xvfb. Pictures
# of every phase are left in target/pictures.
# Debian packages: xvfb xauth imagemagick gifsicle libgl1 libgl1-mesa-dri libxi6 libxkbcommon0
set -euo pipefail

demo=$(cd "$(dirname "$0")" && pwd)
docs=$demo/../../docs
rm -rf "$demo/target/pictures"
mkdir -p "$demo/target/pictures"
cd "$demo/target/pictures"

LIBGL_ALWAYS_SOFTWARE=1 xvfb-run --auto-servernum --server-args '-screen 0 1280x720x24' \
    cargo run --release --manifest-path "$demo/Cargo.toml" --example record
mogrify -alpha off ./*.png

convert phase-2.png -strip +dither -colors 255 "$docs/demo.png"
convert -delay 7 -loop 0 rewind-*.png -crop 720x720+0+0 +repage -resize 400x400 +dither rewind.gif
gifsicle --optimize=3 --lossy=60 --colors 48 rewind.gif --output "$docs/rewind.gif"
wc --bytes "$docs/demo.png" "$docs/rewind.gif"
