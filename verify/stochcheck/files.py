"""How the harness writes files, and its cache of kernels and finished work."""

import contextlib
import hashlib
import os
import re
import sys
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from stochcheck.errors import StochcheckError

CACHE_LIMIT = 512 * 2**20  # bytes
_SHELVES = ("kernels", "results")


def write_atomically(path: Path, content: bytes) -> None:
    """Readers see the old file or the whole new one, even if this process is killed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextlib.contextmanager
def writing(folder: Path, option: str = "--out") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StochcheckError(f"cannot write to {folder}: {error.strerror}. Choose another with {option}") from None


def require_writable(folder: Path, option: str = "--out") -> None:
    """Find out before the work, not after it."""
    with writing(folder, option):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()


def spare_foreign(path: Path) -> None:
    """A file of this name that we did not write is somebody's work, so it is renamed and not replaced."""
    if path.is_file() and (content := path.read_bytes()) and b"stochcheck" not in content:
        kept = path.replace(path.with_stem(f"{path.stem}-{hashlib.sha256(content).hexdigest()[:8]}"))
        print(f"stochcheck: {path} was not a report, so it is kept as {kept}", file=sys.stderr)


def cache_folder() -> Path:
    return Path(os.environ.get("STOCHCHECK_CACHE_DIR") or platformdirs.user_cache_path("stochcheck"))


def recall(shelf: str, key: str) -> bytes | None:
    """An entry, if it is there and whole. Damaged machine code must never run."""
    path = cache_folder() / shelf / key
    try:
        content = path.read_bytes()
    except OSError:
        return None
    with contextlib.suppress(OSError):
        path.touch()
    return content[32:] if _seal(key, content[32:]) == content[:32] else None


def remember(shelf: str, key: str, entry: bytes) -> bytes:
    with contextlib.suppress(OSError):  # a full or read-only cache costs only time
        write_atomically(cache_folder() / shelf / key, _seal(key, entry) + entry)
        if key.startswith("00"):  # one write in 256
            trim_cache(CACHE_LIMIT)
    return entry


def _seal(key: str, entry: bytes) -> bytes:
    return hashlib.sha256(key.encode() + entry).digest()


def cache_entries() -> list[tuple[Path, int]]:
    """Each entry and its size, most recently used first. Other files are not ours, wherever the folder points."""
    entries = []
    for path in (path for shelf in _SHELVES for path in (cache_folder() / shelf).glob("*")):
        with contextlib.suppress(OSError):  # another run may be trimming too
            if re.fullmatch(r"[0-9a-f]{64}|\.[0-9a-f]{64}\.[0-9a-f]{32}", path.name):
                entries.append((path.stat().st_mtime, path, path.stat().st_size))
    return [(path, size) for _, path, size in sorted(entries, reverse=True)]


def trim_cache(limit: int) -> None:
    total = 0
    for path, size in cache_entries():
        total += size
        if total > limit or not limit:
            path.unlink(missing_ok=True)
