import type { Entity, World } from "tickwire";
import { trace } from "./geometry.ts";
import { startOf } from "./level.ts";
import {
  HEALTH_MAX,
  type Match,
  RELOAD_TICKS,
  RESPAWN_MS,
  type Skirmish,
  teamOf,
  TICK_RATE,
} from "./shared.ts";

type Fighter = Entity<Skirmish, "fighter">;

/** What one hit takes. */
export const DAMAGE = 25;
/** How long a fighter must go unhurt to be made whole, which rewards taking cover. */
export const HEAL_MS = 5000;
/** How long a respawned fighter cannot be hurt. */
export const SHIELD_TICKS = 2 * TICK_RATE;

/** A fighter waits to heal or to respawn, never both, so one key lets each replace the other. */
const recoveryOf = (fighter: Fighter): string => `recover ${fighter.id}`;

/** Puts a fighter at its start, whole and shielded. */
export function respawn(world: World<Skirmish, Match>, fighter: Fighter): void {
  const { x, z, aim } = startOf(fighter.owner ?? 0);
  world.teleport(fighter, { x, z });
  world.cancel(recoveryOf(fighter));
  fighter.aim = aim;
  fighter.health = HEALTH_MAX;
  fighter.shield = SHIELD_TICKS;
}

/** Judges the shots that `move` fired on this tick. Two who shoot each other at once both fall. */
export function resolveShots(world: World<Skirmish, Match>): void {
  for (const shooter of world.all("fighter")) {
    if (shooter.cooldown !== RELOAD_TICKS || shooter.owner === null) continue;
    // Targets stand where the shooter's screen showed them, so nobody has to lead for their lag.
    const enemies = world.seenBy(shooter.owner).all("fighter")
      .filter((other) => teamOf(other.owner) !== teamOf(shooter.owner) && other.health > 0);
    const { target } = trace(world.level, shooter, shooter.aim, enemies);
    const victim = target && world.get(target.id, "fighter");
    if (victim && victim.health > 0 && victim.shield === 0) wound(world, shooter, victim);
  }
}

function wound(world: World<Skirmish, Match>, shooter: Fighter, victim: Fighter): void {
  if (shooter.owner === null || victim.owner === null) return;
  victim.health = Math.max(0, victim.health - DAMAGE);
  const lethal = victim.health === 0;
  world.emit("hit", { target: victim.id });
  world.emit("landed", { lethal }, { to: shooter.owner });
  world.after(lethal ? RESPAWN_MS : HEAL_MS, lethal ? "respawn" : "heal", { fighter: victim.id }, {
    key: recoveryOf(victim),
  });
  if (!lethal) return;
  shooter.kills++;
  victim.deaths++;
  world.state.score[teamOf(shooter.owner)]++;
  world.emit("killed", { killer: shooter.owner, victim: victim.owner }, { to: "everyone" });
}
