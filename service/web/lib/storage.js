// JSON in localStorage. Where that is blocked or full, values last until the page is closed.

const PREFIX = "war:";
const unsaved = new Map();

export function load(name) {
  try {
    return JSON.parse(unsaved.get(name) ?? localStorage.getItem(PREFIX + name));
  } catch {
    return null;
  }
}

export function save(name, value) {
  const text = JSON.stringify(value);
  try {
    localStorage.setItem(PREFIX + name, text);
    unsaved.delete(name);
  } catch {
    unsaved.set(name, text);
  }
}

export const hasUnsaved = () => unsaved.size > 0;

export function remove(name) {
  unsaved.delete(name);
  if (savedNames().includes(name)) localStorage.removeItem(PREFIX + name);
}

/** Calls the listener when another tab has changed a value whose name starts so. */
export function onChangeElsewhere(start, listener, signal) {
  addEventListener("storage", ({ key }) => key?.startsWith(PREFIX + start) && listener(), { signal });
}

export function loadAll(prefix) {
  const names = new Set([...savedNames(), ...unsaved.keys()]);
  return [...names]
    .filter((name) => name.startsWith(prefix))
    .map(load)
    .filter(Boolean);
}

function savedNames() {
  try {
    const ours = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
    return ours.map((key) => key.slice(PREFIX.length));
  } catch {
    return [];
  }
}
