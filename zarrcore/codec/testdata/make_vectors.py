#!/usr/bin/env python3
"""Write vectors.jsonl: single chunks that zarr-python encoded, each with the hash of what it decodes them to.

For the codecs that zarr-python lacks, NumPy does the arithmetic.
"""

import base64
import hashlib
import json
import lzma
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numcodecs
import numpy as np
import zarr
from numpy.typing import NDArray

Codec = dict[str, Any]
Vector = dict[str, Any]

RANDOM = np.random.default_rng(1)
WORDS = np.array([["", "a", "βγ"], ["a longer text", '"quoted"\n', "😀"]], dtype=object)


def noise(dtype: str, shape: tuple[int, ...] = (3, 5, 7), scale: float = 100) -> NDArray[Any]:
    return np.asarray(RANDOM.random(shape) * scale).astype(dtype)


def steps(dtype: str, count: int) -> NDArray[Any]:
    """Values that compress well, with near and far repeats."""
    index = np.arange(count)
    return np.asarray(index // 997 * 3 + (index % 9001 < 40) * (index % 9001) ** 2).astype(dtype)


def vector(metadata: dict[str, Any], stored: bytes, values: NDArray[Any]) -> Vector:
    if values.dtype.kind in "OT":
        normal = b"".join((v.encode() if isinstance(v, str) else v) + b"\0" for v in values.ravel())
    else:
        normal = values.astype(values.dtype.newbyteorder("<")).tobytes()
    return {
        **metadata,
        "shape": values.shape,
        "stored": base64.b64encode(stored).decode(),
        "sha256": hashlib.sha256(normal).hexdigest(),
    }


def v2(values: NDArray[Any], *configs: Codec, order: Any = "C") -> Vector:
    codecs = [numcodecs.get_codec(dict(config)) for config in configs]
    data: Any = values.ravel(order)
    for codec in codecs:
        data = codec.encode(data)
    stored = bytes(data)
    for codec in reversed(codecs):
        if codec.codec_id == "lzma" and codec.format == lzma.FORMAT_XZ:
            codec.filters = None  # numcodecs cannot decode xz while it is configured with filters
        data = codec.decode(data)
    flat = data if values.dtype.kind == "O" else np.frombuffer(bytes(data), values.dtype)
    descr = values.dtype.descr if values.dtype.names else values.dtype.str
    return vector({"filters": configs, "dtype": descr, "order": order}, stored, flat.reshape(values.shape, order=order))


def v3(values: NDArray[Any], filters: list[Codec], serializer: Codec, *compressors: Codec, fill: Any = 0) -> Vector:
    store: dict[str, Any] = {}
    array = zarr.create_array(
        store,
        shape=values.shape,
        chunks=values.shape,
        dtype=str if values.dtype.kind == "O" else values.dtype,
        fill_value=fill,
        filters=filters,
        serializer=serializer,
        compressors=compressors,
    )
    array[...] = values
    document = json.loads(store.pop("zarr.json").to_bytes())
    (chunk,) = store.values()
    metadata = {key: document[key] for key in ("codecs", "data_type", "fill_value")}
    return vector(metadata, chunk.to_bytes(), np.asarray(array[...]))


def named(name: str, **configuration: Any) -> Codec:
    return {"name": name, "configuration": configuration}


LITTLE, BIG = named("bytes", endian="little"), named("bytes", endian="big")
GZIP, CRC32C = named("gzip", level=1), {"name": "crc32c"}


def compressors() -> Iterator[Vector]:
    for name in ("zlib", "gzip", "bz2", "lzma", "zstd", "lz4"):
        yield v2(steps("<i4", 3000), {"id": name})
        yield v3(noise("u1"), [], LITTLE, named(f"numcodecs.{name}"))
    yield v2(steps("<i4", 90000), {"id": "zstd", "level": 19})
    yield v2(steps("<i4", 3000), {"id": "zstd", "checksum": True}, {"id": "base64"}, {"id": "zlib"})
    delta, lzma1, lzma2 = {"id": lzma.FILTER_DELTA, "dist": 4}, {"id": lzma.FILTER_LZMA1}, {"id": lzma.FILTER_LZMA2}
    options: list[Codec] = [
        {"format": lzma.FORMAT_ALONE},
        {"format": lzma.FORMAT_XZ, "filters": [delta, lzma2], "check": lzma.CHECK_SHA256},
        {"format": lzma.FORMAT_XZ, "check": lzma.CHECK_CRC32},
        {"format": lzma.FORMAT_RAW, "filters": [delta, lzma2]},
        {"format": lzma.FORMAT_RAW, "filters": [{**lzma1, "lc": 1, "lp": 2, "pb": 1}]},
    ]
    for option in options:
        yield v2(steps("<i4", 3000), {"id": "lzma", **option})


def blosc() -> Iterator[Vector]:
    for cname in ("blosclz", "lz4", "lz4hc", "zlib", "zstd"):
        for shuffle, dtype, count in ((0, "<u2", 20000), (1, ">f4", 37001), (2, "<i8", 9000), (2, "u1", 3001)):
            config = {"id": "blosc", "cname": cname, "shuffle": shuffle, "blocksize": 8192}
            yield v2(steps(dtype, count), config)
    yield v2(noise("<u2", (600,), 256), {"id": "blosc", "cname": "lz4", "shuffle": 1})
    yield v2(noise("<f8"), {"id": "blosc", "clevel": 0})
    yield v2(steps("<U5", 500), {"id": "blosc"})


def checksums() -> Iterator[Vector]:
    for name in ("crc32", "adler32", "crc32c"):
        yield v2(noise("u1"), {"id": name})
        yield v2(noise("u1"), {"id": name, "location": "end"}, {"id": name, "location": "start"})
    for count in (1, 12, 13, 24, 301):
        yield v2(noise("u1", (count,), 256), {"id": "fletcher32"}, {"id": "jenkins_lookup3", "initval": count})
        yield v2(np.full(count, 255, "u1"), {"id": "jenkins_lookup3"}, {"id": "fletcher32"})
    yield v2(np.full(8, 255, "u1"), {"id": "fletcher32"})


def filters() -> Iterator[Vector]:
    special = np.array([0x8000_0000, 0x7FA0_0001, 0xFFC1_2345, 0x7F80_0000, 1], "<u4").view("<f4")
    yield v2(special.astype(">f4"), {"id": "shuffle", "elementsize": 4}, {"id": "zlib"})
    yield v2(special, {"id": "delta", "dtype": "<f4"})
    yield v2(noise(">c8"), order="F")
    yield v2(noise("u1", (3, 5 * 18)).view([("a", ">i2"), ("b", "<f4"), ("c", ">u4", (3,))]), order="F")
    deltas = ["<i4 <i4", ">i8 <i2", "<u2 >u2", "u1 u1", "<f2 <f2", "<f4 <f4", ">f8 <f4", "<f4 <f2", "<f4 <i2"]
    for dtype, astype in map(str.split, deltas):
        yield v2(noise(dtype, (9, 31)), {"id": "delta", "dtype": dtype, "astype": astype}, order="F")
    scalings = ["<f8 u1", "<f4 >i2", "<f4 <u8", "<f4 <f4", "<f8 <f4", "<f4 <f2", "<f2 <i4", "<i4 <u2"]
    for dtype, astype in map(str.split, scalings):
        config = {"id": "fixedscaleoffset", "dtype": dtype, "astype": astype, "scale": 2.3, "offset": -0.7}
        yield v2(noise(dtype), config)
    casts = ["<f8 <f4", ">f4 <f2", "<i8 i1", "<f4 <i8", "<f4 <u8", "<i2 <f4", "<c16 >c8", "<i4 >i4", "b1 <u2"]
    for decoded, encoded in map(str.split, casts):
        values = noise(decoded, scale=1e18 if encoded[1:] in ("i8", "u8") else 100)
        yield v2(values, {"id": "astype", "decode_dtype": decoded, "encode_dtype": encoded})
    yield v2(noise("<f8"), {"id": "quantize", "digits": 1, "dtype": "<f8", "astype": "<f2"})
    yield v2(noise("<f4"), {"id": "bitround", "keepbits": 5})
    yield v2(noise("<f4") > 50, {"id": "packbits"}, {"id": "zlib"}, order="F")
    yield v2(np.array(["βγ", "x", "abc"]), {"id": "categorize", "labels": ["abc", "βγ"], "dtype": "<U3"})
    yield v2(
        noise("<f8"),
        {"id": "fixedscaleoffset", "dtype": "<f8", "astype": "<i4", "scale": 100, "offset": 5},
        {"id": "delta", "dtype": "<i4", "astype": "<i2"},
        {"id": "shuffle", "elementsize": 2},
        {"id": "zstd"},
    )
    yield v3(noise("i4"), [named("numcodecs.delta", dtype="int32", astype="int16")], LITTLE, GZIP)
    yield v3(noise("f4"), [named("numcodecs.fixedscaleoffset", scale=3, offset=1, dtype="<f4", astype="<u2")], LITTLE)
    yield v3(noise("f8"), [named("numcodecs.astype", encode_dtype="float32", decode_dtype="float64")], LITTLE)
    yield v3(noise("f4") > 50, [named("numcodecs.packbits")], LITTLE, fill=False)
    yield v3(noise("f8"), [], BIG, named("numcodecs.shuffle", elementsize=8), named("numcodecs.crc32"))


def value_codecs() -> Iterator[Vector]:
    def made(stored: NDArray[Any], decoded: NDArray[Any], *codecs: Codec) -> Vector:
        metadata = {"codecs": [*codecs, LITTLE], "data_type": decoded.dtype.name, "fill_value": 0}
        return vector(metadata, stored.tobytes(), decoded)

    for dtype in (np.float16, np.float32, np.float64):
        stored = noise(np.dtype(dtype).str)
        yield made(stored, stored / dtype(0.3) + dtype(7.1), named("scale_offset", scale=0.3, offset=7.1))
    whole = noise("i2")
    yield made((whole - 40) * -3, whole, named("scale_offset", scale=-3, offset=40))
    packed = noise("u1", scale=9)
    holes = np.where(packed == 0, np.float32("nan"), packed.astype("f4") / np.float32(2.5))
    cast = named("cast_value", data_type="uint8", scalar_map={"encode": [["NaN", 0]], "decode": [[0, "NaN"]]})
    yield made(packed, holes, named("scale_offset", scale=2.5), cast)
    for source, target in (("f8", "f4"), ("f4", "f2"), ("f2", "f8"), ("u8", "f8"), ("i4", "f2")):
        stored = noise(source, scale=1e19 if source == "u8" else 6e4)
        yield made(stored, stored.astype(target), named("cast_value", data_type=stored.dtype.name))
    stored = noise("f4")
    yield made(stored, np.rint(stored).astype("i4"), named("cast_value", data_type="float32"))


def strings() -> Iterator[Vector]:
    yield v2(WORDS, {"id": "vlen-utf8"})
    yield v2(WORDS, {"id": "vlen-utf8"}, {"id": "blosc"}, order="F")
    yield v2(np.array([b"\xff\0", b"", b"x" * 300000], dtype=object), {"id": "vlen-bytes"}, {"id": "zstd"})
    yield v2(np.array(["ab" * 200000], dtype=object), {"id": "vlen-utf8"}, {"id": "bz2"}, {"id": "crc32"})
    yield v2(WORDS, {"id": "json2"}, {"id": "gzip"})
    yield vector({"filters": [{"id": "json2"}], "dtype": "|O", "order": "C"}, numcodecs.JSON().encode(WORDS), WORDS)


def sharded(shape: list[int], *codecs: Codec, location: str = "end", index: Any = (LITTLE, CRC32C)) -> Codec:
    return named("sharding_indexed", chunk_shape=shape, codecs=codecs, index_codecs=index, index_location=location)


def shards() -> Iterator[Vector]:
    values = noise("u2", (4, 8, 12))
    values[:2, :4] = 7
    rotate, swap = named("transpose", order=[2, 0, 1]), named("transpose", order=[0, 2, 1])
    yield v3(values, [rotate, swap], BIG, GZIP, CRC32C)
    yield v3(values, [], sharded([2, 4, 3], LITTLE), fill=7)
    yield v3(values, [], sharded([2, 4, 3], rotate, BIG, GZIP, location="start", index=[BIG]), fill=7)
    yield v3(values, [], sharded([2, 4, 3], LITTLE, index=[named("transpose", order=[3, 1, 0, 2]), LITTLE]), fill=7)
    yield v3(values, [], sharded([2, 4, 3], LITTLE), GZIP, CRC32C, fill=7)
    yield v3(values, [rotate], sharded([4, 2, 4], swap, sharded([1, 2, 2], BIG, GZIP)), fill=7)
    narrow = named("numcodecs.astype", encode_dtype="uint16", decode_dtype="float32")
    yield v3(values.astype("f4"), [narrow], sharded([2, 4, 3], LITTLE), fill=7)
    words = np.concatenate([WORDS, np.full((2, 3), "none", dtype=object)])
    yield v3(words, [], sharded([2, 1], named("transpose", order=[1, 0]), named("vlen-utf8"), GZIP), fill="none")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with Path(__file__).with_name("vectors.jsonl").open("w") as out:
        for group in (compressors, blosc, checksums, filters, value_codecs, strings, shards):
            for number, made in enumerate(group()):
                print(json.dumps({"name": f"{group.__name__}-{number}", **made}, separators=(",", ":")), file=out)
