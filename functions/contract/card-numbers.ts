// The ways of writing one. Each is looked for at every place, as an expiry date or a code may stand beside it.
const SPELLINGS = ["{14,19}", "{4}_{6}_{4,5}", "{4}_{4}_{4}_{4}", "{4}_{4}_{4}_{4}_{3}"].map((groups) => {
  const digits = groups.replaceAll("{", "\\d{").replaceAll("_", "[ .-]");
  return new RegExp(`(?<![A-Za-z\\d])(?=(${digits})(?![A-Za-z\\d]))`, "g");
});
// The first digits and the lengths that the card schemes use.
const SCHEMES = /^(?:[2-6]\d{15}|3[47]\d{13}|3[0689]\d{12}|[3-6]\d{18})$/;
// What Adyen's test platform takes in place of an encrypted number.
const TEST_STAND_IN = /^test_\d+$/;

/** Whether any text in the value, a name included, has a number with a scheme's prefix, length and check digit. */
export function holdsCardNumber(value: unknown): boolean {
  if (typeof value === "object" && value !== null) {
    return Object.entries(value).some(
      ([name, member]) =>
        !(name === "encryptedCardNumber" && TEST_STAND_IN.test(member)) && holdsCardNumber(`${name} ${member}`),
    );
  }
  if (!/\d{4}/.test(String(value))) return false;
  const numbers = SPELLINGS.flatMap((spelling) => [...String(value).matchAll(spelling)]);
  return numbers
    .map(([, run = ""]) => run.replace(/\D/g, ""))
    .some((digits) => SCHEMES.test(digits) && hasCheckDigit(digits));
}

function hasCheckDigit(digits: string): boolean {
  const terms = [...digits].reverse().map((digit, place) => Number(digit) * (1 + (place % 2)));
  return terms.reduce((sum, term) => sum + (term > 9 ? term - 9 : term), 0) % 10 === 0;
}
