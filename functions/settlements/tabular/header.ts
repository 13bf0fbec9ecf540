import { simplify } from "../../contract/names.ts";
import { BadFile } from "./errors.ts";

/** A column, or several of which one is enough. */
export type Requirement = string | string[];

export class Header {
  private readonly names: string[];
  private readonly indexes = new Map<string, number>();

  constructor(readonly cells: string[]) {
    this.names = cells.map(simplify);
  }

  /** Not counting nameless columns at the end. */
  get width(): number {
    return this.names.findLastIndex(Boolean) + 1;
  }

  has(column: string): boolean {
    return this.indexOf(column) >= 0;
  }

  indexOf(column: string): number {
    let index = this.indexes.get(column);
    if (index === undefined) {
      index = this.names.indexOf(simplify(column));
      if (index !== this.names.lastIndexOf(simplify(column)))
        throw new BadFile(`The header has two ${column} columns.`);
      this.indexes.set(column, index);
    }
    return index;
  }

  lacks(requirements: Requirement[]): Requirement[] {
    return requirements.filter((columns) => ![columns].flat().some((name) => this.names.includes(simplify(name))));
  }
}

export function listed(requirements: Requirement[]): string {
  return requirements.map((columns) => [columns].flat().join(" or ")).join(", ");
}
