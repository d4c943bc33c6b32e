"""The largest inputs that are read. Anything larger is refused before it is decoded."""

from cadgui.errors import InputError

MAX_PIXELS = 100_000_000
"""In one frame."""
MAX_FRAMES = 10_000
MAX_VOXELS = 2_000_000_000
MAX_RESAMPLED_VOXELS = 200_000_000
"""In a region's box and the margin that its filters need."""
MAX_ROWS = 1_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 30_000_000
MAX_TEXT_BYTES = 600_000_000
"""Of a table or a thermal matrix, once decompressed."""


def check_shape(frames: int, rows: int, columns: int) -> None:
    if min(frames, rows, columns) < 1:
        raise InputError("The image has no pixels. Export it again.")
    if rows * columns > MAX_PIXELS:
        raise InputError(
            f"The image is {columns:,} x {rows:,} pixels; the limit is {MAX_PIXELS:,} in a frame. "
            "Crop or reduce it."
        )
    if frames > MAX_FRAMES or frames * rows * columns > MAX_VOXELS:
        raise InputError(
            f"The image has {frames:,} frames of {columns:,} x {rows:,} pixels; the limits are "
            f"{MAX_FRAMES:,} frames and {MAX_VOXELS:,} pixels in all. Export a part of it."
        )


def check_table(rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"It has {rows:,} rows of {columns:,} columns; the limits are {MAX_ROWS:,} rows, "
            f"{MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells. Save a part of it."
        )
