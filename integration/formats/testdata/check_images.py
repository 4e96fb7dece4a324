"""Ask imaging programs what the files of make_images.py mean: check_images.py CHECK STORE MOUNT [JAR]"""

import json
import os
import sys
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

import nibabel
import numpy as np
import tifffile
import xarray as xr
from formats_case import Case, Values, assert_same, main, run
from make_images import COLOURS, NAMES, RANGES, SLIDE_LAST
from PIL import Image

Facts = dict[str, list[str]]


def java(jar: str, program: str, *arguments: object) -> list[Facts]:
    source = Path(__file__).with_name(f"{program}.java")
    options = "-Djava.awt.headless=true", "-XX:TieredStopAtLevel=1", "-cp", jar
    return [parse_qs(line) for line in run("java", *options, source, *arguments).splitlines()]


def in_order(values: Values, names: str) -> Values:
    """The values as t, c, z, y, x."""
    absent = "".join(name for name in "tczyx" if name not in names)
    return values.reshape(values.shape + (1,) * len(absent)).transpose([(names + absent).index(n) for n in "tczyx"])


def numbers(facts: Facts, name: str) -> list[float]:
    return [round(float(text), 6) for text in facts[name]]


def check_bioformats(case: Case) -> None:
    def levels(image: str, names: str) -> list[Values]:
        return [in_order(case.source(f"{image}/{level}"), names) for level in range(3)]

    files = {
        "tczyx/data": levels("tczyx", "tczyx"),
        "xcytz/data": levels("xcytz", "xcytz"),
        "xcytz/data@t=1+c=1..3+z=1..4..2": [level[1:, 1:, 1::2] for level in levels("xcytz", "xcytz")],
        "tczyx/1/data@z=3+x=2....3": [levels("tczyx", "tczyx")[1][:, :, 3:, :, 2::3]],
        "planar/data": levels("planar", "tczyx"),
        "interleaved/data": levels("interleaved", "yxc"),
        "deep/data": levels("deep", "zyxc"),
        "bare/rgba/data": [in_order(case.source("bare/rgba"), "yxc")],
        "bare/film/data": [in_order(case.source("bare/film"), "tzyxc")],
        "bare/floats/data": [in_order(case.source("bare/floats"), "yxc")],
        "bare/stains/data": [in_order(case.source("bare/stains"), "cyx")],
        "collection/second/data": levels("collection/second", "cyx"),
        "scans/one/data": [in_order(case.source(f"scans/one/{level}"), "tzyx") for level in range(1)],
    }
    paths = [case.mount / f"{name}.ome.tif" for name in files]
    known = dict(zip(files, java(sys.argv[4], "DescribeOME", case.scratch, *paths), strict=True))
    for i, (name, wanted) in enumerate(files.items()):
        assert known[name]["format"] == ["OME-TIFF"] and numbers(known[name], "shape") == list(wanted[0].shape), name
        for level, want in enumerate(wanted):
            assert_same(np.fromfile(case.scratch / f"{i}-{level}", want.dtype), want.ravel(), (name, level))
    for name in "tczyx/data", "xcytz/data":
        assert known[name]["levels"] == ["3"] and known[name]["samples"] == ["1"], known[name]
        assert known[name]["names"] == NAMES and known[name]["colours"] == COLOURS, known[name]
        assert known[name]["steps"] == ["250.0 ms", "2.0 µm", "0.325 µm", "0.65 µm"], known[name]
        assert known[name]["last"] == ["750.0 ms", "3.0 µm", "20.0 µm", "1000.0 µm"], known[name]
    cut = known["xcytz/data@t=1+c=1..3+z=1..4..2"]
    assert cut["names"] == NAMES[1:] and cut["steps"][1] == "4.0 µm" and cut["last"][:2] == ["750.0 ms", "3.0 µm"], cut
    assert known["tczyx/1/data@z=3+x=2....3"]["last"][1:] == ["3.0 µm", "20.0 µm", "1002.6 µm"]
    samples = [known[f"{name}/data"]["samples"][0] for name in ("planar", "interleaved", "deep", "bare/rgba")]
    assert samples == ["3", "3", "3", "4"], samples
    assert known["bare/stains/data"]["names"] == ["DAPI", "GFP"]
    series = known["collection/second/data"]
    assert series["names"] == ["two µ", "two 2"] and series["colours"][0] == "FF0000", series
    assert not (case.mount / "tczyx/data@x=0..8.ome.tif").exists()
    assert "the levels of the pyramid differ along axis 4" in (case.mount / ".zarrfs/errors.log").read_text()


