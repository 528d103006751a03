// The actions before the deal: creating the game, joining, revealing, and giving up on it.

import { sha256 } from "../lib/sha256.js";
import { awaitsReveals, currentWait, isFull, yetToReveal } from "./clock.js";
import { insist } from "./faults.js";
import { isHash, isSecret } from "./shapes.js";
import { Table } from "./table.js";
import { duration } from "./words.js";

const distinct = (values) => new Set(values).size === values.length;

export function create(game, setup, seed, time) {
  const { hands, reserved, seat_count: count } = setup;
  insist(
    !hands || (hands.length === count && hands.every((hand) => hand[0]) && distinct(hands.flat())),
    "does not give each seat a hand, with no card twice",
  );
  const players = reserved?.filter((player) => player !== null);
  insist(
    !reserved || (reserved.length === count && distinct(players) && !players.includes("")),
    "does not reserve each seat for one player or for nobody",
  );
  const table = new Table(game, setup, seed, time);
  table.write("game_created", setup, { hidden: { seed } });
  return table;
}

export function join(table, data) {
  const { kind, player, entropy: share, commitment } = data;
  insist(isHash(data.name_digest), "has no proper hash of its player's name", "names");
  insist(
    commitment === null ? share === null || isSecret(share) : isHash(commitment) && share === null,
    "has a share of the shuffle, or a promise of one, in a form that is not allowed",
    "entropy",
  );
  insist((kind === "player") === (player !== null), "mixes up a guest and a registered player");
  const seated = player && table.seats.some((seat) => seat.joined?.player === player);
  insist(!seated, "gives a player a second seat");
  insist(!isFull(table), "seats a player at a full table");

  const reserved = table.setup.reserved ?? table.seats.map(() => null);
  const holder = reserved.includes(player) ? player : null;
  const free = table.seats.filter((seat) => !seat.joined && reserved[seat.number] === holder);
  insist(free.length, "gives away a seat that was reserved for another player");
  // Only the creator picks seats, and does so at the moment of creating the game.
  const picked = table.now === table.createdAt && free.find((seat) => seat.number === data.seat);
  const seat = Object.assign(picked || free[0], { joined: data, share });
  table.activeAt = table.turnAt = table.now;
  table.write("player_joined", { ...data, seat: seat.number });
}

export function reveal(table, seat, data, name) {
  const wrong = `reveals a share of the shuffle that ${name(seat.number)} did not promise`;
  insist(isSecret(data.entropy), wrong, "entropy");
  insist(yetToReveal(table).includes(seat), "reveals a share of the shuffle when none is due");
  insist(isFull(table), "reveals a share of the shuffle while a seat is still open");
  insist(sha256(`${table.game}:${data.entropy}`) === seat.joined.commitment, wrong, "entropy");
  seat.share = data.entropy;
  table.activeAt = table.now;
  table.write("entropy_revealed", data);
}

export function cancel(table) {
  insist(!isFull(table), "cancels the game although every seat was taken");
  table.end("cancelled");
}

export function giveUp(table) {
  insist(!table.round, "has the clock give up on a game that was dealt");
  const wait = expiredWait(table);
  if (awaitsReveals(table)) {
    for (const seat of yetToReveal(table)) table.eliminate(seat, "timed_out", { wait });
    table.end("abandoned");
  } else {
    table.end("expired", [], { wait });
  }
}

/** The wait that lets the clock act now. It is a foul if none has run out. */
export function expiredWait(table) {
  const wait = currentWait(table);
  const [waited, allowed] = [wait.waited, wait.allowed].map(duration);
  insist(
    wait.waited >= wait.allowed,
    `has the clock act after ${waited}, when it had to wait ${allowed}`,
  );
  return wait;
}
