import { defineConfig } from "@hey-api/openapi-ts";

// The generator needs TypeScript's JavaScript API, which version 7 does not have.
export default defineConfig({
  input: "../../openapi/openapi.json",
  // Node runs TypeScript as it is, if imports name their files.
  output: { path: "generated", module: { extension: ".ts" } },
});
