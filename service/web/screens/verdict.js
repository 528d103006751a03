// An audit in plain words: the verdict, the checks, the resignations and the shuffle.

import { labelsIn, seatInWords } from "../game/names.js";
import { count, isolateNames, listOfNames, nameOf } from "../game/words.js";
import { h } from "../lib/dom.js";
import { badges, PRESET } from "./marks.js";

const VERDICTS = {
  verified: "Verified",
  consistent: "Consistent so far",
  failed: "Failed",
  unchecked: "Not checked",
};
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
const LEVELS = {
  full: [
    "Fully protected",
    "If this player kept their share secret and kept a receipt, not even the service could choose the cards.",
  ],
  partial: ["Partly protected", "The service could choose the cards only with a player's help."],
  none: ["Not protected", "This seat added nothing of its own to the shuffle."],
};

/** A name for each seat, from a game's events. It may have none, if the game is lost. */
export function namesIn(events) {
  const labels = labelsIn(events);
  return (seat) => labels[seat]?.name ?? seatInWords(seat);
}

export function verdictPanel({ verdict, headline, preset, voided, protection = [] }, name) {
  const failure = verdict === "failed" ? ", and the audit failed" : "";
  // Green says that all is well, which a chosen deal or a void game is not.
  const tone = verdict === "verified" && (preset || voided) ? "qualified" : verdict;
  const seats = protection.map(({ seat }) => ({ name: name(seat) }));
  return h(
    `section.panel.verdict.${tone}`,
    h("div.title", h("h2", preset ? PRESET + failure : VERDICTS[verdict]), badges({ voided })),
    h("p", isolateNames(headline, { seats })),
  );
}

/** Failures come first. A failed verdict or a chosen deal has no ticks, which would say "fair". */
export function checkList(checks, { verdict, preset }) {
  function item({ ok, complete, detail, finding }) {
    const passed = verdict === "failed" || preset ? "moot" : "passed";
    const state = !ok ? "failed" : complete ? passed : "open";
    const [mark, label] = MARKS[state];
    return h(
      `li.${state}`,
      h("span.mark", { role: "img", "aria-label": label }, mark),
      h("span", detail, finding && h("small.finding", finding)),
    );
  }
  return h("ul.checks", [...checks].sort((a, b) => a.ok - b.ok).map(item));
}

export function serviceChecks(audit, conclusion = audit) {
  // With no events left, the other checks had nothing to look at.
  const checks = audit.checks.filter((check) => audit.version > 0 || !check.ok);
  const plain = checks.map((check) => ({
    ...check,
    detail: inPlainWords(check, audit),
    finding: !check.ok && check.detail,
  }));
  const ignored = audit.receipts.filter(({ status }) => !["matches", "conflicts"].includes(status));
  return h(
    "section.panel",
    h("h2", "Checked by the service"),
    checkList(plain, conclusion),
    ignored.length > 0 &&
      h(
        "p.warning",
        `${count(ignored.length, "receipt")} did not count: not signed by this service for this game.`,
      ),
    technical(checks.filter((check) => check.ok).map((check) => check.detail)),
  );
}

function inPlainWords({ name, ok, complete, detail }, audit) {
  if (!CHECKS[name]) return detail;
  const [question, pass, failure] = CHECKS[name];
  if (!ok) return failure;
  if (complete) return pass;
  if (name === "shuffles" && audit.preset) return `${PRESET}, so the deal was no shuffle.`;
  const waits = audit.verdict === "consistent" && name !== "receipts";
  return `Not checked${waits ? " until the game ends" : ""}: ${question}.`;
}

export function resignations({ protection, played_out: playedOut }, events) {
  const name = namesIn(events);
  function item({ seat, resignation }) {
    const resigned = events.some(({ data }) => data.seat === seat && data.reason === "resigned");
    const what =
      resignation === "proved"
        ? " resigned. That is proved: it took a secret that only this player had."
        : resigned
          ? " is recorded as resigning. That is not proved: the service could have written it alone."
          : " is recorded as not being ready in time. Only the service's word shows that.";
    return h("p", nameOf(name(seat)), what);
  }
  const seats = protection.filter((seat) => seat.resignation);
  return (
    seats.length > 0 &&
    h(
      "section.panel",
      h("h2", "Who resigned?"),
      seats.map(item),
      playedOut && h("p", "Had nobody resigned, ", ending(playedOut, name)),
    )
  );
}

function ending({ winner, drawn, rounds }, name) {
  const after = `after ${count(rounds, "round")}.`;
  return winner === null
    ? [listOfNames(drawn.map(name)), ` would have drawn ${after}`]
    : [nameOf(name(winner)), ` would have won ${after}`];
}

export function shufflePanel({ protection, preset }, name) {
  function item({ seat, level }) {
    const [label, meaning] = LEVELS[level];
    return h(
      "li",
      h("p", nameOf(name(seat)), " ", h(`span.level.${level}`, label)),
      !preset && h("p.hint", meaning),
    );
  }
  return (
    protection.length > 0 &&
    h(
      "section.panel",
      h("h2", "Could the cards be chosen?"),
      preset && h("p", "Yes. Whoever created this game chose every hand."),
      h("ul.stack", protection.map(item)),
      technical(protection.map(({ seat, detail }) => [nameOf(name(seat)), ": ", detail])),
    )
  );
}

function technical(details) {
  const items = details.map((detail) => h("li", detail));
  return (
    items.length > 0 && h("details", h("summary", "In technical terms"), h("ul.prose.hint", items))
  );
}
