import { openNats } from "../../../server/store/nats/open_nats.ts";
import { createLogger } from "../../../server/base/log.ts";
import { checkStore } from "../../store/contract.ts";
import { startNats, startNatsCluster } from "../../support/nats.ts";
import { testWith } from "../../support/needs.ts";
import { directoryContract } from "../directory_contract.ts";

const log = createLogger({ logLevel: "error" });

for (const [what, start] of [["one server", startNats], ["three", startNatsCluster]] as const) {
  testWith("nats-server", `JetStream on ${what} keeps both contracts`, async (t) => {
    await using nats = await start();
    let count = 0;
    await checkStore(t, async () => {
      const { store, directory } = await openNats({ servers: nats.url, name: `s${count++}` }, log);
      await directory.close();
      return store.store;
    });
    await directoryContract(t, {
      async connect() {
        const { store, directory } = await openNats(nats.url, log);
        await store.close();
        return directory;
      },
      dispose: () => Promise.resolve(),
    });
  });
}
