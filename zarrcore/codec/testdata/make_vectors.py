#!/usr/bin/env python3
"""Write vectors.jsonl: single chunks that zarr-python encoded, each with the hash of what it decodes them to.

    make_vectors.py [GROUP...]

Only the vectors of the groups named, by default all, are written again. The groups blosc2, pcodec and pcodec_defaults
import the packages of those names, which the tests' environment lacks. For the codecs that zarr-python lacks, NumPy
does the arithmetic.
"""

import base64
import hashlib
import io
import json
import lzma
import sys
import warnings
from collections.abc import Iterator
from importlib import import_module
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


def encoded_v2(values: NDArray[Any], stored: bytes, config: Codec) -> Vector:
    """A chunk that a library made directly, and that must decode to what went in."""
    return vector({"filters": [config], "dtype": values.dtype.str, "order": "C"}, stored, values)


def encoded_v3(values: NDArray[Any], stored: bytes, *codecs: Codec) -> Vector:
    return vector({"codecs": codecs, "data_type": values.dtype.name, "fill_value": 0}, stored, values)


def blosc2() -> Iterator[Vector]:
    library = import_module("blosc2")
    kinds, config = library.Filter, {"id": "blosc2"}
    pipelines = [
        ([kinds.SHUFFLE], [0]),
        ([kinds.BITSHUFFLE], [0]),
        ([kinds.NOFILTER], [0]),
        ([kinds.DELTA, kinds.SHUFFLE], [0, 0]),
        ([kinds.SHUFFLE, kinds.BYTEDELTA], [0, 4]),
        ([kinds.SHUFFLE], [2]),
        ([kinds.SHUFFLE, kinds.BITSHUFFLE, kinds.SHUFFLE], [0, 0, 0]),
    ]
    names, dtypes = ["BLOSCLZ", "LZ4", "LZ4HC", "ZLIB", "ZSTD"], ["<i4", ">u2", "<f8", "u1", "S3", "S24"]
    for i in range(2 * len(pipelines)):
        values = steps(dtypes[i % len(dtypes)], 9003)
        chosen, settings = pipelines[i % len(pipelines)]
        stored = library.compress2(
            values.view("u1").copy(),  # some pipelines write into their input
            codec=library.Codec[names[i % len(names)]],
            typesize=values.itemsize,
            blocksize=6000,
            filters=list(chosen),
            filters_meta=list(settings),
            splitmode=library.SplitMode.NEVER_SPLIT if i % 3 == 0 else library.SplitMode.ALWAYS_SPLIT,
            nthreads=1,
        )
        yield encoded_v2(values, stored, config)
    # Runs of one byte, a chunk too short to compress, and noise.
    for values in np.arange(600, dtype="<u4") + 0x7F000000, np.arange(3, dtype="<i2"), noise("u1", (300,), 256):
        stored = library.compress(values, typesize=values.itemsize)
        yield encoded_v3(values, stored, LITTLE, named("numcodecs.blosc2"))
    for dtype, value in ("<i2", 0), ("<f4", np.nan), ("<f8", np.nan), ("<f4", 2.5):
        values = np.full(500, value, dtype)
        holder = library.SChunk(chunksize=values.nbytes, cparams={"typesize": values.itemsize})
        special = library.SpecialValue["ZERO" if value == 0 else "NAN" if np.isnan(value) else "VALUE"]
        holder.fill_special(values.size, special, values[0].tobytes() if value > 0 else None)
        yield encoded_v2(values, holder.get_chunk(0), {"id": "imagecodecs_blosc2"})
    values = steps("<f4", 5000)
    truncating = {"filters": [kinds.TRUNC_PREC, kinds.SHUFFLE], "filters_meta": [5, 0]}
    stored = library.compress2(values, typesize=4, **truncating)
    yield encoded_v2(np.frombuffer(library.decompress2(stored), "<f4"), stored, config)


def waves(dtype: str, count: int, unit: float = 1) -> NDArray[Any]:
    """Multiples of a unit on both sides of zero, among which a few are any bits at all, or are not finite."""
    multiples = np.rint(60 * np.sin(np.arange(count) / 25) + RANDOM.normal(size=count)).astype("i8")
    values = np.asarray(multiples * unit).astype(dtype)
    values[50::97] = np.frombuffer(RANDOM.bytes(values[50::97].nbytes), dtype)
    if values.dtype.kind == "f" and count > 9:
        values[4:9] = np.nan, -np.nan, np.inf, -np.inf, -0.0
    return values


