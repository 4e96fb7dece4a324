"""Write cells.ome.zarr, the example image, beside this script. Its values are made up.

Needs zarr-python 3.
"""

from pathlib import Path

import numpy as np
import zarr

DEPTH, HEIGHT, WIDTH = 5, 96, 128
# The size of a voxel in micrometres, along z, y and x.
VOXEL = (2.0, 0.5, 0.5)


def cells() -> np.ndarray:
    """Draw round cells as (c, z, y, x): their nuclei in one channel, and their membranes in the other."""
    z, y, x = np.meshgrid(
        *(np.arange(n) * size for n, size in zip((DEPTH, HEIGHT, WIDTH), VOXEL, strict=True)), indexing="ij"
    )
    centres = [(4, 12, 13), (3, 15, 36), (5, 34, 22), (4, 33, 49), (6, 10, 55)]
    distance = np.min([np.sqrt((z - k) ** 2 + (y - j) ** 2 + (x - i) ** 2) for k, j, i in centres], axis=0)
    nuclei, membranes = np.exp(-((distance / 4.5) ** 4)), np.exp(-(((distance - 8) / 0.9) ** 2))
    return (np.round(np.stack([nuclei, membranes]) * 15) * 200).astype("uint16")


def main() -> None:
    """Write OME-Zarr 0.5 with two levels, of one chunk for each channel."""
    axes = [
        {"name": "c", "type": "channel"},
        *({"name": name, "type": "space", "unit": "micrometer"} for name in "zyx"),
    ]
    factors = {"0": 1, "1": 2}
    datasets = [
        {
            "path": path,
            "coordinateTransformations": [{"type": "scale", "scale": [1, VOXEL[0], VOXEL[1] * n, VOXEL[2] * n]}],
        }
        for path, n in factors.items()
    ]
    window = {"min": 0, "max": 4095, "start": 0, "end": 3000}
    channels = [
        {"label": label, "color": colour, "window": window} for label, colour in [("DAPI", "0000FF"), ("GFP", "00FF00")]
    ]
    ome = {
        "version": "0.5",
        "multiscales": [{"name": "cells", "axes": axes, "datasets": datasets}],
        "omero": {"channels": channels},
    }
    image = zarr.create_group(Path(__file__).with_name("cells.ome.zarr"), overwrite=True, attributes={"ome": ome})
    for path, n in factors.items():
        level = cells()[:, :, ::n, ::n]
        image.create_array(path, data=level, chunks=(1, *level.shape[1:]), dimension_names=list("czyx"))


if __name__ == "__main__":
    main()
