// Why a check of the results log did not pass, and how long the service gets to put that right.

import { sleep } from "../lib/time.js";

/** Ten seconds in all. The log promises an entry within five. */
const PAUSES = [250, 500, 750, 1000, 1500, 2000, 2000, 2000];

/** The check could not be made. That is neither a pass nor an accusation. */
export class Unchecked extends Error {
  constructor(message, { mayPass = false, cause } = {}) {
    super(message, { cause });
    this.mayPass = mayPass;
  }
}

/**
 * The service was caught at something. `check` names what, as `war log verify` does. `evidence` is
 * what shows it to someone else. With `mayPass`, an honest service can look so for a few seconds.
 */
export class Fault extends Error {
  constructor(check, message, evidence, { mayPass = false, isHarmless = false, details = [] } = {}) {
    super(message);
    Object.assign(this, { check, evidence, mayPass, isHarmless, details });
  }
}

/**
 * Runs `work` again after each error that has `mayPass`, until the pauses are used up. There is no
 * deadline, since a phone that suspends the page would let it run out with no try made.
 */
export async function patiently(signal, work) {
  for (const pause of PAUSES) {
    try {
      return await work();
    } catch (error) {
      if (!error.mayPass) throw error;
    }
    await sleep(pause, signal);
  }
  return work();
}
