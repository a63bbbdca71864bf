// What the soak kills. Each operation is to bring one commit to the branch that the checkout is on when it starts.
//   byHand(repo)   makes that commit without mfc
//   prepare(repo)  sets up whatever else the operation needs, in the scene that every case is copied from (optional)
//   start(repo)    starts the program, as Sandbox.start does
import { commitByHand, PLAN } from "../../lib/crash-scene.mjs";

/** In a sparse repository its folder is collapsed, and is the last entry of the index. */
export const LAST_PATH = "zone/last.txt";

const input = { ...PLAN, files: [...PLAN.files, { path: LAST_PATH, operation: "modify", content: "new\n" }] };

function byHand(repo) {
  repo.write({ [LAST_PATH]: "new\n" });
  commitByHand(repo);
}

export const OPERATIONS = {
  apply: { byHand, start: (repo) => repo.start(["apply", "-"], { input }) },
  "checked apply": { byHand, start: (repo) => repo.start(["apply", "-", "--check", "true"], { input }) },
};
