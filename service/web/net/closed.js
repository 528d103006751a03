// Whether the service is closed. Then a page creates no game or player, and no guest joins.

import { load, save } from "../lib/storage.js";
import { get } from "./api.js";

/** As the service last said. */
export const isClosed = () => load("closed") === true;

/** Asks the service, and calls `onChange` if its answer is not the last one. */
export async function checkClosed(signal, onChange) {
  const before = isClosed();
  const { closed } = await get("/service", { signal });
  if (closed === before) return;
  save("closed", closed);
  onChange?.();
}
