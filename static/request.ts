import { serverUrl } from "./dom.ts";

/** The server said no. */
export class Refused extends Error {
  constructor(readonly code: string | undefined, message: string) {
    super(message);
  }
}

/** Calls the page's server, and rejects in words that a visitor can be shown. The token is never put in a URL. */
export async function request(
  path: string,
  { token, body, timeoutMs = 10_000 }: { token?: string; body?: object; timeoutMs?: number } = {},
): Promise<Response> {
  const response = await fetch(new URL(`.${path}`, serverUrl()), {
    ...body && { method: "POST", body: JSON.stringify(body) },
    headers: token ? { authorization: `Bearer ${token}` } : {},
    signal: AbortSignal.timeout(timeoutMs),
  }).catch((cause) => {
    throw new Error("The server is not answering", { cause });
  });
  if (response.ok) return response;
  const { code, message } = await response.json().catch(() => ({}));
  throw new Refused(code, message ?? `The server is not available (status ${response.status})`);
}
