/** How long an invocation has left. A Lambda context is one. */
export interface Budget {
  getRemainingTimeInMillis(): number;
}

export const NO_DEADLINE: Budget = { getRemainingTimeInMillis: () => Number.POSITIVE_INFINITY };

/** Settles as `work` does, unless the deadline (in epoch milliseconds) comes first. */
export async function beforeDeadline<Result>(deadline: number, work: Promise<Result>): Promise<Result> {
  let timer: NodeJS.Timeout | undefined;
  const expiry = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error("The deadline has passed")), Math.max(0, deadline - Date.now()));
  });
  try {
    return await Promise.race([work, expiry]);
  } finally {
    clearTimeout(timer);
  }
}
