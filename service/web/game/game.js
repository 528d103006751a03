// One game as this browser knows it, kept current for as long as its screen is shown.

import { get, post, Refusal } from "../net/api.js";
import { followLive } from "../net/live.js";
import { isLinked, vouchesFor } from "./chain.js";
import { statusOf, waitingFor } from "./fold.js";
import { asPlayer, ownPlayer } from "./identity.js";
import { keep, keepReceipt, kept } from "./kept.js";
import { resumeSeat } from "./moving.js";
import { summaryOf } from "./summary.js";
import { Timeline } from "./timeline.js";

export class Game extends EventTarget {
  timeline = new Timeline();
  /** Whether a receipt that was kept earlier contradicts the history that is served now. */
  disputed = false;
  /** On the table's screen, the tournament's match that this game was made for, if any. */
  match = null;

  constructor(id, signal) {
    super();
    this.id = id;
    this.signal = signal;
  }

  static async open(id, signal) {
    const game = new Game(id, signal);
    await game.#load();
    followLive(`/games/${id}`, game.timeline, (batch) => game.#receive(batch), signal);
    return game;
  }

  get seat() {
    const own = kept(this.id);
    return own?.token ? (own.seat ?? null) : null;
  }

  get isHost() {
    return Boolean(kept(this.id)?.host);
  }

  /** Whether this browser can resign or leave. A seat's promise binds it to one secret. */
  get canResign() {
    const promised = this.timeline.latest.seats[this.seat]?.joined?.resign_commitment;
    return this.seat !== null && (!promised || Boolean(kept(this.id).resignSecret));
  }

  onChange(listener) {
    this.addEventListener("change", listener, { signal: this.signal });
  }

  changed() {
    this.#summarise();
    this.dispatchEvent(new Event("change"));
  }

  async until(condition) {
    while (!condition()) {
      await new Promise((resolve) => this.addEventListener("change", resolve, { once: true }));
    }
    this.signal.throwIfAborted();
  }

  /** The key names the move, so that a retry, a reload or a second tab cannot make it twice. */
  async act(action, { key = action.type, as = "token" } = {}) {
    const token = kept(this.id)?.[as];
    const send = () => post(`/games/${this.id}/actions`, action, { key, token, signal: this.signal });
    try {
      this.#receive(await (token && token === ownPlayer()?.token ? asPlayer(send) : send()));
    } catch (error) {
      // Another player or the clock came first, and the stream brings what they did.
      if (error.status !== 409) throw error;
    }
  }

  async #load() {
    const earlier = kept(this.id)?.receipts ?? [];
    let page;
    do {
      page = await get(`/games/${this.id}/events?after=${this.timeline.length}`, {
        signal: this.signal,
      });
      for (const event of page.events) {
        if (event.version !== this.timeline.length + 1) {
          throw new Refusal({ code: "game_damaged", detail: "Some of its events are missing." });
        }
        this.timeline.add(event);
      }
    } while (page.next);
    const contradicted = earlier.find((receipt) => !vouchesFor(receipt, this.timeline.events));
    if (contradicted) keepReceipt(contradicted, { pin: true });
    this.disputed = Boolean(contradicted);
    this.#resume();
    keepReceipt(page.receipt);
    this.#summarise();
  }

  // Events come both in replies and on the stream. The stream fills any gap that a reply leaves.
  #receive({ events, receipt }) {
    const { timeline } = this;
    for (const event of events) {
      if (event.version > timeline.length + 1) break;
      const known = timeline.event(event.version);
      const fits = known
        ? known.hash === event.hash
        : isLinked(event, timeline.event(timeline.length));
      if (!fits) {
        // The service has another history now. Loading it sets it against the kept receipts.
        location.reload();
        return;
      }
      if (!known) timeline.add(event);
    }
    if (events.some(({ type }) => type === "player_joined")) this.#resume();
    keepReceipt(receipt);
    this.changed();
  }

  #resume() {
    const joins = this.timeline.latest.seats.map((seat) => seat.joined);
    resumeSeat(this.id, joins, this.timeline.event(1).time);
  }

  #summarise() {
    const table = this.timeline.latest;
    const summary = summaryOf({
      status: statusOf(table),
      seats: table.seats.map(({ given, joined, out }) => ({ name: given, kind: joined?.kind, out })),
      waiting: waitingFor(table),
      result: table.result,
      preset: Boolean(table.setup.hands),
      tags: table.setup.tags,
    });
    if (kept(this.id)) keep(this.id, { summary });
  }
}
