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
// Further behind than this, as when bots play a game out, it skips to the present.
// The viewer's own last round is never skipped.
const LONGEST_QUEUE = 80;

export class Pacer {
  /** Multiplies every pause. */
  tempo = 1;
  #running = false;
  #isLive = false;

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
      view.crown(event);
      await this.#pause(LOOK_AT_WINNER);
      if (table !== this.table) return;
      view.sweepTo(event.data.seat, this.#timed(MOVE));
      await this.#pause(MOVE);
      if (table !== this.table) return;
    }
    apply(table, event);
    this.#show(this.#timed(MOVE));
    await this.#pause(AFTER[event.type] ?? 0);
  }

  async catchUp() {
    if (this.#running) return;
    this.#running = true;
    while (this.table.version < this.timeline.length) await this.advance();
    this.#running = false;
  }

  /** Moves towards the present: by one event, or by a jump if it is far behind. */
  async advance() {
    const { table, timeline } = this;
    if (document.hidden) return this.jumpTo(timeline.length);
    if (timeline.length - table.version > LONGEST_QUEUE) {
      const skipTo = (this.#ownLastRound()?.version ?? timeline.length + 1) - 1;
      if (skipTo > table.version) return this.jumpTo(skipTo);
    }
    this.#isLive = true;
    await this.step();
    this.#isLive = false;
  }

  /** The first event of the round of the viewer's last move or exit, unless that round is over. */
  #ownLastRound() {
    const { table, timeline, view } = this;
    const last = timeline.events.findLast(
      ({ type, data }) =>
        data.seat === view.own && (data.by === "player" || type === "player_eliminated"),
    );
    if (!last) return null;
    // After a resignation, the rest of the round is no longer the viewer's.
    const events = last.data.reason === "resigned" ? [last] : timeline.eventsOf(last.data.round);
    return events.at(-1).version > table.version ? events[0] : null;
  }

  /** People may flip on while cards still move. Each round that they are ahead adds to the speed. */
  #timed(milliseconds) {
    if (!this.#isLive) return milliseconds * this.tempo;
    const { table, timeline } = this;
    const queue = timeline.events.slice(table.version, table.version + 4 * LONGEST_QUEUE);
    const tapped = queue.findLast(({ data }) => data.by === "player")?.data.round ?? 0;
    const ahead = Math.max(tapped - timeline.roundOf(table.version), 0);
    return (milliseconds * this.tempo) / (1 + 2 * ahead);
  }

  #show(duration) {
    const event = this.timeline.event(this.table.version);
    this.view.show(this.table, event, duration);
    this.onShow(event, this.table);
  }

  async #pause(milliseconds) {
    if (this.tempo) await sleep(this.#timed(milliseconds), this.signal);
  }
}
