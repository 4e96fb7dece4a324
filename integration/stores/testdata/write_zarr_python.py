"""Write arrays of every type, order and codec that zarr-python has, with their answers: write_zarr_python.py ROOT"""

import itertools
import json
import lzma
import sys
import warnings
from pathlib import Path
from typing import Any

import numcodecs
import numpy as np
import zarr
from answers import (
    CHUNK,
    SHAPE,
    WRITTEN,
    Shape,
    expect_files,
    expect_strings,
    expect_values,
    partly_written,
    ramp,
    sample,
    write,
)
from zarr.codecs import BloscCodec, BytesCodec, Crc32cCodec, GzipCodec, ShardingCodec, TransposeCodec, ZstdCodec
from zarr.dtype import VariableLengthBytes

ROOT = Path(sys.argv[1])
SHARD = (6, 4, 12)

FILLS = {
    "b1": True,
    **{f"i{size}": -3 for size in (1, 2, 4, 8)},
    **{f"u{size}": 2 ** (8 * size) - 2 for size in (1, 2, 4, 8)},
    "f2": -0.0,
    "f4": np.nan,
    "f8": -np.inf,
    "c8": complex(np.nan, 1),
    "c16": 0.1 - 2j,
    "M8[ns]": np.datetime64("NaT", "ns"),
    "m8[10s]": np.timedelta64(30, "s"),
    "S3": b"ab",
    "U4": "é",
    "V3": b"\x01\x00\xff",
}

# Each has the v2 id and the configuration of a codec that turns bytes into bytes.
BYTES_CODECS: list[tuple[str, dict[str, Any]]] = [
    *[(name, {}) for name in ("zlib", "gzip", "bz2", "lzma", "zstd", "lz4", "blosc")],
    *[(name, {}) for name in ("crc32", "crc32c", "adler32", "fletcher32")],
    ("jenkins_lookup3", {"initval": 5}),
    ("shuffle", {"elementsize": 4}),
    ("crc32", {"location": "end"}),
    ("zstd", {"checksum": True}),
    ("lzma", {"format": lzma.FORMAT_ALONE}),
    ("lzma", {"format": lzma.FORMAT_RAW, "filters": [{"id": lzma.FILTER_DELTA, "dist": 4}, {"id": lzma.FILTER_LZMA2}]}),
]

# Each has the array's type, then the id and configuration of a codec that turns numbers into numbers.
FILTERS: list[tuple[str, str, dict[str, Any]]] = [
    ("<i4", "delta", {"dtype": "<i4", "astype": "<i2"}),
    ("<f8", "fixedscaleoffset", {"offset": 10, "scale": 4, "dtype": "<f8", "astype": "<i2"}),
    ("<f8", "quantize", {"digits": 2, "dtype": "<f8", "astype": "<f4"}),
    ("<f4", "bitround", {"keepbits": 10}),
    ("<f8", "astype", {"encode_dtype": "<u2", "decode_dtype": "<f8"}),
    ("|b1", "packbits", {}),
]


def create(name: str, values: np.ndarray, **options: Any) -> Any:
    """Create an array in the store."""
    return zarr.create_array(ROOT / "store" / name, shape=values.shape, **({"dtype": values.dtype} | options))


def add(name: str, values: np.ndarray, fill: Any = 0, shard: Shape | None = None, **options: Any) -> None:
    """Write part of an array whose innermost chunks are CHUNK, and record the answers."""
    create(name, values, fill_value=fill, **({"chunks": shard or CHUNK} | options))[WRITTEN] = values[WRITTEN]
    values = partly_written(values, fill)
    expect_files(ROOT, name, values, CHUNK, fill, shard)
    expect_values(ROOT, name, values)


def types() -> None:
    """Every fixed-size type, in both versions and both byte orders."""
    for (code, fill), (mark, endian) in itertools.product(FILLS.items(), [("<", "little"), (">", "big")]):
        values = sample(mark + code)
        if mark == "<" or values.dtype.byteorder == ">":
            add(f"v2_{code}_{endian}", values, fill, zarr_format=2, compressors=None)
            add(f"v3_{code}_{endian}", values, fill, serializer=BytesCodec(endian=endian), compressors=None)
    for version, fields in [
        (2, [("id", ">i2"), ("it's \\ 温度", "<f4"), ("when", ">u8"), ("tag", "S2")]),
        (3, [("id", "<i2"), ("value", "<f8")]),
    ]:
        values = sample(fields)
        add(f"v{version}_record", values, values[4, 6, 10], zarr_format=version)


def strings() -> None:
    """The variable-length types."""
    variants: dict[str, dict[str, Any]] = {
        "v2": {"zarr_format": 2},
        "v2_F": {"zarr_format": 2, "order": "F"},
        "v3": {},
        "v3_sharded": {"shards": SHARD},
    }
    text = sample("U5").astype(object)
    text[0, 0, 0] = 'a "line"\nbreak'
    blobs = np.vectorize(lambda item: b"\xff\0" + item.encode(), otypes=[object])(text)
    for kind, dtype, values, fill in [("text", str, text, "none"), ("blobs", VariableLengthBytes(), blobs, b"?")]:
        for variant, options in variants.items():
            name = f"{variant}_{kind}"
            create(name, values, dtype=dtype, chunks=CHUNK, fill_value=fill, **options)[WRITTEN] = values[WRITTEN]
            expect_strings(ROOT, name, partly_written(values, fill))


