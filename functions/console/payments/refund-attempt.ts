import { useEffect, useRef, useState } from "preact/hooks";
import type { Page, Refund } from "../../contract/resources.ts";
import { type Failure, post, refresh, withQuery } from "../api.ts";
import { money } from "../format.ts";
import { useAnswer } from "../loading.ts";
import { useOperator } from "../operator.ts";
import { toast } from "../parts/toasts.tsx";

export interface Wanted {
  amount: number;
  reason?: string;
}

/** `wanted` is gone once it is discarded. The key stays for the next refund, so that only one of the two can ever be made. */
interface Attempt {
  key: string;
  wanted?: Wanted;
}

export interface RefundAttempt {
  /** Sent, with no answer, and not known to have been made. */
  unanswered?: Wanted;
  /** Since it was last sent. */
  hasLooked: boolean;
  /** One that got no answer, and was found to have been made. No other can be asked for until that is acknowledged. */
  madeAfterAll?: Refund;
  /** The key of an attempt whose fate is not known, or else a new one. */
  nextKey(): string;
  send(wanted: Wanted, key: string): Promise<void>;
  discard(): void;
}

/** An attempt is stored from its sending until its fate is known, also across a reload. Finding that out sends nothing. */
export function useRefundAttempt({ id, currency }: { id: string; currency: string }): RefundAttempt {
  const name = `cuadre.refund.${useOperator().name}.${id}`;
  const read = (): Attempt | null => JSON.parse(sessionStorage.getItem(name) ?? "null");
  const [attempt, setAttempt] = useState(read);
  const path = `/payments/${id}/refunds`;
  const { value: found } = useAnswer<Page<Refund>>(
    attempt ? withQuery(path, { idempotencyKey: attempt.key }) : undefined,
  );
  const made = found?.data[0];
  const [madeAfterAll, setMadeAfterAll] = useState<Refund>();
  const lookups = useRef({ latest: found, outdated: found }).current;
  lookups.latest = found;

  function store(next: Attempt | null): void {
    if (next) sessionStorage.setItem(name, JSON.stringify(next));
    else sessionStorage.removeItem(name);
  }

  useEffect(() => {
    if (!made) return;
    store(null);
    setAttempt(null);
    setMadeAfterAll(made);
    refresh();
  }, [made?.refundId]);

  return {
    unanswered: made ? undefined : attempt?.wanted,
    hasLooked: found !== undefined && found !== lookups.outdated,
    madeAfterAll,

    nextKey: () => read()?.key ?? crypto.randomUUID(),

    async send(wanted, key) {
      const earlier = read();
      store({ key, wanted });
      try {
        await post(path, wanted, key);
        store(null);
        toast(`A refund of ${money(wanted.amount, currency)} is on its way.`);
      } catch (failure) {
        // A refusal says nothing of an earlier try, which may still be on its way.
        if ((failure as Failure).isRefusal) store(earlier && { key });
        throw failure;
      } finally {
        lookups.outdated = lookups.latest;
        setAttempt(read());
        refresh();
      }
    },

    discard() {
      setMadeAfterAll(undefined);
      store(attempt && { key: attempt.key });
      setAttempt(read());
    },
  };
}
