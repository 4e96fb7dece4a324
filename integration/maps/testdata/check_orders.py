"""Ask every format that has a place where each element of a map lies: check_orders.py DIR [MOUNT]

Maps are drawn with a convention, an order of axes, directions, sizes and chunks, and then selections are. Each element
holds its own number, so a file's values say which elements it has, and its reader says where they are.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nibabel
import nrrd
import numpy as np
import tifffile
import xarray as xr
from maps_case import Values, add, gdalinfo, group, main

CONVENTIONS = ["transform", "coordinates", "float32", "geotransform"]
MAPS = 24


@dataclass
class Map:
    convention: str
    names: str
    values: Values
    chunks: list[int]
    corner: Values  # of the first pixel: x, y
    steps: Values

    def places(self, numbers: Values) -> Values:
        indices = np.unravel_index(numbers.astype(int).ravel(), self.values.shape)
        centres = np.stack([indices[self.names.index(name)] for name in "xy"]) + 0.5
        return self.corner[:, None] + self.steps[:, None] * centres


def draw(seed: int) -> Map:
    rng = np.random.default_rng(seed)
    names = "".join(rng.permutation(list("xy" + rng.choice(["", "t", "b", "tb"]))))
    longest = 1100 if seed % 3 == 0 else 12  # some maps have several tiles each way
    shape = [int(rng.integers(longest // 2, longest)) if name in "xy" else 2 for name in names]
    chunks = [int(rng.integers(n // 4 + 1, n + 1)) for n in shape]
    values = np.arange(np.prod(shape), dtype="int32").reshape(shape)
    steps = rng.integers(1, 60, 2) * rng.choice([-0.5, 0.5], 2)
    return Map(CONVENTIONS[seed % 4], names, values, chunks, rng.integers(100_000, 900_000, 2) * 1.0, steps)


def write(folder: Path) -> None:
    for seed in range(MAPS):
        m, root = draw(seed), group(folder / str(seed))
        (west, north), (across, down) = m.corner, m.steps
        attributes: Any = {"proj:code": "EPSG:32633"}
        if m.convention == "transform":
            attributes["spatial:transform"] = [across, 0, west, 0, down, north]
        elif m.convention == "geotransform":
            attributes = {"grid_mapping": "crs"}
            add(root, "crs", 0, "", {"epsg_code": "EPSG:32633", "GeoTransform": f"{west} {across} 0 {north} 0 {down}"})
        else:
            for name, corner, step in zip("xy", m.corner, m.steps, strict=True):
                centres = corner + step * (np.arange(m.values.shape[m.names.index(name)]) + 0.5)
                add(root, name, centres.astype("f4" if m.convention == "float32" else "f8"), name, {"units": "m"})
        add(root, "v", m.values, m.names, attributes, chunks=m.chunks)


def ask_xarray(path: Path) -> tuple[Values, Values]:
    with xr.open_dataset(path) as data:
        numbers, x, y = xr.broadcast(data.v.load(), data.x, data.y)
        return numbers.values, np.stack([x.values.ravel(), y.values.ravel()])


def ask_gdal(path: Path) -> tuple[Values, Values]:
    info = gdalinfo(path)
    west, across, _, north, _, down = info["geoTransform"]
    assert 'ID["EPSG",32633]' in info["coordinateSystem"]["wkt"]
    assert not path.name.endswith(".geo.tif") or across > 0 > down
    with tifffile.TiffFile(path) as tiff:
        numbers = np.stack([page.asarray() for page in tiff.pages]).reshape(-1, *info["size"][::-1])
    _, row, column = np.indices(numbers.shape).reshape(3, -1) + 0.5
    return numbers, np.stack([west + across * column, north + down * row])


def ask_nibabel(path: Path) -> tuple[Values, Values]:
    image: Any = nibabel.load(path)
    numbers = np.asarray(image.dataobj)
    indices = np.indices(numbers.shape).reshape(numbers.ndim, -1)[:2]
    return numbers, image.affine[:2, :2] @ indices + image.affine[:2, 3:]


def ask_pynrrd(path: Path) -> tuple[Values, Values]:
    numbers, header = nrrd.read(str(path))
    indices = np.indices(numbers.shape).reshape(numbers.ndim, -1)
    return numbers, (np.nan_to_num(header["space directions"]).T @ indices + header["space origin"][:, None])[:2]


READERS: dict[str, Callable[[Path], tuple[Values, Values]]] = {
    "nc": ask_xarray,
    "tif": ask_gdal,
    "geo.tif": ask_gdal,
    "nii": ask_nibabel,
    "nrrd": ask_pynrrd,
}


def compare(folder: Path, m: Map, rng: np.random.Generator) -> None:
    cuts = {name: slice(int(rng.integers(0, 2)), None, int(rng.choice([1, 1, 2, 3]))) for name in m.names}
    terms = {name: f"{cut.start}....{cut.step}" for name, cut in cuts.items()}
    changed = str(rng.choice(list(m.names)))
    if rng.random() < 0.5:
        cuts[changed], terms[changed] = slice(1, 2), "1..2" if changed in "xy" else "1"
    selected = m.values[tuple(cuts.values())]
    for extension, ask in READERS.items():
        path = folder / f"v/data@{'+'.join(f'{name}={term}' for name, term in terms.items())}.{extension}"
        numbers, places = ask(path)
        assert np.array_equal(np.sort(numbers, axis=None), selected.ravel()), path
        assert np.abs(places - m.places(numbers)).max() < 0.05, f"{path} of {m.convention}, {m.names}, {m.steps}"


def check(_: Path, mount: Path) -> None:
    for seed in range(MAPS):
        compare(mount / str(seed), draw(seed), np.random.default_rng([seed, 1]))


if __name__ == "__main__":
    main(write, check)