def pcodec() -> Iterator[Vector]:
    library = import_module("pcodec")
    modes, deltas = library.ModeSpec, library.DeltaSpec

    def compress(values: NDArray[Any], **settings: Any) -> Any:
        return library.standalone.simple_compress(values, library.ChunkConfig(enable_8_bit=True, **settings))

    def made(values: NDArray[Any], **settings: Any) -> Vector:
        return encoded_v2(values, compress(values, **settings), {"id": "pcodec"})

    for dtype in ("u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"):
        yield made(waves(dtype, 515), mode_spec=modes.classic(), delta_spec=deltas.no_op())
        yield made(waves(dtype, 258), mode_spec=modes.try_dict())
        if dtype[0] == "f":
            yield made(waves(dtype, 700, 0.1), mode_spec=modes.try_float_mult(0.1))
            yield made(waves(dtype, 300, 0.25), mode_spec=modes.try_float_quant(4))
        else:
            yield made(waves(dtype, 300, 3), mode_spec=modes.try_int_mult(3))
        if dtype[1] != "8":
            yield made(waves(dtype, 600), mode_spec=modes.classic(), delta_spec=deltas.try_conv1(2 + int(dtype[1])))
    for order, count in (1, 513), (2, 257), (7, 1000), (5, 3):
        yield made(waves("i4", count), delta_spec=deltas.try_consecutive(order))
    for dtype, period, count in ("u8", 90, 2000), ("f4", 7, 70000), ("i2", 1, 2):
        yield made(np.resize(waves(dtype, period), count), delta_spec=deltas.try_lookback())
    yield made(np.frombuffer(RANDOM.bytes(8 * 700), "u8"))
    yield made(np.full(100000, 273.15))
    yield made(waves("f4", 3000, 0.01), compression_level=12, paging_spec=library.PagingSpec.equal_pages_up_to(700))
    values = waves("f4", 600, 0.5)
    yield encoded_v3(values.reshape(20, 30), compress(values), named("numcodecs.pcodec", level=8))


