"""Make a twin of a workload whose first axis is time, as cdo needs: in_time.py STORE TWIN

The twin's chunks are hard links.
"""

import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import zarr

DIMENSIONS = ["time", "y", "x"]


def main(store: Path, twin: Path) -> None:
    shutil.copytree(store, twin, copy_function=os.link)
    v3 = (twin / "zarr.json").exists()
    document, key = (twin / "data/zarr.json", "dimension_names") if v3 else (twin / "data/.zattrs", "_ARRAY_DIMENSIONS")
    renamed = json.loads(document.read_text()) | {key: DIMENSIONS}
    document.unlink()
    document.write_text(json.dumps(renamed))

    root = zarr.open_group(twin, mode="r+")
    steps = root["data"].shape[0]
    attributes = {"units": "days since 2000-01-01", "calendar": "standard"} | ({} if v3 else {key: ["time"]})
    names = ["time"] if v3 else None
    days = np.arange(1.0, steps + 1)
    root.create_array("time", data=days, chunks=(steps,), dimension_names=names, attributes=attributes)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
