"""Write one benchmark store with zarr-python: workloads.py PATH NAME SEED SCALE

The store holds one array, `data`; each of the first six is about 1 GB times SCALE. A seed other than 0
changes the values and shifts the shapes, which gives inputs that nothing has been tuned to.
"""

import sys
import warnings
from typing import Any

import numcodecs
import numpy as np
import zarr
from zarr.codecs import BloscCodec, GzipCodec, ZstdCodec

# name: (kind of values, dtype, shape, options of zarr.create_array)
WORKLOADS: dict[str, tuple[str, str, tuple[int, ...], dict[str, Any]]] = {
    # Reanalysis fields, one map a chunk, with zarr-python 2's default compressor.
    "maps": (
        "field",
        "f4",
        (256, 721, 1440),
        dict(zarr_format=2, chunks=(1, 721, 1440), compressors=numcodecs.Blosc("lz4", 5, numcodecs.Blosc.SHUFFLE)),
    ),
    # The same fields chunked for time series, with zarr-python 3's default compressor.
    "series": ("field", "f4", (256, 721, 1440), dict(chunks=(64, 100, 100), compressors=ZstdCodec(level=0))),
    # A microscopy volume in shards of small chunks.
    "volume": (
        "counts",
        "u2",
        (512, 1000, 1000),
        dict(
            shards=(256, 256, 256),
            chunks=(32, 32, 32),
            compressors=BloscCodec(cname="zstd", clevel=3, shuffle="bitshuffle"),
        ),
    ),
    # A label volume: long runs, so the copy out of the chunks is the cost.
    "labels": (
        "labels",
        "u4",
        (256, 1000, 1000),
        dict(shards=(128, 512, 512), chunks=(64, 64, 64), compressors=GzipCodec(level=5)),
    ),
    # A column-major, big-endian matrix: every element moves and is swapped.
    "fortran": (
        "field",
        ">f8",
        (11000, 12000),
        dict(zarr_format=2, chunks=(1000, 1000), order="F", compressors=numcodecs.Zlib(1)),
    ),
    # No compression: the cost of the filesystem itself.
    "plain": ("counts", "u2", (512, 1000, 1000), dict(chunks=(64, 250, 250), compressors=None)),
    # A colour slide as bioformats2raw writes it, with a chunk for each colour, and one whose chunks hold whole pixels.
    "slide": ("stain", "u1", (3, 18000, 18500), dict(chunks=(1, 1024, 1024), compressors=BloscCodec(cname="lz4"))),
    "photo": ("stain", "u1", (18000, 18500, 3), dict(chunks=(512, 512, 3), compressors=ZstdCodec(level=0))),
    # A volume stored as x, y, z, which the image formats transpose.
    "xyz": ("counts", "u2", (512, 1000, 1000), dict(chunks=(64, 64, 64), compressors=BloscCodec(cname="zstd"))),
    # 1 MB at any scale: the fixed costs.
    "tiny": ("field", "f4", (4, 100, 625), dict(chunks=(1, 100, 625))),
    # A file for every 4 KiB: the cost of a chunk.
    "small-chunks": ("counts", "u2", (64, 1000, 1000), dict(chunks=(2, 32, 32))),
    # Four chunks of 256 MB, which cannot be decoded in parts.
    "huge-chunks": ("field", "f4", (256, 1000, 1000), dict(chunks=(64, 1000, 1000))),
}
DIMENSIONS = {"slide": "cyx", "photo": "yxc", "xyz": "xyz"}


def slab(kind: str, start: int, shape: tuple[int, ...], rng: np.random.Generator) -> Any:
    """Values for `shape[0]` indices of the first axis, beginning at `start`."""
    axes = np.ogrid[tuple(slice(n) for n in shape)]
    axes = [axes[0] + start, *axes[1:]]
    if kind == "labels":
        return sum((a + 9 * np.sin(axes[-1] / 31)).astype("u4") // 45 * 7919**i for i, a in enumerate(axes))
    smooth = sum(np.sin(a.astype("f4") / (37 + 23 * i)) for i, a in enumerate(axes))
    noise = rng.standard_normal(shape, dtype="f4")
    if kind == "stain":
        return 150 + 25 * smooth + 2 * noise
    if kind == "counts":
        return 400 + 100 * smooth + 6 * noise
    return np.round((280 + 12 * smooth + 0.05 * noise) * 128) / 128


def write(path: str, name: str, seed: int, scale: float) -> None:
    kind, dtype, shape, options = WORKLOADS[name]
    rng = np.random.default_rng(seed)
    dims = list(DIMENSIONS.get(name, "zyx"))[-len(shape) :]
    if name != "tiny":
        scaled = int(dims[0] == "c")
        shape = tuple(max(1, round(n * scale)) if axis == scaled else n for axis, n in enumerate(shape))
    if seed:
        shape = tuple(max(1, n - int(rng.integers(0, n // 10 + 1))) for n in shape)
    version = options.pop("zarr_format", 3)
    naming = {"dimension_names": dims} if version == 3 else {"attributes": {"_ARRAY_DIMENSIONS": dims}}
    root = zarr.open_group(path, mode="w", zarr_format=version)
    array = root.create_array("data", shape=shape, dtype=dtype, fill_value=0, **naming, **options)
    if name == "slide":
        colours = [{"color": colour} for colour in ("FF0000", "00FF00", "0000FF")]
        root.attrs.update(multiscales=[{"axes": dims, "datasets": [{"path": "data"}]}], omero={"channels": colours})
    step = options.get("shards", options["chunks"])[0]
    for start in range(0, shape[0], step):
        stop = min(start + step, shape[0])
        array[start:stop] = slab(kind, start, (stop - start, *shape[1:]), rng).astype(dtype)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    write(sys.argv[1], sys.argv[2], int(sys.argv[3]), float(sys.argv[4]))
