# each-cpu.sh <ferry arguments>...
# Builds a program and runs it on every kind of CPU code that this machine can
# execute. Fails if anything in it is left to Flang, or if no kernel runs.
set -euo pipefail

build() {
  ferry -I "$(dirname "$0")" -Rpass-missed=ferry "$@" 2>remarks.txt ||
    { cat remarks.txt; exit 1; }
  if grep -E '(sum|product|val|matmul|transpose|elementwise) is left' remarks.txt; then
    exit 1
  fi
}

build -O2 "$@" -o portable
./portable
FERRY_CPU=baseline ./portable
FERRY_CPU=avx2 FERRY_PROFILE=profile.json OMP_NUM_THREADS=3 ./portable
grep -q '"device": "cpu"' profile.json

# LLVM splits vectors that are too wide, so this runs AVX-512's loop shapes on
# any machine.
build -O3 -march=native -mprefer-vector-width=512 "$@" -o wide
./wide
