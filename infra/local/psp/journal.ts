import { appendFileSync, existsSync, readFileSync, truncateSync } from "node:fs";

type Change = [table: string, id: string, value: unknown];

export interface Table<Value> {
  get(id: string): Value | undefined;
  all(): Value[];
  set(id: string, value: Value): void;
  delete(id: string): void;
}

export type Tables = <Value>(name: string) => Table<Value>;

/** Tables that survive `kill -9`. The changes of one synchronous run of code are appended as one line, or not at all. */
export class Journal {
  private readonly tables = new Map<string, Map<string, unknown>>();
  private unwritten: Change[] = [];

  constructor(private readonly file: string) {
    if (!existsSync(file)) return;
    const bytes = readFileSync(file);
    const whole = bytes.subarray(0, bytes.lastIndexOf("\n") + 1);
    truncateSync(file, whole.length);
    for (const line of whole.toString().split("\n").slice(0, -1)) {
      for (const change of JSON.parse(line) as Change[]) this.apply(change);
    }
  }

  tablesOf(account: string): Tables {
    return (name) => this.table(`${account}/${name}`);
  }

  private table<Value>(name: string): Table<Value> {
    const rows = this.rowsOf(name) as Map<string, Value>;
    return {
      get: (id) => rows.get(id),
      all: () => [...rows.values()],
      set: (id, value) => this.write([name, id, value]),
      delete: (id) => this.write([name, id, null]),
    };
  }

  private write(change: Change): void {
    this.apply(change);
    if (this.unwritten.push(change) > 1) return;
    queueMicrotask(() => {
      appendFileSync(this.file, `${JSON.stringify(this.unwritten)}\n`, { mode: 0o600 });
      this.unwritten = [];
    });
  }

  private apply([name, id, value]: Change): void {
    if (value === null) this.rowsOf(name).delete(id);
    else this.rowsOf(name).set(id, value);
  }

  private rowsOf(name: string): Map<string, unknown> {
    const rows = this.tables.get(name) ?? new Map<string, unknown>();
    this.tables.set(name, rows);
    return rows;
  }
}
