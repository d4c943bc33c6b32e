"""One small picture, written in every format and compression that the program reads."""

import bz2
import struct
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import imagecodecs
import nibabel
import nrrd
import numpy as np
import tifffile
from PIL import Image
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import encapsulate

PICTURE = (20 + np.add.outer(np.arange(32) // 4, np.arange(48) // 3)).astype(np.uint8)
"""Its values suit grey levels and degrees Celsius alike."""

# The calibration of an imaginary thermal camera: counts = R / (exp(B / kelvin) - 1).
_PLANCK_R, _PLANCK_B = 1.5e6, 1400


def _dicom(syntax: uid.UID, codec: str | None, path: Path, **options: object) -> None:
    file = Dataset()
    file.file_meta = FileMetaDataset()
    file.SOPClassUID, file.SOPInstanceUID = uid.SecondaryCaptureImageStorage, uid.generate_uid()
    file.set_pixel_data(PICTURE, "MONOCHROME2", 8)
    if codec:
        file.PixelData = encapsulate([getattr(imagecodecs, f"{codec}_encode")(PICTURE, **options)])
    elif syntax.is_compressed:
        file.compress(syntax)
    file.file_meta.TransferSyntaxUID = syntax
    file.save_as(path, enforce_file_format=True)


def _picture(kind: str, path: Path) -> None:
    Image.fromarray(PICTURE).save(path, kind, quality=100)


def _tiff(compression: str, path: Path) -> None:
    tifffile.imwrite(path, PICTURE, compression=compression)


def _nifti(path: Path) -> None:
    path.write_bytes(nibabel.Nifti1Image(PICTURE.T, np.eye(4)).to_bytes())


def _nrrd(path: Path) -> None:
    nrrd.write(str(path), PICTURE.T)


def _matrix(path: Path) -> None:
    with bz2.open(path, "wt") as file:
        np.savetxt(file, PICTURE + 0.25, fmt="%.2f")


def _flir(path: Path) -> None:
    """A JPEG with FLIR's two essential records: the camera's settings and the raw counts."""
    counts = _PLANCK_R / np.expm1(_PLANCK_B / (PICTURE + 273.15))
    raw = struct.pack("<3H26x", 2, *PICTURE.shape[::-1]) + counts.astype("<u2").tobytes()
    camera = bytearray(832)
    # A black body, no distance away, in a room at 293 K.
    struct.pack_into("<6f", camera, 32, 1, 0, 293, 293, 293, 1)
    struct.pack_into("<3f", camera, 88, _PLANCK_R, _PLANCK_B, 1)
    struct.pack_into("<f", camera, 780, 1)
    header = struct.pack(">4s16x3I32x", b"FFF", 100, 64, 4)
    index = struct.pack(">H10x2I12xH10x2I76x", 32, 192, len(camera), 1, 192 + len(camera), len(raw))
    segment = b"FLIR\0\1\0\0" + header + index + camera + raw
    _picture("JPEG", path)
    jpeg = path.read_bytes()
    path.write_bytes(jpeg[:2] + struct.pack(">2H", 0xFFE1, len(segment) + 2) + segment + jpeg[2:])


WRITERS: dict[str, Callable[[Path], None]] = {
    "DICOM, uncompressed": partial(_dicom, uid.ExplicitVRLittleEndian, None),
    "DICOM, deflated": partial(_dicom, uid.DeflatedExplicitVRLittleEndian, None),
    "DICOM, RLE": partial(_dicom, uid.RLELossless, None),
    "DICOM, JPEG": partial(_dicom, uid.JPEGBaseline8Bit, "jpeg8", level=100),
    "DICOM, lossless JPEG": partial(_dicom, uid.JPEGLosslessSV1, "jpeg8", lossless=True),
    "DICOM, JPEG-LS": partial(_dicom, uid.JPEGLSLossless, "jpegls"),
    "DICOM, JPEG 2000": partial(_dicom, uid.JPEG2000Lossless, "jpeg2k", codecformat="j2k"),
    "DICOM, HTJ2K": partial(_dicom, uid.HTJ2KLossless, "htj2k", reversible=True),
    **{kind: partial(_picture, kind) for kind in ("BMP", "PNG", "JPEG", "PPM")},
    **{f"TIFF, {kind}": partial(_tiff, kind) for kind in ("LZW", "deflate", "PackBits", "JPEG")},
    "NIfTI": _nifti,
    "NRRD": _nrrd,
    "thermal matrix": _matrix,
    "FLIR radiometric JPEG": _flir,
}


def write_workbook(path: Path) -> None:
    """The least that is an Excel workbook: one sheet, which holds `PICTURE`."""
    rows = ("".join(f"<c><v>{value}</v></c>" for value in row) for row in PICTURE)
    cells = "".join(f"<row>{row}</row>" for row in rows)
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = '<Relationships><Relationship Id="1" Type="{}/{}" Target="{}"/></Relationships>'.format
    sheet = '<sheets><sheet name="a" sheetId="1" r:id="1"/></sheets>'
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("_rels/.rels", link(kind, "officeDocument", "xl/workbook.xml"))
        book.writestr("xl/workbook.xml", f'<workbook xmlns:r="{kind}">{sheet}</workbook>')
        book.writestr("xl/_rels/workbook.xml.rels", link(kind, "worksheet", "worksheets/a.xml"))
        book.writestr(
            "xl/worksheets/a.xml", f"<worksheet><sheetData>{cells}</sheetData></worksheet>"
        )
