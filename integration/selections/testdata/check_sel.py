"""Compare seeded selections by value with xarray's sel, over directions, calendars, seams, steps and chunk sizes."""

from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from selections_case import Values, main, refusal

CALENDARS = ["standard", "proleptic_gregorian", "julian", "noleap", "all_leap", "360_day"]
STORES, SELECTIONS = 12, 30
DATES = xr.coders.CFDatetimeCoder(use_cftime=True)
# The spellings of a date, with the hours that each is longer than.
PERIODS = [("%Y", 8000), ("%Y-%m", 600), ("%Y-%m-%d", 23), ("%Y-%m-%dT%H:%M", 0)]


def write(folder: Path) -> None:
    for n in range(STORES):
        rng = np.random.default_rng(n)
        hours = np.arange(150) * [1, 6, 24, 120][n % 4] + int(rng.integers(1300))
        lat = np.sort(rng.uniform(-90, 90, 9)).round(2) if n % 3 == 0 else np.arange(-4, 5) * 0.1 + 52
        lon = np.arange(24) * 15 - 180 * (n // 2 % 2) + (0 if n % 3 == 0 else 0.1)
        time = {"units": "hours since 1999-12-01", "calendar": CALENDARS[n % 6]}
        if n % 5 == 0:
            hours, time["units"] = hours / 24, "days since 1999-12-01"
        lon = lon.astype("u2" if n == 0 else "i4" if n % 3 == 0 else "f4" if n % 2 else "f8")[
            :: -1 if n in (5, 7) else 1
        ]
        dataset = xr.Dataset(
            {
                "v": (("time", "lat", "lon"), np.arange(150 * 9 * 24, dtype="i4").reshape(150, 9, 24)),
                "w": ("lon", np.arange(24)),
            },
            coords={
                "time": ("time", hours[:: -1 if n in (4, 9) else 1], time),
                "lat": lat.astype("f4" if n % 2 else "f8").round(2)[:: -1 if n % 4 < 2 else 1],
                "lon": (
                    "lon",
                    lon,
                    {"units": "degrees_east", "bounds": "edges", "valid_range": [int(np.floor(lon.min())), 360]},
                ),
                "edges": (("lon", "side"), lon[:, None] + [-7.5, 7.5]),
            },
        )
        chunks = {"time": {"chunks": (int(rng.choice([1, 4, 7, 150])),)}, "v": {"chunks": (40, 4, 10)}}
        dataset.to_zarr(folder / str(n), zarr_format=2 if n % 2 else 3, consolidated=False, encoding=chunks)


def ordered(source: xr.Dataset, name: str, low: Any, high: Any, step: int) -> xr.Dataset:
    """Select a range whichever way the axis runs."""
    kept = source.sortby(name).sel({name: slice(low, high)})[name]
    return source.isel({name: np.flatnonzero(source[name].isin(kept))[::step]})


def range_term(rng: Any, name: str, ends: list[Any], step: int) -> str:
    if None not in ends and rng.random() < 0.5:
        ends = ends[::-1]
    return f"{name}~" + "..".join("" if end is None else str(end) for end in ends) + (f"..{step}" if step > 1 else "")


def draw_time(rng: Any, source: xr.Dataset) -> tuple[str, xr.Dataset]:
    times = np.sort(source.time.values)
    hours = (times[1] - times[0]) / timedelta(hours=1)
    spelling, longer_than = PERIODS[rng.integers(4)]
    first, last = (
        times[i] + timedelta(minutes=int(rng.integers(hours * 60))) for i in np.sort(rng.integers(149, size=2))
    )
    if rng.random() < 0.5:
        ends = [None if rng.random() < 0.15 else date.strftime(spelling) for date in (first, last)]
        step = int(rng.choice([1, 1, 5]))
        return range_term(rng, "time", ends, step), ordered(source, "time", ends[0], ends[1], step)
    if longer_than >= hours:
        text = first.strftime(spelling)
        return f"time~{text}", ordered(source, "time", text, text, 1)
    return f"time~{first.strftime('%Y-%m-%dT%H%M')}", source.sel(time=first, method="nearest")


def draw_lat(rng: Any, source: xr.Dataset) -> tuple[str, xr.Dataset]:
    stored = source.lat.values
    numbers = [
        round(float(rng.choice(stored) if rng.random() < 0.5 else rng.uniform(stored.min(), stored.max())), 4)
        for _ in range(3)
    ]
    match rng.integers(3):
        case 0:
            return f"lat~{numbers[0]}", source.sel(lat=numbers[0], method="nearest")
        case 1:
            return "+".join(f"lat~{number}" for number in numbers), source.sel(lat=numbers, method="nearest")
    low, high = sorted(numbers[:2])
    return range_term(rng, "lat", [low, high], 1), ordered(
        source, "lat", stored.dtype.type(low), stored.dtype.type(high), 1
    )


def draw_lon(rng: Any, source: xr.Dataset) -> tuple[str, xr.Dataset]:
    west = int(rng.integers(-36, 72)) * 5
    east, step = west + int(rng.integers(3, 70)) * 5, int(rng.choice([1, 1, 2]))
    stored: Values = source.lon.values.astype(float)
    if rng.random() < 0.3:
        return f"lon~{west + 1}", source.isel(lon=int(np.argmin(abs((stored - west - 1 + 180) % 360 - 180))))
    turns = np.ceil((west - stored) / 360) * 360
    moved = source.assign_coords(lon=stored + turns, edges=(("lon", "side"), source.edges.values + turns[:, None]))
    crosses = len(set(turns[stored + turns <= east])) > 1
    return range_term(rng, "lon", [west, east], step), ordered(
        moved.sortby("lon") if crosses else moved, "lon", west, east, step
    )


def check(folder: Path, mount: Path) -> None:
    for n in range(STORES):
        source = xr.open_zarr(folder / str(n), consolidated=False, decode_times=DATES, chunks=None).load()
        rng = np.random.default_rng(1000 + n)
        for i in range(SELECTIONS):
            want = source
            terms: list[str] = []
            for draw in draw_time, draw_lat, draw_lon:
                if rng.random() < 0.8 or (draw is draw_lon and not terms):
                    term, want = draw(rng, want)
                    terms.append(term)
            name = "data@" + "+".join(terms)
            if want.v.size == 0:
                assert "runs from" in refusal(mount, mount / str(n) / f"{name}.nc")
                continue
            np.testing.assert_array_equal(
                np.load(mount / str(n) / "v" / f"{name}.npy"), want.v, f"{n}/{name}", strict=True
            )
            if i % 3 == 0:
                with xr.open_dataset(mount / str(n) / f"{name}.nc", decode_times=DATES) as got:
                    for variable in "v", "w", "time":
                        np.testing.assert_array_equal(got[variable], want[variable], f"{n}/{name}")
                    for variable in "lat", "lon", "edges":
                        np.testing.assert_allclose(got[variable], want[variable], atol=1e-4, err_msg=f"{n}/{name}")
                    assert got.lon.min() >= got.lon.attrs.get("valid_range", [-999])[0], name


main(write, check)
