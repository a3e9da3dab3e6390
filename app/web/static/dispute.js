// The dispute form of a round's page.

import { request } from "./api.js";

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

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const dispute = { session: dialog.dataset.session, turn, reason: form.elements.reason.value };
  send.disabled = true;
  try {
    const { id } = await request("POST", "/v1/disputes", { body: JSON.stringify(dispute) });
    const link = document.createElement("a");
    Object.assign(link, { href: `/disputes/${id}`, textContent: "Follow your dispute" });
    status.replaceChildren("Thank you. The operator will decide. ", link);
    form.reset();
    form.hidden = true;
    link.focus();
  } catch (error) {
    status.textContent = `It was not sent. ${error.message}`;
  } finally {
    send.disabled = false;
  }
});
