"""Write a small and a large array for one codec or type: codec_stores.py PATH NAME SEED SCALE

PATH/small has 16 Ki elements, and PATH/large 16 Mi times SCALE (a sixteenth of that if they are strings).
Beside each, a JSON file has the name, size and CRC-32 of the file of its values. For a lossy codec it has a tolerance
instead, and a .raw file has the values that its own library decodes.
"""

import base64
import json
import sys
import warnings
import zlib
from importlib import import_module
from pathlib import Path
from typing import Any

import imagecodecs.numcodecs
import ml_dtypes
import numcodecs
import numpy as np
import zarr
from numcodecs import Blosc
from zarr.codecs import BytesCodec, Crc32cCodec, TransposeCodec

WIDTH, CHUNK_ROWS = 1024, 256
BYTES = {"name": "bytes", "configuration": {"endian": "little"}}


def v2(compressor: Any = None, filters: Any = None) -> dict[str, Any]:
    return {"zarr_format": 2, "compressors": compressor, "filters": filters and [filters]}


def extension(name: str, **configuration: Any) -> dict[str, Any]:
    return {"name": name, "configuration": configuration}


# What zarr-python writes. name: (dtype, options of zarr.create_array)
WRITTEN: dict[str, tuple[Any, dict[str, Any]]] = {
    "codec-none": ("f4", {"compressors": None}),
    "codec-big-endian": ("f4", {"compressors": None, "serializer": BytesCodec(endian="big")}),
    "codec-transpose": ("f4", {"compressors": None, "filters": TransposeCodec(order=(1, 0))}),
    "codec-crc32c": ("f4", {"compressors": Crc32cCodec()}),
    "codec-sharding": ("f4", {"compressors": None, "shards": (CHUNK_ROWS, WIDTH), "chunks": (64, 64)}),
    **{f"codec-{c}": ("f4", v2(numcodecs.get_codec({"id": c}))) for c in ("gzip", "zlib", "zstd", "lz4", "bz2")},
    "codec-lzma": ("f4", v2(numcodecs.LZMA(preset=1))),
    **{f"codec-blosc-{c}": ("f4", v2(Blosc(c))) for c in ("blosclz", "lz4", "lz4hc", "zlib", "zstd")},
    "codec-blosc-bitshuffle": ("f4", v2(Blosc("lz4", shuffle=Blosc.BITSHUFFLE))),
    **{
        f"codec-{c}": ("f4", v2(numcodecs.get_codec({"id": c})))
        for c in ("shuffle", "crc32", "adler32", "fletcher32", "jenkins_lookup3")
    },
    "codec-delta": ("i4", v2(filters=numcodecs.Delta("<i4"))),
    "codec-fixedscaleoffset": ("f4", v2(filters=numcodecs.FixedScaleOffset(50, 100, "<f4", "<i2"))),
    "codec-quantize": ("f4", v2(filters=numcodecs.Quantize(1, "<f4"))),
    "codec-bitround": ("f4", v2(filters=numcodecs.BitRound(10))),
    "codec-astype": ("f8", v2(filters=numcodecs.AsType("<f4", "<f8"))),
    "codec-packbits": ("?", v2(filters=numcodecs.PackBits())),
    # Types are stored big-endian where they can be, since the swap is what differs between them.
    **{
        f"type-{np.dtype(t).name}": (f">{t}", v2())
        for t in ("b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16")
    },
    "type-datetime": (">M8[s]", v2()),
    "type-timedelta": (">m8[s]", v2()),
    "type-fixed-bytes": ("S6", v2()),
    "type-fixed-string": (">U3", v2()),
}

