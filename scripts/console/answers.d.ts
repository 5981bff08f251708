// The API's types, for the console's files that begin with `// @ts-check`.

type Api<Name extends keyof Schemas> = Schemas[Name];
type Schemas = import("../../build/api").components["schemas"];
type Paths = import("../../build/api").paths;

type Answer<Path extends string> = `/api/v1/${Path}` extends keyof Paths
  ? Paths[`/api/v1/${Path}`] extends {
      get: { responses: { 200: { content: { "application/json": infer Body } } } };
    }
    ? Body
    : never
  : never;
