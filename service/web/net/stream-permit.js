// Over HTTP/1.1 a browser opens six connections to a host, for all of its tabs together. If live
// streams took them all, no tab could send a flip. So only the newest few claims get a stream.
// Tabs tell each other by BroadcastChannel, since Web Locks are missing on plain HTTP.

import { randomHex } from "../lib/random.js";

const MOST_STREAMS = 3;

/** The right to hold a stream open. It fires "change" when that may have come or gone. */
export class StreamPermit extends EventTarget {
  #id = randomHex();
  #channel = new BroadcastChannel("war:streams");
  #claimedAt;
  #newer = new Set();

  /** It lasts until the signal aborts. */
  constructor(signal) {
    super();
    this.#channel.onmessage = ({ data }) => this.#hear(data);
    // The tab in use comes first. A frozen one would not hear that it has to give way.
    for (const type of ["focus", "pointerdown", "pageshow", "resume"]) {
      addEventListener(type, () => this.#claim(), { signal, capture: true });
    }
    for (const type of ["pagehide", "freeze"]) {
      addEventListener(type, () => this.#release(), { signal, capture: true });
    }
    signal.addEventListener("abort", () => {
      this.#release();
      this.#channel.close();
    });
    this.#claim();
  }

  get granted() {
    return this.#claimedAt !== null && this.#newer.size < MOST_STREAMS;
  }

  #claim() {
    this.#newer.clear();
    this.#announce(Date.now());
  }

  #release() {
    this.#announce(null);
  }

  #announce(claimedAt) {
    this.#claimedAt = claimedAt;
    this.#channel.postMessage({ id: this.#id, claimedAt });
    this.dispatchEvent(new Event("change"));
  }

  #hear({ id, claimedAt }) {
    const isNewer = claimedAt === this.#claimedAt ? id > this.#id : claimedAt > this.#claimedAt;
    if (isNewer) this.#newer.add(id);
    else this.#newer.delete(id);
    this.dispatchEvent(new Event("change"));
  }
}
