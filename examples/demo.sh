#!/bin/sh
# Usage, from the top of the checkout: demo.sh ZARRFS
# Mounts the example store, shows its files, reads values from them and unmounts.
set -eu
binary=$1
mnt=$(mktemp -d)
trap '"$binary" unmount --lazy "$mnt" 2> /dev/null || true; rmdir "$mnt"' EXIT
trap 'exit 1' HUP INT PIPE TERM

zarrfs() { "$binary" "$@"; }
show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

show zarrfs info examples/weather.zarr
show zarrfs mount examples/weather.zarr "$mnt"
show ls -l "$mnt" "$mnt/temperature"
show od -A d -t f4 -N 32 "$mnt/temperature/data.raw"
show cat "$mnt/temperature/data@time=0,lat=6:12,lon=0:8.csv"
show zarrfs unmount "$mnt"
