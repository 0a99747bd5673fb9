import { market } from "./market.ts";

export { authenticate } from "./market.ts";
export default market("table", 0);
