// Validates recorded GraphQL queries, and the fake's replies, against GitHub's own schema.
// Reads a JSON list of exchanges from the file named, and prints {problems, fields}.

import { readFileSync } from "node:fs";
import {
  type GraphQLFieldResolver,
  type GraphQLTypeResolver,
  TypeInfo,
  buildSchema,
  executeSync,
  parse,
  validate,
  visit,
  visitWithTypeInfo,
} from "graphql";

interface Exchange {
  query: string;
  data: unknown;
}
type Fields = Record<string, unknown>;

const file = new URL("node_modules/@octokit/graphql-schema/schema.graphql", import.meta.url);
// The schema defines a few fields twice. This skips its own validation, and not that of queries.
const schema = buildSchema(readFileSync(file, "utf8"), { assumeValid: true });

/** A reply is keyed by alias. Running the query over it checks its types, enums and nulls. */
const fieldResolver: GraphQLFieldResolver<Fields, unknown> = (source, _arguments, _context, info) =>
  source[info.path.key];

const TYPE_WITH: Record<string, string> = {
  entries: "Tree",
  history: "Commit",
  runs: "Workflow",
  checkSuite: "WorkflowRun",
  repositories: "Organization",
};
const typeResolver: GraphQLTypeResolver<Fields, unknown> = (value) =>
  "login" in value ? String(value["type"]) : (TYPE_WITH[Object.keys(value)[0] ?? ""] ?? "Blob");

const exchanges: Exchange[] = JSON.parse(readFileSync(process.argv[2] ?? 0, "utf8"));
const problems = new Set<string>();
const fields = new Set<string>();
for (const { query, data } of exchanges) {
  const document = parse(query);
  const invalid = validate(schema, document);
  const run = { schema, document, rootValue: data, fieldResolver, typeResolver };
  const errors = invalid.length > 0 ? invalid : (executeSync(run).errors ?? []);
  for (const error of errors) problems.add(error.message);

  const types = new TypeInfo(schema);
  const Field = (): void => {
    const name = `${types.getParentType()?.name}.${types.getFieldDef()?.name}`;
    fields.add(name);
    if (types.getFieldDef()?.deprecationReason) problems.add(`${name} is deprecated`);
  };
  visit(document, visitWithTypeInfo(types, { Field }));
}
console.log(JSON.stringify({ problems: [...problems], fields: [...fields].sort() }));