# What is written by hand. name: (data type, codecs, values from integers, stored bytes from values)
Handmade = tuple[Any, list[Any], Any, Any]
HANDMADE: dict[str, Handmade] = {
    "codec-packbits-v3": ("bool", [extension("packbits")], "?", lambda v: np.packbits(v, bitorder="little")),
    "codec-scale_offset": (
        "float32",
        [extension("scale_offset", offset=8, scale=4), BYTES],
        "f4",
        lambda v: (v - 8) * 4,
    ),
    "codec-cast_value": (
        "float32",
        [extension("cast_value", data_type="int16"), BYTES],
        "f4",
        lambda v: v.astype("i2"),
    ),
    "codec-reshape": ("float32", [extension("reshape", shape=[-1]), BYTES], "f4", np.ravel),
    "type-bfloat16": ("bfloat16", [BYTES], ml_dtypes.bfloat16, np.ravel),
    "type-float8_e4m3fn": ("float8_e4m3fn", [BYTES], ml_dtypes.float8_e4m3fn, np.ravel),
    "type-int4": ("int4", [BYTES], "i1", np.ravel),
    "type-raw": ("r32", [BYTES], "u4", np.ravel),
}

# What numcodecs encodes for a v2 array. name: (dtype in the metadata, the filter)
RECORD = [("a", ">i4"), ("b", "<f8"), ("c", ">u2")]
ENCODED: dict[str, tuple[Any, Any]] = {
    "type-record": (RECORD, None),
    "type-string": ("|O", numcodecs.VLenUTF8()),
    "type-bytes": ("|O", numcodecs.VLenBytes()),
    "codec-json2": ("|O", numcodecs.JSON()),
}

# What imagecodecs encodes for a v2 array. name: (dtype, its codecs in encoding order)
IMAGECODECS: dict[str, tuple[str, list[str]]] = {
    "codec-blosc2": ("<f4", ["blosc2"]),
    "codec-imagecodecs_lz4": ("<f4", ["lz4"]),
    "codec-lzw": ("<f4", ["lzw"]),
    "codec-lzw-horizontal": ("<u2", ["delta", "lzw"]),
    "codec-lzw-floatpred": ("<f4", ["floatpred", "lzw"]),
    "codec-packbits-tiff": ("|u1", ["packbits"]),
    "codec-png": ("|u1", ["png"]),
    "codec-jpeg": ("|u1", ["jpeg"]),
}

# conda-forge has no pcodec, so one chunk from its writer is kept beside this script and repeated. zstd is given the
# same chunks, for comparison.
REPEATED, REPEATED_ROWS = ("codec-pcodec", "codec-zstd-repeated"), 64


def field(rows: int, seed: int) -> Any:
    """Smooth values from about 0 to 100, with noise."""
    y, x = np.ogrid[:rows, :WIDTH]
    noise = np.random.default_rng(seed).standard_normal((rows, WIDTH), "f4")
    return np.round((50 + 20 * np.sin(y / 37) + 20 * np.sin(x / 60) + noise) * 32) / 32


def write_with_zarr(path: Path, name: str, values: Any) -> bytes:
    dtype, options = WRITTEN[name]
    kind = np.dtype(dtype).kind
    values = values > 50 if kind == "b" else values.astype("i8") if kind in "MmSU" else values
    options = {"chunks": (min(CHUNK_ROWS, len(values)), WIDTH)} | options
    array = zarr.create_array(path, data=values.astype(dtype), **options)
    return np.ascontiguousarray(array[...], array.dtype.newbyteorder("<")).tobytes()


def write_chunks(path: Path, key: str, values: Any, encode: Any) -> None:
    for i, start in enumerate(range(0, len(values), CHUNK_ROWS)):
        (path / key.format(i)).write_bytes(bytes(encode(values[start : start + CHUNK_ROWS])))


def write_v3(path: Path, name: str, values: Any) -> bytes:
    data_type, codecs, dtype, encode = HANDMADE[name]
    values = (values.astype("i2") % (2 if dtype == "?" else 8)).astype(dtype)
    document = {
        "zarr_format": 3,
        "node_type": "array",
        "shape": values.shape,
        "data_type": data_type,
        "chunk_grid": extension("regular", chunk_shape=[min(CHUNK_ROWS, len(values)), WIDTH]),
        "chunk_key_encoding": extension("default", separator="."),
        "fill_value": {"bool": False, "r32": [0] * 4}.get(data_type, 0),
        "codecs": codecs,
    }
    (path / "zarr.json").write_text(json.dumps(document))
    write_chunks(path, "c.{}.0", values, lambda chunk: encode(chunk).tobytes())
    return values.tobytes()


