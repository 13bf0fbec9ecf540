/** The part of EventBridge's patterns that lists exact values. */
export interface EventPattern {
  [field: string]: EventPattern | unknown[];
}

/** Undefined for any other pattern, which would otherwise match nothing in silence. */
export function readPattern(text: string): EventPattern | undefined {
  try {
    const pattern: unknown = JSON.parse(text);
    return isPattern(pattern) ? pattern : undefined;
  } catch {
    return undefined;
  }
}

export function matches(pattern: EventPattern, event: unknown): boolean {
  return Object.entries(pattern).every(([field, wanted]) => {
    const value = isObject(event) ? event[field] : undefined;
    return Array.isArray(wanted) ? [value].flat().some((one) => wanted.includes(one)) : matches(wanted, value);
  });
}

function isPattern(value: unknown): value is EventPattern {
  if (!isObject(value) || Array.isArray(value)) return false;
  const fields = Object.values(value);
  return fields.length > 0 && fields.every((wanted) => isValueList(wanted) || isPattern(wanted));
}

function isValueList(value: unknown): boolean {
  return Array.isArray(value) && value.length > 0 && !value.some(isObject);
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}