def orders_and_keys() -> None:
    """Every order of the axes and every spelling of a key."""
    values = sample("<i2")
    add("v2_F", values, zarr_format=2, order="F")
    add("v2_F_plain", values, zarr_format=2, order="F", compressors=None)
    for order in itertools.permutations(range(3)):
        add("order_" + "".join(map(str, order)), values, filters=[TransposeCodec(order=order)])
    for word, separator in [("dot", "."), ("slash", "/")]:
        for version, name in [(2, "v2"), (3, "v2"), (3, "default")]:
            encoding = {"name": name, "separator": separator}
            add(f"v{version}_keys_{name}_{word}", values, zarr_format=version, chunk_key_encoding=encoding)


def codecs() -> None:
    """Every codec, under its v2 id and its v3 name."""
    values = ramp("<i4")
    for i, (name, configuration) in enumerate(BYTES_CODECS):
        add(f"v2_{name}_{i}", values, zarr_format=2, compressors={"id": name, **configuration})
        add(f"v3_{name}_{i}", values, compressors=[{"name": f"numcodecs.{name}", "configuration": configuration}])
    for dtype, name, configuration in FILTERS:
        numbers = sample(dtype) if dtype == "|b1" else ramp(dtype)
        order = "C" if name == "bitround" else "F"  # numcodecs' bitround scrambles column-major chunks
        add(
            f"v2_{name}",
            numbers,
            zarr_format=2,
            order=order,
            filters=[numcodecs.get_codec({"id": name, **configuration})],
        )
        add(f"v3_{name}", numbers, filters=[{"name": f"numcodecs.{name}", "configuration": configuration}])
    for inner in numcodecs.blosc.list_compressors():
        for shuffle in ("noshuffle", "shuffle", "bitshuffle"):
            add(f"blosc_{inner}_{shuffle}", ramp("<f8"), compressors=[BloscCodec(cname=inner, shuffle=shuffle)])
    add("v3_three_codecs", values, compressors=[ZstdCodec(), GzipCodec(), Crc32cCodec()])
    add("v2_all_filters", values, zarr_format=2, compressors=None, filters=[numcodecs.Shuffle(4), numcodecs.Zlib()])


def shards() -> None:
    """Sharding alone, nested, and with codecs inside and around it."""
    values = sample("<f4")
    inner = [TransposeCodec(order=(2, 0, 1)), BytesCodec(endian="big"), ZstdCodec()]
    nested = [ShardingCodec(chunk_shape=CHUNK, codecs=inner)]
    for name, sharding, after in [
        ("plain", ShardingCodec(chunk_shape=CHUNK), []),
        ("index_first", ShardingCodec(chunk_shape=CHUNK, codecs=inner, index_location="start"), []),
        ("big_index", ShardingCodec(chunk_shape=CHUNK, index_codecs=[BytesCodec(endian="big")]), []),
        ("nested", ShardingCodec(chunk_shape=(6, 4, 6), codecs=nested), []),
        ("compressed", ShardingCodec(chunk_shape=CHUNK), [GzipCodec()]),
    ]:
        add(f"shard_{name}", values, np.nan, SHARD, serializer=sharding, compressors=after)


def extreme_shapes() -> None:
    """No axes, one axis, and no elements."""
    for version, (shape, chunk) in itertools.product((2, 3), [((), ()), ((19,), (10,)), ((3, 0), (2, 1))]):
        name, values = f"v{version}_rank{len(shape)}", sample("<i8", shape)
        create(name, values, chunks=chunk, zarr_format=version, fill_value=9)[...] = values
        expect_files(ROOT, name, values, chunk, 9, None)
        expect_values(ROOT, name, values)


def rectilinear() -> None:
    """A rectilinear grid, put together here because only some releases of zarr-python write one."""
    values, edges = sample("<u2"), [[1, 3, 2], [4, 3], [2, 2, 6, 1]]
    starts = [np.cumsum([0, *axis]) for axis in edges]
    padded = np.pad(values, [(0, axis[-1] - length) for axis, length in zip(starts, SHAPE, strict=True)])
    folder = ROOT / "store" / "rectilinear"
    metadata = create(folder.name, values, chunks=CHUNK, fill_value=9).metadata.to_dict()
    metadata["chunk_grid"] = {"name": "rectilinear", "configuration": {"kind": "inline", "chunk_shapes": edges}}
    write(folder / "zarr.json", json.dumps(metadata).encode())
    for position in np.ndindex(*map(len, edges)):
        chunk = padded[tuple(slice(axis[i], axis[i + 1]) for axis, i in zip(starts, position, strict=True))]
        write(folder.joinpath("c", *map(str, position)), numcodecs.Zstd().encode(chunk.tobytes()))
    expect_files(ROOT, folder.name, values, CHUNK, 9, None)
    expect_values(ROOT, folder.name, values)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in (types, strings, orders_and_keys, codecs, shards, extreme_shapes, rectilinear):
        part()
