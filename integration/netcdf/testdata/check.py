"""Check a mounted folder of stores: check.py CHECK SOURCE MOUNT [STORE...]."""

import json
import sys
import warnings
from pathlib import Path
from typing import Any

import h5py
import netCDF4
import numpy as np
import xarray as xr
import zarr
from numpy.testing import assert_array_equal, assert_equal

ENGINES = ("netcdf4", "h5netcdf")


def assert_file_is(path: Path, expected: xr.Dataset) -> None:
    for engine in ENGINES:
        with xr.open_dataset(path, engine=engine) as found:
            xr.testing.assert_identical(found, expected)


def identical(source: Path, mount: Path, *stores: str) -> None:
    assert stores
    for store in stores:
        expected = xr.open_zarr(source / store, chunks=None).load()
        assert_file_is(mount / store / "data.nc", expected)
        xr.testing.assert_identical(xr.open_zarr(mount / store, chunks=None), expected)


def selections(source: Path, mount: Path) -> None:
    data = xr.open_zarr(source / "climate3.zarr", chunks=None).load()
    group = mount / "climate3.zarr"
    cut = data.isel(time=slice(3, 9), lat=slice(10, None, 7))
    assert_file_is(group / "data@time=3:9,lat=10::7.nc", cut)
    assert_file_is(group / "data@time=3..9+lat=10....7.nc", cut)
    assert_file_is(group / "data@lon=-1.nc", data.isel(lon=-1))
    assert not (group / "data@lat=5:5.nc").exists()

    alone = data[["tas", "time_bnds"]]
    for name, expected in {
        "data.nc": alone,
        "data@1:,3:,5.nc": alone.isel(time=slice(1, None), lat=slice(3, None), lon=5),
    }.items():
        with xr.open_dataset(group / "tas" / name) as found:
            xr.testing.assert_identical(found.drop_attrs(deep=False), expected.drop_attrs(deep=False))


def tree(source: Path, mount: Path) -> None:
    expected = xr.open_datatree(source / "tree.zarr", engine="zarr")
    for engine in ENGINES:
        with xr.open_datatree(mount / "tree.zarr/tree.nc", engine=engine) as found:
            xr.testing.assert_identical(found, expected)
    with netCDF4.Dataset(mount / "tree.zarr/tree.nc") as file:
        assert list(file["g"].dimensions) == ["y"]
        assert not file["g/h"].dimensions


def types(source: Path, mount: Path) -> None:
    stored: Any = zarr.open_group(source / "types.zarr", mode="r")
    path = mount / "types.zarr/data.nc"
    for engine in ENGINES:
        with xr.open_dataset(path, engine=engine) as found:
            for unit in ["Y", "2M", "W", "D", "6h", "m", "s", "10ms", "us", "ns"]:
                name = f"date_{unit}"
                assert_array_equal(found[name], stored[name][:].astype("M8[ns]"), name)
            for unit in ["W", "D", "6h", "m", "s", "10ms", "us", "ns"]:
                name = f"span_{unit}"
                assert_array_equal(found[name], stored[name][:], name)
            assert_array_equal(found.inner_nul, stored["inner_nul"][:])
            assert list(found.blobs.values) == [b"\0\xff", b""]

    with netCDF4.Dataset(path, auto_complex=True) as file:
        assert_array_equal(file["waves"][:], stored["waves"][:])
    with netCDF4.Dataset(path) as file:
        assert file["date_ps"][:].tolist() == [0, 1, -25, 30, None]
        assert file["span_2M"][:].tolist() == [0, 2, -50, 60, None]
        assert file["span_2M"].units == "months"
        assert file["byte"][:].tolist() == [0, 255, 1, 2, 3]
        half = file["half"][:]
        assert half.dtype == "f4"
        assert_array_equal(half.data, stored["half"][:])
        assert_array_equal(half.mask, stored["half"][:] == 7)
        marked = [n for n, v in file.variables.items() if "_FillValue" in v.ncattrs()]
        assert marked == ["half"]
        skipped = [line.split(":")[0] for line in file.zarrfs_skipped.splitlines()]
        assert skipped == ["padded", "record", "surrogate"]


def markers(_: Path, mount: Path) -> None:
    for engine in ENGINES:
        with xr.open_dataset(mount / "markers.zarr/data.nc", engine=engine) as found:
            assert found.text.fillna("gap").values.tolist() == ["a", "gap", ""]
            assert found.bytes.isnull().values.tolist() == [False, True, False]
            assert_array_equal(found.date, np.array(["1970-01-03", "NaT", "NaT"], "M8[ns]"))
            assert found.word.values.tolist() == [b"N", b"NA", b"A"]
            assert found.truth.values.tolist() == [True, False, True]
            assert found.wave.values.tolist() == [[1, 0], [0, 0], [0, 2]]
            assert_equal([found[n].zarrfs_fill_value for n in ("word", "truth", "wave")], ["NA", 0, [0, 0]])


def attribute_types(_: Path, mount: Path) -> None:
    with netCDF4.Dataset(mount / "climate2.zarr/data.nc") as file:
        rain = file["pr"]
        assert (rain.dtype, rain._FillValue.dtype, rain.valid_range.dtype) == ("i2",) * 3
        assert (rain._FillValue, rain.scale_factor) == (-99, 0.25)
        assert [d.name for d in file.dimensions.values() if d.isunlimited()] == ["time"]
    with h5py.File(mount / "varied3.zarr/data.nc") as file:
        found = {n: file.attrs[n].dtype.str for n in ("many", "wide", "widest", "mixed")}
        assert found == {"many": "<i4", "wide": "<i8", "widest": "<u8", "mixed": "<f8"}
        assert file["f8"].dims[1][0].name == "/station"


AWKWARD_DIMENSIONS = {
    "a_longer": ("x_5",),
    "x": ("x",),
    "square": ("x", "x"),
    "y": ("y", "x"),
    "z": ("x",),
    "on_z": ("z",),
    "unnamed": ("dim_0", "dim_1"),
    "unnamed_too": ("dim_0", "dim_1_3"),
    "_-odd _": ("sub_2",),
}


def awkward(_: Path, mount: Path) -> None:
    path = mount / "awkward.zarr/tree.nc"
    for engine in ENGINES:
        with xr.open_dataset(path, engine=engine) as found:
            assert_equal({n: v.dims for n, v in found.variables.items()}, AWKWARD_DIMENSIONS)
            for variable in found.variables.values():
                assert_array_equal(variable.values.ravel(), np.arange(variable.size))
            for attributes in (found.attrs, found.a_longer.attrs):
                assert attributes["CLASS_1"] == "mine"
                assert attributes["_Netcdf4Dimid_1"] == "mine too"
                assert [attributes[n] for n in ("a_b_1", "a_b", "é")] == [1, 2, 3]
                assert attributes["_@type"] == "Dataset"
                assert json.loads(attributes["nested"]) == {"k": [1, None]}
            assert 'a_longer:a_b_1 was "a/b"' in found.attrs["zarrfs_renamed"]
            assert "zarrfs_skipped" not in found.attrs
        with xr.open_dataset(path, engine=engine, group="sub") as found:
            assert found.sizes == {"x": 7, "y": 2}
            assert found.z.dims == ("y",)
    with h5py.File(path) as file:
        assert file.attrs["nul"] == b"a\0b"


CHECKS: dict[str, Any] = {
    check.__name__: check for check in (identical, selections, tree, types, markers, attribute_types, awkward)
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    CHECKS[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]), *sys.argv[4:])
