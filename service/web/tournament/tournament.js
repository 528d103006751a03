// One tournament as this browser knows it. Every screen that shows it shares the one object.

import { vouchesFor } from "../game/chain.js";
import { asPlayer, ownPlayerId, signedIn } from "../game/identity.js";
import { labelPlayers } from "../game/names.js";
import { randomHex } from "../lib/random.js";
import { sha256 } from "../lib/sha256.js";
import { get, post } from "../net/api.js";
import { followLive } from "../net/live.js";
import { canonical } from "../verifier/json.js";
import { apply, canApply } from "./fold.js";
import { keepReceipt, keptReceipts, organiserToken } from "./kept.js";

export const ID = "[a-z2-7]{20}";
export const MOST_PLAYERS = { knockout: 1024, round_robin: 32 };

/** The tournaments that this page has opened, by id. */
export const opened = new Map();
/** It fires "change" when any of them has changed. */
export const changes = new EventTarget();

export const isOver = ({ status }) => ["ended", "cancelled"].includes(status);

export function resultFor(player, { status, winner, reason }) {
  if (status !== "decided") return null;
  if (winner === player) return "won";
  return !winner && reason === "played" ? "drew" : "lost";
}

export const isLinked = ({ tournament, version, type, time, data, hash }, previous) =>
  hash === sha256((previous?.hash ?? "") + canonical({ tournament, version, type, time, data }));

export async function openTournament(id, signal) {
  const tournament = opened.get(id) ?? new Tournament(id);
  await tournament.load(signal);
  opened.set(id, tournament);
  return tournament;
}

class Tournament extends EventTarget {
  events = [];
  /** As `GET /v1/tournaments/{id}` gives it. */
  view = null;
  /** By player's id, what `titleOf` shows. */
  labels = new Map();
  /** By game's id, the newest event that decided or reopened its match. */
  fates = new Map();

  constructor(id) {
    super();
    this.id = id;
    this.path = `/tournaments/${id}`;
  }

  get setup() {
    return this.events[0].data;
  }

  /** The entry of whoever is signed in, if they have one. */
  get entrant() {
    return this.view.players.find(({ id }) => id === signedIn()?.id);
  }

  /** Whether a receipt that was kept earlier contradicts the history that is served now. */
  get disputed() {
    return !keptReceipts(this.id).every((receipt) => vouchesFor(receipt, this.events));
  }

  /** The matches that a player still has to play, as far as they are known. */
  ahead(player) {
    const isAhead = ({ players, status }) => players.includes(player) && status !== "decided";
    return isOver(this.view) ? [] : this.view.matches.filter(isAhead);
  }

  /** Usually one at most. A void can reopen a second in a round robin. */
  get ownOpenMatches() {
    return this.entrant ? this.ahead(ownPlayerId()).filter(({ status }) => status === "open") : [];
  }

  /** Calls `draw` now and after each change. */
  show(draw, signal) {
    this.addEventListener("change", draw, { signal });
    draw();
  }

  /** The view is asked for each time, since no event tells of an erasure or a late void. */
  async load(signal) {
    await this.#fetchView(signal);
    await this.sync(signal);
  }

  /** Asks once for the events that are new. */
  async sync(signal) {
    let page;
    do {
      page = await get(`${this.path}/events?after=${this.events.length}`, { signal });
      await this.#receive(page, signal);
    } while (page.next);
  }

  follow(signal) {
    const { events } = this;
    // `followLive` asks a game's timeline for these two things.
    const progress = {
      get length() {
        return events.length;
      },
      get latest() {
        return { result: events.at(-1).type === "tournament_ended" };
      },
    };
    followLive(this.path, progress, (batch) => this.#receive(batch, signal), signal);
  }

  actAsPlayer(action) {
    return asPlayer((token) => this.#act(action, token));
  }

  actAsOrganiser(action) {
    return this.#act(action, organiserToken(this.id));
  }

  /** A refusal usually means that the screen was behind, so it catches up either way. */
  async #act(action, token) {
    try {
      await post(`${this.path}/actions`, action, { token, key: randomHex() });
    } finally {
      await this.sync();
    }
  }

  async #receive({ events, receipt }, signal) {
    for (const event of events.filter(({ version }) => version > this.events.length)) {
      // The service has another history now. Loading it sets it against the kept receipts.
      if (opened.has(this.id) && !isLinked(event, this.events.at(-1))) return location.reload();
      this.events.push(event);
      if (["match_decided", "match_reopened"].includes(event.type)) {
        this.fates.set(event.data.game, event);
      }
    }
    while (this.view.version < this.events.length) {
      const next = this.events[this.view.version];
      if (canApply(next)) apply(this.view, next);
      else await this.#fetchView(signal);
    }
    if (this.entrant || organiserToken(this.id)) keepReceipt(receipt, this.events);
    for (const target of [this, changes]) target.dispatchEvent(new Event("change"));
  }

  async #fetchView(signal) {
    const known = this.events.length;
    const { tournament } = await get(this.path, { signal });
    // The service has lost events that this page has seen.
    if (tournament.version < known) location.reload();
    if (tournament.version < this.view?.version) return;
    this.view = tournament;
    this.labels = labelPlayers(tournament.players);
  }
}
