"""Ask a peer library about one array, a directory or an http:// URL: peer.py tensorstore|zarr ARRAY QUESTION

  describe           its shape, chunks, item size and the places of `points`, as JSON
  time PATTERN RUNS  the median seconds from opening the array to holding C-order, little-endian values;
                     start-up and imports are not counted
  checksum ORDER     the CRC-32 of the values of a pattern, or of one of the orders of `pieces`

Patterns:
  whole   the whole array in one call
  stream  the whole array, one row of chunks a call (the best a reader can do in bounded memory)
  points  2,000 runs of 512 elements at seeded random places, with a 1 GiB chunk cache if offered
"""

import itertools
import json
import statistics
import sys
import time
import urllib.request
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np


class Opened(NamedTuple):
    shape: tuple[int, ...]
    chunks: tuple[int, ...]
    read: Callable[[Any], Any]


def is_v3(location: str) -> bool:
    if not location.startswith("http"):
        return Path(location, "zarr.json").exists()
    try:
        return urllib.request.urlopen(f"{location}/zarr.json").status == 200
    except OSError:
        return False


def open_array(peer: str, location: str, cached: bool = False) -> Opened:
    if peer == "zarr":
        import zarr

        array = zarr.open_array(location, mode="r")
        little = array.dtype.newbyteorder("<")
        return Opened(array.shape, array.chunks, lambda index: np.ascontiguousarray(array[index], little))
    import tensorstore

    url = location if location.startswith("http") else f"file://{Path(location).resolve()}"
    spec = {
        "driver": "zarr3" if is_v3(location) else "zarr",
        "kvstore": f"{url}/",
        "context": {"cache_pool": {"total_bytes_limit": 1 << 30 if cached else 0}},
        "recheck_cached_data": False,
    }
    store = tensorstore.open(spec).result()
    return Opened(store.shape, store.chunk_layout.read_chunk.shape, lambda i: store[i].read(order="C").result())


def point_starts(shape: tuple[int, ...]) -> Any:
    return np.random.default_rng(0).integers(0, [*shape[:-1], max(1, shape[-1] - 512)], (2000, len(shape)))


def indices(pattern: str, array: Opened) -> list[Any]:
    if pattern == "whole":
        return [...]
    if pattern == "stream":
        length, step = array.shape[0], array.chunks[0]
        return [slice(i, min(i + step, length)) for i in range(0, length, step)]
    return [(*s[:-1], slice(s[-1], s[-1] + 512)) for s in point_starts(array.shape).tolist()]


def seconds(peer: str, location: str, pattern: str) -> float:
    start = time.perf_counter()
    array = open_array(peer, location, cached=pattern == "points")
    for index in indices(pattern, array):
        array.read(index)
    return time.perf_counter() - start


def padded_chunks(array: Opened) -> Iterator[Any]:
    for start in itertools.product(*(range(0, n, edge) for n, edge in zip(array.shape, array.chunks, strict=True))):
        stop = np.minimum(np.add(start, array.chunks), array.shape).tolist()
        values = array.read(tuple(map(slice, start, stop)))
        yield np.pad(values, [(0, edge - n) for edge, n in zip(array.chunks, values.shape, strict=True)])


def pieces(order: str, array: Opened) -> Iterator[Any]:
    if order == "column-major":
        yield from array.read(...).T
    elif order == "channels-last":
        yield from np.moveaxis(array.read(...), 0, -1)
    elif order == "chunks":
        yield from padded_chunks(array)
    elif order == "first-chunk":
        yield next(padded_chunks(array))
    elif order == "first-plane":
        yield array.read(0)
    elif order == "middle-point":
        yield array.read((slice(None), *(n // 2 for n in array.shape[1:])))
    else:
        yield from map(array.read, indices("stream" if order == "whole" else order, array))


def answer(peer: str, location: str, question: str, *details: str) -> object:
    __import__(peer)
    if question == "time":
        return statistics.median(seconds(peer, location, details[0]) for _ in range(int(details[1])))
    array = open_array(peer, location, cached=details == ("points",))
    if question == "checksum":
        total = 0
        for piece in pieces(details[0], array):
            total = zlib.crc32(np.ascontiguousarray(piece), total)
        return total
    points = np.ravel_multi_index(point_starts(array.shape).T, array.shape).tolist()
    item_size = array.read((0,) * len(array.shape)).itemsize
    return json.dumps({"Shape": array.shape, "Chunks": array.chunks, "ItemSize": item_size, "Points": points})


if __name__ == "__main__":
    print(answer(*sys.argv[1:]))
