"""In Firefox and in WebKit: a whole game, an app's link, and the verifier's file."""

import json

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.file_detector import UselessFileDetector

from tests.browser.apps import app_game, app_user
from tests.browser.engines import firefox, webkit
from tests.support.waiting import eventually

NOTE_ERRORS = """
    window.errors = [];
    addEventListener("error", (event) => errors.push(event.message));
    addEventListener("securitypolicyviolation", (event) => errors.push(event.violatedDirective));
    new MutationObserver(() => problem.textContent && errors.push(problem.textContent))
        .observe(problem, { childList: true });
"""


class Player:
    """Finds things by their words, through Selenium."""

    def __init__(self, driver):
        self.driver = driver

    def find(self, xpath):
        return eventually(lambda: self.driver.find_elements(By.XPATH, f"//main{xpath}"), 40)[0]

    def press(self, name):
        named = f"[normalize-space()='{name}' or @aria-label='{name}']"
        self.find(f"//*[self::button or self::a]{named}[not(@aria-disabled='true')]").click()

    def field(self, label):
        return self.find(f"//label[contains(., '{label}')]//input")

    def sees(self, text):
        script = "return document.querySelector('main').innerText.replace(/\\s+/g, ' ')"
        eventually(lambda: text.lower() in self.driver.execute_script(script).lower(), 40)

    def sees_version(self, version):
        self.find(f"//section[@data-version={version}]")

    def check_screen(self):
        """No error so far, and nothing that makes the page scroll sideways."""
        script = "const page = document.documentElement; return page.scrollWidth - page.clientWidth"
        assert self.driver.execute_script(script) == 0
        assert self.driver.execute_script("return window.errors") == []

    @property
    def game(self):
        return self.driver.current_url.split("#/")[1].split("/")[1]


@pytest.mark.parametrize("engine", [firefox, webkit])
def test_another_engine_does_what_chromium_does(engine, site, app_token, tmp_path):
    """One test for all three, since starting the browser takes longer than any of them."""
    with engine(tmp_path) as driver:
        driver.set_window_rect(width=500, height=800)
        play_a_friend_and_offer_a_rematch(driver, site)
        game = follow_an_apps_link(driver, site, app_token)
        verify_from_disk(driver, game, tmp_path)


def play_a_friend_and_offer_a_rematch(driver, site):
    driver.get(site.url)
    driver.execute_script(NOTE_ERRORS)
    ann = Player(driver)
    ann.field("Your name").send_keys("Zoë")
    ann.press("Start game")
    ann.field("Invite link")
    ann.check_screen()
    path = f"/v1/games/{ann.game}"
    bob = site.post(f"{path}/actions", {"type": "join", "name": "Bob"})["token"]

    ann.press("Flip")
    ann.sees("Zoë flips the")
    ann.check_screen()
    driver.refresh()
    driver.execute_script(NOTE_ERRORS)
    ann.sees("Waiting for Bob.")
    ann.sees_version(site.post(f"{path}/actions", {"type": "flip"}, bob)["game"]["version"])
    ann.find("//option[.='Instant']").click()
    ann.press("Play to the end")
    ann.press("Play it out")
    ann.sees("The host played the game out")
    ann.check_screen()

    ann.press("Replay")
    ann.field("Round").send_keys(Keys.END, Keys.BACKSPACE, "2", Keys.ENTER)
    ann.press("Next round")
    for sentence in site.get(f"{path}/rounds/3")["account"]:
        ann.sees(sentence)
    eventually(lambda: driver.current_url.endswith("/round/3"))
    ann.check_screen()

    ann.press("Audit")
    ann.find("//h2[.='Verified']")
    ann.sees("kept receipts, up to event")
    ann.check_screen()
    assert site.get(f"{path}/audit")["protection"][0]["level"] == "full"

    ann.press("Table")
    ann.press("Rematch")
    ann.field("Invite link")
    assert site.get(f"{path}/rematch", bob)["game"] == ann.game
    ann.check_screen()


def follow_an_apps_link(driver, site, token):
    users = [app_user(site, token, name) for name in ("Ada", "Max")]
    game, ada = app_game(site, token, *users, rules={"max_rounds": 3}), Player(driver)
    driver.get(f"{site.url}/#/signin/{users[0]['token']}/{game.id}")
    ada.press("Take your seat")
    ada.sees("Waiting for 1 more player.")
    assert driver.current_url == f"{site.url}/#/game/{game.id}"
    game.act("join", users[1]["token"])
    ada.press("Flip")
    ada.sees("Waiting for Max.")
    ada.check_screen()
    game.play()
    return game


def verify_from_disk(driver, game, folder):
    record, ann = game.get("/record"), Player(driver)
    file = folder / "war-verifier.html"
    file.write_bytes(game.api.call("GET", "/verifier.html").content)
    driver.get(file.as_uri())
    # The browser is on this machine, so Selenium need not upload the files to it.
    driver.file_detector = UselessFileDetector()

    def choose(label, name, content):
        (folder / name).write_text(json.dumps(content))
        ann.field(label).send_keys(str(folder / name))

    choose("Choose the record", "record.json", record)
    ann.find("//h2[.='Verified']")
    choose("Add receipts", "kept.json", game.receipts)
    ann.sees(f"The record matches {len(game.receipts)} kept receipts")
    record["receipt"]["signature"] = game.receipts[0]["signature"]
    choose("Choose the record", "forged.json", record)
    ann.sees("the signature on the record is not valid")
