// A league's table, worked out from the log's entries alone.

import { leagueReference } from "./entries.js";
import { Fault } from "./faults.js";
import { GrowingTree, isSameHash, leafHash } from "./merkle.js";

export const NO_GAMES = Object.freeze({ wins: 0, losses: 0, draws: 0, wars_won: 0 });

const decoder = new TextDecoder("utf-8", { fatal: true });

/** A ledger keeps its league's results, for the rulings that may follow, and nothing of the others. */
export class Ledger {
  /** By player. */
  tallies = new Map();
  #results = new Map();
  #tree = new GrowingTree();
  #league;
  #until;
  #objection;

  /** With `at`, the table is that of the games and rulings up to that time. */
  constructor(league, at) {
    this.#league = leagueReference(league);
    this.#until = at ? Date.parse(at) : Number.POSITIVE_INFINITY;
  }

  /** Reads on to the checkpoint. `onProgress` is called with the number of entries read so far. */
  async readTo(log, checkpoint, onProgress) {
    for await (const entries of log.entries(this.#tree.size, checkpoint)) {
      for (const entry of entries) this.#add(entry);
      onProgress(this.#tree.size, checkpoint.size);
    }
    // What an entry says is held against the service only once the service is known to have signed it.
    const sentence = isSameHash(checkpoint.root, this.#tree.root)
      ? this.#objection
      : "The entries that the service gives are not those that it has signed for.";
    if (sentence) throw new Fault("entries", sentence, { checkpoint: checkpoint.text });
  }

  /** The references of the league's games that had ended by the table's time: `{ counted, voided }`. */
  get games() {
    const games = { counted: new Set(), voided: new Set() };
    for (const [game, { ended, counts }] of this.#results) {
      if (ended <= this.#until) games[counts ? "counted" : "voided"].add(game);
    }
    return games;
  }

  #add(bytes) {
    const index = this.#tree.size;
    this.#tree.add(leafHash(bytes));
    const entry = parsed(bytes);
    if (!isEntry(entry)) {
      this.#objection ??= `Entry ${index} of the log cannot be read. Reload, since a newer page may know its kind.`;
    } else if (entry.type === "result" && entry.league === this.#league) this.#addResult(entry, index);
    else if (entry.type === "ruling") this.#addRuling(entry);
  }

  #addResult(entry, index) {
    const first = this.#results.get(entry.game);
    if (first) {
      this.#objection ??= `Entries ${first.index} and ${index} of the log are for the same game.`;
      return;
    }
    const ended = Date.parse(entry.time);
    const result = { entry, index, ended, since: ended, voided: false, counts: false };
    this.#results.set(entry.game, result);
    this.#apply(result);
  }

  /** Nodes' clocks differ, so a ruling takes effect no earlier than what it reverses. */
  #addRuling({ game, voided, time }) {
    const result = this.#results.get(game);
    if (!result || result.voided === voided) return;
    Object.assign(result, { voided, since: Math.max(result.since, Date.parse(time)) });
    this.#apply(result);
  }

  #apply(result) {
    if (result.since > this.#until) return;
    result.counts = !result.voided;
    const sign = result.counts ? 1 : -1;
    const { players, winner, drawn, wars_won: warsWon } = result.entry;
    for (const [seat, player] of players.entries()) {
      if (player === null) continue;
      const tally = { ...(this.tallies.get(player) ?? NO_GAMES) };
      tally[seat === winner ? "wins" : drawn.includes(seat) ? "draws" : "losses"] += sign;
      tally.wars_won += sign * warsWon[seat];
      this.tallies.set(player, tally);
    }
  }
}

function parsed(bytes) {
  try {
    return JSON.parse(decoder.decode(bytes));
  } catch {
    return null;
  }
}

function isEntry(entry) {
  if (Number.isNaN(Date.parse(entry?.time))) return false;
  const { type, voided, players, drawn, wars_won: warsWon } = entry;
  if (type === "ruling") return typeof voided === "boolean";
  if (type !== "result") return type === "tournament";
  return (
    [players, drawn, warsWon].every(Array.isArray) &&
    players.every((_, seat) => Number.isInteger(warsWon[seat]))
  );
}
