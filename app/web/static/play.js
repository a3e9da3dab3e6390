// A practice round, played through the JSON API. The session on the server is the one record:
// this keeps only a key and an id, and draws whatever the session says.

import { patiently } from "./api.js";
import { nameIn } from "./names.js";

// Giving up stays possible while the oracle reads.
const BUSY = "#start button, #choice button, #offer button, #moves form button";

const element = (id) => document.getElementById(id);
const [start, ask, guess] = ["start", "ask", "guess"].map(element);
const [round, moves, trouble] = ["round", "moves", "trouble"].map(element);
const [choice, offer, unsent] = ["choice", "offer", "unsent"].map(element);
const saved = storage();

let subject = new URLSearchParams(location.search).get("subject") || undefined;
let session;
let lastUsed = ask;
let running = new AbortController();

function storage() {
  try {
    localStorage.setItem("q20.usable", "yes");
    localStorage.removeItem("q20.usable");
    return localStorage;
  } catch {
    return {}; // the round then lasts as long as the page
  }
}

// Talking to the referee

function call(method, path, body) {
  const options = { key: saved["q20.key"], body, signal: running.signal };
  return patiently(method, path, options, (seconds) =>
    say(`The referee can’t answer just now. That costs no turn. Trying again in ${seconds} s…`),
  );
}

async function register() {
  const [number] = crypto.getRandomValues(new Uint32Array(1));
  const guest = JSON.stringify({ name: `guest-${number.toString(36)}` });
  saved["q20.key"] = (await call("POST", "/v1/agents", guest)).api_key;
}

async function begin() {
  const typed = start.elements.key.value.trim();
  const [pool, category] = subject ? [] : start.elements.among.value.split("/").filter(Boolean);
  const wanted = JSON.stringify({ edition: start.elements.edition.value, subject, pool, category });
  say("Choosing a subject…");
  if (typed) saved["q20.key"] = typed;
  if (!saved["q20.key"]) await register();
  session = await call("POST", "/v1/sessions", wanted).catch(async (error) => {
    if (error.status !== 401 || typed) throw error;
    delete saved["q20.key"]; // replaced, or from an earlier database
    await register();
    return call("POST", "/v1/sessions", wanted);
  });
  saved["q20.session"] = session.id;
  await resume();
}

/** The address stops asking for a subject, so that a reload finds the round and asks nothing. */
function resume() {
  history.replaceState(null, "", location.pathname);
  subject = undefined;
  lastUsed = ask;
  return carryOn();
}

async function switchRounds() {
  await call("POST", `/v1/sessions/${session.id}/resign`);
  await begin();
}

/** Takes up the round that this browser was playing, if it is still on. */
async function restore() {
  if (saved["q20.session"]) {
    session = await call("GET", `/v1/sessions/${saved["q20.session"]}`);
    if (session.status === "active") return subject ? showChoice() : carryOn();
    element("last").hidden = false;
    element("last").querySelector("a").href = `/sessions/${session.id}`;
  }
  showStart();
}

async function refresh() {
  session = await call("GET", `/v1/sessions/${session.id}`);
  await carryOn();
}

async function carryOn() {
  if (session.status === "finished") {
    if (saved["q20.session"] === session.id) delete saved["q20.session"];
    say("The round is over. Opening its audit…");
    return location.replace(`/sessions/${session.id}`);
  }
  showRound();
  if (session.pending) await send(session.pending.raw);
}

async function send(raw, mine = false) {
  const { question, name } = JSON.parse(raw).result;
  say("The oracle is reading…");
  try {
    await call("POST", `/v1/sessions/${session.id}/actions?turn=${session.next_turn}`, raw);
    // A pending turn goes first, and must not wipe what has been typed since.
    if (ask.elements.question.value === question) ask.reset();
    if (guess.elements.name.value === name) guess.reset();
  } catch (error) {
    if (error.status !== 409) throw error; // else it expired, or another tab has moved on
    if (mine) unsent.hidden = false;
  }
  await refresh();
}

function move(fields) {
  const result = { action: null, description: null, name: null, question: null, ...fields };
  lastUsed = fields.action === "ASK" ? ask : guess;
  unsent.hidden = true;
  return send(JSON.stringify({ result }), true);
}

function guessAt(name, description) {
  return move({ action: "GUESS", name, description: description || name }); // the contract wants one
}

async function resign() {
  session = await call("POST", `/v1/sessions/${session.id}/resign`);
  await carryOn();
}

/** Runs one of the player's wishes, in place of any that is still waiting. */
async function attempt(work) {
  running.abort();
  const mine = (running = new AbortController());
  trouble.hidden = true;
  setBusy(true);
  try {
    await work();
  } catch (error) {
    if (!mine.signal.aborted) explain(error, work);
  }
  if (!mine.signal.aborted) setBusy(false);
}

