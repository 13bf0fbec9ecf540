import { basename } from "node:path";
import { addAbortSignal, Readable } from "node:stream";
import { GetObjectCommand, PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { Upload } from "@aws-sdk/lib-storage";
import { getSignedUrl } from "@aws-sdk/s3-request-presigner";
import type { Config } from "../config.ts";
import { clientOptions } from "./client.ts";

export interface Bucket {
  read(key: string, version: string, signal: AbortSignal): Promise<{ body: Readable; uploadId: string | undefined }>;
  /** Returns the version. */
  write(key: string, bytes: AsyncIterable<Uint8Array>, signal?: AbortSignal): Promise<string>;
  /** The id is signed into the address, and S3 keeps it with the object. */
  uploadUrl(key: string, uploadId: string): Promise<string>;
  downloadUrl(key: string, version: string): Promise<string>;
}

const FOR_A_WHILE = { expiresIn: 900 };

export function settlementBucket(config: Config): Bucket {
  // By default the SDK would sign the checksum of an empty body into the upload URL.
  const client = new S3Client({ ...clientOptions(config), requestChecksumCalculation: "WHEN_REQUIRED" });
  const Bucket = config.granted("SETTLEMENT_BUCKET");

  return {
    async read(Key, VersionId, abortSignal) {
      const { Body, Metadata } = await client.send(new GetObjectCommand({ Bucket, Key, VersionId }), { abortSignal });
      // The call resolves on the headers, and a body can hang after them.
      return { body: addAbortSignal(abortSignal, Body as Readable), uploadId: Metadata?.upload };
    },

    /** A source that breaks off stores nothing. */
    async write(Key, bytes, signal) {
      const upload = new Upload({ client, params: { Bucket, Key, Body: Readable.from(bytes) } });
      signal?.throwIfAborted();
      signal?.addEventListener("abort", () => upload.abort());
      return (await upload.done()).VersionId ?? "null";
    },

    uploadUrl: (Key, upload) =>
      getSignedUrl(client, new PutObjectCommand({ Bucket, Key, Metadata: { upload } }), FOR_A_WHILE),

    /** As an attachment, since anyone's file could be a page. */
    downloadUrl(Key, VersionId) {
      const name = encodeURIComponent(basename(Key)).replace(
        /['()*]/g,
        (mark) => `%${mark.charCodeAt(0).toString(16)}`,
      );
      const ResponseContentDisposition = `attachment; filename*=UTF-8''${name}`;
      return getSignedUrl(
        client,
        new GetObjectCommand({ Bucket, Key, VersionId, ResponseContentDisposition }),
        FOR_A_WHILE,
      );
    },
  };
}
