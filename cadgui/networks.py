"""Running the shipped ONNX networks on OpenCV."""

from functools import cache
from pathlib import Path
from threading import Lock

import cv2
import numpy as np

from cadgui.arrays import Array
from cadgui.files import file_digest
from cadgui.paths import MODELS


class Network:
    def __init__(self, path: Path) -> None:
        # From bytes, since OpenCV cannot open every path on Windows.
        self._network = cv2.dnn.readNetFromONNX(np.fromfile(path, np.uint8))
        self._lock = Lock()

    def __call__(self, channels: Array) -> Array:
        """The output for one input. Neither has an axis for the batch."""
        with self._lock:
            self._network.setInput(np.ascontiguousarray(channels[None], np.float32))
            return self._network.forward()[0].copy()


def run(path: Path, channels: Array) -> Array:
    """The output of the network in this file, which is loaded on first use."""
    return load(path)(channels)


@cache
def load(path: Path) -> Network:
    return Network(path)


@cache
def digest(path: Path) -> str:
    return file_digest(path).hex()[:16]


def warm_up() -> None:
    for path in MODELS.glob("*.onnx"):
        load(path)
