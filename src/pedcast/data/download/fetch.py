"""Fetching pinned files, each from the first source that has the right bytes."""

import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from urllib.parse import quote, urlsplit

from pedcast.data.download import archives, zenodo
from pedcast.data.download.checksums import SourceError, WrongBytes, has_checksum, path_inside, verified
from pedcast.data.download.downloader import Downloader, say
from pedcast.errors import UserError
from pedcast.utils.settings import Settings

MAX_ARCHIVE_SIZE = 100 << 20  # bytes; a larger one holds videos, and is not worth downloading on the chance of a table


@dataclass(frozen=True)
class Sources(Settings):
    """Where a dataset is published, with the timeout and the number of retries for downloads."""

    zenodo_record: int | None = None
    zenodo_api: str = "https://zenodo.org/api"
    github: str | None = None  # the raw folder at the pinned commit
    timeout: float = 30.0  # seconds of silence
    retries: int = 3

    def __post_init__(self) -> None:
        if not 0 < self.timeout < float("inf") or self.retries < 0:
            raise UserError(f"timeout must be above 0 and retries at least 0, not {self.timeout} and {self.retries}.")
        for url in [self.zenodo_api, *filter(None, [self.github])]:
            _check_url(url)


@dataclass(frozen=True)
class Pin(Settings):
    """One file's SHA-256, and where to look for it besides the dataset's sources."""

    sha256: str
    url: str | None = None
    mirror_path: str | None = None  # from the mirror's top folder

    def __post_init__(self) -> None:
        if self.url is not None:
            _check_url(self.url)


def _check_url(url: str) -> None:
    # Left to fail later, a mistyped address would look like a missing network.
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


def fetch_files(pins: Mapping[str, Pin], target: Path, sources: Sources, mirror: Path | None) -> None:
    """Put each file of `pins`, by its relative name, in `target`: from the mirror, its own URL, Zenodo or GitHub."""
    search = _Search(target, _missing_files(target, {name: f"sha256:{pin.sha256}" for name, pin in pins.items()}))
    downloader = Downloader(sources.timeout, sources.retries)
    if mirror is not None:
        _from_mirror(search, mirror, pins)
    for name in list(search.missing):
        if url := pins[name].url:
            search.take(name, str(urlsplit(url).hostname), partial(_save_url, downloader, url, name))
    if search.missing and sources.zenodo_record is not None:
        _from_zenodo(search, downloader, sources.zenodo_api, sources.zenodo_record)
    if sources.github:
        for name in list(search.missing):
            search.take(name, "GitHub", partial(downloader.save, f"{sources.github.rstrip('/')}/{quote(name)}", name))
    # `make run` answers Unreachable by running the demo, which must not hide a fault that the user can fix.
    if any((f"the mirror {mirror}", name) in search.wrong for name in search.missing):
        raise UserError(search.failure(f"Replace the damaged files in {mirror}, or correct their pins in params.yaml."))
    if search.missing:
        cure = "Check the network and the sources in params.yaml, or set PEDCAST_MIRROR to a local copy of the data."
        raise Unreachable(search.failure(cure))


def fetch_originals(sources: Sources, target: Path) -> None:
    """Download the whole Zenodo record into `target`, against the record's checksums."""
    if sources.zenodo_record is None:
        raise UserError("This dataset has no Zenodo record. Set zenodo_record among its sources in params.yaml.")
    search, downloader = _Search(target, {}), Downloader(sources.timeout, sources.retries)
    source = f"Zenodo record {sources.zenodo_record}"
    with search.trying(source):
        files = {file.key: file for file in zenodo.list_files(downloader, sources.zenodo_api, sources.zenodo_record)}
        search.missing = _missing_files(target, {key: file.checksum for key, file in files.items()})
        for key in list(search.missing):
            search.take(key, source, partial(downloader.save, str(files[key].url), key))
    if search.problems:
        error = UserError if search.wrong else Unreachable
        raise error(search.failure("Check the network and run the command again; it keeps the files that are right."))


def _missing_files(target: Path, checksums: Mapping[str, str]) -> dict[str, str]:
    missing = {
        name: checksum for name, checksum in checksums.items() if not has_checksum(path_inside(target, name), checksum)
    }
    for name in missing:
        if (target / name).exists():
            say(f"{target / name}: wrong hash; fetching it again")
    return missing


def _from_mirror(search: _Search, mirror: Path, pins: Mapping[str, Pin]) -> None:
    source = f"the mirror {mirror}"
    for name in list(search.missing):
        if (path := mirror / (pins[name].mirror_path or name)).is_file():
            search.take(name, source, partial(shutil.copyfile, path))
        else:
            search.note(source, "not there" if mirror.is_dir() else "no such folder", name)


def _save_url(downloader: Downloader, url: str, name: str, target: Path) -> None:
    """Download a file, or from an address such as https://host/labels.zip#train/gt.txt, one file of an archive."""
    address, _, member = url.partition("#")
    if not member:
        downloader.save(address, name, target)
        return
    with TemporaryDirectory() as folder:
        archive = Path(folder, "archive").with_suffix(PurePosixPath(urlsplit(address).path).suffix)
        downloader.save(address, name, archive)
        if not (found := dict(archives.members(archive, lambda path: path == member))):
            raise SourceError(f"the archive has no {member}")
    target.write_bytes(found[member])


def _from_zenodo(search: _Search, downloader: Downloader, api: str, record: int) -> None:
    source = f"Zenodo record {record}"
    with search.trying(source):
        files = sorted(zenodo.list_files(downloader, api, record), key=lambda file: file.size)
        for file in files:
            for name in search.named_like(file.key):
                search.take(name, source, partial(downloader.save, str(file.url), name))
        for file in files:
            if search.missing and file.key.lower().endswith(archives.SUFFIXES):
                with search.trying(source, file.key):
                    _from_archive(search, downloader, file, source)
        for name in search.missing:
            search.note(source, "no right copy, loose or in a small archive", name)


def _from_archive(search: _Search, downloader: Downloader, file: zenodo.RecordFile, source: str) -> None:
    if file.size > MAX_ARCHIVE_SIZE:
        raise SourceError(f"over {MAX_ARCHIVE_SIZE >> 20} MiB, so not searched")
    with TemporaryDirectory() as folder:
        archive = Path(folder, "archive").with_suffix(PurePosixPath(file.key).suffix)
        with verified(archive, file.checksum) as scratch:
            downloader.save(str(file.url), file.key, scratch)
        for member, content in archives.members(archive, search.named_like):
            for name in search.named_like(member):
                search.take(name, f"{source}, {file.key}", partial(Path.write_bytes, data=content))
