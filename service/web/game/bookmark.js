// Where this tab left a game's replay, so that a look at the table or the audit does not lose it.

const KEY = "war:replay";

/** `moment` is `{ version }`, `{ round }` or `{ live: true }`. */
export function setBookmark(id, moment) {
  try {
    sessionStorage.setItem(`${KEY}:${id}`, JSON.stringify(moment));
  } catch {
    // With storage blocked or full, the address still holds the moment.
  }
}

export function bookmarkOf(id) {
  try {
    return JSON.parse(sessionStorage.getItem(`${KEY}:${id}`));
  } catch {
    return null;
  }
}
