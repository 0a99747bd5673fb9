import { RECORDING_EXTENSION } from "../../arena/replay/file.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import { type Admin, bearerOf } from "../http/admin_token.ts";
import type { Route } from "../http/router.ts";
import { json } from "../net/responses.ts";
import { type RecordingRepository, REPLAY_LIMITS } from "./repository.ts";

/** Listing and downloading recordings. */
export function recordingRoutes(repository: RecordingRepository, admin: Admin): Route[] {
  // Counted apart, so that visitors cannot keep the operator from a file.
  const downloads = { visitors: 0, operator: 0 };
  const addresses = new Set<string | null>();
  return [
    {
      method: "GET",
      path: "/api/recordings",
      async answer({ request }) {
        const game = new URL(request.url).searchParams.get("game") ?? undefined;
        const isAdmin = admin.recognises(bearerOf(request));
        return json({ recordings: await repository.list(isAdmin, REPLAY_LIMITS.listed, game) });
      },
    },
    {
      method: "GET",
      path: "/api/recordings/:id",
      async answer({ request, params, peer }) {
        const isAdmin = admin.recognises(bearerOf(request));
        const who = isAdmin ? "operator" : "visitors";
        if (downloads[who] >= REPLAY_LIMITS.downloads) {
          const message = `The server makes ${REPLAY_LIMITS.downloads} recordings' files at a time`;
          throw new Refusal("rate_limited", message);
        }
        const address = isAdmin ? null : peer.network;
        if (address !== null && addresses.has(address)) {
          throw new Refusal(
            "rate_limited",
            "An address may have one recording's file made at a time",
          );
        }
        addresses.add(address);
        downloads[who]++;
        try {
          const opened = await repository.open(params.id!, isAdmin);
          const { bytes } = await repository.file(opened, isAdmin);
          const name = `${opened.room.game}-${params.id}${RECORDING_EXTENSION}`;
          return new Response(bytes, {
            headers: {
              "content-type": "application/octet-stream",
              "content-disposition": `attachment; filename="${name}"`,
              "cache-control": "no-store",
            },
          });
        } finally {
          downloads[who]--;
          addresses.delete(address);
        }
      },
    },
  ];
}
