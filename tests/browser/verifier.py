"""The verifier's file, saved to disk and opened with the network off."""

import json
from contextlib import contextmanager
from types import SimpleNamespace

from tests.browser.visitor import Visitor

DROP = """async (cases) => {
    const text = (selector) => document.querySelector(selector)?.textContent ?? null;
    const seen = [];
    // Laying out each verdict would take longer than reaching it.
    document.body.hidden = true;
    for (const files of JSON.parse(cases)) {
        while (text("#chosen button")) document.querySelector("#chosen button").click();
        // Stand-ins, since each real file costs a trip to the browser's main process.
        const dataTransfer = {
            types: ["Files"],
            files: files.map((file, index) => ({
                name: `${index}.json`,
                size: file.length,
                arrayBuffer: async () => new TextEncoder().encode(file).buffer,
            })),
        };
        await new Promise((resolve) => {
            const observer = new MutationObserver(() => {
                if (text(".verdict")) resolve(observer.disconnect());
            });
            observer.observe(document.body, { childList: true, subtree: true });
            dispatchEvent(Object.assign(new Event("drop"), { dataTransfer }));
        });
        seen.push({
            heading: text(".verdict h2"),
            sentence: text(".verdict p"),
            hint: text(".verdict .hint"),
            checks: [...document.querySelectorAll(".checks li")].map((li) => li.textContent),
        });
    }
    document.body.hidden = false;
    return JSON.stringify(seen);
}"""


class Verifier(Visitor):
    def drop_each(self, cases):
        """Drops each list of JSON texts on an empty page, and returns what the page then says."""
        return json.loads(self.page.evaluate(DROP, json.dumps(cases)))

    def drop(self, *documents):
        return self.drop_each([[json.dumps(document) for document in documents]])[0]

    def choose(self, label, content, name="saved.json"):
        saved = content if isinstance(content, bytes) else json.dumps(content).encode()
        file = {"name": name, "mimeType": "application/json", "buffer": saved}
        self.field(label).set_input_files(file)

    def account(self, round):
        self.field("Round").fill(str(round))
        return self.page.locator(".account li").all_text_contents()


@contextmanager
def opened(chromium, path, script="", **options):
    """The file may ask for nothing but itself, and log no error. `script` runs before it."""
    verifier, requests = Verifier(chromium, SimpleNamespace(port=0), offline=True, **options), []
    verifier.page.on("request", lambda request: requests.append(request.url))
    verifier.page.add_init_script(script)
    verifier.page.goto(path.as_uri())
    yield verifier
    verifier.page.context.close()
    assert (requests, verifier.errors) == ([path.as_uri()], [])


def saved(app, folder):
    path = folder / "war-verifier.html"
    path.write_bytes(app.call("GET", "/verifier.html").content)
    return path
