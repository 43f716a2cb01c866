import hashlib
import io
import json
import socket
import tarfile
import threading
import zipfile
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, unquote

import pytest
import yaml
from pydantic import TypeAdapter, ValidationError

from pedcast.data.download import archives, downloader
from pedcast.data.download.fetch import Pin, Sources, Unreachable, fetch_files, fetch_originals
from pedcast.errors import UserError

FILES = {"eth.txt": b"780\t1\t8.46\t3.59\n" * 50, "ucy/zara 1.txt": b"0\t1\t13.44\t3.93\n" * 50}
PINS = {name: Pin(hashlib.sha256(content).hexdigest()) for name, content in FILES.items()}
ETH, ZARA = FILES.values()
PAGE = b"<html><body>Something went wrong</body></html>"
RECORD = "/api/records/7"


def content_path(key):
    return f"{RECORD}/files/{key}/content"


class Handler(BaseHTTPRequestHandler):
    """Serves `server.bodies`, after playing the `server.faults` queued for a path."""

    def do_GET(self):
        path = unquote(self.path)
        self.server.asked.append(path)
        self.server.agents.add(self.headers["User-Agent"])
        body = self.server.bodies.get(path)
        match self.server.faults[path].pop(0) if self.server.faults.get(path) else None:
            case None:
                self.answer(404, PAGE) if body is None else self.answer(200, body)
            case "cut":
                self.answer(200, body[: len(body) // 2], {"Content-Length": len(body)})
            case "hang up":
                self.close_connection = True
            case "stall":
                self.rfile.read()  # until the client leaves
            case "page":
                self.answer(200, PAGE, {"Content-Type": "text/html"})
            case (status, retry_after):
                self.answer(status, PAGE, {"Retry-After": retry_after})
            case status:
                self.answer(status, PAGE)

    def answer(self, status, body, headers=None):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.bodies, self.faults, self.asked, self.agents = {}, {}, [], set()

    def publish(self, files, sizes=None):
        """Hold `files` as record 7 of Zenodo's API."""
        listing = [
            {
                "key": key,
                "size": (sizes or {}).get(key, len(body)),
                "checksum": f"md5:{hashlib.md5(body).hexdigest()}",
                "links": {"self": self.url + content_path(quote(key, safe=""))},
            }
            for key, body in files.items()
        ]
        self.bodies = {content_path(key): body for key, body in files.items()}
        self.bodies[RECORD] = json.dumps({"id": 7, "files": listing}).encode()


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ExitStack() as stack:

        def start():
            server = stack.enter_context(Server())
            threading.Thread(target=server.serve_forever, args=(0.01,)).start()
            stack.callback(server.shutdown)
            return server

        yield start


@pytest.fixture
def zenodo(serve):
    server = serve()
    server.publish({"eth.txt": ETH, "zara 1.txt": ZARA})
    return server


@pytest.fixture
def github(serve):
    server = serve()
    server.bodies = {f"/raw/{name}": body for name, body in FILES.items()}
    return server


@pytest.fixture
def sources(zenodo, github):
    return Sources(7, f"{zenodo.url}/api", f"{github.url}/raw", retries=2)


@pytest.fixture
def offline(sources):
    """Sources on a port that is held, but on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{held.getsockname()[1]}"
        yield replace(sources, zenodo_api=url, github=url)


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    seconds = []
    monkeypatch.setattr(downloader, "sleep", seconds.append)
    return seconds


@pytest.fixture
def target(tmp_path):
    return tmp_path / "data" / "raw"


def fill(folder, files):
    for name, body in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(body)
    return folder


def held(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def pack(key, files):
    buffer = io.BytesIO()
    if key.endswith(".zip"):
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, body in files.items():
                archive.writestr(name, body)
    else:
        with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
            for name, body in files.items():
                member = tarfile.TarInfo(name)
                member.size = len(body)
                archive.addfile(member, io.BytesIO(body))
    return {key: buffer.getvalue()}


def test_a_complete_mirror_needs_no_connection(sources, zenodo, github, target, tmp_path):
    fetch_files(PINS, target, sources, fill(tmp_path / "mirror", FILES))
    assert held(target) == FILES
    assert zenodo.asked == github.asked == []


def test_each_file_comes_from_the_first_source_that_has_it(sources, zenodo, github, target, tmp_path):
    files = {name: name.encode() for name in "abcd"}
    fill(target, {"a": b"a", "d": b"stale"})
    zenodo.publish({name: files[name] for name in "abc"})
    github.bodies = {f"/raw/{name}": body for name, body in files.items()}
    pins = {name: Pin(hashlib.sha256(body).hexdigest()) for name, body in files.items()}
    fetch_files(pins, target, sources, fill(tmp_path / "mirror", {"b": b"b"}))
    assert held(target) == files
    assert (zenodo.asked, github.asked) == ([RECORD, content_path("c")], ["/raw/d"])


def test_downloads_name_the_tool_and_show_progress_on_standard_error(sources, zenodo, target, capsys):
    fetch_files(PINS, target, sources, None)
    printed = capsys.readouterr()
    assert [agent.split("/")[0] for agent in zenodo.agents] == ["pedcast"]
    assert printed.out == ""
    assert "eth.txt:   0%|" in printed.err


@pytest.mark.parametrize("key", ["tables.zip", "tables.tar.gz"])
def test_archives_are_searched_by_name_and_hash_and_choose_no_path(key, sources, zenodo, github, target, tmp_path):
    members = {"val/eth.txt": b"another cut", "../../eth.txt": ETH, "all/zara 1.txt": ZARA, "../extra.txt": b"no"}
    zenodo.publish(pack(key, members))
    fetch_files(PINS, target, sources, None)
    assert held(tmp_path) == {f"data/raw/{name}": body for name, body in FILES.items()}
    assert (zenodo.asked, github.asked) == ([RECORD, content_path(key)], [])


def test_large_and_unreadable_archives_are_passed_over(sources, zenodo, target):
    files = {"videos.zip": b"", "bad.zip": PAGE, "bad.tgz": PAGE} | pack("eth.zip", {"eth.txt": ETH})
    zenodo.publish(files, sizes={"videos.zip": 5 << 30})
    with pytest.raises(Unreachable, match=r"(?s)bad\.zip: not a readable.*bad\.tgz: not a.*videos\.zip: over 100 MiB"):
        fetch_files(PINS, target, replace(sources, github=None), None)
    assert held(target) == {"eth.txt": ETH}
    assert content_path("videos.zip") not in zenodo.asked


@pytest.mark.parametrize("key", ["bomb.zip", "bomb.tar.gz"])
def test_an_archive_member_is_read_only_up_to_the_cap(key, tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MEMBER_CAP", 1 << 18)
    fill(tmp_path, pack(key, {"eth.txt": bytes(1 << 20)}))
    assert list(archives.members(tmp_path / key, bool)) == [("eth.txt", bytes(1 << 18))]


@pytest.mark.parametrize(
    ("key", "padding"),
    [
        ("many.zip", {f"{number}/eth.txt": bytes(1 << 20) for number in range(5)}),
        ("skipped.tar.gz", {"video": bytes(5 << 20)}),
        ("named.tar.gz", {"n" * (2 << 20): b""}),
    ],
)
def test_an_archive_that_expands_hugely_is_given_up(key, padding, sources, zenodo, target, monkeypatch):
    monkeypatch.setattr(archives, "MEMBER_CAP", 1 << 20)
    monkeypatch.setattr(archives, "ARCHIVE_CAP", 4 << 20)
    zenodo.publish(pack(key, padding | FILES))
    with pytest.raises(Unreachable, match=f"{key}: expands to over"):
        fetch_files(PINS, target, replace(sources, github=None), None)


def test_a_zip_whose_expansion_cannot_be_bounded_is_not_read(tmp_path):
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("eth.txt", ETH)
    with pytest.raises(archives.SourceError, match="deflate"):
        list(archives.members(tmp_path / "bomb.zip", bool))


@pytest.mark.parametrize("packing", ["", "gz", "bz2", "xz"])
def test_a_tar_is_read_however_it_is_packed_and_its_links_are_not_followed(packing, tmp_path):
    fill(tmp_path, {"eth.txt": ETH})
    (tmp_path / "link.txt").symlink_to(tmp_path / "eth.txt")
    with tarfile.open(tmp_path / "archive", f"w:{packing}") as archive:
        for name in ("link.txt", "eth.txt"):
            archive.add(tmp_path / name, name)
    assert list(archives.members(tmp_path / "archive", bool)) == [("eth.txt", ETH)]


@pytest.mark.parametrize("path", [RECORD, content_path("eth.txt")])
@pytest.mark.parametrize(
    ("faults", "expected"),
    [([(429, 17)], [17]), ([504, 504], [1, 2]), (["cut"], [1]), (["hang up"], [1]), ([(503, "soon")], [1])],
)
def test_passing_faults_are_retried_after_a_wait(path, faults, expected, sources, zenodo, github, target, waits):
    zenodo.faults[path] = list(faults)
    fetch_files(PINS, target, sources, None)
    assert held(target) == FILES
    assert (waits, github.asked) == (expected, [])


def test_retry_after_may_be_a_date(sources, zenodo, target, waits):
    zenodo.faults[RECORD] = [(429, format_datetime(datetime.now(UTC) + timedelta(seconds=100), usegmt=True))]
    fetch_files(PINS, target, sources, None)
    assert waits == [pytest.approx(80, abs=20)]


def test_a_host_that_asks_for_an_hour_is_left_alone(sources, zenodo, target, waits):
    zenodo.faults[content_path("zara 1.txt")] = [(429, 3600)]
    fetch_files(PINS, target, sources, None)
    assert held(target) == FILES
    assert (waits, zenodo.asked) == ([], [RECORD, content_path("zara 1.txt")])


@pytest.mark.parametrize("path", [RECORD, content_path("eth.txt")])
@pytest.mark.parametrize(("fault", "attempts"), [(504, 3), ("cut", 3), ("page", 1), (403, 1)])
def test_a_lasting_fault_at_zenodo_leads_to_github(path, fault, attempts, sources, zenodo, github, target):
    zenodo.faults[path] = [fault] * 9
    fetch_files(PINS, target, sources, None)
    assert held(target) == FILES
    assert zenodo.asked.count(path) == attempts
    assert "/raw/eth.txt" in github.asked


def test_a_silent_host_times_out_and_is_not_asked_for_the_next_file(sources, github, target):
    github.faults["/raw/eth.txt"] = ["stall"] * 9
    with pytest.raises(Unreachable, match="timed out"):
        fetch_files(PINS, target, replace(sources, zenodo_record=None, timeout=0.2, retries=1), None)
    assert set(github.asked) == {"/raw/eth.txt"}


def test_with_no_network_one_connection_is_tried_and_every_source_is_listed(offline, target, waits, monkeypatch):
    tried, connect = [], socket.socket.connect
    monkeypatch.setattr(socket.socket, "connect", lambda self, to: (tried.append(to), connect(self, to)))
    listed = r"(?s)mirror .*no such folder.*Zenodo record 7: .*cannot be reached.*GitHub: every file: .*reached"
    with pytest.raises(Unreachable, match=listed):
        fetch_files(PINS, target, offline, target.parent / "absent")
    assert (len(tried), waits, held(target)) == (1, [], {})


def test_a_page_in_place_of_data_is_never_written(sources, zenodo, github, target):
    zenodo.faults[content_path("eth.txt")] = ["page"]
    github.faults["/raw/eth.txt"] = ["page"]
    with pytest.raises(Unreachable, match=f"GitHub: eth.txt: refused, wrong hash .{hashlib.sha256(PAGE).hexdigest()}"):
        fetch_files(PINS, target, sources, None)
    assert held(target) == {"ucy/zara 1.txt": ZARA}


def test_a_damaged_mirror_is_reported_even_when_another_source_makes_up_for_it(sources, target, tmp_path, capsys):
    fetch_files(PINS, target, sources, fill(tmp_path / "mirror", FILES | {"eth.txt": ETH[:-1]}))
    assert held(target) == FILES
    assert "mirror: eth.txt: refused, wrong hash" in capsys.readouterr().err


def test_a_damaged_mirror_does_not_pass_for_a_missing_network(offline, target, tmp_path):
    with pytest.raises(UserError, match="Replace the damaged files") as caught:
        fetch_files(PINS, target, offline, fill(tmp_path / "mirror", {"ucy/zara 1.txt": b"damaged"}))
    assert not isinstance(caught.value, Unreachable)
    assert held(target) == {}


def test_originals_are_the_whole_record_less_what_is_already_right(sources, zenodo, target):
    files = {"eth.avi": b"video", "notes.txt": b"notes", "ucy/zara.zip": b"zip"}
    zenodo.publish(files)
    fetch_originals(sources, fill(target, {"eth.avi": b"video", "notes.txt": b"stale"}))
    assert held(target) == files
    assert zenodo.asked == [RECORD, content_path("notes.txt"), content_path("ucy/zara.zip")]


def test_an_original_with_a_wrong_checksum_is_refused_and_the_rest_are_kept(sources, zenodo, target):
    zenodo.faults[content_path("eth.txt")] = ["page"]
    with pytest.raises(UserError, match=r"eth\.txt: refused, wrong hash") as caught:
        fetch_originals(sources, target)
    assert not isinstance(caught.value, Unreachable)
    assert held(target) == {"zara 1.txt": ZARA}


@pytest.mark.parametrize("key", ["../out.txt", "a/../../out.txt", "{root}/out.txt", "."])
def test_no_name_leads_outside_the_target(key, sources, zenodo, target, tmp_path):
    key = key.format(root=tmp_path)
    zenodo.publish({key: ETH})
    with pytest.raises(UserError, match="inside"):
        fetch_originals(sources, target)
    with pytest.raises(UserError, match="inside"):
        fetch_files({key: PINS["eth.txt"]}, target, sources, None)
    assert held(tmp_path) == {}


def test_originals_need_a_record_that_can_be_read(sources, offline, zenodo, target):
    with pytest.raises(UserError, match="Set zenodo_record"):
        fetch_originals(replace(sources, zenodo_record=None), target)
    with pytest.raises(Unreachable, match="cannot be reached"):
        fetch_originals(offline, target)
    zenodo.publish({})
    with pytest.raises(Unreachable, match="lists no files"):
        fetch_originals(sources, target)


@pytest.mark.parametrize(
    ("settings", "named"),
    [({"retrys": 1}, "retrys"), ({"retries": -1}, "retries"), ({"timeout": 0}, "timeout"), ({"github": "x/y"}, "x/y")],
)
def test_a_wrong_setting_is_refused_by_name(settings, named):
    with pytest.raises(ValidationError, match=named):
        TypeAdapter(Sources).validate_python(settings)


@pytest.fixture
def fetch_sites(cli, tmp_path, monkeypatch):
    """Runs `pedcast fetch` on a dataset of these recordings and further files."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PEDCAST_MIRROR", "mirror")

    def run(recordings, files):
        dataset = {"recordings": recordings, "files": files, "splits": {"all": []}}
        params = {"dataset": "sites", "run": {"models": [], "splits": []}, "models": {}, "datasets": {"sites": dataset}}
        Path("params.yaml").write_text(yaml.safe_dump(params))
        return cli("fetch")

    return run


def test_a_file_comes_from_its_own_path_in_the_mirror_or_else_its_own_url(fetch_sites, serve):
    def pin(content, **where):
        return {"sha256": hashlib.sha256(content).hexdigest(), **where}

    first, second = serve(), serve()
    first.bodies, second.bodies = {"/v1/data.csv": b"gate"}, {"/deep/data.csv": b"map"}
    fill(Path("mirror"), {"other/2019/run 1.txt": b"hall", "sites/a/yard.txt": b"yard"})
    recordings = {
        "hall": pin(b"hall", mirror_path="other/2019/run 1.txt", url=f"{first.url}/unused"),
        "yard": pin(b"yard", file="a/yard.txt"),
        "gate": pin(b"gate", file="a/gate.csv", url=f"{first.url}/v1/data.csv"),
    }
    assert fetch_sites(recordings, {"maps/gate.png": pin(b"map", url=f"{second.url}/deep/data.csv")})[0] == 0
    expected = {"hall.txt": b"hall", "a/yard.txt": b"yard", "a/gate.csv": b"gate", "maps/gate.png": b"map"}
    assert held(Path("data/raw/sites")) == expected
    assert first.asked == ["/v1/data.csv"]


def test_a_url_may_name_one_file_in_an_archive(fetch_sites, serve):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("a/gt.txt", b"wrong")
        archive.writestr("b/gt.txt", b"right")
    server = serve()
    server.bodies = {"/labels.zip": packed.getvalue()}
    pin = {"sha256": hashlib.sha256(b"right").hexdigest()}
    assert "has no c/gt.txt" in fetch_sites({"hall": pin | {"url": f"{server.url}/labels.zip#c/gt.txt"}}, {})[2]
    assert fetch_sites({"hall": pin | {"url": f"{server.url}/labels.zip#b/gt.txt"}}, {})[0] == 0
    assert held(Path("data/raw/sites")) == {"hall.txt": b"right"}


@pytest.mark.parametrize(
    ("recording", "message"),
    [
        ({"url": "http://127.0.0.1:9/a.txt"}, "need the file's sha256"),
        ({"url": "a.txt", "sha256": "ab"}, "not a web address"),
        ({"file": "b.txt", "sha256": "ab"}, "b.txt is pinned with two different hashes"),
    ],
)
def test_a_wrong_pin_is_refused(fetch_sites, recording, message):
    status, _, error = fetch_sites({"a": recording}, {"b.txt": {"sha256": "cd"}})
    assert status == 1 and message in error
