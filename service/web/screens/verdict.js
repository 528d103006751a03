// An audit in plain words: the verdict, the resignations and the shuffle.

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

export function technical(details) {
  const items = details.map((detail) => h("li", detail));
  return (
    items.length > 0 && h("details", h("summary", "In technical terms"), h("ul.prose.hint", items))
  );
}
