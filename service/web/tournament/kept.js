// What this browser keeps of a tournament, under `tournament:ID`:
//   token     the organiser's
//   holder    the player who created it here. Nobody else in this browser is given the token.
//   receipts  the first and the newest that a player or the organiser was given here

import { vouchesFor } from "../game/chain.js";
import { ownPlayerId } from "../game/identity.js";
import { load, save } from "../lib/storage.js";

const keptOf = (id) => load(`tournament:${id}`) ?? {};

export const keep = (id, changes) => save(`tournament:${id}`, { ...keptOf(id), ...changes });

export function organiserToken(id) {
  const { token = null, holder = null } = keptOf(id);
  return holder === null || holder === ownPlayerId() ? token : null;
}

export const keptReceipts = (id) => keptOf(id).receipts ?? [];

/** A kept receipt that the events contradict is evidence, so nothing takes its place. */
export function keepReceipt(receipt, events) {
  const before = keptReceipts(receipt.game);
  const isNewer = receipt.version > (before.at(-1)?.version ?? 0);
  if (isNewer && [...before, receipt].every((each) => vouchesFor(each, events))) {
    keep(receipt.game, { receipts: [...before.slice(0, 1), receipt] });
  }
}
