"""Print numpy_answers.tsv: what NumPy selects from arange(60).reshape(5, 4, 3)."""

import random

import numpy as np

BOUNDS = [None, None, None, 2**63, -(2**63), 10**30, -(10**30), *range(-6, 7)]
STEPS = [None, None, 1, 2, 3, 7, 2**63 - 1, 10**30]


def spell(index: int | slice) -> str:
    if isinstance(index, int):
        return str(index)
    fields = [index.start, index.stop] + [index.step] * (index.step is not None)
    return ":".join("" if field is None else str(field) for field in fields)


def main() -> None:
    rng = random.Random(1)
    array = np.arange(60).reshape(5, 4, 3)
    for _ in range(300):
        indices: list[int | slice] = [
            rng.randint(-5, 5)
            if rng.random() < 0.3
            else slice(rng.choice(BOUNDS), rng.choice(BOUNDS), rng.choice(STEPS))
            for _ in range(rng.randint(1, 3))
        ]
        try:
            cut = array[tuple(indices)]
            answer = f"{list(cut.shape)} {cut.ravel().tolist()}".replace(",", "")
        except IndexError:
            answer = "error"
        print(",".join(map(spell, indices)), answer, sep="\t")


if __name__ == "__main__":
    main()
