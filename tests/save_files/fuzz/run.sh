#!/usr/bin/env bash
# Fuzzes `load_game` and `load` for panics, hangs, large allocations, and failed loads that change
# the game.
# Usage: run.sh [seconds]
# Needs `cargo install --locked cargo-fuzz` and a C++ compiler. Inputs that fail are left in artifacts/.
set -euo pipefail
cd "$(dirname "$0")"

cargo fuzz run --fuzz-dir . --sanitizer none load -- \
    -max_total_time="${1:-300}" -timeout=5 -rss_limit_mb=256 -max_len=4096 -close_fd_mask=2
