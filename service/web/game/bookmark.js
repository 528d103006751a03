// Where this tab left a game's replay, so that a look at the table or the audit does not lose it.

import { loadInTab, saveInTab } from "../lib/tab-storage.js";

/** `moment` is `{ version }`, `{ round }` or `{ live: true }`. */
export const setBookmark = (id, moment) => saveInTab(`replay:${id}`, moment);

export const bookmarkOf = (id) => loadInTab(`replay:${id}`);
