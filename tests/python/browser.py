"""Headless Chromium, through chromedriver's WebDriver protocol."""

import json
import re
import subprocess
import urllib.error
import urllib.request

TAB, ENTER, END, HOME, RIGHT, DOWN = "\ue004", "\ue007", "\ue010", "\ue011", "\ue014", "\ue015"

# The sandbox needs namespaces that a container may lack. The browser resolves no name.
FLAGS = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"]
FLAGS += ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"]


class Browser:
    def __init__(self):
        self.driver = subprocess.Popen(
            ["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True
        )
        try:
            ports = (re.search(r"successfully on port (\d+)", line) for line in self.driver.stdout)
            self.address = f"http://127.0.0.1:{next(filter(None, ports))[1]}/session"
            wanted = {
                "goog:chromeOptions": {"args": FLAGS},
                "goog:loggingPrefs": {"browser": "ALL", "performance": "ALL"},
            }
            self.address += "/" + self.call("", capabilities={"alwaysMatch": wanted})["sessionId"]
        except BaseException:
            self.driver.kill()
            raise

    def close(self):
        with self.driver:
            try:
                self.call("", "DELETE")
            finally:
                self.driver.terminate()

    def call(self, path, method="POST", **fields):
        request = urllib.request.Request(
            self.address + path, json.dumps(fields).encode(), method=method
        )
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with direct.open(request, timeout=300) as reply:
                return json.load(reply)["value"]
        except urllib.error.HTTPError as error:
            raise RuntimeError(json.load(error)["value"]["message"]) from None

    def devtools(self, command, **fields):
        return self.call("/goog/cdp/execute", cmd=command, params=fields)

    def open(self, file, width=1100, height=900, scripts=True):
        self.devtools("Emulation.setScriptExecutionDisabled", value=not scripts)
        self.devtools(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )
        self.call("/url", url=file.as_uri())

    def value(self, expression, *arguments):
        return self.call("/execute/sync", script="return " + expression, args=arguments)

    def texts(self, selector):
        """Of the elements that a reader sees."""
        return self.value(
            "[...document.querySelectorAll(arguments[0])]"
            ".filter((each) => each.checkVisibility()).map((each) => each.textContent)",
            selector,
        )

    def press(self, keys):
        steps = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self.call("/actions", actions=[{"type": "key", "id": "keys", "actions": steps}])

    def console(self):
        """What was logged since the last call."""
        return [entry["message"] for entry in self.call("/se/log", type="browser")]

    def requests(self):
        """The addresses asked for since the last call, but for data that a page holds."""
        log = self.call("/se/log", type="performance")
        events = [json.loads(entry["message"])["message"] for entry in log]
        sent = [each["params"] for each in events if each["method"] == "Network.requestWillBeSent"]
        return [url for each in sent if not (url := each["request"]["url"]).startswith("data:")]
