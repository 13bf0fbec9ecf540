import { close, statement } from "./close.ts";
import { coldStartVsMinimal } from "./cold-start.ts";
import { consoleLists } from "./console-lists.ts";
import { deliveries } from "./endpoints.ts";
import { fileShapes, fileVsReleased, withdrawal } from "./files.ts";
import { flashSale } from "./flash-sale.ts";
import { keptVsStored, lifeVsPayment, wholeSystem } from "./life.ts";
import { addedLatency, roundTrips, storedBytes } from "./one-payment.ts";
import { rowsRead } from "./plans.ts";
import { goodputAtPspLimit, recoveryAtPspLimit, refundsVsPayments } from "./psp-limits.ts";
import { commandVsCopy, reconcile } from "./reconcile.ts";
import { publishDelay, relayVsPayments } from "./relay.ts";
import { riskVsNone } from "./risk.ts";
import { apiVsBare, dbVsTextbook, fullVsEmpty, oneMerchantVsMany } from "./throughput.ts";

export const benchmarks = {
  ...{ flashSale, coldStartVsMinimal, dbVsTextbook, apiVsBare, oneMerchantVsMany, relayVsPayments },
  ...{ roundTrips, addedLatency, publishDelay, storedBytes, reconcile, fullVsEmpty, rowsRead, consoleLists },
  ...{ withdrawal, fileVsReleased, fileShapes, close, statement, deliveries, riskVsNone },
  ...{
    commandVsCopy,
    wholeSystem,
    keptVsStored,
    lifeVsPayment,
    goodputAtPspLimit,
    refundsVsPayments,
    recoveryAtPspLimit,
  },
};

const atLeast = (bound) => ({ text: `at least ${bound}`, holds: (value) => value >= bound });
const atMost = (bound) => ({ text: `at most ${bound.toLocaleString("en")}`, holds: (value) => value <= bound });

export const targets = {
  dbVsTextbook: atLeast(1),
  lifeVsPayment: atMost(1.7),
  goodputAtPspLimit: atLeast(0.8),
  refundsVsPayments: atLeast(0.3),
  keptVsStored: atMost(0.5),
  commandVsCopy: atMost(15),
  apiVsBare: atLeast(0.6),
  oneMerchantVsMany: atLeast(0.9),
  fullVsEmpty: atLeast(0.8),
  relayVsPayments: atLeast(2),
  deliveriesVsPayments: atLeast(1),
  reconcileVsCopy: atMost(10),
  reconcileTenfoldTime: atMost(12),
  reconcileTenfoldMemory: atMost(1.5),
  reconcilePeakMb: atMost(256),
  closeTenfoldTime: atMost(12),
  closePeakMb: atMost(256),
  statementTenfoldTime: atMost(15),
  withdrawalVsLoad: atMost(2),
  fileVsReleased: atMost(1.1),
  shapeTenfoldTime: atMost(15),
  coldStartVsMinimal: atMost(2.5),
  riskVsNone: atMost(1.1),
  roundTrips: atMost(2),
  bytesPerPayment: atMost(2_500),
  flashSaleRefusalMsP99: atMost(500),
  flashSaleMemoryGrowthMb: atMost(256),
  slowestListMs: atMost(1_000),
  mostRowsRead: atMost(100_000),
};
