"""A web server on loopback, which records what it is asked."""

import ssl
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Web:
    """`pages` maps a path to its bytes, or to a function that answers the request itself."""

    def __init__(self, certificate=None):
        self.pages, self.asked = {}, []
        web = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                web.asked.append((self.path, dict(self.headers)))
                page = web.pages.get(self.path)
                if callable(page):
                    return page(self)
                if page is None:
                    return self.send_error(404)
                etag = f'"{sha256(page).hexdigest()[:8]}"'
                if self.headers["If-None-Match"] == etag:
                    return self.answer(304)
                return self.answer(200, page, {"ETag": etag})

            def answer(self, code, body=b"", headers=()):
                self.send_response(code)
                for name, value in {"Content-Length": len(body), **dict(headers)}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.url = f"http{'s' if certificate else ''}://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def paths(self):
        """Those asked for since the last call."""
        asked, self.asked = self.asked, []
        return [path for path, _ in asked]
