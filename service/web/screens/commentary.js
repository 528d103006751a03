// What just happened, in words: a short list to read, and a live region for screen readers.

import { h } from "../lib/dom.js";
import { tell } from "../game/telling.js";

const LINES = 6;
const MILESTONES = new Set([
  "player_joined",
  "cards_dealt",
  "war_declared",
  "player_eliminated",
  "game_ended",
]);

/** A resignation has none, since the round that it names may never be played. */
const roundLabel = ({ round, reason }) => (round && reason !== "resigned" ? `Round ${round}` : "");

export function commentary(timeline) {
  const list = h("ul.commentary");
  const spoken = h("div.unseen", { role: "log" });
  let told = Math.max(timeline.length - 4 * LINES, 0);

  const log = {
    element: h("section.panel", h("h2", "So far"), list, spoken),
    /** Speech cannot keep up with every card while the page flips by itself. */
    terse: false,

    say(sentence) {
      spoken.append(h("p", sentence));
      if (spoken.children.length > LINES) spoken.firstChild.remove();
    },

    add(event) {
      if (event.version <= told) return;
      const unseen = timeline.events.slice(
        Math.max(told, event.version - 4 * LINES),
        event.version,
      );
      for (const each of unseen.filter(
        ({ type, data }) => MILESTONES.has(type) || type === "pile_collected" || data.by === "clock",
      )) {
        list.prepend(
          h(
            "li",
            h("small", roundLabel(each.data)),
            h("span", tell(timeline, each.version)),
          ),
        );
        list.children[LINES]?.remove();
      }
      told = event.version;
      if (!log.terse || MILESTONES.has(event.type)) log.say(tell(timeline, event.version));
    },
  };
  return log;
}
