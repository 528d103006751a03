// Events arrive in bursts. This shows them one at a time, slowly enough to follow.

import { sleep } from "../lib/time.js";
import { apply } from "../game/fold.js";

// In milliseconds, at normal speed.
const MOVE = 340;
const LOOK_AT_WINNER = 750;
const AFTER = {
  cards_dealt: 500,
  card_flipped: 260,
  war_declared: 750,
  cards_placed: 480,
  pile_reshuffled: 380,
  player_eliminated: 900,
};
// Further behind than this, as when bots play a game out, it jumps to the present.
const LONGEST_QUEUE = 80;

export class Pacer {
  /** Multiplies every pause. */
  tempo = 1;
  #running = false;

  /** `onShow` is called with each event once it is on the table. */
  constructor(view, timeline, signal, onShow) {
    Object.assign(this, { view, timeline, signal, onShow });
  }

  jumpTo(version) {
    this.table = this.timeline.tableAt(version);
    this.#show(0);
  }

  /** Shows the next event as it happened, and waits until it has been seen. */
  async step() {
    const { table, view } = this;
    const event = this.timeline.event(table.version + 1);
    if (event.type === "pile_collected") {
      view.crown(event, table);
      await this.#pause(LOOK_AT_WINNER);
      if (table !== this.table) return;
      view.sweepTo(event.data.seat, MOVE * this.tempo);
      await this.#pause(MOVE);
      if (table !== this.table) return;
    }
    apply(table, event);
    this.#show(MOVE * this.tempo);
    await this.#pause(AFTER[event.type] ?? 0);
  }

  async catchUp() {
    if (this.#running) return;
    this.#running = true;
    while (this.table.version < this.timeline.length) {
      const behind = this.timeline.length - this.table.version;
      if (behind > LONGEST_QUEUE || document.hidden) this.jumpTo(this.timeline.length);
      else await this.step();
    }
    this.#running = false;
  }

  #show(duration) {
    const event = this.timeline.event(this.table.version);
    this.view.show(this.table, event, duration);
    this.onShow(event, this.table);
  }

  async #pause(milliseconds) {
    if (this.tempo) await sleep(milliseconds * this.tempo, this.signal);
  }
}
