/** The game's server: the one that served this page, unless the build named another. */
export const SERVER_URL: string = import.meta.env.VITE_SERVER_URL ??
  new URL(".", location.href).href;
