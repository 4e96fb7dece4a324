"""Ask every format where each element of a volume lies: check_positions.py DIR, then check_positions.py DIR MOUNT

The first call draws volumes: a convention, an order of axes, steps, directions and origins. Each element holds its own
number. The second draws selections, and compares what each file's reader says with what was drawn.
"""

import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import mrcfile
import nibabel
import nrrd
import numpy as np
import tifffile
import zarr
from formats_case import Values, run
from make_images import add_array, ome_axes, write_image, write_nifti_zarr

CONVENTIONS = ["0.4", "0.5", "0.6", "coordinates", "transform", "nifti", "oblique", "affine", "anatomical"]
ORIENTED = CONVENTIONS[5:]
ANATOMY = ["left-to-right", "posterior-to-anterior", "inferior-to-superior"]


@dataclass
class Volume:
    convention: str
    names: str
    values: Values
    affine: Values  # from the indices along x, y and z to millimetres

    def positions(self, numbers: Values) -> Values:
        indices = np.unravel_index(numbers.astype(int).ravel(), self.values.shape)
        return apply(self.affine, np.stack([indices[self.names.index(name)] for name in "xyz"]))


def apply(affine: Values, indices: Values) -> Values:
    return np.asarray(affine[:3, :3] @ indices + affine[:3, 3:])


def draw(seed: int) -> Volume:
    rng = np.random.default_rng(seed)
    convention = CONVENTIONS[seed % len(CONVENTIONS)]
    names = "".join(rng.permutation(list("xyz" + rng.choice(["", "t", "c", "tc"]))))
    if convention in ("nifti", "oblique"):
        names = "".join(name for name in "tczyx" if name in names)
    shape = [int(rng.integers(4, 8)) if name in "xyz" else 2 for name in names]
    matrix = np.diag(rng.integers(1, 30, 3) / 8)
    if convention != "transform" and rng.random() < 0.6:
        matrix *= rng.choice([-1, 1], 3)
    if convention in ORIENTED:
        matrix = rng.permutation(matrix)
    if convention in ("oblique", "affine"):
        matrix = nibabel.eulerangles.euler2mat(*rng.uniform(0.1, 3, 3)) @ matrix
    affine = nibabel.affines.from_matvec(matrix, rng.integers(-400, 400, 3) / 4)
    return Volume(convention, names, np.arange(np.prod(shape), dtype="uint16").reshape(shape), affine)


def write(folder: Path, v: Volume) -> None:
    def by_axis(of_space: Values, otherwise: float) -> list[float]:
        return [float(of_space["xyz".index(name)]) if name in "xyz" else otherwise for name in v.names]

    axes = ome_axes(v.names, "millimeter")
    scale, translation = by_axis(v.affine.diagonal(), 1), by_axis(v.affine[:, 3], 0)
    if v.convention in ("nifti", "oblique"):
        voxels = v.values.transpose([v.names.index(name) for name in "xyztc" if name in v.names])
        image = nibabel.Nifti1Image(voxels, v.affine)
        image.header.set_xyzt_units("mm")
        write_nifti_zarr(folder, image, v.names)
    elif v.convention == "anatomical":
        lines = np.abs(v.affine[:3, :3]).argmax(axis=0)
        signs = np.sign(v.affine[lines, range(3)])
        for name, line, sign in zip("xyz", lines, signs, strict=True):
            direction = "-".join(ANATOMY[line].split("-")[:: int(sign)])
            axes[v.names.index(name)]["orientation"] = {"type": "anatomical", "value": direction}
        scale, translation = by_axis(v.affine[lines, range(3)] * signs, 1), by_axis(v.affine[lines, 3] * signs, 0)
        write_image(folder, axes, [(v.values, scale, translation)], "0.5")
    elif v.convention == "affine":
        group = write_image(folder, axes, [(v.values, [1.0] * len(axes), None)], "0.6")
        ome: Any = group.attrs["ome"]
        rows = np.eye(len(axes), len(axes) + 1)
        space = [v.names.index(name) for name in "xyz"]
        rows[np.ix_(space, [*space, -1])] = v.affine[:3]
        ends = {"input": {"name": "physical"}, "output": {"name": "atlas"}}
        ome["multiscales"][0]["coordinateSystems"].append({"name": "atlas", "axes": axes})
        ome["multiscales"][0]["coordinateTransformations"] = [{"type": "affine", "affine": rows.tolist(), **ends}]
        group.attrs["ome"] = ome
    elif v.convention == "transform":
        units = ["mm" if name in "xyz" else "" for name in v.names]
        transform = {"axes": list(v.names), "scale": scale, "translate": translation, "units": units}
        add_array(zarr.open_group(folder, mode="w"), "0", v.values, attributes={"transform": transform})
    elif v.convention == "coordinates":
        group = zarr.open_group(folder, mode="w")
        add_array(group, "0", v.values, dimension_names=list(v.names))
        for name, length, step, origin in zip(v.names, v.values.shape, scale, translation, strict=True):
            if name in "xyz":
                positions = origin + step * np.arange(length)
                add_array(group, name, positions, dimension_names=[name], attributes={"units": "mm"})
    else:
        write_image(folder, axes, [(v.values, scale, translation)], v.convention)


