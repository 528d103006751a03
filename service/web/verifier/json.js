// JSON values from a record, which may be anything: hashing, comparing and showing them.

const LONGEST_QUOTE = 80;

export const isObject = (value) =>
  value !== null && typeof value === "object" && !Array.isArray(value);

/** Events have ASCII keys and no floats, so sorted compact JSON is their RFC 8785 form. */
export function canonical(value) {
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const member = (key) => `${JSON.stringify(key)}:${canonical(value[key])}`;
  return `{${Object.keys(value).sort().map(member)}}`;
}

export const same = (one, other) => canonical(one) === canonical(other);

/** False if any text in the value has a lone surrogate, which UTF-8 cannot hold. */
export function isUnicode(value) {
  if (typeof value === "string") return !/\p{Cs}/u.test(value);
  if (value === null || typeof value !== "object") return true;
  return Object.keys(value).every((key) => isUnicode(key) && isUnicode(value[key]));
}

/** The value in printable ASCII, cut short, so that it cannot pass for the verifier's words. */
export function quote(value) {
  if (value === undefined) return "nothing";
  const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const text = JSON.stringify(value);
  const shown = text.slice(0, LONGEST_QUOTE).replace(/[^ -~]/g, escaped);
  return text.length > LONGEST_QUOTE ? `${shown}…` : shown;
}
