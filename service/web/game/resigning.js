// A resignation that can be proved. The seat commits to a secret when it joins, and only that
// secret resigns it. Games of format 1 have no such thing.

import { sha256 } from "../lib/sha256.js";

const commitmentTo = (id, secret) => sha256(`resign:${id}:${secret}`);

/** What a join carries, given what this browser keeps of the game. */
export const resignCommitment = ({ id, resignSecret }) =>
  resignSecret ? { resign_commitment: commitmentTo(id, resignSecret) } : {};

export const resignation = ({ resignSecret }) => ({
  type: "resign",
  ...(resignSecret && { secret: resignSecret }),
});

/** Whether the game is of the format that was joined, and the seat holds this browser's commitment. */
export function holdsOwnCommitment(events, own) {
  // A seat that was taken before formats were noted made no commitment.
  if (!own.format) return true;
  const joined = events.find(({ type, data }) => type === "player_joined" && data.seat === own.seat);
  return (
    events[0].data.format === own.format &&
    (joined?.data.resign_commitment ?? undefined) === resignCommitment(own).resign_commitment
  );
}
