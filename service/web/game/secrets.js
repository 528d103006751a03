// The secrets behind a seat, and how a person's other devices arrive at the same ones.

import { sha256 } from "../lib/sha256.js";

const derived = (...parts) => sha256(parts.join(":")).slice(0, 32);

/**
 * A registered player's share of a shuffle. The commitment is new at each join and is in the record,
 * so their other devices can work the share out, and no two joins have the same.
 */
export const entropyOf = ({ secret }, id, resignCommitment) =>
  derived("entropy", id, resignCommitment, secret);

/** A guest's seat has one `secret`, which is never sent. The two that are sent follow from it. */
export const guestSecrets = (secret, id, format) => ({
  secret,
  entropy: derived("entropy", id, secret),
  resignSecret: format < 2 ? null : derived("resignation", id, secret),
});

/**
 * The Idempotency-Key and the secret with which a guest joins the rematch `next`. Every device that
 * holds the old seat sends the same join, so the service gives them all one seat.
 */
export const rematchSecrets = ({ token, secret }, next) => ({
  key: derived("rematch", next, token),
  secret: secret && derived("rematch", next, secret),
});

/** An app's sign-in link holds only a token. This takes the place of the recovery code's secret. */
export const standInSecret = (token) => derived("secret", token);

/** False for a player with a stand-in secret, which the service could work out from their token. */
export const hasOwnSecret = ({ token, secret }) => secret !== standInSecret(token);
