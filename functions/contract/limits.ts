const KIB = 1024;

export const limits = {
  amount: 999_999_999_999,
  requestBytes: 64 * KIB,
  bulkBytes: 1024 * KIB,
  bulkItems: 1_000,
  webhookBytes: 1024 * KIB,
  metadataBytes: 8 * KIB,
  textLength: 255,
  urlLength: 1_024,
  /** Of a text in a PSP's action for the customer. */
  actionLength: 200_000,
  noteLength: 2_000,
  pageSize: 200,
  accountsOfMerchant: 10,
  endpointsOfMerchant: 20,
  rulesOfMerchant: 100,
  valuesInList: 5_000,
  /** Of all a merchant's rules, as JSON. */
  ruleBytes: 256 * KIB,
  windowMinutes: 7 * 24 * 60,
  /** A count looks at no more of a key's latest tries. */
  countedTries: 200,
  deliveriesInResend: 10_000,
  breaksInAction: 200_000,
  /** How far a caller's clock may be ahead of ours. It covers a local time that was sent as UTC. */
  clockAheadHours: 24,
  /** What S3 takes in a single PUT. It holds for an unpacked gzip file too. */
  fileBytes: 5 * KIB ** 3,
  fileRows: 50_000_000,
  /** Of a file's amounts in one currency, without their signs. Every sum over a file is then exact in a number. */
  fileSum: 999_999_999_999_999,
  rowBytes: 64 * KIB,
  batchesInFile: 10_000,
  rowsAboveHeader: 50,
  workbookBytes: 256 * KIB ** 2,
  unpackedWorkbookBytes: 2 * KIB ** 3,
  /** The part with the texts that cells share, unpacked. It is held in memory. */
  workbookTextBytes: 128 * KIB ** 2,
  workbookSheets: 50,
  workbookColumns: 1_000,
  /** As JSON with no spacing. */
  layoutBytes: 32 * KIB,
  /** Of any list in a layout. */
  layoutList: 200,
  /** Each page counts. */
  statementsInFile: 100_000,
  entriesInFile: 10_000_000,
  /** The details of a batch entry, and the entries of an MT940 page that has no booking dates. They are held in memory. */
  heldEntries: 50_000,
  /** A pack's journal goes on in another file after the day that takes it past this. */
  journalRows: 5_000_000,
  /** A longer narrative is cut. */
  narrativeLength: 2_000,
} as const;
