// Validates recorded requests and replies against GitHub's own description of its REST API.
// Reads a JSON list of exchanges from the file named, and prints {problems, operations}.

import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import formats from "ajv-formats";

interface Exchange {
  method: string;
  /** In the `/repos/OWNER/NAME` form, still percent-encoded. */
  path: string;
  query: Record<string, string>;
  request: unknown;
  status: number;
  /** Null when the body is not JSON. */
  reply: unknown;
}

type Referable<T> = T | { $ref: string };
interface Schema {
  type?: string;
  properties?: Record<string, unknown>;
}
interface Body {
  required?: boolean;
  content?: Record<string, { schema: Referable<Schema> }>;
}
interface Parameter {
  name: string;
  in: string;
  schema: Referable<Schema>;
  "x-multi-segment"?: boolean;
}
interface Operation {
  operationId: string;
  parameters?: Referable<Parameter>[];
  requestBody?: Body;
  responses: Record<string, Referable<Body>>;
}
interface Description {
  paths: Record<string, Record<string, Operation>>;
  components: Record<string, Record<string, unknown>>;
}

/** The description leaves these out of most operations, though any request may get them. */
const UNIVERSAL_STATUSES = [301, 307, 401, 403, 404];

/** Ajv refuses `nullable` without `type`, and `null` where an `enum` does not list it. */
function plainSchema(_key: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  const { nullable, ...rest } = value as Record<string, unknown>;
  if (typeof nullable !== "boolean") return value;
  return nullable ? { anyOf: [{ type: "null" }, rest] } : rest;
}

const file = new URL("node_modules/@octokit/openapi/generated/api.github.com.json", import.meta.url);
const source = readFileSync(file, "utf8").replaceAll('"#/components/', '"github#/components/');
const description: Description = JSON.parse(source, plainSchema);
const ajv = new Ajv({ strict: false, logger: false, inlineRefs: false });
formats.default(ajv);
ajv.addSchema({ components: { schemas: description.components["schemas"] } }, "github");

function resolve<T extends object>(value: Referable<T>): T {
  if (!("$ref" in value)) return value;
  const [, , kind = "", name = ""] = value.$ref.split("/");
  return description.components[kind]?.[name] as T;
}

function parametersOf(operation: Operation): Parameter[] {
  return (operation.parameters ?? []).map((parameter) => resolve(parameter));
}

/** Literal segments win over parameters, and so `/commits/{ref}` matches last. */
const routes = Object.entries(description.paths)
  .flatMap(([template, methods]) =>
    Object.entries(methods).map(([method, operation]) => {
      const spansSegments = (name: string): boolean =>
        parametersOf(operation).some((it) => it.name === name && it["x-multi-segment"]);
      const pattern = template.replace(/\{(.+?)\}/g, (_, name: string) =>
        spansSegments(name) ? ".+" : "[^/]+",
      );
      const literalLength = template.replace(/\{.+?\}/g, "").length;
      return { method, operation, literalLength, pattern: new RegExp(`^${pattern}$`) };
    }),
  )
  .sort((a, b) => b.literalLength - a.literalLength);

function violations(what: string, schema: Referable<Schema>, value: unknown): string[] {
  const validate = ajv.compile(schema);
  return validate(value) ? [] : [ajv.errorsText(validate.errors, { dataVar: what })];
}

function queryProblems(operation: Operation, exchange: Exchange): string[] {
  return Object.entries(exchange.query).flatMap(([name, text]) => {
    const parameter = parametersOf(operation).find((it) => it.in === "query" && it.name === name);
    if (!parameter) return [`unknown parameter ${name}`];
    const isText = !["integer", "boolean"].includes(resolve(parameter.schema).type ?? "");
    return violations(name, parameter.schema, isText ? text : JSON.parse(text));
  });
}

function requestProblems(operation: Operation, { request }: Exchange): string[] {
  const schema = operation.requestBody?.content?.["application/json"]?.schema;
  if (!schema) return request === null ? [] : ["takes no body"];
  // GitHub ignores a field that it does not know, so a misspelt one would fail silently.
  const known = resolve(schema).properties ?? {};
  const unknown = Object.keys(request ?? {}).filter((name) => !(name in known));
  return [...unknown.map((name) => `unknown field ${name}`), ...violations("request", schema, request)];
}

function replyProblems(operation: Operation, { status, reply }: Exchange): string[] {
  const response = operation.responses[status];
  if (!response) return UNIVERSAL_STATUSES.includes(status) ? [] : [`never answers ${status}`];
  const schema = resolve(response).content?.["application/json"]?.schema;
  return schema && reply !== null ? violations("reply", schema, reply) : [];
}

const exchanges: Exchange[] = JSON.parse(readFileSync(process.argv[2] ?? 0, "utf8"));
const problems = new Set<string>();
const operations = new Set<string>();
for (const exchange of exchanges) {
  const { method, path, status } = exchange;
  const route = routes.find((it) => it.method === method.toLowerCase() && it.pattern.test(path));
  const found = route
    ? [queryProblems, requestProblems, replyProblems].flatMap((of) => of(route.operation, exchange))
    : ["no such operation"];
  for (const problem of found) problems.add(`${method} ${path}: ${problem}`);
  if (route && (status < 300 || status === 302)) operations.add(route.operation.operationId);
}
console.log(JSON.stringify({ problems: [...problems], operations: [...operations].sort() }));
