"""Ask GDAL for the value at each pixel's longitude and latitude, in every convention: check_places.py DIR [MOUNT]

The expected places come from gdaltransform and a definition of the CRS that zarrfs never sees.
"""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import tifffile
from maps_case import add, gdalinfo, group, lines, main, run, values_at

VALUES = np.arange(1, 21, dtype="int16").reshape(4, 5)
UTM = (100.0, 0.0, 500_000.0, 0.0, -50.0, 5_000_000.0)
DEGREES = (0.5, 0.0, 10.0, 0.0, -0.25, 50.0)
WIDE = (20_000.0, 0.0, 300_000.0, 0.0, 30_000.0, -400_000.0)
TURNED = (80.0, 60.0, 500_000.0, 60.0, -80.0, 5_000_000.0)
NEAR_ZERO = (10.0, 0.0, 200.0, 0.0, -10.0, 5_000_000.0)
ALBERS = "+proj=aea +lat_1=20 +lat_2=61 +lat_0=41 +lon_0=-97 +datum=WGS84"
TIFFS = ("data.tif", "data.geo.tif")
SPHERE = {"earth_radius": 6371229.0}


@cache
def spelt(crs: str, form: str) -> str:
    return run("gdalsrsinfo", "-o", form, crs).strip()


@dataclass
class Case:
    crs: str
    transform: tuple[float, ...]
    own: Any = field(default_factory=dict)  # the array's attributes
    parent: Any = None
    mapping: Any = None
    unit: str | None = None  # of the coordinate arrays; there are none without it
    per_unit: float = 1
    dimensions: Any = "yx"
    files: tuple[str, ...] = ("data.nc", "data.tif", "data.geo.tif")

    def centres(self) -> Any:
        a, b, c, d, e, f = self.transform
        row, column = np.indices(VALUES.shape) + 0.5
        return a * column + b * row + c, d * column + e * row + f


def cf(crs: str, name: str, *, unit: str = "m", per_unit: float = 1, **parameters: Any) -> Case:
    """A grid mapping of parameters alone."""
    mapping = {"grid_mapping_name": name, **parameters}
    transform = (0.5, 0.0, -3.0, 0.0, 0.5, 2.0) if unit == "degrees" else WIDE
    files = ("data.nc", "data.geo.tif")
    return Case(crs, transform, {"grid_mapping": "crs"}, None, mapping, unit, per_unit, files=files)


