import * as z from "zod";
import { unique } from "../base/collections.js";
import { filledLabel } from "./plan.js";
import { nearestWord, validate, type KeyPath } from "./errors/validate.js";

export const AREAS = ["database", "api", "ui"] as const;
export type Area = (typeof AREAS)[number];

const SYNONYMS: Record<Area, RegExp> = {
  database: /^(databases?|db|data|sql|schemas?|storage|persistence|models?|migrations?)$/,
  api: /^(apis?|backend|server|rest|restapi|http|routes?|endpoints?|controllers?)$/,
  ui: /^(ui|ux|gui|userinterface|frontend|client|web|components?|views?|pages?)$/,
};

function areaNamed(name: string): Area | undefined {
  return AREAS.find((area) => SYNONYMS[area].test(name.toLowerCase().replace(/[\s_-]/g, "")));
}

const areasSchema = z.string().superRefine((list, context) => {
  for (const name of list.split(",").filter((one) => !areaNamed(one))) {
    const near = name.length > 2 ? nearestWord(name, [...AREAS]) : undefined;
    const guess = near ? ` Did you mean "${near}"?` : "";
    const message = `${JSON.stringify(name.slice(0, 60))} is not an area. The areas are database, api and ui.${guess}`;
    context.addIssue({ code: "custom", message });
  }
});

export const requirementSchema = z.strictObject({
  /** Becomes the plan's `featureId`. Default: the start of the description. */
  id: filledLabel.optional(),
  description: filledLabel.max(20_000, "is over 20,000 characters long"),
  passCriteria: z.array(filledLabel.max(20_000, "is over 20,000 characters long")).optional(),
  /** Of database, api and ui. Default: inferred from the text. */
  affectedAreas: z.array(areasSchema).optional(),
});
export type FeatureRequirement = z.infer<typeof requirementSchema>;

/** A requirement that has been checked, with nothing left out. */
export interface Requirement {
  id: string;
  description: string;
  criteria: string[];
  areas: Area[];
}

/** Whether a value that is not yet validated is a requirement rather than a plan. */
export function isRequirement(value: unknown): value is FeatureRequirement {
  if (typeof value !== "object" || value === null) return false;
  const hasAny = (...keys: string[]): boolean => keys.some((key) => key in value);
  return (
    hasAny("description", "passCriteria", "affectedAreas") &&
    !hasAny("files", "phases", "refactors", "changes", "operation")
  );
}

export function checkRequirement(value: unknown, lineOf?: (place: KeyPath) => number | undefined): Requirement {
  const hint = "A requirement has a description, and may have id, passCriteria and affectedAreas.";
  const given = validate(requirementSchema, value, { code: "INVALID_PLAN", hint, lineOf });
  const description = given.description.trim();
  const start = /^.{1,60}(?=\s|$)|^.{60}/u.exec(description)?.[0] ?? description;
  return {
    id: given.id ?? start.replace(/[\s.,:;]+$/, ""),
    description,
    criteria: unique(given.passCriteria ?? []),
    areas: unique(
      given.affectedAreas?.flatMap((list) => list.split(",")).flatMap((name) => areaNamed(name) ?? []) ?? [],
    ),
  };
}
