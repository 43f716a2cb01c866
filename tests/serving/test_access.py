import re
import socket
from contextlib import ExitStack

import pytest

from pedcast.serving.limits import MAX_BODY, MAX_QUEUED_EACH

BODY = {"tracks": {"id": [1, 1], "time": [0, 0.4], "x": [0, 0.5], "y": [0, 0]}}
JSON = {"content-type": "application/json"}
TOKEN = "a-token-for-this-test"


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "localhost.example"])
def test_another_address_is_refused_without_a_token_before_any_socket_is_made(cli, monkeypatch, host):
    monkeypatch.delenv("PEDCAST_TOKEN", raising=False)
    monkeypatch.setattr("pedcast.serving.server._bound", lambda *_: pytest.fail("it tried to bind"))
    code, _, said = cli("serve", "--host", host)
    assert code == 1 and "needs a token" in said


def test_an_empty_token_file_is_refused(cli, tmp_path):
    (tmp_path / "token").write_text("\n")
    assert "16 or more" in cli("serve", "--token-file", tmp_path / "token")[2]


def test_a_token_guards_all_but_the_docs_and_the_bare_status(serve, tmp_path):
    with serve(tmp_path, "--workers", "1", PEDCAST_TOKEN=TOKEN) as server:
        for given in ("", f"Bearer {TOKEN[:-1]}", f"Basic {TOKEN}", "Bearer é"):
            assert server("POST", "/forecast", BODY, headers={"authorization": given}).status_code == 401
        assert server("GET", "/metrics").status_code == server("DELETE", "/sites/a").status_code == 401
        assert server.health() == {"status": "ok"} and server("GET", "/openapi.json").json()["security"]
        right = {"authorization": f"Bearer {TOKEN}", "host": "forecasts.example"}
        assert server("POST", "/forecast", BODY, headers=right).ok
        assert "model" in server("GET", "/health", headers=right).json()
        assert TOKEN[:-1] not in server.log()


def test_a_web_page_cannot_drive_the_server(shipped):
    assert shipped("POST", "/forecast", BODY, headers={"origin": shipped.address}).ok
    for headers in ({"host": "page.example"}, {"host": "127.0.0.1.example:80"}, {"origin": "http://page.example"}):
        assert shipped("GET", "/health", headers=headers).status_code == 403
    assert shipped("POST", "/forecast", BODY, headers={"content-type": "text/plain"}).status_code == 415


def test_the_docs_load_only_from_the_server_and_their_examples_work(shipped):
    page = shipped("GET", "/docs").text
    links = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert "://" not in page and len(links) >= 2 and all(shipped("GET", link).ok for link in links)
    routes = shipped("GET", "/openapi.json").json()["paths"]
    for method, path in (("post", "/forecast"), ("put", "/sites/{site}"), ("post", "/sites/{site}/frames")):
        example = routes[path][method]["requestBody"]["content"]["application/json"]["example"]
        assert shipped(method, path.format(site="docs"), example).ok


def test_a_large_body_is_refused_whole_or_in_chunks(shipped):
    chunks = [b" " * 2**16] * (MAX_BODY // 2**16 + 1)
    for data in (b"".join(chunks), iter(chunks)):
        assert shipped("POST", "/forecast", data=data, headers=JSON).status_code == 413


def test_a_full_queue_refuses_at_once_and_holds_up_no_other_site(shipped):
    head = b"POST /forecast HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: 9\r\n\r\n"
    with ExitStack() as stack:
        for _ in range(MAX_QUEUED_EACH):
            stack.enter_context(socket.create_connection(("127.0.0.1", shipped.address.split(":")[2]))).sendall(head)
        shipped.until(lambda: f"pedcast_queued_requests {MAX_QUEUED_EACH}" in shipped("GET", "/metrics").text)
        answer = shipped("POST", "/forecast", BODY)
        assert (answer.status_code, answer.headers["retry-after"]) == (429, "1") and shipped.frames("free", []).ok
    shipped.until(lambda: shipped("POST", "/forecast", BODY).ok)
