import { forSeeds } from "tickwire/testing";
import { Arena } from "../../arena/arena.ts";
import { Viewer } from "../../arena/replication/viewer.ts";
import { InputBuffer } from "../../arena/tick/input_buffer.ts";
import { InputRouter } from "../../arena/tick/input_router.ts";
import { assert, assertRejects } from "../support/assert.ts";
import { testWith } from "../support/needs.ts";
import type { Loose } from "../support/server.ts";
import { churn } from "./churn.ts";

testWith(
  "permissions",
  "through any churn of seats, each marker reaches its own person",
  async () => {
    const counts: Record<string, number> = {};
    await forSeeds(Number(Deno.env.get("SEEDS") ?? 150), (seed) => churn(seed, counts));
    for (
      const what of [
        "replace",
        "kick",
        "shove",
        "resume",
        "migration",
        "deployAfterCrash",
        "marker",
      ]
    ) {
      assert(counts[what] > 20, `Only ${counts[what]} of ${what}`);
    }
  },
);

const { reseat } = Arena.prototype;
const FAULTS: [what: string, Class: Loose, method: string, fault: Loose, report: string][] = [
  ["a viewer is known by seat", Viewer, "holderIn", function (this: Viewer, world: Loose) {
    return world.seat(this.player)?.player ?? null;
  }, "was sent <bot"],
  ["a kick is by seat", InputRouter, "dropKicked", function (this: InputRouter, { player }: Loose) {
    return this.buffers.delete(player);
  }, "After step"],
  ["recovery is by name", Arena, "reseat", function (this: Arena, people: Loose[]) {
    reseat.call(
      this,
      people.map((person) => {
        const held = this.worldState.seat(person.player)?.player;
        return held?.name === person.name
          ? { ...person, occupant: held!.occupant, data: held!.data }
          : person;
      }),
    );
  }, "Person"],
  ["leaving drops waiting actions", InputBuffer, "takeActions", () => [], "a last action was lost"],
];

for (const [what, { prototype }, method, fault, report] of FAULTS) {
  testWith("permissions", `the churn fails if ${what}`, async () => {
    const original = prototype[method];
    prototype[method] = fault;
    try {
      // The rarest of these first shows at seed 267.
      await assertRejects(() => forSeeds(1000, (seed) => churn(260 + seed)), Error, report);
    } finally {
      prototype[method] = original;
    }
  });
}
