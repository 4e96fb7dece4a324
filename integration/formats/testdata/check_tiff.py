"""Read data.tif and data.ome.tif with TIFF readers: check_tiff.py CHECK STORE MOUNT"""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import tifffile
from formats_case import HOSTILE, SPARSE_LAST, TYPES, Case, Values, assert_same, main, run

SHAPES = ["rank2", "rank4", "rank5", "wide", "large"]
# XML's readers take a line end or a tab in an attribute for a space, and a carriage return anywhere for a line feed.
HOSTILE_TEXT, HOSTILE_ATTRIBUTE = HOSTILE.replace("\r", "\n"), re.sub(r"\s", " ", HOSTILE)
OME = {"": "http://www.openmicroscopy.org/Schemas/OME/2016-06"}


def planes(values: Values) -> Values:
    return values.reshape(-1, *values.shape[-2:])


def ome_element(path: Path, name: str) -> list[ElementTree.Element]:
    with tifffile.TiffFile(path) as tiff:
        return ElementTree.fromstring(tiff.pages.first.description).findall(f".//{name}", OME)


def check_tifffile(case: Case) -> None:
    too_wide = ["int64", "uint64"]
    for extension, types in ("tif", TYPES), ("ome.tif", [t for t in TYPES if t not in too_wide]):
        for path, want in case.files(extension, types + SHAPES):
            assert_same(tifffile.imread(path), want, path)
        case.assert_absent(extension, ["rank0", "rank1", "rank6", "empty", "texts"])
        with tifffile.TiffFile(case.file("sparse", extension)) as tiff:
            assert tiff.is_bigtiff and tiff.series[0].shape == (9, 20_011, 30_001)
    case.assert_absent("ome.tif", too_wide)
    assert tifffile.memmap(case.file("sparse", "tif"), page=8, mode="r")[-1, -1] == SPARSE_LAST

    for extension, axes, order in ("tif", "TZCYX", (0, 2, 1, 3, 4)), ("ome.tif", "TCZYX", range(5)):
        with tifffile.TiffFile(case.file("tczyx", extension)) as tiff:
            assert tiff.series[0].axes == axes
            assert_same(tiff.asarray(), case.source("tczyx").transpose(*order), extension)

    with tifffile.TiffFile(case.file("hostile", "tif")) as tiff:
        assert not tiff.is_bigtiff and tiff.pages.first.nodata == -128
        assert tiff.imagej_metadata and json.loads(tiff.imagej_metadata["dimensions"]) == [HOSTILE, "b", "a"]
        assert_same(tiff.asarray(), case.source("hostile"), "hostile")
    pairs = {m.get("K"): m.text for m in ome_element(case.file("hostile", "ome.tif"), "M")}
    assert pairs == {"_FillValue": "-128", "DimensionZ": HOSTILE_TEXT, "DimensionY": "b", "DimensionX": "a"}
    with tifffile.TiffFile(case.file("int16", "tif")) as tiff:
        assert "GDAL_NODATA" not in tiff.pages.first.tags


def check_pyramids(case: Case) -> None:
    for image, depth_factor in ("image4", 1), ("image5", 2):
        path = case.mount / image / "data.ome.tif"
        with tifffile.TiffFile(path) as tiff:
            (series,) = tiff.series
            assert tiff.is_bigtiff and series.kind == "ome" and series.axes == "TCZYX" and len(series.levels) == 3
            for i, level in enumerate(series.levels):
                assert level.keyframe.tilewidth % 16 == level.keyframe.tilelength % 16 == 0
                assert_same(level.asarray(), case.source(f"{image}/{i}").repeat(depth_factor**i, axis=2), (path, i))
        assert ome_element(path, "Image")[0].get("Name") == HOSTILE_ATTRIBUTE
        channels = [(c.get("Name"), c.get("Color")) for c in ome_element(path, "Channel")]
        assert channels == [("DAPI", str(0x0000FFFF)), (HOSTILE_ATTRIBUTE, str(0xFF8000FF - 2**32)), ("GFP", None)]
        for file, width in (path, "0.65"), (case.file(f"{image}/1", "ome.tif"), "1.3"):
            pixels = ome_element(file, "Pixels")[0].attrib
            assert (pixels["PhysicalSizeX"], pixels["PhysicalSizeXUnit"]) == (width, "µm"), pixels
            assert (pixels["TimeIncrement"], pixels["TimeIncrementUnit"], pixels["SizeC"]) == ("250", "ms", "3")


