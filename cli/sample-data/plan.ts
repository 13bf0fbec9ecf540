import { hash } from "node:crypto";
import type { LocalMerchant } from "../../infra/local/home.ts";

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;

/** The first days lie in an earlier month, in which nothing goes wrong. */
const EARLIER_DAYS = 3;
const SALES_BY_DAY = [18, 21, 16, 44, 52, 47, 61, 70, 56, 58];
/** Each hour's share of a day's sales. */
const BUSYNESS = [2, 2, 1, 1, 1, 2, 3, 4, 6, 7, 7, 8, 9, 8, 7, 7, 8, 9, 10, 10, 9, 7, 5, 3];
const HOURS = BUSYNESS.flatMap((share, hour) => Array<number>(share).fill(hour));

/** By merchant: its orders' prefix, and currencies with a typical price. */
const SHOPS: [prefix: string, prices: [currency: string, typical: number][]][] = [
  [
    "WEB",
    [
      ["EUR", 7_000],
      ["EUR", 9_000],
      ["GBP", 6_000],
    ],
  ],
  [
    "APP",
    [
      ["USD", 4_500],
      ["USD", 6_000],
      ["JPY", 8_000],
    ],
  ],
  [
    "TRIP",
    [
      ["EUR", 21_000],
      ["EUR", 16_000],
      ["KWD", 42_000],
    ],
  ],
];

const EVERY_DAY = [
  "declined",
  "declined",
  "declined",
  "no funds",
  "refunded",
  "part refunded",
  "held",
  "held",
  "released",
] as const;
const MISHAPS = [
  ["line missing", "line differs"],
  ["disputed", "line differs"],
  ["order unpaid", "line repeated"],
  ["disputed", "line differs"],
  ["disputed"],
  ["order cancelled"],
  [],
] as const;

export type Fate = "paid" | (typeof EVERY_DAY)[number] | (typeof MISHAPS)[number][number];

export interface Sale {
  merchant: LocalMerchant;
  orderId: string;
  amount: number;
  currency: string;
  at: number;
  fate: Fate;
}

/** The week up to `end`, after some days of the last month that ended before it. */
export function midnightsUntil(end: number): number[] {
  const weekStart = new Date(end - (end % DAY_MS) - 6 * DAY_MS);
  return SALES_BY_DAY.map((_, day) =>
    day < EARLIER_DAYS
      ? Date.UTC(weekStart.getUTCFullYear(), weekStart.getUTCMonth() - 1, 22 + day)
      : weekStart.getTime() + (day - EARLIER_DAYS) * DAY_MS,
  );
}

/** From 0 to 1, and the same in every run. */
export function chance(...of: (string | number)[]): number {
  return Number.parseInt(hash("sha256", of.join()).slice(0, 8), 16) / 2 ** 32;
}

function pick<Item>(items: readonly Item[], ...of: (string | number)[]): Item {
  return items[Math.floor(chance(...of) * items.length)] as Item;
}

export function timeOfDay(...of: (string | number)[]): number {
  return Math.floor((pick(HOURS, "hour", ...of) + 0.9 * chance("minute", ...of)) * HOUR_MS);
}

export function salesOf(day: number, midnight: number, merchants: LocalMerchant[]): Sale[] {
  const fates: Fate[] = [
    ...(MISHAPS[day - EARLIER_DAYS] ?? []),
    ...EVERY_DAY.filter((_, place) => chance(day, place) < 0.85),
  ];
  return Array.from({ length: SALES_BY_DAY[day] ?? 0 }, (_, number) => {
    const shop = (day + number) % SHOPS.length;
    const [prefix, prices] = SHOPS[shop] as (typeof SHOPS)[number];
    const [currency, typical] = pick(prices, "currency", day, number);
    const fate = fates[number] ?? "paid";
    return {
      merchant: merchants[shop] as LocalMerchant,
      orderId: `${prefix}-${48_100 + 100 * day + number}`,
      amount:
        Math.ceil((typical * (0.3 + 1.6 * chance("price", day, number))) / 100) * 100 - (currency === "JPY" ? 0 : 10),
      currency,
      at: midnight + timeOfDay(day, number),
      fate,
    };
  });
}
