import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { BuildList } from "./builds/build-list.js";
import { BuildView } from "./builds/build-view.js";
import { followEvents, server } from "./data/feed.js";
import { useStore } from "./data/store.js";
import { access } from "./data/token.js";
import { Announcer } from "./parts/announcer.js";
import { ConfirmDialog } from "./parts/buttons.js";
import { Panes } from "./parts/list-pane.js";
import { Outcomes } from "./parts/outcomes.js";
import { PlanList } from "./plans/plan-list.js";
import { PlanView } from "./plans/plan-view.js";
import { route } from "./route.js";
import { SignIn } from "./sign-in.js";
import { TopBar } from "./top-bar.js";
import { needsPerson, useGlance } from "./worktrees/glance.js";
import { Worktrees } from "./worktrees/worktrees.js";

function SignedIn(): VNode {
  const { section, id } = useStore(route);
  const glance = useGlance(section === "worktrees");
  return (
    <>
      <TopBar needingPerson={glance.data?.worktrees.filter(needsPerson).length ?? 0} />
      {section === "worktrees" && <Worktrees glance={glance} />}
      {section === "plans" && (
        <Panes list={<PlanList />} placeholder="Choose a landing or a plan to see its checks and its diff.">
          {id && <PlanView id={id} />}
        </Panes>
      )}
      {section === "builds" && (
        <Panes list={<BuildList />} placeholder="Choose a build to follow its tasks, or start one from a task list.">
          {id && <BuildView id={id} />}
        </Panes>
      )}
      <Outcomes />
      <ConfirmDialog />
      <Announcer />
    </>
  );
}

export function App(): VNode {
  const { token, wasRefused = false } = useStore(access);
  useEffect(() => (token === undefined ? server.set(undefined) : followEvents(token)), [token]);
  return token === undefined ? <SignIn wasRefused={wasRefused} /> : <SignedIn key={token} />;
}
