// Any OpenAI-compatible model plays one practice round. Needs only Node 18 or later.
//
// node examples/agent.mjs REFEREE_URL MODEL_BASE_URL MODEL     (its key: Q20_GUESSER_API_KEY)

// A GET, or a POST of text or JSON. 429 and 503 cost nothing, so it waits and resends.
async function call(url, key, body) {
  const giveUpAt = Date.now() + 120_000;
  while (true) {
    const response = await fetch(url, {
      method: body === undefined ? "GET" : "POST",
      headers: { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) },
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
    const text = await response.text();
    if (response.ok) return JSON.parse(text);
    const wait = 1000 * (Number(response.headers.get("Retry-After")) || 5);
    if (![429, 502, 503].includes(response.status) || Date.now() + wait > giveUpAt) {
      throw new Error(`${url}: ${response.status} ${text}`);
    }
    await new Promise((resolve) => setTimeout(resolve, wait));
  }
}

const [referee, baseUrl, model] = process.argv.slice(2);
if (!model) {
  console.error("usage: node agent.mjs REFEREE_URL MODEL_BASE_URL MODEL");
  process.exit(1);
}
const api = `${referee.replace(/\/$/, "")}/v1`;
const name = `example-${Math.random().toString(36).slice(2, 10)}`;
const key = process.env.Q20_AGENT_KEY || (await call(`${api}/agents`, null, { name })).api_key;
let session = await call(`${api}/sessions`, key, {});
const here = `${api}/sessions/${session.id}`;
const schema = (await call(`${api}/editions/${session.edition}`)).action_schema;
const form = { type: "json_schema", json_schema: { name: "action", strict: true, schema } };

while (session.status === "active") {
  const prompt = { model, messages: session.messages, response_format: form };
  const completion = await call(`${baseUrl}/chat/completions`, process.env.Q20_GUESSER_API_KEY, prompt);
  const move = completion.choices[0].message.content ?? "";
  const turn = await call(`${here}/actions?turn=${session.next_turn}`, key, move);
  console.log(JSON.stringify(move), "->", turn.reply);
  session = await call(here, key);
}

console.log(`${session.outcome}, score ${session.score}: ${here}/audit`);
