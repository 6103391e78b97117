"""HTTP requests from the host."""

import time
from base64 import b64encode
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request

from thin_runtime.common.errors import HostError, describe
from thin_runtime.common.registry import OPAQUE, function
from thin_runtime.common.text import to_bytes, to_text
from thin_runtime.host.formats import load_yaml
from thin_runtime.host.sources.urls import opener

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.access import Reader

LARGEST_BODY = 32 << 20


@function("http.query", effect=OPAQUE)
def query(
    host: "Reader",
    url: str,
    method: str = "GET",
    params: "dict[str, Any] | None" = None,
    data: "Any" = None,
    data_file: "str | None" = None,
    header_dict: "dict[str, str] | None" = None,
    header_list: "list[str] | None" = None,
    username: "str | None" = None,
    password: "str | None" = None,
    decode: bool = False,
    decode_type: str = "auto",
    status: bool = False,
    headers: bool = False,
    text: bool = False,
    verify_ssl: "bool | None" = None,
    timeout: float = 60,
    raise_error: bool = True,
    backend: "str | None" = None,
) -> "dict[str, Any]":
    """Make a request, and give its `body`; `status`, `headers` and `text` add those keys, and `decode` adds `dict`.

    A failure gives `error` and `status` (0 if there was no answer), as in Salt. Without `raise_error`, an answer
    such as 404 is no failure. `decode_type` is `json`, `yaml` or `plain`. Given headers do not follow a redirect.
    """
    if not url.startswith(("http://", "https://")):
        raise HostError("http.query takes an http:// or https:// address")
    payload = host.files.read(data_file) if data_file else urlencode(data, True) if isinstance(data, dict) else data
    address = url + "?&"["?" in url] + urlencode(params, True) if params else url
    request = Request(address, to_bytes(payload) if isinstance(payload, str) else payload, method=method.upper())
    for name, value in _headers(header_dict, header_list, username, password).items():
        request.add_unredirected_header(name, str(value).strip())
    try:
        reply, body = _exchange(host, request, verify_ssl is not False, timeout)
    except (OSError, HTTPException) as error:
        cause = getattr(error, "reason", error)
        return {"status": 0, "error": cause if isinstance(cause, str) else describe(cause)}
    if raise_error and isinstance(reply, HTTPError):
        return {"status": reply.code, "error": f"HTTP {reply.code}: {reply.reason}", "body": body}
    wanted = {"body": True, "status": status, "headers": headers, "text": text}
    known = {"body": body, "status": reply.code, "headers": dict(reply.headers), "text": body}
    answer = {key: value for key, value in known.items() if wanted[key]}
    kind = reply.headers.get_content_subtype() if decode_type == "auto" else decode_type
    return {**answer, **_decoded(host, body, kind)} if decode else answer


def _headers(mapping: "Any", lines: "Any", username: "str | None", password: "str | None") -> "dict[str, Any]":
    headers = {"User-Agent": "orch", **(mapping or {}), **dict(line.partition(":")[::2] for line in lines or ())}
    if username:
        headers["Authorization"] = "Basic " + b64encode(to_bytes(f"{username}:{password or ''}")).decode()
    return headers


def _exchange(host: "Reader", request: Request, verify_ssl: bool, timeout: float) -> "tuple[Any, str]":
    deadline = time.monotonic() + timeout
    try:
        reply = opener(host, request.full_url, verify_ssl).open(request, timeout=timeout)
    except HTTPError as error:
        reply = error
    body = bytearray()
    with reply:
        for piece in iter(lambda: reply.read1(1 << 16), b""):
            host.sleep(0)  # the run may have been stopped, or the state run out of time
            body += piece
            if len(body) > LARGEST_BODY or time.monotonic() > deadline:
                raise HostError(f"the answer takes more than {LARGEST_BODY >> 20} MB or {timeout} s")
        if reply.length:
            raise HTTPException("the answer broke off")
    return reply, to_text(bytes(body))


def _decoded(host: "Reader", body: str, kind: str) -> "dict[str, Any]":
    if "json" in kind:
        import json

        return {"dict": json.loads(body)}
    if "yaml" in kind:
        return {"dict": load_yaml(host, body, "the answer")}
    return {"error": "XML cannot be decoded"} if "xml" in kind else {"text": body}


@function("http.wait_for_successful_query", effect=OPAQUE)
def wait_for_successful_query(
    host: "Reader", url: str, wait_for: float = 300, request_interval: float = 1, **kwargs: "Any"
) -> "dict[str, Any]":
    """Repeat `http.query` until it gives no `error`, for up to `wait_for` seconds."""
    deadline = time.monotonic() + wait_for
    while True:
        answer = query(host, url, **kwargs)
        if "error" not in answer or time.monotonic() + request_interval > deadline:
            return answer
        host.sleep(request_interval)
