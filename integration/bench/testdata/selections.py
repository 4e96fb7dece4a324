"""Stores for the rows about selections, and xarray's time for a table.

selections.py PATH NAME SEED SCALE writes a store, and selections.py STORE OUTPUT prints the seconds of to_csv.
"""

import sys
import time
import warnings

import numpy as np
import pandas as pd
import xarray as xr
import zarr


def write_hourly(path: str, rng: np.random.Generator) -> None:
    """Write 1.3 million hours since 1900, of which only 2020 has chunks."""
    steps, start = 1_300_000, 1_051_896
    root = zarr.create_group(path)
    hours = {"units": "hours since 1900-01-01"}
    root.create_array("time", data=np.arange(steps), chunks=(9600,), dimension_names=["time"], attributes=hours)
    for name in "lat", "lon":
        root.create_array(name, data=np.arange(20.0), dimension_names=[name])
    names = ["time", "lat", "lon"]
    t2m = root.create_array("t2m", shape=(steps, 20, 20), dtype="f4", chunks=(1000, 10, 10), dimension_names=names)
    t2m[start : start + 8784] = rng.normal(280, 10, (8784, 20, 20))
    zarr.consolidate_metadata(path)


def write_table(path: str, name: str, rng: np.random.Generator, scale: float) -> None:
    """Write four million rows: of a grid with a float and a packed variable, or of a few stations' long series."""
    if name == "table-grid":
        axes = {"time": hours(16 * scale), "lat": np.linspace(90, -90, 361), "lon": np.arange(720) / 2}
    else:
        axes = {"station": np.array([f"Gauge {i}, left bank" for i in range(20)], object), "time": hours(2e5 * scale)}
    shape = [len(values) for values in axes.values()]
    variables = {"t2m": rng.normal(280, 10, shape).astype("f4"), "rain": rng.uniform(0, 30, shape)}
    packed = {"dtype": "i2", "scale_factor": 0.001, "add_offset": 15, "_FillValue": -32768}
    dataset = xr.Dataset({key: (list(axes), values) for key, values in variables.items()}, coords=axes)
    dataset.to_zarr(path, encoding={"rain": packed})


def hours(count: float) -> pd.DatetimeIndex:
    return pd.date_range("2000-01-01", periods=max(2, int(count)), freq="h")


def main() -> None:
    warnings.simplefilter("ignore")
    if len(sys.argv) == 3:
        start = time.perf_counter()
        xr.open_zarr(sys.argv[1], chunks=None).to_dataframe().to_csv(sys.argv[2])
        print(time.perf_counter() - start)
    elif sys.argv[2] == "hourly":
        write_hourly(sys.argv[1], np.random.default_rng(int(sys.argv[3])))
    else:
        write_table(sys.argv[1], sys.argv[2], np.random.default_rng(int(sys.argv[3])), float(sys.argv[4]))


main()
