"""Check data.geo.tif's bands, overviews and listing with GDAL: check_bands.py DIR [MOUNT]"""

import os
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
import xarray as xr
from maps_case import Values, add, gdalinfo, group, main, refusal, run, values_at

LON, LAT = np.arange(0.0, 360, 60), np.array([-45.0, 0, 45])
NAMES = ["red & <b>", "grün"]
CODE = {"proj:code": "EPSG:32633"}


def level(factor: int, seed: int = 0) -> Values:
    return np.random.default_rng([factor, seed]).integers(1, 999, (-(-701 // factor), -(-1030 // factor)), "uint16")


def transform(factor: int) -> list[float]:
    return [10 * factor, 0, 500_000, 0, -10 * factor, 5_000_000]


def write(folder: Path) -> None:
    coordinates = {
        "time": xr.date_range("2001-02-29", periods=2, calendar="360_day", use_cftime=True),
        "level": [850, 500],
        "lat": LAT,
        "lon": LON,
        "band": NAMES,
    }
    data = xr.Dataset(coords=coordinates)
    data["t"] = ("time", "lat", "level", "lon"), 250 + np.arange(72.0).reshape(2, 3, 2, 6), {"units": "K"}
    data["t"][0, 0, 0, 0] = np.nan
    data["named"] = ("lat", "lon", "band"), np.arange(36, dtype="int8").reshape(3, 6, 2) - 9
    packing = {"dtype": "int16", "scale_factor": 0.5, "add_offset": 200, "_FillValue": -1}
    data.to_zarr(folder / "climate", encoding={"t": packing})
    gaussian = np.degrees(np.arcsin(np.polynomial.legendre.leggauss(64)[0]))
    for name, lat, lon in (("gaussian", gaussian, LON), ("seam", LAT, [160.0, 170, -180, -170])):
        ramp = np.arange(len(lat) * len(lon), dtype="f4").reshape(len(lat), -1)
        xr.Dataset({"v": (("lat", "lon"), ramp)}, {"lat": lat, "lon": lon}).to_zarr(folder / name)
    add(group(folder / "long"), "v", np.zeros((70_000, 1, 1), "u1"), "tyx", CODE | {"spatial:transform": transform(1)})

    halved = {"transform": {"scale": [2, 2], "translation": [0, 0]}}
    layout: Any = [
        {"asset": "0"},
        {"asset": "1", "derived_from": "0"} | halved,
        {"asset": "2", "derived_from": "1"} | halved,
    ]
    root = group(folder / "arrays", CODE | {"multiscales": {"layout": layout}, "spatial:transform": transform(1)})
    for i in range(3):
        add(root, str(i), level(2**i), "yx", chunks=(256, 256))

    layout = [{"asset": f"r{factor}", "spatial:transform": transform(factor)} for factor in (3, 1, 2)]
    root = group(folder / "groups", CODE | {"multiscales": {"layout": layout}})
    for factor in (1, 2, 3):
        child = root.create_group(f"r{factor}")
        add(child, "b1", level(factor), "yx", chunks=(256, 256))
        add(child, "a_mask", level(factor) > 500, "yx")
        if factor != 2:
            add(child, "b2", level(factor, 1).T, "xy", {"scale_factor": 0.1})

    matrices = {"tile_matrix_set": {"tileMatrices": [{"id": "0"}, {"id": "1"}]}}
    root = group(folder / "matrices", {"multiscales": matrices})
    for i in range(2):
        child, values = root.create_group(str(i)), level(2**i)[::-1]
        add(child, "v", values, "yx", CODE)
        add(child, "x", 500_000 + 10 * 2**i * (np.arange(values.shape[1]) + 0.5), "x")
        add(child, "y", 5_000_000 - 10 * 2**i * (np.arange(values.shape[0])[::-1] + 0.5), "y")


def check_bands(source: Path, mount: Path) -> None:
    data, path = xr.open_zarr(source / "climate"), mount / "climate/t/data.geo.tif"
    found = values_at(path, *np.meshgrid(LON, LAT), "-geoloc").reshape(3, 6, 4)
    for i, band in enumerate(gdalinfo(path)["bands"]):
        asked = dict(term.split("=") for term in band["description"].split())
        expected = data.t.sel(time=asked["time"], level=int(asked["level"])).squeeze()
        stored = np.where(found[..., i] == band["noDataValue"], np.nan, found[..., i])
        np.testing.assert_array_equal(stored * band["scale"] + band["offset"], expected)
        assert band["unit"] == "K"
    assert i == 3
    assert gdalinfo(path.with_name("data@time=1.geo.tif"))["metadata"][""]["time"] == "2001-02-30"

    path = mount / "climate/named/data.geo.tif"
    assert [band["description"] for band in gdalinfo(path)["bands"]] == NAMES
    np.testing.assert_array_equal(values_at(path, *np.meshgrid(LON, LAT), "-geoloc"), data.named.values.ravel())
    np.testing.assert_array_equal(values_at(mount / "seam/v/data.geo.tif", [160, 190], [45, -45], "-geoloc"), [8, 3])


def check_overviews(source: Path, mount: Path) -> None:
    for name, factors, seeds in (("arrays", (1, 2, 4), [0]), ("groups", (1, 3), [0, 1]), ("matrices", (1, 2), [0])):
        path = mount / name / "data.geo.tif"
        info = gdalinfo(path)
        assert info["geoTransform"] == [500_000, 10, 0, 5_000_000, 0, -10], name
        assert len(info["bands"][0]["overviews"]) == len(factors) - 1 and path.name in os.listdir(path.parent)
        for i, factor in enumerate(factors):
            options = ["-oo", f"OVERVIEW_LEVEL={i - 1}"] if i else []
            run("gdal_translate", "-co", "INTERLEAVE=BAND", *options, path, source / "copy.tif")
            expected = np.squeeze([level(factor, seed) for seed in seeds])
            np.testing.assert_array_equal(tifffile.imread(source / "copy.tif"), expected, err_msg=f"{name} {factor}")
    info = gdalinfo(mount / "groups/data.geo.tif")
    assert [(band["description"], band.get("scale", 1)) for band in info["bands"]] == [("b1", 1), ("b2", 0.1)]
    assert all(word in info["metadata"][""]["zarrfs_skipped"] for word in ("a_mask", "r2: it lacks b2"))
    assert gdalinfo(mount / "arrays/2/data.geo.tif")["geoTransform"][1] == 40


def check(source: Path, mount: Path) -> None:
    check_bands(source, mount)
    check_overviews(source, mount)
    assert "data.geo.tif" in os.listdir(mount / "climate/t")
    for array, reason in (("gaussian/v", "not evenly spaced"), ("long/v", "65535 bands"), ("climate/lat", "no place")):
        assert "data.geo.tif" not in os.listdir(mount / array)
        assert reason in refusal(mount, mount / array / "data.geo.tif")
    assert "geoTransform" not in gdalinfo(mount / "gaussian/v/data.tif")
    assert len(gdalinfo(mount / "long/v/data@t=..300.geo.tif")["bands"]) == 300

    # Reads of any size and alignment give the same bytes.
    path = mount / "matrices/data.geo.tif"
    whole, rng = path.read_bytes(), np.random.default_rng(0)
    with path.open("rb", buffering=0) as file:
        for offset in rng.integers(0, len(whole), 50):
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            assert os.pread(file.fileno(), 5000, offset) == whole[offset : offset + 5000]


if __name__ == "__main__":
    main(write, check)
