"""A headless Chromium that records everything a page should not do."""

import os
import shutil
from contextlib import contextmanager

import pytest


@contextmanager
def chromium():
    program = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as b:
        yield b


@contextmanager
def opened(browser, file, width=1280):
    """The page; on leaving, there must have been no error, dialog, request or overflow."""
    faults = []
    with browser.new_page(viewport={"width": width, "height": 900}) as page:
        page.set_default_timeout(60_000)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda r: r.url != file.as_uri() and faults.append(r.url))
        page.goto(file.as_uri())
        yield page
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert faults == []
