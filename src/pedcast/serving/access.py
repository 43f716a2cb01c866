"""Who may reach the server: programs on this machine, or whoever has the token."""

import hmac
import ipaddress
import re
from collections.abc import Mapping

from pedcast.errors import UserError
from pedcast.serving.limits import Refusal

TOKEN_VARIABLE = "PEDCAST_TOKEN"
SHORTEST_TOKEN = 16
MAKE_TOKEN = 'python -c "import secrets; print(secrets.token_urlsafe())"'


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def check_binding(host: str, token: str | None) -> None:
    """Refuse to listen beyond this machine without a token, or anywhere with a weak one."""
    cure = f"Put one in {TOKEN_VARIABLE}, or in a file that --token-file names. This makes one: {MAKE_TOKEN}"
    if token is None and not is_loopback(host):
        raise UserError(f"--host {host} would let other machines in, so it needs a token. {cure}")
    if token is not None and not re.fullmatch(rf"[!-~]{{{SHORTEST_TOKEN},}}", token):
        raise UserError(f"A token is {SHORTEST_TOKEN} or more ASCII characters with no space. {cure}")


def has_token(headers: Mapping[str, str], token: str | None) -> bool:
    """True if the request carries the token, or none is needed."""
    scheme, _, given = headers.get("authorization", "").partition(" ")
    return token is None or (hmac.compare_digest(given.encode(), token.encode()) and scheme.lower() == "bearer")


def check_local(headers: Mapping[str, str]) -> None:
    """Refuse what a web page has made a browser send to a server that has no token.

    A page can point its own domain at 127.0.0.1, which then shows in Host. Any other page shows in Origin.
    """
    host = headers.get("host", "")
    if not is_loopback(re.sub(r":\d+$", "", host).strip("[]")):
        raise Refusal(f"Without a token, the server answers only to localhost. Set {TOKEN_VARIABLE}.", 403)
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        raise Refusal("The server does not answer other web pages.", 403)
