"""Do a task with a library that reads files: consumers.py TASK PATH...

Prints the seconds that it took, without start-up and imports, and the CRC-32 of the values that it read.
"""

import importlib
import inspect
import sys
import time
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np


def netcdf(library: Any, path: str, point: bool = False) -> Any:
    with library.Dataset(path) as dataset:
        dataset.set_auto_maskandscale(False)
        data = dataset["data"]
        return data[(slice(None), *(n // 2 for n in data.shape[1:])) if point else ...]


def netcdf_steps(library: Any, path: str) -> Any:
    """Read an index of the first axis at a time; of a two-dimensional array, a thousand rows."""
    with library.Dataset(path) as dataset:
        dataset.set_auto_maskandscale(False)
        data = dataset["data"]
        step = 1 if data.ndim > 2 else 1000
        for start in range(0, len(data), step):
            yield data[start : start + step]


def convert(library: Any, store: str, path: str) -> Any:
    library.open_zarr(store, consolidated=False).to_netcdf(path)
    return b""


# name: (the library, then what it imports only when used), and what to do with it
TASKS: dict[str, tuple[list[str], Callable[..., Any]]] = {
    "netcdf": (["netCDF4"], netcdf),
    "netcdf-steps": (["netCDF4"], netcdf_steps),
    "netcdf-point": (["netCDF4"], lambda library, path: netcdf(library, path, point=True)),
    "tiff": (["tifffile"], lambda library, path: library.imread(path)),
    "tiff-flipped": (["tifffile"], lambda library, path: library.imread(path)[..., ::-1, :]),
    "csv": (["numpy"], lambda library, path: library.loadtxt(path, "float32", delimiter=",")),
    "convert": (["xarray", "dask.array", "netCDF4", "zarr"], convert),
}


def main(task: str, *paths: str) -> None:
    names, work = TASKS[task]
    library, *_ = map(importlib.import_module, names)
    seconds, checksum, start = 0.0, 0, time.perf_counter()
    result = work(library, *paths)
    # A task may give its values in parts. Their checksum is not timed.
    for values in result if inspect.isgenerator(result) else [result]:
        seconds += time.perf_counter() - start
        checksum = zlib.crc32(np.ascontiguousarray(values), checksum)
        start = time.perf_counter()
    print(seconds, checksum)


if __name__ == "__main__":
    main(*sys.argv[1:])
