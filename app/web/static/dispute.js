// The dispute form of a round's page.

import { patiently } from "./api.js";

const dialog = document.getElementById("dispute");
const form = dialog.querySelector("form");
const send = form.querySelector("button");
const status = dialog.querySelector("[role=status]");
let turn;

for (const button of document.querySelectorAll("[data-dispute]")) {
  button.addEventListener("click", () => {
    const card = button.closest(".turn");
    const [move, answer] = ["h3", ".answer"].map((part) => card.querySelector(part).textContent);
    if (turn !== Number(button.dataset.dispute)) form.reset();
    turn = Number(button.dataset.dispute);
    document.getElementById("disputed").textContent = `Turn ${turn}, ${answer}: ${move}`;
    form.hidden = false;
    status.replaceChildren();
    dialog.showModal();
  });
}

function wait(seconds) {
  status.textContent = `The referee can’t take it just now. Trying again in ${seconds} s…`;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const dispute = { session: dialog.dataset.session, turn, reason: form.elements.reason.value };
  send.disabled = true;
  try {
    const { id } = await patiently("POST", "/v1/disputes", { body: JSON.stringify(dispute) }, wait);
    const link = document.createElement("a");
    Object.assign(link, { href: `/disputes/${id}`, textContent: "Follow your dispute" });
    status.replaceChildren("Thank you. The operator will decide. ", link);
    document.querySelector(`#turn-${turn} .disputed`).hidden = false;
    form.reset();
    form.hidden = true;
    link.focus();
  } catch (error) {
    status.textContent = `It was not sent. ${error.message}`;
  } finally {
    send.disabled = false;
  }
});
