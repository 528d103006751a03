// For whoever has no seat at an open table: the way to take one, or why there is none.

import { ownPlayer, signedIn } from "../game/identity.js";
import { join } from "../game/seating.js";
import { oneAtATime } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { checkClosed, isClosed } from "../net/closed.js";
import { identityFields, identityFrom, NEEDS_LINK, signInLine } from "./name-fields.js";

export function joinForm(game) {
  const form = h("form.stack", { onsubmit: oneAtATime(submit) });
  let shown;

  const WAYS = {
    anyone: () => ["Join this game", identityFields(game.id), button("Take a seat")],
    invited: () => ["A seat is reserved for you", signInLine(game.id), button("Take your seat")],
    member: () => ["Join this game", signInLine(game.id), button("Take a seat")],
    reserved: () => ["Every open seat is reserved", h("p", NEEDS_LINK), signInLine(game.id)],
    closed: () => [
      "This service is closed",
      h("p", "Only its registered players can take a seat. ", NEEDS_LINK),
      signInLine(game.id),
    ],
  };

  // Only a change of way redraws the form, so that what is being typed stays.
  function update() {
    const way = wayIn(game.timeline.latest);
    if (way === shown) return;
    shown = way;
    const [title, ...content] = WAYS[way]();
    fill(form, h("h2", title), content);
  }

  async function submit() {
    const identity =
      shown === "anyone" ? await identityFrom(form) : { name: ownPlayer().name, counted: true };
    if (!identity) return;
    try {
      await join(game.id, identity);
    } finally {
      game.changed();
    }
  }

  if (game.seat === null) checkClosed(game.signal, update);
  return { element: form, update };
}

const button = (label) => h("button.primary", label);

/** For each open seat, the id of the player for whom it is reserved, or null. */
export const openSeats = ({ seats, setup }) =>
  seats.filter(({ joined }) => !joined).map(({ number }) => setup.reserved?.[number] ?? null);

function wayIn(table) {
  const player = signedIn();
  const open = openSeats(table);
  if (player && open.includes(player.id)) return "invited";
  if (!open.includes(null)) return "reserved";
  if (!isClosed()) return "anyone";
  return player ? "member" : "closed";
}
