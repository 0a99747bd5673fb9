import { counter, TICK_RATE } from "./counter.ts";

export { onEvent } from "./event_file.ts";
export default counter(TICK_RATE);
