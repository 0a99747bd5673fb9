import { type Camera, PerspectiveCamera, Scene, WebGLRenderer } from "three";
import { el } from "./dom.ts";

/** Beyond this, more pixels cost fill rate and add little that the eye can see. */
const PIXEL_RATIO_MAX = 2;
/** A frame after a hidden tab or a stall counts as this long, so that animations do not jump. */
const FRAME_MAX_MS = 100;

/** A canvas that fills its container, with a scene and a camera kept at its shape. */
export class Viewport {
  readonly scene: Scene = new Scene();
  readonly camera: PerspectiveCamera = new PerspectiveCamera(50, 1, 0.1, 5000);
  readonly renderer: WebGLRenderer;
  readonly canvas: HTMLCanvasElement;
  /** The canvas's size in CSS pixels. */
  width = 1;
  height = 1;
  readonly #observer: ResizeObserver;

  /** Adds a stage to `container`. Without WebGL it says so there instead, and gives `undefined`. */
  static open(container: HTMLElement, { antialias = true } = {}): Viewport | undefined {
    const canvas = el("canvas", { className: "stage" });
    const context = canvas.getContext("webgl2", { antialias, alpha: false });
    container.prepend(context ? canvas : missingWebGl());
    return context ? new Viewport(new WebGLRenderer({ canvas, context })) : undefined;
  }

  private constructor(renderer: WebGLRenderer) {
    this.renderer = renderer;
    this.canvas = renderer.domElement;
    this.#observer = new ResizeObserver(() => this.#resize());
    this.#observer.observe(this.canvas);
    this.#resize();
  }

  /** On each display frame, calls `update` and then draws the scene through `camera`. */
  run(update: (elapsedMs: number, nowMs: number) => void, camera: Camera = this.camera): void {
    let lastMs: number | undefined;
    this.renderer.setAnimationLoop((nowMs) => {
      update(Math.min(nowMs - (lastMs ?? nowMs), FRAME_MAX_MS), nowMs);
      lastMs = nowMs;
      this.renderer.render(this.scene, camera);
    });
  }

  /** Stops drawing and frees the context, with everything that the scene put in it. */
  dispose(): void {
    this.#observer.disconnect();
    this.renderer.setAnimationLoop(null);
    this.renderer.dispose();
    // Browsers allow a page only about 16 contexts, and collect abandoned ones late.
    this.renderer.forceContextLoss();
    this.canvas.remove();
  }

  #resize(): void {
    this.width = Math.max(1, this.canvas.clientWidth);
    this.height = Math.max(1, this.canvas.clientHeight);
    this.renderer.setDrawingBufferSize(
      this.width,
      this.height,
      Math.min(devicePixelRatio, PIXEL_RATIO_MAX),
    );
    this.camera.aspect = this.width / this.height;
    this.camera.updateProjectionMatrix();
  }
}

function missingWebGl(): HTMLElement {
  return el(
    "div",
    { className: "panel notice no-webgl", role: "alert" },
    el("h2", {}, "This browser has no WebGL"),
    el(
      "p",
      {},
      "The game is running, but it cannot be drawn without WebGL 2. " +
        "Turn on hardware acceleration in the browser's settings, or try another browser.",
    ),
  );
}
