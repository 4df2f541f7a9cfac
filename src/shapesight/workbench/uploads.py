"""Keeping the pictures that are dropped on the page."""

import filecmp
import re
import shutil
from collections.abc import AsyncIterator
from itertools import count
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from starlette.concurrency import run_in_threadpool

from shapesight.core.errors import InputError
from shapesight.io.pictures import PICTURE_SUFFIXES, open_pictures

MOST_BYTES = 2 << 30
_SPARE_BYTES = 200 << 20  # Left on the disk, so that edits can still be saved.


async def receive_picture(folder: Path, name: str, size: int, chunks: AsyncIterator[bytes]) -> Path:
    """Save a file of ``size`` bytes in ``folder``, if it is a picture. No other file is replaced."""
    safe = re.sub(r'[<>:"|?*\x00-\x1f]', "_", PureWindowsPath(name).name).strip(". ")
    stem, suffix = Path(safe).stem[:60], Path(safe).suffix
    if suffix.lower() not in PICTURE_SUFFIXES:
        raise InputError(f"{name}: is not a kind of picture that shapesight reads")
    if size > MOST_BYTES:
        raise InputError(
            f"{name}: is over {MOST_BYTES >> 30} GB; give its folder to 'shapesight open' instead"
        )
    folder.mkdir(parents=True, exist_ok=True)
    if size > shutil.disk_usage(folder).free - _SPARE_BYTES:
        raise InputError(f"{name}: there is no room for it in {folder}")
    with TemporaryDirectory(prefix=".partial-", dir=folder) as hidden:
        draft = Path(hidden, f"picture{suffix}")
        with draft.open("wb") as file:
            async for chunk in chunks:
                if file.tell() + len(chunk) > size:
                    raise InputError(f"{name}: is longer than it was said to be")
                file.write(chunk)
        await run_in_threadpool(_check, draft, name)
        targets = (folder / f"{stem}{f' ({copy})' * (copy > 1)}{suffix}" for copy in count(1))
        target = next(
            path for path in targets if not path.exists() or filecmp.cmp(path, draft, shallow=False)
        )
        return target if target.exists() else draft.rename(target)


def _check(draft: Path, name: str) -> None:
    try:
        next(open_pictures(draft))
    except InputError as error:
        raise InputError(str(error).replace(str(draft), name)) from error
