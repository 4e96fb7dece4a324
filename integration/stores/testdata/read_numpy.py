"""Load every .npy and .jsonl file of a mount and compare it with the answers: read_numpy.py MOUNT VALUES"""

import json
import sys
from pathlib import Path

import numpy as np
from answers import check

mount, answers = map(Path, sys.argv[1:])
for answer in sorted(answers.iterdir()):
    array = mount / answer.stem
    if answer.suffix == ".json":
        lines = [json.loads(line) for line in (array / "data.jsonl").read_bytes().splitlines()]
        check(array, np.array(lines), np.array(json.loads(answer.read_text())))
    else:
        check(array / "data.npy", np.load(array / "data.npy"), np.load(answer))
        check(array / "data.F.npy", np.load(array / "data.F.npy", mmap_mode="r"), np.load(answer))
    print(answer.stem)
