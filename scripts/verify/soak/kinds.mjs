// The kinds of repository. `arrange` turns a plain repository, on main, into its kind, and gives the user's checkout.
import { Sandbox } from "../../lib/sandbox.mjs";

// Written directly, because `git sparse-checkout set` refuses a name that is a file for now.
const CONE = ["/*", "!/*/", "/new/", "/src/", "/to-file/", "/to-folder/", ""].join("\n");

export const KINDS = {
  plain: {},
  sparse: {
    arrange(repo) {
      repo.git("sparse-checkout", "init", "--cone", "--sparse-index");
      repo.write({ ".git/info/sparse-checkout": CONE });
      repo.git("sparse-checkout", "reapply");
      if (!repo.isCollapsed("zone")) throw new Error("The index does not end with a folder.");
      return repo;
    },
  },
  linked: {
    arrange(repo) {
      repo.git("switch", "-q", "--detach");
      repo.git("worktree", "add", "-q", "../linked", "main");
      return new Sandbox(repo.path("../linked"));
    },
  },
  reftable: { initArguments: ["--ref-format=reftable"], needsNewerGit: true },
};
