// Signing in and out, and the recovery code: a player's token and secret, and three check digits.

import { randomHex } from "../lib/random.js";
import { sha256 } from "../lib/sha256.js";
import { unwrappedText } from "../lib/typed.js";
import { get, post, Refusal } from "../net/api.js";
import { asPlayer, dropPlayer, heldPlayer, hold, ownPlayer, switchTo } from "./identity.js";
import { keep, keptGames } from "./kept.js";
import { standInSecret } from "./secrets.js";

const TOKEN_START = "war_player_";
const CODE_LENGTH = 75;

const checkDigits = (digits) => sha256(digits).slice(0, 3);

export function codeOf({ token, secret }) {
  const digits = token.slice(TOKEN_START.length) + secret;
  return digits + checkDigits(digits);
}

/** `{ id, name, token, secret }` of whoever a link, a code or a token signs in. */
export async function identify(typed, signal) {
  const credentials = readCredentials(typed);
  try {
    const { player } = await get("/me", { token: credentials.token, signal });
    return { ...player, ...credentials };
  } catch (error) {
    if (error.code !== "unknown_token") throw error;
    throw new Refusal({
      detail: "The service does not know this link or code. A newer one may have replaced it.",
    });
  }
}

export function signIn(player) {
  hold(player.id, { ...player, saved: true, refused: false, replacing: null });
  switchTo(player.id);
}

/** The receipts of the player's games stay, out of sight, for when they sign in again. */
export function signOut() {
  const player = ownPlayer();
  for (const game of keptGames()) if (game.player) keep(game.id, { token: null });
  dropPlayer(player);
}

/** Learns whether the service still knows the token. That is then in the player's `refused`. */
export async function checkSignIn(signal) {
  if (!ownPlayer()) return;
  const { id, replacing } = ownPlayer();
  try {
    if (replacing) await replaceCode();
    await asPlayer((token) => get("/me", { token, signal }));
    if (heldPlayer(id)) hold(id, { refused: false });
  } catch (error) {
    if (error.code !== "unknown_token") throw error;
  }
}

/** The key is saved first: once the old token has stopped, only the same request gets the new one. */
export async function replaceCode() {
  const { id, replacing } = ownPlayer();
  const key = replacing ?? randomHex();
  hold(id, { replacing: key });
  try {
    const fresh = await asPlayer((token) => post(`/players/${id}/token`, null, { token, key }));
    hold(id, { ...fresh, secret: randomHex(), saved: false, refused: false, replacing: null });
  } catch (error) {
    if (error.status !== 500) hold(id, { replacing: null });
    throw error;
  }
}

function readCredentials(typed) {
  const text = unwrappedText(typed);
  const token = text.match(/war_player_[\da-f]{40}/)?.[0];
  if (token) return { token, secret: standInSecret(token) };
  // The saved file has the code twice: after its label, and in a link.
  const labelled = text.match(/signin\/(?!war_)([^/?&]*)/) ?? text.match(/recoverycode(.*?)(?:sign-?in|$)/);
  if (!labelled && text.includes("war_")) {
    const isCut = text.includes(TOKEN_START);
    throw new Refusal({
      detail: isCut ? "The token in this is not whole." : "This token is not a player's.",
    });
  }

  const code = (labelled?.[1] ?? text)
    .replace(/[^\p{L}\d]/gu, "")
    .replaceAll("o", "0")
    .replace(/[il]/g, "1");
  if (code.length !== CODE_LENGTH) {
    throw new Refusal({
      detail: `A recovery code has ${CODE_LENGTH} letters and digits, and this has ${code.length}. Check that the code or link is whole.`,
    });
  }
  if (checkDigits(code.slice(0, -3)) !== code.slice(-3)) {
    throw new Refusal({ detail: "A letter or digit of this code is wrong. Check each group." });
  }
  return { token: TOKEN_START + code.slice(0, 40), secret: code.slice(40, -3) };
}
