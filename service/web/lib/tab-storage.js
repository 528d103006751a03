// JSON in sessionStorage, which belongs to one tab and outlives a reload.

const PREFIX = "war:";

export function loadInTab(name) {
  try {
    return JSON.parse(sessionStorage.getItem(PREFIX + name));
  } catch {
    return null;
  }
}

export function saveInTab(name, value) {
  try {
    sessionStorage.setItem(PREFIX + name, JSON.stringify(value));
  } catch {
    // Storage is blocked or full. What is kept here only saves the user a step after a reload.
  }
}
