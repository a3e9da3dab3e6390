// A practice round, played through the JSON API. The session on the server is the one record:
// this keeps only a key and an id, and has `screen.js` draw whatever the session says.

import { patiently, request } from "./api.js";
import { isKnown, subjectIn } from "./names.js";
import { moveOf, turnsOf } from "./round.js";
import { browser, dealtFrom, tab } from "./saved.js";
import * as screen from "./screen.js";

const { element } = screen;
const [start, ask, guess] = ["start", "ask", "guess"].map(element);
const ALL_LISTS = [...start.elements.list].map(({ value }) => value);

let subject = start.dataset.subject; // one that the address asked for, and the server knows
let session;
let lastUsed = "ask";
let running = new AbortController();
let unfinished; // what "Try again" does

// Talking to the referee

function call(method, path, body) {
  const options = { key: browser["q20.key"], body, signal: running.signal };
  return patiently(method, path, options, (seconds) =>
    screen.say(`The referee can’t answer just now. That costs no turn. Trying again in ${seconds} s…`),
  );
}

/** Runs one of the player's wishes, in place of any that is still waiting. */
async function attempt(work) {
  running.abort();
  const mine = (running = new AbortController());
  element("trouble").hidden = true;
  screen.setBusy(true);
  try {
    await step(work);
  } catch (error) {
    if (!mine.signal.aborted) explain(error);
  }
  if (mine.signal.aborted) return;
  screen.setBusy(false);
  if (element("trouble").hidden && !element("doubt").open) screen.focusNext(lastUsed);
}

/** What came before is done, so a failure from here on is tried again from here. */
function step(work) {
  unfinished = work;
  return work();
}

function explain(error) {
  const lost = error.status === 401 || error.code === "session_not_found";
  const mistyped = unfinished === begin; // then the key was one that the player gave
  if (error.status === 401) delete browser["q20.key"];
  if (error.code === "registration_closed") element("key").hidden = false;
  if (error.status === 403 || lost) {
    delete tab["q20.session"];
    screen.showStart(subject);
  }
  const message = lost && !mistyped ? "The referee no longer knows your key or round." : error.message;
  screen.showTrouble(message, () => attempt(unfinished));
}

// Starting a round

/** Takes up the round that this tab was playing. */
async function restore() {
  if (!tab["q20.session"]) return offerStart();
  session = await call("GET", `/v1/sessions/${tab["q20.session"]}`);
  if (!subject) return carryOn();
  return session.status === "active" ? screen.showChoice(session) : offerStart();
}

async function offerStart() {
  const sessions = await ownSessions();
  for (const { id, outcome } of sessions) if (outcome) dealtFrom.forget(id);
  const underWay = sessions.filter(({ outcome, run }) => !outcome && !run);
  screen.showStart(subject, underWay, (id) => attempt(() => takeUp(id)));
}

async function ownSessions() {
  if (!browser["q20.key"]) return [];
  try {
    return (await call("GET", "/v1/sessions")).items;
  } catch (error) {
    if (error.status === 401) return []; // starting a round replaces the key
    throw error;
  }
}

async function register() {
  const [number] = crypto.getRandomValues(new Uint32Array(1));
  const guest = JSON.stringify({ name: `guest-${number.toString(36)}` });
  const { api_key } = await call("POST", "/v1/agents", guest);
  browser["q20.key"] ||= api_key; // another tab may have been quicker, and be playing with its key
}

/** Opens the round that the form or the address asks for, and gives its id. */
async function open() {
  const { key, list, edition } = start.elements;
  const typed = key.value.trim();
  const pool = subject || list.value === "own" ? undefined : list.value;
  const category = (pool && start.elements[`${pool}-category`].value) || undefined;
  const wanted = JSON.stringify({ edition: edition.value, subject, pool, category });
  screen.say("Choosing a subject…");
  if (typed) browser["q20.key"] = typed;
  if (!browser["q20.key"]) await register();
  const { id } = await call("POST", "/v1/sessions", wanted).catch(async (error) => {
    if (error.status !== 401 || typed) throw error;
    delete browser["q20.key"]; // replaced, or from an earlier database
    await register();
    return call("POST", "/v1/sessions", wanted);
  });
  dealtFrom.set(id, subject ? start.dataset.subjectList : list.value);
  return id;
}

async function begin() {
  await takeUp(await open());
}

