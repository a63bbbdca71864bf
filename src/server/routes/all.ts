import * as z from "zod";
import { VERSION } from "../../model/version.js";
import { buildRoutes } from "./builds.js";
import { planRoutes } from "./plans.js";
import { route, type Route } from "./route.js";
import { worktreeRoutes } from "./worktrees.js";

const statusRoute = route(
  {
    name: "status",
    method: "GET",
    path: "/api/status",
    summary: "Say which repository this is, and the seq of its last event",
    queue: "read",
    answers: { 200: z.object({ version: z.string(), root: z.string(), seq: z.number() }) },
  },
  ({ repository }) => ({
    status: 200,
    body: { version: VERSION, root: repository.root, seq: repository.lastEventSeq() },
  }),
);

/** The one list from which the server, its workers and the OpenAPI document take their routes. */
export const ROUTES: Route[] = [statusRoute, ...planRoutes, ...worktreeRoutes, ...buildRoutes];
