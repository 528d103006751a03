// A seat's flips. Each tap counts for the turn that is open when it is made, and for no other.

import { isConnectionLost } from "../lib/notices.js";
import { get } from "../net/api.js";

// Taps wait this long for the flip before theirs, and not at all in an outage. After one, the
// player sees the table first.
const LONGEST_WAIT = 2000;

/** A seat flips at most once in each round and depth of war, so these name a turn. */
export const turnOf = ({ round, warDepth }) => `${round}-${warDepth}`;

export class Flipper {
  #game;
  #onChange;
  #sending = false;
  #tapsWaiting = 0;
  #lastTurn;

  /** `onChange` is called whenever a flip is sent or answered. */
  constructor(game, onChange) {
    this.#game = game;
    this.#onChange = onChange;
  }

  /** Whether the seat is waited for now, however far behind the cards on the screen are. */
  get ready() {
    const { seat, timeline } = this.#game;
    const awaited = timeline.latest.toFlip.includes(seat);
    return awaited && !this.#sending && turnOf(timeline.latest) !== this.#lastTurn;
  }

  async tap() {
    if (this.#sending) this.#tapsWaiting = isConnectionLost() ? 0 : this.#tapsWaiting + 1;
    else if (this.ready) await this.#send((turn) => this.#flipOnlyIn(turn));
  }

  /** For a player who keeps flipping. Any turn will do, so players' flips need not conflict. */
  flipInAnyTurn() {
    return this.#send((turn) => this.#game.act({ type: "flip" }, { key: `flip-${turn}` }));
  }

  async #send(flip) {
    const turn = turnOf(this.#game.timeline.latest);
    const start = performance.now();
    this.#sending = true;
    this.#onChange();
    try {
      await flip(turn);
      this.#lastTurn = turn;
    } catch (error) {
      this.#tapsWaiting = 0;
      throw error;
    } finally {
      this.#sending = false;
    }
    if (!this.ready || performance.now() - start > LONGEST_WAIT) this.#tapsWaiting = 0;
    if (!this.#tapsWaiting) return this.#onChange();
    this.#tapsWaiting -= 1;
    await this.tap();
  }

  /** The service refuses the flip if the game has moved. It is sent again if the turn has not. */
  async #flipOnlyIn(turn) {
    const { id, seat, signal, timeline } = this.#game;
    let version = timeline.length;
    for (;;) {
      await this.#game.act({ type: "flip", expected_version: version }, { key: `flip@${version}` });
      if (turnOf(timeline.latest) !== turn || !timeline.latest.toFlip.includes(seat)) return;
      const { game: now } = await get(`/games/${id}`, { signal });
      const sameTurn = turnOf({ round: now.round, warDepth: now.war_depth }) === turn;
      if (!sameTurn || !now.waiting.includes(seat)) return;
      version = now.version;
    }
  }
}