def cases() -> dict[str, Case]:
    utm, wkt = "EPSG:32633", spelt("EPSG:32633", "wkt2")
    code, gdal_order = {"proj:code": utm}, "500000 100 0 5000000 0 -50"
    spatial = {"spatial:transform": UTM}
    origin: Any = {"latitude_of_projection_origin": 40, "longitude_of_projection_origin": 10}
    centred = "+lat_0=40 +lon_0=10 +datum=WGS84"
    mapped = {"grid_mapping": "crs"}
    zone: Any = {
        "grid_mapping_name": "transverse_mercator",
        "latitude_of_projection_origin": 0,
        "longitude_of_central_meridian": 15,
        "scale_factor_at_central_meridian": 0.9996,
    }
    return {
        "geozarr": Case(utm, UTM, code | spatial | {"spatial:dimensions": ["r", "c"]}, dimensions="rc"),
        "inherited": Case(utm, UTM, parent=code | spatial | {"spatial:shape": [4, 5]}),
        "unnamed": Case(utm, UTM, code | spatial, dimensions=""),
        "node": Case(
            utm, UTM, code | {"spatial:transform": [100, 0, 500_050, 0, -50, 4_999_975], "spatial:registration": "node"}
        ),
        "box": Case(utm, UTM, code | {"spatial:bbox": [500_000, 4_999_800, 500_500, 5_000_000]}),
        "eopf": Case(utm, UTM, {"proj:epsg": 32633, "proj:transform": [*UTM, 0, 0, 1]}, unit=""),
        "eopf-root": Case(utm, UTM, parent={"other_metadata": {"horizontal_CRS_code": utm}}, unit=""),
        "geographic": Case("EPSG:4326", DEGREES, {"proj:code": "OGC:CRS84", "spatial:transform": DEGREES}),
        "other-datum": Case("EPSG:4269", DEGREES, {"proj:code": "EPSG:4269", "spatial:transform": DEGREES}),
        "rare-geographic": Case("EPSG:4171", DEGREES, {"proj:code": "EPSG:4171", "spatial:transform": DEGREES}),
        "esri-code": Case(
            "ESRI:54009", WIDE, {"proj:code": "ESRI:54009", "spatial:transform": WIDE}, files=("data.nc",)
        ),
        "wkt2": Case(ALBERS, WIDE, {"proj:wkt2": spelt(ALBERS, "wkt2"), "spatial:transform": WIDE}),
        "projjson": Case(ALBERS, WIDE, {"proj:projjson": json.loads(spelt(ALBERS, "projjson"))}, unit=""),
        "proj-string": Case(ALBERS, WIDE, {"crs": ALBERS}, unit=""),
        "turned": Case(utm, TURNED, code | {"spatial:transform": TURNED}, files=TIFFS),
        "gdal": Case(utm, UTM, {"_CRS": {"wkt": wkt}}, unit="", dimensions="YX"),
        "gdal-url": Case(utm, UTM, {"_CRS": {"url": "http://www.opengis.net/def/crs/EPSG/0/32633"}}, unit=""),
        "rioxarray": Case(utm, UTM, {"coordinates": "crs"}, None, {"spatial_ref": wkt}, unit=""),
        "stale": Case(utm, UTM, {"grid_mapping": "crs"}, None, {"crs_wkt": wkt, "GeoTransform": "0 1 0 0 0 -1"}, "m"),
        "no-coordinates": Case(utm, UTM, {"grid_mapping": "crs"}, None, {"crs_wkt": wkt, "GeoTransform": gdal_order}),
        "esri": Case(ALBERS, WIDE, {"grid_mapping": "crs: x y"}, None, {"crs_wkt": spelt(ALBERS, "wkt_esri")}, "m"),
        "km": Case(utm, UTM, mapped, None, {"crs_wkt": wkt}, "km", 1000),
        "km-wkt1": Case(utm, UTM, mapped, None, {"spatial_ref": spelt(utm, "wkt1")}, "kilometre", 1000),
        "km-esri": Case(utm, UTM, mapped, None, {"crs_wkt": spelt(utm, "wkt_esri")}, "km", 1000),
        "km-both": Case(utm, UTM, mapped, None, zone | {"crs_wkt": wkt, "false_easting": 500_000}, "km", 1000),
        "km-spelt": Case(utm, UTM, mapped, None, zone | {"false_easting": 500}, "kilometers", 1000),
        "km-geozarr": Case(ALBERS, WIDE, {"proj:wkt2": spelt(ALBERS, "wkt2")}, unit="km", per_unit=1000),
        "km-proj": Case(ALBERS, WIDE, {"crs": ALBERS}, unit="km", per_unit=1000),
        "km-code": Case(utm, UTM, code, unit="km", per_unit=1000, files=TIFFS),
        "metres-on-feet": Case(
            "EPSG:2263", UTM, mapped, None, {"crs_wkt": spelt("EPSG:2263", "wkt1")}, "m", 3937 / 1200
        ),
        "near-zero": Case(utm, NEAR_ZERO, code | {"spatial:transform": NEAR_ZERO}),
        "lonlat": Case("EPSG:4326", DEGREES, unit="", dimensions=["lat", "lon"], files=TIFFS),
        "lcc": cf(
            "+proj=lcc +lat_1=38.5 +lat_0=38.5 +lon_0=-97.5 +x_0=7000 +R=6371229",
            "lambert_conformal_conic",
            unit="km",
            per_unit=1000,
            standard_parallel=38.5,
            longitude_of_central_meridian=262.5,
            latitude_of_projection_origin=38.5,
            false_easting=7,
            **SPHERE,
        ),
        "aea": cf(
            ALBERS,
            "albers_conical_equal_area",
            standard_parallel=[20, 61],
            latitude_of_projection_origin=41,
            longitude_of_central_meridian=-97,
        ),
        "laea": cf(f"+proj=laea {centred}", "lambert_azimuthal_equal_area", **origin),
        "stere": cf(f"+proj=stere +k=0.9 {centred}", "stereographic", scale_factor_at_projection_origin=0.9, **origin),
        "polar": cf(
            "EPSG:3413",
            "polar_stereographic",
            latitude_of_projection_origin=90,
            standard_parallel=70,
            straight_vertical_longitude_from_pole=-45,
        ),
        "tmerc": cf(
            utm,
            "transverse_mercator",
            latitude_of_projection_origin=0,
            longitude_of_central_meridian=15,
            scale_factor_at_central_meridian=0.9996,
            false_easting=500_000,
        ),
        "geos": cf(
            "+proj=geos +h=35786023 +lon_0=-75 +sweep=x +ellps=GRS80",
            "geostationary",
            unit="rad",
            per_unit=35786023,
            perspective_point_height=35786023,
            longitude_of_projection_origin=-75,
            sweep_angle_axis="x",
            semi_major_axis=6378137,
            semi_minor_axis=6356752.31414,
        ),
        "pole": cf(
            "+proj=ob_tran +o_proj=longlat +o_lat_p=39.25 +lon_0=18 +R=6371229",
            "rotated_latitude_longitude",
            unit="degrees",
            grid_north_pole_latitude=39.25,
            grid_north_pole_longitude=-162,
            **SPHERE,
        ),
    }