def write_v2(path: Path, name: str, values: Any) -> bytes:
    dtype, codec = ENCODED[name]
    document = {"zarr_format": 2, "shape": values.shape, "chunks": [min(CHUNK_ROWS, len(values)), WIDTH], "order": "C"}
    codecs = {"dtype": dtype, "fill_value": None, "compressor": None, "filters": codec and [codec.get_config()]}
    (path / ".zarray").write_text(json.dumps(document | codecs))
    if codec is None:
        records = values.astype(dtype)
        write_chunks(path, "{}.0", records, np.ndarray.tobytes)
        return records.astype(records.dtype.newbyteorder("<")).tobytes()
    texts = shown = [f"sample {value}" for value in values.flat]
    items: list[Any] = texts
    if name == "type-bytes":
        items = [text.encode() for text in texts]
        shown = [base64.b64encode(item).decode() for item in items]
    write_chunks(path, "{}.0", np.array(items, object).reshape(values.shape), codec.encode)
    return "".join(f'"{text}"\n' for text in shown).encode()


def write_zarray(path: Path, values: Any, chunk_rows: int, configs: list[dict[str, Any]]) -> None:
    document = {"zarr_format": 2, "shape": values.shape, "chunks": [chunk_rows, WIDTH], "dtype": values.dtype.str}
    codecs = {"order": "C", "fill_value": None, "filters": configs[:-1] or None, "compressor": configs[-1]}
    (path / ".zarray").write_text(json.dumps(document | codecs))


def write_with_imagecodecs(path: Path, name: str, values: Any) -> bytes:
    imagecodecs.numcodecs.register_codecs(verbose=False)
    dtype, names = IMAGECODECS[name]
    values, rows = values.astype(dtype), min(CHUNK_ROWS, len(values))
    configs: list[dict[str, Any]] = [{"id": f"imagecodecs_{each}"} for each in names]
    for predictor in configs[:-1]:
        predictor.update(shape=[rows, WIDTH], dtype=dtype)
    codecs = [numcodecs.get_codec(dict(config)) for config in configs]

    def encode(chunk: Any) -> Any:
        stored = chunk
        for codec in codecs:
            stored = codec.encode(stored)
        if name == "codec-jpeg":
            chunk[...] = codecs[0].decode(stored)
        return stored

    write_zarray(path, values, rows, configs)
    write_chunks(path, "{}.0", values, encode)
    return values.tobytes()


def write_repeated(path: Path, name: str, values: Any) -> bytes:
    chunk, kept = field(REPEATED_ROWS, 0).astype("<f4"), Path(__file__).with_name("field.pco")
    if name == "codec-pcodec" and not kept.exists():
        pcodec = import_module("pcodec")
        kept.write_bytes(pcodec.standalone.simple_compress(chunk.ravel(), pcodec.ChunkConfig()))
    stored = kept.read_bytes() if name == "codec-pcodec" else numcodecs.Zstd().encode(chunk)
    values = np.resize(chunk, values.shape)
    write_zarray(path, values, REPEATED_ROWS, [{"id": name.split("-")[1]}])
    for i, _ in enumerate(range(0, len(values), REPEATED_ROWS)):
        (path / f"{i}.0").write_bytes(stored)
    return values.tobytes()


def main(folder: Path, name: str, seed: int, scale: float) -> None:
    strings = name in ENCODED and ENCODED[name][1] is not None
    chunks = max(1, round((4 if strings else 64) * scale))
    writers: dict[Any, Any] = {
        write_with_zarr: WRITTEN,
        write_v3: HANDMADE,
        write_v2: ENCODED,
        write_with_imagecodecs: IMAGECODECS,
        write_repeated: REPEATED,
    }
    (write,) = (writer for writer, names in writers.items() if name in names)
    for size, rows in ("small", 16), ("large", chunks * CHUNK_ROWS):
        (folder / size).mkdir(parents=True)
        content = write(folder / size, name, field(rows, seed))
        want = {"File": "data.jsonl" if strings else "data.raw", "Size": len(content), "Checksum": zlib.crc32(content)}
        if name == "codec-jpeg":
            (folder / f"{size}.raw").write_bytes(content)
            want["Tolerance"] = 1
        (folder / f"{size}.json").write_text(json.dumps(want))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), float(sys.argv[4]))
