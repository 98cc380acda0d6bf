"""Working a report's controls in headless Chromium."""

import itertools
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

# WebGL with no graphics card, and none of the browser's own traffic.
FLAGS = [
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
]
PATIENCE = 45


@contextmanager
def launch(program):
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, args=FLAGS)
        yield browser.new_context(offline=True, viewport={"width": 1200, "height": 800})
        browser.close()


class Page:
    def __init__(self, context, path):
        self.page, self.troubles = context.new_page(), []
        self.page.set_default_timeout(1000 * PATIENCE)
        note, address = self.troubles.append, path.resolve().as_uri()
        own = (address, "data:", "blob:", "about:")
        self.page.on("request", lambda sent: sent.url.startswith(own) or note(sent.url))
        self.page.on("console", lambda said: said.type != "error" or note(said.text))
        self.page.on("pageerror", lambda error: note(str(error)))
        self.page.on("dialog", lambda dialog: (note(dialog.message), dialog.dismiss()))
        self.page.goto(address)
        self.frame = self.page.frames[-1]
        self.frame.wait_for_selector("figure")
        for figure in self.frame.locator("figure").all():
            self.wait_for(figure, 0)

    def wait_for(self, figure, view):
        figure.evaluate("own => own.scrollIntoView()")
        figure.locator(f".plot[data-view='{view}']").wait_for()

    def until(self, holds):
        deadline = time.monotonic() + PATIENCE
        while not holds():
            assert time.monotonic() < deadline
            self.page.wait_for_timeout(20)

    def text(self):
        parts = self.frame.locator("body > :not(script)").all_text_contents()
        assert "WebGL is not supported" not in "".join(parts)
        return "\n".join(parts)

    def titles(self):
        return self.frame.locator("figcaption h2").all_text_contents()

    def figure(self, title):
        figure = self.frame.locator("figure").nth(self.titles().index(title))
        figure.evaluate("own => own.scrollIntoView()")
        return figure

    def try_every_view(self):
        """Ends on the first."""
        for figure in self.frame.locator("figure").all():
            count = figure.locator("option").count()
            for view in [*range(1, count), 0] if count > 1 else []:
                figure.locator("select").select_option(index=view, force=True)
                self.wait_for(figure, view)

    def _move_to(self, element, right=0):
        box = element.bounding_box()
        self.page.mouse.move(box["x"] + box["width"] / 2 + right, box["y"] + box["height"] / 2)

    def drag(self, element, has_moved):
        """Drawing without a graphics card is slow, so it goes on until the element `has_moved`."""
        self._move_to(element)
        self.page.mouse.down()
        offsets = itertools.cycle(range(10, 200, 20))
        self.until(lambda: self._move_to(element, next(offsets)) or has_moved())
        self.page.mouse.up()

    def point_at(self, title):
        """What the figure says of its middle."""
        figure = self.figure(title)
        self._move_to(figure.locator(".nsewdrag"))
        self.until(figure.locator(".hoverlayer").text_content)
        return figure.locator(".hoverlayer").text_content()

    def save(self, title, kind):
        with self.page.expect_download() as download:
            self.figure(title).get_by_text(kind, exact=True).click()
        download.value.save_as(download.value.suggested_filename)
        return Path(download.value.suggested_filename)
