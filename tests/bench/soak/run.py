"""Soaks plateau with plateau.

An installed daemon drives seven programs at once, one with a planted leak, sends its alerts and
its digest to a webhook, and is itself watched by a second plateau. Root runs both as `nobody`.

Usage: ./dev bench soak [MINUTES]
"""

import json
import os
import pwd
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from tests.support import servers
from tests.support.harness import BUILD, ROOT, free_port, target
from tests.support.receivers import Webhook, fetch

PLANTED_SESSION, PLANTED_FUNCTION = "redis-planted", "remember_request"
SCRAPE_EVERY_S = 15
DAEMON_SERIES = "process/private", "process/shared", "process/fds", "process/threads"


class Installation:
    """plateau under a prefix of its own, and the folder of the user who runs it."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.prefix = folder, folder / "prefix"
        subprocess.run(["cmake", "--install", BUILD, "--prefix", self.prefix], check=True,
                       stdout=subprocess.DEVNULL)
        self.user: dict[str, Any] = {}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            self.user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    def start(self, *words: str) -> "subprocess.Popen[str]":
        return subprocess.Popen([self.prefix / "bin/plateau", *words], cwd=self.folder, text=True,
                                env={"PATH": os.environ["PATH"], "HOME": str(self.folder)},
                                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, **self.user)

    def json(self, *words: str) -> Any:
        return json.loads(self.start(*words, "--format", "json").communicate()[0])


def sessions(home: Installation) -> list[dict[str, Any]]:
    def session(name: str, example: str, command: list[str], **more: object) -> dict[str, Any]:
        scenario = home.prefix / f"share/plateau/examples/{example}.lua"
        return {"name": name, "scenario": str(scenario), "command": command, **more}

    subprocess.run(["ffmpeg", "-v", "error", "-f", "lavfi", "-i", "testsrc=duration=3", "a.mp4"],
                   cwd=home.folder, check=True)
    leak = shutil.copy(target("librequest_log.so"), home.folder)
    script = shutil.copy(ROOT / "tests/targets/runtimes/levels.cjs", home.folder)
    redis = servers.redis_program(home.folder)
    return [
        session("redis", "redis", redis, hold="1s"),
        session(PLANTED_SESSION, "redis", redis, hold="1s", env={"LD_PRELOAD": leak}),
        session("nginx", "nginx", servers.nginx_program(), hold="2s"),
        session("openarena", "openarena", servers.openarena_program(), param={"play": "5s"}),
        session("mpv", "mpv", ["mpv"], param={"files": "a.mp4", "play": "2s"}),
        session("crispy-doom", "crispy-doom", ["/usr/games/crispy-doom"], hold="3s",
                display="virtual"),
        {"name": "node", "command": ["node", script, "ok"], "ready": "^ready", "send": "load",
         "expect": "^done", "hold": "1s"},
    ]


def write_config(home: Installation, webhook: Webhook, port: int, minutes: int) -> None:
    def clock(minutes_ahead: int) -> str:
        return time.strftime("%H:%M", time.localtime(time.time() + 60 * minutes_ahead))

    (home.folder / "plateau.json").write_text(json.dumps({
        "listen": port, "alert-url": webhook.url, "digest-at": clock(minutes + 2),
        "sessions": [{**each, "start": clock(1), "duration": f"{minutes}m"}
                     for each in sessions(home)]}))


def soak(home: Installation, webhook: Webhook, minutes: int) -> Any:
    """Returns the findings on the daemon, from the time that its sessions ran."""
    port = free_port()
    write_config(home, webhook, port, minutes)
    daemon = home.start("daemon", "--config", "plateau.json")
    watcher = home.start("watch", "--no-children", "--db", "daemon.db", "--format", "json",
                         "--duration", f"{minutes}m", str(daemon.pid))
    try:
        while not webhook.taken("digest") and daemon.poll() is None:
            time.sleep(SCRAPE_EVERY_S)
            fetch(f"http://127.0.0.1:{port}/metrics")
    finally:
        watcher.terminate()
        daemon.terminate()
        daemon.wait()
    return json.loads(watcher.communicate()[0])


def judge_session(found: Any, webhook: Webhook) -> bool:
    run = found["run"]
    alerts = [body["kind"] for body in webhook.taken()
              if body["kind"] != "digest" and body["run"]["id"] == run["id"]]
    blamed = [suspect["frames"][0]["function"] for suspect in found["suspects"]
              if suspect["verdict"] == "leak"]
    print(f"| {run['name']} | {run['cycles']:,} | {run['end']} | {found['verdict']} "
          f"| {', '.join(map(str, blamed))} | {', '.join(alerts)} |")
    truth = (("leak", [PLANTED_FUNCTION], ["growth"]) if run["name"] == PLANTED_SESSION
             else ("bounded", [], []))
    return bool(run["end"] == "completed" and (found["verdict"], blamed, alerts) == truth)


def judge_daemon(found: Any) -> bool:
    print("\n| The daemon | At the end | Verdict |\n|---|---|---|")
    for series in found["series"]:
        if series["name"] in DAEMON_SERIES:
            last = series["last"]
            amount = f"{last / 2**20:.1f} MiB" if series["unit"] == "bytes" else last
            print(f"| {series['name']} | {amount} | {series['verdict']} |")
    return bool(found["verdict"] == "bounded")


def main() -> None:
    minutes = int(sys.argv[1]) if len(sys.argv) > 1 else 65
    home = Installation(Path(tempfile.mkdtemp(prefix="plateau-soak-")))
    with Webhook() as webhook:
        daemon = soak(home, webhook, minutes)
    print("| Session | Cycles | End | Verdict | Blamed | Alerts |\n|---|---|---|---|---|---|")
    right = [judge_session(home.json("report", str(run["id"])), webhook)
             for run in home.json("list")["runs"]]
    right.append(judge_daemon(daemon))
    print(f"\nDigests received: {len(webhook.taken('digest'))}. The reports are in {home.folder}.")
    sys.exit(0 if all(right) else "a result is not the expected one")


if __name__ == "__main__":
    main()
