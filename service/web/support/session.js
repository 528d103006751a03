// Who is signed in for support. The token stays in this tab, and leaves it only in a header.

import { loadInTab, saveInTab } from "../lib/tab-storage.js";
import { get, post, Refusal } from "../net/api.js";
import { showAgain } from "../screens/parts.js";

const ROLES = ["support", "admin"];
const otherTabs = new BroadcastChannel("war:support");

/** `{ token, role, drafts }`, or `{ drafts, ended }` once the service has refused the token. */
let session = loadInTab("support") ?? {};

export const currentRole = () => session.role;

export const wasRefused = () => Boolean(session.ended);

export async function signIn(token) {
  let role;
  try {
    ({ role } = await get("/me", { token }));
  } catch (error) {
    if (error.status !== 401) throw error;
    throw new Refusal({ detail: "The service does not know this token. It may be revoked." });
  }
  if (!ROLES.includes(role)) {
    throw new Refusal({ detail: "This is neither a support token nor an admin token." });
  }
  change({ token, role, drafts: session.drafts });
}

export function signOut() {
  otherTabs.postMessage("signed out");
  change({});
}

otherTabs.addEventListener("message", () => change({}));

export const staffGet = (path, options) => withToken(options, (all) => get(path, all));

export const staffPost = (path, body, options) =>
  withToken(options, (all) => post(path, body, all));

/** What was typed and not yet sent. It outlives a reload and a revoked token, but not signing out. */
export const draftOf = (name) => session.drafts?.[name];

export function saveDraft(name, draft) {
  store({ ...session, drafts: { ...session.drafts, [name]: draft } });
}

async function withToken(options, request) {
  try {
    return await request({ ...options, token: session.token, seconds: 120 });
  } catch (error) {
    if (error.status === 401) change({ drafts: session.drafts, ended: true });
    options.signal.throwIfAborted();
    throw error;
  }
}

/** Shows the support screen at this address anew, for whoever is signed in now. */
function change(next) {
  store(next);
  if (location.hash.startsWith("#/support")) showAgain();
}

function store(next) {
  session = next;
  saveInTab("support", next);
}
