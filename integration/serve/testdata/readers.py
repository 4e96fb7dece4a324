"""Usage: readers.py STORE writes a store, and readers.py STORE URL_V3 URL_V2 reads it from two servers."""

import sys

import fsspec
import numpy as np
import xarray as xr
import zarr


def expected() -> xr.Dataset:
    values = np.random.default_rng(0).random((6, 90, 130), dtype=np.float32)
    values[4:] = np.nan  # These chunks are not stored.
    times = np.arange("2020-01", "2020-07", dtype="datetime64[M]").astype("datetime64[ns]")
    return xr.Dataset({"rain": (("time", "y", "x"), values)}, {"time": times})


def check(url: str) -> None:
    want = expected()
    np.testing.assert_array_equal(zarr.open_array(url + "rain", mode="r")[:], want.rain)
    np.testing.assert_array_equal(zarr.open_group(url, mode="r")["rain"], want.rain)
    xr.testing.assert_equal(xr.open_zarr(url, consolidated=False).load(), want)
    xr.testing.assert_equal(xr.open_dataset(url + "data.nc#mode=bytes", engine="netcdf4").load(), want)
    with fsspec.open(url + "data@time=2..4.nc", block_size=65536) as file:
        xr.testing.assert_equal(xr.open_dataset(file, engine="h5netcdf").load(), want.isel(time=[2, 3]))


if len(sys.argv) == 2:
    encoding = {"rain": {"chunks": (1, 32, 32), "shards": (2, 64, 64)}}
    expected().to_zarr(sys.argv[1], zarr_format=3, encoding=encoding, consolidated=False)
else:
    for root in sys.argv[2:]:
        check(root)
    print("passed")
