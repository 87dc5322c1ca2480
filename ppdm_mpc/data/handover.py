"""How data in memory reaches a site's process: as an Arrow file, which runs no code when read."""

import os
import tempfile
from pathlib import Path


def is_named(source: object) -> bool:
    """Whether the source is a path, a glob or a URL, which a site opens itself."""
    return isinstance(source, str | os.PathLike)


def stash(source: object, folder: Path) -> Path:
    """Write a frame, a matrix or baskets to a new private file, which `read` reads the same way."""
    from ppdm_mpc.data.frames import STASH_SUFFIX, as_frame

    frame = as_frame(source)
    descriptor, name = tempfile.mkstemp(STASH_SUFFIX, dir=folder)
    with os.fdopen(descriptor, "wb") as file:
        frame.write_ipc(file)
    return Path(name)
