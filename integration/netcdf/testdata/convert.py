"""Write a folder's NetCDF files as Zarr v2 and sharded v3: convert.py FROM TO."""

import sys
import warnings
from pathlib import Path

import xarray as xr


def convert(path: Path, target: Path, version: int) -> None:
    data = xr.open_dataset(path)
    for variable in data.data_vars.values():
        chunks = tuple(length // 5 + 1 for length in variable.shape)
        variable.encoding["chunks"] = chunks
        if version == 3:
            variable.encoding["shards"] = tuple(2 * edge for edge in chunks)
    data.to_zarr(target / f"{path.stem}{version}.zarr", zarr_format=version)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for source in Path(sys.argv[1]).glob("*.nc"):
        convert(source, Path(sys.argv[2]), 2)
        convert(source, Path(sys.argv[2]), 3)
