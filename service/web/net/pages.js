// The start of a list that the service gives a page at a time.

import { get } from "./api.js";

const LARGEST_PAGE = 1000;

/**
 * The first `count` rows of `/games` or `/standings`. To show more, ask for more from the top: a
 * page that follows an old cursor misses whoever has moved up past it, and repeats whoever fell.
 */
export async function firstRows(list, query, count, signal, token) {
  const rows = new Map();
  let cursor = "";
  while (cursor !== null && rows.size < count) {
    const limit = Math.min(count - rows.size, LARGEST_PAGE);
    const parameters = new URLSearchParams({ ...query, limit, ...(cursor && { cursor }) });
    const page = await get(`/${list}?${parameters}`, { signal, token });
    for (const row of page[list]) rows.set(row.id, row);
    cursor = page.next ?? null;
  }
  return { rows: [...rows.values()], hasMore: cursor !== null };
}
