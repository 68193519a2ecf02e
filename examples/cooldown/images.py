"""Training sets, as images of shape (count, channels, height, width) in [0, 1], and their labels."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np

import stochcheck as sc

Images = tuple[np.ndarray, np.ndarray]
_PIXELS = 3 * 32 * 32


def digits() -> Images:
    """scikit-learn's copy of the UCI handwritten digits (Alpaydin and Kaynak), at 8 × 8 pixels."""
    from sklearn.datasets import load_digits

    data = load_digits()
    return data.images[:, None].astype(np.float32) / 16, data.target


def cifar10(folder: Path) -> Images:
    """The training batches of CIFAR-10 (Krizhevsky, 2009), in its binary or its Python version."""
    files = sorted(folder.rglob("data_batch_[1-5].bin")) or sorted(folder.rglob("data_batch_[1-5]"))
    if not files:
        raise sc.StochcheckError(f"there is no data_batch_1 under {folder}. Unpack the CIFAR-10 archive there")
    pixels, labels = map(np.concatenate, zip(*map(_batch, files), strict=True))
    return pixels.reshape(-1, 3, 32, 32).astype(np.float32) / 255, labels.astype(np.int64)


def _batch(file: Path) -> Images:
    try:
        if file.suffix == ".bin":
            records = np.fromfile(file, np.uint8).reshape(-1, 1 + _PIXELS)
            pixels, labels = records[:, 1:], records[:, 0]
        else:
            with file.open("rb") as stream:
                batch = _ArraysOnly(stream, encoding="bytes").load()
            pixels, labels = batch[b"data"], np.array(batch[b"labels"])
        if pixels.shape != (len(labels), _PIXELS) or labels.max() > 9:
            raise ValueError("its images or labels are wrong")
    except (ValueError, KeyError, EOFError, pickle.UnpicklingError) as error:
        raise sc.StochcheckError(f"{file} is not a whole CIFAR-10 batch ({error}). Unpack the archive again") from None
    return pixels, labels


class _ArraysOnly(pickle.Unpickler):
    """A pickle can run any code. This one may only build an array."""

    def find_class(self, module: str, name: str) -> Any:
        builders = {"_reconstruct": np.zeros(0).__reduce__()[0], "ndarray": np.ndarray, "dtype": np.dtype}
        if name not in builders:
            raise pickle.UnpicklingError(f"it asks for {module}.{name}")
        return builders[name]
