"""A shop that sells one subscription through Cuadre. It needs Python 3.9 or later, and nothing else."""

import argparse
import base64
import hashlib
import hmac
import html
import json
import os
import sqlite3
import time
import uuid
from contextlib import closing
from datetime import date, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Mapping, Optional
from urllib.error import HTTPError
from urllib.parse import parse_qsl, urlsplit
from urllib.request import Request, urlopen

Json = dict[str, Any]

PRICE = {"amount": 1200, "currency": "EUR"}
LONGEST_BODY = 256 * 1024
TOLERANCE_SECONDS = 300
TEST_CARDS = {"tok_visa": "A good card", "tok_threeDSecure2Required": "3-D Secure", "tok_chargeDeclined": "Declined"}

SCHEMA = """
CREATE TABLE IF NOT EXISTS attempts (id TEXT PRIMARY KEY, payment_id TEXT);
CREATE TABLE IF NOT EXISTS payments (id TEXT PRIMARY KEY, customer TEXT, status TEXT, method_id TEXT, sequence INTEGER);
CREATE TABLE IF NOT EXISTS endpoints (url TEXT PRIMARY KEY, secret TEXT NOT NULL);
"""


def database() -> sqlite3.Connection:
    return sqlite3.connect(os.environ.get("SHOP_DATABASE", "shop.db"), isolation_level=None)


def sql(statement: str, *values: Any) -> list[tuple[Any, ...]]:
    with closing(database()) as connection:
        return connection.execute(statement, values).fetchall()


def cuadre(path: str, body: Optional[Json] = None, key: str = "") -> Json:
    """Returns the answer or the refusal. What may yet pass is tried again, under the same key."""
    request = Request(f"{os.environ['CUADRE_URL']}/v1{path}", body and json.dumps(body).encode())
    request.add_header("Authorization", f"Bearer {os.environ['CUADRE_API_KEY']}")
    request.add_header("Content-Type", "application/json")
    if key:
        request.add_header("Idempotency-Key", key)

    for tried in range(4):
        try:
            with urlopen(request, timeout=20) as answer:
                return json.load(answer)
        except HTTPError as error:
            if error.code < 500 and error.code not in (408, 429):
                problem = json.load(error)
                if problem.get("code") != "request_in_progress":
                    return problem
        except OSError:
            pass
        time.sleep(0.25 * 2**tried)
    raise ConnectionError(f"{path} got no answer, and may have taken effect")


def key_of(*parts: str) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def pay(attempt: str, customer: str, month: date, **how: Any) -> Json:
    """A customer's month is one order, which Cuadre charges once however many attempts there are."""
    order = {"orderId": f"{customer}/{month:%Y-%m}", "customerId": customer, "recurring": "subscription", **PRICE}
    answer = cuadre("/payments", {**order, **how}, key=attempt)
    sql("INSERT OR REPLACE INTO attempts VALUES (?, ?)", attempt, answer.get("id") or answer.get("paymentId"))
    return answer


def is_signed(secret: str, headers: Mapping[str, str], body: bytes) -> bool:
    event_id, timestamp = headers.get("webhook-id", ""), headers.get("webhook-timestamp", "")
    if not timestamp.isdecimal() or abs(time.time() - int(timestamp)) > TOLERANCE_SECONDS:
        return False
    key = base64.b64decode(secret.removeprefix("whsec_"))
    digest = hmac.digest(key, f"{event_id}.{timestamp}.".encode() + body, hashlib.sha256)
    expected = b"v1," + base64.b64encode(digest)
    return any(hmac.compare_digest(expected, given.encode()) for given in headers.get("webhook-signature", "").split())


def apply(event: Json) -> None:
    """Events repeat and come in any order. Each has the whole payment, so the highest sequence wins."""
    payment, sequence = event["payment"], event["sequence"]
    method_id = (payment.get("paymentMethod") or {}).get("id")
    sql(
        "INSERT INTO payments VALUES (?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE"
        " SET (status, method_id, sequence) = (excluded.status, excluded.method_id, excluded.sequence)"
        " WHERE sequence < excluded.sequence",
        *(payment["id"], payment.get("customerId"), payment["status"], method_id, sequence),
    )


