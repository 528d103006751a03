// The checks that need no rules: the numbering, the hash chain, the times and the names.

import { sha256 } from "../lib/sha256.js";
import { canonical, isObject, isUnicode, quote } from "./json.js";

const FIELDS = ["game", "version", "type", "time", "data", "hash", "hidden", "personal"];

export function hashOf({ game, version, type, time, data }, previous) {
  return sha256((previous?.hash ?? "") + canonical({ game, version, type, time, data }));
}

export class Links {
  /** The latest time that was in order, in milliseconds. */
  time = 0;
  /** By seat, the names that match their hashes. */
  names = new Map();
  erasedNames = 0;
  /** The seats that bots took. */
  bots = new Set();
  #previous = null;

  constructor(game, faults) {
    Object.assign(this, { game, faults });
  }

  follow(version, event) {
    const fault = (check, problem) =>
      this.faults.add(check, version, `Event ${version} ${problem}.`);
    if (event.version !== version) fault("versions", `is numbered ${quote(event.version)}`);
    if (event.game !== this.game) fault("chain", "belongs to another game");
    if (!isUnicode(event.data) || event.hash !== hashOf(event, this.#previous)) {
      fault("chain", "does not match its hash");
    }
    const extra = Object.keys(event).find((field) => !FIELDS.includes(field));
    if (extra !== undefined) fault("chain", `has a field that no hash covers, ${quote(extra)}`);
    this.#previous = typeof event.hash === "string" ? event : null;

    const time = parseTime(event.time);
    if (time === null) fault("times", `has ${quote(event.time)} in place of a proper time`);
    else if (time < this.time) fault("times", "is dated before an earlier event");
    else this.time = time;

    if (event.type === "player_joined" && event.data?.kind === "bot") this.bots.add(event.data.seat);
    if (!("personal" in event)) this.erasedNames += event.type === "player_joined" ? 1 : 0;
    else if (hasItsName(event)) this.names.set(event.data.seat, event.personal.name);
    else fault("names", "shows another name than the one that its player joined with");
  }
}

function parseTime(text) {
  const time = typeof text === "string" && /^\d{4}-/.test(text) ? Date.parse(text) : Number.NaN;
  return !Number.isNaN(time) && new Date(time).toISOString() === text ? time : null;
}

function hasItsName({ personal, data }) {
  if (!isObject(personal) || Object.keys(personal).length !== 2) return false;
  const { name, salt } = personal;
  return (
    typeof name === "string" &&
    typeof salt === "string" &&
    isUnicode(personal) &&
    // With a colon in the salt, part of the name could be moved into it.
    !salt.includes(":") &&
    sha256(`${salt}:${name.normalize("NFC")}`) === data?.name_digest
  );
}
