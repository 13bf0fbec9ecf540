import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Self } from "../contract/console.ts";
import type { OperatorRoutes } from "../contract/operator-api/index.ts";

export const Operator = createContext<Self>({ name: "", role: "viewer", may: [] });

export type RouteName = keyof OperatorRoutes;

export function useMay(route: RouteName): boolean {
  return useOperator().may.includes(route);
}

export function useOperator(): Self {
  return useContext(Operator);
}
