"""Read table.csv with pandas, for gridded, station and anndata data."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
import zarr
from selections_case import Values, main, refusal

NAMES = ["Zürich", 'Bern, "Zollikofen"', "two\nlines", "=1+1", "a+b..c", "-"]


def gridded() -> xr.Dataset:
    rng = np.random.default_rng(0)
    rain = rng.uniform(0, 30, (50, 20, 30))
    rain[rain < 3] = np.nan
    return xr.Dataset(
        {
            "rain": (("time", "lat", "lon"), rain),
            "heat": (
                ("lon", "time", "lat"),
                (rng.normal(size=(30, 50, 20)) * 10.0 ** rng.integers(-9, 20, (30, 1, 1))).astype("f4"),
            ),
            "land": (("lat", "lon"), rng.random((20, 30)) < 0.5),
            "count": ("time", rng.integers(2**62, size=50)),
            "weights": ("band", [1, 2]),
            "time_bounds": (("time", "side"), np.zeros((50, 2))),
        },
        coords={
            "time": ("time", pd.date_range("2020-06-30", periods=50, freq="6h"), {"bounds": "time_bounds"}),
            "lat": (60 - np.arange(20) / 10).astype("f4"),
            "lon": np.arange(30) * 0.1,
            "height": 2.0,
        },
    )


def stations() -> xr.Dataset:
    return xr.Dataset(
        {
            "flow": (("station", "time"), np.arange(18.0).reshape(6, 3) / 7),
            "lead": ("time", np.array([1, 2, -3], "m8[h]")),
        },
        coords={
            "station": np.array(NAMES, object),
            "time": pd.date_range("2020-01-01", periods=3),
            "code": ("station", np.array([b"ZH", b"BE", b"GE", b"TI", b"\xe9", b"VS"])),
            "number": ("station", 2**60 + np.array([5, 3, 9, 1, 7, 2])),
            "lon": ("station", [8.5, 7.4, 359.0, 3.0, 200.0, 350.0], {"units": "degrees_east"}),
        },
    )


def write_frame(path: Path) -> None:
    """Write a data frame as anndata's specification has it."""

    def array(parent: Any, name: str, values: Values, **attributes: Any) -> None:
        kind = str if isinstance(values[0], str) else np.asarray(values).dtype
        fill = "" if kind is str else 0
        parent.create_array(
            name, shape=(len(values),), chunks=(2,), dtype=kind, fill_value=fill, attributes=attributes
        )[:] = np.array(values)

    def encoded(name: str, encoding: str) -> Any:
        return frame.create_group(name, attributes={"encoding-type": encoding})

    order = ["type", "genes", "doublet", "score", "old"]
    frame = zarr.create_group(
        path, zarr_format=2, attributes={"encoding-type": "dataframe", "_index": "cell", "column-order": order}
    )
    array(frame, "cell", ["AAAC-1", "AAAG-1", "AACT-1"])
    kinds, genes = encoded("type", "categorical"), encoded("genes", "nullable-integer")
    array(kinds, "codes", np.array([1, -1, 0], "i1"))
    array(kinds, "categories", ["B cell", "T, naive"])
    array(genes, "values", [0, 12, 99])
    array(genes, "mask", [False, False, True])
    array(frame, "doublet", [False, True, False])
    array(frame, "score", np.array([0, np.nan, 0.1], "f4"))
    array(frame, "old", np.array([0, 0, 1], "i1"), categories="__categories/old")
    array(frame.create_group("__categories"), "old", [10, 20])


def write(folder: Path) -> None:
    packed = {"dtype": "i2", "scale_factor": 0.001, "add_offset": 15, "_FillValue": -32768, "chunks": (7, 8, 9)}
    gridded().to_zarr(folder / "grid", consolidated=False, encoding={"rain": packed})
    every = xr.Dataset({"v": ("time", np.arange(140_000).astype("i2"), {"scale_factor": 0.01, "_FillValue": 7})})
    every.to_zarr(folder / "every", consolidated=False)
    stations().to_zarr(folder / "stations", consolidated=False, zarr_format=2)
    xr.Dataset({"u": ("x", [np.nan, 1.0]), "v": ("y", [1, 2, 3]), "one": np.nan}).to_zarr(
        folder / "apart", consolidated=False
    )
    letters = xr.Dataset(
        {"v": ("site", [1, 2])}, coords={"name": ("site", np.array([b"Bern", b"Sion!"]), {"cf_role": "timeseries_id"})}
    )
    letters.to_zarr(folder / "letters", consolidated=False, zarr_format=2, encoding={"name": {"dtype": "S1"}})
    write_frame(folder / "obs")
    write_frame(folder / "damaged")
    zarr.open_array(folder / "damaged/type/codes")[0] = 2


