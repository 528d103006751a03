// The fields of each event that starts an action, in each format. All other events follow from
// these, and are compared whole.

import { DECK } from "./cards.js";
import { isObject } from "./json.js";

export const FORMATS = [1, 2];
export const MOST_SEATS = 8;

const text = (value) => typeof value === "string";
const whole = Number.isInteger;
const oneOf = (options) => (value) => options.includes(value);
const between = (least, most) => (value) => whole(value) && value >= least && value <= most;
const orNull = (fits) => (value) => value === null || fits(value);
const listOf = (fits) => (value) => Array.isArray(value) && value.every(fits);
const matching = (pattern) => (value) => text(value) && pattern.test(value);
const flag = oneOf([true, false]);

const fields = (shape) => (value) =>
  isObject(value) &&
  Object.keys(value).length === Object.keys(shape).length &&
  Object.entries(shape).every(([name, fits]) => fits(value[name]));

export const isHash = matching(/^[0-9a-f]{64}$/);

/** The form of a player's share of the shuffle, and of the secret that resigns a seat. */
export const isSecret = matching(/^[A-Za-z0-9_-]{16,128}$/);

export const isReceipt = (value) =>
  isObject(value) &&
  whole(value.version) &&
  [value.game, value.hash, value.key, value.signature].every(text);

const tagValue = matching(/^[^\p{Cc}\p{Cs}]{1,128}$/u);
const tags = (value) =>
  isObject(value) &&
  Object.keys(value).length <= 10 &&
  Object.entries(value).every(([key, tag]) => /^[a-z0-9_]{1,32}$/.test(key) && tagValue(tag));

function shapesOf(format) {
  const since2 = (shape) => (format > 1 ? shape : {});
  return new Map(
    Object.entries({
      game_created: {
        format: oneOf([format]),
        rules: fields({
          war_cards: between(0, 5),
          war: oneOf(["tied", "everyone", "any_match"]),
          short_war: oneOf(["lose", "last_card"]),
          reshuffle: flag,
          ace: oneOf(["high", "low"]),
          max_rounds: between(1, 10_000),
        }),
        seat_count: between(2, MOST_SEATS),
        commitment: text,
        hands: orNull(listOf(listOf(oneOf(DECK)))),
        listed: flag,
        turn_seconds: orNull(between(1, 604_800)),
        ...since2({ tags, reserved: listOf(orNull(text)) }),
      },
      player_joined: {
        seat: whole,
        kind: oneOf(["guest", "player", "bot"]),
        name_digest: text,
        player: orNull(text),
        entropy: orNull(text),
        commitment: orNull(text),
        ...since2({ resign_commitment: orNull(isHash) }),
      },
      entropy_revealed: { seat: whole, entropy: text },
      card_flipped: {
        round: whole,
        seat: whole,
        card: text,
        by: oneOf(["player", "host", "bot", "clock"]),
      },
      player_eliminated: {
        round: whole,
        seat: whole,
        reason: text,
        ...since2({ secret: orNull(text) }),
      },
    }).map(([type, shape]) => [type, fields(shape)]),
  );
}

const SHAPES = new Map(FORMATS.map((format) => [format, shapesOf(format)]));

export const hasItsFields = ({ type, data }, format) =>
  isObject(data) && SHAPES.has(format) && (SHAPES.get(format).get(type)?.(data) ?? true);
