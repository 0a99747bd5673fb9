import { counter } from "./counter.ts";

export { onEvent } from "./event_file.ts";
export default counter(0);
