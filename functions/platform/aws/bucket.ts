import { addAbortSignal, type Readable } from "node:stream";
import { GetObjectCommand, PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { getSignedUrl } from "@aws-sdk/s3-request-presigner";
import type { Config } from "../config.ts";
import { clientOptions } from "./client.ts";

export interface Bucket {
  read(key: string, version: string, signal: AbortSignal): Promise<Readable>;
  uploadUrl(key: string): Promise<string>;
}

export function settlementBucket(config: Config): Bucket {
  // By default the SDK would sign the checksum of an empty body into the upload URL.
  const client = new S3Client({ ...clientOptions(config), requestChecksumCalculation: "WHEN_REQUIRED" });
  const Bucket = config.granted("SETTLEMENT_BUCKET");

  return {
    async read(Key, VersionId, abortSignal) {
      const { Body } = await client.send(new GetObjectCommand({ Bucket, Key, VersionId }), { abortSignal });
      // The call resolves on the headers, and a body can hang after them.
      return addAbortSignal(abortSignal, Body as Readable);
    },
    uploadUrl: (Key) => getSignedUrl(client, new PutObjectCommand({ Bucket, Key }), { expiresIn: 900 }),
  };
}
