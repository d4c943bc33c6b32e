"""A minimal FLIR radiometric JPEG, laid out as ExifTool documents it."""

import struct

import cv2
import numpy as np

R1, R2, B, OFFSET = 15000.0, 0.0125, 1400.0, -6000


def write_flir(path, celsius, reflected=20.0, index=">", records="<"):
    """A black body at no distance, inside a 640 x 480 picture."""
    counts = R1 / (R2 * (np.exp(B / (celsius + 273.15)) - 1)) - OFFSET
    raw = struct.pack("<HHH26x", 2, *celsius.shape[::-1]) + counts.round().astype("<u2").tobytes()
    camera = bytearray(900)
    struct.pack_into("<6f4xf", camera, 32, 1, 0, reflected + 273.15, 293.15, 293.15, 1, 0.5)
    struct.pack_into("<3f12x5f", camera, 88, R1, B, 1, 0.0066, 0.0126, -0.0023, -0.0067, 1.9)
    struct.pack_into("<if", camera, 776, OFFSET, R2)
    struct.pack_into("<H", camera, 0, 2)
    if records == ">":
        raw = np.frombuffer(raw, "u2").byteswap().tobytes()
        camera = b"\0\2" + np.frombuffer(camera, "u4").byteswap().tobytes()[2:]
    block = struct.pack(index + "4s16sIII32x", b"FFF", b"", 100, 64, 4)
    block += struct.pack(index + "HHIIII12x", 1, 2, 100, 1, 192 + len(camera), len(raw))
    block += struct.pack(index + "HHIIII76x", 32, 1, 100, 1, 192, len(camera)) + camera + raw
    parts = [block[start : start + 60_000] for start in range(0, len(block), 60_000)]
    segments = b"".join(
        struct.pack(">HH5sBBB", 0xFFE1, len(part) + 10, b"FLIR", 1, number, len(parts) - 1) + part
        for number, part in enumerate(parts)
    )
    picture = bytes(cv2.imencode(".jpg", np.zeros((480, 640, 3), np.uint8))[1])
    path.write_bytes(picture[:2] + segments + picture[2:])
    return path