def check_imagej(case: Case) -> None:
    names = ["tczyx/0", "xcytz/0", "planar/2", "bare/film", "bare/rgba", "deep/0", "bare/packed"]
    paths = [case.file(name, "tif") for name in names] + [case.file("xcytz/0", "tif", "c=2")]
    *found, single = java(sys.argv[4], "DescribeStack", *paths)
    known = dict(zip(names, found, strict=True))
    for name in "tczyx", "xcytz":
        facts = known[f"{name}/0"]
        assert numbers(facts, "shape") == [2, 3, 4, 40, 70] and facts["names"] == NAMES, facts
        assert numbers(facts, "position") == [3, 32.675, 1044.85] and facts["colours"] == COLOURS, facts
        assert numbers(facts, "ranges") == [end for ends in RANGES for end in ends], facts
        assert numbers(facts, "values") == list(in_order(case.source(f"{name}/0"), name)[-1, :, -1, -1, -1]), facts
    assert single["names"] == NAMES[2:] and numbers(single, "ranges") == list(RANGES[2]), single
    assert numbers(known["planar/2"], "rgb") == list(case.source("planar/2")[0, :, 0, -1, -1])
    assert numbers(known["bare/film"], "shape") == [5, 1, 2, 20, 30]
    assert numbers(known["bare/film"], "rgb") == list(case.source("bare/film")[-1, -1, -1, -1])
    rgba = known["bare/rgba"]
    assert numbers(rgba, "rgb" if "rgb" in rgba else "values")[:3] == list(case.source("bare/rgba")[-1, -1, :3]), rgba
    assert known["deep/0"]["colours"] == ["FF0000", "00FF00", "0000FF"], known["deep/0"]
    assert numbers(known["deep/0"], "values") == list(case.source("deep/0")[-1, -1, -1])
    assert numbers(known["bare/packed"], "values") == [280 - case.source("bare/packed")[-1, -1, -1] / 2]
    assert known["bare/packed"]["unit"] == ["K"]
    with tifffile.TiffFile(case.file("bare/film", "tif")) as tiff:
        assert tiff.series[0].axes == "TZYXS"
        assert_same(tiff.asarray(), case.source("bare/film"), "film")
    band = json.loads(run("gdalinfo", "-json", case.file("bare/packed", "tif")))["bands"][0]
    assert (band["scale"], band["offset"], band["unit"]) == (-0.5, 280, "K"), band


def check_openslide(case: Case) -> None:
    def properties(path: Path) -> dict[str, str]:
        lines = run("openslide-show-properties", path).splitlines()
        return {name: value.strip("'") for name, _, value in (line.partition(": ") for line in lines)}

    def region(path: Path, level: int, height: int, width: int, y: int = 0, x: int = 0) -> Values:
        run("openslide-write-png", path, x, y, level, width, height, case.scratch / "region.png")
        return np.asarray(Image.open(case.scratch / "region.png"))[..., :3]

    for image, names in ("planar", "tczyx"), ("interleaved", "yxc"):
        path = case.mount / image / "data.slide.tif"
        assert properties(path)["openslide.level-count"] == "3"
        with tifffile.TiffFile(path) as tiff:
            for level in range(3):
                want = in_order(case.source(f"{image}/{level}"), names)[0, :, 0].transpose(1, 2, 0)
                assert_same(region(path, level, *want.shape[:2]), want, (path, level))
                assert_same(tiff.series[0].levels[level].asarray(), want, (path, level))
    square = properties(case.mount / "planar/data.slide.tif")
    assert square["openslide.mpp-x"] == square["openslide.mpp-y"] == "0.25", square
    oblong = properties(case.mount / "interleaved/data.slide.tif")
    assert [oblong[f"tiff.{name}"] for name in ("XResolution", "YResolution")] == ["40000", "20000"], oblong
    assert oblong["tiff.ResolutionUnit"] == "centimeter"
    one_plane = case.file("bare/film", "slide.tif", "4+1")
    assert_same(region(one_plane, 0, 20, 30), case.source("bare/film")[4, 1], one_plane)
    tiny = case.file("bare/rgb", "slide.tif", "..16+..16")
    assert_same(region(tiny, 0, 16, 16), case.source("bare/rgb")[:16, :16], tiny)
    assert "openslide.mpp-x" not in properties(one_plane)
    with case.file("bare/huge", "slide.tif").open("rb") as huge:  # the last pixel is in the padded last tile
        assert huge.seek(-1024 * 1024 * 3, os.SEEK_END) > 10**13 and bytes(SLIDE_LAST) in huge.read()
    case.assert_absent("slide.tif", ["bare/film", "bare/floats", "bare/packed", "tczyx/0", "tczyx/.", "deep/."])


