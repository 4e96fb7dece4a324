"""Read data.nii, data.mrc and data.nrrd with their readers: check_volumes.py CHECK STORE MOUNT"""

import io
import json
from pathlib import Path
from typing import Any

import mrcfile
import nibabel
import nrrd
import numpy as np
from formats_case import HOSTILE, REALS, SPARSE_LAST, TYPES, Case, assert_same, main, run

HOSTILE_NOTE = {"_FillValue": "-128", "dimensions": ["a", "b", HOSTILE]}


def load_nifti(path: Path) -> Any:
    return nibabel.load(path)


def check_nibabel(case: Case) -> None:
    for path, want in case.files("nii", [*TYPES, "rank1", "rank2", "rank6", "wide", "hostile"]):
        assert_same(np.asarray(load_nifti(path).dataobj).T, want, path)
    case.assert_absent("nii", ["rank0", "empty", "texts"])
    assert type(load_nifti(case.file("sparse", "nii"))) is nibabel.Nifti1Image
    assert load_nifti(case.file("sparse", "nii")).dataobj[-1, -1, -1] == SPARSE_LAST
    assert type(load_nifti(case.file("wide", "nii"))) is nibabel.Nifti2Image

    image = load_nifti(case.file("image4/0", "nii"))
    assert_same(np.asarray(image.dataobj).T, case.source("image4/0").swapaxes(0, 1), "time as the fourth axis")
    np.testing.assert_allclose(image.header.get_zooms(), [0.65, 0.325, 2, 250, 1], rtol=1e-6)
    assert image.header.get_xyzt_units() == ("micron", "msec")
    header = load_nifti(case.file("voxels", "nii", "..+..+....2")).header
    np.testing.assert_allclose(header.get_zooms(), [0.008, 0.008, 0.04], rtol=1e-6)
    assert header.get_xyzt_units() == ("micron", "unknown")
    (comment,) = load_nifti(case.file("hostile", "nii")).header.extensions
    assert json.loads(comment.get_content()) == HOSTILE_NOTE
    assert not load_nifti(case.file("int16", "nii")).header.extensions


def check_nifti_tool(case: Case) -> None:
    for path, want in case.files("nii", ["int32", "hostile", "wide"]):
        every_index = [-1] * 7
        printed = run("nifti_tool", "-quiet", "-disp_ci", *every_index, "-infiles", path)
        assert_same(np.array(printed.split(), "int64"), want.ravel(), path)


def check_mrcfile(case: Case) -> None:
    types = ["bool", "int8", "uint8", "int16", "uint16", "float16", "float32", "complex64"]
    for path, want in case.files("mrc", [*types, "rank2", "rank4", "wide", "hostile"]):
        assert_same(mrcfile.read(path), want, path)
        complaints = io.StringIO()
        assert mrcfile.validate(path, print_file=complaints), complaints.getvalue()
    case.assert_absent("mrc", ["rank1", "rank5", "empty", *(t for t in TYPES if t not in types)])
    with mrcfile.mmap(case.file("sparse", "mrc")) as volume:
        assert volume.data[-1, -1, -1] == SPARSE_LAST
    with mrcfile.open(case.file("voxels", "mrc")) as volume:
        assert volume.voxel_size.item() == (40, 80, 400)
    with mrcfile.open(case.file("hostile", "mrc")) as volume:
        assert json.loads(b"".join(volume.header.label)) == HOSTILE_NOTE


def check_pynrrd(case: Case) -> None:
    for path, want in case.files("nrrd", [*REALS, "rank1", "rank6", "tczyx", "hostile"]):
        assert_same(nrrd.read(str(path), index_order="C")[0], want, path)
    case.assert_absent("nrrd", ["rank0", "empty", "complex64"])
    header = nrrd.read_header(str(case.file("image5/0", "nrrd")))
    np.testing.assert_array_equal(header["spacings"], [0.65, 0.325, 2, np.nan, 250])
    assert header["units"] == ["um", "um", "um", "", "ms"] and header["labels"] == ["x", "y", "z", "stain", "t"]
    header = nrrd.read_header(str(case.file("hostile", "nrrd")))
    assert [json.loads(f'"{label}"') for label in header["labels"]] == ["a", "b", HOSTILE]
    assert header["_FillValue"] == "-128"
    with case.file("sparse", "nrrd").open("rb") as file:
        sizes = nrrd.read_header(file)["sizes"]
        file.seek(2 * (int(np.prod(sizes)) - 1), io.SEEK_CUR)
        assert file.read() == SPARSE_LAST.to_bytes(2, "little")


def check_teem(case: Case) -> None:
    copy = case.scratch / "copy.nrrd"
    for path, want in case.files("nrrd", [*REALS, "rank1", "voxels", "hostile", "image5/2"]):
        run("teem-unu", "save", "-i", path, "-f", "nrrd", "-e", "gzip", "-en", "big", "-o", copy)
        assert_same(nrrd.read(str(copy), index_order="C")[0], want, path)


if __name__ == "__main__":
    main(check_nibabel, check_nifti_tool, check_mrcfile, check_pynrrd, check_teem)
