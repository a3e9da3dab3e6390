SwaggerUIBundle({
  url: "/openapi.json",
  dom_id: "#swagger",
  tagsSorter: (a, b) => (a === "Operator") - (b === "Operator"),
  tryItOutEnabled: true,
  defaultModelsExpandDepth: -1,
  validatorUrl: null, // its default is another host
});
