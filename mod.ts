/**
 * Defines games: a schema that both sides share, and the rules that run where the game is hosted.
 *
 * @module
 */
export { t } from "./wire/schema/fields.ts";
export type { Field, Point, Quat, Vec3 } from "./wire/schema/fields.ts";
export type { Grid, GridArea, GridBox, ReadonlyGrid } from "./wire/schema/grid_types.ts";
export { defineProfile, defineSchema, shape } from "./wire/schema/schema.ts";
export type { Profile } from "./wire/schema/profile.ts";
export type {
  DataOf,
  Entity,
  GameEvent,
  Input,
  Kind,
  Level,
  Options,
  OwnedEntity,
  Schema,
  SeenEntity,
  View,
} from "./wire/schema/schema_types.ts";
export { withSharedPrediction } from "./client/prediction/with_shared_prediction.ts";
export type { SharedWorld } from "./wire/simulation/shared_types.ts";
export type { Json, JsonObject } from "./wire/json.ts";
export { exact } from "./wire/exact_math.ts";
export { defineGame } from "./arena/game/game.ts";
export type { Game } from "./arena/game/game.ts";
export type {
  Audience,
  BotView,
  Entities,
  GameDefinition,
  Player,
  ReadonlyWorld,
  Sight,
  World,
} from "./arena/game/game_types.ts";
export type {
  Arrival,
  Destination,
  QueueDefinition,
  TransferFailure,
} from "./arena/game/travel_types.ts";
export type { SavedEntity, SavedTimer, SavedWorld } from "./arena/save/migration.ts";
export { seededRandom } from "./arena/sim/random.ts";
