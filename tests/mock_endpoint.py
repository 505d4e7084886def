"""A chat endpoint on loopback. A word in the review chooses how it misbehaves."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def _reply(self, status, body, **headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(data),
            **headers,
        }.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(data)

    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        text = json.loads(body["messages"][1]["content"])["review"]
        with server.lock:
            tries = server.texts.count(text)
            server.texts.append(text)
            server.requests.append((time.monotonic(), self.path, self.headers["Authorization"], body))
            server.busy += 1
            server.most_busy, stalled = (
                max(server.most_busy, server.busy),
                len(server.texts) > server.stall_after,
            )
        time.sleep(0.002)
        if "silent" in text or stalled:
            server.released.wait(30)
        with server.lock:
            server.busy -= 1
        if "silent" in text or stalled:
            return
        if "busy" in text and not tries:
            self._reply(429, {}, Retry_After=1)
        elif "broken" in text or ("flaky" in text and not tries):
            self._reply(500, {"error": {"message": self.headers["Authorization"]}}, retry_after_ms=1)
        elif "refused" in text:
            self._reply(401, {"error": {"message": self.headers["Authorization"]}})
        elif "moved" in text:
            self._reply(307, {}, Location="/elsewhere")
        elif "garbage" in text:
            self._reply(200, b"<html>\xff")
        elif "hollow" in text:
            self._reply(200, {"choices": []})
        else:
            word = (
                "It is positive, I think"
                if "chatty" in text
                else "Negative."
                if len(text) % 2
                else "positive"
            )
            self._reply(200, {"choices": [{"message": {"role": "assistant", "content": word}}]})


@contextmanager
def mock_endpoint():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.socket.listen(64)
        server.url, server.texts, server.requests = f"http://127.0.0.1:{server.server_port}/v1", [], []
        server.lock, server.released = threading.Lock(), threading.Event()
        server.busy, server.most_busy, server.stall_after = 0, 0, float("inf")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()
