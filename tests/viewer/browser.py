"""A headless browser from PATH: Chromium, or Firefox where VIEWER_BROWSER names its program."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
BROWSER = shutil.which(os.environ["VIEWER_BROWSER"]) if "VIEWER_BROWSER" in os.environ else CHROMIUM
IS_FIREFOX = "firefox" in os.path.basename(BROWSER or "")
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
QUIET += ["--disable-background-networking", "--disable-component-update"]
THEMES = ["light"] if IS_FIREFOX else ["light", "dark"]
"""Those that the browser can be made to prefer."""
WINDOW = {"width": 1400, "height": 800}


@contextmanager
def browser_tab():
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_playwright() as playwright:
        if IS_FIREFOX:
            # This channel speaks WebDriver BiDi to an ordinary Firefox, which cannot be told to reduce motion later.
            preferences = {"ui.prefersReducedMotion": 1}
            browser = playwright.firefox.launch(
                channel="moz-firefox", executable_path=BROWSER, firefox_user_prefs=preferences
            )
        else:
            browser = playwright.chromium.launch(executable_path=BROWSER, args=QUIET, chromium_sandbox=not is_root)
        yield browser.new_page(viewport=WINDOW)
        browser.close()
