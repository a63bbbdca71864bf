/** The members of a parsed JSON object, or none for any other value. For the guard, which must not load zod. */
export function membersOf(value: unknown): Record<string, unknown> {
  return typeof value === "object" && value !== null ? (value as Record<string, unknown>) : {};
}
