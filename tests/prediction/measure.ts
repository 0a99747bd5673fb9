/** The figures of docs/prediction.md, for scrums of four over ten seeds. */
import { quantile } from "../../bench/report/statistics.ts";
import football from "../../games/football/game.ts";
import { rink } from "./rink.ts";
import { drive, run, scrum } from "./scrum.ts";

for (const [game, kind, steer] of [[rink(), "skater", run], [football, "car", drive]]) {
  const runs = Array.from({ length: 10 }, (_, at) => scrum(game, kind, 4, steer, { seed: at + 1 }));
  const worst = (figure: "ownP95" | "ownWorst" | "othersP95") =>
    `${figure} ${Math.max(...runs.map((it) => it[figure])).toFixed(2)} m`;
  const bytes = quantile(runs.map((it) => it.bytesPerSecond), 0.5).toFixed(0);
  console.log(
    `${game.schema.name}: ${worst("ownP95")}, ${worst("ownWorst")}, ${
      worst("othersP95")
    }, ${bytes} bytes/s`,
  );
}