def every_index(shape: tuple[int, ...]) -> Values:
    return np.indices(shape).reshape(len(shape), -1)


def ask_nibabel(path: Path) -> tuple[Values, Values]:
    image: Any = nibabel.load(path)
    assert image.header.get_xyzt_units()[0] == "mm"
    if image.header["qform_code"]:
        np.testing.assert_allclose(image.get_qform(), image.affine, atol=2e-3)
    numbers = np.atleast_3d(image.dataobj)
    return numbers, apply(image.affine, every_index(numbers.shape)[:3])


def ask_teem(path: Path) -> tuple[Values, Values]:
    copy = Path(sys.argv[1]) / "copy.nrrd"
    run("teem-unu", "save", "-i", path, "-f", "nrrd", "-o", copy)
    numbers, header = nrrd.read(str(copy))
    assert header["space units"] == ["mm"] * 3
    directions = np.nan_to_num(header["space directions"]).T
    return numbers, directions @ every_index(numbers.shape) + header["space origin"][:, None]


def ask_mrcfile(path: Path) -> tuple[Values, Values]:
    with mrcfile.open(path) as volume:
        numbers, steps, origin = volume.data.T.copy(), volume.voxel_size.item(), volume.header.origin.item()
    affine = nibabel.affines.from_matvec(np.diag(steps), origin) / 1e7
    return numbers, apply(affine, every_index(np.atleast_3d(numbers).shape)[:3])


def ask_ome_xml(path: Path) -> tuple[Values, Values]:
    with tifffile.TiffFile(path) as tiff:
        numbers = np.stack([page.asarray() for page in tiff.pages])
        pixels: Any = ElementTree.fromstring(tiff.pages.first.description).find(".//{*}Pixels")
    corners = np.array([[float(plane.get(f"Position{n}")) for n in "XYZ"] for plane in pixels.findall("{*}Plane")])
    page, row, column = every_index(numbers.shape)
    steps = [float(pixels.get(f"PhysicalSize{name}")) for name in "XY"]
    return numbers, corners[page].T + np.stack([column * steps[0], row * steps[1], 0 * page])


def ask_imagej_tags(path: Path) -> tuple[Values, Values]:
    with tifffile.TiffFile(path) as tiff:
        said: Any = tiff.imagej_metadata
        numbers = tiff.asarray().reshape(said.get("frames", 1), said.get("slices", 1), -1, *tiff.pages.first.shape)
        steps = [1 / each for each in tiff.pages.first.resolution] + [said["spacing"]]
    indices = every_index(numbers.shape)[[4, 3, 1]]
    return numbers, (indices - [[said.get(f"{name}origin", 0)] for name in "xyz"]) * np.array(steps)[:, None]


def compare(folder: Path, v: Volume, rng: np.random.Generator) -> set[str]:
    """Check a volume's files under one selection, and name the formats that could be asked."""
    cuts = {name: slice(int(rng.integers(0, 2)), None, int(rng.integers(1, 3))) for name in v.names}
    terms = {name: f"{cut.start}....{cut.step}" for name, cut in cuts.items()}
    dropped = str(rng.choice(list(v.names))) if rng.random() < 0.4 else ""
    if dropped:
        cuts[dropped], terms[dropped] = slice(1, 2), "1"
    selected = v.values[tuple(cuts.values())]
    readers: dict[str, Callable[[Path], tuple[Values, Values]]] = {"nii": ask_nibabel, "nrrd": ask_teem}
    steps = v.affine.diagonal()[:3]
    flat = dropped in ("x", "y") or dropped == "z" and v.convention in ORIENTED
    one_volume = len(v.names) == 3 if dropped == "z" else len(v.names) - len(dropped) <= 4
    if one_volume and v.convention not in ("oblique", "affine") and not flat:
        readers["mrc"] = ask_mrcfile
    if v.convention not in ORIENTED and not flat and min(steps[:2]) > 0:
        readers["ome.tif"] = ask_ome_xml
        if steps[2] > 0:
            readers["tif"] = ask_imagej_tags
    for extension, ask in readers.items():
        path = folder / f"0/data@{'+'.join(f'{name}={term}' for name, term in terms.items())}.{extension}"
        numbers, positions = ask(path)
        np.testing.assert_array_equal(np.sort(numbers, axis=None), selected.ravel(), err_msg=str(path))
        np.testing.assert_allclose(positions, v.positions(numbers), atol=1e-3, err_msg=f"{path} of {v.convention}")
    return set(readers)


def main(store: Path, mount: Path | None) -> None:
    warnings.simplefilter("ignore")
    asked: set[str] = set()
    for seed in range(6 * len(CONVENTIONS)):
        if mount is None:
            write(store / f"v{seed}", draw(seed))
        for selection in range(3 if mount else 0):
            asked |= compare(Path(str(mount), f"v{seed}"), draw(seed), np.random.default_rng([seed, selection]))
    print(*sorted(asked))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]) if sys.argv[2:] else None)
