// Spots a question that is really a guess. It consults only the public lists of subjects, never
// the hidden one, so that an offer to guess tells the player nothing.

const IS_IT = /^(?:is|was|are) (?:(?:the|your) )?\S+ (?:(a|an|the) )?(.{1,100}?)[\s?!.]*$/i;

const same = (a, b) => !a.localeCompare(b, "en", { sensitivity: "base", ignorePunctuation: true });

async function listed(query) {
  const response = await fetch(`/v1/subjects?${new URLSearchParams(query)}`).catch(() => null);
  return response?.ok ? (await response.json()).items : [];
}

/** "einstein", given "is it einstein"; nothing, given "is it alive". */
export async function nameIn(question) {
  const [, article, q] = question.trim().match(IS_IT) ?? [];
  if (!q) return null;
  const subjects = await Promise.all([listed({ q }), listed({ q, pool: "world", limit: 200 })]);
  const names = subjects.flat().flatMap(({ name, aliases }) => {
    const surnames = article ? [] : name.match(/\p{Lu}\S+$/u) ?? [];
    return [name, name.replace(/^the /i, ""), ...aliases, ...surnames];
  });
  return names.some((name) => same(name, q)) ? q : null;
}