def check_png(case: Case) -> None:
    def picture(array: str, selection: str = "") -> Values:
        return np.asarray(Image.open(case.file(array, "png", selection)))

    for array in "bare/rgb", "bare/rgba", "interleaved/0":
        assert_same(picture(array), case.source(array), array)
    assert_same(picture("planar/0"), case.source("planar/0")[0, :, 0].transpose(1, 2, 0), "planar")
    floats = case.source("bare/floats").astype(float)
    assert np.abs(picture("bare/floats") - (floats - floats.min()) / np.ptp(floats) * 255).max() <= 0.5001
    marked = picture("bare/marked")
    assert_same(marked[..., :3], case.source("bare/marked"), "marked")
    assert np.argwhere(marked[..., 3] != 255).tolist() == [[0, 0]] and marked[0, 0, 3] == 0
    assert_same(picture("xcytz/0", "t=1+c=2+z=3"), picture("tczyx/0", "1+2+3"), "x before y")
    warmest = np.argmin(case.source("bare/packed")[0])
    assert picture("bare/packed", "0").flat[warmest] == 255


def check_nifti_zarr(case: Case) -> None:
    def load(path: Path) -> Any:
        return nibabel.load(path)

    assert case.file("scans/one/0", "nii").read_bytes() == (case.store / "scans/one.nii").read_bytes()
    for name in "one", "two":
        source = load(case.store / f"scans/{name}.nii")
        for level, selection, cut in (
            (0, "", np.s_[:]),
            (1, "", np.s_[1::2, 1::2, 1::2]),
            (0, "t=1....2+z=1..+x=2....3", np.s_[2::3, :, 1:, 1::2]),
        ):
            image, want = load(case.file(f"scans/{name}/{level}", "nii", selection)), source.slicer[cut]
            assert type(image) is type(source) and image.header["descrip"] == b"bold"
            assert_same(image.get_fdata(), want.get_fdata(), (name, level))
            np.testing.assert_allclose(image.affine, want.affine, atol=1e-4)
            indices = np.linalg.inv(source.affine) @ want.affine
            np.testing.assert_allclose(image.get_qform(), source.get_qform() @ indices, atol=1e-4)
            assert (image.header["qform_code"], image.header["sform_code"]) == (1, 4)
            with xr.open_dataset(case.file(f"scans/{name}/{level}", "nc", selection)) as dataset:
                assert_same(dataset[str(level)].values.T, want.get_fdata(), (name, level, "NetCDF"))
                np.testing.assert_allclose(np.diff(dataset.x), want.header.get_zooms()[0], rtol=1e-5)
            assert image.header.extensions[0].get_content() == b"from the scanner"
            assert image.header["slice_code"] == (level == 0 and not selection)
        np.testing.assert_allclose([image.header["toffset"], image.header.get_zooms()[3]], [2.8, 1.6], rtol=1e-6)
    for name in "damaged", "mismatched":
        case.assert_absent("nii", [f"scans/{name}/0", f"scans/{name}/1"])
        assert_same(tifffile.imread(case.file(f"scans/{name}/0", "tif")), case.source(f"scans/{name}/0"), name)
    case.assert_absent("mrc", ["scans/one/0"])
    log = (case.mount / ".zarrfs/errors.log").read_text()
    for reason in "not a header of NIfTI-1", "it has 7 voxels along x, but the image has 6", "turned or sheared":
        assert reason in log, log

    with xr.open_dataset(case.file("tczyx/0", "nc", "x=69..70")) as dataset:
        np.testing.assert_allclose([dataset.z[-1], dataset.y[-1], dataset.x[0]], [3, 32.675, 1044.85])
        assert dataset.x.units == "micrometer"

    channels = load(case.file("collection/first/0", "nii"))
    assert channels.shape == (30, 20, 1, 1, 2)
    assert json.loads(channels.header.extensions[0].get_content())["channels"] == ["one µ", "one 2"]
    assert_same(load(case.file("bare/packed", "nii")).get_fdata().T, 280 - case.source("bare/packed") / 2, "packed")


if __name__ == "__main__":
    main(check_bioformats, check_imagej, check_openslide, check_png, check_nifti_zarr)
