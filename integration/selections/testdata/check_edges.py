"""Ask for values where a near miss would be another date, station or place, and for several positions of an image."""

from pathlib import Path
from typing import Any

import nibabel
import numpy as np
import pandas as pd
import tifffile
import xarray as xr
from selections_case import add, group, main, refusal

# The values and the attributes of a coordinate k.
AXES: dict[str, tuple[Any, dict[str, str]]] = {
    "years": (pd.date_range("2018-12-31", periods=3, freq="YE"), {}),
    "months": (pd.date_range("2020-01-31", periods=12, freq="ME").delete(6), {}),
    "noons": ([0.5, 1.5, 2.5, 5.5, 6.5], {"units": "days since 2000-02-28", "calendar": "360_day"}),
    "nat": (np.array(["2020-01-31", "NaT", "2020-02-02", "2020-02-03"], "M8[ns]"), {}),
    "twice": ([0.0, 1, 1, 2], {}),
    "stations": ([1001, 1005, 2000], {"cf_role": "timeseries_id"}),
    "hours": ([0, 6, 12, 24, 48], {"units": "hours"}),
    "clusters": (np.array(["-1", "-0.5", "-1+1"], object), {}),
}
# The positions that a term finds, or the reason why there are none.
ANSWERS: dict[tuple[str, str], list[int] | str] = {
    ("years", "2019"): [1],
    ("years", "2019-11"): [1],
    ("years", "2021"): "matches nothing",
    ("months", "2020-08"): [6],
    ("months", "2020-07"): "matches nothing",
    ("months", "2021-01"): "matches nothing",
    ("months", "2020-07-03"): [5],
    ("noons", "2000-02-30"): [2],
    ("noons", "2000-03-01"): [2],
    ("noons", "2000-03-05"): "matches nothing",
    ("noons", "2000-03-04T23:00"): [4],
    ("nat", "2020-02"): [2, 3],
    ("twice", "1.1"): [1, 2],
    ("stations", "1005"): [1],
    ("stations", "1004"): "identifiers",
    ("hours", "1d"): [3],
    ("hours", "360min..0.5days"): [1, 2],
    ("hours", "6km"): "not a number",
    ("lead", "7h"): [1],
    ("lead", "6h..1d"): [1, 2],
    ("lead", "21600000000000"): [1],
    ("lead", "6"): "k~6h",
}
CHANNELS = {"DAPI": "0000FF", "GFP": "00FF00", "CD4+": "FF0000"}
IMAGE = np.arange(3 * 5 * 6 * 7, dtype="u2").reshape(3, 5, 6, 7)


def write_image(path: Path) -> None:
    axes = [{"name": "c", "type": "channel"}] + [{"name": n, "type": "space", "unit": "millimeter"} for n in "zyx"]
    place = [{"type": "scale", "scale": [1, 2, 0.5, 0.25]}, {"type": "translation", "translation": [0, 10, 20, 30]}]
    ome = {
        "version": "0.5",
        "multiscales": [{"axes": axes, "datasets": [{"path": "0", "coordinateTransformations": place}]}],
        "omero": {"channels": [{"label": label, "color": colour} for label, colour in CHANNELS.items()]},
    }
    add(group(path, {"ome": ome}), "0", IMAGE, "czyx")


def write(folder: Path) -> None:
    for name, (values, attributes) in AXES.items():
        dataset = xr.Dataset({"v": ("k", np.arange(len(values)))}, {"k": ("k", values, attributes)})
        dataset.to_zarr(folder / name, consolidated=False)
    lead = group(folder / "lead")
    add(lead, "k", np.array([0, 6, 24], "m8[h]").astype("m8[ns]"), "k")
    add(lead, "v", np.arange(3), "k")
    swath = xr.Dataset(
        {"v": (("y", "x"), np.zeros((2, 3))), "w": ("y", [1, 2])},
        {"lat": (("y", "x"), np.ones((2, 3))), "line": ("y", [7, 8])},
    )
    swath.to_zarr(folder / "swath", consolidated=False)
    write_image(folder / "image")


def check_image(mount: Path) -> None:
    with tifffile.TiffFile(mount / "image/0/data@c~CD4%2B+c=0+z=1.tif") as file:
        np.testing.assert_array_equal(file.asarray(), IMAGE[[2, 0], 1])
        metadata = file.imagej_metadata or {}
        assert metadata["Labels"] == ["CD4+", "DAPI"]
        assert [table[:, -1].tolist() for table in metadata["LUTs"]] == [[255, 0, 0], [0, 0, 255]]
    turned = nibabel.Nifti1Image.from_filename(mount / "image/0/data@c=1+z=3+z=1.nii")
    np.testing.assert_array_equal(turned.get_fdata(), IMAGE[1, [3, 1]].T)
    assert (np.array(turned.affine) @ [2, 2, 1, 1]).tolist() == [30.5, 21, 12, 1]
    for extension in "nii", "nrrd", "mrc":
        assert "not evenly spaced" in refusal(mount, mount / f"image/0/data@c=1+z=0+z=1+z=4.{extension}")
    assert list(pd.read_csv(mount / "image/table@c=1+z=0+z=1+z=4+y=0+x=0.csv").z) == [10, 12, 18]


def check(_: Path, mount: Path) -> None:
    for (store, text), want in ANSWERS.items():
        path = mount / store / f"v/data@k~{text}.npy"
        if isinstance(want, str):
            assert want in refusal(mount, path), path
        else:
            assert np.load(path).tolist() == (want if len(want) > 1 else want[0]), path
    assert (mount / "nat/table.csv").read_text() == "k,v\n2020-01-31,0\n,1\n2020-02-02,2\n2020-02-03,3\n"
    assert (mount / "clusters/table.csv").read_text() == "k,v\n-1,0\n-0.5,1\n'-1+1,2\n"
    for selection, reason in {"lat~1": "as in y=0..10", "line=7": "write line~7", "w+z=0": "the names there"}.items():
        assert reason in refusal(mount, mount / f"swath/table@{selection}.csv"), selection
    check_image(mount)


main(write, check)
