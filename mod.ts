/**
 * Defines games: a schema that both sides share, and the rules that run where the game is hosted.
 *
 * @module
 */
export { t } from "./wire/fields.ts";
export type { Field, Quat, Vec3 } from "./wire/fields.ts";
export { defineSchema, shape } from "./wire/schema.ts";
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
} from "./wire/schema_types.ts";
export type { Json, JsonObject } from "./wire/json.ts";
export { exact } from "./wire/exact.ts";
export { defineGame } from "./arena/game.ts";
export type { Game } from "./arena/game.ts";
export type {
  Audience,
  BotView,
  Entities,
  GameDefinition,
  Player,
  ReadonlyWorld,
  Sight,
  World,
} from "./arena/game_types.ts";
export type { SavedEntity, SavedTimer, SavedWorld } from "./arena/migration.ts";
export { seededRandom } from "./arena/random.ts";
