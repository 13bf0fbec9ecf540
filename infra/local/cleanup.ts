/** Steps that undo a start-up, run last to first. */
export class Cleanup {
  private readonly steps: (() => unknown)[] = [];
  private running: Promise<void> | undefined;

  add(step: () => unknown): void {
    this.steps.push(step);
  }

  /** Runs every step even if one fails, and only once however often it is called. */
  run = (): Promise<void> => {
    this.running ??= (async () => {
      const failures: unknown[] = [];
      for (let step = this.steps.pop(); step; step = this.steps.pop()) {
        await Promise.resolve()
          .then(step)
          .catch((error) => failures.push(error));
      }
      if (failures.length) throw failures[0];
    })();
    return this.running;
  };
}