def assert_table(path: Path, want: xr.Dataset, columns: str) -> None:
    got = pd.read_csv(path, parse_dates=["time"] if "time" in want.coords else [], float_precision="round_trip")
    assert " ".join(got.columns) == columns, got.columns
    frame = want.to_dataframe([name for name in ("time", "lat", "lon") if name in want.dims]).reset_index()
    for name in got.columns:
        np.testing.assert_array_equal(got[name].astype(frame[name].dtype), frame[name], f"{path} {name}")


def check(folder: Path, mount: Path) -> None:
    grid = xr.open_zarr(folder / "grid", consolidated=False, chunks=None).drop_vars(["weights", "time_bounds"])
    assert_table(mount / "grid/table@rain+heat+land+count.csv", grid, "time lat lon height rain heat land count")
    assert list(pd.read_csv(mount / "grid/table.csv").columns) == [
        "lon",
        "time",
        "lat",
        "height",
        "count",
        "heat",
        "land",
        "rain",
    ]
    point = grid[["rain"]].sel(time="2020-07").sel(lat=59.52, lon=1.3, method="nearest")
    assert_table(mount / "grid/rain/table@time~2020-07+lat~59.52+lon~1.3.csv", point, "time lat lon height rain")
    assert_table(
        mount / "grid/table@rain+lon~0.1..0.3+time=3.csv", grid.isel(lon=[1, 2, 3], time=3), "time lat lon height rain"
    )

    assert_table(mount / "every/table.csv", xr.open_zarr(folder / "every", consolidated=False), "time v")

    def text(name: str) -> str:
        return (mount / name).read_bytes().decode()

    assert text("grid/table@land+lat~59.9+lon=0.csv").startswith("lat,lon,height,land\n59.9,0,2,")
    assert text("grid/time/table@0..2.csv") == "time\n2020-06-30T00:00:00\n2020-06-30T06:00:00\n"

    got = pd.read_csv(mount / "stations/table.csv", parse_dates=["time"], float_precision="round_trip")
    assert list(got.station[::3]) == [name.replace("=", "'=") for name in NAMES]
    assert list(got.code[::3]) == ["ZH", "BE", "GE", "TI", "\\xe9", "VS"]
    for name in "flow", "number", "time", "lon":
        np.testing.assert_array_equal(got[name], stations().to_dataframe(["station", "time"]).reset_index()[name])
    for selection, numbers in {
        "station~Zürich": [5],
        "station~Zu\u0308rich": [5],
        "station~a%2Bb..c+station~Zürich": [7, 5],
        "station~%3D1%2B1..-": [1, 7, 2],
        "code~GE": [9],
        f"number~{2**60 + 3}": [3],
        f"number~{2**60 + 2}..{2**60 + 5}": [5, 3, 2],
        "lon~-15..5": [9, 1, 2],
    }.items():
        assert list(pd.read_csv(mount / f"stations/table@time=0+{selection}.csv").number - 2**60) == numbers, selection
    assert "must be exact" in refusal(mount, mount / f"stations/table@number~{2**60 + 4}.csv")
    assert '"Zürich"' in refusal(mount, mount / "stations/table@station~Basel.csv").replace("\\", "")

    assert "table@u.csv" in refusal(mount, mount / "apart/table.csv")
    assert text("apart/table@u.csv") == "x,u\n0,\n1,1\n"
    assert text("apart/one/table.csv") == 'one\n""\n'
    assert text("letters/table.csv") == "site,name,v\n0,Bern,1\n1,Sion!,2\n"
    assert text("letters/table@site~Bern.csv") == text("letters/table@name~Bern.csv") == "name,v\nBern,1\n"

    rows = [
        "cell,type,genes,doublet,score,old",
        'AAAC-1,"T, naive",0,FALSE,0,10',
        "AAAG-1,,12,TRUE,,10",
        "AACT-1,B cell,,FALSE,0.1,20",
    ]
    assert text("obs/table.csv").splitlines() == rows
    assert text("obs/table@1...csv").splitlines() == [rows[0], *rows[2:]]
    assert (
        text("obs/table@genes+type+cell~AACT-1+cell~AAAC-1.csv")
        == 'cell,genes,type\nAACT-1,,B cell\nAAAC-1,0,"T, naive"\n'
    )
    assert "a code has no category" in refusal(mount, mount / "damaged/table.csv")


main(write, check)
