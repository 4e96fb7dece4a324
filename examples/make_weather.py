"""Write weather.zarr, the example store, beside this script. Its values are made up.

Needs xarray and zarr-python 3.
"""

from pathlib import Path

import numpy as np
import xarray as xr


def weather() -> xr.Dataset:
    """Twelve months on a 10-degree grid: warm at the equator, with seasons towards the poles."""
    months = np.arange("2024-01", "2025-01", dtype="datetime64[M]").astype("datetime64[ns]")
    lat = np.arange(-85, 90, 10, dtype="float32")
    lon = np.arange(-175, 180, 10, dtype="float32")
    season, north, east = np.meshgrid(
        np.cos(np.linspace(0, 2 * np.pi, len(months), endpoint=False)), np.radians(lat), np.radians(lon), indexing="ij"
    )
    celsius = 45 * np.cos(north) - 18 - 12 * season * np.sin(north) + 3 * np.sin(2 * east) * np.cos(north)
    return xr.Dataset(
        {
            "temperature": (
                ("time", "lat", "lon"),
                (np.round(celsius * 4) / 4).astype("float32"),
                {"standard_name": "air_temperature", "long_name": "Monthly mean temperature", "units": "degC"},
            )
        },
        coords={
            "time": ("time", months, {"standard_name": "time"}),
            "lat": ("lat", lat, {"standard_name": "latitude", "units": "degrees_north"}),
            "lon": ("lon", lon, {"standard_name": "longitude", "units": "degrees_east"}),
        },
        attrs={"title": "Made-up weather, an example for zarrfs", "Conventions": "CF-1.10"},
    )


def main() -> None:
    """Write the store in two shards of half a year, each of twelve compressed chunks."""
    weather().to_zarr(
        Path(__file__).with_name("weather.zarr"),
        mode="w",
        zarr_format=3,
        consolidated=False,
        encoding={
            "temperature": {"chunks": (3, 9, 12), "shards": (6, 18, 36), "fill_value": np.nan},
            "time": {"units": "days since 2024-01-01", "dtype": "int32"},
            "lat": {"_FillValue": None},
            "lon": {"_FillValue": None},
        },
    )


if __name__ == "__main__":
    main()
