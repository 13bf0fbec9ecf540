import { readFileSync } from "node:fs";

const adyenCard = (number, changes) => ({
  type: "scheme",
  encryptedCardNumber: `test_${number}`,
  encryptedExpiryMonth: "test_03",
  encryptedExpiryYear: "test_2030",
  encryptedSecurityCode: "test_737",
  ...changes,
});

export const SIMULATED_CARDS = {
  good: "tok_visa",
  declined: "tok_chargeDeclined",
  challenged: "tok_threeDSecure2Required",
};

/** For each provider: how to tell its test mode, and its own test cards. */
const REAL = {
  stripe: {
    isTestMode: ({ apiKey }) => /^[sr]k_test_/.test(apiKey),
    cards: { good: "pm_card_visa", declined: "pm_card_chargeDeclined", challenged: "pm_card_threeDSecure2Required" },
  },
  adyen: {
    isTestMode: ({ apiUrl }) => new URL(apiUrl).origin === "https://checkout-test.adyen.com",
    cards: {
      good: adyenCard("4111111111111111"),
      declined: adyenCard("4111111111111111", { holderName: "DECLINED" }),
      challenged: adyenCard("4212345678901237"),
    },
  },
};

/** The accounts in a file that has the form of the PSP secret. Throws unless all are in test mode. */
export function realTargets(file) {
  return Object.entries(JSON.parse(readFileSync(file, "utf8"))).map(([name, credentials]) => {
    const { isTestMode, cards } = REAL[credentials.provider];
    if (!isTestMode(credentials)) throw new Error(`${name} is not in test mode. The suite would move real money.`);
    return { name, credentials, cards };
  });
}
