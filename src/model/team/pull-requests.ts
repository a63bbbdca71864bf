import * as z from "zod";

export const FORGE_NAMES = ["github", "gitlab", "gitea"] as const;
export type ForgeName = (typeof FORGE_NAMES)[number];

/** `land` in .mfcrc. */
export const landConfigSchema = z.strictObject({
  via: z.enum(["pr", "push", "local"]).optional(),
  remote: z
    .string()
    .regex(/^[^\s-]\S*$/, "must be the name of a remote, such as origin")
    .optional(),
  /** Default: told from the remote's address. */
  forge: z.enum([...FORGE_NAMES, "none"]).optional(),
  autoMerge: z.boolean().optional(),
});
export type LandConfig = z.infer<typeof landConfigSchema>;

const forgeCheckSchema = z.object({ name: z.string(), status: z.enum(["pending", "passed", "failed"]) });
export type ForgeCheck = z.infer<typeof forgeCheckSchema>;

export const pullRequestSchema = z.object({
  /** `pushed`: the remote has the branch, but mfc knows of no request for it. */
  state: z.enum(["pushed", "open", "merged", "closed"]),
  /** Always http or https. While there is no `number`, it is the page on which to open the request, if mfc knows one. */
  url: z.string().optional(),
  number: z.number().optional(),
  remote: z.string(),
  /** The remote's branch that has the work, and the one that it is to be merged into. */
  branch: z.string(),
  base: z.string(),
  /** The forge's own checks of the branch's latest commit. */
  checks: z.array(forgeCheckSchema).optional(),
  /** The forge will merge it once its rules are met. */
  autoMerge: z.boolean().optional(),
  /** When the forge last said all this, and why it could not be asked since. */
  askedAt: z.string().optional(),
  problem: z.string().optional(),
});
export type PullRequest = z.infer<typeof pullRequestSchema>;

/** For messages. */
export function requestName({ number, remote, branch }: Pick<PullRequest, "number" | "remote" | "branch">): string {
  return number === undefined ? `${remote}/${branch}` : `pull request #${number}`;
}
