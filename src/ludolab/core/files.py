"""Reading users' files, and writing ours."""

import os
import shutil
import uuid
from dataclasses import dataclass
from pathlib import Path

from ludolab.core.diagnostics import file_error

MAX_TEXT_BYTES = 8 * 2**20


@dataclass(frozen=True, slots=True)
class Text:
    """A file's content, with the name under which to report it."""

    file: str
    content: str


def read_text(path: str | os.PathLike[str]) -> Text:
    try:
        with Path(path).open("rb") as stream:
            return decode_text(str(path), stream.read(MAX_TEXT_BYTES + 1))
    except OSError as error:
        raise file_error(path, f"cannot read this file: {error.strerror}", "Check the path.") from None


def decode_text(file: str, data: bytes) -> Text:
    """Read UTF-8, with or without a BOM, with any line ending. Every text that users give comes this way."""
    if len(data) > MAX_TEXT_BYTES:
        raise file_error(file, f"this file is over the limit of {MAX_TEXT_BYTES >> 20} MB")
    try:
        return Text(file, data.replace(b"\r\n", b"\n").replace(b"\r", b"\n").decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise file_error(file, "this is not UTF-8 text", "Save the file as UTF-8.", line) from None


def write_file(path: str | os.PathLike[str], content: str | bytes) -> Path:
    """Write atomically: a reader sees the old file or the new one, never a part.

    It replaces whatever is there. Results go through `api.saving`, which first checks whose file that is.
    """
    target = Path(path)
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise file_error(path, f"cannot write this file: {error.strerror}", "Choose another place.") from None
    return target
