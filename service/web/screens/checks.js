// An audit's checks as one list, whether the service made them, this browser, or both.

import { count } from "../game/words.js";
import { h } from "../lib/dom.js";
import { PRESET } from "./marks.js";
import { technical } from "./verdict.js";

const MARKS = {
  passed: ["✓", "passed"],
  failed: ["✗", "failed"],
  open: ["…", "not checked"],
  moot: ["–", "no fault found"],
};

// For each of the service's checks: what it asks, what a pass means, and what a failure means.
const CHECKS = {
  versions: ["whether any move is missing", "No move is missing.", "Some moves are missing."],
  chain: [
    "whether a move was changed",
    "Each move is sealed to the one before it, and no seal is broken.",
    "A move was changed or damaged after it was written.",
  ],
  times: ["the order of the moves", "The moves are in order of time.", "A move's time is wrong."],
  seed: [
    "the service's share of the shuffle",
    "The service kept to the share of the shuffle that it promised at the start.",
    "The service did not keep to the share of the shuffle that it promised.",
  ],
  entropy: [
    "the players' shares of the shuffle",
    "No player's share of the shuffle was swapped.",
    "A player's share of the shuffle is not the one that they promised.",
  ],
  names: ["the players' names", "No player's name was swapped.", "A player's name was changed."],
  shuffles: [
    "the shuffles",
    "Every shuffle comes out the same when it is done again.",
    "The cards are not in the order that the shuffle gives.",
  ],
  hidden: [
    "the face-down cards",
    "The face-down cards are the ones that they should be.",
    "A face-down card is not the one that it should be.",
  ],
  rules: [
    "whether the rules were followed",
    "Every move follows the rules.",
    "A move breaks the rules.",
  ],
  receipts: [
    "whether the whole game was rewritten, which takes a player's receipts and unbroken seals",
    "The player's receipts match the game as it is shown now.",
    "The service gave a receipt for a game that is not the one that it shows now.",
  ],
};

/** `audit` is the service's, if it gave one, and `own` are this browser's checks, if it made any. */
export function checksPanel({ audit, own = [], conclusion = audit }) {
  // With no events left, the service's other checks had nothing to look at.
  const theirs = audit?.checks.filter((check) => audit.version > 0 || !check.ok) ?? [];
  const names = new Set([...own, ...theirs].map(({ name }) => name));
  const named = (checks, name) => checks.find((check) => check.name === name);
  const lines = [...names].map((name) => lineOf(named(own, name), named(theirs, name), audit));
  const both = own.length > 0 && theirs.length > 0;
  const makers = [own.length > 0 && "this browser", theirs.length > 0 && "the service"];
  function item(line) {
    const notes = both && line.complete && line.only ? [line.only] : line.findings;
    return checkItem(line, conclusion, notes);
  }
  const ignored = audit?.receipts.filter(({ status }) => !["matches", "conflicts"].includes(status));
  const keys = own.filter(({ key }) => key).map(({ detail, key }) => [detail, keyLine(key)]);
  return h(
    "section.panel",
    h("h2", "The checks"),
    h("p.hint", `Made by ${makers.filter(Boolean).join(" and by ")}${both ? ", each on its own" : ""}.`),
    h("ul.checks", lines.sort((a, b) => a.ok - b.ok).map(item)),
    ignored?.length > 0 &&
      h(
        "p.warning",
        `${count(ignored.length, "receipt")} did not count: not signed by this service for this game.`,
      ),
    technical([...theirs.filter(({ ok }) => ok).map(({ detail }) => detail), ...keys]),
  );
}

/** Merges this browser's and the service's results of one check. The worse of the two counts. */
function lineOf(own, theirs, audit) {
  const made = [own, theirs].filter(Boolean);
  const ok = made.every((check) => check.ok);
  if (ok) {
    const doubter = made.find(({ complete }) => !complete) ?? made[0];
    const detail = doubter === own ? own.detail : inPlainWords(theirs, audit);
    const only = made.length === 1 && (own ? "Only this browser checks this." : "Only the service checked this.");
    return { ok, complete: doubter.complete, detail, findings: [], only };
  }
  const failure = CHECKS[made[0].name]?.[2];
  if (!failure) return { ok, detail: made.find((check) => !check.ok).detail, findings: [] };
  const finding = (check, who) => check && `${who}: ${check.ok ? "no fault found." : check.detail}`;
  const findings = [finding(own, "This browser"), finding(theirs, "The service")];
  return { ok, detail: failure, findings: findings.filter(Boolean) };
}

/** One check in a list. Under a failed verdict or a chosen deal it gets no tick, which would say "fair". */
export function checkItem({ ok, complete, detail }, { verdict, preset }, notes = []) {
  const passed = verdict === "failed" || preset ? "moot" : "passed";
  const state = !ok ? "failed" : complete ? passed : "open";
  const [mark, label] = MARKS[state];
  return h(
    `li.${state}`,
    h("span.mark", { role: "img", "aria-label": label }, mark),
    h("span", detail, notes.map((note) => h("small.finding", note))),
  );
}

const keyLine = (key) => h("span.finding", "The key: ", h("code", key));

function inPlainWords({ name, complete, detail }, audit) {
  if (!CHECKS[name]) return detail;
  const [question, pass] = CHECKS[name];
  if (complete) return pass;
  if (name === "shuffles" && audit.preset) return `${PRESET}, so the deal was no shuffle.`;
  const waits = audit.verdict === "consistent" && name !== "receipts";
  return `Not checked${waits ? " until the game ends" : ""}: ${question}.`;
}
