#!/bin/sh
# Usage: mend-aof.sh REDIS_DIR
# Run before each start of a Redis that has `aof-load-truncated no`. It drops a half-written end
# from the append-only file. It leaves any other damage for Redis to refuse, because there
# `redis-check-aof --fix` would drop acknowledged writes too.
set -eu
folder=${1:?give the folder that Redis keeps its files in}/appendonlydir
check=$(command -v redis-check-aof || command -v valkey-check-aof) || {
  echo "mend-aof: redis-check-aof is not on PATH" >&2
  exit 1
}
[ -f "$folder/appendonly.aof.manifest" ] || exit 0
file=$folder/$(awk '$6 == "i" { name = $2 } END { print name }' "$folder/appendonly.aof.manifest")
[ -f "$file" ] && [ -s "$file" ] || exit 0

# Only what follows the last whole script is checked, so the cut cannot come before that.
# EXEC is the three lines `*1`, `$4` and `EXEC`, unless they follow a length and are arguments.
last=$(LC_ALL=C grep -aib -B 3 "^exec$(printf '\r')\$" "$file" | tr -d '\r\000' | LC_ALL=C awk '
  /^[0-9]+:/ && one ~ /^[0-9]+-\$4$/ && two ~ /^[0-9]+-\*1$/ && three !~ /^[0-9]+-\$2$/ {
    found = substr($0, 1, index($0, ":") - 1)
  }
  { three = two; two = one; one = $0 }
  END { print found }')
start=$((${last:--6} + 6))
end=$(mktemp)
trap 'rm -f "$end"' EXIT
# The checker takes a file that starts with anything but a command for another format.
printf '*1\r\n$4\r\nPING\r\n' >"$end"
tail -c "+$((start + 1))" "$file" >>"$end"
torn=$("$check" "$end" 2>&1 | sed -n 's/.*diff=\([0-9]*\).*/\1/p')
if [ "${torn:?the checker gave no result}" -gt 0 ]; then
  truncate -s "-$torn" "$file"
  echo "mend-aof: dropped a half-written end of $torn bytes from $file. It was never acknowledged."
fi