function explain(error, work) {
  const lost = error.status === 401 || error.code === "session_not_found";
  let message = error.message;
  if (error.status === 401) delete saved["q20.key"];
  if (lost && work !== begin) message = "The referee no longer knows your key or round.";
  if (error.code === "subject_not_found") message = "That is not a practice subject here.";
  if (error.code === "registration_closed") element("key").hidden = false;
  if (error.status === 403 || lost) showStart();
  say("");
  trouble.hidden = false;
  trouble.querySelector("p").textContent = message;
  trouble.querySelector("button").hidden = !start.hidden;
  trouble.querySelector("button").onclick = () => attempt(work);
}

// Drawing

function say(text) {
  element("status").textContent = text;
}

function setBusy(busy) {
  for (const button of document.querySelectorAll(BUSY)) button.disabled = busy;
  for (const input of moves.querySelectorAll("input")) input.readOnly = busy;
  if (busy || round.hidden || !trouble.hidden) return;
  if (!choice.hidden) return element("carry-on").focus();
  const form = ask.hidden ? guess : lastUsed;
  form.querySelector("input").focus();
  form.scrollIntoView({ block: "nearest" });
}

function showStart() {
  delete saved["q20.session"];
  start.hidden = false;
  round.hidden = moves.hidden = choice.hidden = true;
  element("among").hidden = Boolean(subject);
  element("chosen").hidden = !subject;
  element("chosen").querySelector("b").textContent = subject;
}

function showMeanings(edition) {
  for (const list of document.querySelectorAll("[data-edition]")) {
    list.hidden = list.dataset.edition !== edition;
  }
}

function showChoice() {
  showRound();
  say("");
  moves.hidden = true;
  choice.hidden = false;
  choice.querySelector("b").textContent = subject;
}

async function showOffer(last) {
  offer.hidden = true;
  const shown = session;
  const name = last?.answer === "YES" && (await nameIn(last.text));
  if (!name || shown !== session) return;
  offer.hidden = false;
  offer.querySelector("button").textContent = `Guess “${name}”`;
  offer.querySelector("button").onclick = () => attempt(() => guessAt(name));
}

function showRound() {
  const [, opening, ...messages] = session.messages;
  const category = JSON.parse(opening.content).category.replaceAll("_", " ");
  const turns = turnsOf(messages).map((turn, at) => ({ ...turn, reason: session.reasons[at + 1] }));
  const left = session.remaining
    ? `${session.remaining} ${session.remaining === 1 ? "turn" : "turns"} left`
    : "One final guess";
  const news = turns.length ? `Turn ${turns.length}: ${turns.at(-1).answer}` : "Over to you";
  say([`${news}.`, turns.at(-1)?.reason, `${left}.`].filter(Boolean).join(" "));
  if (session.pending) turns.push({ text: wording(session.pending.raw), answer: "Waiting" });

  start.hidden = choice.hidden = true;
  round.hidden = moves.hidden = false;
  ask.hidden = !session.remaining;
  element("category").textContent = `Category: ${category}`;
  element("remaining").textContent = left;
  element("turns").replaceChildren(...turns.map(line));
  showMeanings(session.edition);
  showOffer(turns.at(-1));
}

/** Each answer, with the move before it. A rejected move is not in the conversation. */
function turnsOf(messages) {
  return messages.flatMap(({ role, content }, index) => {
    if (role !== "user") return [];
    if (content.startsWith("{")) return { text: "Rejected reply", answer: "FORMAT_ERROR" };
    return { text: wording(messages[index - 1].content), answer: content };
  });
}

function wording(raw) {
  const { question, name } = JSON.parse(raw).result;
  return question ?? `Guess: ${name}`;
}

function line({ text, answer, reason }) {
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const item = make("li");
  item.append(
    make("bdi", { textContent: text }),
    make("span", { textContent: answer, className: `answer ${answer.toLowerCase()}` }),
  );
  if (reason) item.append(make("small", { textContent: reason }));
  return item;
}

function onSubmit(form, work) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(work);
  });
}

onSubmit(start, begin);
onSubmit(ask, () => move({ action: "ASK", question: ask.elements.question.value }));
onSubmit(guess, () => guessAt(guess.elements.name.value, guess.elements.description.value.trim()));
element("resign").onclick = () => element("confirm").showModal();
element("really").onclick = () => attempt(resign);
element("carry-on").onclick = () => attempt(resume);
element("switch").onclick = () => attempt(switchRounds);

for (const select of start.querySelectorAll("select")) {
  const kept = `q20.${select.name}`;
  if ([...select.options].some(({ value }) => value === saved[kept])) select.value = saved[kept];
  select.onchange = () => {
    saved[kept] = select.value;
    showMeanings(start.elements.edition.value);
  };
}
showMeanings(start.elements.edition.value);
attempt(restore);
