"""Open a mount's arrays with tensorstore and compare them with the answers: read_tensorstore.py MOUNT VALUES"""

import sys
from pathlib import Path

import numpy as np
import tensorstore as ts
from answers import check

mount, answers = map(Path, sys.argv[1:])
driver = "zarr3" if (mount / "zarr.json").exists() else "zarr"
for answer in sorted(answers.iterdir()):
    array = ts.open({"driver": driver, "kvstore": {"driver": "file", "path": str(mount / answer.stem)}}).result()
    want = np.load(answer)
    check(answer.stem, array.read().result().astype(want.dtype), want)
    print(answer.stem)
