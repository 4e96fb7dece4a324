"""Write the stores that the NetCDF tests mount: write_stores.py FOLDER."""

import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
import zarr

SHARDED = {
    "tas": {"chunks": (4, 50, 60), "shards": (8, 100, 120)},
    "pr": {"chunks": (1, 91, 130), "shards": (5, 91, 130)},
}
GRIDS = [
    ((3, 270_001), (2, 262_147)),
    ((70, 41, 53), (61, 30, 50)),
    ((3, 2, 301, 257), (2, 2, 211, 199)),
    ((300, 17, 19), (300, 2, 3)),
    ((2, 301, 257), (5, 400, 100)),
    ((5, 301, 157), (1, 100, 157)),
]


def numbered(*shape: int) -> Any:
    """Each value is 100,000 t + 1,000 y + x."""
    t, y, x = np.ogrid[: shape[0], : shape[1], : shape[2]]
    return (t * 100_000 + y * 1000 + x).astype("f4")


def climate() -> xr.Dataset:
    """A dataset with only what cdo and NCO understand."""
    time = np.arange("2001-01-01", "2001-01-11", dtype="M8[D]").astype("M8[ns]")
    dims = ("time", "lat", "lon")
    tas = numbered(10, 91, 130)
    tas[0, 0, 1] = np.nan
    rain = tas % 7 / 4
    data = xr.Dataset(
        {
            "tas": (dims, tas, {"units": "K", "long_name": "température à 2 m"}),
            "pr": (dims, rain, {"valid_range": [0, 100]}),
            "time_bnds": (
                ("time", "nv"),
                np.stack([time, time + np.timedelta64(1, "D")], 1),
            ),
        },
        {
            "time": ("time", time, {"bounds": "time_bnds"}),
            "lat": ("lat", np.arange(91.0) - 45, {"units": "degrees_north"}),
            "lon": ("lon", np.arange(130.0), {"units": "degrees_east"}),
        },
        {"Conventions": "CF-1.8", "title": 'a "test" <&>\nof two lines'},
    )
    data.time.encoding = {"units": "days since 2001-01-01"}
    data.pr.encoding = {"dtype": "i2", "scale_factor": 0.25, "_FillValue": -99}
    return data


def varied() -> xr.Dataset:
    """A dataset with every kind of variable and attribute that xarray writes."""
    rng = np.random.default_rng(1)
    words = np.array(["", "Zürich", "東京 🗼", "a\nb", "x" * 300])
    data = xr.Dataset(
        {
            name: (("time", "station"), rng.integers(0, 100, (3, 5)).astype(name))
            for name in ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f8"]
        },
        {
            "time": xr.date_range("2000-02-28", periods=3, calendar="noleap"),
            "station": words,
            "height": ((), 2.0, {"units": "m"}),
            "code": ("station", np.array([b"a", b"", b"abc", b"\xff", b"de"])),
            "unused": ("other", [1.5, 2.5]),
        },
        {
            "empty": "",
            "letter": "é",
            "long": "é" * 150_000,
            "many": list(range(20_000)),
            "none": [],
            "words": ["a", "", "ü"],
            "truth": True,
            "wide": [2**40, -1],
            "widest": 2**64 - 1,
            "mixed": [1, 2.5],
            "nan": float("nan"),
            "température (°C)": -0.1,
        },
    )
    data["flag"] = (("time", "station"), rng.random((3, 5)) < 0.5)
    data["remark"] = (("time", "station"), np.tile(words.astype(object), (3, 1)))
    data["initials"] = ("time", np.array([b"ab", b"c", b""]))
    data["label"] = ((), "one")
    data["seen"] = ("other", np.array(["2020-01-02T03:04:05", "NaT"], "M8[ns]"))
    data["lag"] = ("other", np.array([90, "NaT"], "m8[s]"))
    data["nothing"] = (("void", "station"), np.zeros((0, 5)))
    data["a b & <c>"] = ("other", [65535, 255], {"flag_values": [255, 65535]})
    data["log"] = ("line", np.array([f"line {i}" for i in range(9000)], object))
    return data


def tree() -> xr.DataTree:
    root = xr.Dataset(coords={"time": [1, 2, 3], "x": [0.5, 1.5]}, attrs={"level": 0})
    child = xr.Dataset({"a": (("time", "y"), np.arange(12).reshape(3, 4))})
    leaf = xr.Dataset({"b": (("x", "y"), np.arange(8.0).reshape(2, 4))})
    other = xr.Dataset(coords={"y": ["p", "q"]}, attrs={"level": 1})
    return xr.DataTree.from_dict({"/": root, "g": child, "g/h": leaf, "k": other})


def add(group: Any, name: str, values: Any, dims: Any = None, **options: Any) -> None:
    group.create_array(name, data=np.asarray(values), dimension_names=dims, **options)


