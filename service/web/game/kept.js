// What this browser keeps of each game that it created or joined:
//   host         the host's token
//   joining      { key, name, counted } while a join is unanswered
//   seat, token  once it is answered
//   player       the id of the registered player whose seat it is. Nobody else is shown the game.
//   entropy      what the seat committed to
//   secret       a guest's, from which their entropy and their seat in a rematch follow
//   openShare    in place of `entropy`, what a seat that committed to nothing added to the shuffle
//   format       the game's, and from 2 on `resignSecret`, which alone resigns the seat
//   receipts     some of the service's receipts, and `pinned`, the hashes of those never dropped
//   leftLeague   the league whose game this is a rematch of, and in which it does not count
//   tournament   the id of the tournament whose match this game is
//   summary      what the list of games shows
//   draft        { claim, round } of a dispute that is being written
//   sending      { key, body } while a dispute is unanswered
//   news         { disputes, voided, notices, lost, gone }, as the service last told them

import { load, loadAll, remove, save } from "../lib/storage.js";
import { ownPlayerId, signedIn } from "./identity.js";

// A receipt vouches for all before it, so a few are enough. An audit's body holds about 150.
const MOST_RECEIPTS = 32;
const MOST_PINNED = 16;

/** A seat that was taken on another device has no token here, and is played with the player's. */
export function kept(id) {
  const game = load(keyOf(id));
  const isResumed = game?.player && game.seat !== undefined && !game.token;
  return isResumed ? { ...game, token: signedIn()?.token } : game;
}

export function keptGames() {
  const ids = new Set(loadAll("game:").map(({ id }) => id));
  return [...ids]
    .map(kept)
    .filter(Boolean)
    .sort((a, b) => b.since - a.since);
}

export const forget = (id) => remove(keyOf(id));

export function keep(id, changes) {
  const key = keyOf(id);
  const before = load(key) ?? { id, since: Date.now(), receipts: [], pinned: [] };
  save(key, { ...before, ...changes });
}

/** Two players who share a browser may sit in one game. The second then has a key of their own. */
function keyOf(id) {
  const [first, second] = [`game:${id}`, `game:${id}:${ownPlayerId() ?? "guest"}`];
  const owner = load(first)?.player;
  return load(second) || (owner && owner !== ownPlayerId()) ? second : first;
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
