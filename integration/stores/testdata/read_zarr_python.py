"""Open a mount as a Zarr store and compare it with the answers: read_zarr_python.py MOUNT VALUES"""

import base64
import json
import sys
import warnings
from pathlib import Path

import numpy as np
import zarr
from answers import check

warnings.simplefilter("ignore")
mount, answers = map(Path, sys.argv[1:])
group = zarr.open_group(mount, mode="r")
for answer in sorted(answers.iterdir()):
    array = group[answer.stem]
    if answer.suffix == ".json":
        items = [base64.b64encode(item).decode() if isinstance(item, bytes) else item for item in array[...].flat]
        check(answer.stem, np.array(items), np.array(json.loads(answer.read_text())))
    else:
        check(answer.stem, np.asarray(array[...]), np.load(answer))
    print(answer.stem)
