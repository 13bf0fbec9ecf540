export const CHALLENGED = { source: "tok_threeDSecure2Required", returnUrl: "https://shop.example/back" };

/** Presses a button of the bank's page, and returns the answer that would send the customer back. */
export function press({ nextAction }, result) {
  return fetch(nextAction.url, { method: "POST", body: new URLSearchParams({ result }), redirect: "manual" });
}

export const detailsIn = (url) => ({ details: Object.fromEntries(new URL(url).searchParams) });

export const approve = async (payment) => detailsIn((await press(payment, "approve")).headers.get("location"));
