const KIB = 1024;

export const limits = {
  amount: 999_999_999_999,
  requestBytes: 64 * KIB,
  bulkBytes: 1024 * KIB,
  bulkItems: 1_000,
  webhookBytes: 1024 * KIB,
  metadataBytes: 8 * KIB,
  textLength: 255,
  noteLength: 2_000,
  pageSize: 200,
  /** What S3 takes in a single PUT. */
  fileBytes: 5 * KIB ** 3,
  rowBytes: 64 * KIB,
  batchesInFile: 10_000,
  rowsAboveHeader: 50,
} as const;
