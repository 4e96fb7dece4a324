"""What the checks of this folder share: writing stores, and running programs."""

import json
import os
import subprocess
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import zarr

Values = Any


def run(*command: Any, stdin: str = "") -> str:
    done = subprocess.run([str(word) for word in command], input=stdin, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, f"{command}: {done.stderr}"
    return done.stdout


def gdalinfo(path: Path) -> Any:
    return json.loads(run("gdalinfo", "-json", path))


def lines(*columns: Values) -> str:
    rows = zip(*map(np.ravel, columns), strict=True)
    return "".join(" ".join(repr(float(number)) for number in row) + "\n" for row in rows)


def values_at(path: Path, x: Values, y: Values, *options: str) -> Values:
    """Ask GDAL for the value of every band at each place."""
    return np.array(run("gdallocationinfo", "-valonly", *options, path, stdin=lines(x, y)).split(), float)


def cdo(*words: Any) -> Values:
    return np.array(run("cdo", "-s", "-outputf,%.9g,1", *words).split(), float)


def group(path: Path, attributes: Any = None) -> Any:
    return zarr.create_group(path, attributes=attributes)


def add(parent: Any, name: str, values: Values, dimensions: Any, attributes: Any = None, **options: Any) -> None:
    values = np.asarray(values)
    options = {"shape": values.shape, "dtype": values.dtype, "attributes": attributes, **options}
    parent.create_array(name, dimension_names=list(dimensions) or None, **options)[...] = values


def refusal(mount: Path, path: Path) -> str:
    """Give the logged reason why a file cannot be read."""
    try:
        path.read_bytes()
    except OSError:
        logged = (mount / ".zarrfs/errors.log").read_text().splitlines()
        return next(line for line in reversed(logged) if str(path.relative_to(mount)) in line)
    raise AssertionError(f"{path} can be read")


def main(write: Callable[[Path], None], check: Callable[[Path, Path], None]) -> None:
    """Write the stores into the folder that is the first argument, or check the mount that is the second."""
    warnings.simplefilter("ignore")
    os.environ["GDAL_PAM_ENABLED"] = "NO"
    if len(sys.argv) == 2:
        write(Path(sys.argv[1]))
    else:
        check(Path(sys.argv[1]), Path(sys.argv[2]))
