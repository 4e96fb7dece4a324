"""Write Zarr swaths that differ in all but meaning, and check selections of them against NumPy and xarray.

swaths.py write FOLDER
swaths.py check PLAIN_MOUNT STACKED_MOUNT
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from zarr.codecs import BytesCodec, TransposeCodec

SHAPES = [(9, 7), (12, 5), (6, 8)]
STORAGE: list[dict[str, Any]] = [
    {"chunks": (4, 3)},
    {"chunks": (2, 2), "shards": (6, 4)},
    {"chunks": (5, 8), "filters": [TransposeCodec(order=(1, 0))], "serializer": BytesCodec(endian="big")},
]


def swath(day: int) -> xr.Dataset:
    lines, pixels = SHAPES[day]
    height = np.arange(lines * pixels, dtype="f4").reshape(lines, pixels) + 1000 * day
    return xr.Dataset(
        {"height": (("line", "pixel"), height), "clock": ("line", np.arange(lines) + day / 10)},
        coords={"band": [1.5, 2.5], "day": 10 + day},
    )


def write(folder: Path) -> None:
    for day, storage in enumerate(STORAGE):
        version = 2 if day == 0 else 3
        data = swath(day)
        data["day"].encoding = {"_FillValue": None}
        data.to_zarr(folder / f"day{day}.zarr", zarr_format=version, encoding={"height": storage}, consolidated=False)


def spell(index: int | slice) -> str:
    if isinstance(index, int):
        return str(index)
    return ":".join("" if field is None else str(field) for field in (index.start, index.stop, index.step))


def spellings(text: str) -> list[str]:
    return [text, text.replace(":", "..").replace(",", "+")]


def check_selections(mount: Path, whole: xr.Dataset, selections: list[dict[str, int | slice]]) -> None:
    for selection in selections:
        want = whole.isel(selection)
        named = ",".join(f"{name}={spell(index)}" for name, index in selection.items())
        positional = ",".join(spell(selection.get(str(name), slice(None))) for name in whole["height"].dims)
        for text in spellings(named) + spellings(positional):
            values = want["height"].values
            for extension in ("npy", "F.npy"):
                np.testing.assert_array_equal(
                    np.load(mount / f"height/data@{text}.{extension}"), values, text, strict=True
                )
            assert (mount / f"height/data@{text}.raw").read_bytes() == values.tobytes(), text
            assert (mount / f"height/data@{text}.F.raw").read_bytes() == values.tobytes("F"), text
            xr.testing.assert_equal(xr.load_dataset(mount / f"height/data@{text}.nc")["height"], want["height"])
        for text in spellings(named):
            got = xr.load_dataset(mount / f"data@{text}.nc")
            xr.testing.assert_equal(got.drop_vars("source", errors="ignore"), want)


def check(plain: Path, stacked: Path) -> None:
    check_selections(plain, swath(1), [{"line": slice(1, -1, 3)}, {"pixel": -1, "line": slice(5, 99)}])
    parts = [swath(day).pad(line=(0, 12 - lines), pixel=(0, 8 - pixels)) for day, (lines, pixels) in enumerate(SHAPES)]
    whole = xr.concat(parts, "day")
    check_selections(
        stacked, whole, [{"day": 1}, {"pixel": slice(-4, None), "day": slice(None, None, 2)}, {"line": 10}]
    )
    xr.testing.assert_equal(xr.open_zarr(stacked, consolidated=False).drop_vars("source"), whole)
    np.testing.assert_array_equal(np.loadtxt(stacked / "height/data@2.csv", delimiter=","), whole["height"][2])


if __name__ == "__main__":
    if sys.argv[1] == "write":
        write(Path(sys.argv[2]))
    else:
        check(Path(sys.argv[2]), Path(sys.argv[3]))
