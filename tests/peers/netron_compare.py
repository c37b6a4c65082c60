"""Times file to picture beside Netron in headless Chromium: `netron_compare.py GRAPHSTEP MODEL...`.

Netron is served on loopback, and every other request of its page is blocked. The browser's own start is not counted.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import netron
from playwright.sync_api import Browser, TimeoutError, sync_playwright

LIMIT_SECONDS = 60
DRAWN = "body.default .graph-node"


def our_seconds(program: str, model: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        subprocess.run([program, model, "--screenshot", Path(folder) / "window.png"], check=True, capture_output=True)
        return time.perf_counter() - start


def netron_seconds(browser: Browser, model: Path) -> str:
    address = netron.start(str(model), address=("127.0.0.1", 0), browse=False)
    origin = f"http://127.0.0.1:{address[1]}/"
    context = browser.new_context(viewport={"width": 1440, "height": 900})
    context.add_cookies([{"name": "consent", "value": "1", "url": origin}])
    context.route(lambda url: not url.startswith(origin), lambda route: route.abort())
    page = context.new_page()
    start = time.perf_counter()
    try:
        page.goto(origin)
        page.wait_for_selector(DRAWN, state="attached", timeout=LIMIT_SECONDS * 1000)
        return f"{time.perf_counter() - start:.1f}"
    except TimeoutError:
        return f"over {LIMIT_SECONDS}"
    finally:
        context.close()
        netron.stop(address)


if __name__ == "__main__":
    with sync_playwright() as playwright:
        flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        chromium = playwright.chromium.launch(executable_path="/usr/bin/chromium", args=flags)
        for path in map(Path, sys.argv[2:]):
            print(f"| {path.parent.name} | {our_seconds(sys.argv[1], path):.2f} | {netron_seconds(chromium, path)} |")
