// Ids and links as people type them, and as mail and chat programs leave them.

const WHOLE_ID = /(?<![a-z\d])(\d{1,4})-([a-z2-7]{20})(?![a-z\d])/g;
// A line may have been wrapped, and then quoted, anywhere in it.
const BROKEN_ID = /(?<![a-z\d])(\d{1,4})[\s>]*-((?:[\s>]*[a-z2-7]){20})(?![a-z\d])/g;
const AFTER_A_SCREEN = /(?:game|games|replay|audit|dispute)\/$/;
const MOST_ENCODINGS = 4;

/** Without percent-encoding, soft line breaks, invisible characters, capitals and odd dashes. */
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
    .replace(/=\r?\n|\p{Default_Ignorable_Code_Point}/gu, "")
    .replace(/[\p{Pd}\u2212]/gu, "-");
}

/** Null if the text is not percent-encoded UTF-8. */
export function percentDecoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return null;
  }
}

/**
 * `{ id, moment }` for the game that the text names, or null. The moment is what a link has after
 * the id, such as "/round/37", or else empty.
 */
export function readGame(typed) {
  const text = plainText(typed);
  const ids = [...text.matchAll(WHOLE_ID), ...text.matchAll(BROKEN_ID)];
  const inLink = ({ index }) => AFTER_A_SCREEN.test(text.slice(Math.max(index - 8, 0), index));
  const found = ids.find(inLink) ?? ids[0];
  if (!found) return null;
  const rest = text.slice(found.index + found[0].length);
  return {
    id: `${found[1]}-${found[2].replace(/[\s>]/g, "")}`,
    moment: rest.match(/^\/(?:round\/)?\d+/)?.[0] ?? "",
  };
}

/** The address in the form that the page itself writes. One that it cannot mend stays as it is. */
export function tidyAddress(hash) {
  const address = /^#%2f/i.test(hash) ? (percentDecoded(hash) ?? hash) : hash;
  const screen = address.match(/^#\/(game|replay|audit|dispute|support\/game)\//i)?.[1];
  const game = screen && readGame(address);
  if (!game) return address.startsWith("#/support/games") ? address : address.replace(/\?.*/, "");
  const name = screen.toLowerCase();
  return `#/${name}/${game.id}${["replay", "dispute"].includes(name) ? game.moment : ""}`;
}
