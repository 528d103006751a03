// What this browser keeps of each game that it created or joined:
//   host         the host's token
//   joining      { key, name, counted } while a join is unanswered
//   seat, token  once it is answered
//   entropy      what the seat committed to
//   format       the game's, and from 2 on `resignSecret`, which alone resigns the seat
//   receipts     some of the service's receipts, and `pinned`, the hashes of those never dropped
//   summary      what the list of games shows
//   draft        { claim, round } of a dispute that is being written
//   sending      { key, body } while a dispute is unanswered
//   news         { disputes, voided, lost, gone }, as the service last told them

import { load, loadAll, remove, save } from "../lib/storage.js";

// A receipt vouches for all before it, so a few are enough. An audit's body holds about 150.
const MOST_RECEIPTS = 32;
const MOST_PINNED = 16;

export const kept = (id) => load(`game:${id}`);

export const keptGames = () => loadAll("game:").sort((a, b) => b.since - a.since);

export const forget = (id) => remove(`game:${id}`);

export function keep(id, changes) {
  const before = kept(id) ?? { id, since: Date.now(), receipts: [], pinned: [] };
  save(`game:${id}`, { ...before, ...changes });
}

/** Does nothing in a game that this browser only watches. */
export function keepReceipt(receipt, { pin = false } = {}) {
  const game = kept(receipt.game);
  if (!game) return;
  const others = game.receipts.filter(({ hash }) => hash !== receipt.hash);
  const all = [...others, receipt].sort((a, b) => a.version - b.version);
  const pinned = [...new Set(pin ? [...game.pinned, receipt.hash] : game.pinned)].slice(
    0,
    MOST_PINNED,
  );
  const survives = ({ hash }, index) => pinned.includes(hash) || (all.length - index) % 2 === 1;
  keep(game.id, { pinned, receipts: all.length > MOST_RECEIPTS ? all.filter(survives) : all });
}
