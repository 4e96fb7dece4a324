"""Write the arrays that the format checks read: make_store.py DIR"""

import json
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from formats_case import HOSTILE, SPARSE_LAST, TYPES, Values


def extremes(dtype: str, shape: tuple[int, ...]) -> Values:
    """Random values over the whole range of a type, the greatest last."""
    rng = np.random.default_rng(len(shape))
    kind = np.dtype(dtype).kind
    if kind == "b":
        return rng.random(shape) < 0.5
    if kind in "iu":
        limits = np.iinfo(dtype)
        integers: Values = rng.integers(limits.min, limits.max, shape, dtype=np.dtype(dtype).type)
        integers.flat[0], integers.flat[-1] = limits.min, limits.max
        return integers
    values = rng.standard_normal(shape) * 10.0 ** rng.integers(-3, 4, shape)
    floats: Values = (values + 1j * values[::-1] if kind == "c" else values).astype(dtype)
    floats.flat[-1] = np.finfo(dtype).max
    return floats


def add(group: zarr.Group, name: str, values: Values, names: Any = None, **attributes: Any) -> None:
    chunks = tuple(max(1, n * 2 // 5) for n in values.shape)
    array = group.create_array(
        name, shape=values.shape, dtype=values.dtype, chunks=chunks, dimension_names=names, attributes=attributes
    )
    array[...] = values


def add_numbers(root: zarr.Group) -> None:
    for dtype in TYPES:
        add(root, dtype, extremes(dtype, (3, 21, 34)))
    for rank in range(7):
        add(root, f"rank{rank}", extremes("uint16", (2, 3, 4, 5, 6, 7)[6 - rank :] or (1,)).squeeze())
    add(root, "wide", extremes("int16", (3, 40_000)))
    add(root, "large", extremes("float32", (2, 601, 1100)))
    add(root, "empty", np.zeros((0, 5), "uint8"))
    add(root, "tczyx", extremes("uint16", (2, 3, 4, 9, 11)), list("tczyx"))
    add(root, "voxels", extremes("int16", (4, 9, 11)), list("zyx"), resolution=[40, 8, 4], units=["nm"] * 3)
    add(root, "hostile", extremes("int8", (4, 9, 11)), [HOSTILE, "b", "a"], _FillValue=-128)
    special = [[np.nan, np.inf, -np.inf, -0.0], [5e-324, 0.1, 1e21, -1.7e308], [1.7e308, -9999, 3, 1 / 3]]
    add(root, "special", np.array(special))
    add(root, "masked", np.array([[10, -9999, 20], [np.nan, 30, 61]], "float32"), _FillValue=-9999.0)
    sparse = root.create_array("sparse", shape=(9, 20_011, 30_001), dtype="uint16", chunks=(1, 256, 256))
    sparse[-1, -1, -1] = SPARSE_LAST


def add_strings(root: zarr.Group, folder: Path) -> None:
    texts = ["", HOSTILE, "\x00\x1f\x85\u2028", *(f"line {i}" for i in range(4997))]
    array = root.create_array("texts", shape=(50, 100), dtype=str, chunks=(16, 30))
    array[...] = np.array(texts, object).reshape(50, 100)
    # The same stored bytes, which are not UTF-8, once as bytes and once as text.
    framed = b"\x02\0\0\0" + b"\x02\0\0\0\xff\xfe" + b"\x00\0\0\0"
    for name, codec in ("blobs", "vlen-bytes"), ("not_utf8", "vlen-utf8"):
        (folder / name).mkdir()
        document = {"zarr_format": 2, "shape": [2], "chunks": [2], "dtype": "|O", "order": "C"}
        codecs = {"fill_value": None, "compressor": None, "filters": [{"id": codec}]}
        (folder / name / ".zarray").write_text(json.dumps(document | codecs))
        (folder / name / "0").write_bytes(framed)


def add_image(folder: Path, version: str, depth_factor: int) -> None:
    """An OME-Zarr image of three levels, each taking every second row and column of the one before."""
    image = zarr.open_group(folder, mode="w", zarr_format=3 if version == "0.5" else 2)
    values = extremes("uint16", (2, 3, 4, 70, 530))
    datasets = []
    for level in range(3):
        z, xy = depth_factor**level, 2**level
        add(image, str(level), values[:, :, ::z, ::xy, ::xy])
        scale = {"type": "scale", "scale": [1, 1, 2.0 * z, 0.325 * xy, 0.65 * xy]}
        datasets.append({"path": str(level), "coordinateTransformations": [scale]})
    axes = [{"name": "t", "type": "time", "unit": "millisecond"}, {"name": "stain", "type": "channel"}]
    axes += [{"name": name, "type": "space", "unit": "micrometer"} for name in "zyx"]
    common = [{"type": "scale", "scale": [250, 1, 1, 1, 1]}]
    channels = [{"label": "DAPI", "color": "0000FF"}, {"label": HOSTILE, "color": "FF8000"}, {"label": "GFP"}]
    attributes: dict[str, Any] = {
        "multiscales": [{"name": HOSTILE, "axes": axes, "datasets": datasets, "coordinateTransformations": common}],
        "omero": {"channels": channels},
    }
    image.attrs.update({"ome": {"version": version, **attributes}} if version == "0.5" else attributes)


def main(folder: Path) -> None:
    warnings.simplefilter("ignore")
    root = zarr.open_group(folder / "arrays", mode="w")
    add_numbers(root)
    add_strings(root, folder)
    add_image(folder / "image4", "0.4", depth_factor=1)
    add_image(folder / "image5", "0.5", depth_factor=2)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
