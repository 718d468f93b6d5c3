"""Sockets, datagrams and HTTP, against servers on loopback."""

import json
import socketserver
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support import servers


@pytest.fixture
def serve():
    def start(server):
        server.daemon_threads = True
        stack.enter_context(server)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        stack.callback(server.shutdown)
        return server.server_address[1]

    with ExitStack() as stack:
        yield start


def play(plateau, body, port=0, command=("cat",)):
    (plateau.folder / "test.lua").write_text(f"local port = {port} function cycle() {body} end")
    return plateau("run", "--scenario", "test.lua", "--cycles", 1, "--probe", "off",
                   "--format", "json", "--", *command)


def assert_plays(*arguments, **options):
    result = play(*arguments, **options)
    assert result.json["run"]["end"] == "completed", result.err


class Mirror(socketserver.BaseRequestHandler):
    def handle(self):
        while (data := self.request.recv(65536)) not in (b"", b"hang up\n"):
            self.request.sendall(data)


def test_tcp_carries_lines_bytes_and_json(plateau, serve):
    assert_plays(plateau, r"""
        local peer <close> = connect("localhost:" .. port)
        peer:write("noise\r\n\27[1mscore\27[0m 42\r\nnext\r\n\0\255game> ")
        assert(peer:expect("^score ([0-9]+)$") == "42")
        assert(peer:read_line() == "next" and peer:read(2) == "\0\255")
        assert(peer:expect("> $") == "game> ")
        peer:write("OK")
        assert(peer:expect("^OK$") == "OK")

        peer:send("not JSON")
        peer:send_json { event = "tick" }
        peer:send_json { event = "end", data = { code = 3, why = "eof" } }
        assert(peer:expect_json { data = { code = 3 } }.data.why == "eof")

        local large = ("0123456789"):rep(800000)
        peer:write(large)
        assert(peer:read(#large) == large)
    """, serve(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Mirror)))


@pytest.mark.parametrize("body, status, words", [
    ('connect(port):expect("x", "100ms")', 3, "in vain"),
    ('local c = connect(port) c:send("hang up") c:read_line()', 3, "closed by the other side"),
    ('connect(private_path("none"), { timeout = "100ms" })', 3, "could not connect"),
    ('local c = connect(port) c:close() c:send("x")', 2, "has closed"),
    ('connect(port).send("x")', 2, "colon"),
    ('connect("127.0.0.1:99999")', 2, "no port"),
])
def test_a_connections_trouble_is_the_targets_or_the_scripts(plateau, serve, body, status, words):
    result = play(plateau, body, serve(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Mirror)))
    assert result.status == status
    assert "test.lua:1:" in result.json["run"]["end_detail"]
    assert words in result.json["run"]["end_detail"]


def test_connect_waits_for_a_server_that_starts_late(plateau):
    redis = servers.redis(plateau.folder, "redis.sock")
    assert_plays(plateau, """
        assert(not pcall(connect, "redis.sock", { timeout = 0 }))
        target.send("start")
        local redis = connect("redis.sock")
        redis:send("PING")
        assert(redis:read_line() == "+PONG")
    """, command=["sh", "-c", 'read line; exec "$@"', "sh", *redis])


class TwoReplies(socketserver.BaseRequestHandler):
    def handle(self):
        data, socket = self.request
        for reply in (data[::-1], b""):
            socket.sendto(reply, self.client_address)


def test_udp_carries_binary_datagrams(plateau, serve):
    assert_plays(plateau, r"""
        local peer = udp(port)
        peer:send("\xff\xff\0info")
        assert(peer:receive() == "ofni\0\xff\xff" and peer:receive() == "")
        assert(peer:try_receive("20ms") == nil)
    """, serve(socketserver.UDPServer(("127.0.0.1", 0), TwoReplies)))


class Web(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        if self.path == "/silent":
            self.rfile.read()
        if self.path in ("/silent", "/drop"):
            return
        self.send_response(404 if self.path == "/missing" else 200)
        self.send_header("X-Method", self.command)
        self.end_headers()
        self.wfile.write(json.dumps({"body": body, **self.headers}).encode())

    do_GET = do_POST = do_PUT = answer


def test_http_requests_go_straight_to_the_server(plateau, serve):
    port = serve(ThreadingHTTPServer(("127.0.0.1", 0), Web))
    plateau.env.update(http_proxy=f"http://127.0.0.1:{port}", no_proxy="")
    assert_plays(plateau, r"""
        local url = "http://127.0.0.1:" .. port
        local response = http.post(url, { json = { a = 1 }, headers = { Token = 7 } })
        local heard = json.decode(response.body)
        assert(response.status == 200 and response.headers["x-method"] == "POST")
        assert(heard.body == '{"a":1}' and heard.Token == "7")
        assert(heard["Content-Type"] == "application/json" and not heard["Proxy-Connection"])
        assert(json.decode(http.request("PUT", url, { body = "a\0b" }).body).body == "a\0b")
        assert(http.get(url .. "/missing", { any_status = true }).status == 404)
    """, port)


@pytest.mark.parametrize("call, status, words", [
    ('url .. "/missing"', 2, "status 404"),
    ('url, { headers = { A = "b\\r\\nC: d" } }', 2, "line break"),
    ('"file://" .. private_file("a", "b")', 2, "not supported"),
    ('url .. "/silent", { timeout = "200ms" }', 3, "no answer"),
    ('url .. "/drop"', 3, "Empty reply"),
])
def test_a_failed_request_ends_the_run(plateau, serve, call, status, words):
    result = play(plateau, f'local url = "http://127.0.0.1:" .. port http.get({call})',
                  serve(ThreadingHTTPServer(("127.0.0.1", 0), Web)))
    assert result.status == status
    assert words in result.json["run"]["end_detail"]
