#!/bin/bash
# Tests a built pmtap on this machine's GPU. It needs the vendor's compiler and awk, and changes no
# setting of the device. Recordings, reports and captures stay in KEEP, if that is given.
# The status is 0 if all passed, 1 if not, and 77 if there is nothing to test on.
#
#     tests/gpu/run.sh [BUILD [KEEP]]
set -u
here=$(cd "$(dirname "$0")" && pwd)
build=$(cd "${1:-$here/../../build}" && pwd) || exit 1
pmtap=$build/bin/pmtap
passed=0 failed=0 skipped=0

if [ ! -x "$pmtap" ]; then
    echo "run.sh: $pmtap is missing; build with scons, and bring the bin and lib directories" >&2
    exit 1
fi
work=$(mktemp -d "${2:-${TMPDIR:-/tmp}}/pmtap-gpu.XXXXXX") || exit 1
[ $# -ge 2 ] || trap 'rm -rf "$work"' EXIT
cd "$work" || exit 1
unset "${!PMTAP_@}"

skip() {
    echo "skipped  $1"
    skipped=$((skipped + 1))
}

# check DESCRIPTION COMMAND...
check() {
    if "${@:2}"; then
        echo "ok       $1"
        passed=$((passed + 1))
    else
        echo "FAILED   $1"
        failed=$((failed + 1))
    fi
}

calculate() {
    awk "BEGIN { printf \"%.10g\", $1 }" 2>/dev/null
}

is_between() {
    awk -v value="$1" -v low="$2" -v high="$3" \
        'BEGIN { exit !(value ~ /^-?[0-9]/ && value + 0 >= low + 0 && value + 0 <= high + 0) }'
}

# between DESCRIPTION VALUE LOW HIGH
between() {
    check "$1: ${2:-nothing} (from $3 to $4)" is_between "$2" "$3" "$4"
}

# equal DESCRIPTION VALUE EXPECTED
equal() {
    check "$1: ${2:-nothing} (expected $3)" test "$2" = "$3"
}

# record NAME [-s KEY=VALUE]... PROGRAM...: runs it, and makes NAME the subject of what follows.
record() {
    name=$1
    echo "-- $*"
    { timeout --signal=KILL 30 "$pmtap" run -q -o "$name" "${@:2}" >"$name.out"; } 2>"$name.err"
    status=$?
    grep -v '^pmtap: cpu: ' "$name.err"
    "$pmtap" report "$name" >"$name.txt" 2>&1
    "$pmtap" report --format json "$name" 2>/dev/null | awk -f "$here/flatten.awk" >"$name.facts"
}

# What the program printed.
said() {
    awk -v key="$1" '$1 == key { print $2 }' "${2:-$name}.out"
}

# The first figure of the process whose path matches a regular expression, with / for |.
figure() {
    awk -F '\t' -v pattern="^processes/0/$1\$" \
        '{ gsub(/\|/, "/", $1) } $1 ~ pattern { print $2; exit }' "$name.facts"
}

warnings() {
    awk -F '\t' '$1 ~ /^warnings/ && $2 !~ /cpu: / { print $2 }' "$name.facts"
}

warns_of() {
    warnings | grep -q "$1"
}

ends_well() {
    equal "exit status" "$status" 0
    equal "warnings" "$(warnings | wc -l)" 0
}

# shellcheck source=tests/gpu/nvidia.sh
. "$here/nvidia.sh"
# shellcheck source=tests/gpu/amd.sh
. "$here/amd.sh"
# shellcheck source=tests/gpu/ascend.sh
. "$here/ascend.sh"

echo "$passed passed, $failed failed, $skipped skipped"
[ $# -lt 2 ] || echo "the files are in $work"
[ $((passed + failed)) -gt 0 ] || exit 77
[ "$failed" = 0 ]
