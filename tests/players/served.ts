/** The market as a game module for the command line. A second one is in served_table.ts. */
import { market } from "./market.ts";

export { authenticate } from "./market.ts";
export default market("town", 20, { rollbackMs: 100 });
