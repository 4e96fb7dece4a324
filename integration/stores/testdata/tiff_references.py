"""Have GDAL write tiled TIFF files and tifffile refer to them: tiff_references.py FOLDER

Each NAME.json.gz has a NAME.raw beside it, with the values that went in.
"""

import gzip
import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import tifffile

CASES = {
    "lzw": ("u1", "COMPRESS=LZW PREDICTOR=2"),
    "horizontal": ("i2", "COMPRESS=LZW PREDICTOR=2 ENDIANNESS=BIG"),
    "floating-point": ("f4", "COMPRESS=DEFLATE PREDICTOR=3"),
    "packbits": ("u2", "COMPRESS=PACKBITS"),
}

folder = Path(sys.argv[1])
for name, (dtype, options) in CASES.items():
    values = (np.random.default_rng(1).random((300, 130, 3)) * 99).astype(dtype).repeat(2, 1)
    plain, tiled = folder / "plain.tif", folder / f"{name}.tif"
    tifffile.imwrite(plain, values, photometric="rgb", metadata=None)
    flags = [flag for option in ["TILED=YES", *options.split()] for flag in ("-co", option)]
    subprocess.run(["gdal_translate", "-q", *flags, plain, tiled], check=True)
    with tifffile.imread(tiled, aszarr=True) as store:
        store.write_fsspec(references := io.StringIO(), url=str(folder))
    (folder / f"{name}.json.gz").write_bytes(gzip.compress(references.getvalue().encode()))
    (folder / f"{name}.raw").write_bytes(values.tobytes())
