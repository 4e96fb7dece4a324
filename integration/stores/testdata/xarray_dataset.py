"""Write a dataset with xarray in both Zarr versions, or check that mounts of it read as their sources do.

xarray_dataset.py write FOLDER
xarray_dataset.py compare SOURCE MOUNT [SOURCE MOUNT ...]
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import xarray as xr


def dataset() -> xr.Dataset:
    """One variable for each way in which xarray marks missing data, or does not."""
    grid = np.arange(15.0).reshape(3, 5)
    holes = np.where(grid % 4 == 1, np.nan, grid)
    dims = ("time", "x")
    packing = {"dtype": "int16", "scale_factor": 0.5, "add_offset": 3.0, "_FillValue": -99, "chunks": (2, 3)}
    return xr.Dataset(
        {
            "floats": (dims, holes.astype("float32"), {"units": "°C", "valid": [0.0, 1e30], "low": -np.inf}),
            "marked": (dims, holes.astype("float32"), {}, {"_FillValue": -999.9}),
            "unmarked": (dims, grid, {"nested": {"a": [1, None]}}, {"_FillValue": None}),
            "packed": (dims, holes, {}, packing),
            "counts": (dims, grid.astype("uint8")),
            "zero_is_missing": (dims, grid.astype("int32"), {}, {"_FillValue": 0}),
            "flags": (dims, grid > 6),
            "waves": (dims, holes * 1j),
            "crs": ((), np.int32(0), {"largest": 2**63 - 1}),
            "labels": ("x", np.array(["a", "", "é", "d", "e"], object)),
        },
        coords={
            "time": np.array(["2024-01-01", "2024-01-02", "2024-03-01"], "datetime64[ns]"),
            "x": np.arange(5),
            "station": ("x", np.array(["one", "", "three", "four", "five"])),
        },
        attrs={"title": 'A "quoted"\ntitle'},
    )


def write(folder: Path) -> None:
    """Write v2.zarr and v3.zarr."""
    dataset().to_zarr(folder / "v3.zarr", zarr_format=3)
    masked_text = dataset().assign(answers=xr.Variable("x", ["yes", "-", "no", "-", "no"], {}, {"_FillValue": "-"}))
    masked_text.to_zarr(folder / "v2.zarr", zarr_format=2)


def compare(source: str, mount: str) -> None:
    """Values, types, masks and attributes must all be the same."""
    want, got = xr.open_zarr(source, chunks=None).load(), xr.open_zarr(mount, chunks=None).load()
    xr.testing.assert_identical(got, want)
    if got.dtypes != want.dtypes or not got["packed"].isnull().any() or got["counts"].isnull().any():
        raise SystemExit(f"{mount}: got {got}, want {want}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    command, *paths = sys.argv[1:]
    if command == "write":
        write(Path(paths[0]))
    else:
        for pair in zip(paths[::2], paths[1::2], strict=True):
            compare(*pair)
