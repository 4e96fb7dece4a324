"""Give selections by value to GDAL, NCO, cdo and GMT, and folders of files to ffmpeg, tifffile and xarray."""

import io
import os
import shutil
import tempfile
from pathlib import Path

import netCDF4
import numpy as np
import pandas as pd
import tifffile
import xarray as xr
import zarr
from selections_case import Values, add, gdalinfo, group, main, refusal, run, values_at

MOVIE = np.random.default_rng(0).integers(256, size=(12, 16, 24, 3), dtype="u1")


def era5() -> xr.Dataset:
    t2m = np.arange(80 * 91 * 180, dtype="f4").reshape(80, 91, 180)
    dimensions = ("time", "latitude", "longitude")
    return xr.Dataset(
        {"t2m": (dimensions, t2m), "tp": (dimensions, -t2m)},
        coords={
            "time": pd.date_range("2020-06-15T06:00", periods=80),
            "latitude": ("latitude", 90.0 - 2 * np.arange(91), {"units": "degrees_north"}),
            "longitude": ("longitude", 2.0 * np.arange(180), {"units": "degrees_east"}),
        },
    )


def write(folder: Path) -> None:
    era5().to_zarr(
        folder / "era5", consolidated=False, encoding={name: {"chunks": (30, 50, 100)} for name in ("t2m", "tp")}
    )
    shutil.copytree(Path(__file__).parents[3] / "examples/cells.ome.zarr", folder / "cells")
    zarr.create_array(folder / "movie", data=MOVIE, chunks=(5, 16, 24, 3))
    world = group(folder / "world", {"proj:code": "EPSG:4326", "spatial:transform": [10, 0, 0, 0, -10, 90]})
    add(world, "v", np.arange(18 * 36, dtype="i2").reshape(18, 36), "")


def numbers(*command: object) -> Values:
    return np.array(run(*command).split(), float)


def check_names(mount: Path) -> None:
    want = float(era5().t2m.sel(time="2020-07-01T06", latitude=52, longitude=350))
    name = "data@t2m+time~2020-07-01T0600+latitude~35..72+longitude~-25..45"
    file = mount / f"era5/{name}.nc"
    for source in file, Path(f"NETCDF:{file}:t2m"), mount / f"era5/{name}.geo.tif", mount / f"era5/{name}.tif":
        assert list(values_at(source, -10, 52, "-geoloc")) == [want], source
    assert list(
        numbers("ncks", "-HC", "-s", "%.1f\n", "-v", "t2m", "-d", "latitude,52.0", "-d", "longitude,-10.0", file)
    ) == [want]
    assert list(numbers("cdo", "-s", "-outputf,%.9g,1", "-remapnn,lon=-10_lat=52", file)) == [want]
    assert [-10, 52, want] in numbers("gmt", "grd2xyz", file).reshape(-1, 3).tolist()
    tracked = run("gmt", "grdtrack", "-G" + str(file).replace("+l", "@l"), "-nn", stdin="-10 52\n")
    assert float(tracked.split()[2]) == want
    with netCDF4.Dataset(file) as opened:
        assert set(opened.variables) == {"t2m", "time", "latitude", "longitude"}
    assert len(gdalinfo(mount / "era5/data@t2m+tp+time~2020-07-01..2020-07-02.geo.tif")["bands"]) == 4

    # A transform crosses the seam as coordinates do, and uneven positions get a coordinate.
    assert list(values_at(mount / "world/v/data@x~-30..30+y~40..60.geo.tif", [-15, 15], [45, 45], "-geoloc")) == [
        4 * 36 + 34,
        4 * 36 + 1,
    ]
    for file in mount / "world/data@x~5+x~95+x~25.nc", mount / "world/v/data@x~5+x~95+x~25.nc":
        with xr.open_dataset(file) as got:
            assert list(got.x) == [5, 95, 25] and list(got.v.sel(y=85)) == [0, 9, 2], got


def check_sizes(mount: Path) -> None:
    for selection in "time=0..20", "time=3..70+latitude=20..75+longitude=40..150", "time=1..80":
        size = (mount / f"era5/t2m/data@{selection}.raw").stat().st_size
        assert 1e6 < size < (mount / f"era5/data@t2m+{selection}.nc").stat().st_size < 1.05 * size, selection


def check_folders(folder: Path, mount: Path, scratch: Path) -> None:
    cells = zarr.open_array(folder / "cells/0")[...]
    assert os.listdir(mount / "cells/each.tif") == [f"cells_c{c}_z{z}.tif" for c in range(2) for z in range(5)]
    np.testing.assert_array_equal(tifffile.imread(mount / "cells/each.tif/cells_c1_z3.tif"), np.asarray(cells)[1, 3])
    with tifffile.TiffFile(mount / "cells/data@c~GFP+c~DAPI+z~2..6.ome.tif") as swapped:
        np.testing.assert_array_equal(swapped.series[0].asarray(), np.asarray(cells)[::-1, 1:4])
        xml = swapped.ome_metadata or ""
        assert 0 < xml.index("GFP") < xml.index("DAPI")

    run(
        "ffmpeg",
        "-nostdin",
        "-i",
        mount / "movie/each.png/movie_dim_0_%02d.png",
        "-f",
        "rawvideo",
        "-pix_fmt",
        "rgb24",
        scratch / "frames",
    )
    assert (scratch / "frames").read_bytes() == MOVIE.tobytes()

    months = mount / "era5/each@month+t2m+latitude~35..72.nc"
    assert os.listdir(months) == [f"era5_2020-0{month}.nc" for month in (6, 7, 8, 9)]
    with xr.open_mfdataset(sorted(months.iterdir())) as got:
        xr.testing.assert_equal(got.t2m, era5().t2m.sel(latitude=slice(72, 35)))
    assert (months / "era5_2020-07.nc").read_bytes() == (
        mount / "era5/data@t2m+latitude~35..72+time~2020-07.nc"
    ).read_bytes()
    table = (
        mount / "era5/tp/each@year+latitude+latitude~50..54+longitude~-2.table.csv/tp_2020_latitude19.csv"
    ).read_text()
    np.testing.assert_array_equal(pd.read_csv(io.StringIO(table)).tp, era5().tp.sel(latitude=52, longitude=358))
    assert "needs an axis of dates" in refusal(mount, mount / "cells/each@month.tif")
    assert "PNG takes one plane" in refusal(mount, mount / "cells/each@c.png")


def check(folder: Path, mount: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)  # GMT writes its history into the working directory.
        os.environ["GMT_USERDIR"] = scratch
        check_names(mount)
        check_sizes(mount)
        check_folders(folder, mount, Path(scratch))


main(write, check)