def write(folder: Path) -> None:
    for name, case in cases().items():
        root = group(folder / name, case.parent)
        add(root, "v", VALUES, case.dimensions, case.own)
        if case.mapping:
            add(root, "crs", 0, "", case.mapping)
        if case.unit is not None:
            x, y = case.centres()
            for dimension, values in zip(case.dimensions, (y[:, 0], x[0]), strict=True):
                add(root, dimension, values / case.per_unit, [dimension], {"units": case.unit} if case.unit else None)
    add(group(folder / "columns-first"), "v", VALUES.T, "xy", cases()["unnamed"].own)
    root, (x, y) = group(folder / "lon-first"), cases()["lonlat"].centres()
    for name, values, dimensions in ("v", VALUES.T, ["lon", "lat"]), ("lon", x[0], ["lon"]), ("lat", y[:, 0], ["lat"]):
        add(root, name, values, dimensions)
    root = group(folder / "packed")
    add(root, "v", VALUES, ["lat", "lon"], {"grid_mapping": "crs"})
    add(root, "crs", 0, "", {"crs_wkt": spelt("EPSG:4326", "wkt1")})
    add(root, "lon", (x[0] * 4).astype("i2"), ["lon"], {"units": "degrees_east", "scale_factor": 0.25})
    add(root, "lat", y[:, 0] - 40, ["lat"], {"units": "degrees_north", "add_offset": 40})
    for name, unit, per_unit, transform in ("km-axis", "km", 1000, UTM), ("metres-axis", "meters", 1, NEAR_ZERO):
        root, (x, y) = group(folder / name), Case("", transform).centres()
        add(root, "v", VALUES, "yx", {"grid_mapping": "crs"})
        add(root, "crs", 0, "", {"crs_wkt": spelt("EPSG:32633", "wkt2")})
        add(root, "x", x[0] / per_unit, "x", {"units": unit, "axis": "X"})
        add(root, "y", y[:, 0] / per_unit, "y", {"units": unit, "axis": "Y"})
    tifffile.imwrite(folder / "plain.tif", VALUES)
    corners = [500_000, 5_000_000, 500_500, 4_999_800]
    run(
        "gdal_translate", "-of", "Zarr", "-a_srs", "EPSG:32633", "-a_ullr", *corners, folder / "plain.tif", folder / "v"
    )


def check_case(folder: Path, case: Case) -> None:
    printed = run(
        "gdaltransform", "-s_srs", case.crs, "-t_srs", "EPSG:4326", "-output_xy", stdin=lines(*case.centres())
    )
    lon, lat = np.array(printed.split(), float).reshape(-1, 2).T
    for file in case.files:
        found = values_at(folder / file, lon, lat, "-wgs84")
        np.testing.assert_array_equal(found, VALUES.ravel(), err_msg=str(folder / file))


def check(_: Path, mount: Path) -> None:
    jobs = [(mount / name / "v", case) for name, case in cases().items()]
    jobs += [
        (mount / "v/v", Case("EPSG:32633", UTM)),
        (mount / "inherited", Case("EPSG:32633", UTM, files=("data.nc",))),
    ]
    jobs += [(mount / "columns-first/v", Case("EPSG:32633", UTM))]
    jobs += [(mount / "lon-first/v", cases()["lonlat"]), (mount / "packed/v", Case("EPSG:4326", DEGREES))]
    jobs += [(mount / "km-axis/v", Case("EPSG:32633", UTM)), (mount / "metres-axis/v", Case("EPSG:32633", NEAR_ZERO))]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda job: check_case(*job), jobs))
    for name in ("data.nc", "data.geo.tif"):
        assert run("gdalsrsinfo", "-o", "epsg", mount / "other-datum/v" / name).split() == ["EPSG:4269"]
    assert "coordinateSystem" not in gdalinfo(mount / "km-code/v/data.nc")
    with netCDF4.Dataset(mount / "km/data.nc") as file:
        np.testing.assert_array_equal(file["x"][:], cases()["km"].centres()[0][0] / 1000)
        assert file["crs"].crs_wkt == spelt("EPSG:32633", "wkt2")
    with netCDF4.Dataset(mount / "lon-first/data.nc") as file:
        assert file["v"].dimensions == ("lon", "lat")
    with netCDF4.Dataset(mount / "turned/v/data@y=1..+x=....2.nc") as file:
        x, y = cases()["turned"].centres()
        np.testing.assert_allclose([file["xc"][:], file["yc"][:]], [x[1:, ::2], y[1:, ::2]])
        assert file["v"].coordinates == "xc yc"
    with netCDF4.Dataset(mount / "no-coordinates/data@x=2...nc") as file:
        assert "GeoTransform" not in file["crs"].ncattrs()
        assert (file["x"].axis, file["x"].standard_name, file["x"][0]) == ("X", "projection_x_coordinate", 500_250)


if __name__ == "__main__":
    main(write, check)
