"""Check missing values, packing and companions against xarray on the source: check_values.py DIR [MOUNT]"""

import json
import os
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import tifffile
import xarray as xr
import zarr
from maps_case import Values, add, cdo, gdalinfo, group, main, refusal

LAT = ("lat", [-30.0, 0, 30], {"units": "degrees_north"})
LON = ("lon", [0.0, 90, 180, 270], {"units": "degrees_east"})
RAMP = np.arange(1, 13).reshape(3, 4)


def marked(dtype: str, *marks: float) -> Values:
    values = RAMP.astype(dtype)
    values.flat[: len(marks)] = marks
    return values


# name: the values, the Zarr fill value and the attributes, of a version 2 array
MARKS: dict[str, tuple[Values, Any, Any]] = {
    "rounded": (marked("f4", 1e37), None, {"missing_value": 1e37}),
    "beside_nan": (marked("f4", 1e37, np.nan), np.nan, {"missing_value": 1e37}),
    "several": (marked("i2", -1, -2, -3), -1, {"missing_value": [-2, -3], "scale_factor": 0.5, "add_offset": 7}),
    "disagreeing": (marked("i2", -1, -2), -1, {"_FillValue": -2}),
    "unsigned": (marked("i2", -1, -2), -1, {"_Unsigned": "true"}),
}

# name: the values, the attributes, and the values that are valid
RANGES: dict[str, tuple[Values, Any, Any]] = {
    "floats": (RAMP.astype("f4") / np.float32(10), {"valid_min": 0.3, "valid_max": 0.7}, slice(2, 7)),
    "fractions": (RAMP.astype("u1"), {"valid_range": [2.5, 1000]}, slice(2, None)),
    "unpacked": (RAMP.astype("i2"), {"scale_factor": 0.1, "add_offset": 5.0, "valid_range": [5.3, 5.7]}, slice(2, 7)),
}


def write(folder: Path) -> None:
    xr.Dataset(coords={"lat": LAT, "lon": LON}).to_zarr(folder / "marks", zarr_format=2, consolidated=False)
    root = zarr.open_group(folder / "marks", mode="a", zarr_format=2)
    for name, (values, fill, attributes) in MARKS.items():
        add(root, name, values, "", {"_ARRAY_DIMENSIONS": ["lat", "lon"], **attributes}, fill_value=fill)
    root = group(folder / "ranges")
    for name, (values, attributes, _) in RANGES.items():
        add(root, name, values, "yx", attributes)

    hybrid = {"standard_name": "atmosphere_hybrid_sigma_pressure_coordinate", "positive": "down"}
    hybrid |= {"formula_terms": "ap: ap b: b ps: ps", "bounds": "lev_bnds"}
    time = xr.date_range("2001-02-29", periods=2, calendar="360_day", use_cftime=True)
    data = xr.Dataset(coords={"time": time, "lev": ("lev", [0.3, 0.75], hybrid), "lat": LAT, "lon": LON})
    edges = [[0.1, 0.5], [0.5, 1.0]]
    data["lev_bnds"] = ("lev", "nv"), edges, {"formula_terms": "ap: ap_bnds b: b_bnds ps: ps"}
    data["ap"], data["b"] = ("lev", [0.0, 0.0], {"units": "Pa"}), ("lev", [0.3, 0.75])
    data["ap_bnds"], data["b_bnds"] = (("lev", "nv"), np.zeros((2, 2)), {"units": "Pa"}), (("lev", "nv"), edges)
    data["ps"] = ("time", "lat", "lon"), 99_000.0 + np.stack([RAMP, RAMP]), {"standard_name": "surface_air_pressure"}
    data["area"] = ("lat", "lon"), RAMP**2.0, {"units": "m2", "standard_name": "cell_area"}
    data["quality"], data["other"] = (("lat", "lon"), RAMP), (("lat", "lon"), RAMP)
    needs = {"cell_measures": "area: area", "ancillary_variables": "quality"}
    data["ta"] = ("time", "lev", "lat", "lon"), np.arange(48.0).reshape(2, 2, 3, 4), needs
    data.to_zarr(folder / "hybrid")

    root = group(folder / "nested")
    add(root, "lat", LAT[1], ["lat"], LAT[2])
    add(root, "lon", [1.0, 2.0], ["lon"], LON[2])
    add(grid := root.create_group("grid"), "area", RAMP**2.0, ["lat", "lon"], {"units": "m2"})
    add(grid, "depth", RAMP * 1.0, ["lat", "lon"], {"cell_measures": "area: ../grid/area"})
    add(middle := root.create_group("a"), "lon", LON[1], ["lon"], LON[2])
    add(middle.create_group("b"), "v", RAMP * 1.0, ["lat", "lon"], {"cell_measures": "area: /grid/area"})

    add(
        group(folder / "unusable"),
        "v",
        RAMP,
        "yx",
        {"proj:code": "EPSG:none", "spatial:transform": [1, 0, 0, 0, -1, 0]},
    )
    xr.Dataset({"v": (("lat", "lon"), RAMP)}, {"lat": LAT, "lon": LON}).to_zarr(folder / "broken")
    document = folder / "broken/lat/zarr.json"
    document.write_text(json.dumps(json.loads(document.read_text()) | {"codecs": [{"name": "unheard_of"}]}))