class Shop(BaseHTTPRequestHandler):
    url: str
    secret: str

    def do_GET(self) -> None:
        address = urlsplit(self.path)
        page, _, attempt = address.path[1:].partition("/")
        if not page:
            return self.show_checkout()
        found = sql("SELECT payment_id, status FROM attempts a LEFT JOIN payments p ON p.id = payment_id WHERE a.id = ?", attempt)
        if not found:
            return self.send_error(404)

        [(payment_id, status)] = found
        if page == "return":
            cuadre(f"/payments/{payment_id}/details", {"details": dict(parse_qsl(address.query))}, key_of(self.path))
            return self.redirect(f"/attempts/{attempt}")
        status = status or ("PROCESSING" if payment_id else "REFUSED")
        self.show(f'<meta http-equiv="refresh" content="2"><p>Your payment is {status}.</p>')

    def do_POST(self) -> None:
        length = int(self.headers.get("Content-Length", 0))
        if not 0 <= length <= LONGEST_BODY:
            return self.send_error(413)
        body = self.rfile.read(length)
        if self.path == "/checkout":
            return self.check_out(dict(parse_qsl(body.decode())))
        if not is_signed(self.secret, self.headers, body):
            return self.send_error(401)
        apply(json.loads(body))
        self.show("")

    def show_checkout(self) -> None:
        # A real page shows this account's own component here, which gives the source.
        account = cuadre(f"/psp-accounts?currency={PRICE['currency']}")["data"][0]["name"]
        cards = "".join(f'<option value="{token}">{title}</option>' for token, title in TEST_CARDS.items())
        self.show(
            f'<form method="post" action="/checkout"><input type="hidden" name="visit" value="{uuid.uuid4()}">'
            f'<input type="hidden" name="account" value="{html.escape(account)}">'
            '<label>Customer <input name="customer" required></label> '
            f'<label>Card <select name="source">{cards}</select></label> <button>Subscribe</button></form>'
        )

    def check_out(self, form: dict[str, str]) -> None:
        # A double click is one attempt. Another card is a new one.
        attempt = key_of(*form.values())
        how = {"source": form["source"], "pspAccount": form["account"], "returnUrl": f"{self.url}/return/{attempt}"}
        payment = pay(attempt, form["customer"], date.today(), save=True, **how)
        self.redirect((payment.get("nextAction") or {}).get("url") or f"/attempts/{attempt}")

    def show(self, content: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(f"<!doctype html><title>Shop</title>{content}".encode())

    def redirect(self, location: str) -> None:
        self.send_response(303)
        self.send_header("Location", location)
        self.end_headers()

    def log_message(self, *_: Any) -> None:
        """A return address holds the result of an authentication."""


def serve(port: int) -> None:
    server = ThreadingHTTPServer(("127.0.0.1", port), Shop)
    Shop.url = f"http://127.0.0.1:{server.server_port}"
    hook = f"{Shop.url}/webhooks"
    if not sql("SELECT 1 FROM endpoints WHERE url = ?", hook):
        endpoint = cuadre("/webhook-endpoints", {"url": hook}, key=hook)
        if "secret" not in endpoint:
            raise SystemExit(endpoint["detail"])
        sql("INSERT INTO endpoints VALUES (?, ?)", hook, endpoint["secret"])
    [(Shop.secret,)] = sql("SELECT secret FROM endpoints WHERE url = ?", hook)
    print(Shop.url, flush=True)
    server.serve_forever()


def renew(month: date) -> None:
    """Run it daily. A card that is declined is tried again the next day."""
    latest = "SELECT customer, method_id, max(id) FROM payments WHERE status = 'CAPTURED' AND method_id IS NOT NULL GROUP BY 1"
    for customer, method_id, _ in sql(latest):
        try:
            answer = pay(key_of(method_id, f"{month:%Y-%m}", f"{date.today()}"), customer, month, source=method_id, offSession=True)
            print(customer, answer.get("declineCode") or answer.get("code") or answer["status"])
        except ConnectionError:
            print(customer, "got no answer; run this again")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=["serve", "renew"])
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument("--month", type=lambda text: datetime.strptime(text, "%Y-%m"), default=date.today())
    options = parser.parse_args()
    if not {"CUADRE_URL", "CUADRE_API_KEY"} <= os.environ.keys():
        parser.error("set CUADRE_URL and CUADRE_API_KEY")

    with closing(database()) as connection:
        connection.executescript(SCHEMA)
    if options.command == "serve":
        serve(options.port)
    else:
        renew(options.month)
