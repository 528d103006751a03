"""The system's Firefox and WebKit as Selenium drivers. Playwright drives only its own builds.

Each has a proxy that refuses every connection, so it can reach nothing but the loopback address.
"""

import json
import os
import signal
import socket
import subprocess
from contextlib import contextmanager, suppress

from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.common.options import ArgOptions
from selenium.webdriver.common.proxy import Proxy, ProxyType
from selenium.webdriver.remote.client_config import ClientConfig
from selenium.webdriver.remote.command import Command
from selenium.webdriver.remote.remote_connection import RemoteConnection

from service.runtime import children
from tests.browser.programs import required_program
from tests.support.redis_server import free_port
from tests.support.waiting import eventually

FIREFOX_PREFERENCES = {
    "network.proxy.type": 1,
    "network.proxy.http": "127.0.0.1",
    "network.proxy.ssl": "127.0.0.1",
    "network.proxy.allow_bypass": False,
    "network.proxy.failover_direct": False,
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "media.gmp-manager.updateEnabled": False,
}


@contextmanager
def firefox(folder):
    program = required_program(["firefox-esr", "firefox"], "Install Firefox.")
    port = free_port()
    with _refusing_port() as proxy:
        ports = {
            "marionette.port": port,
            "network.proxy.http_port": proxy,
            "network.proxy.ssl_port": proxy,
        }
        lines = [
            f"user_pref({json.dumps(name)}, {json.dumps(value)});\n"
            for name, value in (FIREFOX_PREFERENCES | ports).items()
        ]
        (folder / "user.js").write_text("".join(lines))
        command = [program, "--headless", "--marionette", "--no-remote", "--profile", folder]
        with _running(command, folder), _connect(port) as connection:
            yield webdriver.Remote(Marionette(connection), options=ArgOptions())


@contextmanager
def webkit(folder):
    program = required_program(["WebKitWebDriver"], "Install Debian's webkit2gtk-driver.")
    port = free_port()
    with _refusing_port() as proxy, _display(folder) as display:
        proxies = dict.fromkeys(("http_proxy", "https_proxy"), f"http://127.0.0.1:{proxy}")
        settings = {"DISPLAY": display, "no_proxy": "127.0.0.1", **proxies}
        with _running([program, f"--port={port}"], folder, settings):
            _connect(port).close()
            direct = Proxy({"proxyType": ProxyType.DIRECT})
            connection = RemoteConnection(
                client_config=ClientConfig(f"http://127.0.0.1:{port}", proxy=direct, timeout=90)
            )
            with webdriver.Remote(connection, options=webdriver.WebKitGTKOptions()) as driver:
                yield driver


class Marionette:
    """Sends Selenium's commands in Firefox's own protocol. Debian has no geckodriver to do it."""

    COMMANDS = {
        Command.NEW_SESSION: "NewSession",
        Command.GET: "Navigate",
        Command.GET_CURRENT_URL: "GetCurrentURL",
        Command.REFRESH: "Refresh",
        Command.FIND_ELEMENTS: "FindElements",
        Command.CLICK_ELEMENT: "ElementClick",
        Command.CLEAR_ELEMENT: "ElementClear",
        Command.SEND_KEYS_TO_ELEMENT: "ElementSendKeys",
        Command.W3C_EXECUTE_SCRIPT: "ExecuteScript",
        Command.SET_WINDOW_RECT: "SetWindowRect",
        Command.SCREENSHOT: "TakeScreenshot",
    }

    def __init__(self, connection):
        self._connection = connection
        self._replies = connection.makefile("rb")
        self._receive()

    def execute(self, command, parameters):
        message = json.dumps([0, 1, f"WebDriver:{self.COMMANDS[command]}", parameters]).encode()
        self._connection.sendall(b"%d:%s" % (len(message), message))
        _, _, error, result = self._receive()
        if error:
            raise WebDriverException(f"{error['error']}: {error['message']}")
        return result if isinstance(result, dict) and "value" in result else {"value": result}

    def _receive(self):
        length = b""
        while (byte := self._replies.read(1)) != b":":
            assert byte, "Firefox closed the connection"
            length += byte
        return json.loads(self._replies.read(int(length)))


@contextmanager
def _running(command, folder, settings=None, **options):
    environment = os.environ | {"HOME": str(folder)} | (settings or {})
    with (folder / "browser.log").open("a") as log:
        process = children.start(command, env=environment, stderr=log, **{"stdout": log} | options)
    try:
        yield process
    finally:
        children.stop(process, 10)
        # A browser's own children may outlive it. They are in the group that it leads.
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def _display(folder):
    command = [required_program(["Xvfb"], "Install xvfb."), "-displayfd", "1", "-nolisten", "tcp"]
    with _running(command, folder, stdout=subprocess.PIPE) as server, server.stdout:
        yield f":{int(server.stdout.readline())}"


@contextmanager
def _refusing_port():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield unheard.getsockname()[1]


def _connect(port):
    def attempt():
        try:
            return socket.create_connection(("127.0.0.1", port), timeout=90)
        except ConnectionRefusedError:
            return None

    return eventually(attempt, 90)
