"""A real Prometheus on loopback, with history if a test wants some."""

import json
import subprocess
import urllib.parse
import urllib.request
from collections.abc import Iterable, Mapping
from typing import Any

from tests.support.harness import SERVERS, Plateau, free_port, wait_until

PROMTOOL = SERVERS / "usr/bin/promtool"

# By series, such as 'rss_bytes{job="game"}': its (Unix time, value) points, oldest first.
History = Mapping[str, Iterable[tuple[float, float]]]


class Prometheus:
    """Runs in the plateau fixture's folder, and ends with that fixture."""

    def __init__(self, plateau: Plateau, config: str = "", history: History | None = None) -> None:
        folder = plateau.folder / "prometheus"
        folder.mkdir()
        (folder / "config.yml").write_text(config)
        if history:
            lines = [f"{series} {value} {time}\n"
                     for series in sorted(history) for time, value in history[series]]
            (folder / "history.txt").write_text("".join(lines) + "# EOF\n")
            subprocess.run([PROMTOOL, "tsdb", "create-blocks-from", "openmetrics", "--quiet",
                            "--max-block-duration=1000h", "history.txt", "data"],
                           cwd=folder, check=True)
        address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{address}"
        self.log = folder / "log.txt"
        with self.log.open("w") as log:
            self.process = plateau.spawn(
                SERVERS / "usr/bin/prometheus", "--config.file=config.yml",
                "--storage.tsdb.path=data", "--storage.tsdb.retention.time=100y",
                f"--web.listen-address={address}", cwd=folder, stdout=log, stderr=log)
        wait_until(self._is_ready, "Prometheus to start")

    def _is_ready(self) -> bool:
        assert self.process.poll() is None, self.log.read_text()
        return "Server is ready to receive web requests" in self.log.read_text()

    def get(self, endpoint: str, **parameters: object) -> bytes:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        url = f"{self.url}/api/v1/{endpoint}?{urllib.parse.urlencode(parameters)}"
        with opener.open(url) as answer:
            return bytes(answer.read())

    def query(self, promql: str) -> Any:
        """The present value of each series that matches."""
        return json.loads(self.get("query", query=promql))["data"]["result"]
