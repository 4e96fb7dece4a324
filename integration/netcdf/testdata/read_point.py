"""Open a file, and print one point's series if asked: read_point.py FILE [Y X]."""

import sys

import netCDF4

with netCDF4.Dataset(sys.argv[1]) as file:
    print(len(file["time"][:]))
    if len(sys.argv) > 2:
        print(*file["data"][:, int(sys.argv[2]), int(sys.argv[3])].astype(int))
