"""What the format checks share: the arrays as zarr-python reads them, and their files in the mount."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt
import zarr

Values: TypeAlias = npt.NDArray[Any]

INTEGERS = ["bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
REALS = [*INTEGERS, "float16", "float32", "float64"]
TYPES = [*REALS, "complex64", "complex128"]
HOSTILE = 'a "b" \\ <&]]>\nimages=9\nmode=composite\r\tsizes: 1 :=é𝛼 OME>'
SPARSE_LAST = 54321


@dataclass
class Case:
    store: Path
    mount: Path
    scratch: Path

    def source(self, array: str) -> Values:
        return np.asarray(zarr.open_array(self.store / place(array), mode="r")[...])

    def file(self, array: str, extension: str, selection: str = "") -> Path:
        return self.mount / place(array) / f"data{selection and '@'}{selection}.{extension}"

    def files(self, extension: str, arrays: list[str]) -> Iterator[tuple[Path, Values]]:
        """The file of each array and a selection of one, each with the values that it must hold."""
        for array in arrays:
            values = self.source(array)
            if array == "rank5":  # five unnamed axes are t, c, z, y, x, which these formats order in their own ways
                values = {"tif": values.swapaxes(1, 2), "nii": values.swapaxes(0, 1)}.get(extension, values)
            yield self.file(array, extension), values
        yield self.file("rank4", extension, "1..+-1+..+1..7..2"), self.source("rank4")[1:, -1, :, 1:7:2]

    def assert_absent(self, extension: str, arrays: list[str]) -> None:
        for array in arrays:
            assert not self.file(array, extension).exists(), self.file(array, extension)


def place(array: str) -> str:
    return array if "/" in array else f"arrays/{array}"


def assert_same(got: Values, want: Values, what: object) -> None:
    """The same shape and values, in a type that loses nothing."""
    assert got.shape == want.shape, f"{what}: shape {got.shape}, want {want.shape}"
    assert np.can_cast(want.dtype, got.dtype), f"{what}: {got.dtype} cannot hold {want.dtype}"
    np.testing.assert_array_equal(got, want, err_msg=str(what))


def run(*command: object) -> str:
    """Run a program that must succeed without a warning."""
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
    assert done.returncode == 0 and not done.stderr, f"{command}: status {done.returncode}\n{done.stderr}"
    return done.stdout


def main(*checks: Callable[[Case], None]) -> None:
    """Run the check that the arguments name: CHECK STORE MOUNT"""
    name, store, mount = sys.argv[1:4]
    check = {check.__name__: check for check in checks}[f"check_{name}"]
    with tempfile.TemporaryDirectory() as scratch:
        check(Case(Path(store), Path(mount), Path(scratch)))
    print("passed")
