"""Write 1.3 million hours since 1900 into the folder that is the argument. Only July 2020 has data."""

import sys
import warnings

import numpy as np
import zarr

STEPS, JULY = 1_300_000, 1_056_264

warnings.simplefilter("ignore")
root = zarr.create_group(sys.argv[1])
hours = {"units": "hours since 1900-01-01"}
root.create_array("time", data=np.arange(STEPS), chunks=(9600,), dimension_names=["time"], attributes=hours)
for name in "lat", "lon":
    root.create_array(name, data=np.arange(8.0), dimension_names=[name])
t2m = root.create_array(
    "t2m", shape=(STEPS, 8, 8), dtype="f4", chunks=(1000, 2, 2), dimension_names=["time", "lat", "lon"]
)
t2m[JULY : JULY + 744] = 7
zarr.consolidate_metadata(sys.argv[1])
