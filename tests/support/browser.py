"""Headless Chromium, driven over its debugging pipe."""

import base64
import json
import os
import select
import shutil
import subprocess
from pathlib import Path
from typing import Any

from tests.support.harness import TIMEOUT_S

FLAGS = ["--remote-debugging-pipe", "--disable-gpu", "--disable-quic", "--no-first-run",
         "--disable-background-networking", "--disable-component-update", "--disable-sync",
         "--hide-scrollbars"]


class Browser:
    """One tab. `problems` and `requests` describe the page that was opened last."""

    def __init__(self, profile: Path) -> None:
        program = shutil.which("chromium-headless-shell")
        assert program, "chromium-headless-shell is not on PATH"
        sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
        # Chromium reads commands from descriptor 3 and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", program, *FLAGS,
             *sandbox, f"--user-data-dir={profile}"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0)
        self.unread = b""
        self.sent = 0
        self.events: list[Any] = []
        self.session: dict[str, str] = {}
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Page.setLifecycleEventsEnabled", enabled=True)

    def receive(self) -> Any:
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], TIMEOUT_S)[0], "Chromium is stuck"
            more = os.read(self.process.stdout.fileno(), 1 << 20)
            assert more, "Chromium has gone"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method: str, **params: object) -> Any:
        self.sent += 1
        request = {"id": self.sent, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while (message := self.receive()).get("id") != self.sent:
            pass
        assert "error" not in message, message
        return message["result"]

    def seen(self, *methods: str) -> list[Any]:
        return [event["params"] for event in self.events if event["method"] in methods]

    def open(self, page: Path | str, width: int = 1200, dark: bool = False,
             scripts: bool = True) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=900,
                  deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia", features=[
            {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}])
        self.call("Emulation.setScriptExecutionDisabled", value=not scripts)
        self.events.clear()
        opened = self.call("Page.navigate", url=page if isinstance(page, str) else page.as_uri())
        while not any((event["name"], event["loaderId"]) == ("load", opened["loaderId"])
                      for event in self.seen("Page.lifecycleEvent")):
            self.receive()

    @property
    def problems(self) -> list[Any]:
        return self.seen("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded",
                         "Page.javascriptDialogOpening")

    @property
    def requests(self) -> list[str]:
        return [sent["request"]["url"] for sent in self.seen("Network.requestWillBeSent")]

    def value(self, expression: str) -> Any:
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector: str) -> list[str]:
        """Of the matching elements that are visible."""
        return self.value(f"[...document.querySelectorAll({json.dumps(selector)})]"
                          ".filter(e => e.checkVisibility()).map(e => e.textContent)")

    def box(self, selector: str) -> Any:
        return self.value(f"(e => (e.scrollIntoViewIfNeeded(), e.getBoundingClientRect().toJSON()))"
                          f"(document.querySelector({json.dumps(selector)}))")

    def mouse(self, action: str, selector: str, across: float = 0.5) -> None:
        """action is Moved, Pressed or Released; across is a share of the element's width."""
        box = self.box(selector)
        self.call("Input.dispatchMouseEvent", type=f"mouse{action}", clickCount=1,
                  button="none" if action == "Moved" else "left",
                  x=box["x"] + across * box["width"], y=box["y"] + box["height"] / 2)

    def click(self, selector: str) -> None:
        self.mouse("Pressed", selector)
        self.mouse("Released", selector)

    def press(self, *keys: str) -> None:
        for key in keys:
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key,
                      windowsVirtualKeyCode=9 if key == "Tab" else 0)

    def type(self, selector: str, text: str) -> None:
        self.click(selector)
        self.call("Input.insertText", text=text)

    def screenshot(self, path: Path, height: int | None = None, scale: float = 1) -> None:
        size = self.call("Page.getLayoutMetrics")["cssContentSize"]
        clip = {**size, "height": height or size["height"], "scale": scale}
        shot = self.call("Page.captureScreenshot", captureBeyondViewport=True, clip=clip)
        path.write_bytes(base64.b64decode(shot["data"]))

    def printed_pages(self) -> int:
        return base64.b64decode(self.call("Page.printToPDF")["data"]).count(b"/Type /Page\n")

    def close(self) -> None:
        """Chromium ends when its pipe closes."""
        self.process.communicate(timeout=TIMEOUT_S)
