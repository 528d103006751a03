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

export function dateText(time, timeStyle = "short") {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle });
}
