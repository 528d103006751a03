#!/bin/sh
# Usage: mend-aof.sh REDIS_DIR
# Run before each start of a Redis that has `aof-load-truncated no`. It drops a half-written end
# from the append-only file. It leaves any other damage for Redis to refuse, because there
# `redis-check-aof --fix` would drop acknowledged writes too.
set -eu
export LC_ALL=C
check=$(command -v redis-check-aof || command -v valkey-check-aof) || {
  echo "mend-aof: redis-check-aof is not on PATH" >&2
  exit 1
}
end=$(mktemp)
trap 'rm -f "$end"' EXIT

mend() {
  # Only what follows the last whole script is checked, so the cut cannot come before that.
  # EXEC is the three lines `*1`, `$4` and `EXEC`, unless they follow a length and are arguments.
  # grep also matches a last line that lacks its line feed, so the line must end within the file.
  start=$(grep -aib -B 3 "^exec$(printf '\r')\$" "$1" | tr -d '\r\000' | awk -v size="$(wc -c <"$1")" '
    /^[0-9]+:/ && one ~ /^[0-9]+-\$4$/ && two ~ /^[0-9]+-\*1$/ && three !~ /^[0-9]+-\$2$/ {
      after = substr($0, 1, index($0, ":") - 1) + 6
      if (after <= size + 0) found = after
    }
    { three = two; two = one; one = $0 }
    END { printf "%.0f", found }')
  # The checker takes a file that starts with anything but a command for another format.
  printf '*1\r\n$4\r\nPING\r\n' >"$end"
  tail -c "+$((start + 1))" "$1" >>"$end"
  torn=$("$check" "$end" 2>&1 | sed -n 's/.*diff=\([0-9]*\).*/\1/p')
  if [ "${torn:?the checker gave no result}" -gt 0 ]; then
    truncate -s "-$torn" "$1"
    echo "mend-aof: dropped a half-written end of $torn bytes from $1. It was never acknowledged."
  fi
}

# Redis keeps <appenddirname>/<appendfilename>.manifest, and appends to the last file of `type i`.
folder=${1:?give the folder that Redis keeps its files in}
ls "$folder/" >/dev/null
for manifest in "$folder"/*/*.manifest "$folder"/.[!.]*/*.manifest; do
  [ -f "$manifest" ] || continue
  number=$(sed -n 's/.* seq \([0-9]*\) type i.*/\1/p' "$manifest")
  file=${manifest%.manifest}.$(echo "$number" | tail -n 1).incr.aof
  if [ -s "$file" ]; then mend "$file"; fi
done
