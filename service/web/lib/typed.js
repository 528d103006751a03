// Ids and links as people type them, and as mail and chat programs leave them.

const WHOLE_ID = /(?<![a-z\d])(\d{1,4})-([a-z2-7]{20})(?![a-z\d])/g;
// A line may have been wrapped, and then quoted, anywhere in it.
const BROKEN_ID = /(?<![a-z\d])(\d{1,4})[\s>]*-((?:[\s>]*[a-z2-7]){20})(?![a-z\d])/g;
const AFTER_A_SCREEN = /(?:game|games|replay|audit|dispute)\/$/;
const MOMENT = /^\/(?:round\/)?\d+/;
const CUT_MOMENT = /^\/(?:round|(?:r|ro|rou|roun)\W*$)/;
const MOST_ENCODINGS = 4;

export const BROKEN_MOMENT =
  "This link is broken after the game's id, so it does not say for sure which round it means.";

/** The text without percent-encoding, soft line breaks, invisible characters, capitals and odd dashes. */
export function plainText(typed) {
  let text = typed;
  for (let round = 0; round < MOST_ENCODINGS; round++) {
    text = text.replace(/(?:%[\da-f]{2})+/gi, (run) => percentDecoded(run) ?? " ");
  }
  return text
    .replaceAll("İ", "i")
    .normalize("NFKC")
    .toLowerCase()
    .replaceAll("ı", "i")
    .replace(/=\s+|\p{Default_Ignorable_Code_Point}/gu, "")
    .replace(/[\p{Pd}\u2212]/gu, "-");
}

/** `plainText`, also without the line breaks and quote marks of a mail that wrapped a long link. */
export const unwrappedText = (typed) => plainText(typed).replace(/[\s>]/g, "");

/** Null if the text is not percent-encoded UTF-8. */
export function percentDecoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return null;
  }
}

/**
 * `{ id, moment, isBroken }` for the game that the text names, or null. The moment is what a link
 * has after the id, such as "/round/37", or else empty. It `isBroken` if it was cut or is in doubt.
 */
export function readGame(typed) {
  const text = plainText(typed);
  const ids = [...text.matchAll(WHOLE_ID), ...text.matchAll(BROKEN_ID)];
  const inLink = ({ index }) => AFTER_A_SCREEN.test(text.slice(Math.max(index - 8, 0), index));
  const found = ids.find(inLink) ?? ids[0];
  if (!found) return null;
  const rest = text.slice(found.index + found[0].length);
  return { id: `${found[1]}-${found[2].replace(/[\s>]/g, "")}`, ...momentIn(rest) };
}

function momentIn(rest) {
  const unwrapped = rest.replace(/[\s>]/g, "");
  const moment = unwrapped.match(MOMENT)?.[0];
  if (!moment) return { moment: "", isBroken: CUT_MOMENT.test(unwrapped) };
  // In "/round/3 7" the number was wrapped. In "/round/3 7 of us saw it" it may not have been.
  const untouched = rest.match(MOMENT)?.[0] ?? moment;
  const isBroken = untouched !== moment && /^[\p{L}/]/u.test(unwrapped.slice(moment.length));
  return { moment: isBroken ? untouched : moment, isBroken };
}

/** The address in the form that the page itself writes. One that it cannot mend stays as it is. */
export function tidyAddress(hash) {
  const address = /^#%2f/i.test(hash) ? (percentDecoded(hash) ?? hash) : hash;
  const plain = unwrappedText(address).replace(/^#\/*/, "");
  // Of what follows the standings' "?", only this is the page's own. Mail programs add the rest.
  const view = /^standings/.test(plain) && address.match(/\?.*/)?.[0].match(/(?<=[?&])(at|player)=[^&]*[a-z\d]/gi);
  if (view) return `${tidyAddress(address.replace(/\?.*/, ""))}?${view.join("&")}`;
  const screen = plain.match(/^(game|replay|audit|dispute|account|support\/game)\//)?.[1];
  const game = screen && readGame(address.replace(/^#\/*/, "#/"));
  if (game) return `#/${screen}/${game.id}${["replay", "dispute"].includes(screen) ? game.moment : ""}`;
  // These hold a search, a league's name or a secret, in which every character counts.
  if (/^support\/games\?/.test(plain)) return address;
  if (/^standings\/[^?]/.test(plain)) {
    return address.replace(/^#\/*standings/i, "#/standings").replace(/\?.*/, "");
  }
  if (/^(signin|seat)/.test(plain)) return address.replace(/\?.*/, "");
  return plain ? `#/${plain.replace(/\?.*|[\p{P}\p{S}]+$/gu, "").replace(/\/$/, "")}` : address;
}
