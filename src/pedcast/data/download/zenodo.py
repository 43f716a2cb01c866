"""The list of files in a Zenodo record."""

from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import AliasPath, BaseModel, Field, HttpUrl, ValidationError

from pedcast.data.download.checksums import SourceError
from pedcast.data.download.downloader import Downloader


class RecordFile(BaseModel, frozen=True):
    key: str
    size: int
    checksum: str = Field(pattern=r"^(md5|sha1|sha256):[0-9a-fA-F]+$")
    url: HttpUrl = Field(validation_alias=AliasPath("links", "self"))


class Record(BaseModel, frozen=True):
    files: list[RecordFile] = []


def list_files(downloader: Downloader, api: str, record: int) -> list[RecordFile]:
    with TemporaryDirectory() as folder:
        listing = Path(folder, "record.json")
        downloader.save(f"{api.rstrip('/')}/records/{record}", f"Zenodo record {record}", listing)
        try:
            files = Record.model_validate_json(listing.read_bytes()).files
        except ValidationError as error:
            raise SourceError("the answer is not a Zenodo record; it may be an error page") from error
    if not files:
        raise SourceError("the record lists no files; it may be restricted")
    return files
