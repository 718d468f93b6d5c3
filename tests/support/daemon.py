"""Runs `plateau daemon` in the plateau fixture's folder."""

import json
import re
import signal
import time
from typing import Any

from tests.support.harness import TIMEOUT_S, WINDOWS, Plateau, wait_until
from tests.support.receivers import fetch


def zone_where_it_is(local_time: str) -> str:
    """A value for $TZ under which the time of day is now HH:MM:SS."""
    hours, minutes, seconds = map(int, local_time.split(":"))
    behind_s = (int(time.time()) - (3600 * hours + 60 * minutes + seconds)) % 86400
    return "TST" + time.strftime("%H:%M:%S", time.gmtime(behind_s))


def write_config(plateau: Plateau, config: object) -> None:
    (plateau.folder / "plateau.json").write_text(json.dumps(config, default=str))


class Daemon:
    """Has a dashboard on a free port, through which it is watched."""

    def __init__(self, plateau: Plateau, config: dict[str, Any], **environment: str) -> None:
        self.plateau = plateau
        self._log = plateau.folder / "daemon.log"
        write_config(plateau, {"listen": 0, **config})
        with self._log.open("w") as log:
            self.process = plateau.start("daemon", "--config", "plateau.json", stdout=log,
                                         stderr=log, env={**plateau.env, **environment})
        self.wait_for_log(" from plateau.json")
        self.url = re.findall(r"the dashboard is at (\S+)/", self.log)[0]

    @property
    def log(self) -> str:
        return self._log.read_text()

    def wait_for_log(self, text: str, times: int = 1) -> None:
        def seen() -> bool:
            assert self.process.poll() is None, self.log
            return self.log.count(text) >= times
        wait_until(seen, f"'{text}' in the log")

    def status(self) -> Any:
        return json.loads(fetch(f"{self.url}/status.json").text)

    def session(self, name: str) -> Any:
        return next((each for each in self.status()["sessions"] if each["name"] == name), None)

    def live_run(self, name: str, after: int = 0) -> Any:
        """Waits until the session has a run with a reading, and a higher id than `after`."""
        return wait_until(lambda: next(
            (run for run in self.status()["runs"]
             if run["name"] == name and (run["id"] or 0) > after and run["series"]), None), name)

    def reload(self, config: dict[str, Any]) -> None:
        write_config(self.plateau, {"listen": 0, **config})
        self.process.send_signal(signal.SIGHUP)

    def stop(self) -> None:
        self.process.send_signal(signal.SIGINT if WINDOWS else signal.SIGTERM)
        assert self.process.wait(TIMEOUT_S) == 0, self.log
