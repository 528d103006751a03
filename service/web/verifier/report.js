// An audit as the verifier's page shows it: the verdict, the checks, and any round.

import { fill, h } from "../lib/dom.js";
import { accountOf, lastRound } from "./account.js";
import { checksOf } from "./checks.js";
import { verdictOf } from "./verdict.js";
import { count } from "./words.js";

const MARKS = {
  passed: ["✓", "Holds"],
  failed: ["✗", "Fails"],
  open: ["–", "Not proved"],
};

const stateOf = ({ ok, complete }) => (ok ? (complete ? "passed" : "open") : "failed");

export function verdictPanel(report) {
  const { tone, heading, sentence } = verdictOf(report);
  const { first } = report.faults;
  const inRound = report.faultyRound ? `, in round ${report.faultyRound.toLocaleString("en")}` : "";
  const doubts = checksOf(report).filter((check) => stateOf(check) === "open").length;
  return h(
    `div.panel.verdict.${tone}`,
    h("h2", heading),
    h("p.sentence", sentence),
    first && h("p.hint", `The first fault shows at event ${first.version}${inRound}.`),
    !first &&
      doubts > 0 &&
      h("p.hint", `This leaves ${count(doubts, "point")} open, marked with a dash below.`),
  );
}

export function checksPanel(report, game) {
  function item(check) {
    const [mark, label] = MARKS[stateOf(check)];
    return h(
      `li.${stateOf(check)}`,
      h("span.mark", { role: "img", "aria-label": label }, mark),
      h("span", check.detail, check.key && h("span.key.hint", "The key: ", h("code", check.key))),
    );
  }
  return h(
    "section.panel",
    h("h2", "The checks"),
    h("p.hint", `Game ${game.slice(0, 40)}, ${count(report.length, "event")}`),
    h("ul.checks", checksOf(report).map(item)),
  );
}

export function roundPanel(report) {
  const last = lastRound(report);
  if (last === null) return null;
  const account = h("div.account", { "aria-live": "polite" });
  const field = h("input", { id: "round", type: "number", min: 0, max: last, oninput: tell });

  function tell() {
    const round = field.valueAsNumber;
    if (!Number.isInteger(round) || round < 0 || round > last) {
      fill(account, h("p", `Choose a round from 0 to ${last}.`));
      return;
    }
    const cut = report.verdict === "failed" && round === last;
    fill(
      account,
      accountOf(report, round).map(moment),
      cut && h("p.hint", "The record cannot be trusted beyond this point."),
    );
  }

  function show(round) {
    field.value = Math.min(last, Math.max(0, Math.round(round) || 0));
    tell();
  }

  const step = (label, by) =>
    h("button", { type: "button", onclick: () => show(field.valueAsNumber + by) }, label);
  show(last);
  return h(
    "section.panel",
    h("h2", "What happened"),
    h("label", { for: "round" }, "Round ", h("span.hint", `from 0, the deal, to ${last}`)),
    h("div.row", field, step("Previous", -1), step("Next", 1)),
    account,
  );
}

function moment({ time, sentences }) {
  const text = new Date(time).toISOString();
  return h(
    "div",
    h("time.hint", { datetime: text }, text.replace("T", " ").replace("Z", " UTC")),
    h(
      "ul",
      sentences.map((sentence) => h("li", sentence)),
    ),
  );
}
