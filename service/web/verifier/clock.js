// How long the clock must wait before it acts for someone.

const IDLE = 7 * 24 * 3600 * 1000;
const REVEAL = 10 * 60 * 1000;

export const isFull = (table) => table.seats.every((seat) => seat.joined);

export const yetToReveal = (table) =>
  table.seats.filter((seat) => seat.joined?.commitment && seat.share === null);

export const awaitsReveals = (table) => isFull(table) && yetToReveal(table).length > 0;

/** The wait that matters now, in milliseconds: `{ waited, allowed, idle }`. */
export function currentWait(table) {
  const { format, turn_seconds } = table.setup;
  const turn = (turn_seconds ?? 0) * 1000;
  const waited = table.now - table.turnAt;
  if (awaitsReveals(table)) {
    return { waited, allowed: format === 1 ? turn || REVEAL : Math.max(turn, REVEAL) };
  }
  const idle = { waited: table.now - table.activeAt, allowed: IDLE, idle: true };
  return table.round && turn && idle.waited < IDLE ? { waited, allowed: turn } : idle;
}
