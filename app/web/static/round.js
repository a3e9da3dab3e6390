// Reads a session of the JSON API as a player sees it.

export const counted = (turns) => `${turns} ${turns === 1 ? "turn" : "turns"}`;

export function turnsLeft(session) {
  return session.remaining ? `${counted(session.remaining)} left` : "One final guess";
}

/** A move's `question` or guessed `name`. */
export function moveOf(raw) {
  return JSON.parse(raw).result;
}

/** Each answer, with the move before it. A rejected move is not in the conversation. */
export function turnsOf(session) {
  const [, , ...messages] = session.messages;
  const turns = messages.flatMap(({ role, content }, index) => {
    if (role !== "user") return [];
    if (content.startsWith("{")) return { answer: "FORMAT_ERROR" };
    return { ...moveOf(messages[index - 1].content), answer: content };
  });
  return turns.map((turn, index) => ({ ...turn, reason: session.reasons[index + 1] }));
}
