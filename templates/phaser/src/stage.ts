import { AUTO, Game, type GameObjects, type Input, Scale, Scene } from "phaser";
import type { GameSession } from "tickwire/client";
import { HEIGHT, RUNNER_RADIUS, type schema, WIDTH } from "../shared.ts";

type Session = GameSession<typeof schema>;

const COLOURS = [0x5cc8ff, 0xff6b9d, 0x62e6a8, 0xb18cff];

class Field extends Scene {
  readonly #sprites = new Map<number, GameObjects.Container>();
  #keys!: Record<string, Input.Keyboard.Key>;

  constructor(private readonly session: Session) {
    super();
  }

  create() {
    // Without capturing them, so that the page's own fields still get these keys.
    this.#keys = this.input.keyboard!.addKeys("W,A,S,D,UP,LEFT,DOWN,RIGHT", false) as Record<
      string,
      Input.Keyboard.Key
    >;
  }

  override update() {
    // Predicted for the player's own runner, and interpolated for the rest.
    const seen = this.session.sample();
    for (const [id, sprite] of this.#sprites) {
      if (!seen.entities.has(id) && this.#sprites.delete(id)) sprite.destroy();
    }
    for (const entity of seen.entities.values()) {
      if (!this.#sprites.has(entity.id)) {
        const parts = entity.kind === "coin" ? [this.add.circle(0, 0, 10, 0xffc76b)] : [
          this.add.circle(0, 0, RUNNER_RADIUS, COLOURS[entity.owner! % COLOURS.length]),
          this.add.text(0, -RUNNER_RADIUS - 16, entity.name, { font: "20px sans-serif" }).setOrigin(
            0.5,
          ),
        ];
        this.#sprites.set(entity.id, this.add.container(0, 0, parts));
      }
      this.#sprites.get(entity.id)!.setPosition(entity.x, entity.y);
    }

    const held = (...names: string[]) => Number(names.some((name) => this.#keys[name].isDown));
    const [me] = seen.owned("runner"), pointer = this.input.activePointer;
    this.session.setInput(
      me && pointer.isDown ? { moveX: (pointer.x - me.x) / 40, moveY: (pointer.y - me.y) / 40 } : {
        moveX: held("D", "RIGHT") - held("A", "LEFT"),
        moveY: held("S", "DOWN") - held("W", "UP"),
      },
    );
  }
}

/** Draws a session in `parent` and steers it. Gives what stops that. */
export function startStage(parent: HTMLElement, session: Session): () => void {
  let game: Game | undefined;
  // A frame later, since StrictMode stops its first effect at once, and Phaser cannot stop before it has booted.
  const frame = requestAnimationFrame(() => {
    game = new Game({
      type: AUTO,
      parent,
      width: WIDTH,
      height: HEIGHT,
      backgroundColor: "#1b2036",
      banner: false,
      audio: { noAudio: true },
      scale: { mode: Scale.FIT },
      scene: new Field(session),
    });
  });
  return () => {
    cancelAnimationFrame(frame);
    game?.destroy(true);
  };
}
