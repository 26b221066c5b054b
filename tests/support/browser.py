"""Drives headless Chromium through its DevTools pipe: no driver, port or package is needed.

    with Browser("chromium") as browser:
        browser.open(path).click("th button")
        assert browser.evaluate("document.title") and not browser.complaints
"""

import base64
import itertools
import json
import os
import select
import shutil
import signal
import subprocess
import tempfile

FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
    "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
    "--host-resolver-rules=MAP * ~NOTFOUND", "--hide-scrollbars", "--remote-debugging-pipe",
]
PATIENCE_S = 120
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "ArrowRight": 39, "ArrowDown": 40}


class Browser:
    """One tab. `requests` and `complaints` are those since the latest `open`."""

    def __init__(self, executable):
        self._home = tempfile.mkdtemp(prefix="pmtap-browser-")
        flags = [*FLAGS, f"--user-data-dir={self._home}"]
        flags += ["--no-sandbox"] if os.geteuid() == 0 else []
        self._log = tempfile.TemporaryFile()
        self._process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", executable, *flags],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log, bufsize=0,
            env={**os.environ, "HOME": self._home}, start_new_session=True,
        )
        self._ids, self._unread, self._session = itertools.count(1), b"", {}
        self.requests, self.complaints, self._loaded = [], [], set()
        target = self._call("Target.createTarget", url="about:blank")
        self._session = self._call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self._call(f"{domain}.enable")
        self._call("Page.setLifecycleEventsEnabled", enabled=True)
        self._call("Emulation.setFocusEmulationEnabled", enabled=True)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        for stream in (self._process.stdin, self._process.stdout, self._log):
            stream.close()
        shutil.rmtree(self._home, ignore_errors=True)

    def _receive(self):
        while b"\0" not in self._unread:
            is_ready = select.select([self._process.stdout], [], [], PATIENCE_S)[0]
            more = self._process.stdout.read(1 << 20) if is_ready else b""
            if not more:
                self._log.seek(0)
                raise RuntimeError(f"Chromium does not answer: {self._log.read()[-2000:]}")
            self._unread += more
        text, self._unread = self._unread.split(b"\0", 1)
        message = json.loads(text)
        method, details = message.get("method"), message.get("params")
        if method == "Network.requestWillBeSent":
            self.requests.append(details["request"]["url"])
        elif method in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"):
            self.complaints.append(details)
        elif method == "Page.lifecycleEvent" and details["name"] == "load":
            self._loaded.add(details["loaderId"])
        return message

    def _call(self, method, **params):
        request = {"id": next(self._ids), "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        while (answer := self._receive()).get("id") != request["id"]:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self._call("Emulation.setDeviceMetricsOverride", **size)
        return self

    def prefer(self, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self._call("Emulation.setEmulatedMedia", features=features)
        return self

    def open(self, path, runs_scripts=True):
        self.resize(1280, 900).prefer("light")
        self._call("Emulation.setScriptExecutionDisabled", value=not runs_scripts)
        self.requests, self.complaints = [], []
        loader = self._call("Page.navigate", url=path.resolve().as_uri())["loaderId"]
        while loader not in self._loaded:
            self._receive()
        return self

    def evaluate(self, expression):
        answer = self._call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def each(self, selector, expression="it.textContent.trim()"):
        """The expression, for each element `it` that matches."""
        elements = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{elements}.map(it => {expression})")

    def click(self, selector, index=0):
        element = f"document.querySelectorAll({json.dumps(selector)})[{index}]"
        self.evaluate(f"{element}.dispatchEvent(new MouseEvent('click', {{bubbles: true}}))")
        return self

    def press(self, *keys):
        for key in keys:
            details = {"key": key, "windowsVirtualKeyCode": KEY_CODES[key]}
            text = "\r" if key == "Enter" else ""
            self._call("Input.dispatchKeyEvent", type="keyDown", text=text, **details)
            self._call("Input.dispatchKeyEvent", type="keyUp", **details)
        return self

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self._call("Page.captureScreenshot")["data"]))
