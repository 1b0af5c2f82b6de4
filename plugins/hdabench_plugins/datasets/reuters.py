"""Multilingual Reuters: news in five languages, each with its own vocabulary."""

import hashlib
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from io import BytesIO
from itertools import permutations
from pathlib import Path
from typing import IO, Any

import numpy as np

from hdabench import Dataset, Domain, InputError, RemoteFile, cache_folder, principal_components

ARCHIVE = RemoteFile(
    "reuters/reuters.zip",
    "https://archive.ics.uci.edu/static/public/259/"
    "reuters+rcv1+rcv2+multilingual+multiview+text+categorization+test+collection.zip",
    check=zipfile.is_zipfile,
)
# Documents and vocabulary. The archive has no published checksum, so it is checked against these.
SHAPES = {
    "en": (18758, 21531),
    "fr": (26648, 24893),
    "gr": (29953, 34279),
    "it": (24039, 15506),
    "sp": (12342, 11547),
}
CLASSES = ("C15", "CCAT", "E21", "ECAT", "GCAT", "M11")


class Reuters(Dataset):
    """Multilingual Reuters: five languages, PCA to 60% energy (166 MB).

    Each language has its own original documents, so there are no pairs.
    """

    domains = tuple(SHAPES)
    tasks = tuple(map(":".join, permutations(SHAPES, 2)))
    source_labels = 100
    target_labels = 10
    test_rows: int | None = 500
    citation = "Amini, Usunier and Goutte, NIPS 2009"

    def load(self, domain: str) -> Domain:
        path = ARCHIVE.fetch()
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        X, labels = _cached(_read_originals, ignore=["path"])(path, digest, SHAPES)[domain]
        return Domain(reduced(X), labels)


def reduced(X: Any) -> np.ndarray:
    """A language's principal components up to 60% energy, computed once for each content."""
    return _cached(_components)(X)


def _components(X: Any) -> np.ndarray:
    return principal_components(X, energy=0.6).astype(np.float32)


def _cached(function: Callable[..., Any], ignore: list[str] | None = None) -> Callable[..., Any]:
    from joblib import Memory

    try:
        return Memory(cache_folder(), verbose=0).cache(function, ignore=ignore)
    except OSError as error:
        raise InputError(
            f"Cannot write to {cache_folder()} ({error.strerror}). "
            "Set HDABENCH_CACHE to a writable folder."
        ) from error


def _read_originals(
    path: Path, digest: str, shapes: dict[str, tuple[int, int]]
) -> dict[str, tuple[Any, np.ndarray]]:
    """Every language's matrix and labels, in one pass. `digest` only keys the cache.

    Members are streamed and never extracted, so the archive cannot write anywhere.
    """
    languages = {f"Index_{name.upper()}-{name.upper()}": name for name in shapes}
    originals = {}
    try:
        with zipfile.ZipFile(path) as outer:
            inner = zipfile.Path(outer, "rcv1rcv2aminigoutte.tar.bz2").open("rb")
            with inner, tarfile.open(fileobj=inner, mode="r|bz2") as members:
                for member in members:
                    language = languages.get(member.name.rpartition("/")[2])
                    if language and member.isfile() and (file := members.extractfile(member)):
                        originals[language] = _read_index(file, member.name, shapes[language])
        if missing := [index for index, name in languages.items() if name not in originals]:
            raise ValueError(f"it has no {missing[0]}")
    except (
        OSError,
        EOFError,
        ValueError,
        zipfile.BadZipFile,
        tarfile.TarError,
        zlib.error,
    ) as error:
        raise InputError(
            f"{path} is not the published Reuters collection: {error}. "
            f"Move it away to download it again, or replace it with {ARCHIVE.url}"
        ) from error
    return originals


def _read_index(file: IO[bytes], name: str, shape: tuple[int, int]) -> tuple[Any, np.ndarray]:
    """Lines of `CLASS INDEX:VALUE ...`: svmlight, except that the class is a word."""
    from sklearn.datasets import load_svmlight_file

    documents = [line.split(maxsplit=1) for line in file.read().splitlines() if line.strip()]
    labels = np.array([document[0].decode() for document in documents])
    if len(labels) != shape[0] or set(labels) != set(CLASSES):
        raise ValueError(
            f"{name} has {len(labels)} documents of {len(set(labels))} classes, "
            f"not {shape[0]} of {', '.join(CLASSES)}"
        )
    numeric = b"\n".join(b" ".join([b"0", *document[1:]]) for document in documents)
    return load_svmlight_file(BytesIO(numeric), n_features=shape[1], zero_based=False)[0], labels
