import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Self } from "../contract/console.ts";

export const Operator = createContext<Self>({ name: "", role: "viewer", may: [] });

export function useOperator(): Self {
  return useContext(Operator);
}
