"""The user's own recordings in data/own: finding those that a pattern matches, and those that nothing uses."""

import re
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from pedcast.errors import UserError
from pedcast.utils.project import Layout, root

# Files that are read without being named, such as a MOT sequence's details or a map's image, and those for people.
COMPANIONS = re.compile(r"seqinfo\.ini|labels\.txt|readme.*|.*\.(md|pgm|png|jpe?g|mp4)", re.IGNORECASE)


def own_folder(layout: Layout) -> Path:
    """The dataset's folder in data/own. Git ignores it, so it is in the project and not in an experiment's copy."""
    return root() / layout.folder("own")


def files_in(folder: Path, pattern: str = "**/*") -> list[str]:
    """The files that match, by their paths from `folder`. Hidden ones, such as .DS_Store, do not count."""
    paths = (path.relative_to(folder) for path in folder.glob(pattern) if path.is_file())
    return sorted(path.as_posix() for path in paths if not any(part.startswith(".") for part in path.parts))


def matching_files(pattern: str, layout: Layout) -> list[str]:
    """The user's files that match. A machine that has none of them may have pulled copies into data/raw."""
    try:
        if files := files_in(own_folder(layout), pattern) or files_in(layout.folder("raw"), pattern):
            return files
    except (ValueError, NotImplementedError):  # pathlib's answers to a malformed and to an absolute pattern
        pass
    raise UserError(f"No file in {layout.folder('own')} matches {pattern}. Put the recordings there.")


def recording_name(file: str) -> str:
    """A file's path without its suffix, in the characters that a recording's name may have."""
    return re.sub(r"[^\w.-]+", "-", PurePosixPath(file).with_suffix("").as_posix())


def unused_files(layout: Layout, named: Collection[str]) -> list[Path]:
    """The files in the dataset's own folder that are not `named`, and those that lie loose in data/own."""
    own, used = own_folder(layout), {PurePosixPath(file) for file in named}
    unused = [layout.folder("own") / file for file in files_in(own) if PurePosixPath(file) not in used]
    loose = [layout.folder("own").with_name(file) for file in files_in(own.parent, "*")]
    return [path for path in unused + loose if not COMPANIONS.fullmatch(path.name)]
