/** Letter case, spacing and punctuation never tell two names of a column or a row type apart. */
export function simplify(name: string): string {
  return name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{M}\p{N}]/gu, "");
}
