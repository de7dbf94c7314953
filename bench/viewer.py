"""What the page of `netwright view` costs to write, to open and to step through. Needs Chromium on PATH.

python -m bench.viewer MODEL -p optimize [--picture PASS FILE.png]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from tests.viewer.browser import browser_tab

PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def write(model, passes, page):
    """The CPU seconds of the command, with Graphviz's."""
    before = os.times()
    subprocess.run([Path(sys.executable).with_name("netwright"), "view", model, "-p", passes, "-o", page], check=True)
    return sum(os.times()[2:4]) - sum(before[2:4])


def browse(tab, page):
    """The CPU milliseconds of the page's thread: to open, and then for each step, up to its first frame."""
    tab.emulate_media(reduced_motion="reduce")
    session = tab.context.new_cdp_session(tab)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def spent():
        tab.evaluate(PAINTED)
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(1000 * metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

    tab.goto(page.as_uri())
    times = [spent()]
    while tab.is_enabled("#next"):
        before = spent()
        tab.keyboard.press("ArrowRight")
        times.append(spent() - before)
    return times


def take_picture(tab, name, path):
    """Of the first change that the pass made."""
    tab.keyboard.press("Home")
    tab.locator("nav button", has=tab.get_by_text(name, exact=True)).first.dispatch_event("click")
    tab.keyboard.press("n")
    tab.screenshot(path=path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("-p", "--passes", default="optimize")
    parser.add_argument("--picture", nargs=2, metavar=("PASS", "FILE.png"), help="a screenshot of that step")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "page.html")
        seconds = write(args.model, args.passes, page)
        with browser_tab() as tab:
            opening, *steps = browse(tab, page)
            if args.picture:
                take_picture(tab, *args.picture)
        print(f"write {seconds:.1f} s, {page.stat().st_size / 1e6:.1f} MB, open {opening:.0f} ms")
        if steps:
            print(f"{len(steps)} steps: median {median(steps):.0f} ms, longest {max(steps):.0f} ms")


if __name__ == "__main__":
    main()