def check_libtiff(case: Case) -> None:
    copy = case.scratch / "copy.tif"
    for extension in "tif", "ome.tif":
        for path, want in case.files(extension, ["int8", "uint32", "float64", *SHAPES]):
            run("tiffcp", "-s", "-c", "zip", path, copy)
            with tifffile.TiffFile(copy, is_ome=False, is_imagej=False) as tiff:
                assert_same(np.stack([page.asarray() for page in tiff.pages]), planes(want), path)
        assert run("tiffinfo", case.file("sparse", extension)).count("Image Width: 30001 Image Length: 20011") == 9


def check_vips(case: Case) -> None:
    raw = case.scratch / "pixels.raw"
    for extension in "tif", "ome.tif":
        for path, want in case.files(extension, ["uint8", "int32", "rank5", "large"]):
            run("vips", "rawsave", f"{path}[n=-1]", raw)
            assert_same(np.fromfile(raw, want.dtype), want.ravel(), path)
    run("vips", "rawsave", f"{case.mount}/image4/data.ome.tif[n=-1,subifd=1]", raw)
    assert_same(np.fromfile(raw, "uint16"), case.source("image4/2").ravel(), "the smallest level")


def check_gdal(case: Case) -> None:
    raw = case.scratch / "pixels.raw"
    for extension in "tif", "ome.tif":
        for path, want in case.files(extension, ["int8", "float16", "uint32", "large"]):
            run("gdal_translate", "-q", "-of", "ENVI", "-ot", "Float64", f"GTIFF_DIR:{len(planes(want))}:{path}", raw)
            assert_same(np.fromfile(raw), planes(want)[-1].ravel(), path)
        last_page = f"GTIFF_DIR:9:{case.file('sparse', extension)}"
        assert int(run("gdallocationinfo", "-valonly", last_page, 30_000, 20_010)) == SPARSE_LAST
        assert json.loads(run("gdalinfo", "-json", case.file("masked", extension)))["bands"][0]["noDataValue"] == -9999
    band = json.loads(run("gdalinfo", "-json", case.mount / "image5/data.ome.tif"))["bands"][0]
    assert [overview["size"] for overview in band["overviews"]] == [[265, 35], [133, 18]]
    assert "noDataValue" not in band


def check_imagej(case: Case) -> None:
    arrays = ["bool", "int8", "uint8", "int16", "uint16", "float16", "float32", "hostile", "voxels", *SHAPES]
    files = dict(case.files("tif", arrays))
    for array in "tczyx", "image5/1":
        files[case.file(array, "tif")] = case.source(array).transpose(0, 2, 1, 3, 4)
    program = Path(__file__).with_name("DumpStack.java")
    lines = run("java", "-Djava.awt.headless=true", "-cp", "/usr/share/java/ij.jar", program, case.scratch, *files)
    for i, (path, want) in enumerate(files.items()):
        assert_same(np.fromfile(case.scratch / str(i)), want.ravel(), path)
    facts = {path.parent.name: line for path, line in zip(files, lines.splitlines(), strict=True)}
    assert facts["rank5"].startswith("7 6 4 5 3 ") and facts["hostile"].startswith("11 9 1 4 1 "), facts
    assert facts["voxels"] == "11 9 1 4 1 4.000 8.000 40.000 nm 0.000 sec", facts
    assert facts["1"] == "265 35 3 2 2 1.300 0.650 4.000 um 250.000 ms", facts


if __name__ == "__main__":
    main(check_tifffile, check_pyramids, check_libtiff, check_vips, check_gdal, check_imagej)