def pcodec_defaults() -> Iterator[Vector]:
    """The names have the format's version, so that runs with several releases of pcodec add up."""
    library = import_module("pcodec")
    for dtype, unit in ("i4", 1), ("i8", 1000), ("f4", 0.25), ("f8", 0.01):
        values = waves(dtype, 600, unit)
        stored = library.standalone.simple_compress(values, library.ChunkConfig())
        hint = 5 if stored[4] < 3 else 6  # the version follows a hint of the count, which has its own length first
        version = stored[hint + (stored[hint] % 64 + 14) // 8]
        yield {"name": f"pcodec_format{version}-{dtype}", **encoded_v2(values, stored, {"id": "pcodec"})}


def tiff() -> Iterator[Vector]:
    library = import_module("imagecodecs")
    import_module("imagecodecs.numcodecs").register_codecs(verbose=False)
    import_module("imagecodecs.zarr").register_codecs(verbose=False)
    lzw, packbits = {"id": "imagecodecs_lzw"}, {"id": "imagecodecs_packbits"}
    # The table fills and is cleared, and strings are used as soon as they are made.
    for values in noise("u1", (9000,), 40), np.full(40000, 7, "u1"), steps(">i2", 3000):
        yield v2(values, lzw)
        stored = library.lzw_encode(values)
        while library.lzw_decode(stored[:-1]) == values.tobytes():
            stored = stored[:-1]
        yield encoded_v2(values, stored, lzw)
    yield v2(steps("u1", 3000), packbits)
    yield v2(noise("u1", (500,), 2), packbits)
    for header in False, True:
        yield v2(steps("<i4", 3000), {"id": "imagecodecs_lz4", "header": header})
    # The size of what this block holds is not known beforehand.
    yield v2(np.full(300000, 7, "u1"), {"id": "imagecodecs_packbits"}, {"id": "base64"}, {"id": "imagecodecs_lz4"})
    cases = ["delta u1 -2", "delta >i2 -1", "delta <u4 0", "delta >f8 -2", "floatpred <f2 -1", "floatpred >f4 -2"]
    for kind, dtype, axis in map(str.split, [*cases, "floatpred <f8 -1"]):
        values, name = noise(dtype, (5, 37, 3)), f"imagecodecs_{kind}"
        settings = {"axis": int(axis), "dist": 1}
        config = {"id": name, "dtype": dtype, "shape": values.shape, **settings}
        stored = library.lzw_encode(numcodecs.get_codec(dict(config)).encode(values))
        yield vector({"filters": [config, lzw], "dtype": dtype, "order": "C"}, stored, values)
        native, codec = values.astype(values.dtype.newbyteorder("=")), named(name, **settings)
        if kind == "delta":
            yield v3(native, [codec], BIG, named("imagecodecs_packbits"))
        else:
            yield v3(native, [], codec, named("imagecodecs_lzw"))
    yield v3(noise("f4", (4, 16)), [], named("imagecodecs_floatpred", dist=2))
    yield v3(noise("u2", (4, 16)), [named("imagecodecs_delta")], sharded([2, 4], LITTLE))
    # Tiles of big-endian files, under the codecs that virtual-tiff lists for them.
    values = noise("u2", (5, 7, 3), 60000)
    stored = library.delta_encode(values, axis=-2).astype(">u2").tobytes()
    interleaved = named("transpose", order=[0, 2, 1]), named("ChunkyCodec", endian="big")
    yield encoded_v3(values.transpose(2, 0, 1), stored, named("HorizontalDeltaCodec"), *interleaved)
    values = noise("f4", (5, 7))
    stored = library.floatpred_encode(values.astype(">f4")).tobytes()
    yield encoded_v3(values, stored, named("imagecodecs_floatpred", dtype="<f4", shape=[5, 7]), BIG)


def picture(height: int = 27, width: int = 37, channels: int = 3) -> NDArray[Any]:
    """Patches of strong colours, at whose edges it matters how chroma is interpolated."""
    patches = noise("u1", (height, width, channels), 256)
    return np.ascontiguousarray(patches.repeat(5, 0).repeat(7, 1)[:height, :width]).squeeze()


def saved_by_pillow(image: Any, kind: str, **settings: Any) -> bytes:
    image.save(file := io.BytesIO(), kind, **settings)
    return file.getvalue()


def png() -> Iterator[Vector]:
    library, pillow, config = import_module("imagecodecs"), import_module("PIL.Image"), {"id": "imagecodecs_png"}
    for channels in 1, 2, 3, 4:
        values = picture(channels=channels)
        yield encoded_v2(values, library.png_encode(values), config)
        values = values * np.uint16(251)
        yield encoded_v3(values[None], library.png_encode(values), named("imagecodecs_png"))
    colour = pillow.fromarray(picture())
    for mode, settings in ("P", {}), ("P", {"transparency": 0}), ("L", {"transparency": 90}), ("1", {}):
        stored = saved_by_pillow(colour.convert(mode), "PNG", **settings)
        yield encoded_v2(library.png_decode(stored), stored, config)


def jpeg() -> Iterator[Vector]:
    """Decoders of JPEG round differently, so these carry libjpeg's values and a tolerance."""
    library, tifffile = import_module("imagecodecs"), import_module("tifffile")
    import_module("imagecodecs.numcodecs").register_codecs(verbose=False)

    def made(stored: bytes, tolerance: int, **settings: Any) -> Vector:
        config = {"id": "imagecodecs_jpeg", **settings}
        values = numcodecs.get_codec(dict(config)).decode(stored)
        near = base64.b64encode(values.tobytes()).decode()
        return {**encoded_v2(values, stored, config), "near": near, "tolerance": tolerance}

    yield made(library.jpeg8_encode(picture(channels=1)), 1)
    yield made(library.jpeg8_encode(picture(channels=1)), 1, colorspace_data=2)
    for subsampling in "444", "422", "420", "440", "411":
        yield made(library.jpeg8_encode(picture(), subsampling=subsampling), 3)
    stored = library.jpeg8_encode(picture(16, 32), subsampling="420")
    yield made(stored, 1, colorspace_data="YCbCr")
    yield made(stored, 1, colorspace_data="GRAYSCALE")
    scan = stored.index(b"\xff\xda") + 14
    yield made(stored[scan:-2], 3, header=base64.b64encode(stored[:scan]).decode())
    yield made(library.jpeg8_encode(picture(27, 4), subsampling="420"), 3)
    yield made(library.jpeg8_encode(picture(channels=4), colorspace="CMYK", outcolorspace="CMYK"), 1)
    stored = library.jpeg8_encode(picture(), colorspace="RGB", outcolorspace="RGB")
    yield made(stored, 1)
    # Aperio's tiles hold RGB without saying so.
    yield made(library.jpeg8_encode(picture(), subsampling="444"), 1, colorspace_jpeg=2, colorspace_data=2)
    image = import_module("PIL.Image").fromarray(picture(24, 32))
    yield made(saved_by_pillow(image, "JPEG", progressive=True), 3)
    yield made(saved_by_pillow(image, "JPEG", restart_marker_blocks=1), 3)
    content = saved_by_pillow(image, "TIFF", compression="jpeg")  # by libtiff, which keeps the tables apart
    page = tifffile.TiffFile(io.BytesIO(content)).pages[0]
    strip = content[page.dataoffsets[0] :][: page.databytecounts[0]]
    yield made(strip, 1, tables=base64.b64encode(page.jpegtables).decode(), colorspace_jpeg=2, colorspace_data=2)


def main(chosen: list[str]) -> None:
    groups = [compressors, blosc, checksums, filters, value_codecs, strings, shards]
    groups += [blosc2, pcodec, pcodec_defaults, tiff, png, jpeg]
    path = Path(__file__).with_name("vectors.jsonl")
    lines = {json.loads(line)["name"]: line for line in path.read_text().splitlines()}
    for name in chosen or [group.__name__ for group in groups]:
        (group,) = (group for group in groups if group.__name__ == name)
        lines = {key: line for key, line in lines.items() if not key.startswith(f"{name}-")}
        for number, made in enumerate(group()):
            made = {"name": f"{name}-{number}", **made}
            lines[made["name"]] = json.dumps(made, separators=(",", ":"))
    path.write_text("".join(f"{line}\n" for line in lines.values()))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(sys.argv[1:])
