"""Sample values, and the files that a mount must show for them, computed with NumPy alone.

A writer fills ROOT/store with arrays. For each, ROOT/files/NAME holds files that the mount must match byte for byte,
and ROOT/values/NAME.npy the values that readers must get.
"""

import base64
import itertools
import json
from pathlib import Path
from typing import Any

import numpy as np

Shape = tuple[int, ...]

SHAPE = (5, 7, 11)
CHUNK = (3, 4, 6)
# Writers leave out all that is past this part, so that some chunks are absent and some hold fill values.
WRITTEN = (slice(None), slice(None), slice(0, 5))


def sample(dtype: Any, shape: Shape = SHAPE) -> np.ndarray:
    """Seeded values; where the type allows, random bits, so NaNs with payloads are among them."""
    dtype = np.dtype(dtype)
    random = np.random.default_rng(7)
    count = int(np.prod(shape))
    if dtype.kind == "b":
        return (random.random(count) < 0.5).reshape(shape)
    if dtype.kind == "U":
        return np.array([f"é{i}😀"[: i % 6] for i in range(count)], dtype).reshape(shape)
    return np.frombuffer(random.bytes(count * dtype.itemsize), dtype).reshape(shape)


def ramp(dtype: Any) -> np.ndarray:
    """Small, compressible values that lossy codecs keep."""
    return (np.arange(np.prod(SHAPE)) % 97 + 1).reshape(SHAPE).astype(dtype)


def little(values: np.ndarray) -> np.ndarray:
    """The same bits in little-endian order."""
    return values if values.dtype.isnative else values.astype(values.dtype.newbyteorder("<"))


def partly_written(values: np.ndarray, fill: Any) -> np.ndarray:
    """What an array holds after only WRITTEN was assigned."""
    result = np.full(values.shape, fill, values.dtype)
    result[WRITTEN] = values[WRITTEN]
    return result


def blocks(values: np.ndarray, edges: Shape, fill: Any, folder: str) -> dict[str, bytes]:
    """Every block of a regular grid, padded with the fill value."""
    counts = [-(-length // edge) for length, edge in zip(values.shape, edges, strict=True)]
    padded = np.full([count * edge for count, edge in zip(counts, edges, strict=True)], fill, values.dtype)
    padded[tuple(slice(0, length) for length in values.shape)] = values
    return {
        "/".join([folder, *map(str, position)]): padded[
            (*(slice(i * edge, (i + 1) * edge) for i, edge in zip(position, edges, strict=True)), ...)
        ].tobytes()
        for position in itertools.product(*map(range, counts))
    }


def write(path: Path, content: bytes) -> None:
    """Write a file and its folders."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def expect_files(root: Path, name: str, values: np.ndarray, chunk: Shape, fill: Any, shard: Shape | None) -> None:
    """Record the raw files of an array of a fixed-size type."""
    values = little(values)
    files = {"data.raw": values.tobytes(), "data.F.raw": values.tobytes("F")} | blocks(values, chunk, fill, "c")
    if shard:
        files |= blocks(values, shard, fill, "shards")
    for key, content in files.items():
        write(root / "files" / name / key, content)


def expect_values(root: Path, name: str, values: np.ndarray) -> None:
    """Record the values of an array of a type that NumPy has."""
    (root / "values").mkdir(exist_ok=True)
    np.save(root / "values" / f"{name}.npy", little(values))


def expect_strings(root: Path, name: str, values: np.ndarray) -> None:
    """Record the lines of an array of a variable-length type."""
    lines = [base64.b64encode(item).decode() if isinstance(item, bytes) else item for item in values.flat]
    write(root / "values" / f"{name}.json", json.dumps(lines).encode())


def check(what: Any, got: np.ndarray, want: np.ndarray) -> None:
    """Fail unless type, shape and bits are all the same."""
    if got.dtype != want.dtype or got.shape != want.shape or got.tobytes() != want.tobytes():
        raise SystemExit(f"{what}: got {got!r}, want {want!r}")
