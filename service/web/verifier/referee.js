// Plays a record again: takes each action from it, and expects the events that the rules write.

import { sha256 } from "../lib/sha256.js";
import { isFull, yetToReveal } from "./clock.js";
import { differenceOf } from "./differences.js";
import { Foul, insist } from "./faults.js";
import { same } from "./json.js";
import { cancel, create, expiredWait, giveUp, join, reveal } from "./lobby.js";
import { deal, flip, resign } from "./rules.js";
import { hasItsFields, isSecret } from "./shapes.js";
import { eventName } from "./words.js";

const SHUFFLES = ["cards_dealt", "pile_reshuffled"];

export class Referee {
  table = null;
  /** The version of the first event that the rules do not lead to. Nothing after it is judged. */
  stoppedAt = null;
  /** What the rules wrote for each event that was accepted, with its `time`. */
  steps = [];
  /** The flip that a reshuffle was made for: `{ seat, possible }`. */
  #flipDue = null;

  /** `name` says what a seat is called. */
  constructor(game, seed, faults, name) {
    Object.assign(this, { game, seed, faults, name });
  }

  follow(version, event, time) {
    if (this.stoppedAt) return;
    const round = this.#nextRound;
    try {
      if (!this.table) this.#create(event, time);
      else if (!this.table.written.length) this.#act(event, time);
      const step = this.table.written.shift();
      this.#compare(version, event, time, step);
      this.steps.push(Object.assign(step, { time }));
    } catch (foul) {
      if (!(foul instanceof Foul)) throw foul;
      this.faults.add(foul.check, version, foul.sentence(version, round));
      this.stoppedAt = version;
    }
  }

  /** The round that the next event is part of. The table is ahead of what the rules have written. */
  get #nextRound() {
    const due = this.table?.written[0]?.data;
    return due ? (due.round ?? due.rounds) : this.table?.round;
  }

  finish(length) {
    const due = this.#flipDue ? "card_flipped" : this.table?.written[0]?.type;
    if (due && !this.stoppedAt) {
      const detail = `The record stops at event ${length}, but ${eventName(due)} must follow.`;
      this.faults.add("rules", length + 1, detail);
    }
  }

  #create(event, time) {
    insist(
      event.type === "game_created" && hasItsFields(event, event.data?.format),
      "does not create a game with settings that are allowed",
    );
    this.table = create(this.game, event.data, this.seed, time);
  }

  #act(event, time) {
    const { table } = this;
    const { type, data } = event;
    insist(!table.result, "comes after the end of the game");
    insist(hasItsFields(event, table.setup.format), "lacks a proper field, or has one too many");
    if (this.#flipDue) {
      const { seat } = this.#flipDue;
      const isDue = type === "card_flipped" && data.seat === seat.number;
      insist(isDue, `should be a flip by ${this.name(seat.number)}`);
    } else {
      table.now = time;
    }

    if (type === "card_flipped") this.#flip(this.#seatToFlip(data), data);
    else if (type === "pile_reshuffled") this.#reshuffle(this.#seatToFlip(data));
    else if (type === "player_joined") join(table, data);
    else if (type === "entropy_revealed") reveal(table, this.#seat(data), data, this.name);
    else if (type === "cards_dealt") this.#deal();
    else if (type === "player_eliminated" && data.reason === "resigned") this.#resign(data);
    else if (type === "player_eliminated" && data.reason === "timed_out") giveUp(table);
    else if (type === "game_ended" && data.reason === "expired") giveUp(table);
    else if (type === "game_ended" && data.reason === "cancelled") cancel(table);
    else throw new Foul(`shows ${eventName(type)}, which nothing before it leads to`);
  }

  #seat({ seat }) {
    insist(Number.isInteger(seat) && this.table.seats[seat], "names a seat that does not exist");
    return this.table.seats[seat];
  }

  #seatToFlip(data) {
    const seat = this.#seat(data);
    if (!this.table.toFlip.includes(seat)) {
      throw new Foul(`has ${this.name(seat.number)} play out of turn`);
    }
    return seat;
  }

  #deal() {
    const { table } = this;
    insist(!table.round, "deals a second time");
    insist(isFull(table), "deals while a seat is still open");
    insist(!yetToReveal(table).length, "deals before every share of the shuffle is revealed");
    table.activeAt = table.now;
    deal(table);
  }

  #reshuffle(seat) {
    insist(!seat.hand.length, `renews the hand of ${this.name(seat.number)} before it is empty`);
    this.#flipDue = { seat, possible: this.table.possibleCards(seat) };
    this.table.takeUpDiscard(seat);
  }

  #flip(seat, { by, card }) {
    const { table } = this;
    insist((by === "bot") === (seat.joined.kind === "bot"), "mixes up a bot and a person");
    const wait = by === "clock" ? expiredWait(table) : { waited: table.now - table.turnAt };
    if (!this.seed) {
      const possible = this.#flipDue?.possible ?? table.possibleCards(seat);
      if (!possible.includes(card)) {
        throw new Foul(`shows a card that ${this.name(seat.number)} cannot be holding`);
      }
    }
    this.#flipDue = null;
    if (by === "player" || by === "host") table.activeAt = table.now;
    flip(table, seat, by, card, { wait });
  }

  #resign(data) {
    const { table } = this;
    const seat = this.#seat(data);
    const mayResign = seat.joined && seat.joined.kind !== "bot" && seat.outIn === null;
    insist(mayResign, "shows a resignation by a bot, an empty seat or a seat that is out");
    const promised = seat.joined.resign_commitment;
    const proved =
      isSecret(data.secret) && sha256(`resign:${this.game}:${data.secret}`) === promised;
    const forged = `shows ${this.name(seat.number)} as resigning, without their secret`;
    insist(proved || !promised, forged, "resignations");
    table.activeAt = table.now;
    resign(table, seat, proved ? data.secret : null);
  }

  #compare(version, event, time, { type, data, hidden }) {
    if (event.type !== type || !same(event.data, data)) throw this.#difference(event, type, data);
    if (time !== this.table.now) {
      const detail = `Event ${version} has another time than the action that it is part of.`;
      this.faults.add("times", version, detail);
    }
    if (this.seed && !same(event.hidden, hidden)) {
      const detail = `What event ${version} kept hidden is not what the seed and the rules give.`;
      this.faults.add("hidden", version, detail);
      if (SHUFFLES.includes(type)) {
        const order = `The cards of event ${version} are not in the order that they must have.`;
        this.faults.add("shuffles", version, order);
      }
    }
  }

  #difference(event, type, data) {
    if (event.type === "game_ended" && type === "game_ended" && !this.seed) {
      return new Foul("ends the game, but the promised seed is not there to check that by");
    }
    return new Foul(differenceOf(event, { type, data }, this.name));
  }
}
