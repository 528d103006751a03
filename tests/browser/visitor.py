"""One person at one browser, who finds things as a user does: by role and by label."""

import copy
import re
from contextlib import contextmanager

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

INSECURE_HOST = "cards.test"
MARKUP = "<img src=x onerror=alert(1)><b>&amp;"
PATIENCE = 40_000
PHONE = {"width": 360, "height": 700}
TOUCH = {"has_touch": True, "is_mobile": True, "reduced_motion": "reduce"}
DESKTOP = {"width": 1280, "height": 800}


class Visitor:
    def __init__(self, chromium, site, host="127.0.0.1", viewport=PHONE, **options):
        self.url = f"http://{host}:{site.port}"
        self.errors = []
        self._open_tab(chromium.new_context(viewport=viewport, **options))

    def new_tab(self):
        """The same person in a second tab, whose errors count as this one's."""
        tab = copy.copy(self)
        tab._open_tab(self.page.context)
        return tab

    def open(self, route=""):
        self.page.goto(f"{self.url}/#/{route}")
        return self

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def field(self, label):
        return self.page.get_by_label(label)

    def heading(self, name):
        return self.page.get_by_role("heading", name=name, exact=True)

    def follow(self, link):
        self.page.get_by_role("link", name=link, exact=True).click()

    def download(self, link):
        """Follows the first link of that name, and returns the file that it saves."""
        with self.page.expect_download() as downloading:
            self.page.get_by_role("link", name=link, exact=True).first.click()
        return downloading.value

    def tap(self, *buttons):
        for name in buttons:
            self.button(name).tap()

    def unfold(self, summary):
        self.page.locator("summary", has_text=summary).click()

    def link_in(self, box):
        return self.page.get_by_role("textbox", name=box, exact=True).input_value()

    def own_game(self, game):
        """Its row under "Your games"."""
        return self.page.locator(f'section:has(h2:text("Your games")) li:has([href$="{game}"])')

    def arrive_as(self, player, game=None):
        """By the link that a product's backend sends its user."""
        return self.open(f"signin/{player['token']}" + (f"/{game.id}" if game else ""))

    def tab_to(self, control):
        expect(control).to_be_visible()
        for _ in range(20):
            if control.evaluate("(control) => control === document.activeElement"):
                return
            self.page.keyboard.press("Tab")
        pytest.fail(f"Tab does not reach {control}")

    def sees(self, text):
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()

    def sees_version(self, version):
        expect(self.page.locator(".table")).to_have_attribute("data-version", str(version))

    @property
    def game(self):
        self.page.wait_for_url(re.compile(r"#/(game|replay|audit)/"))
        return self.page.url.split("#/")[1].split("/")[1]

    def start(self, name, friends=1, bots=0, rounds=10_000, counted=False, listed=False):
        self.open()
        self._introduce(name, counted)
        self.field("Friends").select_option(str(friends))
        self.field("Bots").select_option(str(bots))
        self.field("List it").set_checked(listed)
        self.unfold("Choose the rules")
        self.field("Most rounds").fill(str(rounds))
        self.button("Start game").click()
        return self.game

    def join(self, name):
        self._introduce(name, counted=False)
        self.button("Take a seat").click()

    def flip(self):
        """Playwright waits while the button is aria-disabled."""
        with self.page.expect_response(lambda r: "flip" in (r.request.post_data or "")):
            self.button("Flip").click()

    def sign_in(self, token):
        self.field("Support or admin token").fill(token)
        self.button("Sign in").click()

    def rule(self, outcome, reason, confirmation):
        self.field(outcome).check()
        self.field("The reason").fill(reason)
        self.button("Give the ruling").click()
        self.button(confirmation).click()

    def kept(self, game):
        return self.call("game/kept.js", "kept", game)

    def keep(self, game, **changes):
        self.call("game/kept.js", "keep", game, changes)

    def sit(self, game, seat):
        """Takes over a seat of a game that was created through the API."""
        self.open().keep(game.id, seat=seat, token=game.seats[seat])
        return self.open(f"game/{game.id}")

    def call(self, module, function, *arguments):
        script = "async ([path, name, values]) => (await import(path))[name](...values)"
        return self.page.evaluate(script, [f"/web/{module}", function, list(arguments)])

    def check_screen(self):
        """No axe violation, and nothing that makes the page scroll sideways."""
        results = Axe().run(self.page)
        assert results.violations_count == 0, results.generate_report()
        widths = self.page.evaluate("[document.documentElement.scrollWidth, innerWidth]")
        assert widths[0] <= widths[1]

    @contextmanager
    def failing_requests(self):
        """The browser logs each failed request itself. Any other error still counts."""
        start = len(self.errors)
        yield
        self.errors[start:] = [e for e in self.errors[start:] if "Failed to load resource" not in e]

    def _open_tab(self, context):
        self.page = context.new_page()
        self.page.set_default_timeout(PATIENCE)
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", self._note_error)

    def _note_error(self, message):
        """The page asks for a result's proof until it has come, and the browser logs each 404."""
        is_early = "status of 404" in message.text and message.location["url"].endswith("/proof")
        if message.type == "error" and not is_early:
            self.errors.append(message.text)

    def _introduce(self, name, counted):
        self.field("Your name").fill(name)
        self.field("Count my games").set_checked(counted)
