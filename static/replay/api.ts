import type { RecordingListing } from "../../wire/protocol/api_types.ts";
import { saveFile } from "../dom.ts";
import { request } from "../request.ts";

const TOKEN_KEY = "tickwire:admin-token";
const TIMEOUT_MS = 60_000;

/** The admin token, if the operator has given it in this tab. */
export function adminToken(): string | undefined {
  try {
    return sessionStorage.getItem(TOKEN_KEY) || undefined;
  } catch {
    return undefined; // The browser is set to forbid storage.
  }
}

/** Keeps the admin token until the tab is closed. An empty one forgets it. */
export function keepAdminToken(token: string): void {
  sessionStorage.setItem(TOKEN_KEY, token);
}

function get(path: string, token: string | undefined): Promise<Response> {
  return request(path, { token, timeoutMs: TIMEOUT_MS });
}

/** The published recordings, or with the admin token, all of them. */
export async function fetchRecordings(token?: string): Promise<readonly RecordingListing[]> {
  return (await (await get("/api/recordings", token)).json()).recordings;
}

/** Saves a recording's file. A plain link could not carry the token, which stays out of URLs. */
export async function download(game: string, id: string): Promise<void> {
  const response = await get(`/api/recordings/${encodeURIComponent(id)}`, adminToken());
  saveFile(`${game}-${id}.twrec`, await response.blob());
}
