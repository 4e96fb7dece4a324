"""Read data.csv, data.png and data.jsonl: check_tables.py CHECK STORE MOUNT"""

import csv
import errno
import json
from pathlib import Path

import numpy as np
import zarr
from formats_case import REALS, SPARSE_LAST, TYPES, Case, Values, assert_same, main
from PIL import Image


def assert_fails(path: Path) -> None:
    try:
        path.read_bytes()
    except OSError as error:
        assert error.errno == errno.EIO, error
    else:
        raise AssertionError(f"{path} was read")


def rows(path: Path) -> list[list[object]]:
    """The fields as Python's own numbers, which are exact."""
    with path.open(newline="") as file:
        return [[int(f) if f.lstrip("-").isdigit() else complex(f) for f in row] for row in csv.reader(file)]


def check_csv(case: Case) -> None:
    for dtype in TYPES:
        assert rows(case.file(dtype, "csv", "-1")) == case.source(dtype)[-1].tolist(), dtype
    assert rows(case.file("wide", "csv")) == case.source("wide").tolist()
    assert rows(case.file("rank1", "csv")) == case.source("rank1")[:, None].tolist()
    assert rows(case.file("rank0", "csv")) == [[case.source("rank0").item()]]
    assert np.loadtxt(case.file("special", "csv"), delimiter=",").tobytes() == case.source("special").tobytes()
    assert case.file("masked", "csv").read_text() == "10.0,-9999.0,20.0\nNaN,30.0,61.0\n"
    assert case.file("empty", "csv").read_text() == ""
    assert case.file("sparse", "csv", "-1+-1..+-2..").read_text() == f"0,{SPARSE_LAST}\n"
    case.assert_absent("csv", ["rank3", "texts"])


def picture(path: Path) -> Values:
    with Image.open(path) as image:
        image.verify()
    with Image.open(path) as image:
        return np.asarray(image)


def stretched(values: Values) -> Values:
    exact = values.astype(np.longdouble)
    return np.asarray(np.floor((exact - exact.min()) / np.ptp(exact) * 255 + 0.5), "uint8")


def check_png(case: Case) -> None:
    for array in [*REALS, "large"]:
        assert_same(picture(case.file(array, "png", "-1")), stretched(case.source(array)[-1]), array)
    assert_same(picture(case.file("wide", "png")), stretched(case.source("wide")), "wide")
    assert_same(picture(case.file("wide", "png", "0")), stretched(case.source("wide")[:1]), "one axis")
    assert picture(case.file("rank0", "png")).tolist() == [[0]]
    masked = [[[0, 255], [0, 0], [50, 255]], [[0, 0], [100, 255], [255, 255]]]
    assert picture(case.file("masked", "png")).tolist() == masked
    special = picture(case.file("special", "png"))
    assert special[0].tolist() == [[0, 0], [255, 255], [0, 255], [128, 255]] and special[2, 0, 0] == 255
    assert picture(case.file("hostile", "png", "0"))[0, 0].tolist() == [0, 0]
    case.assert_absent("png", ["rank3", "empty", "texts"])
    assert not case.file("complex64", "png", "0").exists()


def check_jsonl(case: Case) -> None:
    texts = np.asarray(zarr.open_array(case.store / "arrays/texts", mode="r")[...])
    for selection, want in ("", texts), ("..3+1....7", texts[:3, 1::7]), ("0+1", texts[0, 1:2]):
        lines = case.file("texts", "jsonl", selection).read_text("utf-8").splitlines()
        assert [json.loads(line) for line in lines] == want.ravel().tolist(), selection
    assert (case.mount / "blobs/data.jsonl").read_text() == '"//4="\n""\n'
    assert_fails(case.mount / "not_utf8/data.jsonl")
    case.assert_absent("jsonl", ["int16"])


if __name__ == "__main__":
    main(check_csv, check_png, check_jsonl)