/** The old round is given up only once the new one is open. */
async function switchRounds() {
  const id = await open();
  await step(async () => {
    await call("POST", `/v1/sessions/${session.id}/resign`);
    await takeUp(id);
  });
}

/** The address stops asking for a subject, so that a reload finds the round and asks nothing. */
function takeUp(id) {
  tab["q20.session"] = id;
  history.replaceState(null, "", location.pathname);
  subject = undefined;
  lastUsed = "ask";
  element("not-found").hidden = element("unsent").hidden = true;
  ask.reset();
  guess.reset();
  return step(refresh);
}

// Playing it

async function refresh() {
  session = await call("GET", `/v1/sessions/${tab["q20.session"]}`);
  await carryOn();
}

async function carryOn() {
  if (session.status === "finished") return step(end);
  screen.showRound(session);
  if (session.pending) return send(session.pending.raw);
  offerGuess();
}

/** The same bytes under the same number are the same turn, however often they are sent. */
async function send(raw, mine = false) {
  const path = `/v1/sessions/${session.id}/actions?turn=${session.next_turn}`;
  const { question, name } = moveOf(raw);
  await step(async () => {
    screen.say("Looking it up…");
    try {
      await call("POST", path, raw);
      // A pending turn goes first, and must not wipe what has been typed since.
      if (ask.elements.question.value === question) ask.reset();
      if (guess.elements.name.value === name) guess.reset();
    } catch (error) {
      if (error.status !== 409) throw error; // else it expired, or the round has moved on
      if (mine) element("unsent").hidden = false;
    }
    await step(refresh);
  });
}

function move(fields) {
  const result = { action: null, description: null, name: null, question: null, ...fields };
  lastUsed = fields.action === "ASK" ? "ask" : "guess";
  element("unsent").hidden = true;
  return send(JSON.stringify({ result }), true);
}

function guessAt(name, description) {
  return move({ action: "GUESS", name, description: description || name }); // the contract wants one
}

async function guessWithCare() {
  const name = guess.elements.name.value;
  const known = await isKnown(name, ALL_LISTS, (path) => call("GET", path));
  return known ? guessAt(name) : screen.askBeforeGuessing(name);
}

/** After a yes to "Is it X?", offers to guess X. Play doesn't wait for it, or fail with it. */
async function offerGuess() {
  const shown = session;
  const turns = turnsOf(session);
  const { question, answer } = turns.at(-1) ?? {};
  if (!question || answer !== "YES") return;
  const list = dealtFrom.get(session.id);
  const possible = { lists: list ? [list] : ALL_LISTS, category: session.category };
  const name = await subjectIn(question, possible, (path) => request("GET", path)).catch(() => null);
  const refused = turns.some((turn) => turn.name?.toLowerCase() === name?.toLowerCase());
  if (name && !refused && shown === session) {
    screen.showOffer(name, () => attempt(() => guessAt(name)));
  }
}

async function resign() {
  session = await call("POST", `/v1/sessions/${session.id}/resign`);
  await carryOn();
}

async function end() {
  const audit = await call("GET", `/v1/sessions/${session.id}/audit`);
  delete tab["q20.session"];
  dealtFrom.forget(session.id);
  screen.showEnding(session, audit.subject);
}

// The controls

function onSubmit(form, work) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(work);
  });
}

onSubmit(start, begin);
onSubmit(ask, () => move({ action: "ASK", question: ask.elements.question.value }));
onSubmit(guess, guessWithCare);
element("anyway").onclick = () =>
  attempt(() => guessAt(guess.elements.name.value, element("description").value.trim()));
element("doubt").onclose = () => screen.focusNext("guess");
element("resign").onclick = () => element("confirm").showModal();
element("really").onclick = () => attempt(resign);
element("carry-on").onclick = () => attempt(() => takeUp(session.id));
element("switch").onclick = () => attempt(switchRounds);
element("again").onclick = () => attempt(offerStart).then(() => element("begin").focus());

// The form opens as it was last left.
for (const field of start.querySelectorAll("select, [type=radio]")) {
  const kept = browser[`q20.${field.name}`];
  if (field.type === "radio") field.checked ||= field.value === kept;
  else if ([...field.options].some(({ value }) => value === kept)) field.value = kept;
  field.onchange = () => {
    browser[`q20.${field.name}`] = field.value;
    screen.showChoices();
  };
}
attempt(restore);
