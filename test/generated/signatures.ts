import { camelCase } from "../../functions/platform/calls.ts";

// What `pg` takes and gives for each type. JSON goes in as text, and comes out parsed.
const TYPES = {
  text: ["string"],
  uuid: ["string"],
  date: ["string"],
  int4: ["number"],
  int8: ["number"],
  _int8: ["(number | null)[]"],
  bool: ["boolean"],
  bytea: ["Uint8Array"],
  timestamptz: ["Date"],
  json: ["string", "unknown"],
  jsonb: ["string", "unknown"],
  void: ["unknown"],
};

const pascalCase = (name) => camelCase(`_${name}`);

// An entry point has its release's search path. One that takes or gives a table's row is used inside a query instead.
const ENTRY_POINTS = `
  WITH members AS (
    SELECT f.oid, place, name, mode, type FROM pg_proc f, unnest(
      coalesce(proallargtypes, proargtypes::oid[]), proargmodes, proargnames) WITH ORDINALITY AS a (type, mode, name, place)
    UNION ALL
    SELECT f.oid, attnum, attname, 'o', atttypid FROM pg_proc f JOIN pg_type t ON t.oid = prorettype
      JOIN pg_attribute ON attrelid = typrelid
  ), described AS (
    SELECT m.oid, place, coalesce(mode, 'i') = 'i' AS is_given, json_build_object('name', name, 'type', typname) AS member
      FROM members m JOIN pg_type t ON t.oid = type
  )
  SELECT proname AS name, proretset AS "isSet", pronargdefaults AS defaults, (SELECT typname FROM pg_type WHERE oid = prorettype) AS result,
         ARRAY(SELECT member FROM described d WHERE d.oid = f.oid AND is_given ORDER BY place) AS parameters,
         ARRAY(SELECT member FROM described d WHERE d.oid = f.oid AND NOT is_given ORDER BY place) AS columns
    FROM pg_proc f
   WHERE pronamespace = $1::regnamespace AND proconfig::text LIKE '%search_path%' AND prorettype <> 'trigger'::regtype
     AND NOT (prorettype || proargtypes::oid[]) && ARRAY(SELECT reltype FROM pg_class WHERE relkind IN ('r', 'p'))
   ORDER BY proname`;

const ENUMS = `
  SELECT typname AS name, array_agg(enumlabel::text ORDER BY enumsortorder) AS labels FROM pg_type t JOIN pg_enum ON enumtypid = t.oid
   WHERE typnamespace = $1::regnamespace GROUP BY typname ORDER BY typname`;

export async function signatures(db, schema) {
  const [functions, enums] = [await db.query(ENTRY_POINTS, [schema]), await db.query(ENUMS, [schema])];
  const used = new Set();

  function typeOf(type, side) {
    if (TYPES[type]) return TYPES[type].at(side);
    if (type.startsWith("_")) return `${typeOf(type.slice(1), side)}[]`;
    used.add(type);
    return pascalCase(type);
  }

  function signatureOf({ name, parameters, defaults, columns, result }) {
    const takes = parameters.map(({ name, type }, index) => {
      const key = camelCase(name.replace(/^p_/, ""));
      return index < parameters.length - defaults ? `${key}: ${typeOf(type, 0)}` : `${key}?: ${typeOf(type, 0)} | null`;
    });
    const row = columns.map(({ name, type }) => `${camelCase(name)}: ${typeOf(type, -1)}`);
    return [
      `  ${name}: {`,
      `    takes: ${takes.length ? `{ ${takes.join("; ")} }` : "Record<string, never>"};`,
      `    gives: ${row.length ? `{ ${row.join("; ")} }` : typeOf(result, -1)};`,
      "  };",
    ];
  }

  const listed = (wanted) => functions.filter(({ isSet }) => isSet === wanted).flatMap(signatureOf);
  return [
    "// Written by `npm run generate`, from the database. SQL does not say which results can be null.",
    "",
    ...["export interface SqlFunctions {", ...listed(false), "}", ""],
    ...["export interface SqlSetFunctions {", ...listed(true), "}", ""],
    ...enums
      .filter(({ name }) => used.has(name))
      .map(
        ({ name, labels }) => `export type ${pascalCase(name)} = ${labels.map((label) => `"${label}"`).join(" | ")};`,
      ),
    "",
  ].join("\n");
}