def check_marks(source: Path, mount: Path) -> None:
    data = xr.open_zarr(source / "marks", consolidated=False)
    for name in MARKS:
        expected, folder = data[name].values, mount / "marks" / name
        assert np.isnan(expected).any()
        with xr.open_dataset(folder / "data.nc") as found, netCDF4.Dataset(folder / "data.nc") as file:
            np.testing.assert_array_equal(found[name], expected, err_msg=name)
            np.testing.assert_array_equal(file[name][:].astype(float).filled(np.nan), expected, err_msg=name)
        np.testing.assert_allclose(cdo("-fldsum", folder / "data.nc"), np.nansum(expected), err_msg=name)
        for file_name, rows in (("data.tif", slice(None)), ("data.geo.tif", slice(None, None, -1))):
            band, stored = gdalinfo(folder / file_name)["bands"][0], tifffile.imread(folder / file_name)[rows]
            missing = stored == np.array(float(band["noDataValue"])).astype(stored.dtype)
            unpacked = np.where(missing, np.nan, stored) * band.get("scale", 1) + band.get("offset", 0)
            np.testing.assert_array_equal(unpacked, expected, err_msg=f"{name}/{file_name}")
        np.testing.assert_array_equal(np.load(folder / "data.npy"), MARKS[name][0])
    with netCDF4.Dataset(mount / "ranges/data.nc") as file:
        for name, (_, _, valid) in RANGES.items():
            assert list(np.flatnonzero(~np.ma.getmaskarray(file[name][:]))) == list(range(12))[valid], name


def check_companions(source: Path, mount: Path) -> None:
    data, path = xr.open_zarr(source / "hybrid"), mount / "hybrid/ta/data@lon=1...nc"
    data = data.isel(lon=slice(1, None)).drop_vars("other")
    with xr.open_dataset(path) as found:
        xr.testing.assert_identical(found, data)
    means = data.ta.weighted(data.area).mean(["lat", "lon"])
    with_surface_pressure = cdo("-fldmean", "-selname,ta", path).reshape(2, 3)
    np.testing.assert_allclose(with_surface_pressure[:, :2], means, rtol=1e-6)
    pressure = (data.b * data.ps).transpose("time", "lev", ...)
    np.testing.assert_allclose(cdo("-pressure_fl", path), pressure.values.ravel(), rtol=1e-6)

    for file in ("a/b/v/data.nc", "a/b/data.nc"):
        np.testing.assert_allclose(
            cdo("-fldmean", mount / "nested" / file), np.average(RAMP, weights=RAMP**2), rtol=1e-6
        )
        with xr.open_dataset(mount / "nested" / file) as found:
            assert found.v.sel(lat=30, lon=90) == 10
    with xr.open_dataset(mount / "nested/grid/data.nc") as found:
        assert found.depth.cell_measures == "area: area"
    with xr.open_datatree(mount / "nested/a/tree.nc") as tree:
        assert tree["b"].v.sel(lat=30, lon=90) == 10


def check(source: Path, mount: Path) -> None:
    check_marks(source, mount)
    check_companions(source, mount)
    for file in ("broken/data.nc", "broken/v/data.nc", "broken/v/data@lat=0.nc"):
        assert "coordinate lat cannot be read" in refusal(mount, mount / file)
    np.testing.assert_array_equal(np.load(mount / "broken/v/data.npy"), RAMP)
    assert "data.geo.tif" not in os.listdir(mount / "unusable/v")
    assert "EPSG:none" in refusal(mount, mount / "unusable/v/data.geo.tif")
    assert "geoTransform" not in gdalinfo(mount / "unusable/v/data.tif")


if __name__ == "__main__":
    main(write, check)
