"""Each QR code that the page draws is read from a screenshot, as a camera would read it."""

from io import BytesIO

import zxingcpp
from PIL import Image

from tests.browser.visitor import INSECURE_HOST


def test_each_code_holds_the_link_beside_it(phone):
    ann = phone(host=INSECURE_HOST, viewport={"width": 320, "height": 568})

    def check(label):
        picture = ann.field(f"The {label.lower()}, as a code to scan").screenshot()
        codes = zxingcpp.read_barcodes(Image.open(BytesIO(picture)))
        assert [code.text for code in codes] == [ann.link_in(label)]

    # A registered host's link to a seat is the longest, and a guest's has another form.
    for name, counted in (("Guest", False), ("Scanned", True)):
        ann.start(name, counted=counted)
        check("Invite link")
        ann.unfold("Continue on another device")
        check("Link to your seat")
    ann.open("account").unfold("Sign in on another device")
    check("Sign-in link")
