export { Cuadre, type CuadreProps } from "./cuadre.ts";
export type { PresetName } from "./presets.ts";
