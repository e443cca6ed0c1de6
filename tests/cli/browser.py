"""A headless Firefox that can reach one server, which the test starts, and nothing else."""

import functools
import os
import re
import shutil
import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

OFFLINE = {
    "SE_OFFLINE": "true",
    "SE_AVOID_STATS": "true",
    "MOZ_CRASHREPORTER_DISABLE": "1",
    "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1",
}
QUIET = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.region.network.url": "",
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.failover_direct": False,
    "network.proxy.allow_bypass": False,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.enabled": False,
}
# A request that the page's own policy stops is a fault too, and reaches no server.
WATCH_POLICY = "() => addEventListener('securitypolicyviolation', (event) => console.error(event.blockedURI))"


class Handler(SimpleHTTPRequestHandler):
    """Serves a folder. As Firefox's proxy it also gets every other request, and passes none on."""

    def log_request(self, *_):
        self.server.requests.append(self.path)

    def log_message(self, *_):
        pass


class Browser:
    def __init__(self, folder):
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=folder))
        self.server.requests = []
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        options = webdriver.FirefoxOptions()
        options.add_argument("-headless")
        options.enable_bidi = True
        options.binary_location = shutil.which("firefox")
        proxy = {"network.proxy.type": 1}
        for scheme in ("http", "ssl"):
            proxy[f"network.proxy.{scheme}"] = "127.0.0.1"
            proxy[f"network.proxy.{scheme}_port"] = self.server.server_port
        for name, value in (QUIET | proxy).items():
            options.set_preference(name, value)
        # Given both programs, Selenium has no need to start its manager, which would go online.
        os.environ.update(OFFLINE)
        # conda's Firefox looks for GTK on the system only, which may have none.
        libraries = {"LD_LIBRARY_PATH": os.path.join(sys.prefix, "lib")}
        service = webdriver.FirefoxService(shutil.which("geckodriver"), env=os.environ | libraries)
        self.driver = webdriver.Firefox(options=options, service=service)
        self.driver.set_window_size(1360, 1000)
        self.console = []
        self.driver.script.add_console_message_handler(lambda entry: self.console.append(entry.text))
        self.driver.script.add_javascript_error_handler(lambda entry: self.console.append(entry.text))
        self.driver.script.pin(WATCH_POLICY)

    def close(self):
        self.driver.quit()
        self.server.shutdown()

    def visit(self, name):
        self.driver.get(f"http://127.0.0.1:{self.server.server_port}/{name}")

    def resize(self, width, height=900):
        """Sets the page's own size, which may be less than a window's least."""
        context = self.driver.current_window_handle
        self.driver.browsing_context.set_viewport(context, {"width": width, "height": height})

    def wait_until_drawn(self):
        """Returns the milliseconds from the start of loading until the page answered to input."""
        ready = WebDriverWait(self.driver, 60, 0.02).until(
            lambda driver: self.console or driver.execute_script("return document.body?.dataset.readyAt")
        )
        assert not self.console, self.console
        return int(ready)

    def wait_until(self, script):
        WebDriverWait(self.driver, 60, 0.02).until(lambda driver: driver.execute_script(script))

    def wait_for_frames(self):
        """A page hears of scrolling and resizing only when it is next drawn."""
        self.driver.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def press(self, label):
        button = self.driver.find_element(By.XPATH, f"//main//button[text()='{label}']")
        self.center(button).click()

    def center(self, element):
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        return element

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent)"
        return self.driver.execute_script(script, selector)

    def visible_events(self):
        """The first and the last that the timeline shows."""
        numbers = re.findall(r"[\d,]+", self.one("#visible").text)[:2]
        return [int(number.replace(",", "")) for number in numbers]

    def sizes(self, selector):
        """The exact bytes behind the sizes shown within the elements that match."""
        script = "return [...document.querySelectorAll(arguments[0])].map((node) => Number(node.value))"
        return self.driver.execute_script(script, f"{selector} data")
