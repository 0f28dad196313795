"""Starts a headless browser that keeps off the network."""

# Much of Selenium has no types.
# mypy: allow-untyped-calls

import os
import shutil
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service as ChromiumService
from selenium.webdriver.firefox.service import Service as FirefoxService

GECKODRIVER = Path(os.environ.get("TEST_READERS", "/nonexistent"), "geckodriver/bin/geckodriver")
WIDTH, HEIGHT = 1280, 1000


def chromium() -> webdriver.Chrome:
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or ""
    for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
                 "disable-background-networking", "disable-component-update",
                 f"window-size={WIDTH},{HEIGHT}"):
        options.add_argument("--" + flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    return webdriver.Chrome(service=ChromiumService(shutil.which("chromedriver") or ""),
                            options=options)


def firefox() -> webdriver.Firefox:
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr") or ""
    for flag in "--headless", f"--width={WIDTH}", f"--height={HEIGHT}":
        options.add_argument(flag)
    options.set_preference("network.dns.disabled", True)
    return webdriver.Firefox(service=FirefoxService(str(GECKODRIVER), log_path=os.devnull),
                             options=options)
