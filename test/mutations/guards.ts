import { books } from "./guards/books.ts";
import { events } from "./guards/events.ts";
import { files } from "./guards/files.ts";
import { payments } from "./guards/payments.ts";
import { platform } from "./guards/platform.ts";
import { risk } from "./guards/risk.ts";

/** Each edit is a file, a text that stands in it once, and what replaces it. `tests` is the file that must notice. */
export const guards = [...payments, ...events, ...books, ...files, ...platform, ...risk];
