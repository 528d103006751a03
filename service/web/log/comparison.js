// Holds the standings against the log's table while play goes on. Each follows the games at its own
// pace, so a player whose game ends meanwhile may be shown with anything between the least and the
// most that the log has given during the check. Everyone else's row must be exact.

import { nameOf } from "../game/words.js";
import { playerTag } from "../game/names.js";
import { NO_GAMES } from "./ledger.js";

const FIGURES = Object.keys(NO_GAMES);

const gamesOf = ({ wins, losses, draws }) => wins + losses + draws;
const byRank = (one, other) => other.wins - one.wins || one.losses - other.losses;
const combined = (pick, one, other) =>
  Object.fromEntries(FIGURES.map((figure) => [figure, pick(one[figure], other[figure])]));

export class Comparison {
  #tallies;
  /** By player, `{ least, most }`. */
  #bounds;
  #allAtBest;
  #allAtWorst;
  /** Each reading of the standings maps a player to their `{ row, isInPlace }`. */
  #readings = [];

  constructor(tallies) {
    this.#bounds = new Map([...tallies].map(([id, tally]) => [id, { least: tally, most: tally }]));
    this.takeLog(tallies);
  }

  takeLog(tallies) {
    this.#tallies = tallies;
    for (const [id, tally] of tallies) {
      const { least, most } = this.#boundsOf(id);
      this.#bounds.set(id, { least: combined(Math.min, least, tally), most: combined(Math.max, most, tally) });
    }
    const all = [...this.#bounds.values()];
    this.#allAtBest = all.filter(({ most }) => gamesOf(most)).map(atBest).sort(byRank);
    this.#allAtWorst = all.filter(({ least }) => gamesOf(least)).map(atWorst).sort(byRank);
  }

  takeStandings(rows) {
    const reading = new Map();
    for (const [index, row] of rows.entries()) {
      const isInPlace = !reading.has(row.id) && !(row.rank < rows[index - 1]?.rank);
      reading.set(row.id, { row, isInPlace });
    }
    this.#readings.push(reading);
  }

  /** How many players' figures have moved during the check. */
  get inPlay() {
    const moved = ({ least, most }) => FIGURES.some((figure) => least[figure] !== most[figure]);
    return [...this.#bounds.values()].filter(moved).length;
  }

  /**
   * Returns `{ player, shown, logged, words }` for each player whose row has fitted at no reading.
   * Wrong figures come first, since they move everyone's ranks.
   */
  differences() {
    const [first, newest] = [this.#readings[0], this.#readings.at(-1)];
    const players = [...new Set([...first.keys(), ...this.#bounds.keys()])];
    const differing = players
      .filter((id) => this.#readings.every((reading) => this.#objection(id, reading.get(id))))
      .map((id) => {
        const shown = newest.get(id)?.row ?? null;
        const who = shown?.name ? [nameOf(shown.name), ` (${playerTag(id)})`] : `Player ${playerTag(id)}`;
        const words = [who, ` ${this.#objection(id, newest.get(id))}.`];
        return { player: id, shown, logged: this.#tallies.get(id) ?? NO_GAMES, words };
      });
    const hasRightFigures = ({ player, shown }) => this.#hasRightFigures(player, shown);
    return differing.sort((one, other) => hasRightFigures(one) - hasRightFigures(other));
  }

  #objection(id, { row, isInPlace } = {}) {
    if (!this.#hasRightFigures(id, row)) {
      const logged = inWords(this.#tallies.get(id) ?? NO_GAMES);
      return `is ${row ? `shown with ${inWords(row)}` : "not shown"}, but the log gives ${logged}`;
    }
    if (!row) return null;
    // A rank is one more than the number of better players.
    const bounds = this.#boundsOf(id);
    const best = 1 + countBetter(this.#allAtWorst, atBest(bounds));
    const worst = 1 + countBetter(this.#allAtBest, atWorst(bounds));
    if (!(best <= row.rank && row.rank <= worst)) {
      return `is shown at rank ${row.rank}, but the log gives ${best}`;
    }
    return isInPlace ? null : "is shown twice, or out of order";
  }

  #hasRightFigures(id, row) {
    if (row && !gamesOf(row)) return false;
    const [{ least, most }, shown] = [this.#boundsOf(id), row ?? NO_GAMES];
    return FIGURES.every((figure) => least[figure] <= shown[figure] && shown[figure] <= most[figure]);
  }

  #boundsOf(id) {
    return this.#bounds.get(id) ?? { least: NO_GAMES, most: NO_GAMES };
  }
}

const atBest = ({ least, most }) => ({ wins: most.wins, losses: least.losses });
const atWorst = ({ least, most }) => ({ wins: least.wins, losses: most.losses });

function countBetter(ranked, record) {
  let [low, high] = [0, ranked.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (byRank(ranked[middle], record) < 0) low = middle + 1;
    else high = middle;
  }
  return low;
}

const inWords = ({ wins, losses, draws, wars_won: warsWon }) =>
  `${wins} won, ${losses} lost and ${draws} drawn (wars won: ${warsWon})`;
