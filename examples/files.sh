#!/bin/sh
# File I/O of programs that know nothing of pmtap: the same megabyte, in large and in tiny requests.
#
#     pmtap run --hook io -o runs/files -- sh examples/files.sh
#     pmtap report runs/files
set -eu

directory=$(mktemp -d)
trap 'rm -r "$directory"' EXIT
cd "$directory"

dd if=/dev/zero of=large-requests bs=250000 count=4 status=none
dd if=/dev/zero of=tiny-requests bs=50 count=20000 status=none
cmp large-requests tiny-requests
