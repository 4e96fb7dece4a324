"""Write arrays with tensorstore, small types above all, and their answers: write_tensorstore.py ROOT"""

import itertools
import sys
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import tensorstore as ts
from answers import CHUNK, SHAPE, WRITTEN, Shape, expect_files, expect_values, partly_written, sample

ROOT = Path(sys.argv[1])
SHARD = (6, 4, 12)
BYTES = {"name": "bytes", "configuration": {"endian": "little"}}
SMALL_FLOATS = "bfloat16 float8_e3m4 float8_e4m3fn float8_e4m3fnuz float8_e4m3b11fnuz float8_e5m2 float8_e5m2fnuz"


def store(name: str, values: np.ndarray, driver: str, metadata: dict[str, Any]) -> None:
    """Write part of an array."""
    kvstore = {"driver": "file", "path": str(ROOT / "store" / name)}
    spec = {"driver": driver, "kvstore": kvstore, "metadata": {"shape": SHAPE, **metadata}}
    array = ts.open(spec, create=True, context=ts.Context({"file_io_sync": False})).result()
    array[WRITTEN] = values[WRITTEN]


def store_v3(name: str, values: np.ndarray, fill: Any, codecs: list[Any], chunk: Shape = CHUNK) -> None:
    """Write part of a v3 array."""
    grid = {"name": "regular", "configuration": {"chunk_shape": chunk}}
    store(
        name,
        values,
        "zarr3",
        {"data_type": values.dtype.name, "fill_value": fill, "chunk_grid": grid, "codecs": codecs},
    )


def expect(name: str, values: np.ndarray, fill: Any, shard: Shape | None = None, widened: Any = None) -> None:
    """Record the answers for a partly written array."""
    values = partly_written(values, fill)
    expect_files(ROOT, name, values, CHUNK, fill, shard)
    expect_values(ROOT, name, values.astype(widened or values.dtype))


def small_types() -> None:
    """Types that NumPy lacks, which data.npy widens."""
    for name in SMALL_FLOATS.split():
        values = sample(getattr(ml_dtypes, name)).copy()
        values[np.isnan(values)] = 0  # casts in NumPy do not keep their payloads
        store(f"v2_{name}", values, "zarr", {"dtype": name, "fill_value": 1.5, "chunks": CHUNK})
        expect(f"v2_{name}", values, 1.5, widened="float32")
        store_v3(f"v3_{name}", values, 1.5, [BYTES])
        expect(f"v3_{name}", values, 1.5, widened="float32")
    values = (sample("int8") >> 4).astype(ml_dtypes.int4)
    store_v3("v3_int4", values, -3, [BYTES])
    expect_values(ROOT, "v3_int4", partly_written(values, -3).astype("int8"))


def v2_codecs() -> None:
    """The compressors of tensorstore's v2 driver, on big-endian column-major chunks."""
    values = sample("int32") >> 24
    for compressor in [{"id": name} for name in ("zlib", "bz2", "zstd")] + [{"id": "blosc", "cname": "snappy"}]:
        metadata = {"dtype": ">i4", "order": "F", "fill_value": 5, "chunks": CHUNK, "compressor": compressor}
        store(f"v2_{compressor['id']}", values, "zarr", metadata)
        expect(f"v2_{compressor['id']}", values, 5)


def sharding(chunk: Shape, codecs: list[Any]) -> dict[str, Any]:
    """The sharding codec with its default index."""
    return {"name": "sharding_indexed", "configuration": {"chunk_shape": chunk, "codecs": codecs}}


def shards() -> None:
    """Transposed and nested shards, whose fill value is a signalling NaN."""
    values, pattern = sample("float32"), "0x7f800002"
    fill = np.uint32(int(pattern, 16)).view("float32")
    chains = {"nested": [sharding((6, 4, 6), [sharding(CHUNK, [BYTES, {"name": "gzip"}])])]}
    for order in itertools.permutations(range(3)):
        transpose, digits = {"name": "transpose", "configuration": {"order": order}}, "".join(map(str, order))
        chains[f"inside_{digits}"] = [sharding(CHUNK, [transpose, BYTES, {"name": "zstd"}])]
        # For the two cyclic orders, tensorstore itself fails.
        if all(order[order[axis]] == axis for axis in order):
            chains[f"before_{digits}"] = [transpose, sharding(tuple(CHUNK[axis] for axis in order), [BYTES])]
    for name, codecs in chains.items():
        store_v3(f"shard_{name}", values, pattern, codecs, SHARD)
        expect(f"shard_{name}", values, fill, SHARD)


if __name__ == "__main__":
    small_types()
    v2_codecs()
    shards()
