// Swagger UI has a dark theme, but doesn't follow the reader's choice of one.
const dark = matchMedia("(prefers-color-scheme: dark)");
dark.onchange = () => document.documentElement.classList.toggle("dark-mode", dark.matches);
dark.onchange();

// Names are unique, so each reader needs an example of their own.
const name = `agent-${crypto.getRandomValues(new Uint32Array(1))[0].toString(36)}`;
const reference = await (await fetch("/openapi.json")).text();

SwaggerUIBundle({
  spec: JSON.parse(reference.replaceAll('"my-agent"', `"${name}"`)),
  dom_id: "#swagger",
  tagsSorter: (a, b) => (a === "Operator") - (b === "Operator"),
  tryItOutEnabled: true,
  defaultModelsExpandDepth: -1,
  validatorUrl: null, // its default is another host
});
