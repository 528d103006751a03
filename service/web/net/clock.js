// The service's time, for countdowns. A phone's own clock can be minutes off.

// A Date header is cut to whole seconds, and takes a while to arrive.
const TOLERANCE = 2000;

let offset = 0;

export const serviceNow = () => Date.now() + offset;

export function noteServiceTime(response) {
  const seen = Date.parse(response.headers.get("Date")) + 500 - Date.now();
  if (Math.abs(seen - offset) > TOLERANCE) offset = seen;
}
