"""Write images with the metadata of imaging's conventions: make_images.py DIR"""

import io
import json
import sys
import warnings
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
import zarr
from formats_case import Values

NAMES = ['DAPI "5\'" <éα>', "GFP &#65; more", "Cy5"]
COLOURS = ["0000FF", "00FF00", "FF8000"]
RANGES = [(100, 1500), (0, 4000), (250, 900)]
TYPES = {"t": "time", "c": "channel"}
SLIDE_LAST = (1, 2, 3)


def noise(dtype: str, *shape: int) -> Values:
    return np.random.default_rng(shape).integers(0, 250, shape).astype(dtype)


def ome_axes(names: str, unit: str = "micrometer") -> list[dict[str, Any]]:
    units = {"t": {"unit": "millisecond"}, "c": {}}
    return [{"name": name, "type": TYPES.get(name, "space"), **units.get(name, {"unit": unit})} for name in names]


def add_array(group: zarr.Group, name: str, values: Values, **options: Any) -> None:
    chunks = tuple(max(1, n * 3 // 5) for n in values.shape)
    group.create_array(name, shape=values.shape, dtype=values.dtype, chunks=chunks, **options)[...] = values


def write_image(
    folder: Path,
    axes: list[dict[str, Any]],
    levels: list[tuple[Values, list[float], list[float] | None]],
    version: str = "0.4",
    **more: Any,
) -> zarr.Group:
    """An OME-Zarr image whose levels each have values, a scale, and perhaps a translation."""
    group = zarr.open_group(folder, mode="w", zarr_format=2 if version == "0.4" else 3)
    datasets = []
    for i, (values, scale, translation) in enumerate(levels):
        add_array(group, str(i), values)
        steps: list[dict[str, Any]] = [{"type": "scale", "scale": scale}]
        steps += [{"type": "translation", "translation": translation}] if translation else []
        if version == "0.6":
            ends = {"input": {"path": str(i)}, "output": {"name": "physical"}}
            steps = [{"type": "sequence", "transformations": steps, **ends}]
        datasets.append({"path": str(i), "coordinateTransformations": steps})
    space = {"coordinateSystems": [{"name": "physical", "axes": axes}]} if version == "0.6" else {"axes": axes}
    attributes: dict[str, Any] = {"multiscales": [{"name": folder.name, "datasets": datasets, **space}], **more}
    group.attrs.update(attributes if version == "0.4" else {"ome": {"version": version, **attributes}})
    return group


def write_pyramid(folder: Path, names: str, values: Values, steps: dict[str, float], **more: Any) -> None:
    """Three levels, each with every second row and column of the one before."""
    origins = {"t": 500.0, "z": -3.0, "y": 20.0, "x": 1000.0}
    levels: list[tuple[Values, list[float], list[float] | None]] = []
    for factor in 1, 2, 4:
        factors = [factor if name in "yx" else 1 for name in names]
        scale = [steps.get(name, 1.0) * each for name, each in zip(names, factors, strict=True)]
        reduced = values[tuple(slice(None, None, each) for each in factors)]
        levels.append((reduced, scale, [origins.get(name, 0.0) for name in names]))
    write_image(folder, ome_axes(names), levels, **more)


def write_nifti_zarr(folder: Path, image: Any, names: str, header: bytes | None = None) -> None:
    """The voxels of a NIfTI image in two levels, with its header. The image itself is saved next to them."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    nibabel.save(image, folder.with_suffix(".nii"))
    saved: Any = nibabel.load(folder.with_suffix(".nii"))
    if header is None:
        header = folder.with_suffix(".nii").read_bytes()[: saved.dataobj.offset]
    voxels = np.asarray(saved.dataobj.get_unscaled())
    own = "".join(name for name in "xyztc" if name in names)
    values = voxels.astype(voxels.dtype.newbyteorder("<")).transpose([own.index(name) for name in names])
    sizes = [float(saved.header.get_zooms()[own.index(name)]) for name in names]
    halved = values[tuple(slice(1, None, 2) if name in "xyz" else slice(None) for name in names)]
    doubled = [size * (2 if name in "xyz" else 1) for name, size in zip(names, sizes, strict=True)]
    shifts = [size if name in "xyz" else 0.0 for name, size in zip(names, sizes, strict=True)]
    group = write_image(folder, ome_axes(names, "millimeter"), [(values, sizes, None), (halved, doubled, shifts)])
    add_array(group, "nifti", np.frombuffer(header, "uint8"))


def add_scans(folder: Path) -> None:
    turn = nibabel.eulerangles.euler2mat(0.3, -0.2, 0.1)
    scanner = nibabel.affines.from_matvec(turn * [-1.5, 2, 3], [90, -126, -72])
    for name, kind, order in ("one", nibabel.Nifti1Image, "<"), ("two", nibabel.Nifti2Image, ">"):
        header = kind.header_class(endianness=order)
        image: Any = kind(noise("int16", 6, 5, 4, 4), None, header)
        image.set_data_dtype("int16")
        image.set_qform(scanner, "scanner")
        image.set_sform(scanner @ [[1, 0.1, 0, 4], [0, 1, 0, 5], [0, 0, 1.1, 6], [0, 0, 0, 1]], "mni")
        image.header.set_zooms((1.5, 2, 3, 0.8))
        image.header.set_xyzt_units("mm", "sec")
        image.header.set_slope_inter(0.5, -10)
        image.header.set_dim_info(slice=2)
        image.header["descrip"], image.header["toffset"], image.header["slice_code"] = "bold", 2, 1
        image.header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", b"from the scanner"))
        write_nifti_zarr(folder / name, image, "tzyx")
    plain = nibabel.Nifti1Image(noise("uint8", 6, 5, 4), scanner)
    write_nifti_zarr(folder / "damaged", plain, "zyx", header=bytes(348))
    other = io.BytesIO()
    nibabel.Nifti1Image(noise("uint8", 7, 5, 4), scanner).header.write_to(other)
    write_nifti_zarr(folder / "mismatched", plain, "zyx", header=other.getvalue())


def add_slides(folder: Path) -> None:
    primaries = {"channels": [{"color": colour} for colour in ("FF0000", "00FF00", "0000FF")]}
    square = {"y": 0.25, "x": 0.25}
    write_pyramid(folder / "planar", "tczyx", noise("uint8", 1, 3, 1, 604, 1100), square, omero=primaries)
    write_pyramid(folder / "interleaved", "yxc", noise("uint8", 92, 532, 3), {"y": 0.5, "x": 0.25}, version="0.5")
    write_pyramid(folder / "deep", "zyxc", noise("uint16", 2, 20, 30, 3), square)
    bare = zarr.open_group(folder / "bare", mode="w")
    for name, values in ("rgb", noise("uint8", 20, 30, 3)), ("rgba", noise("uint8", 20, 30, 4)):
        add_array(bare, name, values)
    add_array(bare, "film", noise("uint8", 5, 2, 20, 30, 3))
    add_array(bare, "floats", noise("float32", 20, 30, 3) / 249, dimension_names=["y", "x", "c"])
    marked = noise("uint8", 20, 30, 3)
    marked[0, 0], marked[0, 1] = 255, (255, 0, 0)
    add_array(bare, "marked", marked, attributes={"_FillValue": 255})
    add_array(bare, "stains", noise("uint16", 2, 20, 30), dimension_names=["channel", "y", "x"])
    bare.create_array("channel", shape=(2,), dtype=str, dimension_names=["channel"])[:] = np.array(["DAPI", "GFP"])
    packing: dict[str, Any] = {"scale_factor": -0.5, "add_offset": 280, "units": "K"}
    add_array(bare, "packed", noise("int16", 2, 20, 30) - 100, attributes=packing)
    huge = bare.create_array("huge", shape=(1_800_000, 1_900_000, 3), dtype="uint8", chunks=(512, 512, 3))
    huge[-1, -1] = np.array(SLIDE_LAST, "uint8")


def add_collection(folder: Path) -> None:
    """What bioformats2raw writes, with the channels' names only in the XML."""
    zarr.open_group(folder, mode="w", zarr_format=2).attrs["bioformats2raw.layout"] = 3
    zarr.open_group(folder / "OME", mode="w", zarr_format=2).attrs["series"] = ["first", "second"]
    for name in "first", "second":
        write_pyramid(folder / name, "cyx", noise("uint16", 2, 20, 30), {})
    images = "".join(
        f'<Image><Pixels><Channel Name="{name} µ" Color="-16776961"/><Channel Name="{name} 2"/></Pixels></Image>'
        for name in ("one", "two")
    )
    (folder / "OME/METADATA.ome.xml").write_text(f"<OME>{images}</OME>", "utf-8")


def main(folder: Path) -> None:
    warnings.simplefilter("ignore")
    channels = [
        {"label": name, "color": colour, "window": {"start": start, "end": end}}
        for name, colour, (start, end) in zip(NAMES, COLOURS, RANGES, strict=True)
    ]
    steps = {"t": 250.0, "z": 2.0, "y": 0.325, "x": 0.65}
    for names, dtype, version in ("tczyx", "uint16", "0.4"), ("xcytz", "int16", "0.6"):
        values = noise(dtype, 2, 3, 4, 40, 70).transpose(["tczyx".index(name) for name in names])
        write_pyramid(folder / names, names, values, steps, version=version, omero={"channels": channels})
    add_slides(folder)
    add_scans(folder / "scans")
    add_collection(folder / "collection")
    (folder / "zarr.json").write_text(json.dumps({"zarr_format": 3, "node_type": "group"}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
