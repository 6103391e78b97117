"""The one place where the runtime fetches a URL."""

import ssl
import time
from base64 import b64encode
from http.client import HTTPException
from urllib import request
from urllib.error import HTTPError
from urllib.parse import quote, unquote, urlsplit

from thin_runtime.common.contents import PIECE
from thin_runtime.common.errors import HostError, describe
from thin_runtime.common.text import to_bytes
from thin_runtime.host.sources.content import NotFound
from thin_runtime.host.sources.offers import offer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterator

    from thin_runtime.host.access import Reader

SILENCE_SECONDS = 60
_NOT_MODIFIED = 304


class Response:
    """`unchanged` answers an ETag that was sent, and then there are no pieces."""

    def __init__(self, pieces: "Iterator[bytes]", size: "int | None", etag: "str | None", unchanged: bool) -> None:
        self.pieces = pieces
        self.size = size
        self.etag = etag
        self.unchanged = unchanged


def fetch(host: "Reader", url: str, shown: str, verify_ssl: bool = True, etag: "str | None" = None) -> Response:
    """Raises NotFound if the server cannot be reached or has no such file. `shown` is the URL for messages."""
    try:
        supplied = offer(host, "url", url=url)
    except HostError as error:
        raise NotFound(str(error)) from None
    if supplied is not None:
        return Response(supplied[0].pieces(), supplied[0].size, None, False)
    patience = min(SILENCE_SECONDS, max(0.1, host.deadline - time.monotonic())) if host.deadline else SILENCE_SECONDS
    try:
        reply = opener(host, url, verify_ssl).open(_request(url, etag), timeout=patience)
    except HTTPError as error:
        error.close()
        if etag and error.code == _NOT_MODIFIED:
            return Response(iter(()), None, etag, True)
        raise NotFound(f"{shown}: the server answered {error.code} {error.reason}", "/") from None
    except (OSError, HTTPException, ValueError) as error:
        cause = getattr(error, "reason", error)
        raise NotFound(f"{shown}: {cause if isinstance(cause, str) else describe(cause)}", "/") from None
    length = reply.headers.get("Content-Length", "")
    size = int(length) if length.isdecimal() and "Transfer-Encoding" not in reply.headers else None
    return Response(_body(host, reply, size, shown), size, reply.headers.get("ETag"), False)


def _request(url: str, etag: "str | None") -> request.Request:
    parts = urlsplit(url)
    login, at, server = parts.netloc.rpartition("@")
    basic = bool(at) and parts.scheme != "ftp"
    plain = parts._replace(netloc=server).geturl() if basic else url
    asking = request.Request(quote(to_bytes(plain), safe="%/:=&?~#+!$,;'@()*[]"), headers={"User-Agent": "orch"})
    if basic:  # a redirect may lead to another server, which must not get the password
        secret = to_bytes(unquote(login if ":" in login else login + ":"))
        asking.add_unredirected_header("Authorization", "Basic " + b64encode(secret).decode())
    if etag:
        asking.add_header("If-None-Match", etag)
    return asking


def opener(host: "Reader", url: str, verify_ssl: bool) -> request.OpenerDirector:
    """Proxies and trusted certificates are those of the run's environment, which states can change."""
    variables = host.context.environment
    proxies = {name[:-6].lower(): value for name, value in sorted(variables.items()) if name.lower().endswith("_proxy")}
    direct = request.proxy_bypass_environment(urlsplit(url).netloc.rpartition("@")[2], proxies)  # type: ignore[attr-defined]
    context = ssl.create_default_context(cafile=variables.get("SSL_CERT_FILE"), capath=variables.get("SSL_CERT_DIR"))
    if not verify_ssl:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    in_use = {} if direct else {scheme: proxy for scheme, proxy in proxies.items() if proxy}
    return request.build_opener(request.ProxyHandler(in_use), request.HTTPSHandler(context=context))


def _body(host: "Reader", reply: "Any", size: "int | None", shown: str) -> "Iterator[bytes]":
    arrived = 0
    with reply:
        while True:
            host.sleep(0)  # the run may have been stopped, or the state run out of time
            try:
                piece = reply.read1(PIECE)
            except (OSError, HTTPException) as error:
                raise HostError(f"{shown}: the download broke off: {describe(error)}") from None
            if not piece:
                break
            arrived += len(piece)
            yield piece
    if size is not None and arrived != size:
        raise HostError(f"{shown}: the download broke off after {arrived} of {size} bytes")
