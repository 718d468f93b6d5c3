#!/usr/bin/env bash
# Fuzzes one family of readers under ASan and UBSan. The corpus and any failing input are kept in
# build/fuzz. In a seed, a form feed separates files.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/../.."
# shellcheck source=config/dist/packages.sh
source config/dist/packages.sh

if [ $# -lt 1 ] || [ ! -d "tests/fuzz/seeds/$1" ]; then
    echo "usage: ./dev fuzz table|tools|logs|umdh|dumps|pprof|prometheus [SECONDS]" >&2
    exit 2
fi
need_packages "${BUILD_PACKAGES[@]}" clang libclang-rt-dev
CC=clang cmake -S tests/fuzz -B build/fuzz -G Ninja --log-level=WARNING >/dev/null
cmake --build build/fuzz --target "fuzz_$1" >&2
mkdir -p "build/fuzz/corpus/$1"
exec "build/fuzz/fuzz_$1" -max_total_time="${2:-600}" -max_len=4096 -timeout=60 \
    -print_final_stats=1 -artifact_prefix="build/fuzz/$1-" \
    "build/fuzz/corpus/$1" "tests/fuzz/seeds/$1"
