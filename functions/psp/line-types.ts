import { simplify } from "../contract/names.ts";
import { rememberingLast } from "../platform/cache.ts";
import type { LineKind, LineType } from "./report.ts";

type Vocabulary = Partial<Record<LineKind, string[]>>;

/** Turns a PSP's names for its rows into ours. A name that we have never seen is kept, as UNRECOGNISED. */
export function lineTypes(plain: Vocabulary, reversals: Vocabulary = {}): (pspType: string) => LineType {
  const types = new Map<string, LineType>();
  for (const vocabulary of [plain, reversals]) {
    for (const [kind, names] of Object.entries(vocabulary) as [LineKind, string[]][]) {
      for (const name of names) types.set(simplify(name), { kind, isReversal: vocabulary === reversals });
    }
  }
  return rememberingLast((pspType) => types.get(simplify(pspType)) ?? { kind: "UNRECOGNISED", isReversal: false });
}
