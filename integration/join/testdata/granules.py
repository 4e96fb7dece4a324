"""Write NetCDF-4 granules of unequal shapes with their kerchunk references, and check joins of them.

granules.py write FOLDER
granules.py check FOLDER STACKED_NC CONCATENATED_NC
"""

import json
import os
import sys
from pathlib import Path

import numpy as np
import xarray as xr

SHAPES = [(37, 20), (41, 18), (30, 23)]
# Several files an array; the other writer; one padded file whose URLs are in a dictionary.
PARQUET: list[dict[str, int | str]] = [
    {"record_size": 4},
    {"record_size": 5, "engine": "pyarrow"},
    {"categorical_threshold": 1},
]


def granule(day: int) -> xr.Dataset:
    rng = np.random.default_rng(day)
    height = rng.normal(size=SHAPES[day]).astype("f4")
    height[day, day] = np.nan
    data = xr.Dataset(
        {
            "height": (("line", "pixel"), height, {"units": "m"}),
            "sst": (("line", "pixel"), rng.integers(0, 3000, SHAPES[day]) * 0.01, {"units": "degC"}),
            "quality": (("line", "band"), rng.random((SHAPES[day][0], 2))),
        },
        coords={"band": [443, 555]},
        attrs={"platform": "test"},
    )
    data["height"].encoding = {"chunksizes": (8 + day, 7), "zlib": True, "shuffle": True}
    data["sst"].encoding = {"dtype": "i2", "scale_factor": 0.01, "_FillValue": -999, "chunksizes": (16, 16)}
    return data.drop_vars("quality") if day == 1 else data


def write(folder: Path) -> None:
    from fsspec.implementations.reference import LazyReferenceMapper
    from kerchunk.hdf import SingleHdf5ToZarr

    os.chdir(folder)
    for day in range(len(SHAPES)):
        name = f"day{day}.nc"
        granule(day).to_netcdf(name)
        with open(name, "rb") as file:
            references = SingleHdf5ToZarr(file, name, inline_threshold=100).translate()
        Path(f"day{day}.json").write_text(json.dumps(references))
        parquet = LazyReferenceMapper.create(f"day{day}.parq", **PARQUET[day])
        for key in sorted(references["refs"]):
            parquet[key] = references["refs"][key]
        parquet.flush()
    xr.concat(padded(folder, ["line", "pixel"]), "day").to_netcdf("stacked.nc")


def padded(folder: Path, dimensions: list[str]) -> list[xr.Dataset]:
    parts = [xr.load_dataset(folder / f"day{day}.nc") for day in range(len(SHAPES))]
    parts[1]["quality"] = (("line", "band"), np.full((parts[1].sizes["line"], 2), np.nan))
    longest = {name: max(part.sizes[name] for part in parts) for name in dimensions}
    return [part.pad({name: (0, longest[name] - part.sizes[name]) for name in dimensions}) for part in parts]


def check(folder: Path, stacked: Path, concatenated: Path) -> None:
    got = xr.load_dataset(stacked)
    names = [Path(str(name)).name for name in got["source"].values]
    assert names == ["day0.json", "day1.json", "day2.json"], names
    xr.testing.assert_identical(got.drop_vars("source"), xr.concat(padded(folder, ["line", "pixel"]), "day"))
    xr.testing.assert_identical(xr.load_dataset(concatenated), xr.concat(padded(folder, ["pixel"]), "line"))


if __name__ == "__main__":
    if sys.argv[1] == "write":
        write(Path(sys.argv[2]))
    else:
        check(*map(Path, sys.argv[2:]))
