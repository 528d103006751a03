/** Rejects if the signal aborts, which ends whatever loop was waiting. */
export function sleep(milliseconds, signal) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = () => reject(signal.reason);
    signal?.addEventListener("abort", abort);
    setTimeout(() => {
      signal?.removeEventListener("abort", abort);
      resolve();
    }, milliseconds);
  });
}

/** Sleeps, but wakes when the user comes back to the page. A hidden page's timers run late. */
export async function rest(milliseconds, signal) {
  const over = new AbortController();
  const back = new Promise((resolve) => {
    const wake = () => document.hidden || resolve();
    document.addEventListener("visibilitychange", wake, { signal: over.signal });
  });
  try {
    await Promise.race([sleep(milliseconds, signal), back]);
  } finally {
    over.abort();
  }
}

/** Runs `work` now and after each pause, except while the page is hidden. */
export async function whileInView(milliseconds, signal, work) {
  for (;;) {
    await work();
    do await rest(milliseconds, signal);
    while (document.hidden);
  }
}

/** The pause is partly random, so that a restarted service does not get everyone at once. */
export function backOff(failures, signal) {
  return sleep(Math.min(250 * 2 ** failures, 3000) * (0.5 + Math.random() / 2), signal);
}

/** Calls `work` once the calls have stopped for a while, unless the signal has aborted. */
export function debounced(milliseconds, signal, work) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(() => signal.aborted || work(), milliseconds);
  };
}

/** The largest unit and the next, such as "9 min 41 s". The second is left out when it is 0. */
export function timeLeft(seconds) {
  const parts = [
    [Math.floor(seconds / 86_400), "d"],
    [Math.floor(seconds / 3600) % 24, "h"],
    [Math.floor(seconds / 60) % 60, "min"],
    [seconds % 60, "s"],
  ];
  const first = parts.findIndex(([amount]) => amount);
  const shown = parts.slice(first, first + 2).filter(([amount]) => amount);
  return shown.flat().join(" ") || "0 s";
}

export function dateText(time, timeStyle = "short") {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle });
}
