/**
 * Form controls, made from a schema's field types.
 *
 * @module
 */
import type {
  FieldSpec,
  FieldSpecs,
  Json,
  JsonObject,
} from "../../wire/protocol/playground_types.ts";
import { el, setText } from "../dom.ts";

export interface Control<Value = Json> {
  readonly element: HTMLElement;
  read(): Value;
  write(value: Value): void;
}

/** A control for each field, each with its name, at its default. */
export function fieldControls(specs: FieldSpecs): Control<JsonObject> {
  const controls = Object.entries(specs).map(([name, spec]) => [name, controlOf(spec)] as const);
  const fields: Control<JsonObject> = {
    element: el(
      "div",
      { className: "fields" },
      ...controls.map(([name, { element }]) =>
        specs[name].type === "object"
          ? el("fieldset", {}, el("legend", {}, name), element)
          : el("label", {}, el("span", {}, name), element)
      ),
    ),
    read: () => Object.fromEntries(controls.map(([name, control]) => [name, control.read()])),
    write(values) {
      for (const [name, control] of controls) control.write(values[name] ?? initial(specs[name]));
    },
  };
  fields.write({});
  return fields;
}

/** A button that submits its fields, once the browser finds each of them valid. */
export function callForm(
  caption: string,
  specs: FieldSpecs,
  submit: (data: JsonObject) => void,
): HTMLElement {
  const fields = fieldControls(specs), hasFields = Object.keys(specs).length > 0;
  const onsubmit = (event: Event): void => {
    event.preventDefault();
    submit(fields.read());
  };
  return el(
    "form",
    { className: hasFields ? "call with-fields" : "call", ariaLabel: caption, onsubmit },
    el("button", { className: "button" }, caption),
    hasFields && fields.element,
  );
}

/** Any JSON, typed as text. Nothing stands for `undefined`. */
export function jsonControl(placeholder: string): Control<Json | undefined> {
  const input = el("input", { className: "field wide", placeholder, spellcheck: false });
  const read = (): Json | undefined => input.value.trim() ? JSON.parse(input.value) : undefined;
  input.oninput = () => {
    try {
      read();
      input.setCustomValidity("");
    } catch {
      input.setCustomValidity(`This must be JSON, such as ${placeholder}`);
    }
  };
  return { element: input, read, write: (value) => input.value = JSON.stringify(value) ?? "" };
}

function controlOf(spec: FieldSpec): Control {
  switch (spec.type) {
    case "bool": {
      const input = el("input", { type: "checkbox" });
      return { element: input, read: () => input.checked, write: (it) => input.checked = !!it };
    }
    case "enum": {
      const choices = spec.values.map((value) => el("option", { value }, value));
      return textControl(el("select", { className: "field" }, ...choices));
    }
    case "string":
      return textControl(el("input", { className: "field wide" }));
    case "range":
      return slider(spec.min, spec.max, spec.precision);
    case "angle":
      return slider(-3.14, 3.14, 0.01);
    case "object":
      return fieldControls(spec.fields) as Control;
    case "list":
    case "optional":
    case "quat": {
      const example = "of" in spec ? initial(spec.of) : initial(spec);
      const json = jsonControl(JSON.stringify(spec.type === "list" ? [example] : example));
      return { ...json, read: () => json.read() ?? initial(spec) };
    }
    default: {
      const isWhole = spec.type === "int" || spec.type === "entity";
      const input = el("input", {
        ...{ className: "field", type: "number", required: true, step: isWhole ? "1" : "any" },
        ...spec.type === "int" && { min: String(spec.min), max: String(spec.max) },
      });
      return { ...textControl(input), read: () => input.valueAsNumber };
    }
  }
}

function textControl(element: HTMLInputElement | HTMLSelectElement): Control {
  return { element, read: () => element.value, write: (it) => element.value = String(it) };
}

function slider(min: number, max: number, step: number): Control {
  const input = el("input", { type: "range", min: `${min}`, max: `${max}`, step: `${step}` });
  const shown = el("span", { ariaHidden: "true" });
  input.oninput = () => setText(shown, input.value);
  return {
    element: el("span", { className: "slider" }, input, shown),
    read: () => input.valueAsNumber,
    write(value) {
      input.value = String(value);
      setText(shown, input.value);
    },
  };
}

function initial(spec: FieldSpec): Json {
  if (spec.default !== undefined) return spec.default;
  if ("min" in spec) return Math.max(spec.min, Math.min(spec.max, 0));
  if (spec.type === "enum") return spec.values[0];
  if (spec.type === "object") {
    return Object.fromEntries(Object.entries(spec.fields).map(([name, it]) => [name, initial(it)]));
  }
  const empty = {
    bool: false,
    string: "",
    list: [],
    optional: null,
    quat: { x: 0, y: 0, z: 0, w: 1 },
  };
  return spec.type in empty ? empty[spec.type as keyof typeof empty] : 0;
}
