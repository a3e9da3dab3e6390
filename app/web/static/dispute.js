// The dispute form of a round's page. One dialog serves every turn, so each turn has its own draft.

import { patiently } from "./api.js";

const dialog = document.getElementById("dispute");
const form = dialog.querySelector("form");
const reason = form.elements.reason;
const send = form.querySelector("button");
const status = dialog.querySelector("[role=status]");

const drafts = new Map();
let shown;

function draftOf(turn) {
  if (!drafts.has(turn)) drafts.set(turn, { turn, reason: "", message: "", sending: false, id: null });
  return drafts.get(turn);
}

function linkTo(id, text) {
  return Object.assign(document.createElement("a"), { href: `/disputes/${id}`, textContent: text });
}

function show(draft) {
  shown = draft;
  reason.value = draft.reason;
  reason.readOnly = send.disabled = draft.sending;
  form.hidden = Boolean(draft.id);
  status.replaceChildren(draft.message, draft.id ? linkTo(draft.id, "Follow your dispute") : "");
}

/** A reply may come when the reader has gone on to another turn, whose form it must leave alone. */
function update(draft, changes) {
  Object.assign(draft, changes);
  if (draft === shown) show(draft);
}

function tellOnTurn(turn, ...parts) {
  const notice = document.querySelector(`#turn-${turn} .yours`);
  notice.replaceChildren(...parts);
  notice.hidden = parts.length === 0;
}

for (const button of document.querySelectorAll("[data-dispute]")) {
  button.addEventListener("click", () => {
    const card = button.closest(".turn");
    const [move, answer] = ["h3", ".answer"].map((part) => card.querySelector(part).textContent);
    const draft = draftOf(Number(button.dataset.dispute));
    if (draft.id) Object.assign(draft, { id: null, message: "" });
    document.getElementById("disputed").textContent = `Turn ${draft.turn}, answered “${answer}”: ${move}`;
    show(draft);
    dialog.showModal();
  });
}

reason.addEventListener("input", () => (shown.reason = reason.value));

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const draft = shown;
  const { turn } = draft;
  const body = JSON.stringify({ session: dialog.dataset.session, turn, reason: draft.reason });
  const wait = (seconds) =>
    update(draft, { message: `The referee can’t take it just now. Trying again in ${seconds} s…` });
  update(draft, { sending: true, message: "Sending…" });
  tellOnTurn(turn);
  try {
    const { id } = await patiently("POST", "/v1/disputes", { body }, wait);
    update(draft, { sending: false, id, reason: "", message: "Thank you. The operator will decide. " });
    document.querySelector(`#turn-${turn} .disputed`).hidden = false;
    tellOnTurn(turn, "Your dispute was sent. ", linkTo(id, "Keep this link to see the decision."));
    if (draft === shown && dialog.open) status.querySelector("a").focus();
  } catch (error) {
    update(draft, { sending: false, message: `It was not sent. ${error.message}` });
    tellOnTurn(turn, "Your dispute didn’t arrive. Choose “Dispute” to send it again.");
  }
});
