"""What a path holds, judged by its contents rather than its name."""

import codecs
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Literal

from placerec_ros.core.errors import PlacerecError

Kind = Literal["bag", "video", "model", "folder", "picture", "table"]

MCAP = b"\x89MCAP0\r\n"
ROS1 = b"#ROSBAG V2.0\n"
SQLITE = b"SQLite format 3\0"
ZSTD = b"\x28\xb5\x2f\xfd"
METADATA = "metadata.yaml"
PICTURE = re.compile(
    rb"\xff\xd8\xff|\x89PNG|BM....\0{4}|P[1-6]\s+[#\d]|II\*\0|MM\0\*|RIFF....WEBP", re.DOTALL
)
# A file with such a name counts as a picture whatever it holds, so that a broken one is reported.
PICTURE_NAME = re.compile(r".*\.(jpe?g|jfif|png|bmp|p[bgnp]m|tiff?|webp|hei[cf]|avif)", re.I)
CLUTTER = re.compile(r"\..*|__MACOSX|@eaDir|lost\+found")


def kind_of(path: Path) -> Kind:
    if path.is_dir():
        return "bag" if _is_bag_folder(path) else "folder"
    if path.exists() and not path.is_file():
        raise PlacerecError(f"{path} is a device or a pipe; record it to a file first")
    start = head(path)
    if not start:
        raise PlacerecError(f"{path} is empty; record or copy it again")
    if path.name == METADATA or _is_bag_file(path):
        return "bag"
    if start.startswith(SQLITE):
        return "model"
    if is_picture(path):
        return "picture"
    if start.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise PlacerecError(f"{path} is a workbook or an archive; save it as CSV, or unpack it")
    is_text = b"\0" not in start or start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return "table" if is_text and not start.startswith(b"YUV4MPEG") else "video"


def is_picture(path: Path) -> bool:
    return bool(PICTURE_NAME.fullmatch(path.name) or (path.is_file() and PICTURE.match(head(path))))


def bag_files(folder: Path) -> list[Path]:
    return [path for path in entries(folder) if path.is_file() and _is_bag_file(path)]


def entries(folder: Path) -> list[Path]:
    """What a folder holds, without what file managers leave there, and with 2 before 10."""
    return sorted(
        (path for path in folder.iterdir() if not CLUTTER.fullmatch(path.name)), key=_rank
    )


def head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(512)


@contextmanager
def readable(path: Path) -> Iterator[None]:
    """Report a failure to read as bad input."""
    try:
        yield
    except OSError as error:
        raise PlacerecError(
            f"cannot read {error.filename or path}: {error.strerror}; check the path and its rights"
        ) from None


def connect_to_read(path: Path) -> sqlite3.Connection:
    """Open a recording's database without changing it, even if its end is missing."""
    path = path.resolve()
    has_log = Path(f"{path}-wal").exists()  # It holds the last messages before a crash.
    uri = f"{path.as_uri()}?{'mode=ro' if has_log else 'immutable=1'}"
    database = sqlite3.connect(uri, uri=True, check_same_thread=False)
    database.execute("PRAGMA writable_schema = ON")  # Else SQLite refuses a short file outright.
    return database


def _is_bag_folder(folder: Path) -> bool:
    metadata = folder / METADATA
    if metadata.is_file() and b"rosbag2" in head(metadata):
        return True
    if any(PICTURE_NAME.fullmatch(path.name) or path.is_dir() for path in entries(folder)):
        return False
    return bool(bag_files(folder))


def _is_bag_file(path: Path) -> bool:
    start = head(path)
    if start.startswith(SQLITE):
        with suppress(sqlite3.DatabaseError), closing(connect_to_read(path)) as database:
            return bool(database.execute("PRAGMA table_info(topics)").fetchall())
        return path.suffix == ".db3"  # Too little of it is left to tell.
    return start.startswith((MCAP, ROS1, ZSTD))


def _rank(path: Path) -> tuple[list[str | float], str]:
    stem = path.stem if PICTURE_NAME.fullmatch(path.name) else path.name
    # A name such as 1305031102.175 is a stamp, whose fraction must not count as a whole number.
    parts = re.split(r"(\d{9,}\.\d+|\d+)", stem.casefold())
    return [float(part) if index % 2 else part for index, part in enumerate(parts)], path.name
