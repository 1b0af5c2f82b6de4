"""Finding a dataset's files on disk, or downloading them once."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

from hdabench.errors import InputError

_CONNECT_AND_READ_SECONDS = (5, 30)


def cache_folder() -> Path:
    """Where files that can be made again are kept: HDABENCH_CACHE, or the user's cache folder."""
    return Path(os.environ.get("HDABENCH_CACHE") or user_cache_path("hdabench")).expanduser()


@dataclass(frozen=True)
class RemoteFile:
    """A public file.

    Parameters
    ----------
    name : its place in the data folder, such as `mfeat/Handwritten.mat`.
    url : its address.
    check : `sha256:HEX`, or `git:HEX` for a git blob id. Where no checksum is published, a
        function that says whether the file at a path is sound.
    """

    name: str
    url: str
    check: str | Callable[[Path], bool]

    @classmethod
    def on_github(
        cls, name: str, repository: str, commit: str, path: str, check: str
    ) -> "RemoteFile":
        """A file pinned to one commit of a GitHub repository."""
        return cls(name, f"https://raw.githubusercontent.com/{repository}/{commit}/{path}", check)

    def fetch(self) -> Path:
        """The checked file: from HDABENCH_DATA, from the cache folder, or else downloaded.

        A download goes to HDABENCH_DATA if that is set and writable, or else to the cache folder.
        """
        folders = [cache_folder() / "data"]
        if chosen := os.environ.get("HDABENCH_DATA"):
            folders.insert(0, Path(chosen).expanduser())
        places = [folder.joinpath(*PurePosixPath(self.name).parts) for folder in folders]
        for place in filter(os.path.isfile, places):
            if not self._is_sound(place):
                raise InputError(
                    f"{place} is damaged, or is not the published file. "
                    f"Move it away to download it again, or replace it with {self.url}"
                )
            return place
        return self._download(next(filter(_can_create, places), places[0]))

    def _is_sound(self, path: Path) -> bool:
        if callable(self.check):
            return self.check(path)
        algorithm, _, expected = self.check.partition(":")
        blob_header = b"blob %d\0" % path.stat().st_size
        digest = hashlib.sha1(blob_header) if algorithm == "git" else hashlib.new(algorithm)
        with path.open("rb") as file:
            return hashlib.file_digest(file, lambda: digest).hexdigest() == expected.lower()

    def _download(self, place: Path) -> Path:
        import pooch

        remedy = f"Get {self.url} and save it as {place}"
        downloader = pooch.HTTPDownloader(
            progressbar=True, chunk_size=2**16, timeout=_CONNECT_AND_READ_SECONDS
        )
        try:
            place.parent.mkdir(parents=True, exist_ok=True)
            # Not pooch.retrieve, which moves a file into place before a git blob id can be checked.
            with TemporaryDirectory(dir=place.parent, prefix=".download-") as scratch:
                partial = Path(scratch, place.name)
                downloader(self.url, str(partial), None)
                if not self._is_sound(partial):
                    raise InputError(f"The download of {place.name} failed its check. {remedy}")
                return partial.replace(place)
        except OSError as error:  # The errors of requests are OSErrors too.
            raise InputError(f"Cannot download {place.name} ({_cause(error)}). {remedy}") from error


def _can_create(path: Path) -> bool:
    nearest = next(filter(os.path.exists, path.absolute().parents))
    # os.access alone would let root write to a folder that is marked read-only.
    return nearest.is_dir() and os.access(nearest, os.W_OK) and nearest.stat().st_mode & 0o222 > 0


def _cause(error: OSError) -> str:
    if (response := getattr(error, "response", None)) is not None:
        return f"HTTP status {response.status_code}"
    return error.strerror if isinstance(error.strerror, str) else type(error).__name__
