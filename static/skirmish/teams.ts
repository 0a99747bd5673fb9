/** How each team is named and drawn. The colours differ in lightness too, for colour-blind eyes. */
export const TEAMS = [
  { name: "Azure", className: "azure", colour: 0x38b6ff },
  { name: "Ember", className: "ember", colour: 0xff8a3c },
] as const;
