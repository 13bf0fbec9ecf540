import { Failure, post } from "../api.ts";

/** Puts the file in the bucket, and yields its version. Not with fetch, which tells no progress. */
export async function sendFile(
  target: { pspAccount?: string; bankAccount?: string; replaces?: string },
  file: File,
  onProgress: (share: number) => void,
  cancelled: AbortSignal,
): Promise<string> {
  const { uploadUrl } = await post<{ uploadUrl: string }>("/uploads", { ...target, fileName: file.name });
  const request = new XMLHttpRequest();
  await new Promise<unknown>((resolve) => {
    if (cancelled.aborted) return resolve(null);
    cancelled.onabort = () => request.abort();
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onloadend = resolve;
    request.open("PUT", uploadUrl);
    // A slice has no type, so the bucket's CORS rule need allow no header.
    request.send(file.slice());
  });

  if (cancelled.aborted)
    throw new Failure("The upload was cancelled. If the file had arrived by then, it shows in the list.");
  if (request.status !== 200) throw new Failure("The upload did not finish. It is safe to try again.");
  const version = request.getResponseHeader("x-amz-version-id");
  if (!version)
    throw new Failure("The file was sent, but the bucket did not name its version. Look for it in the list.");
  return version;
}
