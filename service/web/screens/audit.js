// The service's audit, beside the checks that this browser makes for itself.

import { h } from "../lib/dom.js";
import { kept } from "../game/kept.js";
import { verify } from "../game/verify.js";
import { nameOf } from "../game/words.js";
import { get, post } from "../net/api.js";
import { gameHeader } from "./parts.js";

const VERDICTS = { verified: "Verified", consistent: "Consistent so far", failed: "Failed" };
const LEVELS = { full: "Fully protected", partial: "Partly protected", none: "Not protected" };
const MARKS = { passed: "✓", failed: "✗", open: "…" };

export async function auditScreen(signal, id) {
  const own = kept(id);
  const receipts = own?.receipts ?? [];
  const patient = { signal, seconds: 120 };
  const audit = await post(`/games/${id}/audit`, { receipts }, patient);
  const { events, checks } = await checkRecord(id, own, patient);
  const overruled = audit.verdict !== "failed" && checks.some((check) => !check.ok);
  const verdict = overruled ? "failed" : audit.verdict;
  const summary = overruled
    ? "The service reports no fault, but this browser's own checks found one."
    : audit.summary;

  return h(
    "div",
    gameHeader(id, "audit", "Audit"),
    h(`section.panel.verdict.${verdict}`, h("h2", VERDICTS[verdict]), h("p", summary)),
    h(
      "div.columns",
      h(
        "div.stack",
        h("section.panel", h("h2", "Checked in this browser"), checkList(checks)),
        h("section.panel", h("h2", "Checked by the service"), checkList(audit.checks)),
      ),
      h(
        "div.stack",
        downloads(id, receipts),
        h(
          "section.panel",
          h("h2", "Could the shuffle be chosen?"),
          audit.protection.map((seat) => protection(seat, events)),
        ),
      ),
    ),
  );
}

async function checkRecord(id, own, options) {
  try {
    const { events } = await get(`/games/${id}/record`, options);
    return { events, checks: await verify(id, events, own, options.signal) };
  } catch (error) {
    if (error.code !== "game_damaged") throw error;
    return {
      events: [],
      checks: [{ ok: false, detail: `The record cannot be read. ${error.message}` }],
    };
  }
}

function checkList(checks) {
  function item({ ok, complete, detail }) {
    const state = !ok ? "failed" : complete ? "passed" : "open";
    return h(
      `li.${state}`,
      h("span.mark", { role: "img", "aria-label": state }, MARKS[state]),
      h("span", detail),
    );
  }
  return h("ul.checks", checks.map(item));
}

function protection({ seat, level, detail }, events) {
  const joined = events.find((event) => event.type === "player_joined" && event.data.seat === seat);
  const name = nameOf(joined?.personal?.name ?? `Seat ${seat}`);
  return h(
    "details",
    h("summary", name, " ", h(`span.level.${level}`, LEVELS[level])),
    h("p.hint", detail),
  );
}

function downloads(id, receipts) {
  const [record, receiptFile] = [`war-${id}.json`, `war-${id}-receipts.json`];
  const content = `data:application/json,${encodeURIComponent(JSON.stringify(receipts, null, 2))}`;
  const any = receipts.length > 0;
  return h(
    "section.panel",
    h("h2", "Check it yourself"),
    h(
      "p",
      "This page comes from the service too. For a check that owes it nothing, take the files and run:",
    ),
    h("code.command", `war verify ${record}`, any && ` --receipt ${receiptFile}`),
    h(
      "div.buttons",
      h("a.button", { href: `/v1/games/${id}/record`, download: record }, "Download the record"),
      any && h("a.button", { href: content, download: receiptFile }, "Download my receipts"),
    ),
  );
}