def write_types(path: Path) -> None:
    """Types that xarray would have encoded, stored as they are."""
    group = zarr.open_group(path, mode="w")
    ticks = np.array([0, 1, -25, 30, np.iinfo("i8").min])
    for unit in ["Y", "2M", "W", "D", "6h", "m", "s", "10ms", "us", "ns", "ps"]:
        add(group, f"date_{unit}", ticks.view(f"M8[{unit}]"), ["n"])
        add(group, f"span_{unit}", ticks.view(f"m8[{unit}]"), ["n"])
    add(group, "waves", np.array([1 + 2j, -3j, 0, 4, 5], "c8"), ["n"])
    add(group, "byte", np.array([0, 255, 1, 2, 3], "u1"), ["n"])
    add(group, "inner_nul", np.array(["a\0b", "é", "", "c", "d"]), ["n"])
    add(group, "surrogate", np.array(["\udc80"]))
    add(group, "record", np.zeros(5, [("a", "i4"), ("b", "f8")]), ["n"])
    for name, values in {"blobs": [b"\0\xff", b""], "padded": [b"a\0", b""]}.items():
        blobs = group.create_array(name, shape=(2,), dtype="variable_length_bytes")
        blobs[:] = np.array(values, object)
    half = (np.arange(300 * 401) % 2048).astype("f2").reshape(300, 401)
    add(group, "half", half, chunks=(128, 97), attributes={"_FillValue": 7})


def write_markers(path: Path) -> None:
    """Zarr v2 arrays whose fill value, that of their second element, marks missing data."""
    group = zarr.open_group(path, mode="w", zarr_format=2)
    for name, values in {
        "text": np.array(["a", "NA", ""]),
        "bytes": np.array([b"a", b"", b"bc"]),
        "word": np.array([b"N", b"NA", b"A"]),
        "truth": np.array([True, False, True]),
        "wave": np.array([1, 0, 2j]),
        "date": np.array([1, 5, "NaT"], "M8[2D]"),
    }.items():
        add(group, name, values, fill_value=values[1], attributes={"_ARRAY_DIMENSIONS": ["time"]})


def write_awkward(path: Path) -> None:
    """Names and dimensions that Zarr allows and NetCDF does not."""
    attributes = {
        "CLASS": "mine",
        "_Netcdf4Dimid": "mine too",
        "a/b": 1,
        "a_b": 2,
        "@type": "Dataset",
        "e\u0301": 3,
        "nested": {"k": [1, None]},
        "nul": "a\0b",
    }
    group = zarr.open_group(path, mode="w", attributes=attributes)
    add(group, "a_longer", np.arange(5), ["x"], attributes=attributes)
    add(group, "x", np.arange(3), ["x"])
    add(group, "square", np.arange(9).reshape(3, 3), ["x", "x"])
    add(group, "y", np.arange(6).reshape(2, 3), ["y", "x"])
    add(group, "z", np.arange(3), ["x"])
    add(group, "on_z", np.arange(4), ["z"])
    add(group, "unnamed", np.arange(4).reshape(2, 2))
    add(group, "unnamed_too", np.arange(6).reshape(2, 3))
    add(group, "-odd ", np.arange(2), ["sub"])
    child = group.create_group("sub")
    add(child, "x", np.arange(7), ["x"])
    add(child, "z", np.arange(2), ["y"])


def write_grids(path: Path) -> None:
    """Chunk grids that are cut into slices in different ways."""
    group = zarr.open_group(path, mode="w")
    for number, (shape, chunks) in enumerate(GRIDS):
        values = np.arange(np.prod(shape), dtype="i4").reshape(shape)
        dims = [f"d{number}_{axis}" for axis in range(len(shape))]
        add(group, f"v{number}", values, dims, chunks=chunks)
    texts = np.arange(3 * 2501).reshape(2501, 3).astype("U5")
    add(group, "texts", texts, ["time", "column"], chunks=(700, 2))
    add(group, "characters", np.char.add("\0" * 9 + "x", texts), ["time", "column"])


def write_large(folder: Path) -> None:
    dims = ("time", "y", "x")
    series = zarr.open_group(folder / "series.zarr", mode="w")
    add(series, "data", numbered(64, 290, 390), dims, chunks=(32, 100, 100))
    add(series, "time", np.arange(64).astype("M8[D]"), ["time"])

    sparse = zarr.open_group(folder / "sparse.zarr", mode="w").create_array(
        "data",
        shape=(2_500_000, 721, 1440),
        chunks=(64, 100, 100),
        dtype="f4",
        dimension_names=dims,
    )
    sparse[-1, -1, -1] = 42.5


def main(folder: Path) -> None:
    chunked = {name: {"chunks": e["chunks"]} for name, e in SHARDED.items()}
    for version, encoding in {2: chunked, 3: SHARDED}.items():
        data = climate()
        for name, more in encoding.items():
            data[name].encoding.update(more)
        data.to_zarr(folder / f"climate{version}.zarr", zarr_format=version)
        data = varied()
        if version == 3:
            data.f8.encoding = {"chunks": (1, 2), "shards": (2, 4)}
        data.to_zarr(folder / f"varied{version}.zarr", zarr_format=version)
    tree().to_zarr(folder / "tree.zarr")
    write_types(folder / "types.zarr")
    write_markers(folder / "markers.zarr")
    write_awkward(folder / "awkward.zarr")
    write_grids(folder / "grids.zarr")
    write_large(folder)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(Path(sys.argv[1]))
