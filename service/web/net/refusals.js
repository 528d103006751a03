import { Refusal } from "./api.js";

/** For a promise's `catch`, where the service's refusal only means that there is nothing to show. */
export function nullIfRefused(error) {
  if (!(error instanceof Refusal)) throw error;
  return null;
}
