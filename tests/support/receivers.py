"""Places for alerts to go, on loopback. Each can fail at first."""

import email
import email.policy
import json
import socketserver
import threading
import time
import urllib.error
import urllib.request
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any, TypeVar

from tests.support.harness import SERVERS, Plateau, free_port, wait_until

Self = TypeVar("Self", bound="Server")


@dataclass
class Answer:
    status: int
    headers: Any
    text: str


def fetch(url: str, method: str = "GET", headers: Mapping[str, str] | None = None) -> Answer:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        answer = opener.open(urllib.request.Request(url, None, dict(headers or {}), method=method))
    except urllib.error.HTTPError as error:
        answer = error
    with answer:
        return Answer(answer.status, answer.headers, answer.read().decode())


class Server(socketserver.ThreadingTCPServer):
    """Serves within a `with` block."""

    daemon_threads = True

    def __init__(self, handler: type[socketserver.BaseRequestHandler]) -> None:
        super().__init__(("127.0.0.1", 0), handler)
        self.port = self.server_address[1]

    def __enter__(self: Self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


@dataclass
class Request:
    path: str
    headers: Any
    body: Any
    status: int
    time_s: float


class _WebhookHandler(BaseHTTPRequestHandler):
    server: "Webhook"

    def do_POST(self) -> None:
        hook = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = hook.first_statuses.pop(0) if hook.first_statuses else hook.status
        hook.requests.append(Request(self.path, self.headers, body, status, time.monotonic()))
        hook.may_answer.wait()
        self.send_response(status)
        if status == 429:
            self.send_header("Retry-After", "2")
        self.send_header("Content-Length", str(len(hook.answer)))
        self.end_headers()
        self.wfile.write(hook.answer)

    def log_message(self, format: str, *args: Any) -> None:
        pass


class Webhook(Server):
    def __init__(self, first_statuses: Iterable[int] = (), status: int = 200,
                 answer: bytes = b"") -> None:
        super().__init__(_WebhookHandler)
        self.first_statuses = list(first_statuses)
        self.status = status
        self.answer = answer
        self.requests: list[Request] = []
        self.may_answer = threading.Event()
        self.may_answer.set()
        self.url = f"http://127.0.0.1:{self.port}"

    def taken(self, kind: str | None = None) -> list[Any]:
        return [request.body for request in self.requests
                if request.status == 200 and (not kind or request.body["kind"] == kind)]


class _MailHandler(socketserver.StreamRequestHandler):
    server: "MailServer"

    def _read_mail(self) -> bytes:
        self.wfile.write(b"354 go on\r\n")
        lines = iter(self.rfile.readline, b".\r\n")
        raw = b"".join(line.removeprefix(b".") for line in lines)
        self.server.mails.append(email.message_from_bytes(raw, policy=email.policy.default))
        self.server.may_answer.wait()
        return b"250 taken"

    def _answer(self, line: bytes) -> bytes:
        verb = line[:4].upper()
        if verb == b"EHLO":
            return b"250-localhost\r\n250 AUTH PLAIN"
        if verb == b"AUTH":
            self.wfile.write(b"334 \r\n")
            self.server.logins.append(self.rfile.readline().strip())
            return b"235 welcome"
        if verb == b"RCPT" and self.server.refusals:
            self.server.refusals -= 1
            return b"451 try again later"
        if verb == b"DATA":
            return self._read_mail()
        return b"221 bye" if verb == b"QUIT" else b"250 ok"

    def handle(self) -> None:
        self.wfile.write(b"220 localhost\r\n")
        for line in self.rfile:
            self.wfile.write(self._answer(line) + b"\r\n")


class MailServer(Server):
    def __init__(self, refusals: int = 0) -> None:
        super().__init__(_MailHandler)
        self.refusals = refusals
        self.mails: list[Any] = []
        self.logins: list[bytes] = []
        self.may_answer = threading.Event()
        self.may_answer.set()
        self.url = f"smtp://127.0.0.1:{self.port}"


def _relocated_alertmanager(folder: Path) -> Path:
    """Debian's build has the installed path of its templates compiled in, and ours is only
    unpacked. This copy looks for them in its working directory."""
    installed = "/usr/share/prometheus/alertmanager"
    (folder / "templates").symlink_to(SERVERS / installed.lstrip("/"))
    program = (SERVERS / "usr/bin/prometheus-alertmanager").read_bytes()
    copy = folder / "alertmanager"
    copy.write_bytes(program.replace(installed.encode(), b"templates".ljust(len(installed), b"/")))
    copy.chmod(0o700)
    return copy


class Alertmanager:
    """A real one, which passes each alert to a webhook. It ends with the plateau fixture."""

    def __init__(self, plateau: Plateau, webhook: Webhook) -> None:
        folder = plateau.folder / "alertmanager"
        folder.mkdir()
        (folder / "config.yml").write_text(json.dumps({
            "route": {"receiver": "test", "group_by": ["..."], "group_wait": "0s",
                      "group_interval": "1s"},
            "receivers": [{"name": "test", "webhook_configs": [{"url": webhook.url}]}]}))
        self.address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{self.address}"
        self.log = folder / "log.txt"
        with self.log.open("w") as log:
            self.process = plateau.spawn(
                _relocated_alertmanager(folder), "--config.file=config.yml",
                "--storage.path=data", f"--web.listen-address={self.address}",
                "--cluster.listen-address=", cwd=folder, stdout=log, stderr=log)
        wait_until(self._is_ready, "Alertmanager to start")

    def _is_ready(self) -> bool:
        assert self.process.poll() is None, self.log.read_text()
        return "Listening on" in self.log.read_text()

    def alerts(self) -> Any:
        return json.loads(fetch(f"{self.url}/api/v2/alerts").text)
