import type { Balance } from "../../contract/resources.ts";
import { money } from "../format.ts";
import { useAnswer } from "../loading.ts";
import { Empty, Loaded } from "../parts/states.tsx";

const PREFIX = "psp:";

export function PspBalances() {
  const balances = useAnswer<{ data: Balance[] }>("/balances");
  return (
    <Loaded from={balances}>
      {({ data }) => {
        const held = data.filter(({ account, balance }) => account.startsWith(PREFIX) && balance !== 0);
        if (!held.length) return <Empty title="Nothing is held">All that was captured has been paid out.</Empty>;
        return (
          <ul class="lines">
            {held.map(({ account, currency, balance }) => (
              <li key={account + currency}>
                <span class="quiet">{account.slice(PREFIX.length)}</span>
                <b class="number">{money(balance, currency)}</b>
              </li>
            ))}
          </ul>
        );
      }}
    </Loaded>
  );
}
