"""Write the stores and files that docs/recipes.md uses, beside this script. All values are made up.

Needs xarray, netCDF4 and zarr-python 3.
"""

from pathlib import Path

import numpy as np
import xarray as xr
import zarr

HERE = Path(__file__).parent


def write_stations() -> None:
    """A week of river levels at three gauges, packed into integers, with one reading missing."""
    level = np.array([[1.2], [2.5], [0.8]]) + 0.05 * np.arange(7)
    level[1, 2] = np.nan
    days = np.arange("2024-05-01", "2024-05-08", dtype="datetime64[D]").astype("datetime64[ns]")
    xr.Dataset(
        {"level": (("station", "time"), level, {"long_name": "River level", "units": "m"})},
        coords={"station": np.array(["Basel", "Zürich", "Chur"], dtype=object), "time": days},
    ).to_zarr(
        HERE / "gauges.zarr",
        mode="w",
        zarr_format=3,
        consolidated=False,
        encoding={"level": {"dtype": "int16", "scale_factor": 0.01, "_FillValue": -9999}},
    )


def write_scene() -> None:
    """Two bands of a satellite scene in UTM, with a round field in the middle, placed as GeoZarr does it."""
    place = {"proj:code": "EPSG:32633", "spatial:transform": [10, 0, 399_960, 0, -10, 5_800_020]}
    scene = zarr.create_group(
        HERE / "scene.zarr", overwrite=True, attributes=place | {"spatial:dimensions": ["y", "x"]}
    )
    y, x = np.ogrid[-64:64, -64:64]
    field = x**2 + y**2 < 40**2
    for band, (inside, outside) in {"red": (500, 1500), "nir": (4500, 2500)}.items():
        values = np.where(field, inside, outside).astype("uint16")
        scene.create_array(band, data=values, chunks=(64, 128), dimension_names=["y", "x"])


def write_slide() -> None:
    """A stained section as OME-Zarr 0.5, in three levels."""
    y, x = np.ogrid[:512, :768]
    nuclei = (x % 32 - 16) ** 2 + (y % 32 - 16) ** 2 < 49
    tissue = ((x - 384) / 1.5) ** 2 + (y - 256) ** 2 < 220**2
    palette = np.array([(245, 245, 245), (235, 160, 200), (90, 50, 140)], dtype="uint8")
    picture = np.moveaxis(palette[tissue * (1 + nuclei)], -1, 0)
    axes = [{"name": "c", "type": "channel"}, *({"name": name, "type": "space", "unit": "micrometer"} for name in "yx")]
    datasets = [
        {"path": str(n), "coordinateTransformations": [{"type": "scale", "scale": [1, 0.25 * 2**n, 0.25 * 2**n]}]}
        for n in range(3)
    ]
    colours = {"red": "FF0000", "green": "00FF00", "blue": "0000FF"}
    ome = {
        "version": "0.5",
        "multiscales": [{"name": "section", "axes": axes, "datasets": datasets}],
        "omero": {"channels": [{"label": label, "color": colour} for label, colour in colours.items()]},
    }
    slide = zarr.create_group(HERE / "slide.ome.zarr", overwrite=True, attributes={"ome": ome})
    for n in range(3):
        level = picture[:, :: 2**n, :: 2**n]
        slide.create_array(str(n), data=level, chunks=(3, 256, 768), dimension_names=list("cyx"))


def write_training_set() -> None:
    """Pictures of bars, each a chunk of one shard. A picture's label is the width of its bar."""
    labels = (np.arange(100) % 10 + 1).astype("uint8")
    images = np.broadcast_to(np.arange(32) < labels[:, None, None], (100, 32, 32)).astype("uint8") * 255
    group = zarr.create_group(HERE / "training.zarr", overwrite=True)
    group.create_array(
        "images", data=images, chunks=(1, 32, 32), shards=images.shape, dimension_names=["sample", "y", "x"]
    )
    group.create_array("labels", data=labels, dimension_names=["sample"])


def write_swaths() -> None:
    """One NetCDF file for each of three days, each with its own number of lines and one height throughout."""
    (HERE / "swaths").mkdir(exist_ok=True)
    for day, lines in enumerate([3, 5, 4], start=1):
        height = np.full((lines, 4), day, dtype="float32")
        swath = xr.Dataset({"height": (("line", "pixel"), height, {"units": "m"})})
        swath.to_netcdf(HERE / "swaths" / f"day{day}.nc", encoding={"height": {"zlib": True, "_FillValue": -9999}})


if __name__ == "__main__":
    write_stations()
    write_scene()
    write_slide()
    write_training_set()
    write_swaths()
