"""Fetching pinned files, each from the first source that has the right bytes."""

import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import ClassVar
from urllib.parse import quote, urlsplit

from pedcast.data.download import archives, zenodo
from pedcast.data.download.checks import SourceError, WrongBytes, inside, is_right, verified
from pedcast.data.download.download import Downloader, say
from pedcast.errors import UserError

SMALL_ARCHIVE = 100 << 20  # bytes; a larger one holds videos, and is not worth downloading on the chance of a table


@dataclass(frozen=True)
class Sources:
    """Where a dataset is published, and how patiently to ask."""

    __pydantic_config__: ClassVar = {"extra": "forbid"}

    zenodo_record: int | None = None
    zenodo_api: str = "https://zenodo.org/api"
    github: str | None = None  # the raw folder at the pinned commit
    timeout: float = 30.0  # seconds of silence
    retries: int = 3

    def __post_init__(self) -> None:
        if not 0 < self.timeout < float("inf") or self.retries < 0:
            raise UserError(f"timeout must be above 0 and retries at least 0, not {self.timeout} and {self.retries}.")
        # Left to fail later, a mistyped address would pass for a missing network.
        for url in [self.zenodo_api, *filter(None, [self.github])]:
            if urlsplit(url).scheme not in ("http", "https") or not urlsplit(url).hostname:
                raise UserError(f"{url!r} is not a web address. Start it with https:// and a host.")


class Unreachable(UserError):
    """No source could be reached, or none has the file."""

    exit_code = 3


@dataclass
class _Search:
    """The files that are still missing, and what has gone wrong at each source."""

    target: Path
    missing: dict[str, str]  # name -> checksum
    problems: dict[tuple[str, str], list[str]] = field(default_factory=lambda: defaultdict(list))  # -> the files
    wrong: set[tuple[str, str]] = field(default_factory=set)  # (source, file) where the bytes were wrong

    def note(self, source: str, problem: str, file: str = "") -> None:
        self.problems[source, problem].append(file)

    @contextmanager
    def trying(self, source: str, file: str = "") -> Iterator[None]:
        """Note a source's failure in the block, and carry on."""
        try:
            yield
        except SourceError as error:
            self.note(source, str(error), file)
            if isinstance(error, WrongBytes):
                self.wrong.add((source, file))
                say(f"{source}: {file}: {error}")

    def take(self, name: str, source: str, write: Callable[[Path], object]) -> None:
        """Keep what `write` puts at a scratch path, if it is the missing file `name`."""
        with self.trying(source, name):
            with verified(self.target / name, self.missing[name]) as scratch:
                write(scratch)
            del self.missing[name]
            say(f"{name}: from {source}")

    def named_like(self, path: str) -> list[str]:
        """The missing files that a record's file or an archive's member may be, whatever folder it is in."""
        return [name for name in self.missing if PurePosixPath(name).name == PurePosixPath(path).name]

    def failure(self, cure: str) -> str:
        lines = [f"Could not fetch {', '.join(self.missing) or 'the record'}."]
        for (source, problem), files in self.problems.items():
            which = "every file" if len(files) > 1 and files == list(self.missing) else ", ".join(files)
            lines.append("  " + ": ".join(filter(None, [source, which, problem])))
        return "\n".join([*lines, cure])


def fetch_files(pins: Mapping[str, str], target: Path, sources: Sources, mirror: Path | None) -> None:
    """Put each file of `pins` (relative name -> SHA-256) in `target`, from the `mirror` folder, Zenodo or GitHub."""
    search = _Search(target, _lacking(target, {name: f"sha256:{sha256}" for name, sha256 in pins.items()}))
    web = Downloader(sources.timeout, sources.retries)
    if mirror is not None:
        _from_mirror(search, mirror)
    if search.missing and sources.zenodo_record is not None:
        _from_zenodo(search, web, sources.zenodo_api, sources.zenodo_record)
    if sources.github:
        for name in list(search.missing):
            search.take(name, "GitHub", partial(web.save, f"{sources.github.rstrip('/')}/{quote(name)}", name))
    # A caller may answer Unreachable with the demo, which must not hide a fault that the user can mend.
    if any((f"the mirror {mirror}", name) in search.wrong for name in search.missing):
        raise UserError(search.failure(f"Replace the damaged files in {mirror}, or correct their pins in params.yaml."))
    if search.missing:
        cure = "Check the network and the sources in params.yaml, or set PEDCAST_MIRROR to a local copy of the data."
        raise Unreachable(search.failure(cure))


def fetch_originals(sources: Sources, target: Path) -> None:
    """Download the whole Zenodo record into `target`, against the record's checksums."""
    if sources.zenodo_record is None:
        raise UserError("This dataset has no Zenodo record. Set zenodo_record among its sources in params.yaml.")
    search, web = _Search(target, {}), Downloader(sources.timeout, sources.retries)
    source = f"Zenodo record {sources.zenodo_record}"
    with search.trying(source):
        files = {file.key: file for file in zenodo.list_files(web, sources.zenodo_api, sources.zenodo_record)}
        search.missing = _lacking(target, {key: file.checksum for key, file in files.items()})
        for key in list(search.missing):
            search.take(key, source, partial(web.save, str(files[key].url), key))
    if search.problems:
        error = UserError if search.wrong else Unreachable
        raise error(search.failure("Check the network and run the command again; it keeps the files that are right."))


def _lacking(target: Path, checksums: Mapping[str, str]) -> dict[str, str]:
    lacking = {name: checksum for name, checksum in checksums.items() if not is_right(inside(target, name), checksum)}
    for name in lacking:
        if (target / name).exists():
            say(f"{target / name}: wrong hash; fetching it again")
    return lacking


def _from_mirror(search: _Search, mirror: Path) -> None:
    source = f"the mirror {mirror}"
    for name in list(search.missing):
        if (mirror / name).is_file():
            search.take(name, source, partial(shutil.copyfile, mirror / name))
        else:
            search.note(source, "not there" if mirror.is_dir() else "no such folder", name)


def _from_zenodo(search: _Search, web: Downloader, api: str, record: int) -> None:
    source = f"Zenodo record {record}"
    with search.trying(source):
        files = sorted(zenodo.list_files(web, api, record), key=lambda file: file.size)
        for file in files:
            for name in search.named_like(file.key):
                search.take(name, source, partial(web.save, str(file.url), name))
        for file in files:
            if search.missing and file.key.lower().endswith(archives.SUFFIXES):
                with search.trying(source, file.key):
                    _from_archive(search, web, file, source)
        for name in search.missing:
            search.note(source, "no right copy, loose or in a small archive", name)


def _from_archive(search: _Search, web: Downloader, file: zenodo.RecordFile, source: str) -> None:
    if file.size > SMALL_ARCHIVE:
        raise SourceError(f"over {SMALL_ARCHIVE >> 20} MiB, so not searched")
    with TemporaryDirectory() as folder:
        archive = Path(folder, "archive").with_suffix(PurePosixPath(file.key).suffix)
        with verified(archive, file.checksum) as scratch:
            web.save(str(file.url), file.key, scratch)
        for member, content in archives.members(archive, search.named_like):
            for name in search.named_like(member):
                search.take(name, f"{source}, {file.key}", partial(Path.write_bytes, data=content))
