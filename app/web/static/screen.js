// Draws the play page. It never talks to the referee.

import { counted, moveOf, turnsLeft, turnsOf } from "./round.js";

export const element = (id) => document.getElementById(id);

// Giving up stays possible while the oracle reads.
const BUSY = "#start button, #under-way button, #choice button, #offer button, #moves form button";
const PARTS = ["start", "under-way", "round", "moves", "choice", "ending"];
const CONFETTI = 36;

const { answers, endings } = JSON.parse(element("play").dataset.words);
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const spoken = (token) => token.replaceAll("_", " ");

function showOnly(...ids) {
  for (const id of PARTS) element(id).hidden = !ids.includes(id);
}

export function say(text) {
  element("status").textContent = text;
}

export function setBusy(busy) {
  for (const button of document.querySelectorAll(BUSY)) button.disabled = busy;
  for (const input of element("moves").querySelectorAll("input")) input.readOnly = busy;
}

/** Puts the cursor where the player goes on, which is the box that they used last. */
export function focusNext(lastUsed) {
  if (!element("choice").hidden) return element("carry-on").focus();
  if (element("moves").hidden) return;
  const form = element(element("ask").hidden ? "guess" : lastUsed);
  form.querySelector("input").focus({ preventScroll: true });
  keepBoxesInView();
}

function keepBoxesInView() {
  element("moves").scrollIntoView({ block: "nearest" });
}

export function showTrouble(message, tryAgain) {
  const trouble = element("trouble");
  say("");
  trouble.hidden = false;
  trouble.querySelector("p").textContent = message;
  trouble.querySelector("button").hidden = !element("start").hidden; // its own button does that
  trouble.querySelector("button").onclick = tryAgain;
  keepBoxesInView();
}

/** The form, and the rounds that are under way in other tabs, or in tabs now closed. */
export function showStart(subject, underWay = [], takeUp = null) {
  showOnly("start", underWay.length ? "under-way" : "");
  say("");
  element("among").hidden = Boolean(subject);
  element("chosen").hidden = !subject;
  showChoices();
  const items = underWay.map((session) => {
    const item = make("li");
    item.append(
      make("span", { textContent: `Category: ${spoken(session.category)}` }),
      make("small", { textContent: turnsLeft(session) }),
      make("button", { textContent: "Carry on", onclick: () => takeUp(session.id) }),
    );
    return item;
  });
  element("under-way").querySelector("ul").replaceChildren(...items);
}

/** Shows what goes with the list and the rules that the form has chosen. */
export function showChoices() {
  const { list, edition } = element("start").elements;
  for (const label of document.querySelectorAll("[data-list]")) {
    label.hidden = element("among").hidden || label.dataset.list !== list.value;
  }
  showMeanings(edition.value);
}

function showMeanings(edition) {
  for (const list of document.querySelectorAll("[data-edition]")) {
    list.hidden = list.dataset.edition !== edition;
  }
}

export function showRound(session) {
  const turns = turnsOf(session);
  const last = turns.at(-1);
  const news = last ? `Turn ${turns.length}: ${answers[last.answer]}.` : "Over to you.";
  say([news, last?.reason, `${turnsLeft(session)}.`].filter(Boolean).join(" "));
  showOnly("round", "moves");
  showTurns(session);
  element("ask").hidden = !session.remaining;
  element("offer").hidden = true;
}

export function showChoice(session) {
  showOnly("round", "choice");
  showTurns(session);
  say("");
}

export function showOffer(name, accept) {
  element("offer").hidden = false;
  element("offer").querySelector("button").textContent = `Guess “${name}”`;
  element("offer").querySelector("button").onclick = accept;
  keepBoxesInView();
}

export function askBeforeGuessing(name) {
  element("doubt").querySelector("bdi").textContent = name;
  element("description").value = "";
  element("doubt").showModal();
}

export function showEnding(session, subject) {
  const won = session.outcome === "success";
  const ending = element("ending");
  const cost = session.score ? `It took you ${counted(session.score)}.` : "With your very first move!";
  showOnly("ending", turnsOf(session).length ? "round" : "");
  showTurns(session);
  say("");
  ending.classList.toggle("won", won);
  element("verdict").textContent = won ? "You got it!" : "Not this time";
  element("revealed").textContent = subject.name;
  element("described").textContent = subject.description;
  element("cause").textContent = won ? cost : endings[session.outcome];
  element("audit").href = `/sessions/${session.id}`;
  element("confetti").replaceChildren(...Array.from({ length: won ? CONFETTI : 0 }, scrap));
  element("verdict").focus({ preventScroll: true });
  ending.scrollIntoView({ block: "nearest" });
}

function scrap() {
  const piece = make("i");
  piece.style.setProperty("--across", Math.random());
  piece.style.setProperty("--late", Math.random());
  return piece;
}

function showTurns(session) {
  const waiting = session.pending ? [moveOf(session.pending.raw)] : [];
  element("category").textContent = `Category: ${spoken(session.category)}`;
  element("remaining").textContent = turnsLeft(session);
  element("remaining").hidden = session.status === "finished";
  element("turns").replaceChildren(...[...turnsOf(session), ...waiting].map(line));
  showMeanings(session.edition);
}

function line({ question, name, answer = "", reason }) {
  const item = make("li");
  item.append(
    make("bdi", { textContent: question ?? (name ? `Guess: ${name}` : "Rejected reply") }),
    make("span", {
      textContent: answers[answer] ?? "Waiting",
      className: `answer ${answer.toLowerCase()}`,
    }),
  );
  if (reason) item.append(make("small", { textContent: reason }));
  return item;
}
