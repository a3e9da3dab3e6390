// The pages' one way to the JSON API.

const MAX_RETRIES = 4;
const MAX_WAIT_SECONDS = 30; // past this, the reader decides when to try again
const USUAL_WAIT_SECONDS = 2;
const PASSING = [0, 429, 502, 503, 504];

/** Problem JSON as an error. A status of 0 means that no reply came. */
class Refusal extends Error {
  constructor(status, problem, retryAfter) {
    super(problem?.detail ?? "The referee could not be reached.");
    Object.assign(this, { status, code: problem?.code, retryAfter });
  }
}

/** One request. `body` is text, which is sent as it is. */
export async function request(method, path, { key, body, signal } = {}) {
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  const response = await fetch(path, { method, headers, body, signal }).catch(() => null);
  const reply = await response?.json().catch(() => null);
  signal?.throwIfAborted();
  if (response?.ok && reply) return reply;
  const status = !response || response.ok ? 0 : response.status;
  throw new Refusal(status, reply, Number(response?.headers.get("Retry-After")));
}

/** A request that does no harm if repeated, sent again while the trouble looks like passing. */
export async function patiently(method, path, options, onWait) {
  for (let retries = 0; ; retries++) {
    try {
      return await request(method, path, options);
    } catch (error) {
      const seconds = error.retryAfter || USUAL_WAIT_SECONDS;
      const hopeful = PASSING.includes(error.status) && seconds <= MAX_WAIT_SECONDS;
      if (!hopeful || retries === MAX_RETRIES) throw error;
      onWait(seconds);
      await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
    }
  }
}
