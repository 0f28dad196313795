"""Uses the HTML page in a browser, as a user would."""

# Much of Selenium has no types.
# mypy: allow-untyped-calls

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webdriver import WebDriver
from selenium.webdriver.remote.webelement import WebElement
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

from harness.browser import GECKODRIVER, chromium, firefox
from harness.tools import need


class Page:
    def __init__(self, browser: WebDriver):
        self.browser = browser
        self.opened = {"data:,"}

    def open(self, path: Path, view: str = "") -> None:
        self.opened.add(path.as_uri())
        self.browser.get("about:blank")
        self.browser.get(path.as_uri() + view)

    def __getitem__(self, name: str) -> WebElement:
        return self.browser.find_element(By.ID, name)

    def each(self, selector: str, expression: str) -> Any:
        return self.browser.execute_script(
            f"return [...document.querySelectorAll(arguments[0])].map(e => {expression})", selector)

    def click(self, selector: str, text: str) -> None:
        self.each(selector, "e")[self.each(selector, "e.textContent").index(text)].click()

    def cells(self, selector: str) -> Any:
        return self.each(f"{selector} tr", "[...e.cells].map(cell => cell.textContent)")

    def rows(self) -> Any:
        """Each is: self %, self, total %, total, calls, module, name, remark."""
        return self.cells("#rows")

    def frames(self) -> dict[str, Any]:
        """The width and colour of each name, once the library has drawn the labels."""
        WebDriverWait(self.browser, 30, 0.05).until(lambda _: all(self.each(
            "#graph g", "e.textContent && e.firstChild.hasAttribute('width')")))
        return dict(self.each("#graph g", "[e.textContent, [+e.firstChild.getAttribute('width'),"
                                          "e.firstChild.getAttribute('fill')]]"))

    def box(self, name: str) -> Any:
        self.frames()
        return self.each("#graph rect", "e")[self.each("#graph g", "e.textContent").index(name)]

    def tip(self, name: str) -> str:
        webdriver.ActionChains(self.browser, 0).move_to_element(self.box(name)).perform()
        return self["tip"].text

    def pick(self, picker: str, part: str) -> None:
        labels = self.each(f"#{picker} option", "e.textContent")
        Select(self[picker]).select_by_index([part in label for label in labels].index(True))

    def press(self, *keys: str) -> None:
        webdriver.ActionChains(self.browser, 0).send_keys(*keys).perform()


def seconds(text: str) -> object:
    """Equals the first time in the text, as far as its digits go."""
    return pytest.approx(float(re.findall(r"([-+]?[\d.]+) s", text)[0]), abs=0.000501)


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request: Any) -> Iterator[WebDriver]:
    if request.param == "firefox":
        need(GECKODRIVER)
    with firefox() if request.param == "firefox" else chromium() as driver:
        yield driver


@pytest.fixture
def blank_page(browser: WebDriver) -> Iterator[Page]:
    """Whatever a test does, the page must ask for nothing and log nothing. Only Chromium tells."""
    has_logs = browser.name != "firefox"
    browser.get("about:blank")
    if has_logs:
        browser.get_log("performance")
    page = Page(browser)
    yield page
    if has_logs:
        assert browser.get_log("browser") == []
        events = [json.loads(line["message"])["message"] for line in browser.get_log("performance")]
        asked = {event["params"]["request"]["url"] for event in events
                 if event["method"] == "Network.requestWillBeSent"}
        assert asked and asked <= page.opened
