"""Check joins against xarray's concat of the parts: check_joins.py DIR ZARRFS MOUNTPOINT"""

import subprocess
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import xarray as xr
from maps_case import add, cdo, group, run, values_at

FOLDER, ZARRFS, MOUNT = Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3])
NUMBERS = count()


def stored(data: xr.Dataset, **options: Any) -> Path:
    path = FOLDER / str(next(NUMBERS))
    data.to_zarr(path, **options)
    return path


@contextmanager
def mounted(*arguments: Any) -> Iterator[None]:
    subprocess.run([ZARRFS, "mount", *arguments, MOUNT], check=True, timeout=120)
    try:
        yield
    finally:
        run(ZARRFS, "unmount", MOUNT)


def series(start: str, step: str, calendar: str) -> xr.Dataset:
    edges = xr.date_range(start, periods=4, freq=step, calendar=calendar).values
    data = xr.Dataset({"v": ("time", [1.0, 2, 3])}, {"time": ("time", edges[:3], {"bounds": "edges"})})
    return data.assign(edges=(("time", "nv"), np.stack([edges[:3], edges[1:]], 1)), lag=("time", np.diff(edges)))


def check_times() -> None:
    encodings: Any
    for calendar in ("standard", "noleap", "360_day"):
        for encodings in (
            [{}, {}, {}],
            [{"units": "days since 1850-1-1"}, {"units": "hours since 2001-01-01 06:00 +2:00", "dtype": "int32"}, {}],
            [{"units": "days since 2000-01-01 12:00", "dtype": "f4"}, {"units": "hours since 1990-01-01"}, {}],
        ):
            parts = [
                series(*each, calendar) for each in (("2000-02-27", "D"), ("2001-03-01", "6h"), ("2004-02-28", "90min"))
            ]
            for part, encoding in zip(parts, encodings, strict=True):
                part.time.encoding = encoding
            paths = [stored(part, zarr_format=2 + i % 2) for i, part in enumerate(parts)]
            if any("dtype" in encoding for encoding in encodings):
                parts = [xr.open_zarr(path, decode_timedelta=True).load() for path in paths]
            expected = xr.concat(parts, "time")
            with mounted("--concat", "time", *paths):
                for found in xr.open_dataset(MOUNT / "data.nc", decode_timedelta=True), xr.open_zarr(MOUNT):
                    with found:
                        for name in ("time", "edges", "v"):
                            np.testing.assert_array_equal(found[name], expected[name], err_msg=f"{name} {encodings}")
                with xr.open_dataset(MOUNT / "lag/data.nc", decode_timedelta=True) as found:
                    np.testing.assert_array_equal(found.lag, expected.lag.astype("m8[ns]"))
                stamps = run("cdo", "-s", "showtimestamp", MOUNT / "v/data.nc").split()
                assert stamps == list(expected.time.dt.strftime("%Y-%m-%dT%H:%M:%S").values)

    paths = [stored(series("2000-01-01", "D", calendar)) for calendar in ("noleap", "360_day")]
    with mounted("--concat", "time", *paths):
        assert "calendar" in (MOUNT / "time/ERROR.txt").read_text()


def check_gaps() -> None:
    parts = []
    for day, length in (("2020-01-01", 2), ("2020-01-02", 3)):
        numbers = np.arange(1, length + 1)
        part = xr.Dataset({"count": ("scan", numbers.astype("i2"), {"units": "1"}), "label": ("scan", numbers)})
        part["height"] = "scan", numbers.astype("f4")
        part["when"] = "scan", xr.date_range(day, periods=length, freq="s").values
        parts.append(part.assign_coords(day=np.datetime64(day, "ns")))
    paths = [stored(part, encoding={"height": {"_FillValue": None}}) for part in parts]
    expected = xr.concat(
        [part.assign_coords(scan=np.arange(part.sizes["scan"])) for part in parts], "day", join="outer"
    )
    with mounted("--stack", "day", *paths):
        with xr.open_dataset(MOUNT / "data.nc") as found, xr.open_zarr(MOUNT) as shown:
            for name in ("count", "label", "height", "when", "day"):
                np.testing.assert_array_equal(found[name], expected[name], err_msg=name)
                np.testing.assert_array_equal(shown[name], expected[name], err_msg=name)
        for name in ("count", "height"):
            np.testing.assert_array_equal(cdo("-fldsum", MOUNT / name / "data.nc"), [3, 6])
    with mounted("--stack", "day", "--pad-value", "label=-5", *paths), netCDF4.Dataset(MOUNT / "data.nc") as file:
        assert file["label"][0, 2] == -5 and file["count"][0, 2] is np.ma.masked
    wrong = subprocess.run([ZARRFS, "info", "--stack", "d", "--pad-value", "lable=1", *paths], capture_output=True)
    assert wrong.returncode != 0 and b'"lable"' in wrong.stderr


def tile(north: float, crs: str = "EPSG:32633") -> Path:
    path = FOLDER / str(next(NUMBERS))
    place = {"proj:code": crs, "spatial:transform": [10, 0, 0, 0, -10, north], "spatial:shape": [2, 2]}
    add(group(path, place), "v", np.arange(4, dtype="i2").reshape(2, 2) + int(north), "yx")
    return path


def check_places() -> None:
    with mounted("--concat", "y", tile(100), tile(80)):
        for file in ("data.nc", "data.geo.tif"):
            np.testing.assert_array_equal(values_at(MOUNT / "v" / file, [5, 15], [95, 65], "-geoloc"), [100, 83])
    for how, other, word in (
        ("--concat", tile(50), "place along y"),
        ("--stack", tile(80), "place along y"),
        ("--stack", tile(100, "EPSG:32634"), "EPSG:32634"),
    ):
        with mounted(how, "y" if how == "--concat" else "t", tile(100), other):
            assert word in (MOUNT / "v/ERROR.txt").read_text()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    check_times()
    check_gaps()
    check_places()
