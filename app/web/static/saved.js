// What the play page remembers. Tabs share a key, but each has a round of its own.

function usable(name) {
  try {
    window[name].setItem("q20.usable", "yes");
    window[name].removeItem("q20.usable");
    return window[name];
  } catch {
    return {}; // it then lasts as long as the page
  }
}

export const browser = usable("localStorage");
export const tab = usable("sessionStorage");

/** The list that a round was dealt from, which its session doesn't say. */
export const dealtFrom = {
  get: (round) => browser[`q20.list.${round}`],
  set: (round, list) => (browser[`q20.list.${round}`] = list),
  forget: (round) => delete browser[`q20.list.${round}`],
};
