// Recognises the names of subjects in what a player types. It consults only the public lists,
// never the hidden subject, so it tells the player nothing.

const IS_IT = /^(?:is|was|are) (?:(?:the|your) )?\S+ (.{1,100}?)[\s?!.]*$/i;
const ARTICLE = /^(?:a|an|the) /i;
const SURNAME = /(?<=\p{Lu}\S* (?:\S+ )*)(?<! the )\p{Lu}\S+$/u;
const MOST_A_PAGE = 200;

const bare = (name) => name.trim().replace(ARTICLE, "");
const same = (a, b) => !a.localeCompare(b, "en", { sensitivity: "base", ignorePunctuation: true });

/** The subjects in `lists` that have `typed` as a whole name or alias, and as a surname. */
async function called(typed, lists, get) {
  const q = bare(typed);
  const queries = lists.map((pool) => (pool === "own" ? { q } : { q, pool, limit: MOST_A_PAGE }));
  const pages = await Promise.all(
    queries.map((query) => get(`/v1/subjects?${new URLSearchParams(query)}`)),
  );
  const found = pages.flatMap((page) => page.items);
  const hasName = ({ name, aliases }) => [name, ...aliases].some((each) => same(bare(each), q));
  const hasSurname = ({ name, category }) =>
    category === "person" && same(name.match(SURNAME)?.[0] ?? name, typed.trim());
  return { byName: found.filter(hasName), bySurname: found.filter(hasSurname) };
}

/** The name that all of them have, if there is just one. A subject may be in several lists. */
function onlyName(subjects) {
  const names = new Set(subjects.map(({ name }) => name));
  return names.size === 1 ? subjects[0].name : null;
}

/** Whether a guess is sure to identify something. One that doesn't loses the round. */
export async function isKnown(typed, lists, get) {
  const { byName, bySurname } = await called(typed, lists, get);
  return byName.length > 0 || onlyName(bySurname) !== null;
}

/** "Albert Einstein", given "is it einstein", if he could be the round's subject; else null. */
export async function subjectIn(question, { lists, category }, get) {
  const [, typed] = question.trim().match(IS_IT) ?? [];
  if (!typed) return null;
  const { byName, bySurname } = await called(typed, lists, get);
  const fits = (subject) => ["anything", subject.category].includes(category);
  // Of a subject that could be anything, "is it brown?" asks for a colour.
  const meansPerson = category === "person" || /^\p{Lu}/u.test(typed);
  return onlyName(byName.filter(fits)) ?? (meansPerson ? onlyName(bySurname.filter(fits)) : null);
}
