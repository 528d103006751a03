// A game's or a tournament's server-sent events. They are read with fetch, because an EventSource
// stops for good on a 503, and hides the heartbeats that tell a quiet game from a dead connection.

import { setTrouble } from "../lib/notices.js";
import { backOff, sleep } from "../lib/time.js";
import { get, Refusal } from "./api.js";
import { StreamPermit } from "./stream-permit.js";

// The service sends a heartbeat every 15 seconds.
const LONGEST_SILENCE = 35_000;
const POLL_EVERY = 1000;

/** Hands `receive` each `{ events, receipt }` that comes after the timeline, until the game ends. */
export async function followLive(path, timeline, receive, signal) {
  if (timeline.latest.result) return;
  const caller = Symbol(path);
  const done = new AbortController();
  const permit = new StreamPermit(done.signal);
  let failures = 0;
  try {
    while (!timeline.latest.result && !signal.aborted) {
      if (!permit.granted) {
        setTrouble(caller, false);
        await poll(path, timeline, receive, signal);
        continue;
      }
      let events = [];
      for await (const { event, data } of messages(path, timeline.length, permit, signal)) {
        failures = 0;
        setTrouble(caller, false);
        if (event === "receipt") {
          receive({ events, receipt: JSON.parse(data) });
          events = [];
        } else if (data) events.push(JSON.parse(data));
      }
      if (timeline.latest.result || signal.aborted || !permit.granted) continue;
      setTrouble(caller, true);
      await backOff(failures++, signal);
    }
  } finally {
    setTrouble(caller, false);
    done.abort();
  }
}

/** Asks once for what is new, in place of a stream, and then rests unless there is more. */
async function poll(path, timeline, receive, signal) {
  try {
    const page = await get(`${path}/events?after=${timeline.length}`, { signal });
    if (page.events.length) receive(page);
    if (page.next) return;
  } catch (error) {
    if (error.code !== "rate_limited") throw error;
  }
  await sleep(POLL_EVERY, signal);
}

/** The fields of each message on one connection. It ends quietly when the connection does. */
async function* messages(path, after, permit, signal) {
  const connection = new AbortController();
  const hangUp = () => connection.abort();
  signal.addEventListener("abort", hangUp, { signal: connection.signal });
  addEventListener("offline", hangUp, { signal: connection.signal });
  permit.addEventListener("change", () => permit.granted || hangUp(), {
    signal: connection.signal,
  });
  let watchdog = setTimeout(hangUp, LONGEST_SILENCE);
  try {
    const response = await fetch(`/v1${path}/events?after=${after}`, {
      headers: { Accept: "text/event-stream" },
      cache: "no-store",
      signal: connection.signal,
    });
    if (response.status >= 400 && response.status < 500) throw new Refusal(await response.json());
    if (response.status !== 200) return;
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let unfinished = "";
    for (let read = await reader.read(); !read.done; read = await reader.read()) {
      clearTimeout(watchdog);
      watchdog = setTimeout(hangUp, LONGEST_SILENCE);
      const blocks = (unfinished + read.value).split("\n\n");
      unfinished = blocks.pop();
      yield* blocks.map(fieldsOf);
    }
  } catch (error) {
    if (error instanceof Refusal) throw error;
  } finally {
    clearTimeout(watchdog);
    hangUp();
  }
}

function fieldsOf(block) {
  return Object.fromEntries(block.split("\n").map((line) => line.split(/: (.*)/s, 2)));
}
