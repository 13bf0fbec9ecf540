import { hash } from "node:crypto";
import { KNOWN_PAYERS } from "../../psp/payers.ts";

/** What is kept of a narrative. The words themselves are mostly other people's business. */
export interface Traces {
  /** The PSPs that it names. */
  payers: string[];
  /** It has a reference of the form that a PSP gives its payouts. */
  namesPayout: boolean;
  /** Hashes of what could be a reference, as clue_of() in SQL makes them. */
  clues: number[];
}

const SHORTEST_CLUE = 5;
const MOST_CLUES = 100;
// A bank may run two words together, but other letters make another name.
const END_OF_NAME = "(?=$|[^A-Z]|PAYMENT|PAYOUT|TECHNOLOGY|TRANSFER|EUROPE|DES:|(?:NV|INC|LTD)\\b)";

/** `payers` are looked for besides the PSPs that Cuadre knows. */
export function traceReader(payers: string[]): (narrative: string) => Traces {
  const names = [...new Set([...payers, ...Object.keys(KNOWN_PAYERS)])].map((payer) => ({
    payer,
    name: new RegExp(`(?<![A-Z])${payer.toUpperCase().replace(/[^\p{L}\p{N}]+/gu, ".?")}${END_OF_NAME}`),
    reference: KNOWN_PAYERS[payer],
  }));

  return (narrative) => {
    const text = narrative.toUpperCase();
    const referencesOf = ({ reference }: (typeof names)[number]): string[] =>
      (reference && text.match(reference)) || [];
    const references = names.flatMap(referencesOf);
    return {
      payers: names.filter((known) => known.name.test(text) || referencesOf(known).length).map(({ payer }) => payer),
      namesPayout: references.length > 0,
      clues: cluesIn([...references, ...text.split(/[^A-Z\d_.-]+/)]),
    };
  };
}

/** Banks drop marks, and break a word in two. */
function cluesIn(words: string[]): number[] {
  const squeezed = words.map((word) => word.replace(/[_.-]/g, ""));
  const pairs = squeezed.map((word, place) => word + (squeezed[place + 1] ?? ""));
  const clues = [...new Set([...squeezed, ...pairs])].filter((word) => word.length >= SHORTEST_CLUE && /\d/.test(word));
  return clues.slice(0, MOST_CLUES).map((clue) => Number.parseInt(hash("md5", clue).slice(0, 13), 16));
}
